//! What stashing and unstashing put at risk.

use anyhow::Result;
use maestro_core::{Agent, AppliedStash, Checkout, CommitId, Context, Mark, StashOwner};
use maestro_git::{config, index, stash, status};
use maestro_work::DirtyFile;

use maestro_shell::Step;

use super::git::Place;
use super::{Assessor, own_branch};
use crate::risk::{FileAtRisk, Mistaken, Risk, StashCause};

/// The options with which a rebase does more than catch up.
const HISTORY_EDITS: [&str; 6] = [
    "-i",
    "--interactive",
    "--onto",
    "--root",
    "--autosquash",
    "--exec",
];

pub(super) fn push(
    assessor: &mut Assessor,
    place: &Place,
    paths: &[String],
    is_stashed: impl Fn(&DirtyFile) -> bool,
) -> Result<()> {
    let files = assessor.scan(place.folder, paths, is_stashed)?;
    if !files.is_empty() {
        assessor
            .earlier
            .stashed_or_committed
            .extend(files.iter().map(FileAtRisk::path));
        assessor.earlier.pushed_stashes += 1;
    }

    own_branch::note_going_back(assessor, place, paths, &files, Mistaken::Stash)?;

    let entries = stash::list(&place.checkout)?;
    assessor.add_mark(Mark::stashing(entries.first()));
    assessor.add_risk(Risk::Stash {
        files,
        cause: StashCause::Command,
    });
    Ok(())
}

/// Git refuses to merge a branch while its lines are in the working tree.
fn note_merge_of_branch_lines(
    assessor: &mut Assessor,
    place: &Place,
    words: &[String],
) -> Result<()> {
    let changes = maestro_work::changes_on_branches(assessor.cx)?;
    if !changes
        .iter()
        .any(|(_, change)| words.contains(&change.branch))
    {
        return Ok(());
    }

    let dirty = maestro_work::scan_status(assessor.cx, &place.checkout.root, &[])?;
    own_branch::note_branch_lines(assessor, &place.checkout, Mistaken::Pull, |_, change| {
        words.contains(&change.branch) && dirty.iter().any(|dirty| dirty.file.path == change.path)
    })
}

/// A pull, a rebase or a merge, which stashes always or if git's `setting` is on.
pub(super) fn autostash(
    assessor: &mut Assessor,
    place: &Place,
    setting: Option<&str>,
) -> Result<()> {
    let words = assessor.current_words();
    let edits_history = words
        .iter()
        .any(|word| HISTORY_EDITS.iter().any(|option| word.starts_with(option)));
    let is_pull = words.iter().any(|word| word == "pull");
    if is_pull {
        own_branch::note_branch_lines(assessor, &place.checkout, Mistaken::Pull, |_, _| true)?;
    } else if words.iter().any(|word| word == "merge") {
        let words = words.to_vec();
        note_merge_of_branch_lines(assessor, place, &words)?;
    }
    if !assessor.has_had_other_agents(&place.checkout)? {
        return Ok(());
    }

    let mut cause = StashCause::Autostash;
    if let Some(mut setting) = setting {
        let checkout = &place.checkout;
        if setting == "pull.autoStash" {
            let branch = assessor.branch_by_then(checkout)?;
            setting = match config::pull_rebases(checkout, branch.as_deref())? {
                Some(true) => "rebase.autoStash",
                _ => "merge.autoStash",
            };
        }
        let mut stashes = config::flag(checkout, setting)?;
        if is_pull {
            stashes = config::flag(checkout, "pull.autoStash")?.or(stashes);
        }

        if stashes != Some(true) {
            // Git refuses by itself, so that is forestalled only where `maestro sync` can do the job.
            if setting != "rebase.autoStash" || edits_history {
                return Ok(());
            }
            cause = StashCause::Rebase;
        }
    }

    let files = assessor.scan(place.folder, &[], |dirty| !dirty.untracked)?;
    assessor.add_risk(Risk::Stash { files, cause });
    Ok(())
}

/// Whether a hook runner hides a file's unstaged changes while it runs.
pub(super) fn is_hidden_by(tool: &str, dirty: &DirtyFile) -> bool {
    dirty.unstaged && (dirty.staged || tool != "lefthook")
}

