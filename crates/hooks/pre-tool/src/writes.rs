//! The files that a call writes, each opened at most once for all the rules.

use anyhow::Result;
use maestro_core::Context;
use maestro_guard::{Assessment, PlannedWrite};
use maestro_protocol::chain::Request;
use maestro_work::TrackedFile;

pub(crate) struct Write {
    pub(crate) planned: PlannedWrite,
    opened: Option<OpenFile>,
}

pub(crate) struct OpenFile {
    pub(crate) tracked: TrackedFile<'static>,
    /// The content that the call will leave, if that is known.
    pub(crate) result: Option<Vec<u8>>,
}

impl Write {
    pub(crate) fn new(planned: PlannedWrite) -> Self {
        Self {
            planned,
            opened: None,
        }
    }

    /// Reads the file and its record, unless an earlier rule has.
    pub(crate) fn open(&mut self, cx: &'static Context) -> Result<(&PlannedWrite, &mut OpenFile)> {
        let opened = match self.opened.take() {
            Some(opened) => opened,
            None => {
                let tracked = TrackedFile::open(cx, self.planned.file.clone())?;
                let result = self.planned.change.result(tracked.bytes());
                OpenFile { tracked, result }
            }
        };
        Ok((&self.planned, self.opened.insert(opened)))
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
