//! One task on an executor: it stores its input, does its [`Share`] of the stage, and reports.

use std::io::{self, BufReader, BufWriter, Read, Write};
use std::path::Path;
use std::sync::Arc;
use std::time::Instant;

use mrsql_base::memory::Budget;
use mrsql_base::report::{Monitor, StageCounters};
use mrsql_base::{Context, Error, ErrorKind, Interrupt, ProgramFiles, Result, caught, thread_pool};
use mrsql_column::scan::Split;
use mrsql_engine::run::LocalRunner;
use mrsql_engine::shuffle::{Partition, Store};
use mrsql_formats::Portion;
use mrsql_formats::read::{Source, TextSource, split_sources};
use mrsql_planner::job::{self, Job, StageId};

use super::frames::{REPORT, RETRIABLE_REPORT, cut_off, decode, encode, read_frame, write_frame};
use super::inbox::Inbox;
use super::messages::{Input, Order, Product, Report, Work};
use super::share::Share;

/// Runs a task on standard input and output. The process ends at once if its input is closed before the task is done.
pub fn serve_task(on_memory_limit: fn(usize)) -> Result<()> {
    let started = |folder: &Path, memory_limit| {
        on_memory_limit(memory_limit);
        // Where the driver's folder is not shared, a relative path fails as any other that is missing.
        let _ = std::env::set_current_dir(folder).or_else(|_| std::env::set_current_dir("/"));
    };
    let watch = || {
        std::thread::spawn(|| {
            let _ = io::copy(&mut io::stdin(), &mut io::sink());
            std::process::exit(1);
        });
    };
    let shipped = std::env::current_dir().map_err(Error::io("the task's folder"))?;
    let mut output = BufWriter::new(std::fs::File::from(
        rustix::io::dup(io::stdout()).map_err(|error| cut_off(error.into()))?,
    ));
    run(
        &mut BufReader::new(io::stdin()),
        &mut output,
        &shipped,
        &started,
        &watch,
    )
}

/// Runs a task within this process. `shipped` is the folder with the files for programs.
pub fn run_task(
    input: &mut (dyn Read + Send),
    output: &mut (dyn Write + Send),
    shipped: &Path,
) -> Result<()> {
    run(input, output, shipped, &|_, _| {}, &|| {})
}

fn run(
    mut input: &mut (dyn Read + Send),
    mut output: &mut (dyn Write + Send),
    shipped: &Path,
    started: &(dyn Fn(&Path, usize) + Sync),
    has_input: &(dyn Fn() + Sync),
) -> Result<()> {
    thread_pool(1)?.install(|| {
        let task = String::from_utf8_lossy(&read_frame(&mut input).map_err(cut_off)?)
            .parse()
            .map_err(Error::internal)?;
        let order: Order = decode(&read_frame(&mut input).map_err(cut_off)?)?;
        started(&order.folder, order.settings.memory_limit);
        let mut frames = std::iter::from_fn(|| match read_frame(&mut input) {
            Ok(end) if end.is_empty() => {
                has_input();
                None
            }
            frame => Some(frame.map_err(cut_off)),
        })
        .fuse();
        let wave = order.wave;
        let outcome = caught(|| {
            perform(
                order,
                task,
                &mut frames.by_ref().map(|frame| decode(&frame?)),
                output,
                shipped,
            )
        });
        frames.try_for_each(|frame| frame.map(drop))?;
        let is_retriable = outcome
            .as_ref()
            .is_err_and(|error| matches!(error.kind(), ErrorKind::Io { .. }));
        let report = encode(&Report {
            wave,
            task,
            outcome: outcome.map_err(|error| (&error).into()),
        })?;
        write_frame(
            &mut output,
            if is_retriable {
                RETRIABLE_REPORT
            } else {
                REPORT
            }
            .as_bytes(),
        )
        .and_then(|()| write_frame(&mut output, &report))
        .and_then(|()| output.flush())
        .map_err(cut_off)
    })
}

fn perform(
    mut order: Order,
    task: usize,
    inputs: &mut dyn Iterator<Item = Result<Input>>,
    output: &mut dyn Write,
    shipped: &Path,
) -> Result<Product> {
    fastrand::seed(order.seed ^ task as u64);
    order.settings.temp_dir = std::env::temp_dir();
    let mut files = ProgramFiles::default();
    for name in std::mem::take(&mut order.settings.program_files).names {
        files.add(
            &name,
            &shipped.join(Path::new(&name).file_name().unwrap_or_default()),
        )?;
    }
    order.settings.program_files = files;
    let (budget, interrupt, monitor) = (
        Budget::new(&order.settings, Arc::default()),
        Interrupt::default(),
        Monitor::default(),
    );
    let context = Context {
        settings: &order.settings,
        clock: order.clock,
        budget: &budget,
        open_ended: order.open_ended,
        interrupt: &interrupt,
        monitor: &monitor,
        began: Instant::now(),
        is_distributed: false,
    };
    let (received, mut portion) = (StageCounters::default(), None);
    let mut inbox = Inbox::new(&context, &received);
    for input in inputs {
        match input? {
            Input::Nothing => {}
            Input::Table(given) => portion = Some(given),
            Input::Rows(rows) => inbox.add(rows)?,
        }
    }
    let (source, splits) = portion
        .map(|portion| open(*portion, &context))
        .transpose()?
        .unzip();
    let text = source
        .as_ref()
        .and_then(|source| source.downcast::<TextSource>());
    let Work::Stage { job, id, action } = order.work else {
        let findings = text
            .zip(splits)
            .map(|(text, splits)| text.findings_in(Box::new(splits.into_iter().map(Ok)), &context))
            .transpose()?;
        return Ok(Product {
            findings: findings.unwrap_or_default(),
            ..Product::default()
        });
    };
    let (first, map) = order.feeds[order.feeds.partition_point(|(first, _)| *first <= task) - 1];
    let job = narrowed(job.into_owned(), id, map);
    let table = if let job::Input::Scan(table) = &job.stages[id].maps[0].input {
        Some(table.id)
    } else {
        None
    };
    let sources: Vec<_> = source
        .iter()
        .cycle()
        .take(table.map_or(0, |table| table + 1))
        .cloned()
        .collect();
    let counters = job.stages.iter().map(|_| Arc::default()).collect();
    let share = Share {
        runner: LocalRunner::new(&job, split_sources(&sources), &context, counters),
        id,
        task,
        wave: order.wave,
        splits,
    };
    let mut product = share.perform(*action, inbox, task - first, output)?;
    (product.table, product.microseconds) = (table, context.began.elapsed().as_micros() as usize);
    product.findings = text.map(|text| text.take_rejects()).unwrap_or_default();
    product
        .counted
        .push((id, received.sums().map(|counter| counter.get()).into()));
    Ok(product)
}

/// Opens a task's share of a table. Rows that came with it are stored as a shuffle's would be.
fn open(portion: Portion, context: &Context) -> Result<(Arc<dyn Source>, Vec<Split>)> {
    let counters = StageCounters::default();
    let mut store = Store::new(context, &counters);
    portion.open(|rows| Ok(Partition::new(vec![store.block((0, 0), rows)?], 1)))
}

/// The job with one map in this stage. The driver has already kept the reducers apart, if the user chose their number.
fn narrowed(mut job: Job, id: StageId, map: usize) -> Job {
    job.stages[id].maps = vec![job.stages[id].maps.swap_remove(map)];
    Job {
        fixed_reducers: false,
        ..job
    }
}
