//! Tool calls in flight: how long they hold their locks, and what is recorded when they end.

use std::path::Path;
use std::time::Duration;

use anyhow::Result;
use maestro_core::{
    Agent, Author, Call, CallKind, Context, Mark, RepoFile, Settings, Timestamp, fs,
};

use crate::agents::renames;
use crate::tracking::tracked::Tracked;

/// An edit takes milliseconds, so one that has not reported back by now never will.
const EDIT_LAPSE: Duration = Duration::from_secs(10);

/// Whether a call of a living agent can still be at work. A declined or interrupted call may be
/// followed by no event at all, so this goes by its age and by the transcript.
pub fn is_running(agent: &Agent, call: &Call, settings: &Settings) -> bool {
    let limit = match call.kind {
        CallKind::Background => return false,
        CallKind::Edit if agent.needs_user.is_none() => EDIT_LAPSE.min(settings.lock_timeout()),
        CallKind::Edit | CallKind::Shell | CallKind::Other => settings.lock_timeout(),
    };
    let has_result = |transcript: &Path| {
        let tail = fs::read_tail(transcript, 64 * 1024).unwrap_or_default();
        memchr::memmem::find(&tail, format!("\"tool_use_id\":\"{}\"", call.id).as_bytes()).is_some()
    };
    call.started.is_within(limit, Timestamp::now())
        && !agent.transcript.as_deref().is_some_and(has_result)
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Ending {
    /// The host says that the call ran, so what changed in its files is its doing.
    Reported,
    /// It may have been refused, failed or run in part.
    Unknown,
}

/// Saves what the calls left in their files, and unlocks those. Returns the files that changed.
pub fn end_calls(
    cx: &Context,
    agent: &Agent,
    calls: &[Call],
    ending: Ending,
) -> Result<Vec<RepoFile>> {
    let paths = calls.iter().flat_map(|call| &call.files);
    let files: Vec<_> = paths
        .filter_map(|path| cx.checkout.locate(path))
        .filter(|file| !file.is_internal())
        .collect();
    let author = Author::Agent(agent.id.clone());
    let departures = if ending == Ending::Reported {
        renames::departures(cx, &author, &files)?
    } else {
        Vec::new()
    };
    let mut changed = Vec::new();
    for file in &files {
        let has_changed = Tracked::update(cx, file, |tracked| {
            let is_ours = tracked
                .record
                .lock
                .as_ref()
                .is_some_and(|lock| lock.agent == agent.id);
            let (output, has_changed) = (
                tracked.record.work.output,
                is_ours && tracked.record.work.now != tracked.blob(),
            );
            match (ending, tracked.proven_author()) {
                (Ending::Unknown, _) => tracked.reconcile()?,
                // Its lock lapsed, and the next holder's edit has landed since.
                (Ending::Reported, Some(proven)) => tracked.observe(&proven)?,
                (Ending::Reported, _) if tracked.is_known() => tracked.observe(&author)?,
                (Ending::Reported, _) => {
                    tracked.start_from_head()?;
                    tracked.observe(&author)?;
                }
            }
            tracked.record.work.output = output;
            tracked.record.lock.take_if(|lock| lock.agent == agent.id);
            Ok(has_changed)
        })?;
        changed.extend(has_changed.then(|| file.clone()));
    }
    renames::follow(cx, &author, &files, &departures)?;
    calls
        .iter()
        .try_for_each(|call| crate::agents::marks::follow_up(cx, agent, call, ending))?;
    let opaque: Vec<&Call> = calls
        .iter()
        .filter(|call| call.marks.contains(&Mark::Opaque))
        .collect();
    if !opaque.is_empty() {
        crate::tracking::sweep::after(cx, agent, &opaque)?;
    }
    Ok(changed)
}
