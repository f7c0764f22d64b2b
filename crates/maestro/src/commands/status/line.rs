//! `maestro statusline`. It reads only small records, and asks git nothing.

use std::io::IsTerminal;
use std::path::Path;
use std::time::Duration;

use anyhow::Result;
use maestro_core::{Agent, Context, Env, ProcessId, Run, RunState, State, text};
use serde_json::Value;

use crate::caller;
use crate::ui::columns::truncate;

const MAX_COLUMNS: usize = 70;

pub(crate) fn show() -> Result<()> {
    let input = read_host_input().unwrap_or_default();
    let host_folder = input["cwd"]
        .as_str()
        .or(input["workspace"]["current_dir"].as_str());
    let folder = caller::current_folder()?.join(host_folder.unwrap_or("."));

    let line = summarise(&folder, input["session_id"].as_str())
        .unwrap_or_else(|_| "not protecting; run `maestro doctor`".to_owned());
    say!("maestro: {}", truncate(&text::plain(&line), MAX_COLUMNS));
    Ok(())
}

/// Reads what a host pipes to its status line command. Another caller may leave stdin open, so
/// this waits only for a moment.
fn read_host_input() -> Option<Value> {
    if std::io::stdin().is_terminal() {
        return None;
    }

    let (sender, receiver) = std::sync::mpsc::channel();
    std::thread::spawn(move || {
        let mut values =
            serde_json::Deserializer::from_reader(std::io::stdin()).into_iter::<Value>();
        if let Some(Ok(value)) = values.next() {
            // The line may have been printed without it by now.
            let _ = sender.send(value);
        }
    });
    receiver.recv_timeout(Duration::from_millis(50)).ok()
}

fn summarise(folder: &Path, session: Option<&str>) -> Result<String> {
    let cx = Context::dry(Env::capture(), folder)?;
    let mut agents = cx.store.living()?;
    agents.retain(|agent| cx.is_near(agent));
    let is_me = |agent: &Agent| Some(agent.id.as_str()) == session;

    let mut parts = Vec::new();
    if let Some(me) = agents.iter().find(|agent| is_me(agent)) {
        parts.push(me.name.clone());
    }

    let waiting = agents.iter().filter(|agent| {
        agent.needs_user.is_some() && !is_me(agent) && !maestro_work::was_declined(agent)
    });
    let waiting: Vec<&String> = waiting.map(|agent| &agent.name).collect();
    match waiting.len() {
        0 => {}
        1 => parts.push(format!("{} needs you", waiting[0])),
        _ => parts.push(format!("{} need you", text::list(&waiting, 3))),
    }

    if agents.is_empty() {
        parts.push("no agents".to_owned());
    } else {
        let working = agents
            .iter()
            .filter(|agent| agent.state == State::Working)
            .count();
        parts.push(format!(
            "{}, {working} working",
            text::count(agents.len(), "agent")
        ));
    }

    for run in cx.store.load_all::<Run>()? {
        if !run.state.is_over() && run.supervisor.is_none_or(ProcessId::is_running) {
            parts.push(format!(
                "{} {}/{}",
                run.id(),
                run.count(RunState::Done),
                run.workers.len()
            ));
        }
    }
    Ok(parts.join(" · "))
}
