//! What to stage of a file during a merge, when git must make the commit itself.

use anyhow::Result;
use maestro_core::{Agent, Context};
use maestro_git::TreeEntry;

use super::file::FileView;
use crate::tracking::committed::write_entry;
use crate::tracking::status::DirtyFile;
use crate::tracking::{claims, sync_and_load};

/// A file without other agents' lines.
pub enum OwnEntry {
    /// Its content is in git's database.
    File(TreeEntry),
    /// There is no such file.
    Absent,
    /// It would have conflict markers, so their lines are meant for the merge.
    Unresolved,
    /// The other lines need theirs.
    Inseparable,
}

/// Stores the file as it would be without the lines of other agents than `me`.
pub fn entry_without_others(cx: &Context, me: &Agent, dirty: &DirtyFile) -> Result<OwnEntry> {
    let Some((work, texts)) = sync_and_load(cx, &dirty.file)? else {
        return Ok(OwnEntry::Inseparable);
    };
    let others: Vec<usize> = claims::of_others(cx, &work.claims, me)?
        .iter()
        .map(|(index, _)| *index)
        .collect();
    if others.len() == work.claims.len() && !dirty.unmerged {
        return Ok(dirty
            .committed
            .clone()
            .map_or(OwnEntry::Absent, OwnEntry::File));
    }

    let view = FileView::new(cx, &work, &texts, &|claim| !others.contains(&claim))?;

    let Some(content) = view.content else {
        return Ok(OwnEntry::Absent);
    };

    if maestro_lines::has_conflict_markers(&content.bytes) {
        return Ok(OwnEntry::Unresolved);
    }
    if content.blob.skipped || view.dependency.is_some() {
        return Ok(OwnEntry::Inseparable);
    }
    Ok(OwnEntry::File(write_entry(&dirty.file, &content)?))
}
