//! Refusals' ids, and the user's permission for one refused call.

use anyhow::Result;
use maestro_core::{Allowance, Digest, Mark};
use maestro_hosts::{Action, EventKind};

use super::Request;

/// Returns an id that is the same for exactly the same call or prompt, agent and folder.
pub(super) fn refusal_id(request: &Request) -> Option<String> {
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

/// Uses up the allowance for this event, and returns whether there was one.
pub(super) fn take_allowance(request: &Request) -> Result<bool> {
    // A patch that is sent through the shell comes a second time, as part of that call.
    if let Some(outer_id) = &request.event.outer_call {
        let outer_call = request
            .agent
            .calls
            .iter()
            .find(|call| call.id().as_ref() == Some(outer_id));
        if outer_call.is_some_and(|call| call.marks.contains(&Mark::Allowed)) {
            return Ok(true);
        }
    }

    let store = &request.cx.store;
    let Some(id) = refusal_id(request) else {
        return Ok(false);
    };
    if store.load::<Allowance>(&id)?.is_none() {
        return Ok(false);
    }

    // Read again under the lock: a parallel call may have used it.
    let locked = store.lock()?;
    let is_unused = locked.load::<Allowance>(&id)?.is_some();
    locked.remove::<Allowance>(&id)?;
    Ok(is_unused)
}
