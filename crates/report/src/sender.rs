//! The detached process that empties one session's outbox, in order.

use std::time::{Duration, Instant};

use anyhow::Result;
use maestro_core::process::poll_until;
use maestro_core::{
    Context, Entry, Logged, News, Phase, Report, Reporter, Reporting, Store, Timestamp,
};

use crate::client::{Client, Reply};
use crate::contract::deliver;

/// It stays this long after the last report, so that a burst of edits starts one process.
const LINGER: Duration = Duration::from_secs(5);
/// After failing for this long it leaves the rest to the next report or session.
const PATIENCE: Duration = Duration::from_secs(600);
const LONGEST: Duration = Duration::from_secs(30);
const SHELF_LIFE: Duration = Duration::from_secs(7 * 86_400);
const POLL: Duration = Duration::from_millis(20);

pub fn serve(cx: &Context, key: &str) -> Result<()> {
    let Some(store) = Reporter::existing_store(cx)? else {
        return Ok(());
    };
    while let Some(duty) = store.try_duty(&Reporting::duty(key))? {
        let gave_up = !drain(cx, &store, key)?;
        drop(duty);
        // Whoever queued a report just now may have seen us still on duty.
        if gave_up
            || store
                .load(key)?
                .is_none_or(|session| store.outbox_size(&session) == 0)
        {
            break;
        }
    }
    Ok(())
}

/// Whether everything was sent.
fn drain(cx: &Context, store: &Store, key: &str) -> Result<bool> {
    let mut progress = Instant::now();
    'session: while let Some(mut session) = store.load::<Reporting>(key)? {
        let token = Reporter::token(&cx.env, &session);
        for (report, cursor) in store.outbox(&session)? {
            let (backoff, urged) = (2u32.saturating_pow(session.failures), session.urged);
            // A server that is merely slow gets more time on each try.
            let timeout = Reporter::timeout(&cx.env)
                .max(Duration::from_millis(100))
                .saturating_mul(backoff)
                .min(LONGEST);
            let reply =
                match Timestamp::now().since(report.time) > SHELF_LIFE && session.failures > 0 {
                    true => Reply::Refused("it has waited for a week".to_owned()),
                    false => deliver(&Client { token, timeout }, &mut session, &report),
                };
            if !store.dir().exists() {
                return Ok(false);
            }
            session = store.update(key, |saved: &mut Reporting| {
                (saved.strict, saved.alias) = (session.strict, session.alias.clone());
                match &reply {
                    Reply::Later(cause, _) => {
                        (saved.failures, saved.cause) = (saved.failures + 1, cause.clone())
                    }
                    _ => (saved.cursor, saved.failures, saved.cause) = (cursor, 0, String::new()),
                }
                // With the right token, it can be registered again.
                if matches!(
                    (&reply, &report.news, saved.phase),
                    (Reply::Unauthorised(_), News::Start { .. }, Phase::Started)
                ) {
                    saved.phase = Phase::Unreported;
                }
                saved.clone()
            })?;
            match reply {
                Reply::Later(..) if progress.elapsed() > PATIENCE => return Ok(false),
                Reply::Later(_, asked) => {
                    let pause = Duration::from_millis(200)
                        .saturating_mul(backoff)
                        .max(asked.unwrap_or_default())
                        .min(LONGEST);
                    let is_urged = || {
                        store
                            .load::<Reporting>(key)
                            .ok()
                            .flatten()
                            .is_none_or(|now| asked.is_none() && now.urged != urged)
                    };
                    poll_until(pause, 5 * POLL, || is_urged().then_some(()));
                    continue 'session;
                }
                Reply::Accepted(_) => {}
                Reply::Invalid => log_drop(cx, &report, "the server answered 400")?,
                Reply::NotFound => log_drop(cx, &report, "the server answered 404")?,
                Reply::Refused(cause) | Reply::Unauthorised(cause) => {
                    log_drop(cx, &report, &cause)?
                }
            }
            progress = Instant::now();
        }
        let linger = if session.phase == Phase::Ended {
            Duration::ZERO
        } else {
            LINGER
        };
        if store.lock()?.close_outbox(key)?
            && poll_until(linger, POLL, || {
                (store.outbox_size(&session) > 0).then_some(())
            })
            .is_none()
        {
            return Ok(true);
        }
    }
    Ok(false)
}

fn log_drop(cx: &Context, report: &Report, cause: &str) -> Result<()> {
    let what = match report.news {
        News::Start { .. } => "start",
        News::File(_) => "file",
        News::NeedsInput { .. } | News::Working => "state",
        News::End { .. } => "end",
    };
    Ok(cx.store.record(
        &Entry::new(Logged::Drop, None)
            .detail(&format!("a session's {what} report was dropped: {cause}")),
    )?)
}
