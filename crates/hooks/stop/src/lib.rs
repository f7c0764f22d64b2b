//! When an agent pauses: note that it waits, and for what.

mod runs;

use anyhow::Result;
use maestro_core::{CallKind, Problem, State, UserCommand};
use maestro_protocol::{Handler, Hook, Invocation, Kind, Outcome, Pause, Rule, Verdict};
use maestro_work::Ending;

pub struct Stop;

impl Handler for Stop {
    const HOOK: Hook = Hook::Stop;
    const RULES: &[Rule<Self>] = &[
        Rule::standard(
            "unread_messages",
            100,
            Invocation::may_hold_turn,
            hold_for_messages,
        ),
        Rule::standard("pending_runs", 90, runs::is_due, runs::hold),
        maestro_protocol::context_warning(),
    ];

    fn commands(invocation: &Invocation) -> (Vec<UserCommand>, Vec<Problem>) {
        invocation.event.stop_commands(invocation.cx)
    }

    fn begin(_: &mut Invocation) -> Result<Self> {
        Ok(Self)
    }

    fn conclude(self, invocation: &mut Invocation, outcome: &mut Outcome) -> Result<bool> {
        if outcome.is_denied() {
            invocation.update(|agent| agent.stops_held += 1);
        }
        if outcome.is_denied() || !invocation.is_first() {
            return Ok(true);
        }
        match invocation.event.kind.clone() {
            Kind::Stop { running } => end_turn(invocation, running.as_deref(), None)?,
            Kind::SubagentStop => {
                maestro_work::end_agent(invocation.cx, &invocation.agent, State::Ended)?
            }
            Kind::Pause(Pause::Interrupt) => end_turn(invocation, None, None)?,
            Kind::Pause(Pause::Failure(cause)) => end_turn(invocation, None, Some(cause))?,
            Kind::Pause(Pause::Permission(call)) => invocation
                .update(move |agent| agent.needs_user = Some(format!("permission for {call}"))),
            Kind::Pause(Pause::Notification {
                message,
                needs_user: true,
            }) => {
                invocation
                    .update(|agent| agent.needs_user = agent.needs_user.take().or(Some(message)));
            }
            _ => {}
        }
        Ok(true)
    }
}

/// The messages go along with the answer, so they hold the turn only once.
fn hold_for_messages(_: &mut Stop, invocation: &mut Invocation) -> Result<Verdict> {
    Ok(match invocation.cx.store.has_messages(&invocation.agent)? {
        true => Verdict::Deny("Before you stop, there is a message for you.".to_owned()),
        false => Verdict::Pass,
    })
}

/// `running` has the background tasks that go on, if the host tells.
fn end_turn(
    invocation: &mut Invocation,
    running: Option<&[String]>,
    needs_user: Option<String>,
) -> Result<()> {
    invocation.sweep_behind()?;
    let all_over = running.is_none_or(<[String]>::is_empty);
    invocation.end_calls(
        |call| all_over || call.kind != CallKind::Background,
        Ending::Unknown,
    )?;
    // An interrupted subagent never says that it has stopped.
    if let Some(running) = running.filter(|_| invocation.agent.has_delegated) {
        for child in invocation.cx.store.present()? {
            if child.parent.as_ref() == Some(&invocation.agent.id)
                && !running.iter().any(|id| id == child.id.as_str())
            {
                maestro_work::end_agent(invocation.cx, &child, State::Ended)?;
            }
        }
    }
    if (invocation.agent.state, &invocation.agent.needs_user) != (State::Idle, &needs_user) {
        invocation.update(|agent| (agent.state, agent.needs_user) = (State::Idle, needs_user));
    }
    Ok(())
}
