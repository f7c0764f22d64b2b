//! What to run in place of `git add` and `git commit`.

use anyhow::Result;
use maestro_shell::{GitOp, Staging};
use maestro_work::DirtyFile;

use super::typed::{Line, Replaced, TypedGit};
use crate::risk::{FileAtRisk, Risk, Scope};

/// The options of `git commit` that `maestro commit` has too.
const COMMIT_OPTIONS: &str =
    "m message F file a all q quiet s signoff n no-verify amend no-edit author trailer allow-empty";
const ADD_OPTIONS: &str = "A all u update v verbose";

/// `step` is an add or a commit. An add goes together with the commit that follows it.
pub(super) fn replace(line: &mut Line, step: usize) -> Result<Replaced> {
    let is_commit = |step: &usize| matches!(line.operation(*step), Some(GitOp::Commit { .. }));
    let Some(commit) = (step..line.analysis.steps.len()).find(is_commit) else {
        return Ok(replace_lone_add(line, step));
    };

    let first = (0..commit)
        .rfind(is_commit)
        .map_or(0, |earlier| earlier + 1);
    let adds: Vec<usize> = (first..commit)
        .filter(|step| matches!(line.operation(*step), Some(GitOp::Add { .. })))
        .collect();
    let own_files = line.own_files()?;
    Ok(replace_commit(line, &adds, commit, &own_files))
}

/// The files that an add or a commit takes, and how it picks them.
fn taken_by<'a>(line: &Line<'a>, step: usize) -> Option<(&'a [FileAtRisk], Scope)> {
    line.risks_of(step).find_map(|risk| match risk {
        Risk::Take { files, scope, .. } => Some((files.as_slice(), *scope)),
        _ => None,
    })
}

/// Git stages whole files, so this works only where the caller shares none of them.
fn replace_lone_add(line: &mut Line, step: usize) -> Replaced {
    let git = line.git(step)?;
    let (files, _) = taken_by(line, step)?;
    let own: Vec<&FileAtRisk> = files
        .iter()
        .filter(|file| file.dirty.has_lines_of(line.me))
        .collect();
    if own.is_empty() || !own.iter().all(|file| file.is_own()) {
        return None;
    }

    let names = git.name_files(own.iter().map(|file| &file.dirty))?;
    line.rewrite.replace(git.arguments(), format!(" --{names}"));
    Some(())
}

fn replace_commit(
    line: &mut Line,
    adds: &[usize],
    commit: usize,
    own_files: &[DirtyFile],
) -> Replaced {
    let git = line.git(commit)?;
    let args = &git.call.args;
    if !args.has_only(COMMIT_OPTIONS) || !args.has("m message F file amend") {
        return None;
    }

    let selection = select(line, &git, adds, commit, own_files)?;
    for &add in adds {
        line.rewrite.remove(&line.analysis.spans[add]);
    }

    let all_flag = if selection.is_everything && !args.has("a all") {
        " -a"
    } else {
        ""
    };
    line.rewrite
        .replace(git.start(), format!("{} commit{all_flag}", git.maestro()));
    if !selection.is_everything {
        line.rewrite.insert(git.end(), selection.operands);
    }
    Some(())
}

/// What `maestro commit` must be told, to take the caller's part of what git would.
#[derive(Default)]
struct Selection {
    is_everything: bool,
    /// Each after a space. Without any, all of the caller's announced lines are taken.
    operands: String,
}

fn select(
    line: &Line,
    git: &TypedGit,
    adds: &[usize],
    commit: usize,
    own_files: &[DirtyFile],
) -> Option<Selection> {
    let GitOp::Commit { staging, .. } = line.operation(commit)? else {
        return None;
    };
    let mut selection = Selection::default();
    if let Staging::Only(paths) = staging {
        return if paths.iter().any(|path| is_pattern(path)) {
            None
        } else {
            Some(selection)
        };
    }

    let mut named: Vec<&DirtyFile> = own_files
        .iter()
        .filter(|dirty| dirty.staged || (*staging == Staging::All && !dirty.untracked))
        .collect();
    for &step in adds {
        let add = line
            .git(step)
            .filter(|add| add.call.args.has_only(ADD_OPTIONS))?;
        let GitOp::Add { paths, untracked } = line.operation(step)? else {
            return None;
        };
        let is_whole_checkout = paths == &[":/"]
            || paths.iter().any(|path| {
                maestro_core::fs::resolve(&add.call.folder.join(path)) == line.cx.checkout.root
            });

        if *untracked && is_whole_checkout {
            selection.is_everything = true;
        } else if *untracked
            && add.call.folder == git.call.folder
            && !paths.iter().any(|path| is_pattern(path))
        {
            selection.operands += &typed_operands(line, &add);
        } else {
            let (files, _) = taken_by(line, step)?;
            named.extend(
                own_files
                    .iter()
                    .filter(|own| files.iter().any(|file| file.dirty.file == own.file)),
            );
        }
    }

    named.sort_by_key(|dirty| &dirty.file.path);
    named.dedup_by_key(|dirty| &dirty.file.path);
    selection.is_everything |=
        !named.is_empty() && named.len() == own_files.len() && selection.operands.is_empty();
    if !selection.is_everything {
        selection.operands += &git.name_files(named)?;
    }

    // With nothing staged, an amendment changes only the message, and ours would add lines.
    let is_unlimited = !selection.is_everything && selection.operands.is_empty();
    let meant_none =
        git.call.args.has("amend allow-empty") || *staging == Staging::All || !adds.is_empty();
    if is_unlimited && meant_none && !own_files.is_empty() {
        return None;
    }
    Some(selection)
}

fn is_pattern(pathspec: &str) -> bool {
    pathspec.starts_with(':') || pathspec.contains(['*', '?'])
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
