//! `maestro statusline`. It reads only small records, and asks git nothing.

use std::io::IsTerminal;
use std::time::Duration;

use anyhow::Result;
use maestro_core::{Agent, Context, Env, Run, Stage, State, text};
use serde_json::Value;

use crate::caller;

/// What the host pipes to its status line command. Nobody else is waited for.
fn host_input() -> Option<Value> {
    let (sender, input) = std::sync::mpsc::channel();
    if !std::io::stdin().is_terminal() {
        std::thread::spawn(move || {
            serde_json::Deserializer::from_reader(std::io::stdin())
                .into_iter::<Value>()
                .next()
                .map(|value| sender.send(value.ok()))
        });
        return input.recv_timeout(Duration::from_millis(50)).ok().flatten();
    }
    None
}

pub(crate) fn show() -> Result<()> {
    let input = host_input().unwrap_or_default();
    let folder = caller::folder()?.join(
        input["cwd"]
            .as_str()
            .or(input["workspace"]["current_dir"].as_str())
            .unwrap_or("."),
    );
    let line = Context::dry(Env::capture(), &folder)
        .map_err(Into::into)
        .and_then(|cx| line(&cx, input["session_id"].as_str()));
    say!(
        "maestro: {}",
        text::cut(
            &text::plain(
                &line.unwrap_or_else(|_| "not protecting; run `maestro doctor`".to_owned())
            ),
            70
        )
    );
    Ok(())
}

fn line(cx: &Context, session: Option<&str>) -> Result<String> {
    let agents: Vec<Agent> = cx
        .store
        .living()?
        .into_iter()
        .filter(|agent| cx.is_near(agent))
        .collect();
    let (me, others): (Vec<&Agent>, Vec<&Agent>) = agents
        .iter()
        .partition(|agent| Some(agent.id.as_str()) == session);
    let waiting: Vec<&String> = others
        .iter()
        .filter(|agent| agent.needs_user.is_some())
        .map(|agent| &agent.name)
        .collect();
    let working = agents
        .iter()
        .filter(|agent| agent.state == State::Working)
        .count();
    let mut parts: Vec<String> = me.iter().map(|me| me.name.clone()).collect();
    parts.extend((!waiting.is_empty()).then(|| {
        format!(
            "{} need{} you",
            text::list(&waiting, 3),
            if waiting.len() == 1 { "s" } else { "" }
        )
    }));
    parts.push(if agents.is_empty() {
        "no agents".to_owned()
    } else {
        format!("{}, {working} working", text::count(agents.len(), "agent"))
    });
    for run in cx.store.load_all::<Run>()?.iter().filter(|run| {
        !run.state.is_over() && run.supervisor.is_none_or(|process| process.is_running())
    }) {
        parts.push(format!(
            "{} {}/{}",
            run.id,
            run.workers
                .iter()
                .filter(|worker| worker.state == Stage::Done)
                .count(),
            run.workers.len()
        ));
    }
    Ok(parts.join(" · "))
}
