//! `message_sending`: a file written to a messages folder is a message.

use std::path::PathBuf;

use anyhow::Result;
use maestro_core::{Mark, RepoFile, fs};
use maestro_protocol::{Invocation, Kind, Verdict};
use maestro_work::Change;

use crate::PostTool;

fn sends_by_shell(invocation: &Invocation) -> bool {
    let mut marks = invocation.agent.calls.iter().flat_map(|call| &call.marks);
    let names_folder = |command: &str| {
        RepoFile::MESSAGE_FOLDERS
            .iter()
            .any(|folder| command.contains(folder))
    };
    invocation.event.command().is_some_and(|command| {
        names_folder(command) || marks.any(|mark| matches!(mark, Mark::Runs(run) if run == "send"))
    })
}

pub(crate) fn may_send(invocation: &Invocation) -> bool {
    let edits = invocation
        .event
        .edits()
        .iter()
        .any(|edit| RepoFile::is_message(&edit.path));
    edits && matches!(invocation.event.kind, Kind::PostTool { failed: false, .. })
        || sends_by_shell(invocation)
}

pub(crate) fn send(_: &mut PostTool, invocation: &mut Invocation) -> Result<Verdict> {
    let cx = invocation.cx;
    let edits = invocation
        .event
        .edits()
        .iter()
        .filter(|edit| RepoFile::is_message(&edit.path));
    let written = |change: &Change| {
        if let Change::Write(text) = change {
            Some(text.clone())
        } else {
            None
        }
    };
    let mut files: Vec<(PathBuf, Option<String>)> = edits
        .map(|edit| (edit.path.clone(), written(&edit.change)))
        .collect();
    if sends_by_shell(invocation) {
        for root in [
            &cx.checkout.root,
            &invocation.event.cwd,
            &invocation.agent.folder,
        ] {
            for folder in RepoFile::MESSAGE_FOLDERS {
                let listed = fs::list(&root.join(folder))?.into_iter();
                files.extend(
                    listed
                        .filter(|path| path.extension().is_some_and(|end| end == "json"))
                        .map(|path| (path, None)),
                );
            }
        }
    }
    for (path, written) in files {
        maestro_work::post(cx, &invocation.agent, &path, written.as_deref())?
            .into_iter()
            .for_each(|text| invocation.tell(text));
    }
    Ok(Verdict::Pass)
}
