//! Commits one agent's lines and nobody else's.
//!
//! Until the commit is ready, only a git hook's fixes are written where another agent can see them.
//! `docs/committing.md` has the behaviour.

mod advice;
mod draft;
mod fixes;
mod forward;
mod hooks;
mod left_out;
mod parts;
mod publish;
mod request;
mod selection;

use std::collections::HashSet;
use std::time::Duration;

use anyhow::{Context as _, Result, bail, ensure};
use maestro_core::{Agent, CommitId, Context, Digest, Entry, EntryKind, Lease, text};
use maestro_git::{TreeId, index, merge, refs, trees};

use self::draft::{Draft, ensure_may_amend};
pub use self::forward::{FastForward, fast_forward_checkout};
use self::hooks::GitHooks;
pub use self::left_out::LeftOut;
use self::publish::Published;
pub use self::request::{CommitOptions, CommitOutcome, CommitPreview, CommitRequest};
use self::selection::{Selection, select};
use crate::agents::removals::forget_removals;
use crate::tracking::sweep::sweep;

/// How often a commit starts again because HEAD has moved.
const MAX_ATTEMPTS: usize = 50;

/// Commits the agent's uncommitted lines in this checkout.
pub fn commit_own_lines(
    cx: &Context,
    request: &CommitRequest,
    options: &CommitOptions,
) -> Result<CommitOutcome> {
    let _lease = begin(cx)?;

    for _ in 0..MAX_ATTEMPTS {
        let Some(selection) = plan(cx, request, options)? else {
            continue;
        };
        let head = selection.head.as_ref();
        let mut draft = Draft::new(cx, request, options, head, build_tree(cx, &selection)?)?;

        let mut hook_output = String::new();
        let hooks = GitHooks::prepare(cx, request, &draft)?;
        if let Some(hooks) = &hooks {
            hooks.run_before_commit(request.agent, &mut draft, &mut hook_output)?;
        }

        let commit = draft.create_commit(cx)?;
        let subject = text::excerpt(text::first_line(draft.message.trim_start()), 200);
        let reflog_message = format!("{}: {subject}", reflog_action(options, head));
        let Published::Yes { files } =
            publish::publish(cx, &selection.parts, head, &commit, &reflog_message)?
        else {
            continue;
        };

        // The commit has landed, so nothing below may look like its failure.
        let recorded = record(cx, request.agent, &selection, &commit, &subject);
        let announced = hooks.map_or(Ok(()), |hooks| hooks.run_after_commit(&mut hook_output));
        if let Err(error) = recorded.and(announced) {
            hook_output += &format!("The commit is made, but after that: {error:#}\n");
        }
        return Ok(CommitOutcome {
            commit,
            files,
            left_out: selection.left_out,
            hook_output,
        });
    }
    bail!("HEAD kept moving, so nothing was committed; try again")
}

/// Says which files [`commit_own_lines`] would take, or why it would refuse them.
pub fn preview_commit(
    cx: &Context,
    request: &CommitRequest,
    options: &CommitOptions,
) -> Result<CommitPreview> {
    let _lease = begin(cx)?;
    let selection = plan(cx, request, options)?.context("HEAD has just moved; try again")?;

    let mut files = selection.removals;
    files.extend(selection.parts.into_iter().map(|part| part.file.path));
    files.sort();
    Ok(CommitPreview {
        files,
        left_out: selection.left_out,
    })
}

/// Checks that the checkout can take a commit, takes its lease, and brings its records up to date.
fn begin(cx: &Context) -> Result<Lease<'_>> {
    let checkout = &cx.checkout;
    ensure!(
        checkout.is_repository(),
        "{} is in no git repository",
        text::path(&checkout.root)
    );
    merge::ensure_no_operation_in_progress(checkout)?;

    let unmerged = index::unmerged(checkout)?;
    ensure!(
        unmerged.is_empty(),
        "nothing was committed, because of unresolved conflicts in {}; \
         resolve them, and mark each with `git add`",
        text::list(&unmerged, 20)
    );

    let lease = lease_head(cx)?;
    sweep(cx)?;
    Ok(lease)
}

/// Selects what to commit, and fails if that makes no commit. `None` if HEAD has moved meanwhile.
fn plan(
    cx: &Context,
    request: &CommitRequest,
    options: &CommitOptions,
) -> Result<Option<Selection>> {
    let Some(selection) = select(cx, request, options, refs::head(&cx.checkout)?)? else {
        return Ok(None);
    };

    if options.amends {
        ensure_may_amend(cx, request.agent, selection.head.as_ref())?;
    } else if selection.is_empty() && !options.allows_empty {
        let mut lines = vec![format!(
            "{} has no uncommitted lines here",
            request.agent.name
        )];
        lines.extend(selection.left_out.describe());
        bail!("{}", lines.join("\n"));
    }
    Ok(Some(selection))
}

/// Waits until no other command of ours is moving this checkout's HEAD.
fn lease_head(cx: &Context) -> Result<Lease<'_>> {
    let name = format!("commit {}", cx.checkout.checkout_id().as_str());
    Ok(cx.store.wait_for_lease(&name, Duration::from_secs(900))?)
}

/// Makes HEAD's tree with the selection in it, in an index of our own.
fn build_tree(cx: &Context, selection: &Selection) -> Result<TreeId> {
    let head = selection.head.as_ref();
    let mut update = index::Update::new(head);
    for part in &selection.parts {
        update.set(&part.file.path, part.entry.as_ref());
    }
    for path in &selection.removals {
        update.set(path, None);
    }

    let checkout_digest = Digest::of(cx.checkout.checkout_id().as_str().as_bytes());
    let scratch_index = cx
        .store
        .dir()
        .join(format!("index-{}", checkout_digest.short()));
    let tree = index::build_tree(&cx.checkout, head, &update, &scratch_index)?;

    // Git drops whatever is in the way of a new file, such as a folder of that name.
    let mut displaced = trees::removed_paths(&cx.checkout, head, &tree)?;
    let selected: HashSet<&String> = selection
        .parts
        .iter()
        .map(|part| &part.file.path)
        .chain(&selection.removals)
        .collect();
    displaced.retain(|path| !selected.contains(path));
    ensure!(
        displaced.is_empty(),
        "nothing was committed, because it would also remove {}; \
         whoever removed that must commit first",
        text::list(&displaced, 20)
    );
    Ok(tree)
}

fn reflog_action(options: &CommitOptions, head: Option<&CommitId>) -> &'static str {
    match head {
        None => "commit (initial)",
        Some(_) if options.amends => "commit (amend)",
        Some(_) => "commit",
    }
}

/// Brings our records up to date with a commit that has landed.
fn record(
    cx: &Context,
    agent: &Agent,
    selection: &Selection,
    commit: &CommitId,
    subject: &str,
) -> Result<()> {
    let entry = Entry::new(EntryKind::Commit, Some(&agent.id));
    cx.store
        .record(&entry.detail(&format!("{} {subject}", commit.short())))?;

    for part in &selection.parts {
        part.record_commit(cx, commit)?;
    }
    forget_removals(cx, &selection.removals)
}
