//! The combiners: sinks that shrink a task's rows on their way to the shuffle.

use mrsql_base::report::Counter;
use mrsql_base::{Context, Result};
use mrsql_column::Batch;
use mrsql_column::sink::{Sink, Turn};
use mrsql_planner::job::{Combine, Stage};

use crate::operators::aggregate::Aggregator;
use crate::operators::top::TopRows;

/// A table past this size no longer fits the processor's cache.
const MOST_GROUPS: usize = 1 << 18;
/// After this many rows, and whenever the table is full, the combiner steps aside if nearly each made a group.
const TRIAL_ROWS: usize = 1 << 17;
const WORTHWHILE_SHARE: f64 = 0.75;
/// It tries again after this many, since the input may have changed its ways.
const RESTING_ROWS: usize = 32 * TRIAL_ROWS;

enum Work {
    Aggregate {
        aggregator: Box<Aggregator>,
        rows: usize,
        resting: usize,
    },
    Top(Box<TopRows>),
    Nothing,
}

pub struct Combiner<'a> {
    work: Work,
    next: Next<'a>,
    most_bytes: usize,
}

struct Next<'a> {
    sink: &'a mut dyn Sink,
    rows: &'a Counter,
    batch_rows: usize,
}

impl Next<'_> {
    fn push(&mut self, batch: Batch) -> Result<()> {
        self.rows.add(batch.rows);
        if batch.rows <= 2 * self.batch_rows {
            return if batch.rows == 0 {
                Ok(())
            } else {
                self.sink.push(batch)
            };
        }
        batch
            .chunks(self.batch_rows)
            .try_for_each(|part| self.sink.push(part))
    }
}

impl<'a> Combiner<'a> {
    pub fn new(
        stage: &Stage,
        sink: &'a mut dyn Sink,
        rows: &'a Counter,
        context: &Context,
    ) -> Result<Self> {
        let columns = stage.mapped_columns();
        let work = match &stage.combine {
            Some(Combine::Aggregate(grouping)) => Work::Aggregate {
                aggregator: Box::new(Aggregator::new(grouping, &columns, &context.clock)?),
                rows: 0,
                resting: 0,
            },
            Some(Combine::Top { group, order, top }) => Work::Top(Box::new(TopRows::new(
                group,
                order,
                *top,
                &columns,
                &context.clock,
            )?)),
            Some(Combine::First(_)) | None => Work::Nothing,
        };
        let next = Next {
            sink,
            rows,
            batch_rows: context.sizes().batch_rows,
        };
        Ok(Combiner {
            work,
            next,
            most_bytes: (context.sizes().task_bytes / 4).min(8 * context.sizes().partition_bytes),
        })
    }
}

impl Sink for Combiner<'_> {
    fn start(&mut self, turn: Turn) -> Result<()> {
        self.next.sink.start(turn)
    }

    fn push(&mut self, batch: Batch) -> Result<()> {
        match &mut self.work {
            Work::Nothing => self.next.push(batch),
            Work::Top(top) if top.has_given_up() => self.next.push(batch),
            Work::Top(top) => {
                top.push(&batch)?;
                if top.has_given_up() || top.held_bytes > self.most_bytes / 2 {
                    self.next.push(top.take()?)
                } else {
                    Ok(())
                }
            }
            Work::Aggregate {
                aggregator,
                resting: resting @ 1..,
                ..
            } => {
                *resting = resting.saturating_sub(batch.rows);
                self.next.push(aggregator.pass_through(&batch)?)
            }
            Work::Aggregate {
                aggregator,
                rows,
                resting,
            } => {
                aggregator.push(&batch)?;
                *rows += batch.rows;
                let is_full =
                    aggregator.groups() >= MOST_GROUPS || aggregator.bytes() > self.most_bytes;
                let is_useless = (is_full || *rows >= TRIAL_ROWS)
                    && aggregator.groups() as f64 > WORTHWHILE_SHARE * *rows as f64;
                if !is_full && !is_useless {
                    return Ok(());
                }
                (*rows, *resting) = (0, if is_useless { RESTING_ROWS } else { 0 });
                self.next.push(aggregator.take()?)
            }
        }
    }

    /// The best rows leave with their split, so that ties stay in input order.
    fn end(&mut self) -> Result<()> {
        if let Work::Top(top) = &mut self.work {
            self.next.push(top.take()?)?;
        }
        self.next.sink.end()
    }

    fn finish(&mut self) -> Result<()> {
        if let Work::Aggregate {
            aggregator,
            rows: 1..,
            ..
        } = &mut self.work
        {
            self.next.push(aggregator.take()?)?;
        }
        self.next.sink.finish()
    }
}
