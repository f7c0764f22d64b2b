//! Refusals' ids, and the user's leave to let one refused call through.

use anyhow::Result;
use maestro_core::{Allowance, Digest};

use crate::{Action, Invocation, Kind};

impl Invocation {
    /// The same for exactly the same call or prompt from the same agent and folder.
    pub(crate) fn refusal_id(&self) -> Option<String> {
        let subject = match &self.event.kind {
            // A command's description is reworded on every try.
            Kind::PreTool(call) => match &call.action {
                Action::Shell(command) => command.clone(),
                _ => format!("{} {}", call.name, call.input),
            },
            Kind::Prompt { text, .. } => text.clone(),
            _ => return None,
        };
        let place = self.event.cwd.as_os_str().as_encoded_bytes();
        Some(
            Digest::of_parts(&[self.agent.id.as_str().as_bytes(), place, subject.as_bytes()])
                .short()
                .to_owned(),
        )
    }

    /// Uses up the allowance for this event, if there is one.
    pub(crate) fn take_allowance(&self) -> Result<bool> {
        // A patch that is sent through the shell comes a second time, as part of that call.
        let outer = self
            .agent
            .calls
            .iter()
            .find(|call| Some(&call.id) == self.event.outer_call.as_ref());
        if outer.is_some_and(|outer| outer.marks.contains(&maestro_core::Mark::Allowed)) {
            return Ok(true);
        }
        let Some(id) = self.refusal_id() else {
            return Ok(false);
        };
        if self.cx.store.load::<Allowance>(&id)?.is_none() {
            return Ok(false);
        }
        let locked = self.cx.store.lock()?;
        let found = locked.load::<Allowance>(&id)?.is_some();
        locked.remove::<Allowance>(&id)?;
        Ok(found)
    }
}
