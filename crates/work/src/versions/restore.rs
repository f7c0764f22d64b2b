//! Brings back work that was lost, and takes that back.

use std::time::Duration;

use anyhow::{Result, bail, ensure};
use maestro_core::{
    Agent, AgentId, Author, Blob, Context, Entry, EntryKind, FileRecord, LostWork, RepoFile,
    Timestamp, text,
};
use maestro_git::Batch;
use maestro_hosts::Change;

use crate::changes::last_sync::{LastSync, undo_sync};
use crate::protection::check::{Protection, check_change};
use crate::protection::status::ClaimStatus;
use crate::tracking::content::{Content, bytes_of, git_mode, is_too_large, transplant_content};
use crate::tracking::file::TrackedFile;
use crate::tracking::placeholders::was_placeholder;
use crate::tracking::records::find_records;
use crate::tracking::rewrite::rewrite;
use crate::tracking::sync;
use crate::tracking::texts::Texts;
use crate::view::own_branch::put_back;

#[derive(Clone, Debug, PartialEq)]
pub enum RestoreOutcome {
    Done,
    /// It was merged with what has been written since.
    Merged,
    /// Some or all of it is not back, for this reason.
    Failed(String),
}

impl RestoreOutcome {
    fn is_failure(&self) -> bool {
        matches!(self, Self::Failed(_))
    }
}

pub struct RestoredFile {
    pub file: RepoFile,
    pub outcome: RestoreOutcome,
}

/// What a file is to become.
struct Target {
    /// `None` removes the file.
    content: Option<Content>,
    outcome: RestoreOutcome,
}

impl Target {
    fn exactly(content: Option<Content>) -> Self {
        Self {
            content,
            outcome: RestoreOutcome::Done,
        }
    }
}

/// One `maestro restore`. Its journal entries share an id, by which it is undone.
struct Restore<'a> {
    cx: &'a Context,
    id: String,
    caller: Option<AgentId>,
    files: Vec<RestoredFile>,
    /// Nothing is written.
    is_dry_run: bool,
}

/// Which losses a restore brings back, and whether it really does.
#[derive(Clone, Copy, Default)]
pub struct RestoreOptions {
    pub only_last: bool,
    pub is_dry_run: bool,
}

/// Files that one command wipes are written within this time of each other.
const ONE_LOSS: Duration = Duration::from_secs(1);

/// An edit that is recorded this soon after a loss is the one that caused it.
const JOURNAL_DELAY: Duration = Duration::from_millis(50);

impl<'a> Restore<'a> {
    fn new(cx: &'a Context, caller: Option<&Agent>) -> Self {
        Self {
            cx,
            id: format!("{:x}-{}", Timestamp::now().0, std::process::id()),
            caller: caller.and_then(Agent::known_id).cloned(),
            files: Vec::new(),
            is_dry_run: false,
        }
    }

    /// Rewrites one file as `plan` says. `on_success` updates its record if nothing is missing.
    fn apply(
        &mut self,
        file: &RepoFile,
        author: &Author,
        plan: impl Fn(&mut TrackedFile) -> Result<Target>,
        on_success: impl Fn(&mut FileRecord),
    ) {
        // The outcome is `None` if the file is as planned already.
        let checked_plan = |tracked: &mut TrackedFile| {
            let Target { content, outcome } = plan(tracked)?;
            if content != tracked.content {
                ensure!(
                    !is_too_large(tracked.content.as_ref()),
                    "what is there now is too large to save; move it away first"
                );
                ensure!(!is_too_large(content.as_ref()), "it was too large to save");
            } else if !outcome.is_failure() {
                return Ok((content, None));
            }
            Ok((content, Some(outcome)))
        };
        let amend = |tracked: &mut TrackedFile, outcome: &Option<RestoreOutcome>| {
            self.mark_as_restore(tracked);
            if !outcome.as_ref().is_some_and(RestoreOutcome::is_failure) {
                on_success(&mut tracked.record);
            }
        };

        let result = if self.is_dry_run {
            TrackedFile::open(self.cx, file.clone())
                .and_then(|mut tracked| Ok(checked_plan(&mut tracked)?.1))
        } else {
            rewrite(self.cx, file, author, checked_plan, amend)
        };
        let outcome = match result {
            Ok(Some(outcome)) => outcome,
            Ok(None) => return,
            // One file that cannot be written must not keep the others from coming back.
            Err(error) => RestoreOutcome::Failed(format!("{error:#}")),
        };

        let is_listed = self.files.last().is_some_and(|last| last.file == *file);
        if outcome.is_failure() || !is_listed {
            self.files.push(RestoredFile {
                file: file.clone(),
                outcome,
            });
        }
    }

