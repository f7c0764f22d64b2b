//! What a command's removals put at risk.

use std::collections::{BTreeMap, HashSet};
use std::path::{Path, PathBuf};

use anyhow::Result;
use maestro_core::{Checkout, Mark, fs, generated};
use maestro_git::refs;
use maestro_hosts::Change;

use super::files::{
    files_under, has_foreign_content, is_folder, literal_pathspec, unignored_files_under,
};
use super::{Assessor, MAX_WRITES, ignored};
use crate::places;
use crate::risk::{Loss, Risk, Scope};

/// What a repository's history is made of, under `.git`.
const HISTORY_FILES: [&str; 5] = ["objects", "refs", "HEAD", "packed-refs", "modules"];

/// Assesses one step's removals together.
pub(super) fn assess(assessor: &mut Assessor, paths: &[&Path]) -> Result<()> {
    if removes_root(paths, assessor.step_scope) {
        assessor.add_risk(Risk::Catastrophic(
            "remove everything on this machine".to_owned(),
        ));
        return Ok(());
    }

    let cx = assessor.cx;
    let mut paths_by_checkout: BTreeMap<PathBuf, Vec<&Path>> = BTreeMap::new();
    for &path in paths {
        assessor.add_target(path);
        if places::is_disposable(cx, path)
            || (places::is_allowed(cx, path) && !places::is_in_project(cx, path))
        {
            continue;
        }

        let checkout = if is_folder(path) {
            Checkout::around(path)
        } else {
            path.parent().and_then(Checkout::around)
        };
        match checkout {
            _ if places::contains_home(cx, path) => {
                assessor.add_risk(Risk::Irreversible("remove the home folder".to_owned()));
            }
            Some(checkout) if checkout.root == path => remove_checkout(assessor, &checkout)?,
            Some(checkout) if path.starts_with(checkout.root.join(".git")) => {
                remove_from_git_dir(assessor, &checkout, path)?;
            }
            Some(checkout) => paths_by_checkout
                .entry(checkout.root)
                .or_default()
                .push(path),
            None => remove_outside_git(assessor, path),
        }
        if is_folder(path) {
            note_agents_under(assessor, path)?;
        }
    }

    for (root, paths) in paths_by_checkout {
        remove_from_checkout(assessor, &root, &paths)?;
    }
    Ok(())
}

/// Whether the paths are `/`, or what a pattern such as `/*` expands to.
fn removes_root(paths: &[&Path], scope: Scope) -> bool {
    let root = Path::new("/");
    let top_level_paths = paths
        .iter()
        .filter(|path| path.parent() == Some(root))
        .count();
    paths.contains(&root) || (scope == Scope::Many && top_level_paths > 3)
}

fn remove_from_checkout(assessor: &mut Assessor, root: &Path, paths: &[&Path]) -> Result<()> {
    let existing: HashSet<&Path> = paths
        .iter()
        .copied()
        .filter(|path| fs::is_present(path))
        .collect();
    let are_too_many = paths.len() > MAX_WRITES;

    if !existing.is_empty() {
        // With too many names for one command line, git is asked about all files.
        let mut pathspecs = Vec::new();
        if !are_too_many {
            pathspecs.extend(existing.iter().map(|path| literal_pathspec(path)));
        }
        let files = assessor.scan(root, &pathspecs, |dirty| {
            !dirty.deleted
                && dirty
                    .file
                    .absolute()
                    .ancestors()
                    .any(|path| existing.contains(path))
        })?;

        let has_folder = existing.iter().any(|path| is_folder(path));
        let may_be_ignored = has_folder || files.len() < existing.len();
        let scope = if has_folder {
            Scope::Many
        } else {
            assessor.step_scope
        };
        assessor.add_risk(Risk::Lose {
            files,
            scope,
            how: Loss::Remove,
        });

        if may_be_ignored {
            let existing = Vec::from_iter(existing.iter().copied());
            ignored::remove_under(assessor, &Checkout::discover(root), &existing, &pathspecs)?;
        }
        if assessor.step_scope == Scope::Many && has_folder && empties(root, &existing)? {
            let loss = format!("remove everything in {}", root.display());
            assessor.add_risk(Risk::Irreversible(loss));
        }
    }

    if are_too_many {
        assessor.add_mark(Mark::Opaque);
        return Ok(());
    }
    for path in paths {
        for file in unignored_files_under(path)? {
            assessor.add_write(&file, Change::Remove);
        }
    }
    Ok(())
}

