//! Which lines `EXPLAIN` shows for each stage, and how they are set out. `EXPLAIN ANALYZE` adds figures to the same lines.

use std::fmt::{self, Display, Formatter};
use std::ops::Range;

use super::wording::{
    combine_text, input_text, reduce_text, shuffle_text, stage_number, step_text,
};
use crate::job::{Input, Job, Stage, StageId};
use crate::names::comma_separated;

/// Room for the longest phase's name, and two spaces.
const PHASE_WIDTH: usize = 9;

/// One step of a stage.
pub struct Line {
    /// `map`, `combine`, `shuffle`, `reduce` or `repeat`.
    pub phase: &'static str,
    /// What the step does.
    pub text: String,
}

impl Job {
    /// The stages worth showing: a last stage that only hands on a reducer's rows is not.
    pub fn shown_stages(&self) -> Range<StageId> {
        match self.stages.len().checked_sub(1) {
            Some(last) if self.lines(last).is_empty() => 0..last,
            _ => 0..self.stages.len(),
        }
    }

    /// A stage's first line, such as `Stage 3 (needs 1, 2)`.
    pub fn heading(&self, id: StageId) -> String {
        let number = stage_number(id);
        let needs = self.stages[id].needs();
        if needs.is_empty() {
            return format!("Stage {number}");
        }
        let needs = comma_separated(needs.into_iter().map(stage_number));
        format!("Stage {number} (needs {needs})")
    }

    /// The lines beneath a stage's heading.
    pub fn lines(&self, id: StageId) -> Vec<Line> {
        let stage = &self.stages[id];
        let mut lines = Vec::new();
        let mut add = |phase, text| lines.push(Line { phase, text });
        for text in map_texts(stage) {
            add("map", text);
        }
        if let Some(combine) = &stage.combine {
            add("combine", combine_text(combine));
        }
        if let Some(text) = shuffle_text(self, id) {
            add("shuffle", text);
        }
        if let Some(reduce) = &stage.reduce {
            add("reduce", reduce_text(reduce));
        }
        if let Some(repeat) = stage.repeat {
            let first = stage_number(repeat.anchor + 1);
            add("repeat", format!("from stage {first} until no rows come"));
        }
        lines
    }
}

fn map_texts(stage: &Stage) -> Vec<String> {
    // The heading says it all when a stage reads just one other.
    let has_one_source = stage.maps.len() == 1 && stage.needs().len() == 1;
    let mut texts = Vec::new();
    for map in &stage.maps {
        let is_obvious = has_one_source && matches!(map.input, Input::Stage(_));
        if !is_obvious {
            texts.push(input_text(map));
        }
        texts.extend(map.steps.iter().filter_map(step_text));
    }
    texts
}

impl Display for Job {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        for id in self.shown_stages() {
            writeln!(f, "{}", self.heading(id))?;
            let mut previous_phase = None;
            for Line { phase, text } in self.lines(id) {
                let label = if previous_phase == Some(phase) {
                    ""
                } else {
                    phase
                };
                writeln!(f, "  {label:PHASE_WIDTH$}{text}")?;
                previous_phase = Some(phase);
            }
        }
        writeln!(f, "Result: {}", comma_separated(self.result_columns()))
    }
}
