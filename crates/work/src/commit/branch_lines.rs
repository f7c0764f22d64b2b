//! What a commit leaves out because of lines that are on an agent's branch.

use anyhow::Result;
use maestro_core::{AgentId, Author, CommittedChange, Context, OwnBranch, RepoFile};
use maestro_git::{history, refs};
use maestro_lines::{added_lines, split_lines};

use super::left_out::LeftOut;
use super::request::CommitRequest;
use super::selection::is_named_itself;
use crate::tracking::content::bytes_of;
use crate::tracking::journal::{Versions, changes_since};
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
    let Some(theirs) = Versions::load(cx, change.before.as_ref(), change.after.as_ref()) else {
        return Ok(false);
    };
    let before = split_lines(bytes_of(theirs.before.as_ref()));
    let committed = split_lines(bytes_of(theirs.after.as_ref()));
    let is_added = added_lines(&committed, &before, &committed);

    for entry in changes_since(cx, file, change.time)? {
        if entry.author.as_ref().and_then(Author::only_agent) == Some(me)
            && let Some(own) = Versions::of_entry(cx, &entry)
        {
            let is_dropped = own.dropped_lines(&committed);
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
