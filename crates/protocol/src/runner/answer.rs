//! Puts the chain's result and the notices together as an answer.

use maestro_core::command_name;
use maestro_hosts::{Answer, Verdict};

use super::notices::Delivered;
use crate::chain::host_limits::path_hint;
use crate::chain::{ChainResult, NoticeKind, Request};

pub(super) fn build(request: &Request, mut result: ChainResult, delivered: Delivered) -> Answer {
    let mut answer = Answer {
        for_agent: delivered.for_agent,
        for_user: delivered.for_user,
        ..Answer::default()
    };
    if result.is_modified && !result.is_denied() {
        answer.input = request.event.call().map(|call| call.input.clone());
    }

    // Advice to run `maestro` fails if the agent's shell cannot find it.
    let gives_advice = result.refusal.is_some() || delivered.kinds.contains(&NoticeKind::Advice);
    if gives_advice
        && !delivered.kinds.contains(&NoticeKind::PathHint)
        && let Some(hint) = path_hint(request)
    {
        match &mut result.refusal {
            Some(refusal) => refusal.reason += &format!("\n{hint}"),
            None => answer.for_agent.push(hint),
        }
    }

    let env = &request.cx.env;
    for line in answer.for_agent.iter_mut().chain(&mut answer.for_user) {
        *line = command_name::in_advice(env, line).into_owned();
    }
    if let Some(refusal) = &mut result.refusal {
        refusal.name_our_program(env);
    }

    answer.verdict = match result.refusal {
        Some(refusal) if refusal.asks => Some(Verdict::Ask(refusal.message(env))),
        Some(refusal) => Some(Verdict::Deny(refusal.message(env))),
        None => None,
    };
    answer
}
