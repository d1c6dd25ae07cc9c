//! One task on an executor, from its first frame to its report.
//!
//! The worker reads and stores all of its input before it writes anything, since whoever feeds it may
//! not read until it has finished writing. It then does its work on one thread, and reports. An error
//! in the work, even a panic, goes into the report; only a broken pipe makes the task itself fail.

use std::fs::File;
use std::io::{self, BufReader, BufWriter, Read, Write};
use std::path::Path;
use std::sync::Arc;
use std::time::Instant;

use mrsql_base::memory::Budget;
use mrsql_base::report::{Monitor, StageCounters};
use mrsql_base::settings::Settings;
use mrsql_base::{Context, Error, ErrorKind, Interrupt, ProgramFiles, Result, caught, thread_pool};
use mrsql_column::scan::Split;
use mrsql_engine::run::LocalRunner;
use mrsql_engine::shuffle::{BlockOrder, Partition, Store};
use mrsql_formats::Portion;
use mrsql_formats::read::{Source, TextSource, split_sources};
use mrsql_planner::job::{self, Job, StageId};

use crate::failure::Failure;
use crate::frames::{
    Frame, REPORT, RETRIABLE_REPORT, decode, encode, pipe_error, read_frame, write_to_bucket,
};
use crate::inbox::Inbox;
use crate::messages::{
    FeedStart, Input, Report, StageCounts, StageWork, TaskResult, WaveHeader, Work,
};
use crate::stage_task::StageTask;

/// Runs a task on standard input and output, and tells `on_memory_limit` how much it may use. The
/// process ends at once if its input is closed before the task is done.
pub fn serve_task(on_memory_limit: fn(usize)) -> Result<()> {
    let shipped = std::env::current_dir().map_err(Error::io("the task's folder"))?;
    // The standard library's own handle would scan these bytes for line breaks to flush at.
    let stdout = rustix::io::dup(io::stdout()).map_err(|error| pipe_error(error.into()))?;
    let mut output = BufWriter::new(File::from(stdout));
    let mut input = BufReader::new(io::stdin());
    let host = Host::OwnProcess { on_memory_limit };
    run(&mut input, &mut output, &shipped, host)
}

/// Runs a task within this process. `shipped` is the folder with the files for programs.
pub fn run_task(
    input: &mut (dyn Read + Send),
    output: &mut (dyn Write + Send),
    shipped: &Path,
) -> Result<()> {
    run(input, output, shipped, Host::SharedProcess)
}

/// What a task runs in. Only in a process of its own may it change the folder, or exit.
#[derive(Clone, Copy)]
enum Host {
    OwnProcess { on_memory_limit: fn(usize) },
    SharedProcess,
}

impl Host {
    fn prepare_for(self, header: &WaveHeader) {
        let Host::OwnProcess { on_memory_limit } = self else {
            return;
        };
        on_memory_limit(header.settings.memory_limit);
        // Where the driver's folder is not shared, a relative path must fail as missing, rather than
        // find a file in the task's folder.
        if std::env::set_current_dir(&header.folder).is_err() {
            let _ = std::env::set_current_dir("/");
        }
    }

    /// After the last frame, the input closes only if the executor has died or cancelled the task.
    fn exit_when_input_closes(self) {
        if let Host::OwnProcess { .. } = self {
            std::thread::spawn(|| {
                let _ = io::copy(&mut io::stdin(), &mut io::sink());
                std::process::exit(1);
            });
        }
    }
}

/// The frames that a task is sent.
struct Incoming<'a> {
    input: &'a mut dyn Read,
    host: Host,
    has_ended: bool,
}

impl Incoming<'_> {
    fn frame(&mut self) -> Result<Frame> {
        read_frame(&mut self.input).map_err(pipe_error)
    }

    /// The next frame, until the empty one that ends them.
    fn next_frame(&mut self) -> Result<Option<Frame>> {
        if self.has_ended {
            return Ok(None);
        }
        let frame = self.frame()?;
        if frame.is_empty() {
            self.has_ended = true;
            self.host.exit_when_input_closes();
            return Ok(None);
        }
        Ok(Some(frame))
    }
}

fn run(
    input: &mut (dyn Read + Send),
    output: &mut (dyn Write + Send),
    shipped: &Path,
    host: Host,
) -> Result<()> {
    thread_pool(1)?.install(|| {
        let mut incoming = Incoming {
            input,
            host,
            has_ended: false,
        };
        let digits = incoming.frame()?;
        let task = String::from_utf8_lossy(&digits)
            .parse()
            .map_err(Error::internal)?;
        let header: WaveHeader = decode(&incoming.frame()?)?;
        host.prepare_for(&header);

        let wave = header.wave;
        let outcome = caught(|| perform(header, task, &mut incoming, output, shipped));
        // A task that failed early must still take its input, or its sender would block.
        while incoming.next_frame()?.is_some() {}
        report(wave, task, outcome, output)
    })
}

fn report(
    wave: usize,
    task: usize,
    outcome: Result<TaskResult>,
    output: &mut dyn Write,
) -> Result<()> {
    // Any other error comes from the query or the data, and would only come again.
    let bucket = match &outcome {
        Err(error) if matches!(error.kind(), ErrorKind::Io { .. }) => RETRIABLE_REPORT,
        _ => REPORT,
    };
    let report = Report {
        wave,
        task,
        outcome: outcome.map_err(|error| Failure::from(&error)),
    };
    write_to_bucket(output, bucket, &encode(&report)?)?;
    output.flush().map_err(pipe_error)
}

