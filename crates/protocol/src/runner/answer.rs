//! Puts the chain's result and the notices together as an answer.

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

    answer.verdict = match result.refusal {
        Some(refusal) if refusal.asks => Some(Verdict::Ask(refusal.message())),
        Some(refusal) => Some(Verdict::Deny(refusal.message())),
        None => None,
    };
    answer
}
