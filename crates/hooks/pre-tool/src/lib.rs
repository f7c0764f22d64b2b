//! Before a tool call: may it go ahead, and what does it lock while it runs?

mod admission;
mod conflicts;
mod locks;
mod neighbours;
mod permissions;
mod released;
mod resources;
mod runs;
mod shell_guard;
mod state;
mod writes;

use anyhow::Result;

use maestro_core::text;
use maestro_hosts::{Action, Hook};
use maestro_protocol::chain::{ChainResult, Conclusion, Handler, Outcome, Request, Rule};

pub use self::released::*;
pub use self::state::PreTool;
use self::writes::Write;

impl Handler for PreTool {
    const HOOK: Hook = Hook::PreTool;

    fn rules() -> Vec<Rule<Self>> {
        vec![
            Rule::with_state(
                "run_outputs",
                130,
                runs::is_conductor,
                runs::resolve_outputs,
            )
            .on_unless_disabled(),
            Rule::with_state(
                "read_only_worker",
                120,
                runs::is_read_only_worker,
                runs::confine,
            )
            .on_unless_disabled(),
            Rule::with_state(
                "shared_work_guard",
                110,
                is_command,
                shell_guard::shared_work,
            )
            .on_unless_disabled(),
            Rule::with_state("neighbour_check", 105, has_call, neighbours::check)
                .on_unless_disabled(),
            Rule::with_state("file_lock_check", 100, may_write, locks::check),
            Rule::with_state(
                "resource_allocation",
                90,
                may_change_anything,
                resources::allocate,
            ),
            Rule::with_state("conflict_detection", 80, may_write, conflicts::detect),
            Rule::with_state("loss_guard", 75, is_command, shell_guard::losses)
                .on_unless_disabled(),
            Rule::with_state(
                "permission_validation",
                70,
                may_write,
                permissions::validate,
            ),
        ]
    }

    fn begin(request: &Request) -> Result<(Self, Outcome)> {
        let mut outcome = admission::end_earlier_writes(request);
        outcome.mark_working(&request.agent);
        if let Some(model) = request.event.model()
            && request.agent.model.as_deref() != Some(model)
        {
            let model = model.to_owned();
            outcome.update_agent(|agent| agent.model = Some(model));
        }

        let mut assessment = match request.event.command() {
            Some(command) => shell_guard::assess_command(request, command, &mut outcome),
            None => writes::assess_edits(request),
        };
        let writes = Write::take_all(&mut assessment);
        Ok((
            Self {
                assessment,
                writes,
                takes_slot: false,
            },
            outcome,
        ))
    }

    fn conclude(
        self,
        request: &Request,
        result: &mut ChainResult,
        outcome: &mut Outcome,
    ) -> Result<Conclusion> {
        if result.is_denied() || request.is_repeat {
            return Ok(Conclusion::Done);
        }

        let is_maestro_command = |words: &Vec<String>| words.len() > 1 && words[0] == "maestro";
        if self.assessment.programs.iter().any(is_maestro_command) {
            outcome.tell_maestro_path(request);
        }
        let saved = &self.assessment.saved_ignored;
        if !saved.is_empty() {
            // Another checkout's files have absolute names, and that checkout may go as a whole.
            let remedy = if saved.iter().any(|name| name.starts_with('/')) {
                "`maestro history` lists them"
            } else {
                "`maestro restore PATH` brings one back"
            };
            outcome.tell_user(format!(
                "{} is about to remove ignored files: {}. They are saved, and {remedy}.",
                request.agent.name,
                text::list(saved, 6)
            ));
        }

        admission::admit(self, request, result, outcome)
    }
}

fn may_write(request: &Request) -> bool {
    matches!(
        request.event.action(),
        Some(Action::Edit(_) | Action::Shell(_))
    )
}

fn has_call(request: &Request) -> bool {
    request.event.call().is_some()
}

fn is_command(request: &Request) -> bool {
    request.event.command().is_some()
}

fn may_change_anything(request: &Request) -> bool {
    request
        .event
        .call()
        .is_some_and(|call| !call.is_read_only())
}
