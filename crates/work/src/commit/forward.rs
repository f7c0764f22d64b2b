//! Moves a checkout to a later commit, under its uncommitted work.

use std::time::Duration;

use anyhow::{Result, bail, ensure};
use maestro_core::{Author, CommitId, Context, process, text};
use maestro_git::{Git, TreeChange, index, refs, trees};
use maestro_lines::{Neighbours, merge};

use super::lease_head;
use super::publish::merge_staged;
use crate::tracking::committed::read_optional_entry;
use crate::tracking::content::Content;
use crate::tracking::file::TrackedFile;
use crate::tracking::rewrite::rewrite;
use crate::tracking::status::scan_status;

pub enum FastForward {
    Done {
        /// Files with uncommitted work that could not be given the change after all.
        not_updated: Vec<String>,
    },
    /// HEAD was no longer where the caller thought, and nothing was changed.
    HeadMoved,
}

/// What a file with uncommitted work becomes.
enum Merged {
    /// `None` removes the file.
    Clean(Option<Content>),
    Conflict,
}

/// The states that the index entries of files with uncommitted work go through.
struct IndexPlan {
    /// As they are now, to go back to if the merge fails.
    original: index::Update,
    /// As the new commit has them. Git then leaves those files alone.
    during_merge: index::Update,
    /// With what was staged in them.
    after_merge: index::Update,
}

/// Fast-forwards from `from` to `to`, and merges the change into files with uncommitted work.
pub fn fast_forward_checkout(cx: &Context, from: &CommitId, to: &CommitId) -> Result<FastForward> {
    let checkout = &cx.checkout;
    let _lease = lease_head(cx)?;
    let dirty_files = scan_status(cx, &checkout.root, &[])?;
    if refs::head(checkout)?.as_ref() != Some(from) {
        return Ok(FastForward::HeadMoved);
    }

    let mut to_dirty_files = Vec::new();
    let mut to_ignored_files = Vec::new();
    for change in trees::changes(checkout, Some(from), to)? {
        let metadata = checkout.root.join(&change.path).symlink_metadata();
        if dirty_files
            .iter()
            .any(|dirty| dirty.file.path == change.path)
        {
            to_dirty_files.push(change);
        } else if change.old.is_none() && metadata.is_ok_and(|metadata| !metadata.is_dir()) {
            to_ignored_files.push(change.path);
        }
    }
    ensure!(
        to_ignored_files.is_empty(),
        "it would overwrite {}, which git ignores here; move that away first",
        text::list(to_ignored_files, 12)
    );
    ensure_no_conflicts(cx, &to_dirty_files)?;

    let plan = plan_index(cx, &to_dirty_files, to)?;
    let stage = |update: &index::Update| {
        if update.is_empty() {
            Ok(())
        } else {
            update.apply(checkout)
        }
    };
    stage(&plan.during_merge)?;
    let git_merge = Git::new(
        &checkout.root,
        ["merge", "-q", "--ff-only", "--no-autostash"],
    )
    .args(["--no-overwrite-ignore", to.as_str()])
    .untimed();
    if let Err(error) = git_merge.run() {
        stage(&plan.original)?;
        return Err(error);
    }

    // HEAD has moved, so nothing below may stop halfway.
    keep_trying(|| stage(&plan.after_merge));
    let mut not_updated = Vec::new();
    for change in to_dirty_files {
        if !keep_trying(|| update_working_file(cx, &change)) {
            not_updated.push(change.path);
        }
    }
    Ok(FastForward::Done { not_updated })
}

/// Retries for as long as an agent's lock or git's may last, and returns whether it worked.
fn keep_trying(step: impl Fn() -> Result<()>) -> bool {
    process::wait_until(Duration::from_secs(15), Duration::from_millis(200), || {
        step().is_ok()
    })
}

fn ensure_no_conflicts(cx: &Context, changes: &[TreeChange]) -> Result<()> {
    let mut conflicts = Vec::new();
    for change in changes {
        let tracked = TrackedFile::open(cx, cx.checkout.file(&change.path))?;
        if let Merged::Conflict = merge_change(&tracked, change)? {
            conflicts.push(&change.path);
        }
    }

    ensure!(
        conflicts.is_empty(),
        "uncommitted work in {} conflicts with it; commit that work first",
        text::list(conflicts, 12)
    );
    Ok(())
}

fn plan_index(cx: &Context, changes: &[TreeChange], to: &CommitId) -> Result<IndexPlan> {
    let staged_entries = index::entries(&cx.checkout, &[])?;
    let mut plan = IndexPlan {
        original: index::Update::new(Some(to)),
        during_merge: index::Update::new(Some(to)),
        after_merge: index::Update::new(Some(to)),
    };

    for TreeChange { path, old, new } in changes {
        let staged = staged_entries.get(path);
        plan.original.set(path, staged);
        plan.during_merge.set(path, new.as_ref());

        if staged != old.as_ref()
            && let Some(staged) = staged
            && let Some(new) = new
        {
            let merged = merge_staged(&cx.checkout.file(path), None, staged, old.as_ref(), new)?;
            plan.after_merge.set(path, Some(&merged));
        }
    }
    Ok(plan)
}

fn merge_change(tracked: &TrackedFile, change: &TreeChange) -> Result<Merged> {
    let current = tracked.content.as_ref();
    let old = read_optional_entry(&tracked.file, change.old.as_ref(), current)?;
    let new = read_optional_entry(&tracked.file, change.new.as_ref(), current)?;
    if current == new.as_ref() {
        return Ok(Merged::Clean(new));
    }

    let (Some(old), Some(current), Some(new)) = (old, current, new) else {
        return Ok(Merged::Conflict);
    };
    match merge(&old.bytes, &current.bytes, &new.bytes, Neighbours::Merge) {
        Ok(bytes) => Ok(Merged::Clean(Some(Content::new(bytes, new.blob.mode)))),
        Err(_) => Ok(Merged::Conflict),
    }
}

fn update_working_file(cx: &Context, change: &TreeChange) -> Result<()> {
    let plan = |tracked: &mut TrackedFile| match merge_change(tracked, change)? {
        Merged::Clean(content) => Ok((content, ())),
        Merged::Conflict => bail!("it conflicts now"),
    };
    // The merge has kept everybody's lines, so what looks like a loss is none.
    let forget_new_losses =
        |tracked: &mut TrackedFile, (): &()| tracked.record.lost.retain(|lost| lost.confirmed);

    let file = cx.checkout.file(&change.path);
    rewrite(cx, &file, &Author::Outside, plan, forget_new_losses)
}
