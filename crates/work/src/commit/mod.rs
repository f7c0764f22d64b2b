//! Commits one author's lines and nobody else's.
//!
//! Until the commit is ready, only a git hook's fixes are written where another agent can see them.
//! `docs/committing.md` has the behaviour.

mod advice;
mod branch_lines;
mod check;
mod companions;
mod draft;
mod filters;
mod fixes;
mod hooks;
mod left_out;
mod parts;
mod plan;
mod publish;
mod request;
mod selection;
mod submodules;

use anyhow::{Context as _, Result, bail};
use maestro_core::{Agent, CommitId, Context, Entry, EntryKind, Lease, text};
use maestro_git::{Batch, refs, trees};

use self::check::run_check;
use self::companions::{ensure_not_working, take_over_claims, tell_companions};
use self::draft::Draft;
use self::hooks::GitHooks;
pub use self::left_out::LeftOut;
use self::plan::Plan;
use self::publish::Published;
pub use self::request::{CommitOptions, CommitOutcome, CommitPreview, CommitRequest};
use crate::agents::commits::note_makers;
use crate::agents::removals::forget_removals;
use crate::changes::lease_checkout_without_conflicts;
use crate::tracking::sweep::sweep;
use crate::view::folder::ViewFolder;
use crate::view::own_branch;

/// How often a commit starts again because HEAD has moved.
const MAX_ATTEMPTS: usize = 50;

/// Commits the author's uncommitted lines in this checkout.
pub fn commit_own_lines(
    cx: &Context,
    request: &CommitRequest,
    options: &CommitOptions,
) -> Result<CommitOutcome> {
    let _lease = begin(cx, options)?;

    for _ in 0..MAX_ATTEMPTS {
        if let Some(plan) = Plan::new(cx, request, options)?
            && let Some(outcome) = carry_out(cx, request, options, plan)?
        {
            return Ok(outcome);
        }
    }
    bail!("HEAD kept moving, so nothing was committed; try again")
}

/// Says which files [`commit_own_lines`] would take, or why it would refuse them.
pub fn preview_commit(
    cx: &Context,
    request: &CommitRequest,
    options: &CommitOptions,
) -> Result<CommitPreview> {
    let _lease = begin(cx, options)?;
    let plan = Plan::new(cx, request, options)?.context("HEAD has just moved; try again")?;

    let mut files: Vec<String> = plan.entries.into_iter().map(|(path, _)| path).collect();
    files.sort_unstable();
    Ok(CommitPreview {
        files,
        left_out: plan.selection.left_out,
    })
}

/// Checks that the checkout can take a commit, takes its lease, and brings its records up to date.
fn begin<'a>(cx: &'a Context, options: &CommitOptions) -> Result<Lease<'a>> {
    ensure_not_working(&options.companions)?;
    let lease = lease_checkout_without_conflicts(cx)?;
    sweep(cx)?;
    Ok(lease)
}

/// Returns `None` if HEAD has moved meanwhile.
fn carry_out(
    cx: &Context,
    request: &CommitRequest,
    options: &CommitOptions,
    plan: Plan,
) -> Result<Option<CommitOutcome>> {
    let parent = plan.placement.parent.as_ref();
    let branch = plan.placement.branch.clone();
    let mut draft = Draft::new(cx, request, options, parent, plan.build_tree(cx)?)?;
    filters::ensure_filters_are_committed(cx, &plan, &draft.tree)?;

    let mut hook_output = String::new();
    let hooks = GitHooks::prepare(cx, request, branch.as_deref(), &draft)?;
    if let Some(hooks) = &hooks {
        hooks.run_before_commit(request.agent, &mut draft, &mut hook_output)?;
    }
    match (&options.check, &hooks) {
        (Some(check), Some(hooks)) => {
            // The hooks may have changed files without staging them.
            hooks.view().mirror.check_out(draft.tree.as_str())?;
            run_check(hooks.view(), check)?;
        }
        (Some(check), None) => run_check(
            &ViewFolder::with_tree(cx, request.agent, branch.as_deref(), &draft.tree)?,
            check,
        )?,
        (None, _) => {}
    }

    let commit = draft.create_commit(cx)?;
    let subject = text::excerpt(text::first_line(draft.message.trim_start()), 200);
    let reflog_message = format!("{}: {subject}", reflog_action(options, parent));
    note_makers(
        cx,
        &commit,
        Vec::from_iter(request.agent.known_id().cloned()),
    )?;
    let Published::Yes { files } = land(cx, request.agent, &plan, &commit, &reflog_message)? else {
        return Ok(None);
    };

    // The commit has landed, so nothing below may look like its failure.
    let mut results = vec![
        record(cx, request.agent, &plan, &commit, &subject),
        tell_companions(cx, request.agent, &options.companions, &commit),
    ];
    if let Some(hooks) = hooks {
        results.push(hooks.run_after_commit(&mut hook_output));
    }
    for result in results {
        if let Err(error) = result {
            hook_output += &format!("The commit is made, but after that: {error:#}\n");
        }
    }

    let mut untested = Vec::new();
    for part in &plan.selection.parts {
        if options.check.is_none() && part.is_shared() && files.contains(&part.file.path) {
            untested.push(part.file.path.clone());
        }
    }
    Ok(Some(CommitOutcome {
        commit,
        branch: plan.placement.branch.clone(),
        untested,
        files,
        left_out: plan.selection.left_out,
        hook_output,
    }))
}

/// Moves the author's own branch, or else HEAD, to the commit.
fn land(
    cx: &Context,
    agent: &Agent,
    plan: &Plan,
    commit: &CommitId,
    reflog_message: &str,
) -> Result<Published> {
    let parent = plan.placement.parent.as_ref();
    own_branch::note_landing(cx, &plan.own_branch, commit, &plan.placement.committed)?;
    let Some(name) = &plan.placement.branch else {
        return publish::publish(cx, &plan.selection.parts, parent, commit, reflog_message);
    };

    // The lines change hands only once git has agreed to move the branch.
    let take_over = || {
        for part in &plan.selection.parts {
            take_over_claims(cx, agent, &part.file, &part.authors())?;
        }
        Ok(())
    };
    let full_name = format!("refs/heads/{name}");
    refs::move_ref(
        &cx.checkout,
        &full_name,
        parent,
        commit,
        reflog_message,
        take_over,
    )
    .context("nothing was committed")?;
    let files = trees::changes(&cx.checkout, parent, commit)?
        .into_iter()
        .map(|change| change.path)
        .collect();
    Ok(Published::Yes { files })
}

fn reflog_action(options: &CommitOptions, parent: Option<&CommitId>) -> &'static str {
    match parent {
        None => "commit (initial)",
        Some(_) if options.amends => "commit (amend)",
        Some(_) => "commit",
    }
}

/// Brings our records up to date with a commit that has landed.
fn record(
    cx: &Context,
    agent: &Agent,
    plan: &Plan,
    commit: &CommitId,
    subject: &str,
) -> Result<()> {
    let _batch = Batch::begin();
    let entry = Entry::new(EntryKind::Commit, agent.known_id());
    cx.store
        .record(&entry.detail(&format!("{} {subject}", commit.short())))?;

    own_branch::settle_landings(cx)?;
    submodules::note_committed(cx, agent, &plan.entries)?;
    if plan.placement.branch.is_none() {
        for part in &plan.selection.parts {
            part.record_commit(cx, commit)?;
        }
    } else {
        publish::unstage(cx, &plan.selection.parts)?;
    }
    forget_removals(cx, &plan.selection.removals)
}
