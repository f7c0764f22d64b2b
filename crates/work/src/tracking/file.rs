//! One file with its record, from loading to saving.

use std::fs::Metadata;
use std::path::Path;
use std::time::Duration;

use anyhow::{Result, bail};
use maestro_core::{
    AgentId, Author, Blob, Context, Entry, EntryKind, FileRecord, IoContext, Lock, Locked, Notice,
    RepoFile, Store, Timestamp, Work, fs, process,
};

use super::content::{Content, blob_of, bytes_of, changed_at, stamp_of};
use super::readers;
use super::texts::Texts;

/// How often an update starts again because another process changed the record.
pub(super) const MAX_ATTEMPTS: usize = 50;

/// What the journal says of a file whose record had to start again.
pub(crate) const AUTHORSHIP_RESET: &str =
    "a saved version is damaged or missing, so this file's authorship starts afresh";

/// A file that changed this recently can change again without its ctime moving.
const CLOCK_GRAIN: Duration = Duration::from_millis(50);

/// How long a file may stay empty while a program saves it.
const SAVE_TIME: Duration = Duration::from_millis(100);

/// A file's content on disk, and a copy of its record to work on.
///
/// Reading, diffing and git all happen outside the store's lock. The caller then takes the lock,
/// and saves only if [`Self::is_current`].
pub struct TrackedFile<'a> {
    pub(crate) cx: &'a Context,
    pub file: RepoFile,
    /// What is on disk.
    pub(crate) content: Option<Content>,
    pub(super) changed_at: Option<Timestamp>,
    pub(crate) record: FileRecord,
    /// The record as it was in the store, if there was one.
    loaded_record: Option<FileRecord>,
    /// Whether `record` says what the file held earlier. A new record does not yet.
    pub(super) has_baseline: bool,
    /// The version that this process has already put in the store.
    saved_version: Option<Blob>,
    pub(crate) pending: Pending,
}

/// What is written together with the record.
#[derive(Default)]
pub(crate) struct Pending {
    pub(crate) entries: Vec<Entry>,
    pub(crate) notices: Vec<(AgentId, Notice)>,
    /// Who changed which lines, for the agents that have read the file.
    pub(super) changed_lines: Option<(Author, Vec<usize>)>,
    /// What the file held before each change that has been recorded. `None` is "no such file".
    pub(crate) replaced: Vec<Option<Content>>,
}

/// What is about to write a file.
#[derive(Clone, Copy, PartialEq)]
pub enum NextWrite {
    Edit,
    /// A redirection. In a file that git ignores, that is nobody's work.
    ProgramOutput,
}

impl<'a> TrackedFile<'a> {
    pub fn open(cx: &'a Context, file: RepoFile) -> Result<Self> {
        // The record comes first: content read after it is at least as new.
        let loaded_record: Option<FileRecord> = cx.store.load(file.key())?;
        let mut record = loaded_record.clone().unwrap_or_default();
        record.set_file(&file);
        record.stamp = None;

        let path = file.absolute();
        let (mut metadata, mut content) = read_from_disk(cx, &path)?;
        let is_empty = content
            .as_ref()
            .is_some_and(|content| content.bytes.is_empty() && !content.blob.skipped);
        if is_empty && record.work.has_agent_claim() {
            wait_for_save(&path);
            (metadata, content) = read_from_disk(cx, &path)?;
        }
        if let Some(metadata) = &metadata
            && !changed_at(metadata).is_recent(CLOCK_GRAIN)
        {
            record.stamp = Some(stamp_of(metadata));
        }

        Ok(Self {
            cx,
            file,
            content,
            changed_at: metadata.as_ref().map(changed_at),
            record,
            has_baseline: loaded_record.is_some(),
            loaded_record,
            saved_version: None,
            pending: Pending::default(),
        })
    }

    /// Runs `change` on the file and saves the result. Starts again if another process got in
    /// between.
    pub(crate) fn update<T>(
        cx: &'a Context,
        file: &RepoFile,
        mut change: impl FnMut(&mut Self) -> Result<T>,
    ) -> Result<T> {
        for _ in 0..MAX_ATTEMPTS {
            let mut tracked = Self::open(cx, file.clone())?;
            let result = change(&mut tracked)?;
            if !tracked.has_anything_to_save() {
                return Ok(result);
            }

            let locked = cx.store.lock()?;
            if tracked.is_current(&locked)? {
                tracked.save(&locked)?;
                return Ok(result);
            }
        }
        bail!(
            "the record of {} kept changing; try again",
            file.absolute().display()
        )
    }

