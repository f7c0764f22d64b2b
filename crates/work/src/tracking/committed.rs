//! Moves content between git's objects and the form that it has in the working tree.

use anyhow::{Result, ensure};
use maestro_core::{Blob, CommitId, IoContext, RepoFile, text};
use maestro_git::{FileMode, TreeEntry, index, trees};

use maestro_lines::{LineEnds, is_binary};

use super::content::{Content, bytes_of};

/// Reads the file from a commit, as [`read_entry`] does. `None` if it is not there.
pub(crate) fn read_from_commit(
    file: &RepoFile,
    commit: Option<&CommitId>,
    like: Option<&Content>,
) -> Result<Option<Content>> {
    let entry = trees::entry(file, commit)?;
    read_optional_entry(file, entry.as_ref(), like)
}

pub(crate) fn read_optional_entry(
    file: &RepoFile,
    entry: Option<&TreeEntry>,
    like: Option<&Content>,
) -> Result<Option<Content>> {
    entry.map(|entry| read_entry(file, entry, like)).transpose()
}

/// Reads committed content as it would be in the working tree. Where git allows more than one
/// form, it gets the line ends and the mode of `like`.
pub(crate) fn read_entry(
    file: &RepoFile,
    entry: &TreeEntry,
    like: Option<&Content>,
) -> Result<Content> {
    let mut bytes = trees::read(file, entry)?;
    if entry.mode == FileMode::Symlink {
        return Ok(Content::new(bytes, Blob::SYMLINK));
    }

    // Where git converts line ends, it calls the file clean with either kind.
    if let Some(ends) = usual_line_ends(bytes_of(like))
        && usual_line_ends(&bytes).is_some_and(|found| found != ends)
    {
        let converted = ends.convert(&bytes);
        if trees::would_store_as(file, &converted, entry)? {
            bytes = converted;
        }
    }

    let mut mode = if entry.mode == FileMode::Executable {
        0o755
    } else {
        0o644
    };
    if let Some(Content { blob, .. }) = like
        && blob.mode != Blob::SYMLINK
        && (FileMode::of(blob) == entry.mode || git_ignores_modes(file)?)
    {
        mode = blob.mode;
    }
    Ok(Content::new(bytes, mode))
}

/// A text with any CRLF counts as having those.
fn usual_line_ends(bytes: &[u8]) -> Option<LineEnds> {
    if is_binary(bytes) || !bytes.contains(&b'\n') {
        return None;
    }
    Some(LineEnds::of(bytes).unwrap_or(LineEnds::Crlf))
}

fn git_ignores_modes(file: &RepoFile) -> Result<bool> {
    Ok(maestro_git::config::flag(&file.checkout, "core.fileMode")? == Some(false))
}

/// Returns the mode that `git add` would record. Where modes are ignored, that is the index's.
fn mode_to_record(file: &RepoFile, content: &Content) -> Result<FileMode> {
    let mode = FileMode::of(&content.blob);
    if mode == FileMode::Symlink || !git_ignores_modes(file)? {
        return Ok(mode);
    }

    match index::entries(&file.checkout, &[&file.path])?.get(&file.path) {
        Some(staged) if staged.mode == FileMode::Executable => Ok(FileMode::Executable),
        _ => Ok(FileMode::Regular),
    }
}

pub(crate) fn write_optional_entry(
    file: &RepoFile,
    content: Option<&Content>,
) -> Result<Option<TreeEntry>> {
    content
        .map(|content| write_entry(file, content))
        .transpose()
}

/// Stores content in git, as `git add` would if it were in the working tree at that path.
pub(crate) fn write_entry(file: &RepoFile, content: &Content) -> Result<TreeEntry> {
    let bytes = if content.blob.skipped {
        let path = file.absolute();
        let bytes = std::fs::read(&path).at("read", &path)?;

        // Only the working tree has a large file's content, and that may be another's by now.
        let is_same = Content::read(&path, 0)?.is_some_and(|on_disk| on_disk.blob == content.blob);
        ensure!(
            is_same,
            "{} is too large to be committed in part; commit it with git",
            text::plain(&file.path)
        );
        bytes
    } else {
        content.bytes.clone()
    };
    trees::write(file, mode_to_record(file, content)?, bytes)
}
