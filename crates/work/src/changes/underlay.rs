//! Plans how a checkout goes to another commit, under its uncommitted work.

use std::collections::BTreeMap;

use anyhow::{Result, bail, ensure};
use maestro_core::{
    AgentId, Author, CommitId, Context, EntryKind, OwnBranch, RepoFile, SyncedHead, Work, text,
};
use maestro_git::{TreeChange, hooks, refs, status, trees};
use maestro_lines::Line;

use super::changeset::{Changeset, FileChange};
use super::incoming::{Incoming, is_merged};
use super::lease_checkout;
use crate::tracking::readers::notify_of_pull;
use crate::tracking::status::scan_status;
use crate::tracking::sync_and_load;
use crate::tracking::texts::Texts;
use crate::view::lost_lines;
use crate::view::own_branch::{changes_on_branches, load_all};
use crate::view::trial::describe_author;

pub enum FastForward {
    Done {
        /// Files with uncommitted work that could not be given the change after all.
        not_updated: Vec<String>,
    },
    /// HEAD was no longer where the caller thought, and nothing was changed.
    HeadMoved,
}

/// Fast-forwards from `from` to `to`, and merges the change into files with uncommitted work.
pub fn fast_forward_checkout(cx: &Context, from: &CommitId, to: &CommitId) -> Result<FastForward> {
    let _lease = lease_checkout(cx)?;
    if refs::head(&cx.checkout)?.as_ref() != Some(from) {
        return Ok(FastForward::HeadMoved);
    }

    let mut changeset =
        Changeset::new(EntryKind::Sync, None).moving(from, to, format!("merge {to}: Fast-forward"));
    plan_move(cx, &mut changeset, from, to)?;
    let not_updated = changeset.apply(cx)?;
    hooks::after_pull(&cx.checkout, from)?;
    Ok(FastForward::Done { not_updated })
}

/// What a move does besides its changeset.
#[derive(Default)]
pub(super) struct MovePlan {
    /// For each file of the changeset, its work as it is now.
    pub(super) works: Vec<Work>,
    /// The agent, branch and file of committed lines that leave the working tree for others.
    pub(super) replaced: Vec<(AgentId, String, String)>,
    /// The agents' branches that the new commits have merged.
    pub(super) merged_branches: Vec<String>,
}

/// Adds to the changeset what becomes of each file with uncommitted work.
pub(super) fn plan_move(
    cx: &Context,
    changeset: &mut Changeset,
    from: &CommitId,
    to: &CommitId,
) -> Result<MovePlan> {
    let checkout = &cx.checkout;
    let dirty_files = scan_status(cx, &checkout.root, &[])?;
    let mut changes = trees::changes(checkout, Some(from), to)?;
    let merged_branches = add_files_of_merged_branches(cx, &mut changes, to)?;

    let branches = load_all(cx)?;
    let mut plan = MovePlan::default();
    let mut conflicts = Vec::new();
    let mut ignored = Vec::new();
    for change in changes {
        let file = checkout.file(&change.path);
        if !dirty_files.iter().any(|dirty| dirty.file == file)
            && !has_branch_work(cx, &branches, &file)?
        {
            if change.old.is_none() && is_ignored_in_the_way(&file)? {
                ignored.push(change.path);
            }
            continue;
        }

        let Some((work, texts)) = sync_and_load(cx, &file)? else {
            bail!(
                "the saved versions of {} were damaged, so nothing was changed; try again",
                text::plain(&file.path)
            );
        };
        let incoming = Incoming::read(cx, &file, &change, &texts, &merged_branches)?;
        let head = SyncedHead {
            commit: Some(to.clone()),
            entry: change.new.as_ref().map(ToString::to_string),
        };
        match plan_file(cx, &file, &incoming, work.clone(), texts, head)? {
            Ok(file_change) => changeset.files.push(file_change),
            Err(conflict) => conflicts.push(conflict),
        }

        plan.works.push(work);
        for part in incoming.parts.into_iter().filter(|part| part.gives_way) {
            plan.replaced
                .push((part.agent, part.branch, file.path.clone()));
        }
    }

    ensure!(
        ignored.is_empty(),
        "it would overwrite {}, which git ignores here; move that away first",
        text::list(ignored, 12)
    );
    ensure!(
        conflicts.is_empty(),
        "uncommitted work conflicts with the new commits, so the checkout is as it was:\n\
         {}\n\
         Its author can save it with `maestro diff PATH`, run `maestro discard PATH`, and make \
         the change again afterwards. If the lines are on its branch, it should instead make \
         them as the new commits have them, and commit.\n\
         To ask an agent: `maestro send AGENT \"...\"`. If it has gone: `maestro adopt AGENT`.",
        conflicts.join("\n")
    );
    plan.merged_branches = merged_branches;
    Ok(plan)
}

