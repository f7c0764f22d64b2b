//! Commands that reach into other agents' work, and what to run instead.

use std::collections::BTreeMap;

use maestro_core::{Agent, text};
use maestro_work::OtherAuthor;

use crate::risk::{FileAtRisk, Loss, Risk, Scope, StashCause, Taking};

/// Returns the first reason to deny the command, with a safe way to do what was probably meant.
pub fn find_objection(risks: &[Risk]) -> Option<String> {
    risks.iter().find_map(objection_to)
}

/// Returns what to say of a command that passes, but takes along work that is not protected.
pub fn notices_about_others(risks: &[Risk]) -> Vec<String> {
    let mut notices = Vec::new();
    for risk in risks {
        let (files, verb) = match risk {
            Risk::Take { files, how, .. } => (files, how.to_string()),
            Risk::Stash {
                files,
                cause: StashCause::Command,
            } => (files, "stash".to_owned()),
            _ => continue,
        };
        if let Some(work) = describe_others_work(files, |_| true) {
            notices.push(format!(
                "This will also {verb} work that is not yours: {work}."
            ));
        }
    }
    notices
}

fn objection_to(risk: &Risk) -> Option<String> {
    match risk {
        Risk::Lose { files, how, .. } => object_to_loss(files, *how),
        Risk::Take { files, scope, how } => object_to_taking(files, *scope, *how),
        Risk::Stash { files, cause } => object_to_stash(files, *cause),
        Risk::Switch { target, files } => Some(format!(
            "This would switch the branch under other agents' uncommitted work: {}.\n\
             Use a checkout of your own: `maestro workspace create NAME --base {}`.",
            describe_others_work(files, is_protected)?,
            shell_word(target)
        )),
        Risk::TakeStash { number, owner } => Some(format!(
            "stash@{{{number}}} was made by {}, and all checkouts share one stash.\n\
             Find your own entry with `git stash list`, and name it: \
             `git stash pop 'stash@{{N}}'`.",
            owner.label()
        )),
        Risk::RemoveCheckout { folder, agents } => Some(format!(
            "This would remove {}, in which other agents work: {}.\n\
             Wait until they have ended, or ask with `maestro send {} \"...\"`.",
            text::path(folder),
            text::list(agents.iter().map(Agent::label), 4),
            agents.first()?.name
        )),
        Risk::Irreversible(_) | Risk::Catastrophic(_) => None,
    }
}

fn object_to_loss(files: &[FileAtRisk], how: Loss) -> Option<String> {
    let others_work = describe_others_work(files, is_protected)?;

    let is_restored = |file: &FileAtRisk| how == Loss::Discard && !file.dirty.untracked;
    let mut commands = Vec::new();
    commands.extend(command_on_own_files("git restore", files, is_restored));
    commands.extend(command_on_own_files("rm", files, |file| !is_restored(file)));

    let advice = if commands.is_empty() {
        "No file here is yours alone. `maestro diff` shows your own lines, which an edit can undo."
            .to_owned()
    } else {
        format!(
            "For your own files only, from the checkout's root: {}.",
            commands.join(" and ")
        )
    };
    Some(format!(
        "This would {how} other agents' uncommitted work: {others_work}.\n{advice}"
    ))
}

fn object_to_taking(files: &[FileAtRisk], scope: Scope, how: Taking) -> Option<String> {
    // Naming a file overrules a guess about who changed it.
    let counts = |author: &OtherAuthor| {
        author.is_protected && !(author.is_inferred && scope == Scope::Named)
    };
    let others_work = describe_others_work(files, counts)?;

    let mut objection = format!(
        "This would {how} other agents' uncommitted lines: {others_work}.\n\
         `maestro commit -m \"...\"` commits your lines and nobody else's, \
         even from a shared file."
    );
    if how == Taking::Stage
        && let Some(command) = command_on_own_files("git add", files, |_| true)
    {
        objection += &format!(" Or stage yours alone: {command}.");
    }
    Some(objection)
}

fn object_to_stash(files: &[FileAtRisk], cause: StashCause) -> Option<String> {
    let others_work = describe_others_work(files, is_protected)?;

    let advice = match cause {
        StashCause::Command => match command_on_own_files("git stash push -u", files, |_| true) {
            Some(command) => format!("To stash only your own files: {command}."),
            None => "For a clean tree of your own, use `maestro workspace create NAME`.".to_owned(),
        },
        StashCause::Autostash => "Use `git pull --no-rebase --no-autostash`, or \
            `git merge --no-autostash`, which leave them in place."
            .to_owned(),
        StashCause::CommitHook(tool) => format!(
            "The commit hook ({tool}) hides them while it runs. \
             `maestro commit -m \"...\"` runs it on your lines alone."
        ),
    };
    Some(format!(
        "This would stash other agents' uncommitted work: {others_work}.\n{advice}"
    ))
}

fn is_protected(author: &OtherAuthor) -> bool {
    author.is_protected
}

/// Lists the files of the authors that `counts` picks, as in `a.rs, b.rs by a2 (task: "...")`.
fn describe_others_work(
    files: &[FileAtRisk],
    counts: impl Fn(&OtherAuthor) -> bool,
) -> Option<String> {
    let mut names_by_author: BTreeMap<String, Vec<&str>> = BTreeMap::new();
    for file in files {
        for author in file.other_authors.iter().filter(|author| counts(author)) {
            names_by_author
                .entry(author.agent.label())
                .or_default()
                .push(&file.name);
        }
    }
    if names_by_author.is_empty() {
        return None;
    }

    let mut parts = Vec::new();
    for (author, mut names) in names_by_author.into_iter().take(5) {
        // An agent can have both an announced and an inferred claim on one file.
        names.dedup();
        parts.push(format!("{} by {author}", text::list(names, 6)));
    }
    Some(parts.join("; "))
}

/// Returns `command` with those of the caller's own files that `is_wanted` picks, if there are any.
fn command_on_own_files(
    command: &str,
    files: &[FileAtRisk],
    is_wanted: impl Fn(&FileAtRisk) -> bool,
) -> Option<String> {
    let own_files = files.iter().filter(|file| file.is_own() && is_wanted(file));
    let words: Vec<String> = own_files
        .take(20)
        .map(|file| shell_word(&file.name))
        .collect();
    if words.is_empty() {
        return None;
    }
    Some(format!("`{command} -- {}`", words.join(" ")))
}

fn shell_word(text: &str) -> String {
    text::plain(&text::quote(text))
}
