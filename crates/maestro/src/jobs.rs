//! Work that hooks leave to a detached `maestro`. These commands are no part of the public
//! interface.

use std::time::Duration;

use anyhow::Result;
use clap::{Parser, Subcommand};
use maestro_core::{Context, DISPATCH_WAIT, Entry, EntryKind, Role, RunId, process};

use crate::commands::dispatch;
use crate::{caller, install, signals};

#[derive(Parser)]
pub(crate) enum InternalCommand {
    /// Starts `maestro job ARGS`, and exits at once.
    Detach {
        #[arg(allow_hyphen_values = true)]
        args: Vec<String>,
    },
    #[command(subcommand)]
    Job(Job),
}

#[derive(Debug, Subcommand)]
pub(crate) enum Job {
    Sweep,
    /// Folds the metrics, removes old views, and prunes the store.
    Tidy,
    /// Runs the user's commands that stdin holds.
    Commands,
    Supervise {
        run: String,
    },
    /// Puts the event on stdin to the server's rules, and prints their reply.
    Dispatch {
        event: String,
        #[arg(long)]
        wait_ms: Option<u64>,
    },
    /// Sends the reports in this outbox.
    Send {
        key: String,
    },
}

impl InternalCommand {
    pub(crate) fn is_called() -> bool {
        std::env::args_os()
            .nth(1)
            .is_some_and(|first| first == "detach" || first == "job")
    }

    pub(crate) fn run(self) -> Result<()> {
        let job = match self {
            Self::Detach { args } => return Ok(process::start_job(&args)?),
            Self::Job(job) => job,
        };
        process::leave_session();
        let cx = caller::writable_context()?;
        let result = job.run(&cx);

        // Nobody reads a job's output, so a failure goes to the journal. A job that outlives its
        // repository must not bring the store back.
        if let Err(error) = &result
            && cx.store.exists()
        {
            let detail = format!("{job:?}: {error:#}");
            cx.store
                .record(&Entry::new(EntryKind::Fault, None).detail(&detail))?;
        }
        result
    }
}

impl Job {
    fn run(&self, cx: &Context) -> Result<()> {
        match self {
            Self::Sweep => maestro_work::serve_sweeps(cx),
            Self::Tidy => {
                cx.store.fold_samples()?;
                maestro_work::remove_old_views(cx)?;
                maestro_work::prune_if_due(cx)
            }
            Self::Commands => {
                let input = std::io::read_to_string(std::io::stdin())?;
                maestro_commands::serve(cx, input.as_bytes())
            }
            Self::Supervise { run } => {
                let plugin = install::ensure_plugin(&cx.env, Role::Worker)?;
                maestro_runs::supervise_run(cx, &RunId::new(run), &plugin, &signals::catch()?)
            }
            Self::Dispatch { event, wait_ms } => dispatch::run_job(
                cx,
                event,
                wait_ms.map_or(DISPATCH_WAIT, Duration::from_millis),
            ),
            Self::Send { key } => maestro_report::serve(cx, key),
        }
    }
}
