//! Commands that change many files of a checkout: in full, or not at all.

pub(crate) mod changeset;
pub(crate) mod discard;
mod head_move;
mod incoming;
pub(crate) mod last_sync;
pub(crate) mod pull;
mod removers;
pub(crate) mod underlay;
pub(crate) mod undo;

use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Result, ensure};
use maestro_core::{Context, Digest, Lease, text};
use maestro_git::{index, merge};

use self::changeset::Changeset;
use crate::view::own_branch;

fn lease_name(cx: &Context) -> String {
    format!("commit {}", cx.checkout.checkout_id().as_str())
}

/// An index file for whoever holds the checkout's lease.
pub(crate) fn scratch_index(cx: &Context) -> PathBuf {
    let checkout_digest = Digest::of(cx.checkout.checkout_id().as_str().as_bytes());
    cx.store
        .dir()
        .join(format!("index-{}", checkout_digest.short()))
}

/// Waits until no other command of ours is changing this checkout or its HEAD.
pub(crate) fn lease_checkout(cx: &Context) -> Result<Lease<'_>> {
    let checkout = &cx.checkout;
    ensure!(
        checkout.is_repository(),
        "{} is in no git repository",
        text::path(&checkout.root)
    );

    let lease = cx
        .store
        .wait_for_lease(&lease_name(cx), Duration::from_secs(900))?;
    resume(cx)?;
    Ok(lease)
}

/// Like [`lease_checkout`], and fails while git is in the middle of something.
pub(crate) fn lease_checkout_without_conflicts(cx: &Context) -> Result<Lease<'_>> {
    let lease = lease_checkout(cx)?;
    merge::ensure_no_operation_in_progress(&cx.checkout)?;

    let unmerged = index::unmerged(&cx.checkout)?;
    ensure!(
        unmerged.is_empty(),
        "nothing was done, because of unresolved conflicts in {}; resolve them, and mark each \
         with `git add`",
        text::list(&unmerged, 20)
    );
    Ok(lease)
}

/// Finishes the change of a command that was killed in this checkout, if there is one.
pub fn finish_interrupted_change(cx: &Context) -> Result<()> {
    if cx.store.is_dry() {
        return Ok(());
    }

    let branches = own_branch::load_all(cx)?;
    let has_pending_commit = branches.iter().any(|record| record.landing.is_some());
    if !has_pending_commit && !Changeset::is_pending(cx)? {
        return Ok(());
    }

    if let Some(_lease) = cx.store.try_lease(&lease_name(cx))? {
        resume(cx)?;
    }
    Ok(())
}

/// The caller holds the checkout's lease, so whoever began these has gone.
fn resume(cx: &Context) -> Result<()> {
    own_branch::settle_landings(cx)?;
    Changeset::resume(cx)
}
