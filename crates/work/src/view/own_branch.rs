//! The record of an agent's own branch, and of the lines that it has committed there.

use anyhow::Result;
use maestro_core::{
    Agent, AgentId, Checkout, CheckoutId, CommitId, CommittedChange, Context, OwnBranch,
};
use maestro_git::{history, refs};

use crate::tracking::content::{Content, Transplanted, transplant_content};

/// Returns the branch to which the agent's commits go, unless that is the checkout's.
pub fn own_branch_name(cx: &Context, agent: &Agent) -> Result<Option<String>> {
    Ok(load(cx, agent)?.name)
}

/// Like [`own_branch_name`], in any checkout of the same store.
pub fn own_branch_name_in(
    cx: &Context,
    agent: &Agent,
    checkout: &Checkout,
) -> Result<Option<String>> {
    Ok(load_for(cx, agent, checkout)?.name)
}

/// Lists the changes in this checkout's working tree that agents have committed to their branches.
pub fn changes_on_branches(cx: &Context) -> Result<Vec<(AgentId, CommittedChange)>> {
    let mut changes = Vec::new();
    for record in load_all(cx)? {
        changes.extend(
            record
                .committed
                .into_iter()
                .map(|change| (record.agent.clone(), change)),
        );
    }
    Ok(changes)
}

/// Loads the records of this checkout, as they are stored.
pub(crate) fn load_all(cx: &Context) -> Result<Vec<OwnBranch>> {
    let mut records = cx.store.load_all::<OwnBranch>()?;
    records.retain(|record| record.checkout == cx.checkout.checkout_id());
    Ok(records)
}

/// Loads the agent's record for a checkout, or else a blank one.
pub(crate) fn load_in(cx: &Context, agent: &AgentId, checkout: CheckoutId) -> Result<OwnBranch> {
    if let Some(record) = cx.store.load(OwnBranch::key(agent, &checkout))? {
        return Ok(record);
    }
    Ok(OwnBranch {
        agent: agent.clone(),
        checkout,
        name: None,
        follows_parent: true,
        committed: Vec::new(),
        landing: None,
        taken_out: None,
    })
}

/// Loads the agent's record, with the name of the branch that it or its parent has taken.
pub(crate) fn load_as_taken(cx: &Context, agent: &Agent, checkout: &Checkout) -> Result<OwnBranch> {
    let mut record = load_in(cx, &agent.id, checkout.checkout_id())?;
    if record.follows_parent
        && let Some(parent) = &agent.parent
    {
        record.name = load_in(cx, parent, checkout.checkout_id())?.name;
    }
    Ok(record)
}

/// Loads the agent's record, with the name of the branch that its commits go to now.
pub(crate) fn load(cx: &Context, agent: &Agent) -> Result<OwnBranch> {
    load_for(cx, agent, &cx.checkout)
}

fn load_for(cx: &Context, agent: &Agent, checkout: &Checkout) -> Result<OwnBranch> {
    let mut record = load_as_taken(cx, agent, checkout)?;

    // Somebody has switched the whole checkout to it.
    if record.name.is_some() && record.name == refs::current_branch(checkout)? {
        record.name = None;
    }
    Ok(record)
}

pub(crate) fn save(cx: &Context, record: &OwnBranch) -> Result<()> {
    let key = OwnBranch::key(&record.agent, &record.checkout);
    Ok(cx.store.lock()?.save(key, record)?)
}

pub(crate) fn remove(cx: &Context, record: &OwnBranch) -> Result<()> {
    let key = OwnBranch::key(&record.agent, &record.checkout);
    Ok(cx.store.lock()?.remove::<OwnBranch>(key)?)
}

/// Notes what a commit will hold before it lands, so that a kill cannot part the two.
pub(crate) fn note_landing(
    cx: &Context,
    record: &OwnBranch,
    commit: &CommitId,
    changes: &[CommittedChange],
) -> Result<()> {
    if changes.is_empty() {
        return Ok(());
    }
    save(
        cx,
        &OwnBranch {
            landing: Some((commit.clone(), changes.to_vec())),
            ..record.clone()
        },
    )
}