    fn mark_as_restore(&self, tracked: &mut TrackedFile) {
        for entry in &mut tracked.pending.entries {
            let records_version = entry.author.is_some();
            if records_version {
                entry.event = EntryKind::Restore;
                entry.id = Some(self.id.clone());
                entry.agent = self.caller.clone().or(entry.agent.take());
            }
        }

        // Whoever restores knows what goes, so nobody is told that it has vanished.
        for lost in &mut tracked.record.lost {
            lost.confirmed = true;
        }
    }
}

/// Like [`restore_lost_with`], for every loss.
pub fn restore_lost(
    cx: &Context,
    caller: Option<&Agent>,
    wanted: impl Fn(&RepoFile, &Author) -> bool,
) -> Result<Vec<RestoredFile>> {
    restore_lost_with(cx, caller, RestoreOptions::default(), wanted)
}

/// Brings back the lost work of the files and authors that `wanted` picks, the latest first.
pub fn restore_lost_with(
    cx: &Context,
    caller: Option<&Agent>,
    options: RestoreOptions,
    wanted: impl Fn(&RepoFile, &Author) -> bool,
) -> Result<Vec<RestoredFile>> {
    let _batch = Batch::begin();

    // Work may have vanished since the last sweep.
    let has_work = |record: &FileRecord| !record.work.claims.is_empty() || !record.lost.is_empty();
    for (file, record) in find_records(cx, has_work)? {
        let current_authors = record.work.claims.iter().map(|claim| &claim.author);
        let lost_authors = record.lost.iter().flat_map(|lost| &lost.authors);
        if current_authors
            .chain(lost_authors)
            .any(|author| wanted(&file, author))
        {
            TrackedFile::update(cx, &file, sync)?;
        }
    }

    let mut records = find_records(cx, |record| !record.lost.is_empty())?;
    for (file, record) in &mut records {
        record
            .lost
            .retain(|lost| lost.authors.iter().any(|author| wanted(file, author)));

        // An earlier release took these for work.
        record
            .lost
            .retain(|lost| !was_placeholder(file, lost.work.now.as_ref()));
    }
    if options.only_last {
        keep_last_loss(cx, &mut records)?;
    }

    let mut restore = Restore::new(cx, caller);
    restore.is_dry_run = options.is_dry_run;
    for (file, record) in records {
        for lost in record.lost.iter().rev() {
            for author in lost.authors.iter().filter(|author| wanted(&file, author)) {
                restore.apply(
                    &file,
                    author,
                    |tracked| reapply_lost_work(tracked, lost, author),
                    |record| forget_loss(record, lost, author),
                );
            }
        }
    }
    Ok(restore.files)
}

/// Keeps only what went together with the latest loss: in quick succession, with no edit between.
fn keep_last_loss(cx: &Context, records: &mut [(RepoFile, FileRecord)]) -> Result<()> {
    let mut times: Vec<Timestamp> = records
        .iter()
        .filter_map(|(_, record)| Some(record.lost.last()?.time))
        .collect();
    times.sort_unstable();
    let Some(mut start) = times.pop() else {
        return Ok(());
    };

    let entries = cx
        .store
        .entries_since(times.first().copied().unwrap_or(start))?;
    for &earlier in times.iter().rev() {
        let is_edit_between = |entry: &Entry| {
            entry.event == EntryKind::Edit
                && entry.version.is_some()
                && earlier.plus(JOURNAL_DELAY) < entry.time
                && entry.time < start
        };
        if start.since(earlier) > ONE_LOSS || entries.iter().any(is_edit_between) {
            break;
        }
        start = earlier;
    }

    for (_, record) in records {
        record.lost = match record.lost.pop() {
            Some(latest) if latest.time >= start => vec![latest],
            _ => Vec::new(),
        };
    }
    Ok(())
}

