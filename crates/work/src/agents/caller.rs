//! Which agent a `maestro` command acts for.

use anyhow::{Result, bail};
use maestro_core::{Agent, Call, CallKind, Context, Mark, ProcessId, Timestamp, Var};
use maestro_hosts::{Adapter, adapter, adapters};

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
    match named.or(cx.env.get(Var::Agent)) {
        Some(name) => Ok(Some(find_author(cx, name)?)),
        None => the_only_one(possible_callers(cx, arguments)?),
    }
}

/// Finds an agent by its name or its id. `outside` stands for a person.
pub fn find_author(cx: &Context, name: &str) -> Result<Agent> {
    if name == Agent::OUTSIDE {
        return Ok(Agent::outside(cx.checkout.root.clone()));
    }
    Ok(cx.store.find_agent(name)?)
}

/// Returns the agent that is running `maestro` on `author`'s work. `None` is a person.
///
/// A person may do that to anyone's work, and an agent only to its own and its subagents'.
pub fn require_own_work(
    cx: &Context,
    author: &Agent,
    arguments: &[String],
) -> Result<Option<Agent>> {
    let callers = possible_callers(cx, arguments)?;
    if callers.is_empty() {
        return Ok(None);
    }

    match callers
        .into_iter()
        .find(|caller| caller.id == author.id || author.is_child_of(caller))
    {
        Some(caller) => Ok(Some(caller)),
        None => bail!(
            "an agent may do this only to its own work, so nothing was done; ask {} or your user",
            match author.known_id() {
                Some(_) => format!("{0} with `maestro send {0} \"...\"`", author.name),
                None => "its author".to_owned(),
            }
        ),
    }
}

/// Whether it is certain that no agent has started this process.
pub(super) fn is_run_by_person(cx: &Context) -> Result<bool> {
    let has_started_us = |agent: &Agent| agent.process.is_some_and(ProcessId::is_ancestor);
    let mut variables = adapters().filter_map(|adapter| adapter.abilities().session_variable);
    Ok(!variables.any(|var| cx.env.get(var).is_some())
        && !cx.store.living()?.iter().any(has_started_us))
}

/// Lists the agents that may be running `maestro` with these arguments, whichever they name.
fn possible_callers(cx: &Context, arguments: &[String]) -> Result<Vec<Agent>> {
    let mut candidates = cx.store.living()?;
    let session = session_in_environment(cx)?;

    if let Some(host) = find_unnamed_host(&candidates, session.as_ref()) {
        candidates.retain(|agent| agent.process == Some(host));
        return Ok(those_running_us(candidates, arguments));
    }

    let Some(session) = session else {
        // A command may clear its environment, but it still descends from its host.
        candidates.retain(|agent| {
            agent.process.is_some_and(ProcessId::is_ancestor) && has_typed(agent, arguments)
        });
        return Ok(candidates);
    };

    // A host that names a subagent in the environment has left no doubt.
    if *session.session() != session.id {
        return Ok(vec![session]);
    }

    candidates.retain(|agent| *agent.session() == session.id);
    let callers = those_running_us(candidates, arguments);
    Ok(if callers.is_empty() {
        vec![session]
    } else {
        callers
    })
}

/// Finds the host that has started this process for an agent whose shell does not name it.
///
/// The environment can still name a session: Gemini CLI passes on the variable of a Claude Code
/// session that has started it. So the host must be younger than that `named` session's.
fn find_unnamed_host(agents: &[Agent], named: Option<&Agent>) -> Option<ProcessId> {
    let mut unnamed: Vec<&Agent> = agents.iter().collect();
    unnamed.retain(|agent| is_unnamed_in_shell(agent) && running_commands(agent).next().is_some());
    unnamed.retain(|agent| agent.process.is_some_and(ProcessId::is_ancestor));

    let innermost = unnamed.into_iter().max_by_key(|agent| start_order(agent))?;
    if let Some(named) = named
        && (named.process == innermost.process || start_order(named) > start_order(innermost))
    {
        return None;
    }
    innermost.process
}

fn is_unnamed_in_shell(agent: &Agent) -> bool {
    let abilities = adapter(agent.host).abilities();
    abilities.session_variable.is_none()
        || (agent.parent.is_some() && abilities.hides_subagents_from_shell)
}

/// A key that is greater for an agent whose host was started inside another's.
pub(crate) fn start_order(agent: &Agent) -> (Option<u64>, Timestamp) {
    (agent.process.map(ProcessId::start_order), agent.started)
}

/// Keeps those of one host's agents whose running commands may have started this process.
fn those_running_us(mut candidates: Vec<Agent>, arguments: &[String]) -> Vec<Agent> {
    if candidates.iter().any(|agent| has_typed(agent, arguments)) {
        candidates.retain(|agent| has_typed(agent, arguments));
    } else {
        // A script runs us, and any command that is running may have started that.
        candidates.retain(|agent| running_commands(agent).next().is_some());
    }
    candidates
}

/// Returns the agent whose id a host has put in the environment.
fn session_in_environment(cx: &Context) -> Result<Option<Agent>> {
    let variables = adapters().filter_map(|adapter| adapter.abilities().session_variable);
    let ids: Vec<&str> = variables.filter_map(|var| cx.env.get(var)).collect();

    // Where one host runs inside another, both variables are set, and the inner session is younger.
    let sessions: Vec<Agent> = cx.store.load_many(&ids)?;
    Ok(sessions.into_iter().max_by_key(start_order))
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
