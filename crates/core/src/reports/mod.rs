//! Queuing reports for a Maestro server. Nothing here touches the network: a detached `maestro` does.

mod start;

use std::fmt;
use std::time::Duration;

pub use self::start::role_in;
use crate::{
    Agent, Context, Entry, Env, Host, Logged, News, Phase, ProcessId, Report, Reporting, Result,
    Store, Timestamp, Var, process,
};

/// About 8,000 reports. Beyond it only a start or an end is queued.
const OUTBOX_LIMIT: u64 = 1 << 20;

/// How long a session that is over is kept from being reported twice.
const REMEMBERED: Duration = Duration::from_secs(7 * 86_400);

/// Why nothing is sent.
#[derive(Debug, PartialEq)]
pub enum Skipped {
    Unset(&'static str),
    Already(Phase),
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

/// The session that the environment names, on its server.
pub struct Reporter<'a> {
    cx: &'a Context,
    /// The user's own, so that a session in any folder retries what another left.
    store: Store,
    fresh: Reporting,
}

impl<'a> Reporter<'a> {
    pub fn url(env: &Env) -> Option<&str> {
        env.get(Var::ServerUrl)
            .or(env.get(Var::ApiUrl))
            .map(|url| url.trim().trim_end_matches('/'))
    }

    /// How long a report may keep its caller waiting.
    pub fn timeout(env: &Env) -> Duration {
        Duration::from_millis(
            env.get(Var::HookTimeout)
                .and_then(|ms| ms.trim().parse().ok())
                .unwrap_or(5000),
        )
    }

    fn store_dir(cx: &Context) -> std::path::PathBuf {
        cx.env
            .spare_store_dir()
            .unwrap_or_else(|| cx.store.dir().to_owned())
    }

    /// The store that has the outboxes, unless there has never been one.
    pub fn existing_store(cx: &Context) -> Result<Option<Store>> {
        let dir = Self::store_dir(cx);
        dir.join("outbox")
            .exists()
            .then(|| {
                if cx.store.is_dry() {
                    Store::dry(dir)
                } else {
                    Store::at(dir)
                }
            })
            .transpose()
    }

    pub fn open(cx: &'a Context) -> Result<std::result::Result<Self, Skipped>> {
        let Some(url) = Self::url(&cx.env) else {
            return Ok(Err(Skipped::Unset("MAESTRO_SERVER_URL or MAESTRO_API_URL")));
        };
        let Some(session) = cx.env.get(Var::Session) else {
            return Ok(Err(Skipped::Unset(Var::Session.name())));
        };
        let fresh = Reporting {
            url: url.to_owned(),
            session: session.to_owned(),
            strict: cx.env.get(Var::ServerUrl).is_some(),
            ..Reporting::default()
        };
        Ok(Ok(Self {
            cx,
            store: Store::at(Self::store_dir(cx))?,
            fresh,
        }))
    }

    /// Says that this process will report the end.
    pub fn take_charge(&self) -> Result<()> {
        let locked = self.store.lock()?;
        let known = locked
            .load(self.fresh.key())?
            .unwrap_or_else(|| self.fresh.clone());
        locked.save(
            self.fresh.key(),
            &Reporting {
                init: Some(ProcessId::current()),
                owner: None,
                ..known
            },
        )
    }

    /// Queues the news, unless it is none or not this agent's to tell. `agent` is `None` for the CLI.
    pub fn tell(&self, news: News, agent: Option<&Agent>) -> Result<Option<Skipped>> {
        let (key, locked) = (self.fresh.key(), self.store.lock()?);
        let known: Option<Reporting> = locked.load(&key)?;
        let mut session = known.clone().unwrap_or_else(|| self.fresh.clone());
        session.has_token = self.cx.env.get(Var::Token).is_some();
        let mut skipped = if agent.is_none_or(|agent| claim(&mut session, agent)) {
            admit(&mut session, &news)
        } else {
            Some(Skipped::AnotherSession)
        };
        let is_vital = matches!(news, News::Start { .. } | News::End { .. });
        if skipped.is_none() && !is_vital && locked.outbox_size(&session) > OUTBOX_LIMIT {
            if !std::mem::replace(&mut session.overflowed, true) {
                self.cx
                    .store
                    .record(&Entry::new(Logged::Drop, None).detail(
                    "the outbox is full: only a start or an end is queued until it has been sent",
                ))?;
            }
            skipped = Some(Skipped::Full);
        }
        if is_vital {
            session.urged = Timestamp::now();
        }
        // The record first, so that no outbox is without its server.
        if known.is_none() {
            locked.save(&key, &self.fresh)?;
        }
        if skipped.is_none() {
            locked.enqueue(
                &session,
                &Report {
                    time: Timestamp::now(),
                    news,
                },
            )?;
        }
        if known.as_ref() != Some(&session) {
            locked.save(&key, &session)?;
        }
        drop(locked);
        if skipped.is_none() || self.store.outbox_size(&session) > 0 {
            rouse(self.cx, &self.store, &key)?;
        }
        Ok(skipped)
    }

