//! Commands that reach into other agents' work.

use std::collections::BTreeMap;

use maestro_core::{Agent, text};
use maestro_work::Owner;

use super::{AtRisk, Scope, Stake};

/// `a.rs, b.rs by a2 (task: "...")`, for the owners that `counts` picks.
fn theirs(files: &[AtRisk], counts: impl Fn(&Owner) -> bool) -> Option<String> {
    let mut by_owner: BTreeMap<String, Vec<&str>> = BTreeMap::new();
    for file in files {
        for owner in file.others.iter().filter(|owner| counts(owner)) {
            let names = by_owner.entry(owner.agent.label()).or_default();
            names.extend((names.last() != Some(&file.name.as_str())).then_some(file.name.as_str()));
        }
    }
    let parts: Vec<String> = by_owner
        .iter()
        .take(5)
        .map(|(owner, names)| format!("{} by {owner}", text::list(names, 6)))
        .collect();
    (!parts.is_empty()).then(|| parts.join("; "))
}

/// A command with the caller's own files after it, if it has any.
fn on_own(command: &str, files: &[AtRisk], wanted: impl Fn(&AtRisk) -> bool) -> Option<String> {
    let own = files
        .iter()
        .filter(|file| file.is_own() && wanted(file))
        .take(20);
    let own: Vec<String> = own
        .map(|file| text::plain(&text::quote(&file.name)))
        .collect();
    (!own.is_empty()).then(|| format!("`{command} -- {}`", own.join(" ")))
}

/// The reason to deny, with a safe way to do what was probably meant.
pub(super) fn objection(stake: &Stake) -> Option<String> {
    let minds = |owner: &Owner| owner.minds;
    Some(match stake {
        Stake::Discard { files, verb, .. } => {
            let theirs = theirs(files, minds)?;
            let restore = on_own("git restore", files, |file| {
                !file.dirty.untracked && *verb == "discard"
            });
            let remove = on_own("rm", files, |file| {
                file.dirty.untracked || *verb != "discard"
            });
            let own: Vec<String> = restore.into_iter().chain(remove).collect();
            let advice = match own.is_empty() {
                true => "No file here is yours alone. `maestro diff` shows your own lines, which an edit can undo.".to_owned(),
                false => format!("For your own files only, from the checkout's root: {}.", own.join(" and ")),
            };
            format!("This would {verb} other agents' uncommitted work: {theirs}.\n{advice}")
        }
        Stake::Take { files, scope, verb } => {
            // Naming a file overrules a guess about who changed it.
            let theirs = theirs(files, |owner| {
                owner.minds && (!owner.inferred || *scope != Scope::Named)
            })?;
            let whole = on_own("git add", files, |_| true)
                .filter(|_| *verb == "stage")
                .map(|command| format!(" Or stage yours alone: {command}."));
            format!(
                "This would {verb} other agents' uncommitted lines: {theirs}.\n\
                 `maestro commit -m \"...\"` commits your lines and nobody else's, even from a shared file.{}",
                whole.unwrap_or_default()
            )
        }
        Stake::Hide { files, by } => {
            let theirs = theirs(files, minds)?;
            let advice = match by {
                None => on_own("git stash push -u", files, |_| true).map_or_else(
                    || "For a clean tree of your own, use `maestro workspace create NAME`.".to_owned(),
                    |command| format!("To stash only your own files: {command}."),
                ),
                Some("autostash") => "Use `git pull --no-rebase --no-autostash`, or `git merge --no-autostash`, which leave them in place.".to_owned(),
                Some(tool) => format!("The commit hook ({tool}) hides them while it runs. `maestro commit -m \"...\"` runs it on your lines alone."),
            };
            format!("This would stash other agents' uncommitted work: {theirs}.\n{advice}")
        }
        Stake::Switch { target, files } => format!(
            "This would switch the branch under other agents' uncommitted work: {}.\n\
             Use a checkout of your own: `maestro workspace create NAME --base {}`.",
            theirs(files, minds)?,
            text::plain(&text::quote(target))
        ),
        Stake::Unstash { number, maker } => format!(
            "stash@{{{number}}} was made by {}, and all checkouts share one stash.\nFind your own entry with `git stash list`, and name it: `git stash pop 'stash@{{N}}'`.",
            maker.label()
        ),
        Stake::Evict { folder, residents } => format!(
            "This would remove {}, in which other agents work: {}.\nWait until they have ended, or ask with `maestro send {} \"...\"`.",
            text::path(folder),
            text::list(residents.iter().map(Agent::label), 4),
            residents.first()?.name
        ),
        Stake::Irreplaceable(_) | Stake::Catastrophe(_) => return None,
    })
}

/// What to say of a command that passes, but takes along work whose owner has let go.
pub(super) fn remark(stake: &Stake) -> Option<String> {
    let (files, verb) = match stake {
        Stake::Take { files, verb, .. } => (files, *verb),
        Stake::Hide { files, by: None } => (files, "stash"),
        _ => return None,
    };
    Some(format!(
        "This will also {verb} work that is not yours: {}.",
        theirs(files, |_| true)?
    ))
}
