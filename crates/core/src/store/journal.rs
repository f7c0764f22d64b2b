//! The audit trail, in segments. It needs no lock, so a fault can be recorded while the store is busy.

use std::path::{Path, PathBuf};

use super::log;
use crate::{Entry, IoContext, Result, Store, Timestamp, fs};

const SEGMENT: u64 = 1 << 20;
/// Sorts after the closed segments, which are named by their time.
const CURRENT: &str = "current";

impl Store {
    pub fn record(&self, entry: &Entry) -> Result<()> {
        let path = self.path("journal", CURRENT);
        if self.write(|| log::append(&path, entry))? > SEGMENT {
            self.close_segment()?;
        }
        Ok(())
    }

    pub fn close_segment(&self) -> Result<()> {
        let path = self.path("journal", CURRENT);
        let closed =
            path.with_file_name(format!("{:015}-{}", Timestamp::now().0, std::process::id()));
        self.write(|| fs::optional(std::fs::rename(&path, closed)).at("rename", &path))
            .map(drop)
    }

    /// The journal's files, oldest first.
    pub fn segments(&self) -> Result<Vec<PathBuf>> {
        fs::list(&self.dir.join("journal"))
    }

    /// A segment's entries from `offset` on, each with the offset of its end.
    pub fn read_segment(segment: &Path, offset: u64) -> Result<Vec<(Entry, u64)>> {
        log::read_from(segment, offset)
    }

    /// The entries that `wanted` picks among the last thousand or so, oldest first.
    pub fn recent(&self, wanted: impl Fn(&Entry) -> bool) -> Result<Vec<Entry>> {
        let path = self.path("journal", CURRENT);
        let offset = path
            .metadata()
            .map_or(0, |meta| meta.len().saturating_sub(SEGMENT / 8));
        Ok(Self::read_segment(&path, offset)?
            .into_iter()
            .map(|(entry, _)| entry)
            .filter(wanted)
            .collect())
    }

    /// The latest `limit` entries that `wanted` picks, oldest first.
    pub fn entries(&self, limit: usize, wanted: impl Fn(&Entry) -> bool) -> Result<Vec<Entry>> {
        let mut found = Vec::new();
        for segment in self.segments()?.iter().rev() {
            let entries = Self::read_segment(segment, 0)?
                .into_iter()
                .rev()
                .map(|(entry, _)| entry);
            found.extend(entries.filter(&wanted).take(limit - found.len()));
            if found.len() == limit {
                break;
            }
        }
        found.reverse();
        Ok(found)
    }
}
