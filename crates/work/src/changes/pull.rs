//! `maestro sync`: pulls under everyone's uncommitted lines.

use anyhow::{Context as _, Result, bail, ensure};
use maestro_core::{Agent, CommitId, Context, Entry, EntryKind, Notice, Timestamp, text};
use maestro_git::history::{self, Conflict};
use maestro_git::{branches, config, hooks, refs};

use super::changeset::Changeset;
use super::last_sync::LastSync;
use super::lease_checkout_without_conflicts;
use super::underlay::{plan_move, tell_readers};
use crate::agents::commits::{makers_of, replay};
use crate::tracking::committed::read_from_commit;
use crate::tracking::content::transplant_content;
use crate::tracking::sweep::sweep;
use crate::view::own_branch::{load_all, own_branch_name};
use crate::view::placement::ensure_not_checked_out;

/// What becomes of local commits when the other side has some too.
#[derive(Clone, Copy, PartialEq)]
pub enum Reconcile {
    Rebase,
    Merge,
}

pub struct SyncOutcome {
    /// One sentence for each branch that was looked at.
    pub summary: Vec<String>,
    /// Files that could not be written after all, each with the cause.
    pub not_updated: Vec<String>,
    pub hook_output: String,
}

/// A branch, and where it is to catch up with.
struct Pull {
    /// `None` is a detached HEAD.
    branch: Option<String>,
    tip: CommitId,
    source_name: String,
    source: CommitId,
}

/// Fetches, and brings the checkout's branch up to `revision` or to its upstream. Without a
/// revision, the caller's own branch catches up with its remote too.
pub fn sync_checkout(
    cx: &Context,
    caller: Option<&Agent>,
    revision: Option<&str>,
    mode: Option<Reconcile>,
) -> Result<SyncOutcome> {
    let checkout = &cx.checkout;
    let _lease = lease_checkout_without_conflicts(cx)?;
    let mut own_branch = None;
    if let Some(agent) = caller {
        own_branch = own_branch_name(cx, agent)?;
    }

    let branch = refs::current_branch(checkout)?;
    let source_name = match (revision, &branch) {
        (Some(revision), _) => Some(revision.to_owned()),
        (None, Some(branch)) => branches::upstream(checkout, branch)?,
        (None, None) => None,
    };
    ensure!(
        source_name.is_some() || own_branch.is_some(),
        "this checkout's branch has no upstream; name what to sync with, as in `maestro sync \
         origin/main`"
    );
    fetch(cx, source_name.as_deref(), own_branch.as_deref())?;

    // Both are planned before either moves.
    let mut own_move = None;
    if revision.is_none()
        && let Some(name) = own_branch
        && let Some(pull) = own_pull(cx, name)?
    {
        own_move = Some((
            combine(cx, &pull, Some(mode.unwrap_or(Reconcile::Rebase)))?,
            pull,
        ));
    }
    let mut outcome = SyncOutcome {
        summary: Vec::new(),
        not_updated: Vec::new(),
        hook_output: String::new(),
    };
    if let Some(source_name) = source_name {
        let pull = Pull {
            branch,
            tip: refs::head(checkout)?
                .context("this repository has no commit yet; use `git pull`")?,
            source: refs::resolve_user_input(&checkout.root, &source_name)?.with_context(|| {
                format!(
                    "there is no commit `{}`; name a remote's branch as in `origin/main`",
                    text::plain(&source_name)
                )
            })?,
            source_name,
        };
        let to = combine(cx, &pull, mode)?;
        outcome.summary.push(summarise(&pull, &to));
        if to != pull.tip {
            move_checkout(cx, caller, &pull, &to, &mut outcome)?;
        }
    }

    if let Some((to, pull)) = own_move
        && let Some(name) = &pull.branch
    {
        branches::update(checkout, name, Some(&pull.tip), &to, "pull: by maestro")?;
        outcome.summary.push(summarise(&pull, &to));
    }
    Ok(outcome)
}

