//! Before a tool call: may it go ahead, and what does it hold while it runs?

mod admission;
#[path = "../../../guard/src/assess/mod.rs"]
mod command;
mod conflicts;
#[path = "../../../guard/src/decide/mod.rs"]
mod guard;
mod locks;
mod permissions;
#[path = "../../../guard/src/places.rs"]
mod places;
mod resources;
mod runs;
mod writes;

use anyhow::Result;
use maestro_core::Mark;
use maestro_protocol::{Action, Handler, Hook, Invocation, Outcome, Rule};

pub use crate::command::{Reading, read_command};
use crate::guard::Stake;
use crate::writes::Write;

#[derive(Default)]
pub struct PreTool {
    /// The files that the call is known to write.
    writes: Vec<Write>,
    /// Every path that it writes or removes, also where we keep no track.
    targets: Vec<std::path::PathBuf>,
    /// What a shell command puts at risk.
    stakes: Vec<Stake>,
    /// The programs that it runs, each with its arguments.
    programs: Vec<String>,
    /// One of those is a git command that changes something.
    uses_git: bool,
    marks: Vec<Mark>,
    /// It counts toward `max_concurrent_operations`.
    takes_slot: bool,
}

fn may_write(invocation: &Invocation) -> bool {
    matches!(
        invocation.event.action(),
        Some(Action::Edit(_) | Action::Shell(_))
    )
}

fn is_command(invocation: &Invocation) -> bool {
    invocation.event.command().is_some()
}

fn is_operation(invocation: &Invocation) -> bool {
    invocation
        .event
        .call()
        .is_some_and(|call| !call.is_read_only())
}

impl Handler for PreTool {
    const HOOK: Hook = Hook::PreTool;
    const RULES: &[Rule<Self>] = &[
        Rule::standard("run_outputs", 130, runs::conducts, runs::outputs).always(),
        Rule::standard(
            "read_only_worker",
            120,
            runs::is_reading_worker,
            runs::confine,
        )
        .always(),
        Rule::standard("shared_work_guard", 110, is_command, guard::shared_work).always(),
        Rule::standard("file_lock_check", 100, may_write, locks::check),
        Rule::standard("resource_allocation", 90, is_operation, resources::allocate),
        Rule::standard("conflict_detection", 80, may_write, conflicts::detect),
        Rule::standard("loss_guard", 75, is_command, guard::losses).always(),
        Rule::standard(
            "permission_validation",
            70,
            may_write,
            permissions::validate,
        ),
    ];

    fn begin(invocation: &mut Invocation) -> Result<Self> {
        invocation.resume();
        admission::end_earlier_writes(invocation)?;
        if is_command(invocation) {
            return Ok(command::prepare(invocation));
        }
        let targets = invocation
            .event
            .edits()
            .iter()
            .map(|edit| edit.path.clone())
            .collect();
        Ok(Self {
            writes: writes::of_edits(invocation),
            targets,
            ..Self::default()
        })
    }

    fn conclude(self, invocation: &mut Invocation, outcome: &mut Outcome) -> Result<bool> {
        if outcome.is_denied() || !invocation.is_first() {
            return Ok(true);
        }
        if self
            .programs
            .iter()
            .any(|program| program.starts_with("maestro "))
        {
            invocation.say_where_maestro_is();
        }
        admission::admit(self, invocation, outcome)
    }
}