fn perform(
    mut header: WaveHeader,
    task: usize,
    incoming: &mut Incoming,
    output: &mut dyn Write,
    shipped: &Path,
) -> Result<TaskResult> {
    fastrand::seed(header.seed ^ task as u64);
    use_local_paths(&mut header.settings, shipped)?;
    let context = Context {
        settings: &header.settings,
        clock: header.clock,
        budget: &Budget::new(&header.settings, Arc::default()),
        open_ended: header.open_ended,
        interrupt: &Interrupt::default(),
        monitor: &Monitor::default(),
        began: Instant::now(),
        is_distributed: false,
    };
    let inbox_counters = StageCounters::default();
    let received = Received::read(incoming, &context, &inbox_counters)?;

    let place = Place {
        wave: header.wave,
        task,
        feed: header.feed_of(task),
    };
    let Work::Stage(work) = header.work else {
        return survey(received.table, &context);
    };
    let stage = work.id;
    let mut result = run_stage(work, place, received, &context, output)?;
    result.counts.push(StageCounts::new(stage, &inbox_counters));
    result.microseconds = context.began.elapsed().as_micros() as usize;
    Ok(result)
}

/// Points the driver's settings at this machine's temporary folder, and at its copies of the files
/// for programs.
fn use_local_paths(settings: &mut Settings, shipped: &Path) -> Result<()> {
    settings.temp_dir = std::env::temp_dir();
    let mut files = ProgramFiles::default();
    for name in &settings.program_files.names {
        let file_name = Path::new(name).file_name().unwrap_or_default();
        files.add(name, &shipped.join(file_name))?;
    }
    settings.program_files = files;
    Ok(())
}

/// Where a task stands in its wave.
struct Place {
    wave: usize,
    task: usize,
    feed: FeedStart,
}

/// A task's whole input.
struct Received<'a> {
    table: Option<TableShare>,
    inbox: Inbox<'a>,
}

/// A task's share of a table, opened.
struct TableShare {
    source: Arc<dyn Source>,
    splits: Vec<Split>,
}

impl<'a> Received<'a> {
    fn read(
        incoming: &mut Incoming,
        context: &'a Context,
        counters: &'a StageCounters,
    ) -> Result<Received<'a>> {
        let mut inbox = Inbox::new(context, counters);
        let mut portion = None;
        while let Some(frame) = incoming.next_frame()? {
            let input: Input = decode(&frame)?;
            drop(frame);
            match input {
                Input::Nothing => {}
                Input::Table(given) => portion = Some(given),
                Input::Rows(rows) => inbox.add(rows)?,
            }
        }
        let table = match portion {
            Some(portion) => Some(TableShare::open(*portion, context)?),
            None => None,
        };
        Ok(Received { table, inbox })
    }
}

impl TableShare {
    /// A table in the driver's memory comes with its rows, which are stored as a shuffle's would be.
    fn open(portion: Portion, context: &Context) -> Result<TableShare> {
        let unreported = StageCounters::default();
        let mut store = Store::new(context, &unreported);
        let (source, splits) = portion.open(|rows| {
            let block = store.block(BlockOrder::default(), rows)?;
            Ok(Partition::new(vec![block], 1))
        })?;
        Ok(TableShare { source, splits })
    }
}

/// Reads a share of some text for the types of its columns.
fn survey(table: Option<TableShare>, context: &Context) -> Result<TaskResult> {
    let mut result = TaskResult::default();
    if let Some(TableShare { source, splits }) = table
        && let Some(text) = source.downcast::<TextSource>()
    {
        let splits = Box::new(splits.into_iter().map(Ok));
        result.findings = text.findings_in(splits, context)?;
    }
    Ok(result)
}

fn run_stage(
    work: StageWork,
    place: Place,
    received: Received,
    context: &Context,
    output: &mut dyn Write,
) -> Result<TaskResult> {
    let job = with_one_map(work.job.into_owned(), work.id, place.feed.map);
    let table_id = match &job.stages[work.id].maps[0].input {
        job::Input::Scan(table) => Some(table.id),
        _ => None,
    };
    // Sources are looked up by table id. The map asks only for its own, which also pads the list.
    let mut sources = vec![];
    let mut splits = None;
    if let (Some(id), Some(share)) = (table_id, received.table) {
        sources = vec![share.source; id + 1];
        splits = Some(share.splits);
    }

    let counters = job.stages.iter().map(|_| Arc::default()).collect();
    let task = StageTask {
        runner: LocalRunner::new(&job, split_sources(&sources), context, counters),
        id: work.id,
        wave: place.wave,
        task: place.task,
        reducer: place.task - place.feed.first_task,
        splits,
        inbox: received.inbox,
    };
    let mut result = task.perform(*work.action, output)?;
    result.table = table_id;
    if let Some(source) = sources.last()
        && let Some(text) = source.downcast::<TextSource>()
    {
        result.findings = text.take_rejects();
    }
    Ok(result)
}

/// The job with only this task's map in its stage.
fn with_one_map(mut job: Job, id: StageId, map: usize) -> Job {
    let maps = &mut job.stages[id].maps;
    *maps = vec![maps.swap_remove(map)];
    // If the user chose the number of reducers, the driver has already kept them apart.
    job.fixed_reducers = false;
    job
}
