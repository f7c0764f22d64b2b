//! A file whose line ends change keeps its authors.

use anyhow::Result;
use maestro_core::RepoFile;
use maestro_git::trees;
use maestro_lines::LineEnds;

use super::content::{Content, blob_of, bytes_of};
use super::file::TrackedFile;
use super::texts::Texts;

/// Gives the work's texts the line ends that the file has now, if git sees no change in that.
pub(super) fn follow_line_ends(tracked: &mut TrackedFile, texts: &mut Texts) -> Result<()> {
    let Some(old_ends) = LineEnds::of(bytes_of(texts.now.as_ref())) else {
        return Ok(());
    };
    let Some(new_ends) = LineEnds::of(tracked.bytes()) else {
        return Ok(());
    };
    if old_ends == new_ends || !are_equal_to_git(&tracked.file, tracked.bytes(), old_ends)? {
        return Ok(());
    }

    for content in [&mut texts.base, &mut texts.now].into_iter().flatten() {
        *content = Content::new(new_ends.convert(&content.bytes), content.blob.mode);
        content.save(&tracked.cx.store)?;
    }
    tracked.record.work.base = blob_of(texts.base.as_ref());
    tracked.record.work.now = blob_of(texts.now.as_ref());
    Ok(())
}

/// Whether git would store the text in the same way if it had these line ends.
fn are_equal_to_git(file: &RepoFile, text: &[u8], ends: LineEnds) -> Result<bool> {
    if !file.checkout.is_repository() {
        return Ok(false);
    }
    trees::would_store_alike(file, text, &ends.convert(text))
}

/// Gives `text` the line ends of `base`, if those of `now` are of the other kind.
///
/// Otherwise, somebody's conversion of a whole file would leave a part of it with both kinds.
pub(crate) fn unmix(text: Vec<u8>, base: &[u8], now: &[u8]) -> Vec<u8> {
    match (LineEnds::of(base), LineEnds::of(now), LineEnds::of(&text)) {
        (Some(old_ends), Some(new_ends), None) if old_ends != new_ends => old_ends.convert(&text),
        _ => text,
    }
}
