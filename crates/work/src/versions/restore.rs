//! Brings back work that was lost, and takes that back.

use anyhow::{Result, bail, ensure};
use maestro_core::{
    Agent, AgentId, Author, Blob, Context, Entry, EntryKind, FileRecord, LostWork, RepoFile,
    Timestamp, text,
};
use maestro_hosts::Change;
use maestro_lines::{Neighbours, merge};

use crate::protection::check::{Protection, check_change};
use crate::protection::status::ClaimStatus;
use crate::tracking::content::{Content, bytes_of, git_mode, is_too_large};
use crate::tracking::file::TrackedFile;
use crate::tracking::records::find_records;
use crate::tracking::rewrite::rewrite;
use crate::tracking::sync;
use crate::tracking::texts::Texts;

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
}

impl<'a> Restore<'a> {
    fn new(cx: &'a Context, caller: Option<&Agent>) -> Self {
        Self {
            cx,
            id: format!("{:x}-{}", Timestamp::now().0, std::process::id()),
            caller: caller.map(|agent| agent.id.clone()),
            files: Vec::new(),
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

        let outcome = match rewrite(self.cx, file, author, checked_plan, amend) {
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

/// Brings back the lost work of the files and authors that `wanted` picks, the latest first.
pub fn restore_lost(
    cx: &Context,
    caller: Option<&Agent>,
    wanted: impl Fn(&RepoFile, &Author) -> bool,
) -> Result<Vec<RestoredFile>> {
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

    let mut restore = Restore::new(cx, caller);
    for (file, record) in find_records(cx, |record| !record.lost.is_empty())? {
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

/// Updates a record after `author`'s part of a loss has come back.
fn forget_loss(record: &mut FileRecord, restored: &LostWork, author: &Author) {
    let is_all_back = record.work.now == restored.work.now;
    if is_all_back {
        record.work = restored.work.clone();
    }

    for lost in &mut record.lost {
        if lost.time == restored.time && lost.work.now == restored.work.now {
            lost.authors.retain(|other| !is_all_back && other != author);
        }
    }
    record.lost.retain(|lost| !lost.authors.is_empty());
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
    let gives_mode = match &texts.now {
        Some(lost_content) if !has_new_mode && !was_others_mode && !outcome.is_failure() => {
            lost_content
        }
        _ => current,
    };

    let content = if bytes == gives_mode.bytes {
        gives_mode.clone()
    } else {
        Content::new(bytes, gives_mode.blob.mode)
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
        Ok(Target::exactly(Some(content.clone())))
    };

    let author = caller.map_or(Author::Outside, |agent| Author::Agent(agent.id.clone()));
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

/// Takes back the caller's latest restore in this checkout, keeping what has been written since.
pub fn undo_restore(cx: &Context, caller: Option<&Agent>) -> Result<Vec<RestoredFile>> {
    let checkout = Some(cx.checkout.checkout_id());
    let is_callers_restore = |entry: &Entry| {
        let is_callers = caller.is_none_or(|agent| entry.agent.as_ref() == Some(&agent.id));
        entry.event == EntryKind::Restore && entry.checkout() == checkout && is_callers
    };
    let entries = cx.store.entries(usize::MAX, is_callers_restore)?;
    let Some(latest) = entries.last() else {
        bail!("there is no restore of yours to take back in this checkout")
    };

    let mut restore = Restore::new(cx, caller);
    for entry in entries.iter().rev() {
        if entry.id == latest.id
            && let Some(path) = &entry.path
        {
            let file = cx.checkout.file(path);
            restore.apply(
                &file,
                &Author::Outside,
                |tracked| revert(tracked, entry),
                |_| {},
            );
        }
    }
    Ok(restore.files)
}

/// Plans the file without the change that a journal entry records.
fn revert(tracked: &TrackedFile, entry: &Entry) -> Result<Target> {
    let store = &tracked.cx.store;
    let restored = Content::load_optional(store, entry.version.as_ref())?;
    let replaced = Content::load_optional(store, entry.replaced.as_ref())?;
    if tracked.content == restored {
        return Ok(Target::exactly(replaced));
    }

    let (Some(current), Some(replaced)) = (&tracked.content, replaced) else {
        bail!("it has changed since")
    };
    match merge(
        bytes_of(restored.as_ref()),
        &current.bytes,
        &replaced.bytes,
        Neighbours::Merge,
    ) {
        Ok(bytes) => Ok(Target {
            content: Some(Content::new(bytes, replaced.blob.mode)),
            outcome: RestoreOutcome::Merged,
        }),
        Err(conflict) => bail!(
            "lines {} have changed since",
            text::ranges(&conflict.our_lines)
        ),
    }
}
