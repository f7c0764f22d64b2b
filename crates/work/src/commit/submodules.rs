//! Submodules that have moved to another commit, or have come or gone. Git records only the commit.

use anyhow::Result;
use maestro_core::{Agent, Checkout, CommitId, Context, RepoFile};
use maestro_git::{TreeEntry, history, index, refs, trees};

use super::request::CommitRequest;
use super::selection::{is_named, is_named_itself};
use crate::agents::commits::makers_of;
use crate::tracking::content::bytes_of;
use crate::view::own_branch;
use crate::view::placement::Placement;

const GITMODULES: &str = ".gitmodules";

#[derive(Default)]
pub(super) struct MovedSubmodules {
    /// The path of each one that the commit takes, with its new entry. `None` removes it.
    pub(super) taken: Vec<(String, Option<TreeEntry>)>,
    /// Those that the author may have moved.
    pub(super) left_out: Vec<String>,
}

/// Picks the submodules that are named themselves, that the author's `.gitmodules` adds or removes,
/// or that the author has moved on by a commit.
pub(super) fn select(
    cx: &Context,
    request: &CommitRequest,
    placement: &Placement,
) -> Result<MovedSubmodules> {
    let mut moved = MovedSubmodules::default();
    let new_list = list_in_commit(placement);
    let is_listed = |path: &str| {
        new_list
            .as_ref()
            .map(|list| list.iter().any(|listed| listed == path))
    };
    if new_list.is_none() && !cx.checkout.root.join(GITMODULES).exists() {
        return Ok(moved);
    }

    let staged = index::submodules(&cx.checkout.root)?;
    let in_parent = trees::submodules(&cx.checkout, placement.parent.as_ref())?;
    let at_head = trees::submodules(&cx.checkout, refs::head(&cx.checkout)?.as_ref())?;

    for (path, _) in &in_parent {
        let is_removed = commit_of(&staged, path).is_none() && commit_of(&at_head, path).is_some();
        let is_meant =
            is_listed(path) == Some(false) || is_named_itself(request, &cx.checkout.file(path));
        if is_removed && is_meant {
            moved.taken.push((path.clone(), None));
        }
    }

    for (path, staged_commit) in &staged {
        let file = cx.checkout.file(path);
        let Some((submodule, commit)) = find_commit(cx, request.agent, &file)? else {
            continue;
        };
        let recorded = commit_of(&in_parent, path);
        if recorded == Some(&commit) {
            continue;
        }

        let entry = TreeEntry::submodule(&commit);
        let is_added = recorded.is_none() && is_listed(path) == Some(true);
        if is_added || is_named_itself(request, &file) {
            moved.taken.push((file.path, Some(entry)));
            continue;
        }

        // An author's branch may have another commit only because it starts elsewhere.
        if !is_named(request, &file)
            || commit_of(&at_head, path) == Some(&commit)
            || cx
                .store
                .is_marked(&request.agent.id, &topic(path, &entry))?
        {
            continue;
        }

        // After a pull a submodule lags behind, which is nobody's change.
        let is_ahead = is_ahead(&submodule, &commit, recorded)?;
        let is_staged = commit_of(&at_head, path) != Some(staged_commit);
        match makers_of(cx, &commit)?.as_deref() {
            Some([maker]) if *maker == request.agent.id && is_ahead => {
                moved.taken.push((file.path, Some(entry)));
            }
            Some(makers) if makers.contains(&request.agent.id) => moved.left_out.push(file.path),
            None if is_ahead || is_staged => moved.left_out.push(file.path),
            _ => {}
        }
    }
    Ok(moved)
}

/// Remembers the submodules that a commit has moved, so that no later one does so again unasked.
pub(super) fn note_committed(
    cx: &Context,
    agent: &Agent,
    entries: &[(String, Option<TreeEntry>)],
) -> Result<()> {
    for (path, entry) in entries {
        if let Some(entry) = entry
            && entry.mode == maestro_git::FileMode::Submodule
        {
            cx.store.lock()?.mark_once(&agent.id, &topic(path, entry))?;
        }
    }
    Ok(())
}

fn topic(path: &str, entry: &TreeEntry) -> String {
    format!("committed {path} {entry}")
}

fn commit_of<'a>(submodules: &'a [(String, CommitId)], path: &str) -> Option<&'a CommitId> {
    let (_, commit) = submodules.iter().find(|(other, _)| other == path)?;
    Some(commit)
}

/// The paths in `.gitmodules`, if the commit changes that file.
fn list_in_commit(placement: &Placement) -> Option<Vec<String>> {
    let (_, content) = placement
        .changes
        .iter()
        .find(|(file, _)| file.path == GITMODULES)?;

    let mut paths = Vec::new();
    for line in String::from_utf8_lossy(bytes_of(content.as_ref())).lines() {
        if let Some((key, value)) = line.split_once('=')
            && key.trim() == "path"
        {
            paths.push(value.trim().trim_matches('"').to_owned());
        }
    }
    Some(paths)
}

/// Returns a submodule that is checked out, with the commit that it is at for the author.
fn find_commit(
    cx: &Context,
    agent: &Agent,
    file: &RepoFile,
) -> Result<Option<(Checkout, CommitId)>> {
    let root = file.absolute();
    let submodule = Checkout::discover(&root);
    if submodule.root != root {
        return Ok(None);
    }

    let commit = match own_branch::own_branch_name_in(cx, agent, &submodule)? {
        Some(branch) => refs::branch_tip(&root, &branch)?,
        None => refs::head(&submodule)?,
    };
    Ok(commit.map(|commit| (submodule, commit)))
}

/// Whether a commit comes after the recorded one, which may not even have been fetched.
fn is_ahead(submodule: &Checkout, commit: &CommitId, recorded: Option<&CommitId>) -> Result<bool> {
    let Some(recorded) = recorded else {
        return Ok(false);
    };
    Ok(refs::resolve(&submodule.root, recorded.as_str())?.is_some()
        && history::contains(submodule, commit, recorded)?)
}
