//! Which files `maestro commit` must be given, in place of a line's `git add` and `git commit`.

use std::ops::Range;

use maestro_core::RepoFile;
use maestro_shell::{GitCall, GitOp, Staging, Step};

use super::adds::{self, Added};
use super::own_files::OwnFile;
use super::typed::{Line, TypedAdd, TypedGit};
use super::{harmless, index};
use crate::assess::{is_exclusion, is_pattern};

/// What `maestro commit` must be told, to take the caller's part of what git would.
pub(super) enum Selection {
    AsTyped,
    Everything,
    /// Each after a space.
    Operands(String),
}

/// `steps` lead up to the commit, and `adds` are among them. `None` if we cannot take what git would.
pub(super) fn select(
    line: &Line,
    git: &TypedGit,
    steps: Range<usize>,
    adds: &[usize],
    own_files: &[OwnFile],
) -> Option<Selection> {
    let GitOp::Commit { staging, .. } = line.operation(steps.end)? else {
        return None;
    };
    if let Staging::Only(paths) = staging {
        let has_pattern = paths.iter().any(|path| is_pattern(&git.call, path));
        return if has_pattern {
            None
        } else {
            Some(Selection::AsTyped)
        };
    }

    let adds = adds::list_plain(line, adds)?;
    if adds::is_overtaken(line, &adds, steps.end) {
        return None;
    }

    if leaves_files_out(line, steps.clone(), own_files) {
        if *staging != Staging::Index {
            return None;
        }
        return select_by_index(line, git, steps, own_files);
    }
    if adds.iter().any(|add| adds::takes_everything(line, add)) {
        return Some(Selection::Everything);
    }

    let mut added = adds::collect(line, git, steps, &adds, own_files)?;
    added.takes_tracked |= *staging == Staging::All;
    if !added.takes_tracked && has_unstaged_rest(line, &adds, own_files) {
        return None;
    }
    select_by_adds(git, added, &adds, own_files)
}

/// Whether the steps keep files out of the commit that would otherwise be in it.
fn leaves_files_out(line: &Line, steps: Range<usize>, own_files: &[OwnFile]) -> bool {
    let mut has_staged = own_files.iter().any(|own| own.is_staged);
    for step in steps {
        if let Some(GitOp::Add { paths, .. }) = line.operation(step) {
            if paths.iter().any(|path| is_exclusion(path)) {
                return true;
            }
            has_staged = true;
        } else if has_staged && index::unstaged_by(&line.analysis.steps[step]).is_some() {
            return true;
        }
    }
    false
}

/// Names the caller's files that the steps leave staged.
fn select_by_index(
    line: &Line,
    git: &TypedGit,
    steps: Range<usize>,
    own_files: &[OwnFile],
) -> Option<Selection> {
    // The files are those of now, so no step may write another.
    if !line.analysis.steps[..steps.end].iter().all(writes_nothing)
        || own_files.iter().any(|own| own.is_partly_staged)
    {
        return None;
    }

    let staged_now = own_files.iter().filter(|own| own.is_staged);
    let staged = index::staged_after(line, steps, staged_now.map(|own| &own.file).collect())?;
    let mut named: Vec<&RepoFile> = own_files.iter().map(|own| &own.file).collect();
    named.retain(|file| staged.contains(file));
    if named.is_empty() {
        return None;
    }
    Some(Selection::Operands(git.name_files(named)?))
}

/// Whether a step surely gives the caller no further file to commit.
fn writes_nothing(step: &Step) -> bool {
    match GitCall::of(step) {
        Some(call) => {
            ["add", "diff", "log", "reset", "restore", "status"].contains(&call.subcommand.as_str())
        }
        None => harmless::does_no_work(step),
    }
}

/// Names what the adds take, and what the caller has staged before.
fn select_by_adds(
    git: &TypedGit,
    added: Added,
    adds: &[TypedAdd],
    own_files: &[OwnFile],
) -> Option<Selection> {
    let mut named = Vec::new();
    for own in own_files {
        let is_taken = own.is_staged
            || (added.takes_tracked && own.is_tracked)
            || added.matched.contains(&&own.file);
        if is_taken && !added.moved_or_removed.contains(&own.file) {
            named.push(&own.file);
        }
    }

    if added.operands.is_empty() && !named.is_empty() && named.len() == own_files.len() {
        return Some(Selection::Everything);
    }
    let operands = added.operands + &git.name_files(named)?;
    if !operands.is_empty() {
        return Some(Selection::Operands(operands));
    }

    // Git would commit no file, and we would take all announced lines. That suits only a bare
    // `git commit` from an agent whose `git add` we have refused in an earlier call.
    let is_bare =
        adds.is_empty() && !added.takes_tracked && !git.call.args.has("amend allow-empty");
    if is_bare || own_files.is_empty() {
        Some(Selection::AsTyped)
    } else {
        None
    }
}

/// Whether git would commit only part of the caller's lines in a file. We would take them all.
fn has_unstaged_rest(line: &Line, adds: &[TypedAdd], own_files: &[OwnFile]) -> bool {
    let is_added_again = |own: &OwnFile| {
        adds.iter()
            .filter_map(|add| line.taken_by(add.step))
            .flatten()
            .any(|file| file.dirty.file == own.file)
    };
    own_files.iter().any(|own| {
        (own.is_partly_staged && !is_added_again(own))
            || (own.is_change_hidden() && adds.is_empty())
    })
}