fn fetch(cx: &Context, source_name: Option<&str>, own_branch: Option<&str>) -> Result<()> {
    let checkout = &cx.checkout;
    let mut own_remote = None;
    if let Some(name) = own_branch {
        own_remote = branches::remote_for(checkout, name)?;
    }

    // A branch that has never been fetched has no full name yet.
    let typed = source_name.unwrap_or_default();
    let full_name = refs::full_name(checkout, typed)?;
    let source = short_name(full_name.as_deref().unwrap_or(typed));
    for remote in branches::remotes(checkout)? {
        if source.starts_with(&format!("{remote}/")) || own_remote.as_ref() == Some(&remote) {
            branches::fetch(checkout, &remote).context("nothing was changed")?;
        }
    }
    Ok(())
}

fn short_name(name: &str) -> &str {
    name.trim_start_matches("refs/remotes/")
        .trim_start_matches("remotes/")
        .trim_start_matches("refs/heads/")
}

/// Returns what others have pushed to an agent's branch, if anything.
fn own_pull(cx: &Context, name: String) -> Result<Option<Pull>> {
    let checkout = &cx.checkout;
    let Some(remote) = branches::remote_for(checkout, &name)? else {
        return Ok(None);
    };
    let Some(source) = branches::pushed_tip(checkout, &name)? else {
        return Ok(None);
    };
    let Some(tip) = refs::branch_tip(&checkout.root, &name)? else {
        return Ok(None);
    };
    ensure_not_checked_out(cx, &name)?;

    // A branch that was rebased or amended here has its own earlier state on the remote.
    if refs::has_been_at(checkout, &name, &source)? {
        return Ok(None);
    }
    Ok(Some(Pull {
        source_name: format!("refs/remotes/{remote}/{name}"),
        branch: Some(name),
        tip,
        source,
    }))
}

/// Returns the commit that has both sides' work, and moves no ref.
fn combine(cx: &Context, pull: &Pull, mode: Option<Reconcile>) -> Result<CommitId> {
    let checkout = &cx.checkout;
    if history::contains(checkout, &pull.tip, &pull.source)? {
        return Ok(pull.tip.clone());
    }
    if history::contains(checkout, &pull.source, &pull.tip)? {
        return Ok(pull.source.clone());
    }

    let mode = match mode {
        Some(mode) => mode,
        None => configured_mode(cx, pull)?,
    };
    let combined = match mode {
        Reconcile::Rebase => {
            let upstream_ref =
                Some(pull.source_name.as_str()).filter(|name| name.starts_with("refs/remotes/"));
            replay(
                cx,
                &history::to_replay(checkout, &pull.tip, &pull.source, upstream_ref)?,
                &pull.source,
            )?
        }
        Reconcile::Merge => {
            let message = format!(
                "Merge {} into {}",
                short_name(&pull.source_name),
                pull.branch.as_deref().unwrap_or("HEAD")
            );
            history::merge(checkout, &pull.tip, &pull.source, &message)?
        }
    };
    match combined {
        Ok(commit) => Ok(commit),
        Err(conflict) => bail!("{}", explain_conflict(cx, pull, &conflict)?),
    }
}

fn configured_mode(cx: &Context, pull: &Pull) -> Result<Reconcile> {
    let checkout = &cx.checkout;
    let rebases = config::pull_rebases(checkout, pull.branch.as_deref())?;
    let fast_forwards = config::text(checkout, "pull.ff")?;

    match (rebases, fast_forwards.as_deref()) {
        (_, Some("only")) | (None, None) => bail!(
            "both this branch and {} have new commits, and git is not set up to combine them, \
             so nothing was changed; run it again with --rebase or --merge",
            text::plain(short_name(&pull.source_name))
        ),
        (Some(false) | None, _) => Ok(Reconcile::Merge),
        (Some(true), _) => Ok(Reconcile::Rebase),
    }
}

