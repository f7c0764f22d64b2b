//! A run's outputs, which git ignores and no sweep finds.

use std::path::Path;

use anyhow::Result;
use maestro_core::{Author, Context, FileRecord, RepoFile};

use crate::tracking::change::record_change;
use crate::tracking::file::TrackedFile;
use crate::tracking::records::find_records;

/// Saves a worker's output file as `author`'s work.
pub fn keep_output(cx: &Context, file: &RepoFile, author: &Author) -> Result<()> {
    TrackedFile::update(cx, file, |tracked| {
        record_change(tracked, author)?;
        tracked.record.work.ignored = true;
        Ok(())
    })
}

/// Lets the outputs under a folder be pruned.
pub fn forget_outputs(cx: &Context, folder: &Path) -> Result<()> {
    let is_in_folder = |record: &FileRecord| record.root.join(&record.path).starts_with(folder);
    for (file, _) in find_records(cx, is_in_folder)? {
        cx.store.lock()?.remove::<FileRecord>(file.key())?;
    }
    Ok(())
}
