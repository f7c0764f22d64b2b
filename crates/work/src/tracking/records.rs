//! Goes through the records of all files. This lists a folder, so it is not for the hot path.

use std::collections::HashMap;

use anyhow::Result;
use maestro_core::{Checkout, CommitId, Context, FileRecord, RepoFile};

use super::content::stamp_of;

/// Returns the records that `is_wanted` picks, with their files, sorted by path. Records of a
/// checkout that is gone are left out.
pub(crate) fn find_records(
    cx: &Context,
    is_wanted: impl Fn(&FileRecord) -> bool,
) -> Result<Vec<(RepoFile, FileRecord)>> {
    let mut checkouts = HashMap::new();
    let mut found = Vec::new();
    for record in cx.store.load_all::<FileRecord>()? {
        if !is_wanted(&record) {
            continue;
        }
        let key = (record.checkout(), record.root.clone());
        let checkout = checkouts
            .entry(key)
            .or_insert_with(|| checkout_of(&record, &cx.checkout));
        if let Some(checkout) = checkout {
            found.push((checkout.file(&record.path), record));
        }
    }

    found.sort_unstable_by(|(a, _), (b, _)| {
        (&a.path, &a.checkout.root).cmp(&(&b.path, &b.checkout.root))
    });
    Ok(found)
}

/// Returns the checkout that a record's file is in, unless that is gone.
pub(crate) fn checkout_of(record: &FileRecord, here: &Checkout) -> Option<Checkout> {
    // This checkout may have moved since the record was saved.
    if here.is_repository() && record.checkout() == here.checkout_id() {
        return Some(here.clone());
    }

    let checkout = Checkout::discover(&record.root);
    if checkout.checkout_id() == record.checkout() {
        Some(checkout)
    } else {
        None
    }
}

/// Whether it is certain, without reading the file, that a sync would change nothing.
pub(crate) fn is_up_to_date(record: &FileRecord, file: &RepoFile, head: Option<&CommitId>) -> bool {
    let is_unchanged = match file.absolute().symlink_metadata() {
        Ok(metadata) => record.stamp == Some(stamp_of(&metadata)),
        Err(_) => record.work.now.is_none(),
    };
    is_unchanged
        && record.work.is_synced_with(head)
        && record.lock.is_none()
        && !record.has_unconfirmed_loss()
}

/// Like [`is_up_to_date`], with the result of [`Checkout::read_head`], where `None` is "unknown".
pub(crate) fn is_up_to_date_if_known(
    record: &FileRecord,
    file: &RepoFile,
    head: Option<&CommitId>,
) -> bool {
    head.is_some() && is_up_to_date(record, file, head)
}
