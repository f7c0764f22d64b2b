//! Who made which commit.

use std::path::Path;

use anyhow::Result;
use maestro_core::{
    Agent, AgentId, Author, Checkout, CommitId, CommitOwner, Context, Entry, EntryKind, FileRecord,
    Mark, Notice, Work, text,
};
use maestro_git::{history, refs};

use super::visits;
use crate::tracking::records::find_records;
use crate::tracking::repositories::existing_context_of;
use crate::tracking::{claims, sync_and_load};

/// A commit that another living agent has made.
pub struct CommitOfAnother {
    pub id: CommitId,
    pub subject: String,
    pub maker: Agent,
}

/// Finds the latest of some commits that is certainly another living agent's.
pub fn find_commit_of_another(
    cx: &Context,
    me: &Agent,
    checkout: &Checkout,
    commits: &[CommitId],
) -> Result<Option<CommitOfAnother>> {
    for commit in commits.iter().rev() {
        let makers: Vec<Agent> = cx
            .store
            .load_many(makers_of(cx, commit)?.unwrap_or_default())?;
        if makers.iter().any(|maker| maker.is_self_parent_or_child(me)) {
            continue;
        }
        if let Some(maker) = makers.into_iter().find(Agent::is_alive) {
            return Ok(Some(CommitOfAnother {
                id: commit.clone(),
                subject: history::subject(checkout, commit)?,
                maker,
            }));
        }
    }
    Ok(None)
}

/// Finds the latest of some commits that is certainly the agent's own.
pub fn find_own_commit(cx: &Context, me: &Agent, commits: &[CommitId]) -> Result<Option<CommitId>> {
    for commit in commits.iter().rev() {
        if makers_of(cx, commit)?.is_some_and(|makers| makers == [me.id.clone()]) {
            return Ok(Some(commit.clone()));
        }
    }
    Ok(None)
}

/// Returns the agents that made a commit, or may have. `None` if no command of ours or of an
/// agent's was seen to make it.
pub(crate) fn makers_of(cx: &Context, commit: &CommitId) -> Result<Option<Vec<AgentId>>> {
    let owner: Option<CommitOwner> = cx.store.load(commit)?;
    Ok(owner.map(|owner| owner.agents))
}

pub(crate) fn note_makers(cx: &Context, commit: &CommitId, agents: Vec<AgentId>) -> Result<()> {
    Ok(cx.store.lock()?.save(commit, &CommitOwner { agents })?)
}

/// Records the maker of the commits that a call has put on top of `old_head`.
pub(super) fn note_new_commits(
    cx: &Context,
    agent: &Agent,
    root: &Path,
    old_head: Option<&CommitId>,
) -> Result<()> {
    let checkout = Checkout::discover(root);
    let Some(cx) = existing_context_of(cx, &checkout)? else {
        return Ok(());
    };
    let Some(head) = refs::head(&checkout)? else {
        return Ok(());
    };
    if old_head == Some(&head) {
        return Ok(());
    }

    let is_commit_here = |mark: &Mark| matches!(mark, Mark::Commits(other, _) if other == root);
    let mut makers = vec![agent.id.clone()];
    for other in cx.store.present()? {
        let mut marks = other.calls.iter().flat_map(|call| &call.marks);
        if other.id != agent.id && marks.any(is_commit_here) {
            makers.push(other.id);
        }
    }

    // The same line may have pulled or switched, so only what was committed here counts.
    let committed_here = refs::recently_committed(&checkout)?;
    let mut has_committed = false;
    for commit in history::since(&checkout, old_head, &head)? {
        if committed_here.contains(&commit) && makers_of(cx, &commit)?.is_none() {
            visits::introduce(cx, agent)?;
            note_makers(cx, &commit, makers.clone())?;

            let detail = format!(
                "{} {}",
                commit.short(),
                history::subject(&checkout, &commit)?
            );
            cx.store
                .record(&Entry::new(EntryKind::Commit, Some(&agent.id)).detail(&detail))?;
            has_committed = true;
        }
    }

    if has_committed {
        warn_of_persons_lines(cx, agent, &checkout, old_head)?;
    }
    Ok(())
}

/// Tells the user of the files from which an agent's commits have taken lines of a person's.
fn warn_of_persons_lines(
    cx: &Context,
    agent: &Agent,
    checkout: &Checkout,
    old_head: Option<&CommitId>,
) -> Result<()> {
    let persons_lines = |work: &Work| match work.claim_index(&Author::Outside) {
        Some(index) if !work.claims[index].released => claims::line_count(work, index),
        _ => 0,
    };
    let may_have_lost_some = |record: &FileRecord| {
        record.checkout() == checkout.checkout_id() && persons_lines(&record.work) > 0
    };

    let mut names = Vec::new();
    for (file, record) in find_records(cx, may_have_lost_some)? {
        // A record from before some other commit cannot tell which of the two took them.
        if record.work.is_synced_with(old_head)
            && let Some((work, _)) = sync_and_load(cx, &file)?
            && work.base != record.work.base
            && persons_lines(&work) < persons_lines(&record.work)
        {
            names.push(file.path);
        }
    }

    if !names.is_empty() {
        let text = format!(
            "{} has committed changes of yours in {}.",
            agent.name,
            text::list(names, 6)
        );
        cx.store.notify(&agent.id, &Notice::Warning { text })?;
    }
    Ok(())
}

/// Gives the commits that a rebase has just made the makers of their originals.
pub(super) fn note_rebased_commits(cx: &Context, root: &Path) -> Result<()> {
    let checkout = Checkout::discover(root);
    let Some(cx) = existing_context_of(cx, &checkout)? else {
        return Ok(());
    };
    let (Some(old), Some(new)) = (refs::resolve(root, "ORIG_HEAD")?, refs::head(&checkout)?) else {
        return Ok(());
    };

    for (original, copy) in history::copies(&checkout, &old, &new)? {
        if let Some(makers) = makers_of(cx, &original)? {
            note_makers(cx, &copy, makers)?;
        }
    }
    Ok(())
}

/// Makes commits again on top of `onto`. Each copy has its original's makers.
pub(crate) fn replay(
    cx: &Context,
    commits: &[CommitId],
    onto: &CommitId,
) -> Result<history::Combined> {
    let mut tip = onto.clone();
    for commit in commits {
        let copy = match history::pick(&cx.checkout, commit, &tip)? {
            Ok(copy) => copy,
            Err(conflict) => return Ok(Err(conflict)),
        };
        if copy != tip
            && let Some(makers) = makers_of(cx, commit)?
        {
            note_makers(cx, &copy, makers)?;
        }
        tip = copy;
    }
    Ok(Ok(tip))
}
