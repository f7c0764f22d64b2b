//! `maestro session` and `maestro track-file`. A server's failure is never theirs, so they exit 0.

use std::path::Path;
use std::time::Duration;

use anyhow::Result;
use clap::Subcommand;
use maestro_core::{Context, Entry, EntryKind, ReportKind, Reporter, Role, Skipped};
use maestro_report::{ReportOutcome, report_and_wait};

use crate::caller::{self, AgentOption};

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
}

pub(crate) fn run(cx: &Context, command: &Command) -> Result<()> {
    let outcome = match *command {
        Command::Register => {
            report_and_wait(cx, |reporter| reporter.start(Role::Worker), REGISTER_WAIT)?
        }
        Command::Complete { exit_code } => {
            let end = ReportKind::End {
                failed: exit_code != 0,
                code: exit_code,
            };
            report_and_wait(cx, |_| end, COMPLETE_WAIT)?
        }
    };
    say!("{outcome}");
    Ok(())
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
