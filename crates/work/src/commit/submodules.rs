//! Submodules that have moved to another commit. Git records only which one.

use anyhow::Result;
use maestro_core::{Checkout, CommitId, Context, RepoFile, fs};
use maestro_git::{TreeEntry, index, refs, trees};

use super::request::CommitRequest;
use super::selection::{is_named, is_named_itself};
use crate::agents::commits::makers_of;
use crate::view::own_branch;
use crate::view::placement::Placement;

#[derive(Default)]
pub(super) struct MovedSubmodules {
    /// The path of each one that the commit takes, with its new entry.
    pub(super) taken: Vec<(String, Option<TreeEntry>)>,
    /// Those that the author may have moved.
    pub(super) left_out: Vec<String>,
}

/// Picks the submodules that are named themselves, and those at a commit that the author has made.
pub(super) fn select(
    cx: &Context,
    request: &CommitRequest,
    placement: &Placement,
) -> Result<MovedSubmodules> {
    let mut moved = MovedSubmodules::default();
    if fs::size(&cx.checkout.root.join(".gitmodules")) == 0 {
        return Ok(moved);
    }

    let head = refs::head(&cx.checkout)?;
    for (path, _) in index::submodules(&cx.checkout.root)? {
        let file = cx.checkout.file(&path);
        if !is_named(request, &file) {
            continue;
        }
        let Some(commit) = find_commit(cx, request, &file)? else {
            continue;
        };

        // Its commit on the author's branch may differ only because that starts elsewhere.
        let entry = Some(TreeEntry::submodule(&commit));
        let is_named_itself = is_named_itself(request, &file);
        if trees::submodule_entry(&file, placement.parent.as_ref())? == entry
            || (!is_named_itself && trees::submodule_entry(&file, head.as_ref())? == entry)
        {
            continue;
        }

        let makers = makers_of(cx, &commit)?;
        let is_own = makers.as_deref() == Some(std::slice::from_ref(&request.agent.id));
        if is_named_itself || is_own {
            moved.taken.push((path, entry));
        } else if makers.is_none_or(|makers| makers.contains(&request.agent.id)) {
            moved.left_out.push(path);
        }
    }
    Ok(moved)
}

/// Returns the commit that a submodule is at for the author. `None` if it is not checked out.
fn find_commit(cx: &Context, request: &CommitRequest, file: &RepoFile) -> Result<Option<CommitId>> {
    let root = file.absolute();
    let submodule = Checkout::discover(&root);
    if submodule.root != root {
        return Ok(None);
    }

    match own_branch::own_branch_name_in(cx, request.agent, &submodule)? {
        Some(branch) => refs::branch_tip(&root, &branch),
        None => refs::head(&submodule),
    }
}
