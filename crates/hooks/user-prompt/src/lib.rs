//! When a prompt arrives: note the task, and clear up after a turn that was interrupted.

mod filter;
mod planning;

use anyhow::Result;
use maestro_core::{CallKind, Logged, Plan, Role, Run, text};
use maestro_protocol::{Handler, Hook, Invocation, Kind, Outcome, Rule, Verdict};
use maestro_work::Ending;

pub use crate::planning::{plan_for, plan_in};

#[derive(Default)]
pub struct UserPrompt {
    task: Option<String>,
    plan: Option<Plan>,
}

/// The prompt, if the user typed it.
fn typed(invocation: &Invocation) -> Option<&str> {
    if let Kind::Prompt {
        text,
        from_user: true,
    } = &invocation.event.kind
    {
        Some(text)
    } else {
        None
    }
}

fn is_typed(invocation: &Invocation) -> bool {
    typed(invocation).is_some()
}

impl Handler for UserPrompt {
    const HOOK: Hook = Hook::UserPrompt;
    const RULES: &[Rule<Self>] = &[
        Rule::standard("task_extraction", 100, is_typed, extract_task),
        Rule::standard("agent_assignment", 90, is_typed, assign).only_for(Role::Orchestrator),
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
        if let Some(plan) = self.plan.as_ref().filter(|_| !outcome.is_denied()) {
            start(invocation, plan);
        }
        if outcome.is_denied() || !invocation.is_first() {
            return Ok(true);
        }
        invocation.resume();
        if is_typed(invocation) {
            invocation.update(|agent| (agent.stops_held, agent.delegated) = (0, Vec::new()));
        }
        if let Some(task) = self.task {
            invocation
                .cx
                .store
                .record(&invocation.entry(Logged::Prompt).detail(&task))?;
            invocation.update(|agent| agent.task = task);
        }
        Ok(true)
    }
}

fn extract_task(prompt: &mut UserPrompt, invocation: &mut Invocation) -> Result<Verdict> {
    prompt.task = typed(invocation).map(|text| text::excerpt(text, 160));
    Ok(Verdict::Pass)
}

fn assign(prompt: &mut UserPrompt, invocation: &mut Invocation) -> Result<Verdict> {
    prompt.plan =
        typed(invocation).and_then(|text| plan_for(invocation.cx, text, &invocation.agent.folder));
    Ok(Verdict::Pass)
}

fn start(invocation: &mut Invocation, plan: &Plan) {
    let (for_user, for_agent) = match Run::start(
        invocation.cx,
        plan,
        &invocation.agent.folder,
        Some(&invocation.agent.id),
    ) {
        Ok(Run { id, .. }) => {
            let first = &plan.tasks[0].id;
            let land = if plan.tasks.iter().any(|task| task.writes) {
                format!(" Then `maestro run land {id}` merges their changes.")
            } else {
                String::new()
            };
            (
                format!(
                    "Started the run {id}. `maestro run cancel {id}` stops it.\n{}",
                    plan.outline()
                ),
                format!(
                    "Do not do these tasks yourself: run `maestro run wait {id}`. In a tool call, {{{{{first}}}}} is {first}'s answer and workers/{first}/out/ its folder.{land}"
                ),
            )
        }
        Err(error) => (error.to_string(), "Tell the user so.".to_owned()),
    };
    invocation.tell(format!("{for_user}\n{for_agent}"));
    invocation.tell_user(for_user);
}
