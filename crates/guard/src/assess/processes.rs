//! Commands that would end another agent's processes, or take a lock from a running git.

use std::path::Path;

use anyhow::Result;
use maestro_core::{Checkout, Listeners, Process};
use maestro_shell::{GitCall, Step, Victim};

use super::Assessor;
use crate::risk::Risk;

/// The subcommands of git that hold a lock while a hook, an editor or the network takes its time.
const LOCKING_SUBCOMMANDS: [&str; 16] = [
    "add",
    "am",
    "checkout",
    "cherry-pick",
    "commit",
    "fetch",
    "gc",
    "merge",
    "pull",
    "rebase",
    "reset",
    "restore",
    "revert",
    "stash",
    "switch",
    "update-ref",
];

pub(super) fn kill(
    assessor: &mut Assessor,
    victims: &[Victim],
    signal: Option<&str>,
) -> Result<()> {
    let mut of_others = Vec::new();

    for process in victims.iter().flat_map(find_victims) {
        let owners = maestro_work::owners_of(assessor.cx, &process)?;
        if let Some(other) = owners.iter().find(|owned| !owned.is_of(assessor.me)) {
            of_others.push(other.clone());
        } else if owners.iter().any(|owned| !owned.is_host) {
            let step = assessor.assessment.programs.len() - 1;
            assessor.assessment.own_victims.push((step, process.id.pid));
        }
    }

    if !of_others.is_empty() {
        assessor.add_risk(Risk::Kill {
            of_others,
            signal: signal.map(str::to_owned),
        });
    }
    Ok(())
}

fn find_victims(victim: &Victim) -> Vec<Process> {
    match *victim {
        Victim::Process(pid) => Vec::from_iter(Process::find(pid)),
        Victim::Group(group) => Process::all()
            .into_iter()
            .filter(|process| process.group == group)
            .collect(),
        Victim::Listener(port) => Listeners::read().on(port),
        Victim::Everything => Process::all(),
    }
}

/// Assesses the removal of a path that may be one of git's lock files.
pub(super) fn remove_lock(assessor: &mut Assessor, path: &Path) -> Result<()> {
    let is_in_git_dir = path.iter().any(|part| part == ".git");
    if !is_in_git_dir
        || path.extension().is_none_or(|extension| extension != "lock")
        || !path.exists()
    {
        return Ok(());
    }

    let holder = Process::all()
        .into_iter()
        .find(|process| process.name == "git" && holds_lock(process, path));
    if let Some(process) = holder {
        let owner = maestro_work::owners_of(assessor.cx, &process)?.pop();
        assessor.add_risk(Risk::RemoveLock {
            path: path.to_owned(),
            holder: process,
            owner: owner.map(|owned| Box::new(owned.owner)),
        });
    }
    Ok(())
}

/// Git closes a lock before it runs a hook, so what it is doing counts too. Beside a stale lock,
/// such a command would have failed at once.
fn holds_lock(git: &Process, lock: &Path) -> bool {
    if git.open_files().iter().any(|file| file == lock) {
        return true;
    }
    let Some(checkout) = git.folder().as_deref().and_then(Checkout::around) else {
        return false;
    };

    let is_its_own = checkout.git_dir() == lock.parent();
    let is_of_a_ref = checkout
        .common_dir()
        .is_some_and(|folder| lock.starts_with(folder.join("refs")));
    let step = Step {
        words: [
            vec!["git".to_owned()],
            git.arguments().into_iter().skip(1).collect(),
        ]
        .concat(),
        folder: Some(checkout.root.clone()),
        bulk: false,
        effects: Vec::new(),
    };
    let Some(GitCall {
        subcommand, args, ..
    }) = GitCall::of(&step)
    else {
        return false;
    };

    let is_writing = match subcommand.as_str() {
        "fetch" | "gc" => is_of_a_ref,
        "stash" => !args
            .operands
            .iter()
            .any(|verb| verb == "list" || verb == "show"),
        other => LOCKING_SUBCOMMANDS.contains(&other),
    };
    (is_its_own || is_of_a_ref) && is_writing
}
