//! Sweeps, which look through a checkout for changes that no tool call announced.
//!
//! Hooks only ask for them. They run in a process of their own, so that no call waits for one.

use std::collections::HashSet;
use std::time::Duration;

use anyhow::Result;
use maestro_core::{
    Agent, Call, Checkout, CommandWindow, Context, FileRecord, ProcessId, Sweeps, Timestamp,
    process,
};
use maestro_git::{Batch, index, refs};

use super::attribution::window_of;
use super::file::TrackedFile;
use super::records::{find_records, is_up_to_date};
use super::repositories::context_of;
use super::status::scan_status_briefly;
use super::sync;

const WINDOWS_KEPT: usize = 16;

/// Ignored files are not swept, so a command's window may still be needed after a sweep.
const WINDOW_LIFETIME: Duration = Duration::from_secs(60);

/// Brings the records of the checkout and its submodules up to date, and counts their uncommitted
/// files.
pub fn sweep(cx: &Context) -> Result<usize> {
    let start = Timestamp::now();

    let mut count = sweep_checkout(cx, &cx.checkout)?;
    for submodule in index::submodule_checkouts(&cx.checkout)? {
        count += sweep_checkout(context_of(cx, &submodule)?, &submodule)?;
    }

    cx.store
        .update(cx.checkout.checkout_id(), |sweeps: &mut Sweeps| {
            sweeps.swept = start;
            sweeps
                .windows
                .retain(|window| window.end.is_within(WINDOW_LIFETIME, start));
        })?;
    Ok(count)
}

fn sweep_checkout(cx: &Context, checkout: &Checkout) -> Result<usize> {
    let _batch = Batch::begin();
    let checkout_id = checkout.checkout_id();
    let dirty_files = scan_status_briefly(cx, &checkout.root, &[])?;

    // Git no longer lists a file whose work has vanished, so the records say which those are.
    let listed: HashSet<&str> = dirty_files
        .iter()
        .map(|dirty| dirty.file.path.as_str())
        .collect();
    let is_unlisted_work = |record: &FileRecord| {
        let has_work = !record.work.claims.is_empty()
            || record.work.is_only_copy
            || record.has_unconfirmed_loss();
        has_work && record.checkout() == checkout_id && !listed.contains(record.path.as_str())
    };
    let head = if checkout.is_repository() {
        refs::head(checkout)?
    } else {
        None
    };
    for (file, record) in find_records(cx, is_unlisted_work)? {
        if !is_up_to_date(&record, &file, head.as_ref()) {
            TrackedFile::update(cx, &file, sync)?;
        }
    }

    Ok(dirty_files.len())
}

/// Asks for a sweep of this checkout, and does not wait for it.
pub fn request_sweep(cx: &Context) -> Result<()> {
    request_for(cx, &cx.checkout, &[])
}

/// Like [`request_sweep`], but waits a moment, in which a small checkout is done.
pub fn sweep_soon(cx: &Context) -> Result<()> {
    let load_sweeps = || -> Result<Sweeps> {
        Ok(cx
            .store
            .load(cx.checkout.checkout_id())?
            .unwrap_or_default())
    };

    let asked = Timestamp::now();
    let is_sweeper_busy = load_sweeps()?
        .sweeper
        .is_some_and(ProcessId::is_seen_running);
    request_sweep(cx)?;

    if !is_sweeper_busy {
        let has_swept = || load_sweeps().is_ok_and(|sweeps| sweeps.swept >= asked);
        process::wait_until(
            Duration::from_millis(200),
            Duration::from_millis(5),
            has_swept,
        );
    }
    Ok(())
}

/// Notes when these calls ran, and asks for a sweep.
pub(crate) fn request_sweep_after(cx: &Context, agent: &Agent, calls: &[&Call]) -> Result<()> {
    let windows: Vec<CommandWindow> = calls.iter().map(|call| window_of(agent, call)).collect();

    // A command may have left the agent's own checkout, or started outside it.
    if agent.checkout != cx.checkout.root {
        request_for(cx, &Checkout::discover(&agent.checkout), &windows)?;
    }
    request_for(cx, &cx.checkout, &windows)
}

fn request_for(cx: &Context, checkout: &Checkout, windows: &[CommandWindow]) -> Result<()> {
    if cx.store.is_dry() || !checkout.shares_store_with(&cx.checkout) {
        return Ok(());
    }

    let sweeper = cx
        .store
        .update(checkout.checkout_id(), |sweeps: &mut Sweeps| {
            sweeps.windows.extend_from_slice(windows);
            let excess = sweeps.windows.len().saturating_sub(WINDOWS_KEPT);
            sweeps.windows.drain(..excess);
            sweeps.due = true;
            sweeps.sweeper
        })?;

    if !sweeper.is_some_and(ProcessId::is_seen_running) && checkout.root.exists() {
        process::detach(&checkout.root, &["sweep"], &[])?;
    }
    Ok(())
}
