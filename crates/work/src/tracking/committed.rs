//! Moves content between git's objects and the form that it has in the working tree.

use anyhow::{Result, ensure};
use maestro_core::{Blob, CommitId, Context, Digest, RepoFile, text};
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
    to_content(file, entry, trees::read(file, entry)?, like)
}

/// Like [`read_from_commit`], with a stand-in for what is too large to save.
pub(crate) fn version_in_commit(
    cx: &Context,
    file: &RepoFile,
    commit: Option<&CommitId>,
    like: Option<&Content>,
) -> Result<Option<Content>> {
    let entry = trees::entry(file, commit)?;
    version_of_entry(cx, file, entry.as_ref(), like)
}

/// Like [`read_optional_entry`], with a stand-in for what is too large to save.
pub(crate) fn version_of_entry(
    cx: &Context,
    file: &RepoFile,
    entry: Option<&TreeEntry>,
    like: Option<&Content>,
) -> Result<Option<Content>> {
    let Some(entry) = entry else { return Ok(None) };

    let content = match trees::read_within(file, entry, cx.config.settings.skip_over_bytes)? {
        Some(bytes) => to_content(file, entry, bytes, like)?,
        None => Content::stand_in(Blob {
            object: Digest::of(entry.to_string().as_bytes()),
            mode: mode_on_disk(file, entry, like)?,
            skipped: true,
        }),
    };
    Ok(Some(content))
}

fn to_content(
    file: &RepoFile,
    entry: &TreeEntry,
    mut bytes: Vec<u8>,
    like: Option<&Content>,
) -> Result<Content> {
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

    Ok(Content::new(bytes, mode_on_disk(file, entry, like)?))
}

fn mode_on_disk(file: &RepoFile, entry: &TreeEntry, like: Option<&Content>) -> Result<u32> {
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
    Ok(mode)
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
    let mode = mode_to_record(file, content)?;
    if !content.blob.skipped {
        return trees::write(file, mode, content.bytes.clone());
    }

    // Only the working tree has a large file's content, and that may be another's by now.
    let ensure_on_disk = || -> Result<()> {
        let is_same =
            Content::read(&file.absolute(), 0)?.is_some_and(|on_disk| on_disk.blob == content.blob);
        ensure!(
            is_same,
            "{} is too large to be committed in part; commit it with git",
            text::plain(&file.path)
        );
        Ok(())
    };
    ensure_on_disk()?;
    let entry = trees::write_from_disk(file, mode)?;
    ensure_on_disk()?;
    Ok(entry)
}
