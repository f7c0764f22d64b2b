//! `maestro diff`.

use std::collections::BTreeMap;
use std::io::{IsTerminal, Write};
use std::path::PathBuf;

use anyhow::Result;
use clap::Args;
use maestro_core::{Context, text};
use maestro_work::Patch;
use serde_json::json;

use super::diffstat::{self, LineCounts};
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
    /// Only how many lines each file gains and loses
    #[arg(long)]
    stat: bool,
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
            let LineCounts { added, removed } = LineCounts::of(&patch);
            let file = json!({
                "path": patch.file.path,
                "patch": patch.text,
                "branch": patch.branch,
                "added": added,
                "removed": removed,
            });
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
    if options.stat {
        return print_summaries(&patches, &mut names);
    }
    for patch in patches {
        say!("{}", bold(heading(&patch, &mut names)));
        print_patch(&patch)?;
    }
    Ok(())
}

fn heading(patch: &Patch, names: &mut Names) -> String {
    let mut heading = format!("# by {}", names.of_author(&patch.author));
    if patch.author.is_inferred() {
        heading.push_str(" (inferred)");
    }
    if let Some(branch) = &patch.branch {
        heading += &format!(" (committed on {})", text::plain(branch));
    }
    heading
}

/// Prints one summary for each author.
fn print_summaries(patches: &[Patch], names: &mut Names) -> Result<()> {
    let mut by_heading: BTreeMap<String, Vec<&Patch>> = BTreeMap::new();
    for patch in patches {
        by_heading
            .entry(heading(patch, names))
            .or_default()
            .push(patch);
    }

    for (heading, patches) in by_heading {
        say!("{}", bold(heading));
        for line in diffstat::summarise(&patches) {
            say!("{line}");
        }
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
