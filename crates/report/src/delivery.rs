//! What has become of reports, for the commands that tell a person.

use std::fmt;
use std::time::Duration;

use anyhow::Result;
use maestro_core::{
    Context, Delivery, Entry, EntryKind, Queued, ReportKind, Reporter, Skipped, Timestamp, text,
};
use serde::Serialize;

pub enum ReportOutcome {
    Skipped(Skipped),
    /// It is in the outbox, and nobody has waited for it.
    Queued,
    /// The server has not taken it yet, for this reason.
    Delayed(String),
    /// It was given up, for this reason.
    Dropped(String),
    Reported,
}

impl fmt::Display for ReportOutcome {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Skipped(reason) => write!(f, "Skipped: {reason}."),
            Self::Queued => write!(f, "Queued."),
            Self::Delayed(cause) => write!(
                f,
                "Queued, and will be tried again: {}.",
                text::plain(cause)
            ),
            Self::Dropped(cause) => write!(f, "Not reported: {cause}."),
            Self::Reported => write!(f, "Reported."),
        }
    }
}

/// Queues a report, and waits for its delivery for `max_wait` at most.
pub fn report_and_wait(
    cx: &Context,
    make_report: impl FnOnce(&Reporter) -> ReportKind,
    max_wait: Duration,
) -> Result<ReportOutcome> {
    let reporter = match Reporter::open(cx)? {
        Ok(reporter) => reporter,
        Err(reason) => return Ok(ReportOutcome::Skipped(reason)),
    };
    let start = Timestamp::now();
    if let Queued::No(reason) = reporter.queue(make_report(&reporter))? {
        return Ok(ReportOutcome::Skipped(reason));
    }
    if max_wait.is_zero() {
        return Ok(ReportOutcome::Queued);
    }
    if let Delivery::Waiting { cause } = reporter.wait_until_sent(max_wait) {
        return Ok(ReportOutcome::Delayed(cause));
    }

    // A report also leaves the outbox when the server refuses it.
    let is_new_drop = |entry: &Entry| entry.event == EntryKind::Drop && entry.time >= start;
    match cx.store.last_entry(is_new_drop)? {
        Some(entry) => Ok(ReportOutcome::Dropped(entry.detail)),
        None => Ok(ReportOutcome::Reported),
    }
}

/// One session's reports that have not been delivered.
#[derive(Serialize)]
pub struct Backlog {
    server: String,
    session: String,
    waiting: usize,
    cause: String,
}

impl fmt::Display for Backlog {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self {
            server,
            session,
            waiting,
            cause,
        } = self;
        let reports = text::count(*waiting, "report");
        let line = format!("{reports} of session {session} waiting for {server}: {cause}");
        f.write_str(&text::plain(&line))
    }
}

/// Returns the backlog of each session that has one.
pub fn backlogs(cx: &Context) -> Result<Vec<Backlog>> {
    let Some(store) = Reporter::existing_store(cx)? else {
        return Ok(Vec::new());
    };

    let mut backlogs = Vec::new();
    for session in store.unreported()? {
        let waiting = store.outbox(&session)?.len();
        if waiting == 0 {
            continue;
        }
        // A user and a password in the URL are not shown.
        let server = session
            .url
            .rsplit('@')
            .next()
            .unwrap_or_default()
            .to_owned();
        let cause = session.cause_of_delay().to_owned();
        backlogs.push(Backlog {
            server,
            session: session.session,
            waiting,
            cause,
        });
    }
    Ok(backlogs)
}
