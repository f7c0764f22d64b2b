//! When an agent pauses: note that it waits, and for what.

mod runs;

use anyhow::Result;
use maestro_commands::CommandList;
use maestro_core::State;
use maestro_hosts::{EventKind, Hook, Pause};
use maestro_protocol::chain::{ChainResult, Conclusion, Handler, Outcome, Request, Rule};
use maestro_protocol::{calls, context_use};
use maestro_work::CallEnd;

pub struct Stop;

impl Handler for Stop {
    const HOOK: Hook = Hook::Stop;

    fn rules() -> Vec<Rule<Self>> {
        vec![
            Rule::new(
                "unread_messages",
                100,
                Request::may_hold_turn,
                hold_for_messages,
            ),
            Rule::new("pending_runs", 90, runs::applies, runs::hold_for_runs),
            context_use::rule(),
        ]
    }

    fn begin(_: &Request) -> Result<(Self, Outcome)> {
        Ok((Self, Outcome::pass()))
    }

    fn commands(request: &Request) -> CommandList {
        CommandList::with_host_files(request.cx, &[request.event.host])
    }

    fn conclude(
        self,
        request: &Request,
        result: &mut ChainResult,
        outcome: &mut Outcome,
    ) -> Result<Conclusion> {
        if result.is_denied() {
            outcome.update_agent(|agent| agent.stops_held += 1);
        } else if !request.is_repeat {
            record_pause(request, outcome)?;
        }
        Ok(Conclusion::Done)
    }
}

/// Holds the turn open if a message waits. The answer delivers it, so each holds only once.
fn hold_for_messages(request: &Request) -> Result<Outcome> {
    if request.cx.store.has_messages(&request.agent)? {
        return Ok(Outcome::deny(
            "Before you stop, there is a message for you.",
        ));
    }
    Ok(Outcome::pass())
}

fn record_pause(request: &Request, outcome: &mut Outcome) -> Result<()> {
    match request.event.kind.clone() {
        EventKind::Stop { running } => end_turn(request, outcome, running.as_deref(), None)?,
        EventKind::SubagentStop => {
            maestro_work::end_agent(request.cx, &request.agent, State::Ended)?;
        }
        EventKind::Pause(Pause::Interrupt) => end_turn(request, outcome, None, None)?,
        EventKind::Pause(Pause::Failure(cause)) => end_turn(request, outcome, None, Some(cause))?,
        EventKind::Pause(Pause::Permission(call)) => {
            outcome.update_agent(move |agent| {
                agent.needs_user = Some(format!("permission for {call}"));
            });
        }
        // A permission request has already said more exactly what is needed.
        EventKind::Pause(Pause::Notification {
            message,
            needs_user: true,
        }) => {
            outcome.update_agent(|agent| {
                agent.needs_user.get_or_insert(message);
            });
        }
        _ => {}
    }
    Ok(())
}

/// Ends the agent's calls and subagents, and notes that it is idle.
///
/// `running_tasks` has the ids of the background tasks that go on, if the host tells.
fn end_turn(
    request: &Request,
    outcome: &mut Outcome,
    running_tasks: Option<&[String]>,
    needs_user: Option<String>,
) -> Result<()> {
    let Request { cx, agent, .. } = request;
    calls::sweep_between_turns(request)?;
    let has_running_tasks = running_tasks.is_some_and(|tasks| !tasks.is_empty());
    let is_over = |call: &maestro_core::Call| !has_running_tasks || !call.is_background();
    outcome.merge(calls::end_calls_where(request, is_over, CallEnd::Unknown));

    // An interrupted subagent never says that it has stopped.
    if agent.has_delegated
        && let Some(running_tasks) = running_tasks
    {
        for other in cx.store.present()? {
            let is_running = running_tasks.iter().any(|id| id == other.id.as_str());
            if other.is_child_of(agent) && !is_running {
                maestro_work::end_agent(cx, &other, State::Ended)?;
            }
        }
    }

    if agent.state != State::Idle || agent.needs_user != needs_user {
        outcome.update_agent(|agent| {
            agent.state = State::Idle;
            agent.needs_user = needs_user;
        });
    }
    Ok(())
}
