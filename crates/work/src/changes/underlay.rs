//! Plans how a checkout goes to another commit, under its uncommitted work.

use anyhow::{Result, bail, ensure};
use maestro_core::{Author, CommitId, Context, EntryKind, RepoFile, SyncedHead, Work, text};
use maestro_git::{hooks, refs, status, trees};
use maestro_lines::Line;

use super::changeset::{Changeset, FileChange};
use super::incoming::Incoming;
use super::lease_checkout;

use crate::tracking::file::TrackedFile;
use crate::tracking::status::scan_status;
use crate::tracking::sync;
use crate::tracking::texts::Texts;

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
    changeset.files = plan_files(cx, from, to)?
        .into_iter()
        .map(|(change, _)| change)
        .collect();
    let not_updated = changeset.apply(cx)?;
    hooks::after_pull(&cx.checkout, from)?;
    Ok(FastForward::Done { not_updated })
}

/// Plans what becomes of each file that has uncommitted work and differs between two commits.
/// Each comes with its work as it is now.
pub(super) fn plan_files(
    cx: &Context,
    from: &CommitId,
    to: &CommitId,
) -> Result<Vec<(FileChange, Work)>> {
    let checkout = &cx.checkout;
    let dirty_files = scan_status(cx, &checkout.root, &[])?;

    let mut planned = Vec::new();
    let mut conflicts = Vec::new();
    let mut ignored = Vec::new();
    for change in trees::changes(checkout, Some(from), to)? {
        let file = checkout.file(&change.path);
        if !dirty_files.iter().any(|dirty| dirty.file == file) {
            if change.old.is_none() && is_ignored_in_the_way(&file)? {
                ignored.push(change.path);
            }
            continue;
        }

        let (texts, work) = TrackedFile::update(cx, &file, |tracked| {
            sync(tracked)?;
            Ok((tracked.load_texts_or_reset()?, tracked.record.work.clone()))
        })?;
        let Some(texts) = texts else {
            bail!(
                "the saved versions of {} were damaged, so nothing was changed; try again",
                text::plain(&file.path)
            );
        };
        let incoming = Incoming::read(cx, &file, &change, &texts)?;
        match incoming.merge_into(cx, &work, &texts)? {
            Ok(content) => {
                let mut file_change = FileChange::new(
                    cx,
                    &file,
                    Author::Outside,
                    work.now.clone(),
                    content.as_ref(),
                )?;
                let head = SyncedHead {
                    commit: Some(to.clone()),
                    entry: change.new.as_ref().map(ToString::to_string),
                };
                file_change.work_after = incoming.work_after(cx, &work, texts, content, head)?;
                planned.push((file_change, work));
            }
            Err(lines) => conflicts.push(describe_conflict(cx, &file, &work, &texts, &lines)),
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
         the change again afterwards. To ask an agent: `maestro send AGENT \"...\"`.",
        conflicts.join("\n")
    );
    Ok(planned)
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
