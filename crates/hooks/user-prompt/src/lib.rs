//! When a prompt arrives: note the task, and clear up after a turn that was interrupted.

mod filter;

use anyhow::Result;
use maestro_core::{CallKind, Logged, text};
use maestro_protocol::{Handler, Hook, Invocation, Kind, Outcome, Rule, Verdict};
use maestro_work::Ending;

#[derive(Default)]
pub struct UserPrompt {
    task: Option<String>,
}

/// The prompt, if the user typed it.
fn typed(invocation: &Invocation) -> Option<&str> {
    if let Kind::Prompt { text, from_user: true } = &invocation.event.kind { Some(text) } else { None }
}

fn is_typed(invocation: &Invocation) -> bool {
    typed(invocation).is_some()
}

impl Handler for UserPrompt {
    const HOOK: Hook = Hook::UserPrompt;
    const RULES: &[Rule<Self>] = &[
        Rule::standard("task_extraction", 100, is_typed, extract_task),
        Rule::standard("security_filter", 80, is_typed, filter::filter),
        maestro_protocol::context_warning(),
    ];

    fn begin(invocation: &mut Invocation) -> Result<Self> {
        // After Esc, this is the first event that tells us that a call is over.
        invocation.end_calls(|call| call.kind != CallKind::Background, Ending::Unknown)?;
        invocation.sweep_behind()?;
        Ok(Self::default())
    }

    fn conclude(self, invocation: &mut Invocation, outcome: &mut Outcome) -> Result<bool> {
        if outcome.is_denied() || !invocation.is_first() {
            return Ok(true);
        }
        invocation.resume();
        if is_typed(invocation) {
            invocation.update(|agent| (agent.stops_held, agent.delegated) = (0, Vec::new()));
        }
        if let Some(task) = self.task {
            invocation.cx.store.record(&invocation.entry(Logged::Prompt).detail(&task))?;
            invocation.update(|agent| agent.task = task);
        }
        Ok(true)
    }
}

fn extract_task(prompt: &mut UserPrompt, invocation: &mut Invocation) -> Result<Verdict> {
    prompt.task = typed(invocation).map(|text| text::excerpt(text, 160));
    Ok(Verdict::Pass)
}
