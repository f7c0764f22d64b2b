//! Compresses the versions that no uncommitted work is made of.

use std::collections::HashSet;

use anyhow::Result;
use maestro_core::{Context, FileRecord, Store, StoredObject};

/// The lease of the one process that may pack or prune.
pub(super) const LEASE: &str = "prune";
/// With less to pack than this, the sweeper leaves it for later.
const WORTH_PACKING: u64 = 1_000_000;
/// The least room that a file takes on disk.
const BLOCK_SIZE: u64 = 4096;

/// Packs older versions once there are enough of them, unless another process is doing that.
pub(crate) fn pack_if_due(cx: &Context) -> Result<()> {
    let is_worth_it = |objects: &[StoredObject]| {
        objects
            .iter()
            .map(|stored| stored.size.max(BLOCK_SIZE))
            .sum::<u64>()
            >= WORTH_PACKING
    };

    let mut objects = cx.store.loose_objects()?;
    if !is_worth_it(&objects) {
        return Ok(());
    }
    leave_out_current_versions(&cx.store, &mut objects)?;

    if is_worth_it(&objects)
        && let Some(_lease) = cx.store.try_lease(LEASE)?
    {
        cx.store.pack_objects(objects)?;
    }
    Ok(())
}

/// Leaves out what the next edit of a file reads, so that a hook does not have to unpack it.
fn leave_out_current_versions(store: &Store, objects: &mut Vec<StoredObject>) -> Result<()> {
    let mut current = HashSet::new();
    for record in store.load_all::<FileRecord>()? {
        let blobs = [record.work.base, record.work.now];
        current.extend(blobs.into_iter().flatten().map(|blob| blob.object));
    }

    objects.retain(|stored| !current.contains(&stored.object));
    Ok(())
}
