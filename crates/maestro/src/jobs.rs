//! Work that hooks leave to a detached `maestro`. These commands are no part of the public interface.

use anyhow::Result;
use clap::{Parser, Subcommand};
use maestro_core::{Context, Entry, Logged, Role, process};

use crate::{caller, install, signals};

#[derive(Parser)]
pub(crate) enum Internal {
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
    Tidy,
    Commands,
    Supervise { run: String },
    Send { key: String },
}

impl Internal {
    pub(crate) fn is_called() -> bool {
        std::env::args_os()
            .nth(1)
            .is_some_and(|first| first == "detach" || first == "job")
    }

    pub(crate) fn run(self) -> Result<()> {
        match self {
            Self::Detach { args } => Ok(process::start_job(&args)?),
            Self::Job(job) => {
                process::leave_session();
                job.run(&caller::context()?)
            }
        }
    }
}

impl Job {
    fn work(&self, cx: &Context) -> Result<()> {
        match self {
            Self::Sweep => maestro_work::serve_sweeps(cx),
            Self::Tidy => cx
                .store
                .totals()
                .map_err(Into::into)
                .and_then(|_| maestro_work::prune_if_due(cx)),
            Self::Commands => {
                maestro_commands::serve(cx, std::io::read_to_string(std::io::stdin())?.as_bytes())
            }
            Self::Supervise { run } => maestro_runs::supervise(
                cx,
                run,
                &install::plugin_dir(&cx.env, Role::Worker, true)?,
                &signals::catch()?,
            ),
            Self::Send { key } => maestro_report::serve(cx, key),
        }
    }

    /// Nobody reads a job's output, so a failure goes to the journal.
    fn run(&self, cx: &Context) -> Result<()> {
        let result = self.work(cx);
        // A job that outlives its repository must not bring the store back.
        if let Err(error) = &result
            && cx.store.dir().exists()
        {
            cx.store
                .record(&Entry::new(Logged::Fault, None).detail(&format!("{self:?}: {error:#}")))?;
        }
        result
    }
}
