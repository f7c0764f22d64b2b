//! `maestro commit`.

use std::path::{Path, PathBuf};

use anyhow::{Context as _, Result};
use clap::Args;
use maestro_core::{Agent, Context, text};
use maestro_work::{CommitOptions, CommitRequest, LeftOut};

use crate::caller::{self, AgentOption};
use crate::ui;
use crate::ui::style::bold;

#[derive(Args)]
pub(crate) struct Options {
    /// The message; several make paragraphs
    #[arg(long, short, value_name = "TEXT", allow_hyphen_values = true)]
    #[arg(required_unless_present_any = ["file", "amend", "dry_run"])]
    message: Vec<String>,
    /// Read the message from this file; `-` is stdin
    #[arg(long, short = 'F', value_name = "FILE", conflicts_with = "message")]
    file: Option<PathBuf>,
    /// Only these files or folders, with the changes in them that are inferred to be yours
    paths: Vec<PathBuf>,
    /// Also the changes that are inferred to be yours alone
    #[arg(long, short)]
    all: bool,
    /// Replace your last commit; without a message, keep its own
    #[arg(long)]
    amend: bool,
    /// Accepted as in git; no editor ever opens
    #[arg(long)]
    no_edit: bool,
    /// Commit even if you have no lines
    #[arg(long)]
    allow_empty: bool,
    /// The commit's author: `Name <email>`, or a part of an earlier author's name
    #[arg(long, value_name = "AUTHOR")]
    author: Option<String>,
    /// Add a Signed-off-by trailer
    #[arg(long, short)]
    signoff: bool,
    /// Add a trailer, such as `Fixes: 12`
    #[arg(long, value_name = "TRAILER")]
    trailer: Vec<String>,
    /// Skip the pre-commit and commit-msg hooks
    #[arg(long, short)]
    no_verify: bool,
    /// A shell command that must pass with your lines alone [default: commit.check]
    #[arg(long, value_name = "COMMAND")]
    check: Option<String>,
    /// Also the lines of this agent, which is not working, or of `outside`
    #[arg(long, value_name = "AGENT")]
    with: Vec<String>,
    /// Only show which files would be committed
    #[arg(long)]
    dry_run: bool,
    /// Print only the hooks' output, and what was left out
    #[arg(long, short)]
    quiet: bool,
    #[command(flatten)]
    agent: AgentOption,
}

pub(crate) fn run(cx: &Context, options: &Options) -> Result<()> {
    let agent = options.agent.require_author(cx)?;
    if agent.known_id().is_none() {
        caller::require_own_work(cx, &agent)?;
    }
    caller::ensure_paths_are_known(cx, &options.paths)?;
    let is_named = caller::file_filter(&options.paths)?;
    let message = match &options.file {
        Some(path) => read_message(path)?,
        None => options.message.join("\n\n"),
    };

    let request = CommitRequest {
        agent: &agent,
        message: &message,
        named: if options.paths.is_empty() {
            None
        } else {
            Some(&is_named)
        },
        runs_hooks: !options.no_verify,
    };
    let commit_options = to_commit_options(cx, options, &agent)?;

    if options.dry_run {
        let preview = maestro_work::preview_commit(cx, &request, &commit_options)?;
        say!(
            "Would commit {}'s lines: {}.",
            agent.name,
            list_files(&preview.files)
        );
        return print_left_out(&preview.left_out);
    }

    let outcome = maestro_work::commit_own_lines(cx, &request, &commit_options)?;
    let hook_output = outcome.hook_output.trim_end();
    if !hook_output.is_empty() {
        say!("{}", text::plain_lines(hook_output));
    }
    if !options.quiet {
        let place = outcome.branch.map_or(String::new(), |branch| {
            format!(" on {}", text::plain(&branch))
        });
        say!(
            "Committed {}'s lines as {}{place}: {}.",
            agent.name,
            bold(outcome.commit.short()),
            list_files(&outcome.files)
        );

        if !outcome.untested.is_empty() {
            advise!(
                "The working tree has others' lines in {}, so what was tested there is not what \
                 was committed. `maestro try -- COMMAND` or `--check COMMAND` tests yours alone.",
                list_files(&outcome.untested)
            );
        }
    }
    print_left_out(&outcome.left_out)
}

fn to_commit_options(cx: &Context, options: &Options, me: &Agent) -> Result<CommitOptions> {
    let mut companions = Vec::new();
    for name in &options.with {
        companions.push(maestro_work::find_author(cx, name)?);
    }
    companions.retain(|other| other.id != me.id);

    if options.check.is_none() && cx.config.is_withheld("commit.check") {
        ui::warn(
            "commit.check may be in a file that is broken or not trusted, and then does not \
             run; see `maestro config`",
        );
    }
    Ok(CommitOptions {
        takes_inferred: options.all,
        amends: options.amend,
        allows_empty: options.allow_empty,
        signs_off: options.signoff,
        author: options.author.clone(),
        trailers: options.trailer.clone(),
        companions,
        check: options
            .check
            .clone()
            .or_else(|| cx.config.settings.commit_check.clone()),
    })
}

fn read_message(path: &Path) -> Result<String> {
    let message = if path == "-" {
        std::io::read_to_string(std::io::stdin())
    } else {
        std::fs::read_to_string(path)
    };
    let message = message.with_context(|| {
        format!(
            "cannot read the message in {}; name a file in UTF-8, or use -m",
            text::path(path)
        )
    })?;
    Ok(message.trim_start_matches('\u{feff}').to_owned())
}

fn list_files(files: &[String]) -> String {
    if files.is_empty() {
        "no files".to_owned()
    } else {
        text::list(files, 20)
    }
}

fn print_left_out(left_out: &LeftOut) -> Result<()> {
    for sentence in left_out.describe() {
        advise!("{sentence}");
    }
    Ok(())
}
