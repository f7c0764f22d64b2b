//! `maestro sync`.

use anyhow::{Result, ensure};
use clap::Args;
use maestro_core::{Context, text};
use maestro_work::Reconcile;

use crate::caller::AgentOption;

#[derive(Args)]
pub(crate) struct Options {
    /// What to catch up with [default: the branch's upstream]
    #[arg(value_name = "REF")]
    revision: Option<String>,
    /// Put local commits on top of the new ones
    #[arg(long, conflicts_with = "merge")]
    rebase: bool,
    /// Join local and new commits with a merge
    #[arg(long)]
    merge: bool,
    #[command(flatten)]
    agent: AgentOption,
}

pub(crate) fn run(cx: &Context, options: &Options) -> Result<()> {
    let mode = if options.rebase {
        Some(Reconcile::Rebase)
    } else if options.merge {
        Some(Reconcile::Merge)
    } else {
        None
    };
    let caller = options.agent.find(cx)?;
    let outcome =
        maestro_work::sync_checkout(cx, caller.as_ref(), options.revision.as_deref(), mode)?;

    if !outcome.hook_output.trim().is_empty() {
        say!("{}", text::plain_lines(outcome.hook_output.trim_end()));
    }
    if outcome.summary.is_empty() {
        say!("There is nothing new.");
    }
    for sentence in &outcome.summary {
        advise!("{sentence}");
    }

    ensure!(
        outcome.not_updated.is_empty(),
        "the new lines are missing from {}; `git diff` shows them as removed",
        text::list(&outcome.not_updated, 12)
    );
    Ok(())
}
