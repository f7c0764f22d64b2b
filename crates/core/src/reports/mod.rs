//! Queuing reports for a Maestro server. Nothing here touches the network: a detached `maestro`
//! does.

mod admission;
mod dispatch;
mod retry;
mod start;

use std::path::PathBuf;
use std::time::Duration;

pub use self::admission::{HostProcess, Skipped};
pub use self::dispatch::{
    DISPATCH_WAIT, DISPATCHED_EVENTS, DispatchMode, DispatchReply, Dispatcher,
};
pub use self::start::{launch_config, role_in};
use crate::context::Context;
use crate::error::Result;
use crate::records::{
    Agent, Entry, EntryKind, Report, ReportKind, ReportedSession, Role, SessionPhase,
};
use crate::store::Store;
use crate::sys::env::{Env, Var};
use crate::sys::liveness::ProcessId;
use crate::sys::process;
use crate::sys::time::Timestamp;

/// About 8,000 reports. Beyond it only a start or an end is queued.
const MAX_OUTBOX_BYTES: u64 = 1 << 20;
const DEFAULT_TIMEOUT: Duration = Duration::from_secs(5);

/// Whether a report went into the outbox.
#[derive(Debug, PartialEq)]
pub enum Queued {
    Yes,
    No(Skipped),
}

/// Whether the outbox has been emptied.
#[derive(Debug, PartialEq)]
pub enum Delivery {
    Sent,
    Waiting { cause: String },
}

/// Reports for the session that the environment names.
pub struct Reporter<'a> {
    cx: &'a Context,
    /// The user's own store, so that a session in any folder retries what another left.
    store: Store,
    /// The session's record as it is before its first report.
    initial: ReportedSession,
}

impl<'a> Reporter<'a> {
    /// Opens the reporter, or says which variable is missing for one.
    pub fn open(cx: &'a Context) -> Result<std::result::Result<Self, Skipped>> {
        let Some(url) = Self::url(&cx.env) else {
            return Ok(Err(Skipped::Unset("MAESTRO_SERVER_URL or MAESTRO_API_URL")));
        };
        let Some(session) = cx.env.get(Var::Session) else {
            return Ok(Err(Skipped::Unset(Var::Session.name())));
        };

        let initial = ReportedSession {
            url: url.to_owned(),
            session: session.to_owned(),
            strict: cx.env.get(Var::ServerUrl).is_some(),
            ..ReportedSession::default()
        };
        let store = Store::at(store_dir(cx))?;
        Ok(Ok(Self { cx, store, initial }))
    }

    /// The server's URL, without a final slash.
    pub fn url(env: &Env) -> Option<&str> {
        let url = env.get(Var::ServerUrl).or(env.get(Var::ApiUrl))?;
        Some(url.trim().trim_end_matches('/'))
    }