    /// The store that has its record.
    pub fn store(&self) -> &'a Store {
        &self.cx.store
    }

    /// Whether the store had a record of the file.
    pub(crate) fn is_known(&self) -> bool {
        self.loaded_record.is_some()
    }

    /// Returns what is on disk. A file that does not exist has no bytes.
    pub fn bytes(&self) -> &[u8] {
        bytes_of(self.content.as_ref())
    }

    /// Returns the version that is on disk.
    pub(crate) fn version(&self) -> Option<Blob> {
        blob_of(self.content.as_ref())
    }

    /// Whether the file differs from what the record last saw.
    pub(crate) fn has_unrecorded_change(&self) -> bool {
        self.record.work.now != self.version()
    }

    /// Whether the record has lines of anybody but `agent`.
    pub fn has_lines_of_others(&self, agent: &AgentId) -> bool {
        self.record
            .work
            .claims
            .iter()
            .any(|claim| !claim.author.includes(agent))
    }

    /// Whether `agent` made the file, and all that is in it.
    pub fn was_made_by(&self, agent: &AgentId) -> bool {
        let work = &self.record.work;
        let is_new_file = self.is_known() && work.base.is_none();
        is_new_file
            && !self.has_unrecorded_change()
            && work.claims.iter().all(|claim| claim.author.includes(agent))
    }

    /// Loads the work's texts. If they are damaged, the record starts again from what is on disk,
    /// and the result is `None`.
    pub(crate) fn load_texts_or_reset(&mut self) -> Result<Option<Texts>> {
        let texts = Texts::load(self.cx, &self.record.work, self.content.as_ref())?;
        if texts.is_none() {
            self.record.work = Work::unchanged(self.version());

            self.pending.entries.push(
                Entry::new(EntryKind::Fault, None)
                    .file(&self.file)
                    .detail(AUTHORSHIP_RESET),
            );
        }
        Ok(texts)
    }

    /// Puts what is on disk in the store.
    pub(super) fn save_content(&mut self) -> Result<()> {
        if let Some(content) = &self.content
            && self.saved_version.as_ref() != Some(&content.blob)
        {
            content.save(&self.cx.store)?;
            self.saved_version = Some(content.blob.clone());
        }
        Ok(())
    }

    /// Like [`Self::lock`], and keeps the file locked for the same agent's earlier calls too.
    pub fn lock_in_parallel(&mut self, mut lock: Lock) {
        if let Some(earlier) = &self.record.lock
            && earlier.agent == lock.agent
        {
            lock.share_with(earlier);
        }
        self.lock(lock);
    }

    pub fn lock(&mut self, lock: Lock) {
        self.record.lock = Some(lock);
    }

    pub fn expect_write(&mut self, write: NextWrite) {
        self.record.work.output = write == NextWrite::ProgramOutput;
    }

    /// Queues a notice for `agent`, which is sent if and when the record is saved.
    pub fn notify(&mut self, agent: AgentId, text: String) {
        self.pending.notices.push((agent, Notice::Text { text }));
    }

    /// Whether [`Self::save`] would write anything.
    pub(super) fn has_anything_to_save(&self) -> bool {
        let Pending {
            entries,
            notices,
            changed_lines,
            ..
        } = &self.pending;
        self.loaded_record.as_ref() != Some(&self.record)
            || !entries.is_empty()
            || !notices.is_empty()
            || changed_lines.is_some()
    }

    /// Whether the stored record is still as it was when the file was opened.
    pub fn is_current(&self, locked: &Locked) -> Result<bool> {
        Ok(locked.load::<FileRecord>(self.file.key())? == self.loaded_record)
    }

    /// Writes the record, its journal entries and its notices.
    pub fn save(&self, locked: &Locked) -> Result<()> {
        // The journal first: after a crash an entry twice is better than a version that none names.
        for entry in &self.pending.entries {
            locked.record(entry)?;
        }
        if self.loaded_record.as_ref() != Some(&self.record) {
            locked.save(self.file.key(), &self.record)?;
        }

        for (agent, notice) in &self.pending.notices {
            locked.notify(agent, notice)?;
        }
        if let Some((author, lines)) = &self.pending.changed_lines
            && self
                .cx
                .config
                .runs_rule("post_tool", "state_synchronization")
        {
            readers::notify_of_change(locked, &self.file, author, lines)?;
        }
        Ok(())
    }
}

fn read_from_disk(cx: &Context, path: &Path) -> Result<(Option<Metadata>, Option<Content>)> {
    let Some(metadata) = fs::optional(path.symlink_metadata()).at("read", path)? else {
        return Ok((None, None));
    };
    let content = Content::read_with_metadata(path, &metadata, cx.config.settings.skip_over_bytes)?;
    Ok((Some(metadata), content))
}

/// Formatters and editors empty a file before they write it. A look in between would take every
/// line from its author.
fn wait_for_save(path: &Path) {
    let is_being_saved =
        |metadata: Metadata| metadata.len() == 0 && changed_at(&metadata).is_recent(SAVE_TIME);
    process::wait_until(SAVE_TIME, Duration::from_millis(2), || {
        !path.symlink_metadata().is_ok_and(is_being_saved)
    });
}
