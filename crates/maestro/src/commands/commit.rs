//! `maestro commit`.

use std::path::PathBuf;

use anyhow::Result;
use clap::Args;
use maestro_core::{Context, text};
use maestro_work::CommitRequest;

use crate::caller::{self, AgentOption};
use crate::ui::style::bold;

#[derive(Args)]
pub(crate) struct Options {
    /// The message; several make paragraphs
    #[arg(
        long,
        short,
        required = true,
        value_name = "TEXT",
        allow_hyphen_values = true
    )]
    message: Vec<String>,
    /// Only these files or folders, with the changes in them that are inferred to be yours
    paths: Vec<PathBuf>,
    /// Skip the pre-commit and commit-msg hooks
    #[arg(long, short)]
    no_verify: bool,
    #[command(flatten)]
    agent: AgentOption,
}

pub(crate) fn run(cx: &Context, options: &Options) -> Result<()> {
    let agent = options.agent.require(cx)?;
    let is_named = caller::file_filter(&options.paths)?;
    let request = CommitRequest {
        agent: &agent,
        message: &options.message.join("\n\n"),
        named: if options.paths.is_empty() {
            None
        } else {
            Some(&is_named)
        },
        runs_hooks: !options.no_verify,
    };
    let outcome = maestro_work::commit_own_lines(cx, &request)?;

    let hook_output = outcome.hook_output.trim_end();
    if !hook_output.is_empty() {
        say!("{}", text::plain_lines(hook_output));
    }
    say!(
        "Committed {}'s lines as {}: {}.",
        agent.name,
        bold(outcome.commit.short()),
        text::list(&outcome.files, 20)
    );
    if !outcome.inferred.is_empty() {
        say!(
            "Left out, because it is only inferred that they are yours: changes in {}. \
             To commit them, name the paths.",
            text::list(&outcome.inferred, 20)
        );
    }
    Ok(())
}
