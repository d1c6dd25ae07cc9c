//! The combiners: they shrink a task's rows on their way to the shuffle.
//!
//! A [`Combiner`] is a sink in front of another sink. For a `GROUP BY` it leaves one partial aggregate
//! for each key, and for a top-N only the rows that may be among the best. The reducer gives the same
//! answer however much of that was done. So a combiner is free to flush when it is full, and to step
//! aside when it saves nothing, as when nearly every key is distinct.

use mrsql_base::report::Counter;
use mrsql_base::{Context, Result};
use mrsql_column::Batch;
use mrsql_column::sink::{Sink, Turn};
use mrsql_planner::job::{Combine, Stage};

use crate::operators::aggregate::Aggregator;
use crate::operators::top::TopRows;

/// A table past this size no longer fits the processor's cache.
const MAX_GROUPS: usize = 1 << 18;
/// Whether aggregating pays is judged after this many rows, and whenever the table is full.
const TRIAL_ROWS: usize = 1 << 17;
/// It does not pay if it leaves more groups than this for each row.
const MAX_GROUPS_PER_ROW: f64 = 0.75;
/// It is then tried again after this many rows, since the input may have changed its ways.
const BYPASS_ROWS: usize = 32 * TRIAL_ROWS;

/// One task's combiner.
pub struct Combiner<'a> {
    kind: Kind,
    output: Output<'a>,
    max_bytes: usize,
}

enum Kind {
    Aggregate(Box<PartialAggregate>),
    Top(Box<TopRows>),
    PassThrough,
}

struct PartialAggregate {
    aggregator: Aggregator,
    /// How many rows have gone into the groups that are held.
    rows_held: usize,
    /// How many more rows pass as groups of one, before aggregating is tried again.
    rows_to_bypass: usize,
}

/// The sink behind the combiner.
struct Output<'a> {
    sink: &'a mut dyn Sink,
    rows: &'a Counter,
    batch_rows: usize,
}

impl<'a> Combiner<'a> {
    /// The stage's combiner, which counts in `output_rows` what it gives to `sink`.
    pub fn new(
        stage: &Stage,
        sink: &'a mut dyn Sink,
        output_rows: &'a Counter,
        context: &Context,
    ) -> Result<Self> {
        let columns = stage.mapped_columns();
        let clock = &context.clock;
        let kind = match &stage.combine {
            Some(Combine::Aggregate(grouping)) => Kind::Aggregate(Box::new(PartialAggregate {
                aggregator: Aggregator::new(grouping, &columns, clock)?,
                rows_held: 0,
                rows_to_bypass: 0,
            })),
            Some(Combine::Top { group, order, top }) => {
                Kind::Top(Box::new(TopRows::new(group, order, *top, &columns, clock)?))
            }
            // It is the stage's queue that stops at the first rows.
            Some(Combine::First(_)) | None => Kind::PassThrough,
        };
        let sizes = context.sizes();
        let output = Output {
            sink,
            rows: output_rows,
            batch_rows: sizes.batch_rows,
        };
        // The task's memory must also serve its scan and its blocks. The second bound lets a tiny
        // partition size send even a small input down the path for a full combiner.
        let max_bytes = (sizes.task_bytes / 4).min(8 * sizes.partition_bytes);
        Ok(Combiner {
            kind,
            output,
            max_bytes,
        })
    }
}

impl Sink for Combiner<'_> {
    fn start(&mut self, turn: Turn) -> Result<()> {
        self.output.sink.start(turn)
    }

    fn push(&mut self, batch: Batch) -> Result<()> {
        match &mut self.kind {
            Kind::PassThrough => self.output.push(batch),
            Kind::Aggregate(partial) => partial.push(&batch, self.max_bytes, &mut self.output),
            Kind::Top(top) if top.has_too_many_groups() => self.output.push(batch),
            Kind::Top(top) => {
                top.push(&batch)?;
                // Sorting the candidates takes a second copy of them.
                if top.has_too_many_groups() || top.bytes() > self.max_bytes / 2 {
                    self.output.push(top.take()?)?;
                }
                Ok(())
            }
        }
    }

    /// The best rows leave with their split, so that ties stay in input order.
    fn end(&mut self) -> Result<()> {
        if let Kind::Top(top) = &mut self.kind {
            self.output.push(top.take()?)?;
        }
        self.output.sink.end()
    }

    /// Groups are held from split to split, and leave only now.
    fn finish(&mut self) -> Result<()> {
        if let Kind::Aggregate(partial) = &mut self.kind
            && partial.rows_held > 0
        {
            self.output.push(partial.aggregator.take()?)?;
        }
        self.output.sink.finish()
    }
}

impl PartialAggregate {
    fn push(&mut self, batch: &Batch, max_bytes: usize, output: &mut Output) -> Result<()> {
        if self.rows_to_bypass > 0 {
            self.rows_to_bypass = self.rows_to_bypass.saturating_sub(batch.rows);
            return output.push(self.aggregator.pass_through(batch)?);
        }
        self.aggregator.push(batch)?;
        self.rows_held += batch.rows;

        let groups = self.aggregator.group_count();
        let is_full = groups >= MAX_GROUPS || self.aggregator.bytes() > max_bytes;
        let is_time_to_judge = is_full || self.rows_held >= TRIAL_ROWS;
        let is_useless =
            is_time_to_judge && groups as f64 > MAX_GROUPS_PER_ROW * self.rows_held as f64;
        if is_useless {
            self.rows_to_bypass = BYPASS_ROWS;
        }
        if is_full || is_useless {
            self.rows_held = 0;
            output.push(self.aggregator.take()?)?;
        }
        Ok(())
    }
}

impl Output<'_> {
    /// Hands rows on. A sink takes no empty batch, and one that is far too large is cut up.
    fn push(&mut self, batch: Batch) -> Result<()> {
        self.rows.add(batch.rows);
        if batch.rows == 0 {
            return Ok(());
        }
        if batch.rows <= 2 * self.batch_rows {
            return self.sink.push(batch);
        }
        for chunk in batch.chunks(self.batch_rows) {
            self.sink.push(chunk)?;
        }
        Ok(())
    }
}
