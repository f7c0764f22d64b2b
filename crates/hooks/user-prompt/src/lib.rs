//! When a prompt arrives: note the task, and clear up after a turn that was interrupted.

mod filter;
mod planning;
mod task;

use anyhow::Result;
use maestro_core::{EntryKind, Plan, Role, Timestamp, runs, text};
use maestro_hosts::{Adapter, Hook};
use maestro_protocol::chain::{ChainResult, Conclusion, Handler, Outcome, Request, Rule};
use maestro_protocol::{calls, context_use};
use maestro_work::CallEnd;

pub use self::planning::{plan_for, plan_in};

/// After this long, an agent may well have moved on from an issue.
const TICKET_LIFETIME: std::time::Duration = std::time::Duration::from_secs(3 * 60 * 60);

/// What the rules have read from the prompt. It is acted on only if the prompt passes.
#[derive(Default)]
pub struct UserPrompt {
    task: Option<String>,
    plan: Option<Plan>,
}

impl Handler for UserPrompt {
    const HOOK: Hook = Hook::UserPrompt;

    fn rules() -> Vec<Rule<Self>> {
        vec![
            Rule::with_state("task_extraction", 100, is_from_user, extract_task),
            Rule::with_state("agent_assignment", 90, is_from_user, make_plan)
                .only_for(Role::Orchestrator),
            Rule::new("security_filter", 80, is_from_user, filter::filter),
            Rule::new("same_issue", 70, is_from_user, find_same_issue).on_unless_disabled(),
            context_use::rule(),
        ]
    }

    fn begin(request: &Request) -> Result<(Self, Outcome)> {
        // After Esc, this can be the first event that tells us that a call is over.
        let mut outcome = Outcome::pass();
        if !request.host().abilities().reports_every_call {
            outcome =
                calls::end_calls_where(request, |call| !call.is_background(), CallEnd::Unknown);
        }
        if let Some(warning) = maestro_work::take_unsaved_warning(request.cx)? {
            outcome.tell_user(warning);
        }
        calls::sweep_between_turns(request)?;
        Ok((Self::default(), outcome))
    }

    fn conclude(
        self,
        request: &Request,
        result: &mut ChainResult,
        outcome: &mut Outcome,
    ) -> Result<Conclusion> {
        if result.is_denied() {
            return Ok(Conclusion::Done);
        }
        if let Some(plan) = &self.plan {
            outcome.merge(start_run(request, plan));
        }
        if request.is_repeat {
            return Ok(Conclusion::Done);
        }

        outcome.mark_working(&request.agent);
        if is_from_user(request) {
            outcome.update_agent(|agent| {
                agent.stops_held = 0;
                agent.delegated.clear();
            });
        }
        if let Some(task) = self.task {
            request
                .cx
                .store
                .record(&request.entry(EntryKind::Prompt).detail(&task))?;
            if task::replaces_label(&task, &request.agent.task) {
                outcome.update_agent(|agent| agent.task = task);
            }
        }
        Ok(Conclusion::Done)
    }
}

fn is_from_user(request: &Request) -> bool {
    request.event.user_prompt().is_some()
}

fn extract_task(state: &mut UserPrompt, request: &Request) -> Result<Outcome> {
    state.task = request
        .event
        .user_prompt()
        .map(|prompt| text::excerpt(prompt, 160));
    Ok(Outcome::pass())
}

/// Remembers the issues that a prompt hands out, and says if another agent has one of them.
fn find_same_issue(request: &Request) -> Result<Outcome> {
    let mut outcome = Outcome::pass();
    let tickets = maestro_work::tickets_in(request.event.user_prompt().unwrap_or_default());
    if tickets.is_empty() {
        return Ok(outcome);
    }

    for other in request.cx.store.living()? {
        if other.session() == request.agent.session() || !request.cx.is_near(&other) {
            continue;
        }
        let is_shared = |(ticket, given): &&(String, Timestamp)| {
            tickets.contains(ticket) && given.is_recent(TICKET_LIFETIME)
        };
        for (ticket, _) in other.tickets.iter().filter(is_shared) {
            let text = format!(
                "{} has been given {ticket} too. Before you do the same work twice, tell your \
                 user, or ask with `maestro send {} \"...\"`.",
                other.label(),
                other.name
            );
            outcome.advise_once(format!("issue {ticket} {}", other.id), text);
        }
    }

    let given = tickets
        .into_iter()
        .map(|ticket| (ticket, Timestamp::now()))
        .collect();
    outcome.update_agent(|agent| agent.tickets = given);
    Ok(outcome)
}

fn make_plan(state: &mut UserPrompt, request: &Request) -> Result<Outcome> {
    // With both plugins loaded, it may be the other one's hook that refuses the prompt.
    if let Some(prompt) = request.event.user_prompt()
        && !(request.is_repeat && filter::may_refuse(request.cx, prompt))
    {
        state.plan = plan_for(request.cx, prompt, &request.agent.folder);
    }
    Ok(Outcome::pass())
}

/// Starts the plan's run, and tells both the agent and its user how that went.
fn start_run(request: &Request, plan: &Plan) -> Outcome {
    let Request { cx, agent, .. } = request;
    let mut outcome = Outcome::pass();
    let id = match runs::start(
        cx,
        plan,
        &agent.folder,
        Some(&agent.id),
        maestro_hosts::find_program,
    ) {
        Ok(run) => run.id(),
        Err(error) => {
            outcome.tell(format!("{error}\nTell the user so."));
            outcome.tell_user(error.to_string());
            return outcome;
        }
    };

    let announcement = format!(
        "Started the run {id}. `maestro run cancel {id}` stops it.\n{}",
        plan.outline()
    );
    let first = &plan.tasks[0].id;
    let mut instructions = format!(
        "Do not do these tasks yourself: run `maestro run wait {id}`. In a tool call, \
         {{{{{first}}}}} is {first}'s answer and workers/{first}/out/ its folder."
    );
    if plan.tasks.iter().any(|task| task.writes) {
        instructions += &format!(" Then `maestro run land {id}` merges their changes.");
    }

    outcome.advise(format!("{announcement}\n{instructions}"));
    outcome.tell_user(announcement);
    outcome
}
