//! What is recorded when tool calls end.

use anyhow::Result;
use maestro_core::{Agent, Author, Call, CallKind, Context, LostWork, Mark, RepoFile, Settings};

use super::{marks, renames, visits};
use crate::collisions::{Edit, check_edit};
use crate::tracking::attribution::proven_author;
use crate::tracking::change::record_call;
use crate::tracking::content::{Content, bytes_of};
use crate::tracking::disk::sync_with_disk;
use crate::tracking::file::TrackedFile;
use crate::tracking::head::{start_from_head, sync_with_head};
use crate::tracking::put_back;
use crate::tracking::repositories::context_of;
use crate::tracking::sweep::{request_sweep, request_sweep_after};

/// Of one call's files, only so many are checked for collisions with others' work.
const MAX_FILES_CHECKED: usize = 20;
/// About so many bytes of versions are saved between two sweeps, at most.
const BYTES_BETWEEN_SWEEPS: u64 = 2_000_000;

/// What is known of how a call ended.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum CallEnd {
    /// The host says that the call ran, so what changed in its files is its doing.
    Reported,
    /// It may have been refused, have failed, or have run in part.
    Unknown,
}

/// Saves what the calls left in their files, and unlocks those. Returns the files that changed.
pub fn end_calls(
    cx: &Context,
    agent: &Agent,
    calls: &[Call],
    ending: CallEnd,
) -> Result<Vec<RepoFile>> {
    let paths = calls.iter().flat_map(|call| &call.files);
    let mut files: Vec<RepoFile> = paths.filter_map(|path| cx.checkout.locate(path)).collect();
    files.retain(|file| !file.is_internal());

    let mut changed_files = Vec::new();
    for files in files.chunk_by(|a, b| a.checkout.shares_store_with(&b.checkout)) {
        let their_cx = context_of(cx, &files[0].checkout)?;
        changed_files.extend(record_files(their_cx, agent, calls, files, ending)?);
        if their_cx.store.dir() != cx.store.dir() {
            visits::end_calls_elsewhere(their_cx, agent, calls)?;
            visits::bring_notices_home(cx, their_cx, agent)?;
        }
    }

    for call in calls {
        marks::follow_up(cx, agent, call, ending)?;
    }
    let opaque_calls: Vec<&Call> = calls
        .iter()
        .filter(|call| call.marks.contains(&Mark::Opaque))
        .collect();
    if !opaque_calls.is_empty() {
        request_sweep_after(cx, agent, &opaque_calls)?;
    }
    Ok(changed_files)
}

/// Records what a call has left in files of one repository, and returns those that changed.
fn record_files(
    cx: &Context,
    agent: &Agent,
    calls: &[Call],
    files: &[RepoFile],
    ending: CallEnd,
) -> Result<Vec<RepoFile>> {
    let author = Author::Agent(agent.id.clone());
    let removed_files = match ending {
        CallEnd::Reported => renames::find_removed(cx, &author, files)?,
        CallEnd::Unknown => Vec::new(),
    };

    let mut changed_files = Vec::new();
    let mut files_with_losses = Vec::new();
    let mut edits = Vec::new();
    for file in files {
        let (contents, has_loss) = TrackedFile::update(cx, file, |tracked| {
            let mut contents = None;
            if record_and_unlock(tracked, agent, calls, ending)? {
                let before = tracked.pending.replaced.drain(..).next();
                contents = Some((before, tracked.content.take()));
            }
            Ok((contents, tracked.record.has_unconfirmed_loss()))
        })?;

        if let Some((before, after)) = contents {
            changed_files.push(file.clone());
            if let Some(before) = before
                && edits.len() < MAX_FILES_CHECKED
            {
                edits.push((file, before, after));
            }
        }
        if has_loss && ending == CallEnd::Reported {
            files_with_losses.push(file);
        }
    }
    renames::carry_authors(cx, &author, files, &removed_files)?;

    // Whoever has lost lines by the call is told at once.
    let is_unconfirmed_loss_of_another =
        |lost: &LostWork| !lost.confirmed && lost.authors != [author.clone()];
    for file in files_with_losses {
        TrackedFile::update(cx, file, |tracked| {
            if tracked
                .record
                .lost
                .iter()
                .any(is_unconfirmed_loss_of_another)
            {
                sync_with_head(tracked)?;
            }
            Ok(())
        })?;
    }

    for (file, before, after) in &edits {
        let edit = Edit {
            file,
            before: before.as_ref().map(|content| content.bytes.as_slice()),
            after: bytes_of(after.as_ref()),
        };
        check_edit(cx, agent, &edit)?;
    }

    // A sweep also packs and prunes, which a long turn of plain edits must not put off.
    let mut versions = edits.iter().filter_map(|(_, _, after)| after.as_ref());
    if versions.any(|version| is_time_to_tidy(version, &cx.config.settings)) {
        request_sweep(cx)?;
    }
    Ok(changed_files)
}

/// Whether a version that has just been saved should be followed by packing and pruning.
///
/// To count the bytes saved would cost each edit a write. So the version's digest serves as a
/// random number, and the chance grows with its size.
fn is_time_to_tidy(version: &Content, settings: &Settings) -> bool {
    let bytes_between = (settings.max_total_bytes / 10).clamp(1, BYTES_BETWEEN_SWEEPS);
    let random = u64::from_str_radix(version.blob.object.short(), 16).unwrap_or(0);
    random % bytes_between < version.bytes.len() as u64
}

/// Returns whether the file changed under the agent's lock.
fn record_and_unlock(
    tracked: &mut TrackedFile,
    agent: &Agent,
    calls: &[Call],
    ending: CallEnd,
) -> Result<bool> {
    let has_lock = tracked.record.is_locked_by(&agent.id);
    let has_changed = has_lock && tracked.has_unrecorded_change();
    let is_program_output = tracked.record.work.output;

    match ending {
        CallEnd::Unknown => {
            // After an interrupted script, the file's last writer may as well be a person.
            let lock = tracked.record.lock.as_ref();
            let is_reset = lock.is_some_and(|lock| lock.is_reset);
            if has_lock && is_reset {
                put_back::repair(tracked)?;
            }
            sync_with_disk(tracked)?;
        }
        CallEnd::Reported => {
            // The agent's lock may have lapsed, and the next holder's edit have landed since.
            let author = proven_author(tracked).unwrap_or_else(|| Author::Agent(agent.id.clone()));
            start_from_head(tracked)?;
            if let [edit] = calls
                && edit.kind == CallKind::Edit
                && !has_lock
            {
                put_back::repair_late_edit(tracked, agent, edit)?;
            }
            record_call(tracked, &author)?;
        }
    }

    // `pre-tool` set this for the very change that has now been recorded.
    tracked.record.work.output = is_program_output;
    // The lock may be for another of the agent's calls, which runs beside these.
    if has_lock && let Some(lock) = &mut tracked.record.lock {
        let is_still_needed =
            lock.outlives(calls) && agent.calls.iter().any(|call| lock.is_for(call));
        if !is_still_needed {
            tracked.record.lock = None;
        }
    }
    Ok(has_changed)
}
