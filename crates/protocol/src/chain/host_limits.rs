//! Makes up for what a host cannot do.

use std::collections::BTreeSet;

use maestro_core::{command_name, process, text};
use maestro_hosts::{Adapter, ToolCall};

use super::{ChainResult, NoticeKind, Outcome, Refusal, Request};

const CANNOT_ASK: &str =
    "\nThis needs the user's approval, which this host cannot ask for: ask them yourself.";

/// Turns an ask or a new input into a deny, where the host would otherwise just run the call.
pub(super) fn fit_to_host(request: &Request, result: &mut ChainResult) {
    let abilities = request.host().abilities();
    let Some(call) = request.event.call() else {
        return;
    };

    if let Some(refusal) = &mut result.refusal {
        if refusal.asks && !request.host().can_ask(&request.event) {
            refusal.asks = false;
            refusal.reason.push_str(CANNOT_ASK);
        }
    } else if result.is_modified && !abilities.can_rewrite {
        // If this cannot be noted, the corrected call is merely judged afresh.
        if let Ok(locked) = request.cx.store.lock() {
            let _ = locked.mark_once(&request.agent.id, &correction_topic(request, call));
        }
        result.refusal = Some(Refusal {
            rule: "rewrite".to_owned(),
            reason: format!(
                "This call has to be changed. Make it again, exactly so:\n{}",
                request.host().spell_out(call)
            ),
            instead: None,
            asks: false,
            id: None,
            objections: BTreeSet::new(),
        });
    }
}

/// Whether this call is one that [`fit_to_host`] told the agent to make.
pub(super) fn is_corrected_call(request: &Request) -> bool {
    let Some(call) = request.event.call() else {
        return false;
    };
    if request.host().abilities().can_rewrite {
        return false;
    }
    // If the store cannot tell, the agent is asked to correct the call once more.
    request
        .cx
        .store
        .is_marked(&request.agent.id, &correction_topic(request, call))
        .unwrap_or(false)
}

fn correction_topic(request: &Request, call: &ToolCall) -> String {
    format!("correct {}", request.host().spell_out(call))
}

/// Returns a sentence with the full path of `maestro`, if the agent's shell may not find ours.
pub(crate) fn path_hint(request: &Request) -> Option<String> {
    if let Some(path) = command_name::needed_path(&request.cx.env) {
        return Some(format!(
            "`maestro` on your PATH is another program. For these hooks' commands, run {path}"
        ));
    }
    let abilities = request.host().abilities();
    let is_on_path = || abilities.keeps_path && request.cx.env.find_program("maestro").is_some();
    if abilities.puts_plugin_on_path || is_on_path() {
        return None;
    }
    let path = process::maestro_path().ok()?;
    let word = text::plain(&text::quote(&path.to_string_lossy()));
    Some(format!("If `maestro` is not on your PATH, it is {word}"))
}

impl Outcome {
    /// Tells the agent once where `maestro` is, if its shell may not find that.
    pub fn tell_maestro_path(&mut self, request: &Request) {
        if let Some(hint) = path_hint(request) {
            self.add_notice(NoticeKind::PathHint, Some(hint.clone()), hint);
        }
    }
}
