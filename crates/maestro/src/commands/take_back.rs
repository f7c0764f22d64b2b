//! `maestro discard` and `maestro undo`.

use std::num::NonZeroUsize;
use std::path::PathBuf;

use anyhow::{Result, ensure};
use maestro_core::{Context, text};
use maestro_work::TakenBack;

use crate::caller::{self, AgentOption};
use crate::ui::style::dim;

#[derive(clap::Args)]
pub(crate) struct DiscardOptions {
    /// Only in these files or folders
    paths: Vec<PathBuf>,
    /// Keep the lines that are committed to the author's own branch
    #[arg(long)]
    keep_committed: bool,
    #[command(flatten)]
    agent: AgentOption,
}

pub(crate) fn discard(cx: &Context, options: &DiscardOptions) -> Result<()> {
    let author = options.agent.require_author(cx)?;
    let caller = caller::require_own_work(cx, &author)?;
    caller::ensure_paths_are_known(cx, &options.paths)?;

    let is_wanted = caller::file_filter(&options.paths)?;
    let taken = if options.keep_committed {
        maestro_work::discard_since_commit(cx, caller.as_ref(), &author, is_wanted)?
    } else {
        maestro_work::discard(cx, caller.as_ref(), &author, is_wanted)?
    };
    if taken.files.is_empty() {
        say!("{} has no uncommitted lines there.", author.name);
    } else {
        say!(
            "Discarded {}'s lines in {}.",
            author.name,
            text::list(&taken.files, 20)
        );
    }
    print_rest(&taken)
}

pub(crate) fn undo(cx: &Context, agent: &AgentOption, turns: NonZeroUsize) -> Result<()> {
    let agent = agent.require(cx)?;
    let caller = caller::require_own_work(cx, &agent)?;

    let taken = maestro_work::undo_turns(cx, caller.as_ref(), &agent, turns.get())?;
    if taken.files.is_empty() {
        say!("None of those changes of {}'s is still there.", agent.name);
    } else {
        say!(
            "Took back {}'s changes in {}.",
            agent.name,
            text::list(&taken.files, 20)
        );
    }
    print_rest(&taken)
}

fn print_rest(taken: &TakenBack) -> Result<()> {
    if !taken.uncertain.is_empty() {
        say!(
            "Left as they are, because they may be another agent's: changes in {}.",
            text::list(&taken.uncertain, 20)
        );
    }
    if !taken.files.is_empty() {
        advise!("{}", dim("`maestro restore --undo` takes this back."));
    }

    ensure!(
        taken.not_updated.is_empty(),
        "the lines are still in {}; run this again",
        text::list(&taken.not_updated, 12)
    );
    Ok(())
}
