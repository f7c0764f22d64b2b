//! Which agent a `maestro` command acts for.

use anyhow::{Result, bail};
use maestro_core::{Agent, AgentId, Call, CallKind, Context, Mark, ProcessId, Var};
use maestro_hosts::{Adapter, adapters};

use crate::tracking::locks::may_be_running;

/// Finds the agent that is running `maestro` with these arguments. `None` is a person.
///
/// It is the agent that is `named`, or that `MAESTRO_AGENT` names. Otherwise the environment tells
/// the session, and the calls that `pre-tool` saw tell which of the session's agents it is.
pub fn identify_caller(
    cx: &Context,
    named: Option<&str>,
    arguments: &[String],
) -> Result<Option<Agent>> {
    if let Some(name) = named.or(cx.env.get(Var::Agent)) {
        return Ok(Some(cx.store.find_agent(name)?));
    }

    let living = cx.store.living()?;
    let Some(session) = session_in_environment(cx)? else {
        // A command may clear its environment, but it still descends from its host.
        let is_caller = |agent: &Agent| {
            agent.process.is_some_and(ProcessId::is_ancestor) && has_typed(agent, arguments)
        };
        return the_only_one(living.into_iter().filter(is_caller).collect());
    };

    // A host that names a subagent in the environment has left no doubt.
    if *session.session() != session.id {
        return Ok(Some(session));
    }

    let mut candidates = agents_of(&session.id, living);
    if candidates.iter().any(|agent| has_typed(agent, arguments)) {
        candidates.retain(|agent| has_typed(agent, arguments));
    } else {
        // A script runs us, and any command that is running may have started that.
        candidates.retain(|agent| running_commands(agent).next().is_some());
    }
    Ok(the_only_one(candidates)?.or(Some(session)))
}

/// Returns the agent whose id a host has put in the environment.
fn session_in_environment(cx: &Context) -> Result<Option<Agent>> {
    let variables = adapters().filter_map(|adapter| adapter.abilities().session_variable);
    let ids: Vec<&str> = variables.filter_map(|var| cx.env.get(var)).collect();

    // Where one host runs inside another, both variables are set, and the inner session is younger.
    let sessions: Vec<Agent> = cx.store.load_many(&ids)?;
    Ok(sessions.into_iter().max_by_key(|agent| agent.started))
}

fn agents_of(session: &AgentId, mut agents: Vec<Agent>) -> Vec<Agent> {
    agents.retain(|agent| agent.session() == session);
    agents
}

fn the_only_one(mut candidates: Vec<Agent>) -> Result<Option<Agent>> {
    if candidates.len() <= 1 {
        return Ok(candidates.pop());
    }

    let choices: Vec<String> = candidates
        .iter()
        .map(|agent| format!("  --agent {}  if you are {}", agent.name, agent.label()))
        .collect();
    bail!(
        "several agents may be running this command, so nothing was done. Run it again with:\n{}",
        choices.join("\n")
    )
}

fn running_commands(agent: &Agent) -> impl Iterator<Item = &Call> {
    let is_command = |call: &&Call| matches!(call.kind, CallKind::Shell | CallKind::Background);
    agent
        .calls
        .iter()
        .filter(is_command)
        .filter(|call| may_be_running(agent, call))
}

/// Whether a running command of the agent's passes these arguments to `maestro`.
fn has_typed(agent: &Agent, arguments: &[String]) -> bool {
    let mut marks = running_commands(agent).flat_map(|call| &call.marks);
    marks.any(|mark| matches!(mark, Mark::Passes(typed) if fits(typed, arguments)))
}

/// Whether the typed words can have become these arguments. `None` can become any number of them.
fn fits(typed: &[Option<String>], arguments: &[String]) -> bool {
    match typed.split_first() {
        None => arguments.is_empty(),
        Some((Some(word), rest)) => arguments.first() == Some(word) && fits(rest, &arguments[1..]),
        Some((None, rest @ [None, ..])) => fits(rest, arguments),
        Some((None, rest)) => (0..=arguments.len()).any(|count| fits(rest, &arguments[count..])),
    }
}

#[cfg(test)]
mod tests {
    use super::fits;

    #[test]
    fn an_unknown_word_stands_for_any_number_of_arguments() {
        let rows = [
            ("commit -m a", "commit -m a", true),
            ("commit -m a", "commit -m b", false),
            ("commit -m a", "commit -m a file", false),
            ("commit -m ?", "commit -m b", true),
            ("commit ? -m a", "commit x y -m a", true),
            ("commit ? ? -m a", "commit -m a", true),
            ("commit ? -m a", "commit x -m b", false),
        ];
        for (typed, run, expected) in rows {
            let words: Vec<_> = typed
                .split(' ')
                .map(|word| Some(word.to_owned()).filter(|word| word != "?"))
                .collect();
            let arguments: Vec<_> = run.split(' ').map(str::to_owned).collect();
            assert_eq!(fits(&words, &arguments), expected, "{typed} as {run}");
        }
    }
}
