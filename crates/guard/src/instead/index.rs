//! Commands between `git add` and `git commit` that change the index, or ask about it. They mean
//! something else once the add has been taken out of the line.

use std::ops::Range;

use maestro_core::{RepoFile, fs};
use maestro_shell::{Effect, GitCall, GitOp, Step};

use super::harmless;
use super::typed::{Line, Replaced};
use crate::assess::{is_pattern, revision_of_reset};

/// Returns the pathspecs that a step takes out of the index. An empty list means all files.
pub(super) fn unstaged_by(step: &Step) -> Option<(GitCall, Vec<String>)> {
    let call = GitCall::of(step)?;
    let mut paths = call.args.operands.clone();
    match call.subcommand.as_str() {
        "reset" if call.args.has("soft") => return None,
        "reset" if revision_of_reset(&call).is_some() => paths.clear(),
        "reset" => paths.retain(|word| word != "HEAD"),
        "restore" if call.args.has("S staged") => {}
        "rm" if call.args.has("cached") => {}
        _ => return None,
    }
    Some((call, paths))
}

/// Follows the index through the steps, and returns which of the files are staged after them.
/// `None` if that cannot be foreseen.
pub(super) fn staged_after<'a>(
    line: &Line<'a>,
    steps: Range<usize>,
    mut staged: Vec<&'a RepoFile>,
) -> Option<Vec<&'a RepoFile>> {
    for step in steps {
        if let Some(GitOp::Add { .. }) = line.operation(step) {
            staged.extend(line.taken_by(step)?.iter().map(|file| &file.dirty.file));
        }

        let Some((call, paths)) = unstaged_by(&line.analysis.steps[step]) else {
            continue;
        };
        if paths.is_empty() {
            staged.clear();
        }
        for path in paths {
            if is_pattern(&call, &path)
                || !maestro_shell::is_known(&path)
                || call.args.has("p patch")
            {
                return None;
            }
            let unstaged = fs::resolve_parent(&call.folder.join(path));
            staged.retain(|file| !file.absolute().starts_with(&unstaged));
        }
    }
    Some(staged)
}

/// Gives the answer in place of each question whether anything is staged, as in
/// `git diff --cached --quiet || git commit`. It is yes if the commit is known to take files.
pub(super) fn answer_questions(
    line: &mut Line,
    steps: Range<usize>,
    files: &[&RepoFile],
) -> Replaced {
    let commit = steps.end;
    for step in steps {
        let Some(call) = GitCall::of(&line.analysis.steps[step]).filter(reads_index) else {
            continue;
        };

        let args = &call.args;
        if args.has("quiet exit-code") {
            let is_about_all = args.operands.iter().all(|word| word == "HEAD");
            if files.is_empty() || !is_about_all {
                return None;
            }
            let git = line.git(step)?;
            line.rewrite.replace(git.start().start..git.end(), "false");
        } else if is_output_used(line, step) {
            return None;
        } else if args.has("check") && line.analysis.conditions.has_succeeded(step, commit) {
            check_in_view(line, step, commit)?;
        }
    }
    Some(())
}

fn reads_index(call: &GitCall) -> bool {
    match call.subcommand.as_str() {
        "diff" => call.args.has("cached staged"),
        "diff-index" | "ls-files" | "status" | "write-tree" => true,
        _ => false,
    }
}

/// Whether a step's output is captured, written to a file, or piped into more than a pager.
fn is_output_used(line: &Line, step: usize) -> bool {
    let mut effects = line.analysis.steps[step].effects.iter();
    if effects.any(|effect| matches!(effect, Effect::Write(..))) {
        return true;
    }

    let spans = &line.analysis.spans;
    let before = line.rewrite.text(&(0..spans[step].start)).trim_end();
    let pipeline = line.rewrite.with_pipes(&spans[step]);

    let is_reader =
        |later: &usize| spans[*later] != spans[step] && pipeline.contains(&spans[*later].start);
    let only_shows = |reader: usize| harmless::is_pager(&line.analysis.steps[reader]);
    before.ends_with(['(', '`']) || !(step..spans.len()).filter(is_reader).all(only_shows)
}

/// Makes a step the commit's check. In the view, what is staged is what will be committed.
fn check_in_view(line: &mut Line, step: usize, commit: usize) -> Replaced {
    // The option would take the place of the project's own check.
    if line.cx.config.settings.commit_check.is_some() {
        return None;
    }
    let check = line.git(step)?;
    if !check.call.args.operands.is_empty() {
        return None;
    }

    line.rewrite.remove(&check.command.span);
    let after_subcommand = line.git(commit)?.start().end;
    line.rewrite
        .insert(after_subcommand, " --check 'git diff --cached --check'");
    Some(())
}

/// Returns the files that a step stages by removing or moving them. `None` if it stages files in a
/// way that we cannot follow.
pub(super) fn staged_on_the_side(line: &Line, step: usize) -> Option<Vec<RepoFile>> {
    let step = &line.analysis.steps[step];
    let Some(call) = GitCall::of(step) else {
        return Some(Vec::new());
    };

    let mut paths = Vec::new();
    match call.subcommand.as_str() {
        "rm" => {
            for name in &call.args.operands {
                if is_pattern(&call, name) || !maestro_shell::is_known(name) {
                    return None;
                }
                paths.push(fs::resolve_parent(&call.folder.join(name)));
            }
        }
        "mv" => {
            for effect in &step.effects {
                if let Effect::Write(path, _) | Effect::MoveAway(path) | Effect::CopyTree(_, path) =
                    effect
                {
                    paths.push(path.clone());
                }
            }
            if paths.is_empty() {
                return None;
            }
        }
        "reset" if call.args.has("soft") => return None,
        "checkout" | "restore" if step.effects.iter().any(takes_from_a_commit) => return None,
        "apply" if call.args.has("cached index 3 3way") => return None,
        "merge" | "cherry-pick" | "revert" if call.args.has("squash n no-commit") => return None,
        "add" if call.args.has("N intent-to-add") => return None,
        "update-index" | "read-tree" => return None,
        _ => {}
    }
    paths
        .iter()
        .map(|path| line.cx.checkout.locate(path))
        .collect()
}

fn takes_from_a_commit(effect: &Effect) -> bool {
    matches!(effect, Effect::Git(_, GitOp::Discard { source: Some(source), .. }) if source != "HEAD")
}