/// Updates a record after `author`'s part of a loss has come back.
fn forget_loss(record: &mut FileRecord, restored: &LostWork, author: &Author) {
    let is_all_back = record.work.now == restored.work.now;
    if is_all_back {
        record.work = restored.work.clone();
    }

    for lost in &mut record.lost {
        if lost.time == restored.time && lost.work.now == restored.work.now {
            if is_all_back {
                lost.authors.clear();
            } else {
                lost.authors.retain(|other| other != author);
            }
        }
    }
    // The deletion that this has undone must not come back in turn.
    let is_undone_deletion = |lost: &LostWork| {
        lost.work.now.is_none() && restored.work.now.is_some() && lost.time >= restored.time
    };
    record
        .lost
        .retain(|lost| !lost.authors.is_empty() && !is_undone_deletion(lost));
}

/// Plans the file with one author's lost changes made again, as far as they can be.
fn reapply_lost_work(tracked: &TrackedFile, lost: &LostWork, author: &Author) -> Result<Target> {
    let Some(texts) = Texts::load(tracked.cx, &lost.work, None)? else {
        bail!(
            "its saved copy is damaged or gone; `maestro history` lists what is left, \
             and `maestro gc --lost` gives it up"
        );
    };
    let is_authors = |index: usize| lost.work.claims[index].author == *author;

    // Lines make no sense without their file, so all of it comes back.
    let Some(current) = &tracked.content else {
        return Ok(Target::exactly(texts.now));
    };

    let was_deletion = texts.now.is_none() && lost.work.shape.is_some_and(is_authors);
    if was_deletion {
        ensure!(
            current.bytes == bytes_of(texts.base.as_ref()),
            "it had been deleted, and has been changed since"
        );
        return Ok(Target::exactly(None));
    }

    let (bytes, outcome) = match texts.apply_onto(&is_authors, &current.bytes) {
        Ok(bytes) if tracked.record.work.claims.is_empty() => (bytes, RestoreOutcome::Done),
        Ok(bytes) => (bytes, RestoreOutcome::Merged),
        Err(conflict) => {
            let lines = text::ranges(&conflict.our_lines);
            let version = lost
                .work
                .now
                .as_ref()
                .map(Blob::version)
                .unwrap_or_default();
            let reason = format!(
                "lines {lines} have changed since, and stay as they are; \
                 `maestro history --version {version}` prints what was lost"
            );
            (conflict.partial, RestoreOutcome::Failed(reason))
        }
    };

    // The lost mode comes back too, unless it was another's change or has been changed since.
    let has_new_mode = git_mode(Some(&current.blob)) != git_mode(lost.work.base.as_ref());
    let was_others_mode = lost.work.shape.is_some_and(|claim| !is_authors(claim));
    let mode_source = match &texts.now {
        Some(lost_content) if !has_new_mode && !was_others_mode && !outcome.is_failure() => {
            lost_content
        }
        _ => current,
    };

    let content = if bytes == mode_source.bytes {
        mode_source.clone()
    } else {
        Content::new(bytes, mode_source.blob.mode)
    };
    Ok(Target {
        content: Some(content),
        outcome,
    })
}

/// Makes a file exactly one saved version. An agent may not drop another's protected lines by that.
pub fn restore_version(
    cx: &Context,
    caller: Option<&Agent>,
    file: &RepoFile,
    version: &Blob,
) -> Result<Vec<RestoredFile>> {
    let content = Content::load(&cx.store, version)?;
    let plan = |tracked: &mut TrackedFile| {
        if let Some(agent) = caller {
            ensure_may_overwrite(tracked, agent, &content)?;
        }

        // An undo gives the lines back to their authors from this.
        tracked.record.former = Some(tracked.record.work.clone());
        Ok(Target::exactly(Some(content.clone())))
    };

    let author = caller.map_or(Author::Outside, Agent::as_author);
    let mut restore = Restore::new(cx, caller);
    restore.apply(file, &author, plan, |_| {});
    Ok(restore.files)
}

