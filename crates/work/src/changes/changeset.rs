//! A change to several files. It is saved before the first is written, so that the next command
//! can finish it if this one is killed.

use std::path::PathBuf;
use std::time::{Duration, Instant};

use anyhow::{Result, anyhow, bail, ensure};
use maestro_core::{
    Agent, AgentId, Author, Blob, Checkout, CommitId, Context, Entry, EntryKind, Record, RepoFile,
    Timestamp, Work, process, text,
};
use maestro_git::{index, is_lock_failure, refs, trees};
use serde::{Deserialize, Serialize};

use super::head_move::{HeadMove, move_head_and_index};
use crate::tracking::committed::{read_optional_entry, write_optional_entry};
use crate::tracking::content::{Content, blob_of, is_too_large, transplant_content};
use crate::tracking::file::TrackedFile;
use crate::tracking::locks::active_lock;
use crate::tracking::rewrite::rewrite;
use crate::view::own_branch::take_out;

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Changeset {
    /// The journal's entries share this, by which they are taken back.
    pub(super) id: String,
    kind: EntryKind,
    pub(crate) caller: Option<AgentId>,
    pub(crate) head_move: Option<HeadMove>,
    pub(crate) files: Vec<FileChange>,
    /// From when on it takes changes back: for an undo, the start of the first turn.
    pub(crate) since: Option<Timestamp>,
}

impl Record for Changeset {
    const FOLDER: &str = "changesets";
}

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct FileChange {
    root: PathBuf,
    pub(crate) path: String,
    author: Author,
    pub(crate) before: Option<Blob>,
    pub(crate) after: Option<Blob>,
    /// Whose each line is afterwards, where a diff could not tell.
    pub(crate) work_after: Option<Work>,
    /// The agents and branches whose committed lines stop being in the working tree by this change.
    /// Without a name, it is all of the agent's branches.
    pub(crate) settled_branches: Vec<(AgentId, Option<String>)>,
}

impl FileChange {
    /// Plans a change from the version `before`, which is saved already.
    pub(crate) fn new(
        cx: &Context,
        file: &RepoFile,
        author: Author,
        before: Option<Blob>,
        after: Option<&Content>,
    ) -> Result<Self> {
        let is_before_too_large = before.as_ref().is_some_and(|blob| blob.skipped);
        ensure!(
            !is_before_too_large && !is_too_large(after),
            "{} is too large to save, so nothing was changed; see versions.skip_over_bytes",
            text::plain(&file.path)
        );
        if let Some(content) = after {
            content.save(&cx.store)?;
        }
        Ok(Self {
            root: file.checkout.root.clone(),
            path: file.path.clone(),
            author,
            before,
            after: blob_of(after),
            work_after: None,
            settled_branches: Vec::new(),
        })
    }

    fn file(&self) -> RepoFile {
        Checkout::discover(&self.root).file(&self.path)
    }

    /// Makes the change in another content of the file.
    fn apply_to(&self, cx: &Context, content: Option<&Content>) -> Result<Option<Content>> {
        let before = Content::load_optional(&cx.store, self.before.as_ref())?;
        let after = Content::load_optional(&cx.store, self.after.as_ref())?;
        transplant_content(before.as_ref(), content, after.as_ref())
            .map_err(|_| anyhow!("it has changed meanwhile"))
    }
}

impl Changeset {
    pub(crate) fn new(kind: EntryKind, caller: Option<&Agent>) -> Self {
        Self {
            id: format!("{:x}-{}", Timestamp::now().0, std::process::id()),
            kind,
            caller: caller.and_then(Agent::known_id).cloned(),
            head_move: None,
            files: Vec::new(),
            since: None,
        }
    }

    pub(crate) fn moving(mut self, from: &CommitId, to: &CommitId, reason: String) -> Self {
        self.head_move = Some(HeadMove {
            from: from.clone(),
            to: to.clone(),
            reason,
        });
        self
    }

    pub(super) fn is_pending(cx: &Context) -> Result<bool> {
        Ok(cx.store.load::<Self>(cx.checkout.checkout_id())?.is_some())
    }

    /// Makes the change. The caller holds the checkout's lease.
    ///
    /// An error means that nothing has changed. The result names the files that could not be
    /// written after all, each with the cause.
    pub(crate) fn apply(&self, cx: &Context) -> Result<Vec<String>> {
        for change in &self.files {
            ensure_not_being_written(cx, &change.file())?;
        }

        cx.store.lock()?.save(cx.checkout.checkout_id(), self)?;
        let result = self.carry_out(cx);
        cx.store.lock()?.remove::<Self>(cx.checkout.checkout_id())?;
        result
    }

    /// Finishes the change of a command that was killed. The caller holds the checkout's lease.
    pub(super) fn resume(cx: &Context) -> Result<()> {
        let key = cx.checkout.checkout_id();
        let Some(changeset) = cx.store.load::<Self>(&key)? else {
            return Ok(());
        };

        // The killed command's git may still hold its locks.
        let mut finished = changeset.carry_out(cx);
        let start = Instant::now();
        while finished.as_ref().is_err_and(is_lock_failure) {
            ensure!(
                start.elapsed() < Duration::from_secs(10),
                "an interrupted `maestro {}` cannot be finished while git is locked; if no git \
                 is running, remove the `.lock` files in .git",
                changeset.kind
            );
            std::thread::sleep(Duration::from_millis(100));
            finished = changeset.carry_out(cx);
        }

        if let Err(error) = finished {
            let detail = format!("an interrupted {} was given up: {error:#}", changeset.kind);
            cx.store
                .record(&Entry::new(EntryKind::Fault, None).detail(&detail))?;
        }
        Ok(cx.store.lock()?.remove::<Self>(&key)?)
    }