/// Whether the paths are all that `*` matches in a folder.
fn empties(folder: &Path, paths: &HashSet<&Path>) -> Result<bool> {
    let is_gone_or_hidden =
        |entry: &PathBuf| paths.contains(entry.as_path()) || fs::base_name(entry).starts_with('.');
    Ok(fs::list(folder)?.iter().all(is_gone_or_hidden))
}

/// Notes the other agents that work in a checkout at or under `folder`.
pub(super) fn note_agents_under(assessor: &mut Assessor, folder: &Path) -> Result<()> {
    let mut agents = assessor.cx.store.present()?;
    if let Some(checkout) = Checkout::around(folder)
        && let Some(cx) = maestro_work::existing_context_of(assessor.cx, &checkout)?
    {
        agents = cx.store.present()?;
    }
    agents.retain(|agent| {
        agent.checkout.starts_with(folder)
            && !agent.is_self_parent_or_child(assessor.me)
            && agent.is_alive()
    });
    if !agents.is_empty() {
        assessor.add_risk(Risk::RemoveCheckout {
            folder: folder.to_owned(),
            agents,
        });
    }
    Ok(())
}

pub(super) fn remove_checkout(assessor: &mut Assessor, checkout: &Checkout) -> Result<()> {
    let files = assessor.scan(&checkout.root, &[], |_| true)?;

    let is_this_project = checkout.root == assessor.cx.checkout.project_root();
    let holds_history = checkout
        .common_dir()
        .is_some_and(|dir| dir.starts_with(&checkout.root));
    if is_this_project || (holds_history && refs::has_unpushed(checkout)?) {
        let loss = format!(
            "remove the repository {}, with its history",
            checkout.root.display()
        );
        assessor.add_risk(Risk::Irreversible(loss));
    }

    assessor.add_risk(Risk::Lose {
        files,
        scope: Scope::WholeCheckout,
        how: Loss::Remove,
    });
    ignored::remove_under(assessor, checkout, &[&checkout.root], &[])
}

fn remove_from_git_dir(assessor: &mut Assessor, checkout: &Checkout, path: &Path) -> Result<()> {
    let git_dir = checkout.root.join(".git");
    let is_history = path == git_dir
        || HISTORY_FILES
            .iter()
            .any(|name| path.starts_with(git_dir.join(name)));
    let is_lock = path
        .extension()
        .is_some_and(|extension| extension == "lock");
    if !is_history || is_lock {
        return Ok(());
    }

    if checkout.shares_store_with(&assessor.cx.checkout) || refs::has_unpushed(checkout)? {
        let loss = format!(
            "remove the history of the repository {}",
            checkout.root.display()
        );
        assessor.add_risk(Risk::Irreversible(loss));
    }
    Ok(())
}

/// Assesses the removal of a path that is in no repository.
fn remove_outside_git(assessor: &mut Assessor, path: &Path) {
    let cx = assessor.cx;
    let is_inside_project = places::is_in_project(cx, path) && path != cx.checkout.root;
    if is_inside_project && generated::is_generated_without_git(path) {
        return;
    }

    // A system folder is judged by its name, even if this machine lacks it.
    let is_system = !is_inside_project && places::is_system(cx, path);
    let is_one_named_file =
        is_inside_project && assessor.step_scope == Scope::Named && !is_folder(path);
    // What we may not list, `sudo` can still remove.
    let is_hidden_from_us = || {
        let mut entries = walkdir::WalkDir::new(path)
            .follow_root_links(false)
            .into_iter();
        entries.any(|entry| entry.is_err())
    };
    if cx.checkout.root.starts_with(path)
        || (!is_one_named_file && has_foreign_content(assessor, path))
        || (is_system && is_hidden_from_us())
    {
        let loss = format!("remove {}, which has no copy in git", path.display());
        assessor.add_risk(Risk::Irreversible(loss));
    }

    if !is_system {
        for file in files_under(path).take(MAX_WRITES) {
            assessor.add_write(&file, Change::Remove);
        }
    }
}
