//! The detached process that empties one session's outbox, in order.

use std::time::{Duration, Instant};

use anyhow::Result;
use maestro_core::{
    Context, Entry, EntryKind, Report, ReportKind, ReportedSession, Reporter, SessionPhase, Store,
    Timestamp, process,
};

use crate::client::{Client, Reply};
use crate::contract::deliver;

/// The sender stays this long after the last report, so that a burst of edits starts one process.
const LINGER: Duration = Duration::from_secs(5);
/// After failing for this long, it leaves the rest to the next report or session.
const GIVE_UP_AFTER: Duration = Duration::from_secs(600);
/// The longest timeout of one request, and the longest pause between two.
const MAX_BACKOFF: Duration = Duration::from_secs(30);
const MAX_REPORT_AGE: Duration = Duration::from_secs(7 * 86_400);

/// Sends the reports in the outbox `key`, unless another process is doing that.
pub fn serve(cx: &Context, key: &str) -> Result<()> {
    let Some(store) = Reporter::existing_store(cx)? else {
        return Ok(());
    };

    while let Some(lease) = store.try_lease(&ReportedSession::sender_lease(key))? {
        let mut sender = Sender {
            cx,
            store: &store,
            key,
            last_success: Instant::now(),
        };
        let progress = sender.drain()?;
        drop(lease);

        // Whoever queued a report just now may have seen our lease, and started no sender.
        let has_more = store
            .load(key)?
            .is_some_and(|session| store.outbox_size(&session) > 0);
        if progress == Progress::GaveUp || !has_more {
            break;
        }
    }
    Ok(())
}

#[derive(PartialEq)]
enum Progress {
    AllSent,
    /// A report failed, and it is time to try it again.
    Retry,
    GaveUp,
}

struct Sender<'a> {
    cx: &'a Context,
    store: &'a Store,
    key: &'a str,
    last_success: Instant,
}

impl Sender<'_> {
    /// Sends until the outbox stays empty, or until there is no hope.
    fn drain(&mut self) -> Result<Progress> {
        while let Some(mut session) = self.store.load::<ReportedSession>(self.key)? {
            match self.send_queued(&mut session)? {
                Progress::AllSent => {}
                Progress::Retry => continue,
                Progress::GaveUp => break,
            }

            let linger = if session.phase == SessionPhase::Ended {
                Duration::ZERO
            } else {
                LINGER
            };
            let is_empty = self.store.lock()?.close_outbox(self.key)?;
            let has_new_report = || self.store.outbox_size(&session) > 0;
            if is_empty && !process::wait_until(linger, Duration::from_millis(20), has_new_report) {
                return Ok(Progress::AllSent);
            }
        }
        Ok(Progress::GaveUp)
    }

    /// Sends what is in the outbox now, up to the first failure.
    fn send_queued(&mut self, session: &mut ReportedSession) -> Result<Progress> {
        for (report, cursor) in self.store.outbox(session)? {
            let backoff_factor = 2_u32.saturating_pow(session.failures);
            let last_urged = session.urged;

            let reply = self.send(session, &report, backoff_factor);
            // A sender that outlives its store must not bring it back.
            if !self.store.exists() {
                return Ok(Progress::GaveUp);
            }
            *session = self.record_reply(session, &report, cursor, &reply)?;

            match reply {
                Reply::TryLater { .. } if self.last_success.elapsed() > GIVE_UP_AFTER => {
                    return Ok(Progress::GaveUp);
                }
                Reply::TryLater { retry_after, .. } => {
                    self.pause(backoff_factor, retry_after, last_urged);
                    return Ok(Progress::Retry);
                }
                Reply::Accepted { .. } => {}
                Reply::Invalid => self.journal_drop(&report, "the server answered 400")?,
                Reply::NotFound => self.journal_drop(&report, "the server answered 404")?,
                Reply::Refused(cause) | Reply::Unauthorised(cause) => {
                    self.journal_drop(&report, &cause)?;
                }
            }
            self.last_success = Instant::now();
        }
        Ok(Progress::AllSent)
    }

    fn send(&self, session: &mut ReportedSession, report: &Report, backoff_factor: u32) -> Reply {
        if session.failures > 0 && Timestamp::now().since(report.time) > MAX_REPORT_AGE {
            return Reply::Refused("it has waited for a week".to_owned());
        }

        // A server that is merely slow gets more time on each try.
        let first_timeout = Reporter::timeout(&self.cx.env).max(Duration::from_millis(100));
        let client = Client {
            token: Reporter::token(&self.cx.env, session),
            timeout: first_timeout
                .saturating_mul(backoff_factor)
                .min(MAX_BACKOFF),
        };
        deliver(&client, session, report)
    }

    /// Saves what the reply means for the session, and returns the session as saved.
    fn record_reply(
        &self,
        session: &ReportedSession,
        report: &Report,
        cursor: u64,
        reply: &Reply,
    ) -> Result<ReportedSession> {
        let is_unauthorised_start = matches!(reply, Reply::Unauthorised(_))
            && matches!(report.news, ReportKind::Start { .. });

        let saved = self.store.update(self.key, |saved: &mut ReportedSession| {
            saved.strict = session.strict;
            saved.alias.clone_from(&session.alias);
            if let Reply::TryLater { cause, .. } = reply {
                saved.failures += 1;
                saved.cause.clone_from(cause);
            } else {
                saved.cursor = cursor;
                saved.failures = 0;
                saved.cause.clear();
            }

            // With the right token, it can be registered again.
            if is_unauthorised_start && saved.phase == SessionPhase::Started {
                saved.phase = SessionPhase::Unreported;
            }
            saved.clone()
        })?;
        Ok(saved)
    }

    /// Waits before the next try. The wait ends early if a hook asks for a try at once, but not if
    /// the server has said how long to wait.
    fn pause(&self, backoff_factor: u32, retry_after: Option<Duration>, last_urged: Timestamp) {
        let backoff = Duration::from_millis(200).saturating_mul(backoff_factor);
        let pause = backoff
            .max(retry_after.unwrap_or_default())
            .min(MAX_BACKOFF);

        let should_go_on = || match self.store.load::<ReportedSession>(self.key) {
            Ok(Some(session)) => retry_after.is_none() && session.urged != last_urged,
            // The next step deals with a session that is gone or cannot be read.
            Ok(None) | Err(_) => true,
        };
        process::wait_until(pause, Duration::from_millis(100), should_go_on);
    }

    fn journal_drop(&self, report: &Report, cause: &str) -> Result<()> {
        let kind = match report.news {
            ReportKind::Start { .. } => "start",
            ReportKind::File(_) => "file",
            ReportKind::TaskStarted(_) => "task",
            ReportKind::NeedsInput { .. } | ReportKind::Working => "state",
            ReportKind::End { .. } => "end",
        };
        let detail = format!("a session's {kind} report was dropped: {cause}");
        Ok(self
            .cx
            .store
            .record(&Entry::new(EntryKind::Drop, None).detail(&detail))?)
    }
}
