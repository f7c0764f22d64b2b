//! Commands that reach into other agents' work, and what to do about that.

use std::collections::BTreeMap;

use maestro_core::{Agent, text};
use maestro_work::{CommitOfAnother, OtherAuthor};

use crate::risk::{
    FileAtRisk, Loss, Misdirected, Mistaken, Risk, Scope, StashCause, Taking, Undoing,
};

/// Returns the reason to deny the command, with a safe way to do what was probably meant.
pub fn find_objection(risks: &[Risk]) -> Option<String> {
    let mut objections = risks.iter().filter_map(objection_to);
    let mut reason = objections.next()?;

    // The user's `maestro allow` covers them all, so all are shown.
    let mut shown = vec![text::first_line(&reason).to_owned()];
    for later in objections {
        let finding = text::first_line(&later).to_owned();
        if !shown.contains(&finding) {
            reason += &format!("\nAlso: {finding}");
            shown.push(finding);
        }
    }
    Some(reason)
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
            Risk::Publish(commit) => {
                notices.push(format!(
                    "This push also publishes {}. `maestro branch NAME` makes a branch with \
                     only your commits.",
                    describe_commit(commit)
                ));
                continue;
            }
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

pub(crate) fn objection_to(risk: &Risk) -> Option<String> {
    match risk {
        Risk::Lose { files, how, .. } => object_to_loss(files, *how),
        Risk::Take { files, scope, how } => object_to_taking(files, *scope, *how),
        Risk::Stash { files, cause } => object_to_stash(files, *cause),
        Risk::Switch { target, files } => Some(format!(
            "This would switch everyone in this checkout to {}, under other agents' uncommitted \
             work: {}.\n\
             `maestro branch NAME` sends only your commits to a branch, and leaves the files as \
             they are. To look at another commit, use `git show REV:PATH`, or `maestro try \
             --baseline -- sh -c 'git checkout REV && COMMAND'`.",
            text::plain(target),
            describe_others_work(files, is_protected)?
        )),
        Risk::Misdirected { branch, what } => Some(object_to_misdirection(
            &text::plain(&text::quote(branch)),
            *what,
        )),
        Risk::BranchLines { branch, what } => {
            Some(object_to_mistaking(&text::plain(branch), *what))
        }
        Risk::UndoCommit { commit, how } => Some(object_to_undoing(commit, *how)),
        Risk::CarryCommit(commit) => Some(format!(
            "This would switch everyone in this checkout to a branch that also has {}.\n\
             `maestro branch NAME` makes a branch with only your commits.",
            describe_commit(commit)
        )),
        Risk::TakeSubmodule { path, commit } => Some(format!(
            "This would record the submodule {path} at {}.\n\
             `maestro commit -m \"...\"` leaves it out, unless you name it.",
            describe_commit(commit),
            path = text::plain(path),
        )),
        Risk::EndOperation(owner) => Some(format!(
            "This would end a merge, rebase or cherry-pick that {} is in the middle of.\n\
             Go on editing, and commit once that is over. To ask about it, use `maestro send {} \
             \"...\"`.",
            owner.label(),
            owner.name
        )),
        Risk::BlockedOperation { files, .. } => Some(format!(
            "Git would refuse, because others have written since this began: {}.\n\
             You may reset those files in the same line. Their lines come back when it ends.",
            describe_others_work(files, is_protected)?
        )),
        Risk::TakeStash { number, owner } => Some(format!(
            "stash@{{{number}}} was made by {}, and all checkouts share one stash.\n\
             Find your own entry with `git stash list`, and name it: `git stash pop \
             'stash@{{N}}'`.",
            owner.label()
        )),
        Risk::RemoveCheckout { folder, agents } => Some(format!(
            "This would remove {}, in which other agents work: {}.\n\
             Wait until they have ended, or ask with `maestro send {} \"...\"`.",
            text::path(folder),
            text::list(agents.iter().map(Agent::label), 4),
            agents.first()?.name
        )),
        _ => super::neighbours::objection_to(risk),
    }
}

fn object_to_loss(files: &[FileAtRisk], how: Loss) -> Option<String> {
    let others_work = describe_others_work(files, is_protected)?;
    Some(format!(
        "This would {how} other agents' uncommitted work: {others_work}.\n\
         `maestro discard PATH` takes out only your own lines. Theirs are theirs to drop: ask \
         with `maestro send`."
    ))
}

fn object_to_taking(files: &[FileAtRisk], scope: Scope, how: Taking) -> Option<String> {
    // Naming a file overrules a guess about who changed it.
    let counts = |author: &OtherAuthor| {
        author.is_protected && !(author.is_inferred && scope == Scope::Named)
    };
    let others_work = describe_others_work(files, counts)?;

    if files
        .iter()
        .any(|file| file.dirty.file.checkout.has_operation_in_progress())
    {
        return Some(format!(
            "This would {how} other agents' uncommitted lines with the merge or rebase: \
             {others_work}.\n\
             If they are meant for it, ask their author to run `maestro release PATH`. \
             `--abort` keeps them."
        ));
    }
    Some(format!(
        "This would {how} other agents' uncommitted lines: {others_work}.\n\
         `maestro commit -m \"...\"` needs no staging, and commits your lines and nobody else's, \
         even from a shared file."
    ))
}

const INSTEAD_OF_STASH: &str = "`maestro sync` pulls with no stash, and `maestro try --baseline -- \
    COMMAND` runs a command with no uncommitted lines. To put yours aside, use `maestro discard \
    --keep-committed`, and before any sync, `maestro restore --undo` to get them back.";

fn object_to_stash(files: &[FileAtRisk], cause: StashCause) -> Option<String> {
    let others_work = describe_others_work(files, is_protected)?;
    let pull = "`maestro sync` pulls, rebases or merges under everyone's lines.";

    let advice = match cause {
        StashCause::Command => INSTEAD_OF_STASH.to_owned(),
        StashCause::Autostash => pull.to_owned(),
        StashCause::HookRunner(tool) => format!(
            "{tool} hides it while it runs. `maestro commit` runs the hooks on your lines alone, \
             and `maestro try -- COMMAND` any other check."
        ),
        StashCause::Rebase => {
            return Some(format!(
                "Git does not rebase beside uncommitted work: {others_work}.\n{pull}"
            ));
        }
        StashCause::CommitHook(tool) => format!(
            "The commit hook ({tool}) hides them while it runs. `maestro commit -m \"...\"` \
             runs it on your lines alone."
        ),
    };
    Some(format!(
        "This would stash other agents' uncommitted work: {others_work}.\n{advice}"
    ))
}

fn object_to_undoing(commit: &CommitOfAnother, how: Undoing) -> String {
    let commit = describe_commit(commit);
    match how {
        Undoing::Amend => {
            format!(
                "This would amend {commit}.\n\
                 Put changes in a new commit: `maestro commit -m \"...\"`. To reword a commit of \
                 your own below it, first take yours to a branch: `maestro branch NAME`."
            )
        }
        Undoing::Drop => format!(
            "This would take {commit} off its branch.\n\
             `git revert COMMIT` takes back a commit of your own, and `maestro branch NAME` \
             makes a branch with only yours."
        ),
        Undoing::Edit => format!(
            "This may drop or squash {commit}.\n\
             `maestro branch NAME` makes a branch with only your commits, and a later fix can be a \
             commit of its own."
        ),
        Undoing::Overwrite => format!(
            "This would take {commit} off the remote.\n\
             Leave that branch, or push on top of it: `maestro sync REMOTE/BRANCH --rebase`."
        ),
        Undoing::Squash => format!(
            "That base has moved, so your next commit would revert {commit}.\n\
             Reset to the commit that you started from, and rebase afterwards."
        ),
    }
}

fn describe_commit(commit: &CommitOfAnother) -> String {
    format!(
        "the commit {} (\"{}\") of {}",
        commit.id.short(),
        text::plain(&commit.subject),
        commit.maker.label()
    )
}

fn object_to_misdirection(branch: &str, what: Misdirected) -> String {
    let rebase = format!("`maestro branch {branch} --base REF` rebases your branch");
    let advice = match what {
        Misdirected::Commit => "`maestro commit -m \"...\"` commits to your branch: all your \
            lines, or those in the files that you name."
            .to_owned(),
        Misdirected::Push => {
            format!("Push your branch by its name: `git push -u origin {branch}`.")
        }
        Misdirected::NewRef => format!("Name `{branch}` as the commit to tag or to branch from."),
        Misdirected::PullRequest => format!("Add `--head {branch}`."),
        Misdirected::Switch => {
            "`maestro branch NAME` takes you to another branch, and `maestro branch --leave` \
             back to the checkout's."
                .to_owned()
        }
        Misdirected::Pull => format!("`maestro sync` pulls both, and {rebase}."),
        Misdirected::History => format!(
            "{rebase}. To take a change back, edit and commit again. For the checkout's branch, \
             first run `maestro branch --leave`."
        ),
    };
    format!(
        "Your commits go to {branch}, but this would act on the branch that everyone in this \
         checkout is on.\n\
         {advice}"
    )
}

fn object_to_mistaking(branch: &str, what: Mistaken) -> String {
    match what {
        Mistaken::Commit => format!(
            "This would also commit lines that belong to the branch {branch}, and are still in \
             the working tree.\n\
             `maestro commit -m \"...\"` takes only what is new, and yours."
        ),
        Mistaken::Stash => format!(
            "A stash would go back to HEAD, which lacks the lines that you have committed to \
             {branch}.\n\
             {INSTEAD_OF_STASH}"
        ),
        Mistaken::Pull => format!(
            "Git would take the lines of the branch {branch} in the working tree for \
             uncommitted ones.\n\
             `maestro sync` knows them, and pulls under everyone's lines."
        ),
        Mistaken::Discard => format!(
            "This would also drop lines that you have committed to {branch}, because HEAD here \
             lacks them.\n\
             `maestro discard --keep-committed PATH` gives a file as you last committed it. Without \
             that option, those lines leave the working tree too, and stay on the branch."
        ),
    }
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
