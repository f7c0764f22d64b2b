//! `neighbour_check`: what a call shares with other agents outside the checkout.

use anyhow::Result;
use maestro_core::Mark;
use maestro_protocol::chain::{Outcome, Request};

use crate::state::PreTool;

/// An address in these programs' arguments is only text.
const NON_NETWORK_PROGRAMS: [&str; 10] = [
    "cat", "cd", "echo", "gh", "git", "grep", "maestro", "printf", "rg", "sed",
];

pub(crate) fn check(state: &mut PreTool, request: &Request) -> Result<Outcome> {
    let Request {
        cx, agent, event, ..
    } = request;
    let mut outcome = Outcome::pass();

    // A shell command's temporary files are for the guard, which also finds a line to run instead.
    for edit in event.edits() {
        if !maestro_guard::is_temporary(cx, &edit.path) {
            continue;
        }
        let risk = maestro_guard::find_temporary_risk(cx, agent, &edit.path)?;
        if let Some(reason) = maestro_guard::find_objection(risk.as_slice()) {
            return Ok(Outcome::deny(reason));
        }
        state.assessment.temporary_files.push(edit.path.clone());
    }

    let written = std::mem::take(&mut state.assessment.temporary_files);
    if !written.is_empty() {
        outcome.unless_denied(move |request| {
            maestro_work::claim_temporary_files(request.cx, &request.agent, &written)
        });
    }

    let ports = maestro_work::local_ports_in(addresses(state, request));
    if !ports.is_empty()
        && let Some(notice) = maestro_work::explain_foreign_server(cx, agent, &ports)?
    {
        outcome.tell_once(notice.topic, notice.text);
    }
    Ok(outcome)
}

/// Returns the part of a call that may name a server to talk to.
fn addresses<'a>(state: &PreTool, request: &'a Request) -> &'a str {
    let Some(command) = request.event.command() else {
        return request
            .event
            .call()
            .and_then(|call| call.input["url"].as_str())
            .unwrap_or_default();
    };

    let mut programs = state
        .assessment
        .programs
        .iter()
        .filter_map(|words| words.first());
    let may_be_client = |program: &String| {
        program == "curl"
            || program == "wget"
            || (state.assessment.marks.contains(&Mark::Opaque)
                && !NON_NETWORK_PROGRAMS.contains(&program.as_str()))
    };
    if programs.any(may_be_client) {
        command
    } else {
        ""
    }
}
