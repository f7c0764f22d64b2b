//! The files that a call writes, each opened at most once for all the rules.

use std::process::Command;
use std::time::Duration;

use anyhow::Result;
use maestro_core::process::{self, Limits};
use maestro_guard::{Assessment, PlannedWrite};
use maestro_hosts::Change;
use maestro_protocol::chain::Request;
use maestro_work::TrackedFile;

/// Each file costs a process, so more than this are foreseen only where others have lines.
const MAX_FILES_FORESEEN: usize = 8;

/// A sed script can loop for ever. On a busy machine, a shorter time would refuse harmless ones.
const FILTER_TIMEOUT: Duration = Duration::from_millis(1500);

pub(crate) struct Write {
    pub(crate) planned: PlannedWrite,
    /// The command goes on after its edits, so somebody else may save the file before it ends.
    may_be_followed: bool,
    opened: Option<OpenFile>,
}

pub(crate) struct OpenFile {
    pub(crate) tracked: TrackedFile<'static>,
    /// The content that the call will leave, if that is known.
    pub(crate) result: Option<Vec<u8>>,
}

impl Write {
    /// Takes the writes out of a call's assessment.
    pub(crate) fn take_all(assessment: &mut Assessment) -> Vec<Self> {
        let may_be_followed =
            assessment.programs.len() > 1 && assessment.writes.len() <= MAX_FILES_FORESEEN;
        let to_write = |planned| Self {
            planned,
            may_be_followed,
            opened: None,
        };
        assessment.writes.drain(..).map(to_write).collect()
    }

    /// Reads the file and its record, unless an earlier rule has.
    pub(crate) fn open(&mut self, request: &Request) -> Result<(&PlannedWrite, &mut OpenFile)> {
        let opened = match self.opened.take() {
            Some(opened) => opened,
            None => {
                let file = &self.planned.file;
                let cx = maestro_work::context_of(request.cx, &file.checkout)?;
                let tracked = TrackedFile::open(cx, file.clone())?;
                let result = self.foresee(request, &tracked);
                OpenFile { tracked, result }
            }
        };
        Ok((&self.planned, self.opened.insert(opened)))
    }

    /// Works out what the write will leave. A process is started only if something depends on that.
    fn foresee(&self, request: &Request, tracked: &TrackedFile) -> Option<Vec<u8>> {
        let Change::Filter(commands) = &self.planned.change else {
            return self.planned.change.result(tracked.bytes());
        };
        let is_needed = self.may_be_followed || tracked.has_lines_of_others(&request.agent.id);
        if !is_needed || tracked.bytes().contains(&0) {
            return None;
        }

        let mut content = tracked.bytes().to_vec();
        for command in commands {
            content = run_filter(command, &content)?;
        }
        Some(content)
    }
}

/// Returns `None` if the filter fails in any way. Its result then counts as unknown.
fn run_filter(command: &[String], input: &[u8]) -> Option<Vec<u8>> {
    let (program, arguments) = command.split_first()?;
    let limits = Limits {
        timeout: Some(FILTER_TIMEOUT),
        output: 4 * input.len() + 64 * 1024,
    };

    let output = process::run(Command::new(program).args(arguments), input, limits).ok()?;
    if output.success() && output.stdout.len() < limits.output {
        Some(output.stdout)
    } else {
        None
    }
}

/// Lists what an edit tool writes. Any other tool writes nothing that we know of.
pub(crate) fn assess_edits(request: &Request) -> Assessment {
    let mut assessment = Assessment::default();
    for edit in request.event.edits() {
        assessment.targets.push(edit.path.clone());
        if let Some(file) = request.cx.checkout.locate(&edit.path)
            && !file.is_internal()
        {
            assessment.writes.push(PlannedWrite {
                file,
                change: edit.change.clone(),
                is_allowed: false,
            });
        }
    }
    assessment
}
