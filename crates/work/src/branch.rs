//! Gives an agent a branch of its own, while HEAD and the working tree stay as they are.

use anyhow::{Context as _, Result, bail, ensure};
use maestro_core::{
    Agent, AgentId, CommitId, Context, Entry, EntryKind, FileRecord, OwnBranch, text,
};
use maestro_git::{branches, history, index, refs};

use crate::agents::commits::{makers_of, replay};
use crate::agents::lifecycle::transfer;
use crate::changes::{lease_checkout, scratch_index};
use crate::tracking::committed::{read_from_commit, write_entry};
use crate::tracking::content::transplant_content;
use crate::tracking::records::find_records;
use crate::view::own_branch::{load, load_all, load_as_taken, load_in, save};
use crate::view::placement::{ensure_not_checked_out, latest_tip};
use crate::view::since_commit::files_changed_since_commit;

/// What [`take_branch`] has done.
pub enum BranchOutcome {
    Created {
        tip: CommitId,
        /// How many unpushed commits of the checkout's branch it lacks.
        left_out: usize,
    },
    /// The branch was there already.
    Joined,
    /// The same, but an agent that has gone has lines of it here, and other work too.
    JoinedBeside {
        former: String,
    },
    Rebased {
        tip: CommitId,
    },
    /// Its commits conflict with the base one by one, and not all together.
    Merged {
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
    if refs::current_branch(checkout)?.as_deref() == Some(name) {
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
        // Lines of an earlier branch of that name are to be committed afresh.
        record.committed.retain(|change| change.branch != name);
        create(cx, agent, &record, name, base)?
    };

    record.follows_parent = false;
    record.name = Some(name.to_owned());
    save(cx, &record)?;
    cx.store.record(
        &Entry::new(EntryKind::Branch, agent.known_id()).detail(&format!("commits to {name}")),
    )?;

    if let BranchOutcome::Joined = outcome {
        return take_over_lines(cx, agent, name);
    }
    Ok(outcome)
}

/// Adopts the agents that have gone and have left lines of the branch in the checkout, so that the
/// branch's new agent can build on those. One with any other work is left alone.
fn take_over_lines(cx: &Context, me: &Agent, name: &str) -> Result<BranchOutcome> {
    let mut outcome = BranchOutcome::Joined;
    for record in load_all(cx)? {
        if !record.committed.iter().any(|change| change.branch == name) {
            continue;
        }
        let Some(former) = cx.store.load::<Agent>(&record.agent)? else {
            continue;
        };
        if !former.has_finished() {
            continue;
        }

        if has_other_work(cx, &former, &record, name)? {
            outcome = BranchOutcome::JoinedBeside {
                former: former.name,
            };
            continue;
        }

        // If its session is resumed, its commits still go where they went.
        transfer(cx, &former.id, &me.id)?;
        save(
            cx,
            &OwnBranch {
                committed: Vec::new(),
                ..record
            },
        )?;
    }
    Ok(outcome)
}

fn has_other_work(cx: &Context, agent: &Agent, record: &OwnBranch, branch: &str) -> Result<bool> {
    let all_records = cx.store.load_all::<OwnBranch>()?;
    let is_elsewhere =
        |other: &OwnBranch| other.agent == agent.id && other.checkout != record.checkout;
    if all_records.iter().any(is_elsewhere)
        || record
            .committed
            .iter()
            .any(|change| change.branch != branch)
    {
        return Ok(true);
    }
    let is_uncommitted = |file: &FileRecord| {
        let is_on_branch =
            file.checkout() == record.checkout && record.changes_to(&file.path).next().is_some();
        file.work.has_claim_by(&agent.id) && !is_on_branch
    };
    Ok(!find_records(cx, is_uncommitted)?.is_empty()
        || !files_changed_since_commit(cx, agent)?.is_empty())
}

/// Sends the agent's commits to the checkout's branch again. Returns the branch that it has left.
pub fn leave_branch(cx: &Context, agent: &Agent) -> Result<Option<String>> {
    let _lease = lease_checkout(cx)?;
    let mut record = load_as_taken(cx, agent, &cx.checkout)?;
    let Some(name) = record.name.take() else {
        return Ok(None);
    };

    record.follows_parent = false;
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
    let mut checkouts = cx.checkout.siblings();
    checkouts.push(cx.checkout.clone());
    for other in cx.store.living()? {
        for checkout in &checkouts {
            let record = load_in(cx, &other.id, checkout.checkout_id())?;
            ensure!(
                record.name.as_deref() != Some(name) || other.is_self_parent_or_child(me),
                "{name} is the branch of {}; pick another name",
                other.label()
            );
        }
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

    // There is nothing to build on in a branch that has been merged, also by a squash.
    if let Some(tip) = &earlier_branch
        && let Some(head) = refs::head(checkout)?
        && history::has_changes_of(checkout, &head, tip)?
    {
        earlier_branch = None;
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

    // Without a remote all of history is unpushed, and only the work of today's agents is meant.
    let has_remote = !branches::remotes(checkout)?.is_empty();
    let living = cx.store.living()?;

    let mut first_foreign = None;
    let mut own_commits = Vec::new();
    let mut left_out = 0;
    for commit in branches::unmerged(checkout, &head)? {
        let makers = makers_of(cx, &commit)?.unwrap_or_default();
        let is_own = !makers.is_empty() && are_all_relatives(cx, me, &makers)?;

        let is_current = has_remote || living.iter().any(|agent| makers.contains(&agent.id));
        if first_foreign.is_none() && !is_own && !makers.is_empty() && is_current {
            first_foreign = Some(commit.clone());
        }
        if first_foreign.is_none() {
            continue;
        }

        if is_own {
            own_commits.push(commit);
        } else {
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

fn are_all_relatives(cx: &Context, me: &Agent, agents: &[AgentId]) -> Result<bool> {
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
    if let Ok(tip) = replay(cx, &commits, base)? {
        branches::update(checkout, name, Some(&old_tip), &tip, "rebase: by maestro")?;
        return Ok(BranchOutcome::Rebased { tip });
    }

    // A merge can succeed where a rebase fails: a later commit may resolve the conflict.
    let tip = merge_into_branch(cx, name, &old_tip, base)?;
    branches::update(checkout, name, Some(&old_tip), &tip, "merge: by maestro")?;
    Ok(BranchOutcome::Merged { tip })
}

/// Merges `base` into a branch. Changes to neighbouring lines go together, as in the checkout.
fn merge_into_branch(
    cx: &Context,
    name: &str,
    tip: &CommitId,
    base: &CommitId,
) -> Result<CommitId> {
    let checkout = &cx.checkout;
    let message = format!("Merge {} into {name}", base.short());
    let conflict = match history::merge(checkout, tip, base, &message)? {
        Ok(commit) => return Ok(commit),
        Err(conflict) => conflict,
    };

    let fork = refs::merge_base(checkout, tip, base)?;
    let mut resolved = index::Update::default();
    for path in &conflict.paths {
        let file = checkout.file(path);
        let read = |commit: Option<&CommitId>| read_from_commit(&file, commit, None);
        let exists_on_both_sides = read(Some(tip))?.is_some() && read(Some(base))?.is_some();
        match transplant_content(
            read(fork.as_ref())?.as_ref(),
            read(Some(tip))?.as_ref(),
            read(Some(base))?.as_ref(),
        ) {
            Ok(Some(content)) if exists_on_both_sides => {
                resolved.set(path, Some(&write_entry(&file, &content)?));
            }
            _ => bail!(
                "{name} conflicts with the new base in {}, so it is as it was. To resolve that \
                 with git, make a checkout for it: `git worktree add ../resolve {name}`, and \
                 remove that afterwards",
                text::plain(path)
            ),
        }
    }

    let tree = index::build_tree(
        checkout,
        Some(&conflict.tree),
        &resolved,
        &scratch_index(cx),
    )?;
    history::commit_merge(checkout, &tree, [tip, base], &message)
}
