//! Picking up what earlier sessions left unreported.

use std::time::Duration;

use super::{Reporter, start_sender};
use crate::context::Context;
use crate::error::Result;
use crate::records::{Report, ReportKind, ReportedSession, SessionPhase};
use crate::store::Store;
use crate::sys::env::{Env, Var};
use crate::sys::time::Timestamp;

/// How long a session that is over is remembered, so that it is not reported twice.
const KEEP_FINISHED: Duration = Duration::from_secs(7 * 86_400);
const MAX_SENDERS_STARTED: usize = 20;

pub(super) fn retry(cx: &Context, store: &Store) -> Result<()> {
    for session in store.load_all::<ReportedSession>()? {
        if !is_current_session(&cx.env, &session) {
            clear_up(store, &session)?;
        }
    }

    let mut waiting = store.unreported()?;
    waiting.retain(|session| !session.has_token || Reporter::token(&cx.env, session).is_some());
    for session in waiting.iter().take(MAX_SENDERS_STARTED) {
        let key = session.key();
        store.update(&key, |session: &mut ReportedSession| {
            session.urged = Timestamp::now();
        })?;
        start_sender(cx, store, &key)?;
    }
    Ok(())
}

fn is_current_session(env: &Env, session: &ReportedSession) -> bool {
    Reporter::url(env) == Some(&session.url) && env.get(Var::Session) == Some(&session.session)
}

/// Reports the end of a session that was killed, and forgets one that is long over.
fn clear_up(store: &Store, session: &ReportedSession) -> Result<()> {
    let mut processes = Vec::from_iter(session.init);
    if let Some((_, host)) = session.owner {
        processes.push(host);
    }
    if processes.iter().any(|process| process.is_running()) {
        return Ok(());
    }

    if session.phase == SessionPhase::Started && !processes.is_empty() {
        report_killed(store, &session.key())?;
    } else if store.outbox_size(session) == 0 && !session.urged.is_recent(KEEP_FINISHED) {
        store.lock()?.remove::<ReportedSession>(session.key())?;
    }
    Ok(())
}

fn report_killed(store: &Store, key: &str) -> Result<()> {
    // Read again: another session may be doing the same.
    let locked = store.lock()?;
    let Some(mut session) = locked.load::<ReportedSession>(key)? else {
        return Ok(());
    };
    if session.phase != SessionPhase::Started {
        return Ok(());
    }

    session.phase = SessionPhase::Ended;
    locked.save(key, &session)?;
    let end = ReportKind::End {
        failed: true,
        code: 0,
    };
    locked.enqueue(
        &session,
        &Report {
            time: Timestamp::now(),
            news: end,
        },
    )
}
