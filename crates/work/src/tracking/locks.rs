//! Whether a file's lock still holds. It does for as long as the call that took it is running.

use std::time::Duration;

use anyhow::Result;
use maestro_core::{Agent, Call, CallKind, Settings, Timestamp, fs};
use maestro_hosts::{Adapter, adapter};

use super::file::TrackedFile;

/// An edit takes milliseconds, so one that has not reported back by now never will.
const EDIT_TIMEOUT: Duration = Duration::from_secs(10);

/// A command in the foreground that has not reported back by now was interrupted.
const LONGEST_COMMAND: Duration = Duration::from_secs(60 * 60);

const TRANSCRIPT_TAIL_BYTES: u64 = 64 * 1024;

/// A lock whose call is still running.
pub(crate) struct ActiveLock {
    pub(crate) holder: Agent,
    pub(crate) since: Timestamp,
    /// It keeps others out. One that waits for the user's answer does not.
    pub(crate) is_exclusive: bool,
    /// The call also runs a `maestro` command.
    pub(crate) runs_maestro: bool,
}

/// Whether a call of a living agent can still be at work.
///
/// A declined or interrupted call may be followed by no event at all, so this goes by its age and
/// by the transcript.
pub fn is_running(agent: &Agent, call: &Call, settings: &Settings) -> bool {
    let timeout = match call.kind {
        CallKind::Background => return false,
        CallKind::Edit if agent.needs_user.is_none() => EDIT_TIMEOUT.min(settings.lock_timeout()),
        CallKind::Edit | CallKind::Shell | CallKind::Other => settings.lock_timeout(),
    };
    call.started.is_recent(timeout) && !transcript_shows_result(agent, call)
}

/// Whether nothing says that a command is over, however long it takes.
pub(crate) fn may_be_running(agent: &Agent, call: &Call) -> bool {
    call.is_background()
        || (call.started.is_recent(LONGEST_COMMAND) && !transcript_shows_result(agent, call))
}

/// Whether the user has declined the call for which the agent seems to wait. No event tells of that.
pub fn was_declined(agent: &Agent) -> bool {
    let latest = agent.calls.iter().rfind(|call| !call.is_background());
    agent.needs_user.is_some() && latest.is_some_and(|call| transcript_shows_result(agent, call))
}

fn transcript_shows_result(agent: &Agent, call: &Call) -> bool {
    let Some(transcript) = &agent.transcript else {
        return false;
    };
    let Some(id) = call.id() else { return false };
    // A transcript that cannot be read shows nothing, and the lock then lasts until its timeout.
    let Ok(tail) = fs::read_tail(transcript, TRANSCRIPT_TAIL_BYTES) else {
        return false;
    };
    adapter(agent.host).shows_result(&tail, &id)
}

/// Returns the file's lock, if its call is still running.
pub(crate) fn active_lock(tracked: &TrackedFile) -> Result<Option<ActiveLock>> {
    let Some(lock) = &tracked.record.lock else {
        return Ok(None);
    };
    let Some(holder) = tracked.cx.store.load::<Agent>(&lock.agent)? else {
        return Ok(None);
    };

    let calls = || holder.calls.iter().filter(|call| lock.is_for(call));
    let is_call_running =
        calls().any(|call| is_running(&holder, call, &tracked.cx.config.settings));
    if !is_call_running || !holder.is_alive() {
        return Ok(None);
    }

    let runs_maestro = calls()
        .flat_map(|call| &call.marks)
        .any(|mark| mark.subcommand().is_some());
    Ok(Some(ActiveLock {
        holder,
        since: lock.since,
        is_exclusive: lock.is_exclusive(),
        runs_maestro,
    }))
}

/// Returns the file's lock, if it keeps `me` out.
pub(crate) fn lock_against(tracked: &TrackedFile, me: &Agent) -> Result<Option<ActiveLock>> {
    // The common case needs no look at another agent.
    if tracked.record.is_locked_by(&me.id) {
        return Ok(None);
    }
    let lock = active_lock(tracked)?;
    Ok(lock.filter(|lock| lock.is_exclusive && !me.is_self_parent_or_child(&lock.holder)))
}
