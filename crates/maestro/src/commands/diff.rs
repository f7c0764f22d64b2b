//! `maestro diff`.

use std::io::{IsTerminal, Write};
use std::path::PathBuf;

use anyhow::Result;
use clap::Args;
use maestro_core::{Context, text};
use maestro_work::Patch;
use serde_json::json;

use crate::caller::{self, AgentOption};
use crate::ui::style::{bold, diff_line};
use crate::ui::{Format, Names};

#[derive(Args)]
pub(crate) struct Options {
    /// Files or folders
    paths: Vec<PathBuf>,
    /// Everyone's lines, as for a person in a terminal
    #[arg(long)]
    all: bool,
    #[command(flatten)]
    agent: AgentOption,
    #[command(flatten)]
    format: Format,
}

pub(crate) fn show(cx: &Context, options: &Options) -> Result<()> {
    let mut agent = options.agent.find_author(cx)?;
    if options.all {
        agent = None;
    }
    maestro_work::sweep(cx)?;
    let patches =
        maestro_work::patches(cx, caller::work_filter(cx, agent.as_ref(), &options.paths)?)?;

    let mut names = Names::new(&cx.store);
    if options.format.json {
        let mut files = Vec::new();
        for patch in patches {
            let file =
                json!({ "path": patch.file.path, "patch": patch.text, "branch": patch.branch });
            files.push(names.with_author(file, &patch.author));
        }
        say!("{}", json!({ "files": files }));
        return Ok(());
    }

    if patches.is_empty() {
        match agent {
            Some(agent) => say!("No file by {} has uncommitted lines here.", agent.name),
            None => say!("Nobody has uncommitted lines here."),
        }
    }
    for patch in patches {
        let mut heading = format!("# by {}", names.of_author(&patch.author));
        if patch.author.is_inferred() {
            heading.push_str(" (inferred)");
        }
        if let Some(branch) = &patch.branch {
            heading += &format!(" (committed on {})", text::plain(branch));
        }
        say!("{}", bold(heading));
        print_patch(&patch)?;
    }
    Ok(())
}

/// A terminal gets text that cannot control it. A pipe or a file gets every byte, for `git apply`.
fn print_patch(patch: &Patch) -> Result<()> {
    let mut stdout = std::io::stdout();
    if !stdout.is_terminal() {
        return Ok(stdout.write_all(&patch.bytes)?);
    }

    for line in text::plain_lines(&patch.text).lines() {
        say!("{}", diff_line(line));
    }
    Ok(())
}
