//! Work that hooks leave to a detached `maestro`. These commands are no part of the public interface.

use anyhow::Result;
use clap::Subcommand;
use maestro_core::{Context, Entry, Logged, process};

#[derive(Debug, Subcommand)]
pub(crate) enum Job {
    Sweep,
    Commands,
    Supervise { run: String },
    Send { key: String },
}

impl Job {
    /// Nobody reads a job's output, so a failure goes to the journal.
    pub(crate) fn run(&self, cx: &Context) -> Result<()> {
        process::leave_session();
        let result = match self {
            Self::Sweep => maestro_work::serve_sweeps(cx),
            Self::Supervise { run } => crate::install::plugin_dir(&cx.env, maestro_core::Role::Worker, true)
                .and_then(|plugin| {
                    maestro_runs::supervise(cx, run, &plugin, &crate::workspace::catch_signals()?)
                }),
            Self::Commands => {
                maestro_commands::serve(cx, std::io::read_to_string(std::io::stdin())?.as_bytes())
            }
            Self::Send { key } => maestro_report::serve(cx, key),
        };
        // A job that outlives its repository must not bring the store back.
        if let Err(error) = &result
            && cx.store.dir().exists()
        {
            cx.store.record(&Entry::new(Logged::Fault, None).detail(&format!("{self:?}: {error:#}")))?;
        }
        result
    }
}
