//! Gives an agent a branch of its own, while HEAD and the working tree stay as they are.

use anyhow::{Context as _, Result, bail, ensure};
use maestro_core::{Agent, CommitId, Context, Entry, EntryKind, OwnBranch, text};
use maestro_git::{branches, history, refs};

use crate::agents::commits::{makers_of, replay};
use crate::changes::lease_checkout;
use crate::view::branches::{load, save};
use crate::view::placement::{ensure_not_checked_out, latest_tip};

/// What [`take_branch`] has done.
pub enum BranchOutcome {
    Created {
        tip: CommitId,
        /// How many unpushed commits of the checkout's branch it lacks.
        left_out: usize,
    },
    /// The branch was there already.
    Joined,
    Rebased {
        tip: CommitId,
    },
    /// It is the checkout's branch.
    Left,
}

/// Sends the agent's commits to the branch `name` from now on.
///
/// A new branch starts at `base`. One that exists is rebased onto it.
pub fn take_branch(
    cx: &Context,
    agent: &Agent,
    name: &str,
    base: Option<&str>,
) -> Result<BranchOutcome> {
    let checkout = &cx.checkout;
    ensure!(
        branches::is_valid_name(checkout, name)?,
        "`{}` cannot name a branch; pick another name",
        text::plain(name)
    );
    if branches::current(checkout)?.as_deref() == Some(name) {
        ensure!(
            base.is_none(),
            "{name} is this checkout's branch, which `maestro sync` moves; leave out --base"
        );
        leave_branch(cx, agent)?;
        return Ok(BranchOutcome::Left);
    }

    let _lease = lease_checkout(cx)?;
    ensure_is_free(cx, agent, name)?;
    let base = base.map(|base| resolve_base(cx, base)).transpose()?;
    let mut record = load(cx, agent)?;

    let outcome = if refs::branch_tip(&checkout.root, name)?.is_some() {
        match &base {
            Some(base) => rebase(cx, agent, name, base)?,
            None => BranchOutcome::Joined,
        }
    } else if let Some(pushed) = branches::pushed_tip(checkout, name)?
        && base.as_ref().is_none_or(|base| *base == pushed)
    {
        branches::update(
            checkout,
            name,
            None,
            &pushed,
            "branch: Created from its remote",
        )?;
        if let Some(remote) = branches::remote_for(checkout, name)? {
            branches::track(checkout, name, &remote)?;
        }
        BranchOutcome::Joined
    } else {
        create(cx, agent, &record, name, base)?
    };

    record.name = Some(name.to_owned());
    save(cx, &record)?;
    cx.store.record(
        &Entry::new(EntryKind::Branch, agent.known_id()).detail(&format!("commits to {name}")),
    )?;
    Ok(outcome)
}

/// Sends the agent's commits to the checkout's branch again. Returns the branch that it has left.
pub fn leave_branch(cx: &Context, agent: &Agent) -> Result<Option<String>> {
    let _lease = lease_checkout(cx)?;
    let mut record = load(cx, agent)?;
    let Some(name) = record.name.take() else {
        return Ok(None);
    };

    save(cx, &record)?;
    cx.store
        .record(&Entry::new(EntryKind::Branch, agent.known_id()).detail(&format!("left {name}")))?;
    Ok(Some(name))
}

fn resolve_base(cx: &Context, base: &str) -> Result<CommitId> {
    refs::resolve_user_input(&cx.checkout.root, base)?
        .with_context(|| format!("there is no commit `{}`; check --base", text::plain(base)))
}

fn ensure_is_free(cx: &Context, me: &Agent, name: &str) -> Result<()> {
    ensure_not_checked_out(cx, name)?;

    // Everybody may be on the main branch, as in checkouts of their own.
    if refs::is_main_branch(&cx.checkout, "origin", name)? {
        return Ok(());
    }
    for other in cx.store.living()? {
        let record: Option<OwnBranch> = cx.store.load(&other.id)?;
        let has_it = record.is_some_and(|record| record.name.as_deref() == Some(name));
        ensure!(
            !has_it || other.is_self_parent_or_child(me),
            "{name} is the branch of {}; pick another name",
            other.label()
        );
    }
    Ok(())
}

fn create(
    cx: &Context,
    agent: &Agent,
    record: &OwnBranch,
    name: &str,
    base: Option<CommitId>,
) -> Result<BranchOutcome> {
    let checkout = &cx.checkout;
    let mut earlier_branch = None;
    if let Some(earlier) = &record.name {
        earlier_branch = refs::branch_tip(&checkout.root, earlier)?;
    }

    let (tip, left_out) = match base.or(earlier_branch) {
        Some(tip) => (tip, 0),
        None => start_without_others(cx, agent)?,
    };
    branches::update(checkout, name, None, &tip, "branch: Created by maestro")?;
    Ok(BranchOutcome::Created { tip, left_out })
}

/// Returns HEAD without the unpushed commits from another agent's first one on, and how many those
/// are. The agent's own are kept.
fn start_without_others(cx: &Context, me: &Agent) -> Result<(CommitId, usize)> {
    let checkout = &cx.checkout;
    let head =
        refs::head(checkout)?.context("this repository has no commit yet; make one first")?;

    let mut first_foreign = None;
    let mut own_commits = Vec::new();
    let mut left_out = 0;
    for commit in history::unpushed(checkout, &head)? {
        let makers = makers_of(cx, &commit)?.unwrap_or_default();
        let is_own = !makers.is_empty() && are_all_relatives(cx, me, &makers)?;

        if first_foreign.is_none() && !is_own && !makers.is_empty() {
            first_foreign = Some(commit.clone());
        }
        if first_foreign.is_some() && is_own {
            own_commits.push(commit);
        } else if first_foreign.is_some() {
            left_out += 1;
        }
    }

    let Some(first_foreign) = first_foreign else {
        return Ok((head, 0));
    };
    let Some(start) = refs::resolve(&checkout.root, &format!("{first_foreign}^"))? else {
        return Ok((head, 0));
    };
    match replay(cx, &own_commits, &start)? {
        Ok(tip) => Ok((tip, left_out)),
        Err(conflict) => bail!(
            "your commit {} builds on another agent's unpushed one, in {}, so no branch was \
             made; with `--base HEAD` it has both",
            conflict.commit.short(),
            text::list(&conflict.paths, 8)
        ),
    }
}

fn are_all_relatives(cx: &Context, me: &Agent, agents: &[maestro_core::AgentId]) -> Result<bool> {
    let known: Vec<Agent> = cx.store.load_many(agents)?;
    Ok(known.len() == agents.len() && known.iter().all(|agent| agent.is_self_parent_or_child(me)))
}

fn rebase(cx: &Context, agent: &Agent, name: &str, base: &CommitId) -> Result<BranchOutcome> {
    let checkout = &cx.checkout;
    ensure!(
        load(cx, agent)?.name.as_deref() == Some(name),
        "the branch {name} exists already; pick another name, or leave out --base to commit to it"
    );

    let old_tip = latest_tip(cx, name)?;
    let commits = history::to_replay(checkout, &old_tip, base, None)?;
    match replay(cx, &commits, base)? {
        Ok(tip) => {
            branches::update(checkout, name, Some(&old_tip), &tip, "rebase: by maestro")?;
            Ok(BranchOutcome::Rebased { tip })
        }
        Err(conflict) => bail!(
            "the commit {} conflicts with the new base in {}, so {name} is as it was. Change \
             those lines to what the base has, or resolve it where the branch is merged",
            conflict.commit.short(),
            text::list(&conflict.paths, 8)
        ),
    }
}
