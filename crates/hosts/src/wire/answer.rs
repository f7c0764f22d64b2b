//! From a decision to the host's JSON.

use serde_json::{Map, Value, json};

use crate::{Event, Kind, Refusal};

/// What a hook answers. With nothing set it passes, and prints nothing: an `allow` would skip the
/// user's own permission prompt.
#[derive(Debug, Default)]
pub(crate) struct Decision {
    pub(crate) refusal: Option<Refusal>,
    /// Replaces the tool's input.
    pub(crate) input: Option<Value>,
    pub(crate) for_agent: String,
    pub(crate) for_user: String,
}

pub(crate) fn render(event: &Event, decision: Decision) -> Option<Value> {
    let Decision {
        refusal,
        input,
        mut for_agent,
        for_user,
    } = decision;
    let (mut answer, mut specific) = (Map::new(), Map::new());
    let mut refusal = refusal;
    if let Some(hint) =
        super::whereabouts(event.host).filter(|hint| !for_agent.contains(hint.as_str()))
    {
        match &mut refusal {
            Some(refusal) => refusal.reason.extend(["\n", &hint]),
            None if for_agent.contains("`maestro ") => for_agent.extend(["\n", &hint]),
            None => {}
        }
    }
    match (&event.kind, refusal) {
        // There, a block would take the place of the tool's result.
        (Kind::PostTool { .. }, Some(refusal)) if event.host == maestro_core::Host::Codex => {
            for_agent = format!("{}\n{for_agent}", refusal.message())
        }
        (Kind::PreTool(_), Some(refusal)) => {
            specific.insert(
                "permissionDecision".into(),
                json!(if refusal.asks { "ask" } else { "deny" }),
            );
            specific.insert("permissionDecisionReason".into(), refusal.message().into());
        }
        (_, Some(refusal)) => {
            let reason = [refusal.message(), std::mem::take(&mut for_agent)].join("\n");
            answer.extend([
                ("decision".into(), json!("block")),
                ("reason".into(), reason.trim_end().into()),
            ]);
        }
        (_, None) => {}
    }
    specific.extend(input.map(|input| ("updatedInput".into(), input)));
    specific
        .extend((!for_agent.is_empty()).then(|| ("additionalContext".into(), for_agent.into())));
    if !specific.is_empty() {
        specific.insert("hookEventName".into(), event.name.clone().into());
        answer.insert("hookSpecificOutput".into(), specific.into());
    }
    answer.extend((!for_user.is_empty()).then(|| ("systemMessage".into(), for_user.into())));
    (!answer.is_empty()).then(|| answer.into())
}
