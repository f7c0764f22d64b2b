//! Commands that go by HEAD, from an agent whose commits go to a branch of its own.

use anyhow::Result;
use maestro_core::{AgentId, Checkout, CommittedChange};
use maestro_git::refs;
use maestro_shell::{Effect, GitCall, GitOp, Step};

use super::git::Place;
use super::{Assessor, covers};
use crate::risk::{FileAtRisk, Misdirected, Mistaken, Risk};

/// Where `maestro branch` will have sent the caller's commits in a checkout.
pub(super) struct Destination {
    checkout: Checkout,
    /// `None` is the checkout's.
    branch: Option<String>,
}

pub(super) fn assess(assessor: &mut Assessor, step: &Step) -> Result<()> {
    let words: Vec<&str> = step.words.iter().map(String::as_str).collect();
    if let ["maestro", "branch", arguments @ ..] = &words[..] {
        return note_new_branch(assessor, step, arguments);
    }

    let call = GitCall::of(step);
    let (folder, what) = match (&call, &step.folder) {
        (Some(call), _) => (&call.folder, find_in_git_call(assessor, step, call)),
        (None, Some(folder)) if creates_pull_request(&words) => {
            (folder, Some(Misdirected::PullRequest))
        }
        _ => return Ok(()),
    };
    let Some(what) = what else { return Ok(()) };

    let Some(checkout) = Checkout::around(folder) else {
        return Ok(());
    };
    let Some(cx) = maestro_work::existing_context_of(assessor.cx, &checkout)? else {
        return Ok(());
    };

    let branch = match &assessor.earlier.destination {
        Some(destination) if destination.checkout == checkout => destination.branch.clone(),
        _ => maestro_work::own_branch_name_in(cx, assessor.me, &checkout)?,
    };
    if let Some(branch) = branch
        && !checkout.has_operation_in_progress()
    {
        assessor.add_risk(Risk::Misdirected { branch, what });
    }
    Ok(())
}

/// Notes a risk if a change that `is_affected` picks is on a branch.
pub(super) fn note_branch_lines(
    assessor: &mut Assessor,
    checkout: &Checkout,
    what: Mistaken,
    is_affected: impl Fn(&AgentId, &CommittedChange) -> bool,
) -> Result<()> {
    if *checkout != assessor.cx.checkout {
        return Ok(());
    }
    let changes = maestro_work::changes_on_branches(assessor.cx)?;
    if let Some((_, change)) = changes
        .into_iter()
        .find(|(agent, change)| is_affected(agent, change))
    {
        assessor.add_risk(Risk::BranchLines {
            branch: change.branch,
            what,
        });
    }
    Ok(())
}

/// Notes a risk if a command that puts `paths` back to HEAD meets lines that the caller, or its
/// parent, has committed to a branch. `files` are those of the paths that git sees as changed.
pub(super) fn note_going_back(
    assessor: &mut Assessor,
    place: &Place,
    paths: &[String],
    files: &[FileAtRisk],
    what: Mistaken,
) -> Result<()> {
    let me = assessor.me;
    let mut changed = maestro_work::files_changed_since_commit(assessor.cx, me)?;
    changed.retain(|file| covers(place.folder, paths, file));

    note_branch_lines(assessor, &place.checkout, what, |agent, change| {
        let is_own = *agent == me.id || me.parent.as_ref() == Some(agent);
        let mut affected = files.iter().map(|file| &file.dirty.file).chain(&changed);
        is_own && affected.any(|file| file.path == change.path)
    })
}

fn note_new_branch(assessor: &mut Assessor, step: &Step, arguments: &[&str]) -> Result<()> {
    let checkout = step.folder.as_deref().and_then(Checkout::around);
    let (Some(&first), Some(checkout)) = (arguments.first(), checkout) else {
        return Ok(());
    };

    let branch = if first == "--leave" || refs::current_branch(&checkout)?.as_deref() == Some(first)
    {
        None
    } else if first.starts_with('-') {
        return Ok(());
    } else {
        Some(first.to_owned())
    };
    assessor.earlier.destination = Some(Destination { checkout, branch });
    Ok(())
}

fn creates_pull_request(words: &[&str]) -> bool {
    let says_which =
        |word: &&str| word.starts_with("--head") || word.starts_with("-H") || *word == "--help";
    words.starts_with(&["gh", "pr", "create"]) && !words.iter().any(says_which)
}

fn find_in_git_call(assessor: &Assessor, step: &Step, call: &GitCall) -> Option<Misdirected> {
    let args = &call.args;
    if args.has("help abort continue skip quit") {
        return None;
    }

    for effect in &step.effects {
        match effect {
            Effect::Git(_, GitOp::Commit { .. }) => return Some(Misdirected::Commit),
            Effect::Git(_, GitOp::Switch { target, .. }) if target != "HEAD" => {
                return Some(Misdirected::Switch);
            }
            _ => {}
        }
    }

    match call.subcommand.as_str() {
        "push" if pushes_head(assessor, call) => Some(Misdirected::Push),
        "tag" | "branch" if makes_ref_at_head(call) => Some(Misdirected::NewRef),
        "pull" | "rebase" => Some(Misdirected::Pull),
        "merge" | "cherry-pick" | "revert" | "am" => Some(Misdirected::History),
        "reset" if super::revision_of_reset(call).is_some() => Some(Misdirected::History),
        _ => None,
    }
}

fn makes_ref_at_head(call: &GitCall) -> bool {
    let options = if call.subcommand == "tag" {
        "a annotate s sign m message F file f force"
    } else {
        "f force"
    };
    let is_at_head = match &call.args.operands[..] {
        [_name] => true,
        [_name, start] => super::steps_below_head(start).is_some(),
        _ => false,
    };
    is_at_head && call.args.has_only(options)
}

fn pushes_head(assessor: &Assessor, call: &GitCall) -> bool {
    let refspecs = call.args.operands_from(1);
    if refspecs.is_empty() {
        return !call.args.has("tags all mirror branches d delete");
    }

    let sources: Vec<&str> = refspecs.iter().map(|refspec| source_of(refspec)).collect();
    if sources.contains(&"HEAD") || sources.contains(&"@") {
        return true;
    }

    // As in `git push origin "$(git branch --show-current)"`.
    let asks_about_head = |words: &Vec<String>| {
        let has = |wanted: &str| words.iter().any(|word| word == wanted);
        has("--show-current") || (has("HEAD") && (has("rev-parse") || has("symbolic-ref")))
    };
    if !assessor.assessment.programs.iter().any(asks_about_head) {
        return false;
    }

    let checkout = Checkout::discover(&call.folder);
    let branch = refs::current_branch(&checkout).unwrap_or_default();
    let head = refs::head(&checkout).unwrap_or_default();
    sources.iter().any(|source| {
        let is_hash = source.len() >= 7
            && head
                .as_ref()
                .is_some_and(|head| head.as_str().starts_with(source));
        !maestro_shell::is_known(source)
            || is_hash
            || branch.as_deref() == Some(source.trim_start_matches("refs/heads/"))
    })
}

/// What a refspec such as `+HEAD:main` pushes.
pub(crate) fn source_of(refspec: &str) -> &str {
    refspec
        .trim_start_matches('+')
        .split(':')
        .next()
        .unwrap_or_default()
}
