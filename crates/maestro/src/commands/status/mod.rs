//! `maestro status`.

mod actions;
pub(crate) mod line;
mod screen;
mod snapshot;
mod watch;

use std::io::IsTerminal;

use anyhow::Result;
use clap::Args;
use maestro_core::{Context, State, Timestamp, text};

use self::snapshot::{AgentStatus, Snapshot};
use crate::ui::Format;
use crate::ui::columns::pad;
use crate::ui::style::{bad, bold, dim, good, warning};

const FINISHED_RUNS_SHOWN: usize = 3;

#[derive(Args)]
pub(crate) struct Options {
    /// Keep a live view open; when piped, print once
    #[arg(long, short, conflicts_with = "json")]
    watch: bool,
    #[command(flatten)]
    format: Format,
}

pub(crate) fn show(cx: &Context, options: &Options) -> Result<()> {
    if options.watch && std::io::stdout().is_terminal() {
        return watch::watch(cx);
    }
    let mut snapshot = Snapshot::take(cx)?;
    if options.format.json {
        say!("{}", serde_json::to_string_pretty(&snapshot)?);
        return Ok(());
    }

    snapshot.agents.retain(AgentStatus::is_here_or_left_work);
    if snapshot.agents.is_empty() {
        say!("No agent is at work in {}.", text::path(&cx.checkout.root));
    }
    for agent in &snapshot.agents {
        say!("{}", heading(cx, agent));
        for (label, value) in details(cx, agent) {
            say!("    {} {value}", dim(pad(label, 6)));
        }
    }

    for (newer_runs, run) in snapshot.runs.iter().rev().enumerate() {
        if newer_runs < FINISHED_RUNS_SHOWN || !run.state.is_over() {
            say!("{run}");
        }
    }
    for conflict in &snapshot.conflicts {
        say!("{} {conflict}", bad("conflict"));
    }
    for backlog in &snapshot.reports {
        say!("{}", warning(backlog));
    }
    for host in &snapshot.unprotected {
        say!("{} {host}", warning("unsupported host:"));
    }
    Ok(())
}

fn heading(cx: &Context, agent: &AgentStatus) -> String {
    let state = match agent.state {
        State::Working => good(agent.state),
        State::Dead => bad(agent.state),
        State::Idle | State::Ended => dim(agent.state),
    };
    let kind = match &agent.parent {
        Some(parent) => format!("subagent of {}", cx.store.name_of(parent)),
        None => format!("{} {}", agent.host, agent.role),
    };
    let steps = text::count(agent.steps as usize, "step");
    let seen = agent.seen.ago(Timestamp::now());
    format!(
        "{}  {state}  {}",
        bold(&agent.name),
        dim(format!("{kind}, {steps}, seen {seen}"))
    )
}

/// Returns the lines under an agent's heading, each as a label and a value.
fn details(cx: &Context, agent: &AgentStatus) -> Vec<(&'static str, String)> {
    let mut details = Vec::new();
    if let Some(need) = &agent.needs_user {
        details.push(("needs", warning(format!("you: {need}"))));
    }
    details.push(("task", agent.task.clone()));
    if agent.checkout != cx.checkout.root {
        details.push(("in", text::path(&agent.checkout)));
    }
    if agent.state == State::Working {
        details.push(("last", agent.activity.clone()));
    }
    details.push((agent.files_label(), text::list(&agent.files, 8)));

    if let Some(branch) = &agent.branch {
        let mut line = text::plain(branch);
        if !agent.on_branch.is_empty() {
            line += &format!(
                ", with committed lines of {}",
                text::list(&agent.on_branch, 8)
            );
        }
        details.push(("branch", line));
    }
    let servers = agent.servers.iter().map(|server| {
        format!(
            "port {} ({}, pid {})",
            server.port, server.program, server.pid
        )
    });
    details.push(("serves", text::list(servers, 6)));

    let waits = agent
        .waits
        .iter()
        .map(|wait| format!("on {} for {}", wait.holder_name, wait.path));
    details.push(("waits", text::list(waits, 4)));

    details.retain(|(_, value)| !value.is_empty());
    details
}
