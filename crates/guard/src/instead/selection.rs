//! Which files `maestro commit` must be given, in place of a line's `git add` and `git commit`.

use std::ops::Range;

use maestro_core::{RepoFile, fs};
use maestro_shell::{GitCall, GitOp, Staging, Step};

use super::index::{self, is_pattern};
use super::own_files::OwnFile;
use super::typed::{Line, TypedGit};

const ADD_OPTIONS: &str = "A all u update v verbose";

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
        let has_pattern = paths.iter().any(|path| is_pattern(path));
        return if has_pattern {
            None
        } else {
            Some(Selection::AsTyped)
        };
    }

    // Git leaves out what is written after the add, and we would take it.
    if adds
        .last()
        .is_some_and(|add| line.writes_in(*add..steps.end))
    {
        return None;
    }

    // Without the add, a discard or a stash would take what the index had kept.
    if let Some(first_add) = adds.first()
        && (*first_add..steps.end).any(|step| takes_work_away(line.operation(step)))
    {
        return None;
    }

    if !leaves_files_out(line, steps.clone(), own_files) {
        if adds.iter().any(|add| adds_everything(line, *add)) {
            return Some(Selection::Everything);
        }
        let mut on_the_side = Vec::new();
        for step in steps {
            on_the_side.extend(index::staged_on_the_side(line, step)?);
        }
        select_by_adds(line, git, adds, staging, own_files, &on_the_side)
    } else if *staging == Staging::Index {
        select_by_index(line, git, steps, own_files)
    } else {
        None
    }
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

fn adds_everything(line: &Line, step: usize) -> bool {
    let (
        Some(add),
        Some(GitOp::Add {
            paths,
            untracked: true,
        }),
    ) = (line.git(step), line.operation(step))
    else {
        return false;
    };
    add.call.args.has_only(ADD_OPTIONS) && paths.iter().any(|path| is_root(line, &add, path))
}

fn is_root(line: &Line, add: &TypedGit, pathspec: &str) -> bool {
    pathspec == ":/" || fs::resolve(&add.call.folder.join(pathspec)) == line.cx.checkout.root
}

/// Whether the steps keep files out of the commit that would otherwise be in it.
fn leaves_files_out(line: &Line, steps: Range<usize>, own_files: &[OwnFile]) -> bool {
    let mut has_staged = own_files.iter().any(|own| own.is_staged);
    for step in steps {
        if let Some(GitOp::Add { paths, .. }) = line.operation(step) {
            if paths.iter().any(|path| index::is_exclusion(path)) {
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
        None => {
            let program = step.words.first().map_or("", String::as_str);
            step.effects.is_empty() && ["cd", "echo", "set", "true"].contains(&program)
        }
    }
}

/// Keeps the adds' operands as they were typed, as far as they are plain paths. Other steps stage
/// the files `on_the_side`.
fn select_by_adds(
    line: &Line,
    git: &TypedGit,
    adds: &[usize],
    staging: &Staging,
    own_files: &[OwnFile],
    on_the_side: &[RepoFile],
) -> Option<Selection> {
    let mut operands = String::new();
    let mut added: Vec<&RepoFile> = Vec::new();
    let mut takes_tracked = *staging == Staging::All;
    for &step in adds {
        let add = line
            .git(step)
            .filter(|add| add.call.args.has_only(ADD_OPTIONS))?;
        let GitOp::Add { paths, untracked } = line.operation(step)? else {
            return None;
        };

        let files = line
            .taken_by(step)
            .unwrap_or_default()
            .iter()
            .map(|file| &file.dirty.file);

        if paths.iter().any(|path| is_root(line, &add, path)) {
            takes_tracked = true;
        } else if !*untracked || paths.iter().any(|path| is_pattern(path)) {
            // Only the files that have changed by now are known to match.
            if line.writes_in(0..step) {
                return None;
            }
            added.extend(files);
        } else {
            operands += &operands_for_commit(line, git, &add, paths)?;
        }
    }

    let is_unnamed = |file: &&RepoFile| !adds.iter().any(|add| names_file(line, *add, file));
    operands += &git.name_files(on_the_side.iter().filter(is_unnamed))?;

    // We commit all of the caller's lines in a file, and not only the staged ones.
    if !takes_tracked && stays_partly_staged(line, adds, own_files) {
        return None;
    }

    if !takes_tracked && adds.is_empty() && own_files.iter().any(|own| own.is_changed_on_own_branch)
    {
        return None;
    }

    let is_taken = |own: &&OwnFile| {
        let is_staged =
            own.is_staged || (takes_tracked && own.is_tracked) || added.contains(&&own.file);
        is_staged && !on_the_side.contains(&own.file)
    };
    let named: Vec<&RepoFile> = own_files
        .iter()
        .filter(is_taken)
        .map(|own| &own.file)
        .collect();
    if operands.is_empty() && !named.is_empty() && named.len() == own_files.len() {
        return Some(Selection::Everything);
    }
    operands += &git.name_files(named)?;
    if !operands.is_empty() {
        return Some(Selection::Operands(operands));
    }

    // Without operands we take all announced lines, which suits only a commit whose add was
    // refused.
    let meant_none = git.call.args.has("amend allow-empty") || takes_tracked || !adds.is_empty();
    if meant_none && !own_files.is_empty() {
        None
    } else {
        Some(Selection::AsTyped)
    }
}

/// Whether the caller has staged part of a file that the line does not add again.
fn stays_partly_staged(line: &Line, adds: &[usize], own_files: &[OwnFile]) -> bool {
    let is_added_again = |own: &OwnFile| {
        adds.iter()
            .filter_map(|step| line.taken_by(*step))
            .flatten()
            .any(|file| file.dirty.file == own.file)
    };
    own_files
        .iter()
        .any(|own| own.is_partly_staged && !is_added_again(own))
}

fn names_file(line: &Line, add: usize, file: &RepoFile) -> bool {
    let (
        Some(git),
        Some(GitOp::Add {
            paths,
            untracked: true,
        }),
    ) = (line.git(add), line.operation(add))
    else {
        return false;
    };
    paths
        .iter()
        .any(|path| git.call.folder.join(path) == file.absolute())
}

/// Names an add's paths such that they mean the same where the commit stands.
fn operands_for_commit(
    line: &Line,
    commit: &TypedGit,
    add: &TypedGit,
    paths: &[String],
) -> Option<String> {
    // By then, a variable may have another value.
    let typed = typed_operands(line, add);
    let has_variable = typed.replace("$(", "").contains('$');
    if add.call.folder == commit.call.folder && !has_variable {
        return Some(typed);
    }

    let mut files = Vec::new();
    for path in paths {
        if !maestro_shell::is_known(path) {
            return None;
        }
        files.push(
            line.cx
                .checkout
                .locate(&fs::resolve_parent(&add.call.folder.join(path)))?,
        );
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
