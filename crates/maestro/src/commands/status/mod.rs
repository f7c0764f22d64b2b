//! `maestro status`.

pub(crate) mod line;
mod screen;
mod snapshot;
mod watch;

use std::io::IsTerminal;

use anyhow::Result;
use maestro_core::{Context, State, Timestamp, text};

pub(crate) use self::snapshot::{AgentStatus, Snapshot};
use crate::cli::Format;
use crate::ui::output::{bad, bold, dim, good, shown, warn};

pub(crate) fn show(cx: &Context, is_live: bool, format: Format) -> Result<()> {
    if is_live && std::io::stdout().is_terminal() {
        return watch::watch(cx);
    }
    let snapshot = Snapshot::take(cx)?;
    if format.json {
        say!("{}", serde_json::to_string_pretty(&snapshot)?);
        return Ok(());
    }
    let listed: Vec<&AgentStatus> = snapshot
        .agents
        .iter()
        .filter(|agent| agent.is_of_interest())
        .collect();
    if listed.is_empty() {
        say!("No agent is at work in {}.", shown(&cx.checkout.root));
    }
    for agent in listed {
        say!("{}", describe(agent, cx).join("\n    "));
    }
    for (_, run) in snapshot
        .runs
        .iter()
        .rev()
        .enumerate()
        .filter(|(newer, run)| *newer < 3 || !run.state.is_over())
    {
        say!("{run}");
    }
    for conflict in &snapshot.conflicts {
        say!("{} {conflict}", bad("conflict"));
    }
    for backlog in &snapshot.reports {
        say!("{}", warn(backlog));
    }
    Ok(())
}

fn describe(agent: &AgentStatus, cx: &Context) -> Vec<String> {
    let state = match agent.state {
        State::Working => good(agent.state),
        State::Dead => bad(agent.state),
        State::Idle | State::Ended => dim(agent.state),
    };
    let kind = agent
        .parent
        .as_ref()
        .map_or(format!("{} {}", agent.host, agent.role), |parent| {
            format!("subagent of {}", cx.store.name_of(parent))
        });
    let facts = format!(
        "{kind}, {}, seen {}",
        text::count(agent.steps as usize, "step"),
        agent.seen.ago(Timestamp::now())
    );
    let mut lines = vec![format!("{}  {state}  {}", bold(&agent.name), dim(facts))];
    let mut add = |label: &str, value: String| {
        if !value.is_empty() {
            lines.push(format!("{} {value}", dim(format!("{label:<6}"))));
        }
    };
    add(
        "needs",
        agent
            .needs_user
            .as_deref()
            .map(|what| warn(format!("you: {what}")))
            .unwrap_or_default(),
    );
    add("task", agent.task.clone());
    add(
        "in",
        if agent.checkout == cx.checkout.root {
            String::new()
        } else {
            shown(&agent.checkout)
        },
    );
    add(
        "last",
        if agent.state == State::Working {
            agent.activity.clone()
        } else {
            String::new()
        },
    );
    add(
        if agent.has_finished() {
            "left"
        } else {
            "holds"
        },
        text::list(&agent.files, 8),
    );
    add(
        "waits",
        text::list(
            agent
                .waits
                .iter()
                .map(|wait| format!("on {} for {}", cx.store.name_of(&wait.holder), wait.path)),
            4,
        ),
    );
    lines
}
