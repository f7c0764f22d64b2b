//! Who made which commit.

use std::path::Path;

use anyhow::Result;
use maestro_core::{Agent, AgentId, Checkout, CommitId, CommitOwner, Context, Mark};
use maestro_git::{history, refs};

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
    if !checkout.shares_store_with(&cx.checkout) {
        return Ok(());
    }
    let Some(head) = refs::head(&checkout)? else {
        return Ok(());
    };
    if old_head == Some(&head) {
        return Ok(());
    }

    let is_commit_here = |mark: &Mark| matches!(mark, Mark::Commits(other, _) if other == root);
    let mut makers = vec![agent.id.clone()];
    for other in cx.store.present()? {
        if other.id != agent.id
            && other
                .calls
                .iter()
                .flat_map(|call| &call.marks)
                .any(is_commit_here)
        {
            makers.push(other.id);
        }
    }

    // The same line may have pulled or switched, so only what was committed here counts.
    let committed_here = refs::recently_committed(&checkout)?;
    for commit in history::since(&checkout, old_head, &head)? {
        if committed_here.contains(&commit) && makers_of(cx, &commit)?.is_none() {
            note_makers(cx, &commit, makers.clone())?;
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