    /// Waits, for `limit` at most, until all is sent or a try has failed. If reports still wait, says why.
    pub fn flush(&self, limit: Duration) -> Result<Option<String>> {
        let load = || {
            self.store
                .load::<Reporting>(self.fresh.key())
                .ok()
                .flatten()
                .unwrap_or_default()
        };
        let failures = load().failures;
        let outcome = || match load() {
            session if self.store.outbox_size(&session) == 0 => Some(None),
            session => (session.failures > failures).then_some(Some(session.cause)),
        };
        let outcome = process::poll_until(
            limit.min(Self::timeout(&self.cx.env)),
            Duration::from_millis(5),
            outcome,
        );
        Ok(outcome.unwrap_or_else(|| Some("the server has not answered yet".to_owned())))
    }

    /// Reports the end of sessions that were killed, and starts senders for all that still waits.
    pub fn retry(cx: &Context) -> Result<()> {
        let Some(store) = Self::existing_store(cx)? else {
            return Ok(());
        };
        for session in &store.load_all::<Reporting>()? {
            let processes = || {
                session
                    .owner
                    .iter()
                    .map(|(_, process)| *process)
                    .chain(session.init)
            };
            let is_ours = Self::url(&cx.env) == Some(&session.url)
                && cx.env.get(Var::Session) == Some(&session.session);
            if session.phase == Phase::Started
                && !is_ours
                && processes().count() > 0
                && !processes().any(ProcessId::is_running)
            {
                // It was killed, and had no word left.
                let locked = store.lock()?;
                if locked.update(session.key(), |now: &mut Reporting| {
                    std::mem::replace(&mut now.phase, Phase::Ended) == Phase::Started
                })? {
                    locked.enqueue(
                        session,
                        &Report {
                            time: Timestamp::now(),
                            news: News::End {
                                failed: true,
                                code: 0,
                            },
                        },
                    )?;
                }
            } else if !is_ours
                && store.outbox_size(session) == 0
                && !processes().any(ProcessId::is_running)
                && !session.urged.is_within(REMEMBERED, Timestamp::now())
            {
                store.lock()?.remove::<Reporting>(session.key())?;
            }
        }
        for session in store
            .unreported()?
            .iter()
            .filter(|session| !session.has_token || Self::token(&cx.env, session).is_some())
            .take(20)
        {
            store.update(session.key(), |session: &mut Reporting| {
                session.urged = Timestamp::now()
            })?;
            rouse(cx, &store, &session.key())?;
        }
        Ok(())
    }

    /// A token goes only to the server that it was given for.
    pub fn token<'e>(env: &'e Env, session: &Reporting) -> Option<&'e str> {
        env.get(Var::Token)
            .filter(|_| Self::url(env) == Some(&session.url))
    }
}

fn rouse(cx: &Context, store: &Store, key: &str) -> Result<()> {
    if store.on_duty(&Reporting::duty(key))?.is_some() {
        return Ok(());
    }
    process::detach(&cx.checkout.root, &["send", key], &[])
}

/// Whether the session is this agent's. A host that an agent starts inherits the same variables.
fn claim(session: &mut Reporting, agent: &Agent) -> bool {
    let Some(process) = agent.process else {
        return true;
    };
    let is_ours = match &session.owner {
        Some((owner, known)) if owner == agent.session() && *known == process => return true,
        _ if agent.host == Host::Codex && process.is_shared_daemon() => false,
        None => true,
        // Claude's `/clear` gives one terminal a new id; Codex has many terminals in one process.
        Some((_, known)) if *known == process => agent.host == Host::Claude,
        Some((owner, known)) => {
            owner == agent.session() || !known.is_running() || session.phase == Phase::Ended
        }
    };
    if is_ours {
        session.owner = Some((agent.session().clone(), process));
    }
    is_ours
}

/// Moves the session on by the news, or says why the news is not to be sent.
fn admit(session: &mut Reporting, news: &News) -> Option<Skipped> {
    let under_init = || {
        session
            .init
            .is_some_and(|init| init != ProcessId::current() && init.is_running())
    };
    match (news, session.phase) {
        (News::Start { .. }, Phase::Started)
        | (News::End { .. } | News::NeedsInput { .. } | News::Working, Phase::Ended) => {
            return Some(Skipped::Already(session.phase));
        }
        (News::Start { project: None, .. }, _) if !session.strict => {
            return Some(Skipped::Unset(Var::Project.name()));
        }
        (News::Start { .. }, _) => (session.phase, session.needs_input) = (Phase::Started, false),
        (News::End { .. }, _) if under_init() => return Some(Skipped::UnderInit),
        (News::End { .. }, _) => session.phase = Phase::Ended,
        (News::Working, _) if !session.needs_input => return Some(Skipped::Unchanged),
        (News::NeedsInput { .. } | News::Working, _) => {
            session.needs_input = *news != News::Working
        }
        (News::File(_), _) => {}
    }
    None
}
