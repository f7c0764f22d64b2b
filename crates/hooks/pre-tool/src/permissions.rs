//! `permission_validation`: where a call writes.

use std::path::{Path, PathBuf};

use anyhow::Result;
use maestro_core::{Checkout, Mark, WorkspaceOnly, text};
use maestro_protocol::{Invocation, Verdict};

use crate::{PreTool, places};

pub(crate) fn validate(call: &mut PreTool, invocation: &mut Invocation) -> Result<Verdict> {
    let cx = invocation.cx;
    let mut questions = Vec::new();
    for mark in &call.marks {
        if let Mark::Runs(command) = mark
            && ["trust", "allow", "install", "uninstall"].contains(&command.as_str())
        {
            questions.push(format!(
                "`maestro {command}` is the user's decision, and an agent is about to run it."
            ));
        }
    }
    for path in &call.targets {
        let shown = text::path(
            path.strip_prefix(&invocation.agent.checkout)
                .unwrap_or(path),
        );
        if cx.config.settings.sensitive_file_warning && places::is_sensitive(path) {
            let warning = format!(
                "{shown} is a sensitive file. Keep its secrets out of commits, logs and replies."
            );
            invocation.tell_once(format!("sensitive {shown}"), warning);
        }
        match trespass(invocation, path)? {
            Some(Trespass::Forbidden) => {
                return Ok(Verdict::Deny(format!(
                    "{shown} is outside this checkout, and security.workspace_only forbids writing there. Work inside {}.",
                    text::path(&invocation.agent.checkout)
                )));
            }
            _ if places::is_ours(cx, path) => {
                questions.push(format!("{shown} is Maestro's own configuration or state."))
            }
            Some(Trespass::Unapproved(folder, place))
                if !call.marks.contains(&Mark::Approves(folder.clone())) =>
            {
                questions.push(format!(
                    "{shown} is {place}. Approving covers {} for this session.",
                    text::path(&folder)
                ));
                call.marks.push(Mark::Approves(folder));
            }
            _ => {}
        }
    }
    questions.truncate(4);
    Ok(if questions.is_empty() {
        Verdict::Pass
    } else {
        Verdict::Ask(questions.join("\n"))
    })
}

enum Trespass {
    Forbidden,
    /// The folder to approve, and what kind of place it is.
    Unapproved(PathBuf, &'static str),
}

fn trespass(invocation: &Invocation, path: &Path) -> Result<Option<Trespass>> {
    let (cx, agent) = (invocation.cx, &invocation.agent);
    if path.starts_with(&agent.checkout) || places::is_exempt(cx, path) {
        return Ok(None);
    }
    if cx
        .checkout
        .locate(path)
        .is_some_and(|file| file.is_run_output())
        || maestro_core::RepoFile::is_message(path)
    {
        return Ok(None);
    }
    let own = Checkout::discover(&agent.checkout);
    let sibling =
        Checkout::around(path).filter(|other| own.is_repository() && other.shares_store_with(&own));
    let (folder, place) = match (sibling, cx.config.settings.workspace_only) {
        // The project around the submodule in which the agent started.
        (Some(other), _) if !other.is_linked() && !own.is_linked() => return Ok(None),
        (_, WorkspaceOnly::Deny) => return Ok(Some(Trespass::Forbidden)),
        (Some(other), _) if own.is_linked() => (
            other.root,
            "in another checkout of this repository, not in this agent's own",
        ),
        (None, WorkspaceOnly::Ask) if invocation.event.command().is_none() => (
            path.parent().unwrap_or(path).to_owned(),
            "outside this checkout",
        ),
        _ => return Ok(None),
    };
    Ok((!maestro_work::is_approved(cx, agent, path)?)
        .then_some(Trespass::Unapproved(folder, place)))
}
