//! Work that disappears and comes back, as through a stash, is its authors' again.

use anyhow::Result;
use maestro_core::{LostWork, Work};

use super::content::{Content, bytes_of};
use super::file::TrackedFile;
use super::texts::Texts;

/// Finds the lost work that the file has regained, and takes it off the list of losses.
///
/// The file may have other changes too, as after a pull.
pub(super) fn take_returned_work(tracked: &mut TrackedFile) -> Result<Option<Work>> {
    if tracked.record.work.has_agent_claim() {
        return Ok(None);
    }

    for index in (0..tracked.record.lost.len()).rev() {
        if has_returned(tracked, &tracked.record.lost[index])? {
            return Ok(Some(tracked.record.lost.remove(index).work));
        }
    }
    Ok(None)
}

fn has_returned(tracked: &TrackedFile, lost: &LostWork) -> Result<bool> {
    let work = &tracked.record.work;
    if lost.work.now == tracked.version() {
        return Ok(work.claims.is_empty());
    }
    if tracked.content.is_none() || lost.work.now.is_none() {
        return Ok(false);
    }

    let Some(texts) = Texts::load(tracked.cx, &lost.work, None)? else {
        return Ok(false);
    };
    let has_all_changes = |text: &[u8]| {
        texts
            .woven()
            .apply_onto(&|_| true, text)
            .is_ok_and(|applied| applied == text)
    };
    if !has_all_changes(tracked.bytes()) {
        return Ok(false);
    }

    let earlier = Content::load_optional(&tracked.cx.store, work.now.as_ref())?;
    Ok(!has_all_changes(bytes_of(earlier.as_ref())))
}
