//! Deciding whether a report is to be sent.

use std::fmt;
use std::time::Duration;

use crate::records::{Agent, ReportKind, ReportedSession, SessionPhase};
use crate::sys::env::Var;
use crate::sys::liveness::ProcessId;
use crate::sys::time::Timestamp;

const REPEAT_WINDOW: Duration = Duration::from_secs(2);

/// Why a report is not sent.
#[derive(Debug, PartialEq)]
pub enum Skipped {
    /// This variable is missing.
    Unset(&'static str),
    Already(SessionPhase),
    UnderInit,
    AnotherSession,
    Unchanged,
    NoWorker,
    Full,
}

impl fmt::Display for Skipped {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Unset(name) => write!(f, "{name} is not set"),
            Self::Already(phase) => write!(f, "the session has already been reported as {phase}"),
            Self::UnderInit => f.write_str(
                "the `init` that started the session reports its end, with the exit code",
            ),
            Self::AnotherSession => f.write_str("MAESTRO_SESSION_ID belongs to another session"),
            Self::Unchanged => f.write_str("the server knows already"),
            Self::NoWorker => f.write_str("only workers report files"),
            Self::Full => f.write_str("the outbox is full"),
        }
    }
}

/// How a host's process relates to its sessions.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum HostProcess {
    /// It serves one terminal. A new session id in it, as after `/clear`, continues the old
    /// session.
    OneSession,
    /// Each session id in it is a session of its own.
    ManySessions,
    /// It serves many terminals, all with the first one's variables, so those prove nothing.
    SharedDaemon,
}

/// Makes the agent the session's owner, and returns whether it may be.
///
/// A host that an agent starts inherits the same variables, and must not report as that session.
pub(super) fn take_ownership(
    session: &mut ReportedSession,
    agent: &Agent,
    classify: impl Fn(ProcessId) -> HostProcess,
) -> bool {
    let Some(process) = agent.process else {
        return true;
    };
    let new_owner = (agent.session().clone(), process);
    if session.owner.as_ref() == Some(&new_owner) {
        return true;
    }

    let host_process = classify(process);
    if host_process == HostProcess::SharedDaemon {
        return false;
    }

    let may_own = match &session.owner {
        None => true,
        Some((_, owner_process)) if *owner_process == process => {
            host_process == HostProcess::OneSession
        }
        Some((owner, owner_process)) => {
            let is_resumed = owner == agent.session();
            is_resumed || !owner_process.is_running() || session.phase == SessionPhase::Ended
        }
    };
    if may_own {
        session.owner = Some(new_owner);
    }
    may_own
}

/// Moves the session on by a report, or says why the report is not to be sent.
pub(super) fn admit(session: &mut ReportedSession, kind: &ReportKind) -> Result<(), Skipped> {
    match kind {
        ReportKind::File(_) | ReportKind::TaskStarted(_) => {}
        ReportKind::Start { project, .. } => {
            if session.phase == SessionPhase::Started {
                return Err(Skipped::Already(session.phase));
            }
            if project.is_none() && !session.strict {
                return Err(Skipped::Unset(Var::Project.name()));
            }
            session.phase = SessionPhase::Started;
            session.last_state = None;
            session.needs_input = false;
        }
        _ if session.phase == SessionPhase::Ended => return Err(Skipped::Already(session.phase)),
        ReportKind::End { .. } => {
            if session
                .init
                .is_some_and(|init| init != ProcessId::current() && init.is_running())
            {
                return Err(Skipped::UnderInit);
            }
            session.phase = SessionPhase::Ended;
        }
        ReportKind::NeedsInput { source, .. } => {
            session.needs_input = true;
            admit_state(session, source)?;
        }
        ReportKind::Working => {
            if !std::mem::take(&mut session.needs_input) {
                return Err(Skipped::Unchanged);
            }
            admit_state(session, "working")?;
        }
    }
    Ok(())
}

/// Our hook and one of the server's plugin both report the same event, and one report is enough.
fn admit_state(session: &mut ReportedSession, state: &str) -> Result<(), Skipped> {
    let is_repeat =
        |(last, time): &(String, Timestamp)| last == state && time.is_recent(REPEAT_WINDOW);
    if session.last_state.as_ref().is_some_and(is_repeat) {
        return Err(Skipped::Unchanged);
    }
    session.last_state = Some((state.to_owned(), Timestamp::now()));
    Ok(())
}
