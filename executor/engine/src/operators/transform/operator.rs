//! The `TRANSFORM` operator.
//!
//! A [`Transform`] starts its program once for each split, even one without rows. It feeds the
//! program a batch ahead, and meanwhile hands on whatever the program has written.

use std::path::{Path, PathBuf};

use arrow::array::ArrayRef;
use mrsql_base::{Context, Interrupt, Result};
use mrsql_column::Emit;

use super::lines;
use super::process::Process;

/// One task's use of one program.
pub struct Transform {
    command: String,
    /// The folder with the files that were added for programs, if there are any.
    folder: Option<PathBuf>,
    output_columns: usize,
    interrupt: Interrupt,
    /// The process of the split that is being read.
    process: Option<Process>,
}

impl Transform {
    pub fn new(command: &str, output_columns: usize, context: &Context) -> Transform {
        Transform {
            command: command.to_owned(),
            folder: context.settings.program_files.folder().map(Path::to_owned),
            output_columns,
            interrupt: context.interrupt.clone(),
            process: None,
        }
    }

    /// Sends columns of text to the program, and gives any rows that come back in the meantime.
    pub fn push(&mut self, columns: &[ArrayRef], rows: usize, emit: Emit) -> Result<()> {
        // On an error the process is not put back, and so is killed.
        let mut process = self.take_process()?;
        process.send(lines::encode(columns, rows)?);
        while process.is_behind() {
            self.forward_output(&mut process, emit)?;
        }
        self.process = Some(process);
        Ok(())
    }

    /// Ends the program's input, and gives the rest of its output.
    pub fn finish(&mut self, emit: Emit) -> Result<()> {
        let mut process = self.take_process()?;
        process.close_input();
        while !process.is_drained() {
            self.forward_output(&mut process, emit)?;
        }
        process.finish()
    }

    fn take_process(&mut self) -> Result<Process> {
        if let Some(process) = self.process.take() {
            return Ok(process);
        }
        let folder = self.folder.as_deref();
        Process::start(&self.command, folder, self.interrupt.clone())
    }

    fn forward_output(&self, process: &mut Process, emit: Emit) -> Result<()> {
        let Some(output) = process.poll()? else {
            return Ok(());
        };
        let Ok(text) = simdutf8::basic::from_utf8(&output) else {
            return Err(process.error("wrote text that is not UTF-8"));
        };
        emit(lines::decode(text, self.output_columns))
    }
}