fn explain_conflict(cx: &Context, pull: &Pull, conflict: &Conflict) -> Result<String> {
    let checkout = &cx.checkout;
    let source = text::plain(short_name(&pull.source_name));
    let makers = makers_of(cx, &conflict.commit)?.unwrap_or_default();
    let mut commit = format!("the commit {}", conflict.commit.short());
    if !makers.is_empty() {
        commit += &format!(
            " by {}",
            text::list(makers.iter().map(|agent| cx.store.name_of(agent)), 4)
        );
    }

    let fork = refs::merge_base(checkout, &pull.tip, &pull.source)?;
    let mut places = Vec::new();
    for path in &conflict.paths {
        let read = |commit: Option<&CommitId>| read_from_commit(&checkout.file(path), commit, None);
        let merged = transplant_content(
            read(fork.as_ref())?.as_ref(),
            read(Some(&pull.tip))?.as_ref(),
            read(Some(&pull.source))?.as_ref(),
        );
        places.push(match merged {
            Err(lines) if !lines.is_empty() => format!("{path} (lines {})", text::ranges(&lines)),
            _ => path.clone(),
        });
    }

    Ok(format!(
        "nothing was changed, because {commit} conflicts with {source} in {}.\n\
         Make those lines as `git show {source}:PATH` has them, commit that, and run `maestro \
         sync --merge`. Then make the change again on top.",
        text::list(places, 8)
    ))
}

fn summarise(pull: &Pull, to: &CommitId) -> String {
    let branch = text::plain(pull.branch.as_deref().unwrap_or("HEAD"));
    let source = text::plain(short_name(&pull.source_name));
    if source == branch {
        return format!(
            "Nothing was done, because {branch} is this checkout's branch. To pull, run `maestro \
             sync` alone. To rebase your own branch, run `maestro branch NAME --base {branch}`."
        );
    }
    if *to == pull.tip {
        return format!("{branch} is up to date with {source}.");
    }
    format!(
        "{branch} has gone from {} to {}, and has all of {source}.",
        pull.tip.short(),
        to.short()
    )
}

fn move_checkout(
    cx: &Context,
    caller: Option<&Agent>,
    pull: &Pull,
    to: &CommitId,
    outcome: &mut SyncOutcome,
) -> Result<()> {
    let from = &pull.tip;

    let mut changeset = Changeset::new(EntryKind::Sync, caller).moving(
        from,
        to,
        format!("pull: maestro sync {}", short_name(&pull.source_name)),
    );
    let plan = plan_move(cx, &mut changeset, from, to)?;
    outcome.not_updated = changeset.apply(cx)?;

    let files = changeset.files.iter().cloned().zip(plan.works).collect();
    let last = LastSync {
        id: changeset.id.clone(),
        time: Timestamp::now(),
        agent: changeset.caller.clone(),
        from: from.clone(),
        to: to.clone(),
        files,
    };
    cx.store.lock()?.save(cx.checkout.checkout_id(), &last)?;
    cx.store.record(
        &Entry::new(EntryKind::Sync, changeset.caller.as_ref()).detail(&summarise(pull, to)),
    )?;

    sweep(cx)?;
    for (agent, branch, path) in plan.replaced {
        let text = format!(
            "The new commits have other lines in place of those that {} committed to {} in {}. \
             The working tree now has the new ones, and the branch is as it was.",
            cx.store.name_of(&agent),
            text::plain(&branch),
            text::plain(&path)
        );
        if caller.is_none_or(|caller| caller.id != agent) {
            cx.store
                .notify(&agent, &Notice::Text { text: text.clone() })?;
        }
        outcome.summary.push(text);
    }
    tell_of_merged_branches(cx, caller, &plan.merged_branches, outcome)?;
    tell_readers(cx, from, to)?;
    outcome.hook_output = hooks::after_pull(&cx.checkout, from)?;
    Ok(())
}

/// Warns the agents whose next commits would go to a branch that is done with.
fn tell_of_merged_branches(
    cx: &Context,
    caller: Option<&Agent>,
    merged_branches: &[String],
    outcome: &mut SyncOutcome,
) -> Result<()> {
    // One that has ended may be resumed.
    let owners = load_all(cx)?.into_iter().map(|record| record.agent);
    for agent in cx.store.load_many::<Agent>(owners)? {
        if agent.parent.is_none()
            && let Some(branch) = own_branch_name(cx, &agent)?
            && merged_branches.contains(&branch)
        {
            let text = format!(
                "{} is merged, and {}'s commits still go there. Its next task needs a new \
                 `maestro branch NAME`, or `maestro branch --leave`.",
                text::plain(&branch),
                agent.name
            );
            if caller.is_none_or(|caller| caller.id != agent.id) {
                cx.store
                    .notify(&agent.id, &Notice::Text { text: text.clone() })?;
            }
            if agent.is_alive() {
                outcome.summary.push(text);
            }
        }
    }
    Ok(())
}
