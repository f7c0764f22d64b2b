//! Keeps what is staged in a file while HEAD moves.

use anyhow::Result;
use maestro_core::RepoFile;
use maestro_git::TreeEntry;
use maestro_lines::{MergeConflict, Neighbours};

use super::committed::{read_entry, read_optional_entry, write_entry};
use super::content::{Content, bytes_of};

pub(crate) type ApplyChange<'a> = &'a dyn Fn(&[u8]) -> Result<Vec<u8>, MergeConflict>;

/// Returns an index entry with both what was `staged` and the change from `old` to `new`.
///
/// `apply_change` makes that change line by line, if it is known.
pub(crate) fn merge_staged(
    file: &RepoFile,
    apply_change: Option<ApplyChange>,
    staged: &TreeEntry,
    old: Option<&TreeEntry>,
    new: &TreeEntry,
) -> Result<TreeEntry> {
    let staged_content = read_entry(file, staged, None)?;
    let new_content = read_entry(file, new, None)?;

    let merged = match apply_change {
        Some(apply_change) => apply_change(&staged_content.bytes),
        None => {
            let old_content = read_optional_entry(file, old, None)?;
            maestro_lines::merge(
                bytes_of(old_content.as_ref()),
                &staged_content.bytes,
                &new_content.bytes,
                Neighbours::Merge,
            )
        }
    };
    // What conflicts is an older state of the same change.
    let Ok(bytes) = merged else {
        return Ok(new.clone());
    };

    let keeps_mode = old.is_some_and(|old| old.mode == new.mode);
    let mode = if keeps_mode {
        staged_content.blob.mode
    } else {
        new_content.blob.mode
    };
    write_entry(file, &Content::new(bytes, mode))
}