    /// The token for a session's server. It goes only to the server that it was given for.
    pub fn token<'e>(env: &'e Env, session: &ReportedSession) -> Option<&'e str> {
        if Self::url(env) == Some(&session.url) {
            env.get(Var::Token)
        } else {
            None
        }
    }

    /// How long a report may keep its caller waiting.
    pub fn timeout(env: &Env) -> Duration {
        match env.get(Var::HookTimeout).map(|text| text.trim().parse()) {
            Some(Ok(milliseconds)) => Duration::from_millis(milliseconds),
            _ => DEFAULT_TIMEOUT,
        }
    }

    /// Opens the store that has the outboxes, unless there has never been one.
    pub fn existing_store(cx: &Context) -> Result<Option<Store>> {
        let dir = store_dir(cx);
        if !Store::has_had_outbox(&dir) {
            return Ok(None);
        }

        let store = if cx.store.is_dry() {
            Store::dry(dir)?
        } else {
            Store::at(dir)?
        };
        Ok(Some(store))
    }

    /// The role that the manifest or the server gave this session.
    pub fn stated_role(env: &Env) -> Option<Role> {
        start::stated_role(env)
    }

    /// Makes the report of this session's start. `default_role` applies if none is stated.
    pub fn start(&self, default_role: Role) -> ReportKind {
        start::report(&self.cx.env, &self.initial, default_role)
    }

    /// Reports the end of sessions that were killed, and starts senders for all that still waits.
    pub fn retry(cx: &Context) -> Result<()> {
        match Self::existing_store(cx)? {
            Some(store) => retry::retry(cx, &store),
            None => Ok(()),
        }
    }

    /// Notes that this process will report the session's end, with its exit code.
    pub fn take_charge(&self) -> Result<()> {
        let key = self.initial.key();
        let locked = self.store.lock()?;
        let mut session = locked.load(&key)?.unwrap_or_else(|| self.initial.clone());
        session.init = Some(ProcessId::current());
        session.owner = None;
        locked.save(&key, &session)
    }

    /// Queues a report from the command line, unless the server knows already.
    pub fn queue(&self, kind: ReportKind) -> Result<Queued> {
        let is_state = matches!(kind, ReportKind::NeedsInput { .. } | ReportKind::Working);
        let is_working = matches!(kind, ReportKind::Working);
        self.queue_if(kind, |session| {
            // Only a strict server knows the waiting and working states.
            if is_state && session.phase == SessionPhase::Unreported {
                session.strict = true;
            }
            // Another client may have reported a wait, so "working" is not skipped as unchanged.
            if is_working {
                session.needs_input = true;
            }
            true
        })
    }

    /// Queues an agent's report, unless the session is another agent's or the server knows already.
    pub fn queue_for(
        &self,
        kind: ReportKind,
        agent: &Agent,
        classify: impl Fn(ProcessId) -> HostProcess,
    ) -> Result<Queued> {
        self.queue_if(kind, |session| {
            admission::take_ownership(session, agent, classify)
        })
    }

    fn queue_if(
        &self,
        kind: ReportKind,
        may_report: impl FnOnce(&mut ReportedSession) -> bool,
    ) -> Result<Queued> {
        let key = self.initial.key();
        let locked = self.store.lock()?;
        let saved: Option<ReportedSession> = locked.load(&key)?;
        let mut session = saved.clone().unwrap_or_else(|| self.initial.clone());
        session.has_token = self.cx.env.get(Var::Token).is_some();

        let mut admitted = if may_report(&mut session) {
            admission::admit(&mut session, &kind)
        } else {
            Err(Skipped::AnotherSession)
        };
        if matches!(kind, ReportKind::Start { .. } | ReportKind::End { .. }) {
            session.urged = Timestamp::now();
        } else if admitted.is_ok() && locked.outbox_size(&session) > MAX_OUTBOX_BYTES {
            self.note_overflow(&mut session)?;
            admitted = Err(Skipped::Full);
        }

        // The record first, so that no outbox is without its server.
        if saved.is_none() {
            locked.save(&key, &self.initial)?;
        }
        if admitted.is_ok() {
            locked.enqueue(
                &session,
                &Report {
                    time: Timestamp::now(),
                    news: kind,
                },
            )?;
        }
        if saved.as_ref() != Some(&session) {
            locked.save(&key, &session)?;
        }
        drop(locked);

        if admitted.is_ok() || self.store.outbox_size(&session) > 0 {
            start_sender(self.cx, &self.store, &key)?;
        }
        match admitted {
            Ok(()) => Ok(Queued::Yes),
            Err(skipped) => Ok(Queued::No(skipped)),
        }
    }

    fn note_overflow(&self, session: &mut ReportedSession) -> Result<()> {
        if session.overflowed {
            return Ok(());
        }
        session.overflowed = true;

        let detail = "the outbox is full: only a start or an end is queued until it has been sent";
        self.cx
            .store
            .record(&Entry::new(EntryKind::Drop, None).detail(detail))
    }

    /// Waits until all is sent or a try has failed, for `limit` at most.
    pub fn wait_until_sent(&self, limit: Duration) -> Delivery {
        // A record that cannot be read just now shows no progress, and the wait goes on.
        let load = || match self.store.load(self.initial.key()) {
            Ok(Some(session)) => session,
            Ok(None) | Err(_) => self.initial.clone(),
        };
        let earlier_failures = load().failures;

        let limit = limit.min(Self::timeout(&self.cx.env));
        let delivery = process::poll_until(limit, Duration::from_millis(5), || {
            let session = load();
            if self.store.outbox_size(&session) == 0 {
                Some(Delivery::Sent)
            } else if session.failures > earlier_failures {
                Some(Delivery::Waiting {
                    cause: session.cause,
                })
            } else {
                None
            }
        });
        delivery.unwrap_or_else(|| Delivery::Waiting {
            cause: self.initial.cause_of_delay().to_owned(),
        })
    }
}

fn store_dir(cx: &Context) -> PathBuf {
    cx.env
        .user_store_dir()
        .unwrap_or_else(|| cx.store.dir().to_owned())
}

/// Starts the process that empties a session's outbox, unless one is running.
fn start_sender(cx: &Context, store: &Store, key: &str) -> Result<()> {
    if store
        .lease_holder(&ReportedSession::sender_lease(key))?
        .is_some()
    {
        return Ok(());
    }
    process::detach(&cx.checkout.root, &["send", key], &[])
}
