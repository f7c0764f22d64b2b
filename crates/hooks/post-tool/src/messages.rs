//! `message_sending`: a file written to a messages folder is a message.

use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use anyhow::Result;
use maestro_core::{RepoFile, Timestamp, fs};
use maestro_hosts::{Change, EventKind};
use maestro_protocol::chain::{Outcome, Request};

pub(crate) fn applies(request: &Request) -> bool {
    let has_succeeded = matches!(
        request.event.kind,
        EventKind::PostTool { failed: false, .. }
    );
    let edits_message = request
        .event
        .edits()
        .iter()
        .any(|edit| RepoFile::is_message(&edit.path));
    (has_succeeded && edits_message) || command_may_have_sent(request)
}

/// Whether a shell command names a messages folder, or runs `maestro send`.
fn command_may_have_sent(request: &Request) -> bool {
    let Some(command) = request.event.command() else {
        return false;
    };
    let names_folder = RepoFile::MESSAGE_FOLDERS
        .iter()
        .any(|folder| command.contains(folder));
    let mut marks = request.agent.calls.iter().flat_map(|call| &call.marks);
    names_folder || marks.any(|mark| mark.subcommand() == Some("send"))
}

pub(crate) fn send(request: &Request) -> Result<Outcome> {
    let Request {
        cx, agent, event, ..
    } = request;
    let mut receipts = Vec::new();

    for edit in event
        .edits()
        .iter()
        .filter(|edit| RepoFile::is_message(&edit.path))
    {
        // Another agent may have overwritten the file since, so the call's own text comes first.
        let written = match &edit.change {
            Change::Write(text) => Some(text.as_str()),
            _ => None,
        };
        receipts.extend(maestro_work::post(cx, agent, &edit.path, written)?);
    }
    if command_may_have_sent(request) {
        for path in list_message_files(request)? {
            receipts.extend(maestro_work::post(cx, agent, &path, None)?);
        }
    }

    let mut outcome = Outcome::pass();
    for receipt in receipts {
        outcome.advise(receipt);
    }
    Ok(outcome)
}

fn list_message_files(request: &Request) -> Result<Vec<PathBuf>> {
    let mut files = Vec::new();
    for root in [
        &request.cx.checkout.root,
        &request.event.cwd,
        &request.agent.folder,
    ] {
        for folder in RepoFile::MESSAGE_FOLDERS {
            files.extend(fs::list(&root.join(folder))?);
        }
    }
    files.retain(|path| {
        path.extension()
            .is_some_and(|extension| extension == "json")
            && is_from_running_call(request, path)
    });
    Ok(files)
}

/// Whether a file has come while one of the agent's calls ran. An older one may be the project's.
fn is_from_running_call(request: &Request, path: &Path) -> bool {
    let Ok(metadata) = path.metadata() else {
        return false;
    };

    // Unlike the time of the last write, this one also shows that a file was moved here.
    let changed =
        Timestamp((metadata.ctime() * 1000 + metadata.ctime_nsec() / 1_000_000).unsigned_abs());
    request
        .agent
        .calls
        .iter()
        .any(|call| call.ran_at_file_time(changed))
}
