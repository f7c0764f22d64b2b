//! Before a tool call: may it go ahead, and what does it hold while it runs?

mod admission;
mod conflicts;
mod locks;
mod writes;

use anyhow::Result;
use maestro_protocol::{Action, Handler, Hook, Invocation, Outcome, Rule};

use crate::writes::Write;

pub struct PreTool {
    /// The files that the call is known to write.
    writes: Vec<Write>,
}

fn may_write(invocation: &Invocation) -> bool {
    matches!(invocation.event.action(), Some(Action::Edit(_) | Action::Shell(_)))
}

impl Handler for PreTool {
    const HOOK: Hook = Hook::PreTool;
    const RULES: &[Rule<Self>] = &[
        Rule::standard("file_lock_check", 100, may_write, locks::check),
        Rule::standard("conflict_detection", 80, may_write, conflicts::detect),
    ];

    fn begin(invocation: &mut Invocation) -> Result<Self> {
        invocation.resume();
        admission::end_earlier_writes(invocation)?;
        Ok(Self { writes: writes::of_edits(invocation) })
    }

    fn conclude(self, invocation: &mut Invocation, outcome: &mut Outcome) -> Result<bool> {
        if outcome.is_denied() || !invocation.is_first() {
            return Ok(true);
        }
        admission::admit(self, invocation, outcome)
    }
}
