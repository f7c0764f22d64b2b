//! The audit trail, in segments. It needs no lock, so a fault can be recorded while the store is
//! busy.

use std::path::{Path, PathBuf};

use super::{Store, log};
use crate::error::Result;
use crate::records::Entry;
use crate::sys::fs;
use crate::sys::time::Timestamp;

const FOLDER: &str = "journal";
const SEGMENT_BYTES: u64 = 1 << 20;

impl Store {
    /// Appends an entry to the journal.
    pub fn record(&self, entry: &Entry) -> Result<()> {
        let size = self.append(&self.current_segment(), entry)?;
        if size > SEGMENT_BYTES {
            self.close_segment()?;
        }
        Ok(())
    }

    /// The segment to which entries are appended.
    pub fn current_segment(&self) -> PathBuf {
        self.path(FOLDER, log::CURRENT)
    }

    /// Closes the open segment, so that it can be pruned.
    pub fn close_segment(&self) -> Result<()> {
        if !self.is_dry() {
            log::rotate(&self.current_segment())?;
        }
        Ok(())
    }

    /// Lists the journal's files, oldest first.
    pub fn segments(&self) -> Result<Vec<PathBuf>> {
        fs::list(&self.dir.join(FOLDER))
    }

    /// Reads a segment's entries from `offset` on, each with the offset of its end.
    pub fn read_segment(segment: &Path, offset: u64) -> Result<Vec<(Entry, u64)>> {
        log::read_from(segment, offset)
    }

    /// Reads the entries that `is_wanted` picks among the last thousand or so, oldest first.
    pub fn recent(&self, is_wanted: impl Fn(&Entry) -> bool) -> Result<Vec<Entry>> {
        let segment = self.current_segment();
        let offset = fs::size(&segment).saturating_sub(SEGMENT_BYTES / 8);
        let entries = Self::read_segment(&segment, offset)?
            .into_iter()
            .map(|(entry, _)| entry);
        Ok(entries.filter(is_wanted).collect())
    }

    /// Reads the latest `limit` entries that `is_wanted` picks, oldest first.
    pub fn entries(&self, limit: usize, is_wanted: impl Fn(&Entry) -> bool) -> Result<Vec<Entry>> {
        let mut found = Vec::new();
        for segment in self.segments()?.iter().rev() {
            for (entry, _) in Self::read_segment(segment, 0)?.into_iter().rev() {
                if found.len() < limit && is_wanted(&entry) {
                    found.push(entry);
                }
            }
            if found.len() == limit {
                break;
            }
        }

        found.reverse();
        Ok(found)
    }

    /// Reads the entries from a time on, oldest first.
    pub fn entries_since(&self, time: Timestamp) -> Result<Vec<Entry>> {
        let mut found = Vec::new();
        for segment in self.segments()?.iter().rev() {
            let entries = Self::read_segment(segment, 0)?;
            let reaches_back = entries.first().is_some_and(|(entry, _)| entry.time < time);
            found.extend(
                entries
                    .into_iter()
                    .rev()
                    .map(|(entry, _)| entry)
                    .filter(|entry| entry.time >= time),
            );
            if reaches_back {
                break;
            }
        }
        found.reverse();
        Ok(found)
    }

    /// Reads the latest entry that `is_wanted` picks.
    pub fn last_entry(&self, is_wanted: impl Fn(&Entry) -> bool) -> Result<Option<Entry>> {
        Ok(self.entries(1, is_wanted)?.pop())
    }
}
