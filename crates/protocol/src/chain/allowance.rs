//! Refusals' ids, and the user's permission for one refused call.

use std::collections::BTreeSet;

use anyhow::Result;
use maestro_core::{Allowance, Digest, Mark};
use maestro_hosts::{Action, EventKind};

use super::Request;

/// Returns an id that is the same for exactly the same call or prompt, agent and folder.
pub(crate) fn call_id(request: &Request) -> Option<String> {
    let subject = match &request.event.kind {
        EventKind::PreTool(call) => match &call.action {
            // A command's description is reworded on every try, so only the command counts.
            Action::Shell(command) => command.clone(),
            _ => format!("{} {}", call.name, call.input),
        },
        EventKind::Prompt { text, .. } => text.clone(),
        _ => return None,
    };

    let agent = request.agent.id.as_str().as_bytes();
    let folder = request.event.cwd.as_os_str().as_encoded_bytes();
    Some(
        Digest::of_parts(&[agent, folder, subject.as_bytes()])
            .short()
            .to_owned(),
    )
}

/// Returns an id that is the same for the same call and the same objections to it.
pub(super) fn refusal_id(request: &Request, objections: &BTreeSet<String>) -> Option<String> {
    let call = call_id(request)?;
    let mut parts = vec![call.as_bytes()];
    parts.extend(objections.iter().map(String::as_bytes));
    Some(Digest::of_parts(&parts).short().to_owned())
}

/// The allowance that one event has taken out of the store, if any.
#[derive(Default)]
pub(super) struct TakenAllowance(Option<(String, Allowance)>);

impl TakenAllowance {
    /// Whether the user has overruled all of these objections to the event.
    pub(super) fn covers(
        &mut self,
        request: &Request,
        objections: &BTreeSet<String>,
    ) -> Result<bool> {
        if is_part_of_allowed_call(request) {
            return Ok(true);
        }
        if self.0.is_none() {
            self.0 = take_allowance(request)?;
        }

        let Some((_, allowance)) = &self.0 else {
            return Ok(false);
        };
        Ok(allowance
            .objections
            .as_ref()
            .is_none_or(|overruled| overruled.is_superset(objections)))
    }

    /// Puts it back after a denial, so that a further `maestro allow` adds to it.
    pub(super) fn give_back(&mut self, request: &Request) -> Result<()> {
        if let Some((call, allowance)) = self.0.take() {
            request.cx.store.lock()?.save(call, &allowance)?;
        }
        Ok(())
    }
}

/// A patch that is sent through the shell comes a second time, as part of that call.
fn is_part_of_allowed_call(request: &Request) -> bool {
    let Some(outer_id) = &request.event.outer_call else {
        return false;
    };
    let mut calls = request.agent.calls.iter();
    calls.any(|call| call.id().as_ref() == Some(outer_id) && call.marks.contains(&Mark::Allowed))
}

fn take_allowance(request: &Request) -> Result<Option<(String, Allowance)>> {
    let store = &request.cx.store;
    let Some(call) = call_id(request) else {
        return Ok(None);
    };
    if store.load::<Allowance>(&call)?.is_none() {
        return Ok(None);
    }

    // Read again under the lock: a parallel call may have used it.
    let locked = store.lock()?;
    let allowance = locked.load::<Allowance>(&call)?;
    locked.remove::<Allowance>(&call)?;
    Ok(allowance
        .filter(Allowance::is_valid)
        .map(|allowance| (call, allowance)))
}
