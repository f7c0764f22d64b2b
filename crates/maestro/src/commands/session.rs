//! `maestro session` and `maestro track-file`. A server's failure is never theirs, so they exit 0.

use std::path::Path;
use std::time::Duration;

use anyhow::Result;
use clap::Subcommand;
use maestro_core::{Context, Entry, Logged, News, Reporter, Role, Skipped, Timestamp, text};
use serde::Serialize;

use crate::caller::{self, Acting};

#[derive(Subcommand)]
pub(crate) enum Command {
    /// Report the session in MAESTRO_SESSION_ID as started
    #[command(after_help = "Example:\n  maestro session register")]
    Register,
    /// Report it as ended
    #[command(after_help = "Example:\n  maestro session complete --exit-code 1")]
    Complete {
        /// Anything but 0 reports it as failed
        #[arg(long, default_value_t = 0, value_name = "N")]
        exit_code: i32,
    },
}

/// Queues the news, waits for `patience` at most, and says what became of it.
pub(crate) fn report(
    cx: &Context,
    news: impl FnOnce(&Reporter) -> News,
    patience: Duration,
) -> Result<String> {
    let reporter = match Reporter::open(cx)? {
        Ok(reporter) => reporter,
        Err(skipped) => return Ok(format!("Skipped: {skipped}.")),
    };
    let since = Timestamp::now();
    if let Some(skipped) = reporter.tell(news(&reporter), None)? {
        return Ok(format!("Skipped: {skipped}."));
    }
    if patience.is_zero() {
        return Ok("Queued.".to_owned());
    }
    Ok(match reporter.flush(patience)? {
        Some(cause) => format!("Queued, and will be tried again: {}.", text::plain(&cause)),
        None => {
            match cx
                .store
                .entries(1, |entry| {
                    entry.event == Logged::Drop && entry.time >= since
                })?
                .pop()
            {
                Some(dropped) => format!("Not reported: {}.", dropped.detail),
                None => REPORTED.to_owned(),
            }
        }
    })
}

pub(crate) const REPORTED: &str = "Reported.";

pub(crate) fn run(cx: &Context, command: &Command) -> Result<()> {
    // Both can be a host's hook, with 5 s and 3 s.
    let outcome = match *command {
        Command::Register => report(
            cx,
            |reporter| reporter.start(Role::Worker),
            Duration::from_secs(4),
        )?,
        Command::Complete { exit_code } => report(
            cx,
            |_| News::End {
                failed: exit_code != 0,
                code: exit_code,
            },
            Duration::from_millis(1200),
        )?,
    };
    say!("{outcome}");
    Ok(())
}

pub(crate) fn track_file(cx: &Context, acting: &Acting, path: &Path) -> Result<()> {
    let agent = acting.agent(cx)?;
    if Reporter::stated_role(&cx.env).or(agent.as_ref().map(|agent| agent.role))
        == Some(Role::Orchestrator)
    {
        say!("Skipped: {}.", Skipped::NoWorker);
        return Ok(());
    }
    cx.store.record(
        &Entry::new(Logged::Track, agent.as_ref().map(|agent| &agent.id))
            .file(&caller::file(cx, path)?),
    )?;
    say!(
        "{}",
        report(
            cx,
            |_| News::File(path.to_string_lossy().into_owned()),
            Duration::ZERO
        )?
    );
    Ok(())
}

/// One session's reports that have not been delivered.
#[derive(Serialize)]
pub(crate) struct Backlog {
    server: String,
    session: String,
    waiting: usize,
    cause: String,
}

impl std::fmt::Display for Backlog {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let Self {
            server,
            session,
            waiting,
            cause,
        } = self;
        f.write_str(&text::plain(&format!(
            "{} of session {session} waiting for {server}: {cause}",
            text::count(*waiting, "report")
        )))
    }
}

pub(crate) fn backlogs(cx: &Context) -> Result<Vec<Backlog>> {
    let Some(store) = Reporter::existing_store(cx)? else {
        return Ok(Vec::new());
    };
    let mut all = Vec::new();
    for session in store.unreported()? {
        let waiting = store.outbox(&session)?.len();
        let cause = if session.cause.is_empty() {
            "the server has not answered yet".to_owned()
        } else {
            session.cause
        };
        // Not the URL's user and password.
        let server = session
            .url
            .rsplit('@')
            .next()
            .unwrap_or_default()
            .to_owned();
        all.extend((waiting > 0).then_some(Backlog {
            server,
            session: session.session,
            waiting,
            cause,
        }));
    }
    Ok(all)
}
