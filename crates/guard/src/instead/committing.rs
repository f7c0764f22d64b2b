//! What to run in place of `git add` and `git commit`.

use anyhow::Result;
use maestro_core::{Digest, RepoFile, fs};
use maestro_shell::{GitCall, GitOp, Staging};

use super::typed::{Line, Replaced, TypedGit};
use crate::risk::{FileAtRisk, Risk};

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
    let own_files = list_own_files(line)?;
    Ok(replace_commit(line, &adds, commit, &own_files))
}

/// A file with work of the caller's, as git would see it in a checkout of the caller's own.
struct OwnFile {
    file: RepoFile,
    is_tracked: bool,
    is_staged: bool,
    /// The caller has changed it again since it was staged.
    is_partly_staged: bool,
    /// It is committed only on the caller's branch, and has changed since. Git sees it as
    /// untracked, so the index cannot show that it was meant to be staged.
    is_changed_on_own_branch: bool,
}

fn list_own_files(line: &Line) -> Result<Vec<OwnFile>> {
    let mut files = Vec::new();
    for dirty in line.own_files()? {
        let is_unshared =
            dirty.other_authors(line.cx, line.me)?.is_empty() && !dirty.has_outside_work();
        files.push(OwnFile {
            is_tracked: !dirty.untracked,
            is_staged: dirty.staged,
            is_partly_staged: dirty.staged && dirty.unstaged && is_unshared,
            is_changed_on_own_branch: false,
            file: dirty.file,
        });
    }

    // HEAD and the index know nothing of what is on the caller's branch.
    let untracked: Vec<RepoFile> = files
        .iter()
        .filter(|own| !own.is_tracked)
        .map(|own| own.file.clone())
        .collect();
    for (agent, change) in maestro_work::changes_on_branches(line.cx)? {
        let file = line.cx.checkout.file(&change.path);
        if agent != line.me.id {
            continue;
        }
        match files.iter_mut().find(|own| own.file == file) {
            Some(own) if untracked.contains(&file) => {
                let content = fs::read_optional(&file.absolute())?;
                own.is_tracked = true;
                own.is_changed_on_own_branch =
                    content.map(|bytes| Digest::of(&bytes)) != change.after.map(|blob| blob.object);
            }
            Some(_) => {}
            None => files.push(OwnFile {
                is_tracked: true,
                is_staged: !fs::is_present(&file.absolute()),
                is_partly_staged: false,
                is_changed_on_own_branch: false,
                file,
            }),
        }
    }
    Ok(files)
}

/// The files that an add or a commit takes.
fn taken_by<'a>(line: &Line<'a>, step: usize) -> Option<&'a [FileAtRisk]> {
    line.risks_of(step).find_map(|risk| match risk {
        Risk::Take { files, .. } => Some(files.as_slice()),
        _ => None,
    })
}

fn replace_lone_add(line: &mut Line, step: usize) -> Replaced {
    let git = line.git(step)?;
    let names = line.name_unshared_files(&git, taken_by(line, step)?)?;

    line.rewrite.replace(git.arguments(), format!(" --{names}"));
    Some(())
}

fn replace_commit(
    line: &mut Line,
    adds: &[usize],
    commit: usize,
    own_files: &[OwnFile],
) -> Replaced {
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

    let selection = select(line, &git, adds, commit, own_files)?;
    for &add in adds {
        line.rewrite.remove(&line.analysis.spans[add]);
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

/// What `maestro commit` must be told, to take the caller's part of what git would.
enum Selection {
    AsTyped,
    Everything,
    /// Each after a space.
    Operands(String),
}

fn select(
    line: &Line,
    git: &TypedGit,
    adds: &[usize],
    commit: usize,
    own_files: &[OwnFile],
) -> Option<Selection> {
    let GitOp::Commit { staging, .. } = line.operation(commit)? else {
        return None;
    };
    if let Staging::Only(paths) = staging {
        return if paths.iter().any(|path| is_pattern(path)) {
            None
        } else {
            Some(Selection::AsTyped)
        };
    }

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
        let is_root = |path: &String| {
            path == ":/" || fs::resolve(&add.call.folder.join(path)) == line.cx.checkout.root
        };
        let files = taken_by(line, step)
            .unwrap_or_default()
            .iter()
            .map(|file| &file.dirty.file);

        if paths.iter().any(is_root) && *untracked {
            return Some(Selection::Everything);
        } else if paths.iter().any(is_root) {
            takes_tracked = true;
        } else if *untracked
            && add.call.folder == git.call.folder
            && !paths.iter().any(|path| is_pattern(path))
        {
            operands += &typed_operands(line, &add);
        } else {
            added.extend(files);
        }
    }

    // We commit all of the caller's lines in a file, and not only the staged ones.
    if !takes_tracked && stays_partly_staged(line, adds, own_files) {
        return None;
    }

    if !takes_tracked && adds.is_empty() && own_files.iter().any(|own| own.is_changed_on_own_branch)
    {
        return None;
    }

    let is_taken = |own: &&OwnFile| {
        own.is_staged || (takes_tracked && own.is_tracked) || added.contains(&&own.file)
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
            .filter_map(|step| taken_by(line, *step))
            .flatten()
            .any(|file| file.dirty.file == own.file)
    };
    own_files
        .iter()
        .any(|own| own.is_partly_staged && !is_added_again(own))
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
