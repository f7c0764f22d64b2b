//! Whether an event is put to the server's own rules, by whom, and whether anybody waits for it.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::Reporter;
use crate::error::Result;
use crate::records::{Agent, Record, ReportedSession};
use crate::sys::digest::Digest;
use crate::sys::time::Timestamp;

/// The events that the server's rules know.
pub const DISPATCHED_EVENTS: [&str; 8] = [
    "PreToolUse",
    "PostToolUse",
    "UserPromptSubmit",
    "Stop",
    "SubagentStop",
    "Notification",
    "SessionStart",
    "SessionEnd",
];
/// The longest wait for a reply. The server's plugin gives its hook 5 s.
pub const DISPATCH_WAIT: Duration = Duration::from_secs(4);
/// Both dispatchers come for one event within this time, even after a user's slow command.
const PAIRING_WINDOW: Duration = Duration::from_secs(60);
const MAX_UNMATCHED: usize = 32;
/// How often a server that has stopped answering is tried again.
const RETRY_INTERVAL: Duration = Duration::from_secs(5);

/// What the server's rules say of an event.
#[derive(Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct DispatchReply {
    /// What a hook is to print.
    pub stdout: String,
    /// Why the event is to be held back, if it is.
    pub block: Option<String>,
}

/// Who would dispatch an event. With the server's plugin loaded beside ours, both would.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Dispatcher {
    OurHook,
    Command,
}

/// What is to be done with an event.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum DispatchMode {
    Wait,
    /// The server has stopped answering, and this event finds out whether it is back.
    InBackground,
    Skip,
}

/// The recent dispatches of a session, under that session's key.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
struct Dispatches {
    /// Events that only one of the two dispatchers has come for so far.
    unmatched: Vec<(Digest, Dispatcher, Timestamp)>,
    /// When a server that does not answer was last tried.
    stalled: Option<Timestamp>,
}

impl Record for Dispatches {
    const FOLDER: &str = "dispatches";
}

impl Dispatches {
    fn admit(&mut self, event: &Digest, by: Dispatcher, now: Timestamp) -> DispatchMode {
        self.unmatched
            .retain(|(_, _, time)| time.is_within(PAIRING_WINDOW, now));
        let twin = self
            .unmatched
            .iter()
            .position(|(other, other_by, _)| other == event && *other_by != by);
        if let Some(index) = twin {
            self.unmatched.remove(index);
            return DispatchMode::Skip;
        }
        self.unmatched.push((event.clone(), by, now));
        if self.unmatched.len() > MAX_UNMATCHED {
            self.unmatched.remove(0);
        }

        match self.stalled {
            None => DispatchMode::Wait,
            Some(last_try) if last_try.is_within(RETRY_INTERVAL, now) => DispatchMode::Skip,
            Some(_) => {
                self.stalled = Some(now);
                DispatchMode::InBackground
            }
        }
    }
}

impl Reporter<'_> {
    /// The session as it is now.
    pub fn session(&self) -> Result<ReportedSession> {
        Ok(self
            .store
            .load(self.initial.key())?
            .unwrap_or_else(|| self.initial.clone()))
    }

    /// Whether our `init` has started this agent's session, for a server that has rules.
    pub fn is_dispatched_by_hooks(&self, agent: &Agent) -> Result<bool> {
        let session = self.session()?;
        let is_owner = session
            .owner
            .as_ref()
            .is_none_or(|(_, process)| Some(*process) == agent.process);
        Ok(session.strict && is_owner && session.init.is_some_and(|init| init.is_running()))
    }

    /// Decides on an event, given as its payload, and notes that.
    pub fn admit_dispatch(
        &self,
        payload: &serde_json::Value,
        by: Dispatcher,
    ) -> Result<DispatchMode> {
        let event = Digest::of(payload.to_string().as_bytes());
        self.store
            .update(self.initial.key(), |dispatches: &mut Dispatches| {
                dispatches.admit(&event, by, Timestamp::now())
            })
    }

    /// Notes that the server has kept a dispatch waiting, so that no further one waits.
    pub fn note_stall(&self) -> Result<()> {
        self.store
            .update(self.initial.key(), |dispatches: &mut Dispatches| {
                dispatches.stalled = Some(Timestamp::now());
            })
    }

    /// Notes that the server has answered a dispatch.
    pub fn note_answer(&self) -> Result<()> {
        self.store
            .update(self.initial.key(), |dispatches: &mut Dispatches| {
                dispatches.stalled = None;
            })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn of_two_dispatchers_exactly_one_sends_each_event() {
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..200 {
            let events: Vec<Digest> = (0..random.usize(1..8))
                .map(|_| Digest::of(&[random.u8(..3)]))
                .collect();
            let mut arrivals = Vec::new();
            for event in &events {
                arrivals.extend([(event, Dispatcher::OurHook), (event, Dispatcher::Command)]);
            }
            random.shuffle(&mut arrivals);

            let mut dispatches = Dispatches::default();
            let sent = arrivals.iter().filter(|(event, by)| {
                dispatches.admit(event, *by, Timestamp(1)) == DispatchMode::Wait
            });

            assert_eq!(sent.count(), events.len());
        }
    }

    #[test]
    fn a_stalled_server_is_only_tried_now_and_then_and_in_the_background() {
        let mut dispatches = Dispatches {
            stalled: Some(Timestamp(1000)),
            ..Dispatches::default()
        };
        let mut admit_at =
            |time| dispatches.admit(&Digest::of(b""), Dispatcher::OurHook, Timestamp(time));

        assert_eq!(admit_at(2000), DispatchMode::Skip);
        assert_eq!(admit_at(7000), DispatchMode::InBackground);
        assert_eq!(admit_at(8000), DispatchMode::Skip);
    }
}
