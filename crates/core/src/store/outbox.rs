//! Reports that wait for a server, in order for each session.

use std::path::{Path, PathBuf};

use super::{Locked, Store, log};
use crate::error::Result;
use crate::records::{Report, ReportedSession};
use crate::sys::fs;

const FOLDER: &str = "outbox";

impl Store {
    /// Whether the store in `dir` has ever had an outbox.
    pub(crate) fn has_had_outbox(dir: &Path) -> bool {
        dir.join(FOLDER).exists()
    }

    /// Reads the reports that wait, each with the cursor that marks it as dealt with.
    pub fn outbox(&self, session: &ReportedSession) -> Result<Vec<(Report, u64)>> {
        let size = self.outbox_size(session);
        if size == 0 {
            return Ok(Vec::new());
        }

        // A file that is shorter than the cursor is a new one.
        let offset = if size < session.cursor {
            0
        } else {
            session.cursor
        };
        log::read_from(&self.outbox_path(session), offset)
    }

    /// The size of a session's outbox in bytes. It is 0 once all is sent.
    pub fn outbox_size(&self, session: &ReportedSession) -> u64 {
        fs::size(&self.outbox_path(session))
    }

    /// Lists the sessions that have an outbox.
    pub fn unreported(&self) -> Result<Vec<ReportedSession>> {
        self.load_many(self.keys_in(FOLDER)?)
    }

    fn outbox_path(&self, session: &ReportedSession) -> PathBuf {
        self.path(FOLDER, &session.key())
    }
}

impl Locked<'_> {
    pub(crate) fn enqueue(&self, session: &ReportedSession, report: &Report) -> Result<()> {
        self.append(&self.outbox_path(session), report)?;
        Ok(())
    }

    /// Removes an outbox in which nothing waits. Returns whether there is none now.
    pub fn close_outbox(&self, key: &str) -> Result<bool> {
        let Some(session) = self.load::<ReportedSession>(key)? else {
            return Ok(true);
        };
        if !self.outbox(&session)?.is_empty() {
            return Ok(false);
        }

        // The cursor first: after a crash, sending a report twice beats skipping one.
        self.update(key, |session: &mut ReportedSession| {
            session.cursor = 0;
            session.overflowed = false;
        })?;
        self.remove_file(&self.outbox_path(&session))?;
        Ok(true)
    }
}
