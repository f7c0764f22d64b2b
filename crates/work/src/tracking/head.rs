//! Brings a file's record up to date with HEAD: lines that were committed are nobody's claim.

use std::collections::BTreeSet;

use anyhow::Result;
use maestro_core::{AgentId, Author, CommitId, CommitOwner, SyncedHead, Work};
use maestro_git::{TreeEntry, history, refs, status, trees};

use super::committed::{version_in_commit, version_of_entry};
use super::content::{Content, blob_of, bytes_of, is_too_large};
use super::file::TrackedFile;
use super::texts::Texts;
use super::{claims, losses};

/// What git says of one file at HEAD.
pub(crate) struct FileAtHead {
    /// `None` in a repository without a commit.
    pub(crate) commit: Option<CommitId>,
    pub(crate) entry: Option<TreeEntry>,
    /// `git status` has listed the file, so it is not ignored.
    pub(crate) is_listed: bool,
}

/// Measures the file's work from HEAD. This costs nothing while HEAD stays where it was.
pub(crate) fn sync_with_head(tracked: &mut TrackedFile) -> Result<()> {
    if tracked.file.checkout.is_repository() {
        let commit = refs::head(&tracked.file.checkout)?;
        if !tracked.record.work.is_synced_with(commit.as_ref()) {
            let entry = trees::entry(&tracked.file, commit.as_ref())?;
            set_base(
                tracked,
                &FileAtHead {
                    commit,
                    entry,
                    is_listed: false,
                },
            )?;
        }
    }

    // A program's output in an ignored file is nobody's work.
    let work = &mut tracked.record.work;
    if work.ignored && work.output {
        work.base = work.now.clone();
        work.stretches.clear();
        work.overlaps.clear();
        work.claims.clear();
        work.shape = None;
    }

    losses::confirm_losses(tracked)
}

/// Takes the committed content as what a file without a record held before. This is for a file
/// that is first seen after it was changed.
pub(crate) fn start_from_head(tracked: &mut TrackedFile) -> Result<()> {
    let mut entry = None;
    if !tracked.is_known() && tracked.file.checkout.is_repository() {
        let head = refs::head(&tracked.file.checkout)?;
        entry = trees::entry(&tracked.file, head.as_ref())?;
    }
    start_from_entry(tracked, entry.as_ref())
}

/// Like [`start_from_head`], for a caller that has asked git already.
pub(super) fn start_from_entry(tracked: &mut TrackedFile, entry: Option<&TreeEntry>) -> Result<()> {
    if !tracked.has_baseline
        && let Some(base) =
            version_of_entry(tracked.cx, &tracked.file, entry, tracked.content.as_ref())?
    {
        base.save(&tracked.cx.store)?;
        tracked.record.work = Work::unchanged(Some(base.blob));
    }
    tracked.has_baseline = true;
    Ok(())
}

/// Makes the file's content at HEAD the base of its work.
pub(super) fn set_base(tracked: &mut TrackedFile, at_head: &FileAtHead) -> Result<()> {
    let synced = SyncedHead {
        commit: at_head.commit.clone(),
        entry: at_head.entry.as_ref().map(TreeEntry::to_string),
    };
    let is_same_entry = tracked
        .record
        .work
        .synced_head()
        .is_some_and(|earlier| earlier.entry == synced.entry);

    if !is_same_entry && let Some(mut texts) = tracked.load_texts_or_reset()? {
        let base = committed_content(tracked, &texts, at_head)?;
        let may_be_ignored = at_head.entry.is_none() && !at_head.is_listed;
        tracked.record.work.ignored = may_be_ignored && status::is_ignored(&tracked.file)?;

        // An ignored file has no committed content, so its work counts from when it was first seen.
        if !tracked.record.work.ignored && base != texts.base {
            add_changes_before_first_sight(tracked, &mut texts)?;
            replace_base(tracked, &texts, base.as_ref(), at_head)?;
        }
    }

    tracked.record.work.set_synced_head(Some(synced));
    tracked.record.work.first_head = None;
    Ok(())
}

/// Adds what was uncommitted when the file was first seen, as a change that came before all others.
fn add_changes_before_first_sight(tracked: &mut TrackedFile, texts: &mut Texts) -> Result<()> {
    let work = &mut tracked.record.work;
    let Some(commit) = work.first_head.take() else {
        return Ok(());
    };

    // The commit may have been rewritten and pruned since. Then it has no files.
    let commit = refs::resolve(&tracked.file.checkout.root, commit.as_str())?;
    let committed = version_in_commit(
        tracked.cx,
        &tracked.file,
        commit.as_ref(),
        texts.base.as_ref(),
    )?;
    if let Some(committed) = committed
        && committed.bytes != bytes_of(texts.base.as_ref())
    {
        committed.save(&tracked.cx.store)?;
        texts.start_earlier(work, committed);
    }
    Ok(())
}

fn committed_content(
    tracked: &TrackedFile,
    texts: &Texts,
    at_head: &FileAtHead,
) -> Result<Option<Content>> {
    // A file that is too large to read is compared by git.
    if is_too_large(tracked.content.as_ref())
        && at_head.entry.is_some()
        && let Some(commit) = &at_head.commit
        && status::matches_commit(&tracked.file, commit)?
    {
        return Ok(texts.now.clone());
    }

    let like = texts.now.as_ref().or(texts.base.as_ref());
    version_of_entry(tracked.cx, &tracked.file, at_head.entry.as_ref(), like)
}

fn replace_base(
    tracked: &mut TrackedFile,
    texts: &Texts,
    base: Option<&Content>,
    at_head: &FileAtHead,
) -> Result<()> {
    if let Some(base) = base {
        base.save(&tracked.cx.store)?;
    }

    // When a commit is undone, its lines go back to their authors.
    let record = &mut tracked.record;
    let is_back = |former: &mut Work| former.base == blob_of(base) && former.now == record.work.now;
    if let Some(former) = record.former.take_if(is_back) {
        record.work = former;
        return Ok(());
    }

    if record.work.has_agent_claim() {
        record.former = Some(record.work.clone());
    }
    let mut work = texts.rebase(&record.work, base);

    if claims::outside_line_count(&work) > claims::outside_line_count(&record.work)
        && let Some(makers) = makers_of_undone_commits(tracked, at_head)?
    {
        // Their commits may also have held a person's lines.
        work = texts.rebase_as(&tracked.record.work, base, &Author::Inferred(makers));
    }
    tracked.record.work = work;
    Ok(())
}

/// Returns who made the commits to the file that HEAD has left behind, if all are agents'.
fn makers_of_undone_commits(
    tracked: &TrackedFile,
    at_head: &FileAtHead,
) -> Result<Option<Vec<AgentId>>> {
    let earlier = tracked
        .record
        .work
        .synced_head()
        .and_then(|synced| synced.commit);
    let (Some(old), Some(new)) = (earlier, &at_head.commit) else {
        return Ok(None);
    };

    let mut makers = BTreeSet::new();
    for commit in history::changing_file(&tracked.file, new, &old)? {
        match tracked.cx.store.load::<CommitOwner>(&commit)? {
            Some(owner) if !owner.agents.is_empty() => makers.extend(owner.agents),
            _ => return Ok(None),
        }
    }
    Ok(if makers.is_empty() {
        None
    } else {
        Some(Vec::from_iter(makers))
    })
}
