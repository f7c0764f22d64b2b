//! A run's outputs, which git ignores and no sweep finds.

use std::path::Path;

use anyhow::Result;
use maestro_core::{Author, Context, FileRecord, RepoFile};

use crate::protection::holdings::records;
use crate::tracking::tracked::Tracked;

pub fn keep_output(cx: &Context, file: &RepoFile, author: &Author) -> Result<()> {
    Tracked::update(cx, file, |tracked| {
        tracked.observe(author)?;
        tracked.record.work.ignored = true;
        Ok(())
    })
}

/// Lets the outputs under a folder be pruned.
pub fn forget_outputs(cx: &Context, folder: &Path) -> Result<()> {
    let outputs = records(cx, |record| {
        record.root.join(&record.path).starts_with(folder)
    })?;
    outputs
        .iter()
        .try_for_each(|(file, _)| Ok(cx.store.lock()?.remove::<FileRecord>(file.key().as_str())?))
}