/// Whether a file counts as changed although git sees it as clean: an agent has committed lines of
/// it to a branch, and has then removed them itself.
fn has_branch_work(cx: &Context, branches: &[OwnBranch], file: &RepoFile) -> Result<bool> {
    for record in branches {
        if record.changes_to(&file.path).next().is_some()
            && !lost_lines::are_lost(cx, record, file)?
        {
            return Ok(true);
        }
    }
    Ok(false)
}

/// Returns the agents' branches that `to` has merged. Their files join `changes`, because a
/// reviewer may have put one back as it was.
fn add_files_of_merged_branches(
    cx: &Context,
    changes: &mut Vec<TreeChange>,
    to: &CommitId,
) -> Result<Vec<String>> {
    let mut paths_by_branch: BTreeMap<String, Vec<String>> = BTreeMap::new();
    for (_, change) in changes_on_branches(cx)? {
        paths_by_branch
            .entry(change.branch)
            .or_default()
            .push(change.path);
    }

    let mut merged = Vec::new();
    for (branch, paths) in paths_by_branch {
        if !is_merged(cx, &branch, to)? {
            continue;
        }
        for path in paths {
            if !changes.iter().any(|change| change.path == path) {
                let entry = trees::entry(&cx.checkout.file(&path), Some(to))?;
                changes.push(TreeChange {
                    path,
                    old: entry.clone(),
                    new: entry,
                });
            }
        }
        merged.push(branch);
    }
    Ok(merged)
}

/// Plans one file, or describes its conflict.
fn plan_file(
    cx: &Context,
    file: &RepoFile,
    incoming: &Incoming,
    mut work: Work,
    mut texts: Texts,
    head: SyncedHead,
) -> Result<Result<FileChange, String>> {
    let before = work.now.clone();
    let merged = match incoming.clear_the_way(&mut work, &mut texts) {
        Ok(()) => incoming.merge_into(cx, &work, &texts)?,
        Err(lines) => Err(lines),
    };
    let content = match merged {
        Ok(content) => content,
        Err(lines) => return Ok(Err(describe_conflict(cx, file, &work, &texts, &lines))),
    };

    let mut change = FileChange::new(cx, file, Author::Outside, before, content.as_ref())?;
    change.work_after = incoming.work_after(cx, work, texts, content, head)?;
    for part in &incoming.parts {
        change
            .settled_branches
            .push((part.agent.clone(), Some(part.branch.clone())));
    }
    Ok(Ok(change))
}

pub(super) fn tell_readers(cx: &Context, from: &CommitId, to: &CommitId) -> Result<()> {
    for change in trees::changes(&cx.checkout, Some(from), to)? {
        notify_of_pull(cx, &cx.checkout.file(&change.path), &change)?;
    }
    Ok(())
}

/// Whether an ignored file is where a new one is to be, in a folder of that name, or where its
/// folder is to be. Git would overwrite it without a word.
fn is_ignored_in_the_way(file: &RepoFile) -> Result<bool> {
    let path = file.absolute();
    let Some((nearest, metadata)) = path
        .ancestors()
        .find_map(|place| Some((place, place.symlink_metadata().ok()?)))
    else {
        return Ok(false);
    };
    if nearest != path && metadata.is_dir() {
        return Ok(false);
    }
    status::has_ignored_files(&file.checkout, nearest)
}

fn describe_conflict(
    cx: &Context,
    file: &RepoFile,
    work: &Work,
    texts: &Texts,
    lines: &[usize],
) -> String {
    let mut authors = Vec::new();
    for line in texts.weave.numbered() {
        if line.kind != Line::Kept && lines.contains(&(line.now + 1)) {
            authors.extend(line.kind.claim());
        }
    }
    if authors.is_empty() {
        authors.extend(0..work.claims.len());
    }
    authors.sort_unstable();
    authors.dedup();

    let names = text::list(
        authors
            .iter()
            .map(|claim| describe_author(cx, &work.claims[*claim].author)),
        6,
    );
    let place = if lines.is_empty() {
        "the whole file".to_owned()
    } else {
        format!("lines {}", text::ranges(lines))
    };
    format!("- {}, {place}: by {names}", text::plain(&file.path))
}
