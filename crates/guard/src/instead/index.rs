//! Commands between `git add` and `git commit` that change the index, or ask about it. They mean
//! something else once the add has been taken out of the line.

use std::ops::Range;

use maestro_core::{RepoFile, fs};
use maestro_shell::{GitCall, GitOp, Step};

use super::typed::{Line, Replaced};
use crate::assess::revision_of_reset;

/// Returns the pathspecs that a step takes out of the index. None of them means all files.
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

/// Whether a pathspec such as `:!docs` leaves files out.
pub(super) fn is_exclusion(pathspec: &str) -> bool {
    pathspec.starts_with(":!")
        || pathspec.starts_with(":^")
        || (pathspec.starts_with(":(") && pathspec.contains("exclude"))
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
            if is_pattern(&path) || !maestro_shell::is_known(&path) || call.args.has("p patch") {
                return None;
            }
            let unstaged = fs::resolve_parent(&call.folder.join(path));
            staged.retain(|file| !file.absolute().starts_with(&unstaged));
        }
    }
    Some(staged)
}

pub(super) fn is_pattern(pathspec: &str) -> bool {
    pathspec.starts_with(':') || pathspec.contains(['*', '?'])
}

/// Gives the answer in place of each question whether anything is staged, as in
/// `git diff --cached --quiet || git commit`. It is yes if the commit is known to take files.
pub(super) fn answer_questions(
    line: &mut Line,
    steps: Range<usize>,
    files: &[&RepoFile],
) -> Replaced {
    for step in steps {
        let Some(GitCall {
            subcommand, args, ..
        }) = GitCall::of(&line.analysis.steps[step])
        else {
            continue;
        };
        if !subcommand.starts_with("diff") || !args.has("cached staged") {
            continue;
        }

        let span = &line.analysis.spans[step];
        if args.has("quiet exit-code") {
            let is_about_all = args.operands.iter().all(|word| word == "HEAD");
            if files.is_empty() || !is_about_all {
                return None;
            }
            let git = line.git(step)?;
            line.rewrite.replace(git.start().start..git.end(), "false");
        } else if args.has("name-only name-status") {
            let is_captured = line
                .rewrite
                .text(&(0..span.start))
                .trim_end()
                .ends_with(['(', '`']);
            if is_captured || line.rewrite.with_pipes(span) != *span {
                return None;
            }
        }
    }
    Some(())
}
