//! Acts on the marks that `pre-tool` put on a call, once the call is over.

use std::path::Path;

use anyhow::Result;
use maestro_core::{
    Agent, AppliedStash, Call, Checkout, CommitId, Context, Mark, Notice, StashOwner, text,
};
use maestro_git::{index, refs, stash};

use super::calls::CallEnd;
use super::commits::{note_new_commits, note_rebased_commits};
use super::operations::note_operation_owner;
use super::removals::note_removals;
use crate::tracking::readers::note_read;
use crate::tracking::sweep::request_sweep;

/// Our subcommands that change many files.
const CHANGING_SUBCOMMANDS: [&str; 4] = ["discard", "sync", "undo", "workspace"];

fn approval_topic(folder: &Path) -> String {
    format!("approved {}", folder.display())
}

/// Whether the user has let this agent's session write in a folder above `path`.
pub fn is_approved(cx: &Context, agent: &Agent, path: &Path) -> Result<bool> {
    for folder in path.ancestors().skip(1) {
        if cx
            .store
            .is_marked(agent.session(), &approval_topic(folder))?
        {
            return Ok(true);
        }
    }
    Ok(false)
}

pub(super) fn follow_up(cx: &Context, agent: &Agent, call: &Call, ending: CallEnd) -> Result<()> {
    let has_run = ending == CallEnd::Reported;
    for mark in &call.marks {
        match mark {
            Mark::Stashes(_) => note_stash_owner(cx, agent, mark.earlier_stash())?,
            Mark::Leaves(_) => announce_switch(cx, agent, mark.earlier_branch())?,
            Mark::Commits(root, old_head) => note_new_commits(cx, agent, root, old_head.as_ref())?,
            Mark::Integrates(root) => {
                note_operation_owner(cx, agent, call, root)?;
                note_rebased_commits(cx, root)?;
            }
            Mark::Unstashes(root, entry) => note_conflicted_stash(cx, root, entry)?,
            // If it was killed halfway, the sweeper finishes it.
            Mark::Runs(subcommand) if CHANGING_SUBCOMMANDS.contains(&subcommand.as_str()) => {
                request_sweep(cx)?;
            }
            Mark::Untracks(root, paths) if has_run => {
                note_removals(cx, agent, root, paths)?;
            }
            Mark::Approves(folder) if has_run => {
                cx.store
                    .lock()?
                    .mark_once(agent.session(), &approval_topic(folder))?;
            }
            Mark::Reads(path) if has_run => {
                if let Some(file) = cx.checkout.locate(path) {
                    note_read(&cx.store.lock()?, &file, &agent.id, None)?;
                }
            }
            _ => {}
        }
    }
    Ok(())
}

/// Records the agent as the owner of the newest stash entry, if its call made that.
fn note_stash_owner(cx: &Context, agent: &Agent, earlier_top: Option<CommitId>) -> Result<()> {
    let entries = stash::list(&cx.checkout)?;
    let Some((top, below)) = entries.split_first() else {
        return Ok(());
    };

    // The top is new only if the earlier top now lies below it.
    if earlier_top.is_some_and(|earlier| earlier == *top || !below.contains(&earlier)) {
        return Ok(());
    }

    let locked = cx.store.lock()?;
    if locked.load::<StashOwner>(top)?.is_none() {
        locked.save(
            top,
            &StashOwner {
                agent: agent.id.clone(),
            },
        )?;
    }
    Ok(())
}

/// Records that git has applied an entry, if that has left conflicts. Git then keeps the entry.
fn note_conflicted_stash(cx: &Context, root: &Path, entry: &CommitId) -> Result<()> {
    let checkout = Checkout::discover(root);
    if !index::unmerged(&checkout)?.is_empty() {
        let head = refs::head(&checkout)?;
        cx.store.lock()?.save(entry, &AppliedStash { head })?;
    }
    Ok(())
}

/// Tells the checkout's other agents if the branch is no longer `old_branch`.
fn announce_switch(cx: &Context, agent: &Agent, old_branch: Option<&str>) -> Result<()> {
    let new_branch = refs::current_branch(&cx.checkout)?;
    if new_branch.as_deref() == old_branch {
        return Ok(());
    }

    let describe = |branch: Option<&str>| branch.map_or("a detached HEAD".to_owned(), text::plain);
    let notice = Notice::Text {
        text: format!(
            "{} switched the branch of this checkout from {} to {}.",
            agent.label(),
            describe(old_branch),
            describe(new_branch.as_deref())
        ),
    };
    for other in cx.store.present()? {
        if other.checkout == cx.checkout.root && !other.is_self_parent_or_child(agent) {
            cx.store.notify(&other.id, &notice)?;
        }
    }
    Ok(())
}
