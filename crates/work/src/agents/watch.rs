//! Watches the files that an agent has changed last, so that it soon learns if its lines vanish.
//!
//! That costs one `stat` for each file after each call. Older files are left to the sweeps.

use std::path::Path;

use anyhow::Result;
use maestro_core::{Agent, Context, RepoFile, Timestamp, WrittenFile};

use super::visits::bring_notices_home;
use crate::tracking::content::stamp_of;
use crate::tracking::file::TrackedFile;
use crate::tracking::repositories::context_of;
use crate::tracking::sweep::request_sweep;
use crate::tracking::sync;

const FILES_WATCHED: usize = 16;

fn current_stamp(path: &Path) -> Option<(u64, u64, Timestamp)> {
    path.symlink_metadata().ok().as_ref().map(stamp_of)
}

/// Starts to watch files that the agent has just changed.
pub fn watch_files(agent: &mut Agent, files: &[RepoFile]) {
    for file in files.iter().rev().take(FILES_WATCHED) {
        let path = file.absolute_as_text();
        agent.written.retain(|written| written.path != path);
        agent.written.push(WrittenFile {
            stamp: current_stamp(&path),
            path,
        });
    }

    let excess = agent.written.len().saturating_sub(FILES_WATCHED);
    agent.written.drain(..excess);
}

/// Looks into the watched files that have changed, and returns them as they are now.
///
/// A loss that this finds leaves a notice in the agent's inbox.
pub fn check_written_files(cx: &Context, agent: &Agent) -> Result<Vec<RepoFile>> {
    let mut checked = Vec::new();
    for written in &agent.written {
        let is_being_written = agent
            .calls
            .iter()
            .any(|call| call.files.contains(&written.path));
        if is_being_written || current_stamp(&written.path) == written.stamp {
            continue;
        }
        let Some(file) = cx.checkout.locate(&written.path) else {
            continue;
        };

        let their_cx = context_of(cx, &file.checkout)?;
        let has_new_loss = TrackedFile::update(their_cx, &file, |tracked| {
            let earlier_losses = tracked.record.lost.clone();
            if tracked.has_unrecorded_change() && tracked.record.work.has_claim_by(&agent.id) {
                sync(tracked)?;
            }
            Ok(tracked.record.lost != earlier_losses)
        })?;

        // Whatever took those lines may have taken more.
        if has_new_loss {
            request_sweep(cx)?;
        }
        bring_notices_home(cx, their_cx, agent)?;
        checked.push(file);
    }
    Ok(checked)
}
