//! The record of an agent's own branch, and of the lines that it has committed there.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;
use maestro_core::{Agent, AgentId, CommitId, CommittedFile, Context, OwnBranch};
use maestro_git::{history, refs};

use crate::tracking::content::{Content, Transplanted, blob_of, transplant_content};

/// Returns the branch to which the agent's commits go, unless that is the checkout's.
///
/// This only reads the store.
pub fn own_branch_name(cx: &Context, agent: &Agent) -> Result<Option<String>> {
    Ok(load_as_stored(cx, agent)?.name)
}

/// Lists the files whose lines the agent has committed to a branch, and that are still here.
pub fn files_on_branch(cx: &Context, agent: &Agent) -> Result<BTreeMap<String, CommittedFile>> {
    Ok(load_as_stored(cx, agent)?.committed)
}

fn load_as_stored(cx: &Context, agent: &Agent) -> Result<OwnBranch> {
    let checkout = cx.checkout.checkout_id();
    let load_here = |id: &AgentId| -> Result<Option<OwnBranch>> {
        let record: Option<OwnBranch> = cx.store.load(id)?;
        Ok(record.filter(|record| record.checkout == checkout))
    };

    let mut record = OwnBranch {
        agent: agent.id.clone(),
        checkout: checkout.clone(),
        name: None,
        committed: BTreeMap::new(),
        landing: None,
    };
    if let Some(own) = load_here(&agent.id)? {
        record = own;
    } else if let Some(parent) = &agent.parent {
        // A subagent works on its parent's task.
        record.name = load_here(parent)?.and_then(|parents| parents.name);
    }

    // Somebody has switched the whole checkout to it.
    if record.name == cx.checkout.branch() {
        record.name = None;
    }
    Ok(record)
}

/// Loads the agent's record, as git's branches now bear it out.
pub(crate) fn load(cx: &Context, agent: &Agent) -> Result<OwnBranch> {
    let mut record = load_as_stored(cx, agent)?;
    let root = &cx.checkout.root;

    if let Some((commit, files)) = record.landing.take() {
        let tip = match &record.name {
            Some(name) => refs::branch_tip(root, name)?,
            None => refs::head(&cx.checkout)?,
        };
        if let Some(tip) = tip
            && refs::resolve(root, commit.as_str())?.is_some()
            && history::contains(&cx.checkout, &tip, &commit)?
        {
            record.committed.extend(files);
        }
    }
    record.committed.retain(|_, file| file.base != file.view);

    // With its branch gone, a line counts as uncommitted again.
    let names: BTreeSet<String> = record
        .committed
        .values()
        .map(|file| file.branch.clone())
        .collect();
    for name in names {
        if refs::branch_tip(root, &name)?.is_none() {
            record.committed.retain(|_, file| file.branch != name);
        }
    }
    Ok(record)
}

pub(crate) fn save(cx: &Context, record: &OwnBranch) -> Result<()> {
    Ok(cx.store.lock()?.save(&record.agent, record)?)
}

/// Notes what a commit will hold before it lands, so that a kill cannot part the two.
pub(crate) fn note_landing(
    cx: &Context,
    record: &OwnBranch,
    commit: &CommitId,
    files: &BTreeMap<String, CommittedFile>,
) -> Result<()> {
    if files.is_empty() {
        return Ok(());
    }
    save(
        cx,
        &OwnBranch {
            landing: Some((commit.clone(), files.clone())),
            ..record.clone()
        },
    )
}

/// Lists the agents whose commit in this checkout was under way when it was last heard of.
pub(crate) fn with_landing(cx: &Context) -> Result<Vec<Agent>> {
    let mut records = cx.store.load_all::<OwnBranch>()?;
    records
        .retain(|record| record.landing.is_some() && record.checkout == cx.checkout.checkout_id());
    Ok(cx
        .store
        .load_many(records.iter().map(|record| &record.agent))?)
}

/// Forgets that the agent's lines in a file are on a branch, because they have left the checkout.
pub(crate) fn forget_file(cx: &Context, agent: &AgentId, path: &str) -> Result<()> {
    let locked = cx.store.lock()?;
    if let Some(mut record) = locked.load::<OwnBranch>(agent)?
        && record.committed.remove(path).is_some()
    {
        locked.save(agent, &record)?;
    }
    Ok(())
}

/// Returns `base` with the lines that were committed to a branch.
pub(crate) fn with_committed_lines(
    cx: &Context,
    committed: &CommittedFile,
    base: Option<&Content>,
) -> Result<Transplanted> {
    let old_base = Content::load_optional(&cx.store, committed.base.as_ref())?;
    let old_view = Content::load_optional(&cx.store, committed.view.as_ref())?;
    Ok(transplant_content(
        old_base.as_ref(),
        old_view.as_ref(),
        base,
    ))
}

/// Adds what another agent has committed, as if one agent had committed both.
pub(crate) fn add_committed(
    cx: &Context,
    record: &mut OwnBranch,
    other: BTreeMap<String, CommittedFile>,
) -> Result<()> {
    for (path, theirs) in other {
        let Some(ours) = record.committed.get_mut(&path) else {
            record.committed.insert(path, theirs);
            continue;
        };

        let view = Content::load_optional(&cx.store, ours.view.as_ref())?;
        if let Ok(both) = with_committed_lines(cx, &theirs, view.as_ref())? {
            if let Some(content) = &both {
                content.save(&cx.store)?;
            }
            ours.view = blob_of(both.as_ref());
        }
    }
    Ok(())
}

/// Passes an agent's branch on with its lines. A subagent's own branch is not its parent's.
pub(crate) fn transfer_branch(cx: &Context, from: &AgentId, to: &AgentId) -> Result<()> {
    let Some(theirs) = cx.store.load::<OwnBranch>(from)? else {
        return Ok(());
    };

    let mut record = match cx.store.load::<OwnBranch>(to)? {
        Some(own) if own.checkout == theirs.checkout => own,
        Some(_) => return Ok(()),
        None => OwnBranch {
            agent: to.clone(),
            name: None,
            committed: BTreeMap::new(),
            ..theirs.clone()
        },
    };
    let is_subagent = cx
        .store
        .load::<Agent>(from)?
        .is_some_and(|agent| agent.parent.is_some());
    if record.name.is_none() && !is_subagent {
        record.name = theirs.name;
    }
    add_committed(cx, &mut record, theirs.committed)?;

    save(cx, &record)?;
    Ok(cx.store.lock()?.remove::<OwnBranch>(from)?)
}
