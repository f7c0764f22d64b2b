//! `failure_explanation`: tells an agent when a command has failed because of another's work.

use anyhow::Result;
use maestro_core::{Call, Digest, Mark, Timestamp, text};
use maestro_hosts::EventKind;
use maestro_protocol::chain::{Outcome, Request};
use maestro_work::{Suspect, find_suspect, line_in_view, own_branch_name, shows_failure};

const PASSES_KEPT: usize = 6;
/// A longer command is not spelled out again.
const MAX_COMMAND_SHOWN: usize = 400;

fn find_call(request: &Request) -> Option<&Call> {
    let id = &request.event.call()?.id;
    request.agent.calls.iter().find(|call| call.id() == *id)
}

pub(crate) fn applies(request: &Request) -> bool {
    // Only a program that we do not know can be a build or a test.
    let is_opaque = find_call(request).is_some_and(|call| call.marks.contains(&Mark::Opaque));
    request
        .event
        .command()
        .is_some_and(|command| is_opaque || command.starts_with("git mv "))
}

pub(crate) fn explain(request: &Request) -> Result<Outcome> {
    let Request {
        cx, agent, event, ..
    } = request;
    let mut outcome = Outcome::pass();
    let Some(command) = event.command() else {
        return Ok(outcome);
    };
    let Some(call) = find_call(request) else {
        return Ok(outcome);
    };
    let EventKind::PostTool {
        failed,
        outlives: false,
        ..
    } = &event.kind
    else {
        return Ok(outcome);
    };
    let output = event.command_output();

    if let Some(advice) = advice_on_git(request, &output)? {
        outcome.advise_once(advice.to_owned(), advice.to_owned());
    }
    if command.contains("maestro try") || command.starts_with("git ") || command.starts_with("gh ")
    {
        return Ok(outcome);
    }

    let key = key_of(command);
    if !failed && !shows_failure(&output) {
        let now = Timestamp::now();
        outcome.update_agent(move |agent| {
            agent.passed.retain(|(other, _)| *other != key);
            agent.passed.insert(0, (key, now));
            agent.passed.truncate(PASSES_KEPT);
        });
        return Ok(outcome);
    }

    // A command that has itself edited a file may have broken it, so its last pass proves nothing.
    let last_passed = match agent.passed.iter().find(|(other, _)| *other == key) {
        Some((_, time)) if call.files.is_empty() => Some(*time),
        _ => None,
    };
    if let Some(suspect) = find_suspect(cx, agent, command, &output, last_passed)? {
        let topic = format!("failure {} {}", suspect.agent.id, suspect.since.0);
        outcome.advise_once(topic, describe(&suspect, command));
    }
    Ok(outcome)
}

/// Says how to go on after an error of git's that comes from sharing the checkout.
fn advice_on_git(request: &Request, output: &str) -> Result<Option<&'static str>> {
    let cx = request.cx;
    if output.contains("would be overwritten by merge") && cx.store.roster()?.named > 1 {
        return Ok(Some(
            "Do not stash for this: `maestro sync` pulls under everyone's uncommitted lines.",
        ));
    }

    let is_unknown_file =
        output.contains("not under version control") || output.contains("did not match any file");
    if is_unknown_file && own_branch_name(cx, &request.agent)?.is_some() {
        return Ok(Some(
            "Git here does not know the files that only your branch has. Use plain `mv` or \
             `rm`, and then `maestro commit`. To get one back as you committed it, use \
             `maestro discard --keep-committed PATH`, or `maestro restore --last` if it has vanished.",
        ));
    }
    Ok(None)
}

/// The same command with another `| tail` is the same command.
fn key_of(command: &str) -> String {
    let program = command.split(" | ").next().unwrap_or_default();
    Digest::of(program.replace("2>&1", "").trim().as_bytes())
        .short()
        .to_owned()
}

fn describe(suspect: &Suspect, command: &str) -> String {
    let label = suspect.agent.label();
    let file = text::plain(&suspect.file);
    let finding = if suspect.is_named {
        format!("This failure is in {file}, where {label} has uncommitted work.")
    } else {
        format!("This passed before, and only others have edited since: last {label}, in {file}.")
    };

    let shown = if command.len() > MAX_COMMAND_SHOWN {
        "COMMAND"
    } else {
        command
    };
    format!(
        "{finding} That work may be half done: do not fix or revert it. To run this on your \
         lines alone:\n\
         {}",
        text::plain_lines(&line_in_view(shown, ""))
    )
}