fn ensure_may_overwrite(tracked: &mut TrackedFile, agent: &Agent, content: &Content) -> Result<()> {
    let protection = check_change(tracked, agent, &Change::Overwrite, Some(&content.bytes))?;
    let Protection::Claimed(claims) = protection else {
        return Ok(());
    };

    for claim in claims {
        if matches!(claim.status, ClaimStatus::Protected | ClaimStatus::Unread) {
            bail!(
                "that would drop uncommitted lines of {}; \
                 `maestro history --version {}` prints the version",
                claim.holder.label(),
                content.blob.version()
            );
        }
    }
    Ok(())
}

/// Takes back the caller's latest restore, discard, undo or sync in this checkout, keeping what has
/// been written since.
pub fn undo_restore(cx: &Context, caller: Option<&Agent>) -> Result<Vec<RestoredFile>> {
    let checkout = Some(cx.checkout.checkout_id());
    let is_callers_restore = |entry: &Entry| {
        let is_callers = caller.is_none_or(|agent| entry.agent.as_ref() == Some(&agent.id));
        matches!(
            entry.event,
            EntryKind::Restore | EntryKind::Discard | EntryKind::Undo
        ) && entry.checkout() == checkout
            && is_callers
    };
    let entries = cx.store.entries(usize::MAX, is_callers_restore)?;
    if let Some(last_sync) = cx.store.load::<LastSync>(cx.checkout.checkout_id())?
        && caller.is_none_or(|agent| last_sync.agent.as_ref() == Some(&agent.id))
        && entries
            .last()
            .is_none_or(|entry| entry.time < last_sync.time)
    {
        let as_restored = |path: String| RestoredFile {
            file: cx.checkout.file(&path),
            outcome: RestoreOutcome::Done,
        };
        return Ok(undo_sync(cx, caller, &last_sync)?
            .into_iter()
            .map(as_restored)
            .collect());
    }
    let Some(latest) = entries.last() else {
        bail!("there is no restore, discard, undo or sync of yours to take back in this checkout")
    };

    if let Some(id) = &latest.id {
        put_back(cx, id)?;
    }

    let start = Timestamp::now();
    let mut restore = Restore::new(cx, caller);
    for entry in entries.iter().rev() {
        if entry.id == latest.id
            && let Some(path) = &entry.path
        {
            // Lines that were taken out come back as their author's.
            let author = match &entry.author {
                Some(author) if entry.event != EntryKind::Restore => author,
                _ => &Author::Outside,
            };
            let file = cx.checkout.file(path);
            restore.apply(
                &file,
                author,
                |tracked| revert(tracked, entry),
                |record| regain_authors(record, start),
            );
        }
    }
    Ok(restore.files)
}

/// If an undo that began at `start` has left a file just as it was, its lines have their authors
/// again, and what the undo has taken out is no loss.
fn regain_authors(record: &mut FileRecord, start: Timestamp) {
    let work = &record.work;
    if let Some(former) = record
        .former
        .take_if(|former| former.base == work.base && former.now == work.now)
    {
        record
            .lost
            .retain(|lost| lost.time < start && lost.work.now != former.now);
        record.work = former;
    }
}

/// Plans the file without the change that a journal entry records.
fn revert(tracked: &TrackedFile, entry: &Entry) -> Result<Target> {
    let store = &tracked.cx.store;
    let restored = Content::load_optional(store, entry.version.as_ref())?;
    let replaced = Content::load_optional(store, entry.replaced.as_ref())?;
    let content = match transplant_content(
        restored.as_ref(),
        tracked.content.as_ref(),
        replaced.as_ref(),
    ) {
        Ok(content) => content,
        Err(lines) if lines.is_empty() => bail!("it has changed since"),
        Err(lines) => bail!("lines {} have changed since", text::ranges(&lines)),
    };

    let outcome = if content == replaced {
        RestoreOutcome::Done
    } else {
        RestoreOutcome::Merged
    };
    Ok(Target { content, outcome })
}
