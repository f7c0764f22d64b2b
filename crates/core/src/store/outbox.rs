//! Reports that wait for a server, in order for each session.

use super::log;
use crate::{Locked, Report, Reporting, Result, Store, fs};

impl Store {
    /// The reports that wait, each with the cursor that marks it as dealt with.
    pub fn outbox(&self, session: &Reporting) -> Result<Vec<(Report, u64)>> {
        match self.outbox_size(session) {
            0 => Ok(Vec::new()),
            // A file that is shorter than the cursor is a new one.
            size => log::read_from(
                &self.path("outbox", &session.key()),
                if size < session.cursor {
                    0
                } else {
                    session.cursor
                },
            ),
        }
    }

    pub fn outbox_size(&self, session: &Reporting) -> u64 {
        self.path("outbox", &session.key())
            .metadata()
            .map_or(0, |meta| meta.len())
    }

    /// The sessions that have an outbox.
    pub fn unreported(&self) -> Result<Vec<Reporting>> {
        let paths = fs::list(&self.dir.join("outbox"))?;
        paths
            .iter()
            .filter_map(|path| self.load(path.file_name()?.to_str()?).transpose())
            .collect()
    }
}

impl Locked<'_> {
    pub(crate) fn enqueue(&self, session: &Reporting, report: &Report) -> Result<()> {
        self.write(|| log::append(&self.path("outbox", &session.key()), report))
            .map(drop)
    }

    /// Removes an outbox in which nothing waits, and says whether there is none now.
    pub fn close_outbox(&self, key: &str) -> Result<bool> {
        let Some(session) = self.load::<Reporting>(key)? else {
            return Ok(true);
        };
        if !self.outbox(&session)?.is_empty() {
            return Ok(false);
        }
        // The cursor first: after a crash, sending a report twice beats skipping one.
        self.update(key, |session: &mut Reporting| {
            (session.cursor, session.overflowed) = (0, false)
        })?;
        self.write(|| fs::remove_optional(&self.path("outbox", key)))
            .map(|()| true)
    }
}