/// Names the hook runner that a command is, unless it is told to hide nothing.
fn find_hook_runner(words: &[String]) -> Option<&'static str> {
    let words: Vec<&str> = words.iter().map(String::as_str).collect();
    let hides_nothing = [
        "-a",
        "--all-files",
        "--files",
        "--file",
        "--no-stash",
        "-h",
        "--help",
        "--version",
    ];
    if words.iter().any(|word| hides_nothing.contains(word)) {
        return None;
    }

    let words = match &words[..] {
        [python, "-m", module @ ..] if python.starts_with("python") => module,
        words => words,
    };
    match words {
        ["pre-commit" | "pre_commit"] | ["pre-commit" | "pre_commit", "run", ..] => {
            Some("pre-commit")
        }
        ["prek"] | ["prek", "run", ..] => Some("prek"),
        ["lefthook", "run", "pre-commit", ..] => Some("lefthook"),
        ["lint-staged", ..] => Some("lint-staged"),
        _ => None,
    }
}

pub(super) fn assess_hook_runner(assessor: &mut Assessor, step: &Step) -> Result<()> {
    let (Some(folder), Some(tool)) = (&step.folder, find_hook_runner(&step.words)) else {
        return Ok(());
    };
    if !assessor.has_had_other_agents(&Checkout::discover(folder))? {
        return Ok(());
    }

    let files = assessor.scan(folder, &[], |dirty| is_hidden_by(tool, dirty))?;
    assessor.add_risk(Risk::Stash {
        files,
        cause: StashCause::HookRunner(tool),
    });
    Ok(())
}

pub(super) struct Unstash {
    /// `None` is the whole stack.
    pub(super) entry: Option<usize>,
    pub(super) applies: bool,
    pub(super) drops: bool,
}

pub(super) fn unstash(
    assessor: &mut Assessor,
    checkout: &Checkout,
    unstash: &Unstash,
) -> Result<()> {
    // `git stash apply && git stash drop` loses nothing.
    let applied_entry = assessor.earlier.applied_stash.take();
    let keeps_changes_of = |entry: usize| unstash.applies || applied_entry == Some(entry);
    if unstash.applies && !unstash.drops {
        assessor.earlier.applied_stash = unstash.entry;
    }

    // The entries that this line pushes lie on top of those that exist now.
    let pushed = assessor.earlier.pushed_stashes;
    if pushed > 0 && unstash.entry.is_none_or(|entry| entry < pushed) {
        if unstash.drops {
            assessor.earlier.pushed_stashes -= 1;
        }
        if unstash.applies {
            assessor.earlier.stashed_or_committed.clear();
        }
        if !keeps_changes_of(unstash.entry.unwrap_or(0)) {
            assessor.add_risk(Risk::Irreversible(
                "drop the work that it has just stashed".to_owned(),
            ));
        }
    }

    for (number, commit) in stash::list(checkout)?.iter().enumerate() {
        if unstash.entry.is_some_and(|entry| entry != number + pushed) {
            continue;
        }

        // Beside other conflicts, git refuses to apply it.
        if unstash.applies && index::unmerged(checkout)?.is_empty() {
            assessor.add_mark(Mark::Unstashes(checkout.root.clone(), commit.clone()));
        }

        let owner = owner_of(assessor.context_of(checkout)?, commit)?;
        if unstash.drops
            && let Some(owner) = owner
            && !owner.is_self_parent_or_child(assessor.me)
            && owner.is_alive()
        {
            assessor.add_risk(Risk::TakeStash {
                number,
                owner: Box::new(owner),
            });
        } else if !keeps_changes_of(number + pushed)
            && !has_been_merged(assessor.cx, checkout, commit)?
            && !stash::is_applied(checkout, commit)?
        {
            let loss =
                format!("drop stash@{{{number}}}, whose changes are not in the working tree");
            assessor.add_risk(Risk::Irreversible(loss));
        }
    }
    Ok(())
}

/// Whether an entry was applied with conflicts, and that has not been backed out since.
fn has_been_merged(cx: &Context, checkout: &Checkout, entry: &CommitId) -> Result<bool> {
    let Some(AppliedStash { head: Some(head) }) = cx.store.load(entry)? else {
        return Ok(false);
    };
    for path in status::differing_from(&checkout.root, head.as_str(), &[])? {
        if stash::has_file(&checkout.file(&path), entry)? {
            return Ok(true);
        }
    }
    Ok(false)
}

fn owner_of(cx: &Context, entry: &CommitId) -> Result<Option<Agent>> {
    let Some(owner) = cx.store.load::<StashOwner>(entry)? else {
        return Ok(None);
    };
    Ok(cx.store.load(&owner.agent)?)
}
