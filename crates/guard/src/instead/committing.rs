//! What to run in place of `git add` and `git commit`.

use std::ops::Range;

use anyhow::Result;
use maestro_core::RepoFile;
use maestro_shell::{GitCall, GitOp};

use super::own_files::{OwnFile, list_own_files};
use super::selection::{Selection, select};
use super::typed::{Line, Replaced};
use super::{flow, index};

/// The options of `git commit` that `maestro commit` has too.
const COMMIT_OPTIONS: &str =
    "m message F file a all q quiet s signoff n no-verify amend no-edit author trailer allow-empty";

/// `step` is an add or a commit. An add goes together with the commit that follows it.
pub(super) fn replace(line: &mut Line, step: usize) -> Result<Replaced> {
    let is_commit = |step: &usize| matches!(line.operation(*step), Some(GitOp::Commit { .. }));
    let Some(commit) = (step..line.analysis.steps.len()).find(is_commit) else {
        return Ok(replace_lone_add(line, step));
    };

    let first = (0..commit)
        .rfind(is_commit)
        .map_or(0, |earlier| earlier + 1);
    let own_files = list_own_files(line)?;
    if builds_on_anothers_file(line, &own_files)? {
        return Ok(None);
    }
    Ok(replace_commit(line, first..commit, &own_files))
}

/// Whether the caller has changed a file that another agent has added to the caller's branch. Git
/// would commit that change, and we do so only after `maestro adopt`.
fn builds_on_anothers_file(line: &Line, own_files: &[OwnFile]) -> Result<bool> {
    let branch = maestro_work::own_branch_name(line.cx, line.me)?;
    for (_, change) in maestro_work::changes_on_branches(line.cx)? {
        let is_changed = |own: &OwnFile| !own.is_tracked && own.file.path == change.path;
        if branch.as_ref() == Some(&change.branch) && own_files.iter().any(is_changed) {
            return Ok(true);
        }
    }
    Ok(false)
}

fn replace_lone_add(line: &mut Line, step: usize) -> Replaced {
    let git = line.git(step)?;
    let names = line.name_unshared_files(&git, line.taken_by(step)?)?;

    line.rewrite.replace(git.arguments(), format!(" --{names}"));
    Some(())
}

/// `steps` are those that lead up to the commit, which is the next one.
fn replace_commit(line: &mut Line, steps: Range<usize>, own_files: &[OwnFile]) -> Replaced {
    let commit = steps.end;
    let git = line.git(commit)?;
    let args = &git.call.args;
    if !args.has_only(COMMIT_OPTIONS) || !args.has("m message F file amend") {
        return None;
    }

    // Any other command before it may write the lines that it is to commit.
    let only_runs_git = line.analysis.steps[..commit]
        .iter()
        .all(|step| GitCall::of(step).is_some());
    if own_files.is_empty() && only_runs_git && !args.has("amend allow-empty") {
        return None;
    }

    let is_add = |step: &usize| matches!(line.operation(*step), Some(GitOp::Add { .. }));
    let adds: Vec<usize> = steps.clone().filter(is_add).collect();
    let always_runs = |add: &usize| flow::always_precedes(line, *add, commit);
    if !adds.iter().all(always_runs) || flow::is_index_used_again(line, commit) {
        return None;
    }
    let selection = select(line, &git, steps, &adds, own_files)?;

    for add in &adds {
        line.rewrite.remove(&line.analysis.spans[*add]);
    }
    if let Some(&first_add) = adds.first() {
        let mut files: Vec<&RepoFile> = own_files.iter().map(|own| &own.file).collect();
        if !matches!(selection, Selection::Everything) {
            let staged =
                index::staged_after(line, first_add..commit, Vec::new()).unwrap_or_default();
            files.retain(|file| staged.contains(file));
        }
        index::answer_questions(line, first_add..commit, &files)?;
    }

    line.rewrite
        .replace(git.start(), format!("{} commit", git.maestro()));
    match selection {
        Selection::Everything if !args.has("a all") => line.rewrite.insert(git.start().end, " -a"),
        Selection::Operands(operands) => line.rewrite.insert(git.end(), operands),
        Selection::Everything | Selection::AsTyped => {}
    }
    Some(())
}