    /// Makes the change. It is safe to repeat after a kill.
    fn carry_out(&self, cx: &Context) -> Result<Vec<String>> {
        let Some(head_move) = &self.head_move else {
            self.update_index(cx)?;
            return Ok(self.write_files(cx));
        };

        let mut not_updated = Vec::new();
        if refs::head(&cx.checkout)?.as_ref() != Some(&head_move.to) {
            let own_paths: Vec<&str> = self
                .files
                .iter()
                .map(|change| change.path.as_str())
                .collect();
            // While HEAD is as before, the new lines join the weave and leave all others in place.
            let stale_index = move_head_and_index(cx, head_move, &own_paths, || {
                not_updated = self.write_files(cx);
            })?;
            not_updated.extend(stale_index);
        }
        Ok(not_updated)
    }

    /// Lines that leave the working tree must not stay staged, or the next commit would have them.
    fn update_index(&self, cx: &Context) -> Result<()> {
        let checkout = &cx.checkout;
        let head = refs::head(checkout)?;
        let staged_entries = index::entries(checkout, &[])?;

        let mut update = index::Update::default();
        for change in self
            .files
            .iter()
            .filter(|change| change.root == checkout.root)
        {
            let file = change.file();
            let staged = staged_entries.get(&change.path);
            let committed = trees::entry(&file, head.as_ref())?;
            if staged == committed.as_ref() {
                continue;
            }

            let like = Content::load_optional(&cx.store, change.before.as_ref())?;
            let staged_content = read_optional_entry(&file, staged, like.as_ref())?;
            let entry = match change.apply_to(cx, staged_content.as_ref()) {
                Ok(content) => write_optional_entry(&file, content.as_ref())?,
                Err(_) => committed,
            };
            update.set(&change.path, entry.as_ref());
        }

        if !update.is_empty() {
            update.apply(checkout)?;
        }
        Ok(())
    }

    fn write_files(&self, cx: &Context) -> Vec<String> {
        // Lines that move to another checkout arrive there before they leave here. Removals come
        // first, because a file may take the place of a folder that is emptied.
        let mut changes: Vec<&FileChange> = self.files.iter().collect();
        changes.sort_by_key(|change| (change.root == cx.checkout.root, change.after.is_some()));

        let mut failed_paths = Vec::new();
        let mut failures = Vec::new();
        for change in changes {
            if failed_paths.contains(&&change.path) {
                continue;
            }

            // An agent may have begun an edit since the plan was made.
            let file = change.file();
            process::wait_until(Duration::from_secs(15), Duration::from_millis(50), || {
                ensure_not_being_written(cx, &file).is_ok()
            });
            if let Err(error) = self.write_file(cx, change, &file) {
                failed_paths.push(&change.path);
                failures.push(format!("{} ({error:#})", change.path));
            }
        }
        failures
    }

    fn write_file(&self, cx: &Context, change: &FileChange, file: &RepoFile) -> Result<()> {
        let plan = |tracked: &mut TrackedFile| {
            let content = change.apply_to(cx, tracked.content.as_ref())?;
            let is_as_planned = blob_of(content.as_ref()) == change.after;
            Ok((content, is_as_planned))
        };

        let amend = |tracked: &mut TrackedFile, is_as_planned: &bool| {
            // The change was asked for, so a bare `maestro restore` must not take it for a loss.
            tracked
                .record
                .lost
                .retain(|lost| lost.confirmed && lost.work.now != change.before);
            if *is_as_planned && let Some(work) = &change.work_after {
                tracked.record.work = work.clone();
                tracked.record.lost.retain(|lost| lost.work != *work);
            }
            self.add_to_journal(tracked, change);
        };
        rewrite(cx, file, &change.author, plan, amend)?;

        for (agent, branch) in &change.settled_branches {
            take_out(cx, &self.id, agent, &change.path, branch.as_deref())?;
        }

        Ok(())
    }

    fn add_to_journal(&self, tracked: &mut TrackedFile, change: &FileChange) {
        // Without an entry, the file was written just before a kill.
        let entries = &mut tracked.pending.entries;
        let written = entries
            .iter()
            .position(|entry| entry.author.is_some())
            .map(|index| entries.remove(index));

        let mut entry = Entry::new(
            self.kind,
            self.caller.as_ref().or(change.author.only_agent()),
        )
        .file(&tracked.file);
        // The entry is shown under the name of the lines' author.
        if self.caller.is_none() && matches!(self.kind, EntryKind::Undo | EntryKind::Discard) {
            entry = entry.detail("by the user");
        }
        entry.id = Some(self.id.clone());
        entry.author = Some(change.author.clone());
        entry.replaced = written.map_or(change.before.clone(), |written| written.replaced);
        entry.version = tracked.version();
        entry.since = self.since;
        tracked.pending.entries.push(entry);
    }
}

fn ensure_not_being_written(cx: &Context, file: &RepoFile) -> Result<()> {
    if let Some(lock) = active_lock(&TrackedFile::open(cx, file.clone())?)?
        && lock.is_exclusive
        && !lock.runs_maestro
    {
        bail!(
            "{} is writing {}, so nothing was changed; try again in a moment",
            lock.holder.label(),
            text::plain(&file.path)
        );
    }
    Ok(())
}
