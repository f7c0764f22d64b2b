//! What a commit leaves out because of lines that are on an agent's branch.

use anyhow::Result;
use maestro_core::{AgentId, Author, Blob, CommittedChange, Context, OwnBranch, RepoFile};
use maestro_git::{history, refs};
use maestro_lines::{added_lines, dropped_lines, split_lines};

use super::left_out::LeftOut;
use super::request::CommitRequest;
use super::selection::is_named_itself;
use crate::tracking::content::{Content, bytes_of};
use crate::view::lost_lines::changes_since;
use crate::view::own_branch;

pub(super) fn note_branch_lines(
    cx: &Context,
    request: &CommitRequest,
    own: &OwnBranch,
    left_out: &mut LeftOut,
) -> Result<()> {
    let me = &request.agent.id;
    for (agent, change) in own_branch::changes_on_branches(cx)? {
        let file = cx.checkout.file(&change.path);
        let list = if agent != *me {
            let is_on_own_branch = own.name.as_ref() == Some(&change.branch);
            let is_parents = request.agent.parent.as_ref() == Some(&agent);
            if !is_on_own_branch || is_parents || !has_removed_lines_of(cx, me, &file, &change)? {
                continue;
            }
            &mut left_out.not_adopted
        } else if refs::branch_tip(&cx.checkout.root, &change.branch)?.is_none() {
            &mut left_out.on_deleted_branch
        } else if is_named_itself(request, &file) && !builds_on(cx, own, &change.branch)? {
            &mut left_out.on_other_branch
        } else {
            continue;
        };
        if !list.contains(&change.path) {
            list.push(change.path);
        }
    }
    Ok(())
}

/// Whether the agent has removed lines that another's change has added. Only the journal shows that.
fn has_removed_lines_of(
    cx: &Context,
    me: &AgentId,
    file: &RepoFile,
    change: &CommittedChange,
) -> Result<bool> {
    // A version that has been pruned shows nothing.
    let read = |blob: Option<&Blob>| {
        let content = Content::load_optional(&cx.store, blob).ok()?;
        Some(bytes_of(content.as_ref()).to_vec())
    };
    let (Some(before), Some(after)) = (read(change.before.as_ref()), read(change.after.as_ref()))
    else {
        return Ok(false);
    };
    let committed = split_lines(&after);
    let is_added = added_lines(&committed, &split_lines(&before), &committed);

    for entry in changes_since(cx, file, change.time)? {
        if entry.author.as_ref().and_then(Author::only_agent) == Some(me)
            && let Some(old) = read(entry.replaced.as_ref())
            && let Some(new) = read(entry.version.as_ref())
        {
            let is_dropped = dropped_lines(&committed, &split_lines(&old), &split_lines(&new));
            if (0..committed.len()).any(|line| is_added[line] && is_dropped[line]) {
                return Ok(true);
            }
        }
    }
    Ok(false)
}

/// Whether the agent's own branch is this one, or is stacked on it.
fn builds_on(cx: &Context, own: &OwnBranch, branch: &str) -> Result<bool> {
    let root = &cx.checkout.root;
    if let Some(name) = &own.name
        && let Some(own_tip) = refs::branch_tip(root, name)?
        && let Some(tip) = refs::branch_tip(root, branch)?
    {
        return history::contains(&cx.checkout, &own_tip, &tip);
    }
    Ok(false)
}
