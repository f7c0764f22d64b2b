//! What the adds before a line's commit would stage.

use std::ops::Range;

use maestro_core::{RepoFile, fs};
use maestro_shell::GitOp;

use super::index;
use super::own_files::OwnFile;
use super::typed::{Line, TypedAdd, TypedGit};
use crate::assess::{covers, is_exclusion, is_pattern};

const ADD_OPTIONS: &str = "A all u update v verbose";

#[derive(Default)]
pub(super) struct Added<'a> {
    /// Plain paths, as they were typed where that is possible. Each stands after a space.
    pub(super) operands: String,
    /// The files that a pattern or `-u` picks.
    pub(super) matched: Vec<&'a RepoFile>,
    /// What `git mv` and `git rm` stage. These are among the operands.
    pub(super) moved_or_removed: Vec<RepoFile>,
    /// Every tracked file is staged.
    pub(super) takes_tracked: bool,
}

/// `None` if one of the adds does more than stage files as they are, as `--chmod` does.
pub(super) fn list_plain<'a>(line: &Line<'a>, steps: &[usize]) -> Option<Vec<TypedAdd<'a>>> {
    let mut adds = Vec::new();
    for step in steps {
        let add = line.add(*step)?;
        if !add.git.call.args.has_only(ADD_OPTIONS) {
            return None;
        }
        adds.push(add);
    }
    Some(adds)
}

/// Whether a file changes between its add and the commit. Git commits the state that was added, and
/// we would commit the later one.
pub(super) fn is_overtaken(line: &Line, adds: &[TypedAdd], commit: usize) -> bool {
    let Some(first) = adds.first() else {
        return false;
    };

    (first.step..commit).any(|step| {
        let is_added_later = |file: &RepoFile| {
            let mut later = adds.iter().filter(|add| add.step > step);
            later.any(|add| takes_everything(line, add) || names_file(add, file))
        };
        takes_work_away(line.operation(step))
            || line.writes_any_but(step..step + 1, &is_added_later)
    })
}

fn takes_work_away(operation: Option<&GitOp>) -> bool {
    matches!(
        operation,
        Some(
            GitOp::Discard { .. }
                | GitOp::DiscardStaged
                | GitOp::Clean { .. }
                | GitOp::Stash { .. }
                | GitOp::StashStaged
        )
    )
}

pub(super) fn takes_everything(line: &Line, add: &TypedAdd) -> bool {
    add.takes_untracked && names_root(line, add) && !add.paths.iter().any(|path| is_exclusion(path))
}

fn names_root(line: &Line, add: &TypedAdd) -> bool {
    let is_root = |path: &String| {
        path == ":/" || fs::resolve(&add.git.call.folder.join(path)) == line.cx.checkout.root
    };
    add.paths.iter().any(is_root)
}

fn names_file(add: &TypedAdd, file: &RepoFile) -> bool {
    let is_file = |path: &String| add.git.call.folder.join(path) == file.absolute();
    add.takes_untracked && add.paths.iter().any(is_file)
}

/// `steps` lead up to the commit, and `adds` are among them. `None` if we cannot follow them.
pub(super) fn collect<'a>(
    line: &Line<'a>,
    commit: &TypedGit,
    steps: Range<usize>,
    adds: &[TypedAdd],
    own_files: &'a [OwnFile],
) -> Option<Added<'a>> {
    let mut added = Added::default();
    for add in adds {
        if names_root(line, add) {
            added.takes_tracked = true;
        } else if add.takes_untracked && !has_pattern(add) {
            added.operands += &operands_for_commit(line, commit, add)?;
        } else if line.writes_in(0..add.step) {
            // Only the files that have changed by now are known to match.
            return None;
        } else {
            let files = line.taken_by(add.step).unwrap_or_default();
            added
                .matched
                .extend(files.iter().map(|file| &file.dirty.file));

            for own in own_files.iter().filter(|own| own.is_change_hidden()) {
                if has_pattern(add) {
                    return None;
                }
                if covers(&add.git.call.folder, add.paths, &own.file) {
                    added.matched.push(&own.file);
                }
            }
        }
    }

    for step in steps {
        added
            .moved_or_removed
            .extend(index::staged_on_the_side(line, step)?);
    }
    let is_unnamed = |file: &&RepoFile| !adds.iter().any(|add| names_file(add, file));
    added.operands += &commit.name_files(added.moved_or_removed.iter().filter(is_unnamed))?;
    Some(added)
}

fn has_pattern(add: &TypedAdd) -> bool {
    add.paths.iter().any(|path| is_pattern(&add.git.call, path))
}

/// Names an add's paths such that they mean the same where the commit stands.
fn operands_for_commit(line: &Line, commit: &TypedGit, add: &TypedAdd) -> Option<String> {
    // By then, a variable may have another value.
    let typed = typed_operands(line, &add.git);
    let has_variable = typed.replace("$(", "").contains('$');
    if add.git.call.folder == commit.call.folder && !has_variable {
        return Some(typed);
    }

    let mut files = Vec::new();
    for path in add.paths {
        if !maestro_shell::is_known(path) {
            return None;
        }
        let absolute = fs::resolve_parent(&add.git.call.folder.join(path));
        files.push(line.cx.checkout.locate(&absolute)?);
    }
    commit.name_files(&files)
}

fn typed_operands(line: &Line, add: &TypedGit) -> String {
    let mut operands = String::new();
    for span in &add.command.word_spans[add.subcommand + 1..] {
        let word = line.rewrite.text(span);
        if !word.starts_with('-') {
            operands.push(' ');
            operands += word;
        }
    }
    operands
}