/// Takes in the changes of each noted commit that has landed, and forgets the others.
///
/// The caller holds the checkout's lease.
pub(crate) fn settle_landings(cx: &Context) -> Result<()> {
    let checkout = &cx.checkout;
    for mut record in load_all(cx)? {
        let Some((commit, changes)) = record.landing.take() else {
            continue;
        };
        let tip = match &record.name {
            Some(name) => refs::branch_tip(&checkout.root, name)?,
            None => refs::head(checkout)?,
        };

        if let Some(tip) = tip
            && refs::resolve(&checkout.root, commit.as_str())?.is_some()
            && history::contains(checkout, &tip, &commit)?
        {
            for change in changes {
                record.add(change);
            }
        }
        save(cx, &record)?;
    }
    Ok(())
}

/// Sets aside an agent's changes to a file, because the changeset `id` has taken them out of the
/// working tree. Without a branch, those of all branches go.
pub(crate) fn take_out(
    cx: &Context,
    id: &str,
    agent: &AgentId,
    path: &str,
    branch: Option<&str>,
) -> Result<()> {
    let mut record = load_in(cx, agent, cx.checkout.checkout_id())?;
    let is_gone = |change: &mut CommittedChange| {
        change.path == path && branch.is_none_or(|branch| branch == change.branch)
    };
    let gone: Vec<CommittedChange> = record.committed.extract_if(.., is_gone).collect();
    if gone.is_empty() {
        return Ok(());
    }

    match &mut record.taken_out {
        Some((last_id, changes)) if last_id == id => changes.extend(gone),
        _ => record.taken_out = Some((id.to_owned(), gone)),
    }
    save(cx, &record)
}

/// Reverses [`take_out`], because that changeset has been taken back.
pub(crate) fn put_back(cx: &Context, id: &str) -> Result<()> {
    for mut record in load_all(cx)? {
        if let Some((_, changes)) = record.taken_out.take_if(|(last_id, _)| last_id == id) {
            record.committed.extend(changes);
            record.committed.sort_by_key(|change| change.time);
            save(cx, &record)?;
        }
    }
    Ok(())
}

/// Makes a committed change in another content of its file.
pub(crate) fn apply(
    cx: &Context,
    change: &CommittedChange,
    onto: Option<&Content>,
) -> Result<Transplanted> {
    let before = Content::load_optional(&cx.store, change.before.as_ref())?;
    let after = Content::load_optional(&cx.store, change.after.as_ref())?;
    Ok(transplant_content(before.as_ref(), after.as_ref(), onto))
}

/// Returns `base` with the changes. One that has no place there was merged in another form.
pub(crate) fn apply_all<'a>(
    cx: &Context,
    changes: impl IntoIterator<Item = &'a CommittedChange>,
    base: Option<&Content>,
) -> Result<Option<Content>> {
    let mut content = base.cloned();
    for change in changes {
        if let Ok(changed) = apply(cx, change, content.as_ref())? {
            content = changed;
        }
    }
    Ok(content)
}

/// Passes an agent's branches on with their lines. A subagent's own branch is not its parent's.
pub(crate) fn transfer_branches(cx: &Context, from: &AgentId, to: &AgentId) -> Result<()> {
    let mut records = cx.store.load_all::<OwnBranch>()?;
    records.retain(|record| record.agent == *from);
    let is_subagent = cx
        .store
        .load::<Agent>(from)?
        .is_some_and(|agent| agent.parent.is_some());

    for theirs in records {
        let mut record = load_in(cx, to, theirs.checkout.clone())?;
        if record.name.is_none() && !is_subagent {
            record.name.clone_from(&theirs.name);
        }
        record.committed.extend_from_slice(&theirs.committed);
        record.committed.sort_by_key(|change| change.time);

        save(cx, &record)?;
        remove(cx, &theirs)?;
    }
    Ok(())
}
