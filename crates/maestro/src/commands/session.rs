//! `maestro session` and `maestro track-file`. A server's failure is never theirs, so they exit 0.

use std::path::Path;
use std::time::Duration;

use anyhow::Result;
use clap::Subcommand;
use maestro_core::{Context, Entry, EntryKind, Env, ReportKind, Reporter, Role, Skipped, Var};
use maestro_report::{ReportOutcome, report_and_wait};

use crate::caller::{self, AgentOption};
use crate::other_program::is_in_hook;
use crate::ui;

/// Both commands can be a host's hook, which gets 5 s at a start and less at an end.
const REGISTER_WAIT: Duration = Duration::from_secs(4);
const COMPLETE_WAIT: Duration = Duration::from_millis(1200);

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

    /// Report that it waits for its user
    #[command(after_help = "Example:\n  maestro session needs-input --message 'Which database?'")]
    NeedsInput {
        /// What it waits for
        #[arg(
            long,
            default_value = "waiting for the next prompt",
            allow_hyphen_values = true
        )]
        message: String,
        /// What has made it wait
        #[arg(long, default_value = "stop", value_parser = ["stop", "notification", "permission_request", "tool_failure", "manual"])]
        source: String,
    },

    /// Report that it no longer waits
    #[command(after_help = "Example:\n  maestro session resume-working")]
    ResumeWorking,
}

pub(crate) fn run(command: &Command) -> Result<()> {
    let outcome = match command {
        Command::Register => report_and_wait(
            &caller::writable_context()?,
            |reporter| reporter.start(Role::Worker),
            REGISTER_WAIT,
        )?,
        Command::Complete { exit_code } => {
            let end = ReportKind::End {
                failed: *exit_code != 0,
                code: *exit_code,
            };
            report_and_wait(&caller::writable_context()?, |_| end, COMPLETE_WAIT)?
        }
        Command::NeedsInput { message, source } => {
            report_state(ReportKind::NeedsInput {
                message: message.clone(),
                source: source.clone(),
            });
            return Ok(());
        }
        Command::ResumeWorking => {
            report_state(ReportKind::Working);
            return Ok(());
        }
    };

    // A host would add a hook's output to the agent's context.
    if !is_in_hook(&Env::capture()) {
        say!("{outcome}");
    }
    Ok(())
}

/// Queues a report, and does not wait: these come with every turn.
fn report_state(state: ReportKind) {
    if Reporter::url(&Env::capture()).is_some() {
        quietly(|| {
            report_and_wait(&caller::readable_context()?, |_| state, Duration::ZERO)?;
            Ok(())
        });
    }
}

/// Does a hook's work, whose failure shows only with `MAESTRO_DEBUG`.
pub(super) fn quietly<T: Default>(work: impl FnOnce() -> Result<T>) -> T {
    work().unwrap_or_else(|error| {
        if Env::capture().is_on(Var::Debug) {
            ui::warn(&format!("{error:#}"));
        }
        T::default()
    })
}

pub(crate) fn track_file(cx: &Context, agent: &AgentOption, path: &Path) -> Result<()> {
    let agent = agent.find(cx)?;
    let role = Reporter::stated_role(&cx.env).or(agent.as_ref().map(|agent| agent.role));
    if role == Some(Role::Orchestrator) {
        say!("{}", ReportOutcome::Skipped(Skipped::NoWorker));
        return Ok(());
    }

    let entry = Entry::new(EntryKind::Track, agent.as_ref().map(|agent| &agent.id));
    cx.store
        .record(&entry.file(&caller::locate_file(cx, path)?))?;

    let report = ReportKind::File(path.to_string_lossy().into_owned());
    say!("{}", report_and_wait(cx, |_| report, Duration::ZERO)?);
    Ok(())
}
