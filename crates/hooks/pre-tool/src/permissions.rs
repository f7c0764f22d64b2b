//! `permission_validation`: where a call writes.

use std::path::{Path, PathBuf};

use anyhow::Result;
use maestro_core::{Checkout, Mark, RepoFile, WorkspaceOnly, fs, text};
use maestro_guard::places;
use maestro_hosts::Decision;
use maestro_protocol::chain::{Outcome, Request};

use crate::state::PreTool;

/// Our subcommands that only the user should run.
const USERS_SUBCOMMANDS: [&str; 4] = ["trust", "allow", "install", "uninstall"];

enum Permission {
    Granted,
    Forbidden,
    NeedsApproval {
        /// What an approval covers.
        folder: PathBuf,
        /// Where that is, worded to follow "is".
        place: &'static str,
    },
}

pub(crate) fn validate(state: &mut PreTool, request: &Request) -> Result<Outcome> {
    let Request { cx, agent, .. } = request;
    let marks = &mut state.assessment.marks;
    let mut outcome = Outcome::pass();

    let mut questions = Vec::new();
    for subcommand in marks.iter().filter_map(Mark::subcommand) {
        if USERS_SUBCOMMANDS.contains(&subcommand) {
            questions.push(format!(
                "`maestro {subcommand}` is the user's decision, and an agent is about to run it."
            ));
        }
    }

    for path in &state.assessment.targets {
        let name = text::plain(&fs::name_from(&agent.checkout, path));
        if cx.config.settings.sensitive_file_warning && places::is_sensitive(path) {
            let warning = format!(
                "{name} is a sensitive file. Keep its secrets out of commits, logs and replies."
            );
            outcome.tell_once(format!("sensitive {name}"), warning);
        }

        let permission = permission_for(request, path)?;
        if let Permission::Forbidden = permission {
            outcome.decision = Decision::Deny(format!(
                "{name} is outside this checkout, and security.workspace_only forbids writing \
                 there. Work inside {}.",
                text::path(&agent.checkout)
            ));
            return Ok(outcome);
        }

        if places::is_maestro_file(cx, path) {
            questions.push(format!("{name} is Maestro's own configuration or state."));
        } else if let Permission::NeedsApproval { folder, place } = permission {
            let approval = Mark::Approves(folder.clone());
            if !marks.contains(&approval) {
                let folder = text::path(&folder);
                questions.push(format!(
                    "{name} is {place}. Approving covers {folder} for this session."
                ));
                marks.push(approval);
            }
        }
    }

    if !questions.is_empty() {
        // All are shown, because the answer covers all.
        outcome.decision = Decision::Ask(questions.join("\n"));
    }
    Ok(outcome)
}

fn permission_for(request: &Request, path: &Path) -> Result<Permission> {
    let Request { cx, agent, .. } = request;
    if path.starts_with(&agent.checkout) || places::is_exempt(cx, path) {
        return Ok(Permission::Granted);
    }
    let is_run_output = cx
        .checkout
        .locate(path)
        .is_some_and(|file| file.is_run_output());
    if is_run_output || RepoFile::is_message(path) {
        return Ok(Permission::Granted);
    }

    let own = Checkout::discover(&agent.checkout);
    let sibling =
        Checkout::around(path).filter(|other| own.is_repository() && other.shares_store_with(&own));
    let is_edit_tool = request.event.command().is_none();
    let permission = match (sibling, cx.config.settings.workspace_only) {
        // The project around the submodule in which the agent started.
        (Some(other), _) if !other.is_linked() && !own.is_linked() => Permission::Granted,
        (_, WorkspaceOnly::Deny) => Permission::Forbidden,
        (Some(other), _) if own.is_linked() => Permission::NeedsApproval {
            folder: other.root,
            place: "in another checkout of this repository, not in this agent's own",
        },
        (None, WorkspaceOnly::Ask) if is_edit_tool => Permission::NeedsApproval {
            folder: match Checkout::around(path) {
                Some(other) if !places::contains_home(cx, &other.root) => other.root,
                _ => path.parent().unwrap_or(path).to_owned(),
            },
            place: "outside this checkout",
        },
        _ => Permission::Granted,
    };

    if matches!(permission, Permission::NeedsApproval { .. })
        && maestro_work::is_approved(cx, agent, path)?
    {
        return Ok(Permission::Granted);
    }
    Ok(permission)
}
