//! One file with its record. Reading, diffing and git all happen outside the store's lock;
//! [`Tracked::save`] then writes the result only if nobody else has changed the record meanwhile.

use std::os::unix::fs::MetadataExt;
use std::time::Duration;

use anyhow::{Result, bail};
use maestro_core::{
    AgentId, Author, Blob, Checkout, Context, Entry, Error, FileRecord, IoContext, Lock, Locked,
    Logged, Lost, Notice, RepoFile, Timestamp, Work, fs,
};

use crate::diff::{count_lines, lines};
use crate::tracking::content::{self, Content, bytes, git_mode};
use crate::weave::{Weave, owner};
use crate::{tracking::claims, tracking::readers};

/// How many losses of one file are kept ready for `maestro restore`. Older ones stay in its history.
const LOSSES_KEPT: usize = 8;

pub struct Tracked<'a> {
    pub(crate) cx: &'a Context,
    pub file: RepoFile,
    pub(crate) record: FileRecord,
    loaded: Option<FileRecord>,
    /// What is on disk.
    pub(crate) content: Option<Content>,
    pub(crate) entries: Vec<Entry>,
    pub(crate) notices: Vec<(AgentId, Notice)>,
    /// Who changed which lines, for those who have read the file.
    pub(crate) news: Option<(Author, Vec<usize>)>,
    changed_at: Option<Timestamp>,
    /// The content that is known to be in the store.
    saved: Option<Blob>,
}

/// The texts between which a file's work lies.
pub(crate) struct Texts {
    pub(crate) base: Option<Content>,
    pub(crate) now: Option<Content>,
    pub(crate) weave: Weave,
}

impl Texts {
    /// `None` if a saved copy is damaged or gone. `known` spares reading content that is at hand.
    pub(crate) fn load(cx: &Context, work: &Work, known: Option<&Content>) -> Result<Option<Self>> {
        let load = |blob: &Option<Blob>, known: Option<&Content>| match known
            .filter(|known| Some(&known.blob) == blob.as_ref())
        {
            Some(known) => Ok(Some(known.clone())),
            None => blob
                .as_ref()
                .map(|blob| Content::load(&cx.store, blob))
                .transpose(),
        };
        let both =
            load(&work.now, known).and_then(|now| Ok((load(&work.base, now.as_ref())?, now)));
        let (base, now) = match both {
            Err(Error::Damaged(_)) => return Ok(None),
            other => other?,
        };
        let weave = Weave::from_stretches(
            &work.stretches,
            count_lines(bytes(base.as_ref())),
            count_lines(bytes(now.as_ref())),
        );
        Ok(weave
            .filter(|_| claims::is_sound(work))
            .map(|weave| Self { base, now, weave }))
    }
}

pub(crate) fn stamp_of(meta: &std::fs::Metadata) -> (u64, u64, Timestamp) {
    (meta.len(), meta.ino(), content::changed_at(meta))
}

/// The file that a record is about, unless its checkout is gone.
pub(crate) fn file_of(record: &FileRecord, here: &Checkout) -> Option<RepoFile> {
    if here.is_repository() && record.checkout == here.id() {
        return Some(here.file(&record.path));
    }
    let checkout = Checkout::discover(&record.root);
    (checkout.id() == record.checkout).then(|| checkout.file(&record.path))
}

impl<'a> Tracked<'a> {
    pub fn open(cx: &'a Context, file: RepoFile) -> Result<Self> {
        // The record comes first: content read after it is at least as new.
        let loaded: Option<FileRecord> = cx.store.load(file.key().as_str())?;
        let path = file.absolute();
        let meta = fs::optional(path.symlink_metadata()).at("read", &path)?;
        let limit = cx.config.settings.skip_over_bytes;
        let content = meta
            .as_ref()
            .map(|meta| Content::read(&path, meta, limit))
            .transpose()?
            .flatten();
        let changed_at = meta.as_ref().map(content::changed_at);
        // A file changed this very moment can change again without its ctime moving.
        let at_rest =
            changed_at.filter(|time| !time.is_within(Duration::from_millis(50), Timestamp::now()));
        let record = FileRecord {
            checkout: file.checkout.id(),
            root: file.checkout.root.clone(),
            path: file.path.clone(),
            stamp: at_rest.and(meta.as_ref().map(stamp_of)),
            ..loaded.clone().unwrap_or_default()
        };
        Ok(Self {
            cx,
            file,
            record,
            loaded,
            content,
            entries: Vec::new(),
            notices: Vec::new(),
            news: None,
            changed_at,
            saved: None,
        })
    }

    /// Runs `change` on the file and saves the result, again if another process got in between.
    pub(crate) fn update<T>(
        cx: &'a Context,
        file: &RepoFile,
        mut change: impl FnMut(&mut Self) -> Result<T>,
    ) -> Result<T> {
        for _ in 0..50 {
            let mut tracked = Self::open(cx, file.clone())?;
            let result = change(&mut tracked)?;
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

    pub(crate) fn is_known(&self) -> bool {
        self.loaded.is_some()
    }

    /// Whether `agent` made the file, and all that is in it.
    pub fn was_made_by(&self, agent: &AgentId) -> bool {
        let work = &self.record.work;
        let is_theirs = |claim: &maestro_core::Claim| claim.author.agents().contains(agent);
        self.is_known()
            && work.base.is_none()
            && work.now == self.blob()
            && work.claims.iter().all(is_theirs)
    }

    pub fn bytes(&self) -> &[u8] {
        bytes(self.content.as_ref())
    }

    pub(crate) fn blob(&self) -> Option<Blob> {
        self.content.as_ref().map(|content| content.blob.clone())
    }

    /// Saves what is on disk, and records any change that no tool call announced.
    pub fn reconcile(&mut self) -> Result<()> {
        if !self.is_known() {
            self.record.work = Work {
                base: self.blob(),
                now: self.blob(),
                ..Work::default()
            };
        }
        self.catch_up()
    }

    /// Records the way from the last known content to what is on disk.
    pub(crate) fn catch_up(&mut self) -> Result<()> {
        let author = match self.record.work.now == self.blob() {
            true => Author::Outside,
            false => match self.suspect()? {
                Author::Inferred(_)
                    if self.file.checkout.is_midway() || self.has_followed_head()? =>
                {
                    Author::Outside
                }
                author => author,
            },
        };
        self.observe(&author)
    }

    /// The lock's holder, if the file is exactly as its call was going to leave it.
    pub(crate) fn proven_author(&self) -> Option<Author> {
        let (lock, content) = (self.record.lock.as_ref()?, self.content.as_ref()?);
        (lock.expects.as_ref() == Some(&content.blob.object))
            .then(|| Author::Agent(lock.agent.clone()))
    }

    /// Who is likely to have made a change that was not announced.
    fn suspect(&self) -> Result<Author> {
        if let Some(author) = self.proven_author() {
            return Ok(author);
        }
        Ok(match &self.record.lock {
            Some(lock)
                if lock.expects.is_none()
                    && self.changed_at.is_none_or(|time| {
                        time.is_within(self.cx.config.settings.lock_timeout(), lock.since)
                    }) =>
            {
                Author::Inferred(vec![lock.agent.clone()])
            }
            _ => {
                // Removing a file leaves its time on the folder.
                let folder_time = || {
                    self.file
                        .absolute()
                        .ancestors()
                        .find_map(|folder| folder.metadata().ok())
                        .as_ref()
                        .map(content::changed_at)
                };
                crate::tracking::sweep::suspects(
                    self.cx,
                    &self.file.checkout,
                    self.changed_at.or_else(folder_time).unwrap_or_default(),
                )?
            }
        })
    }

    /// Saves what is on disk. If it differs from what was last seen, `author` changed it.
    pub(crate) fn observe(&mut self, author: &Author) -> Result<()> {
        let version = self.blob();
        if self.saved != version {
            self.content
                .iter()
                .try_for_each(|content| content.save(&self.cx.store))?;
            self.saved.clone_from(&version);
        }
        if self.record.work.now == version {
            return Ok(());
        }
        let before = self.record.work.clone();
        self.log_version(author, before.now.clone());
        // Work that comes back exactly as it went, from a stash for one, is its authors' again.
        let returning = self
            .record
            .lost
            .iter()
            .rposition(|lost| lost.work.now == version);
        if let Some(index) =
            returning.filter(|_| !matches!(author, Author::Agent(_)) && before.claims.is_empty())
        {
            self.record.work = self.record.lost.remove(index).work;
            return Ok(());
        }
        let Some(texts) = self.texts()? else {
            // Which lines went cannot be told any more, so all may have.
            self.note_loss(
                before.clone(),
                &(0..before.claims.len()).collect::<Vec<_>>(),
                author,
            );
            return Ok(());
        };
        let now = Timestamp::now();
        let work = &mut self.record.work;
        let by = claims::index_of(work, author, now);
        let (base, old) = (
            lines(bytes(texts.base.as_ref())),
            lines(bytes(texts.now.as_ref())),
        );
        let edited = texts
            .weave
            .edit(&base, &old, &lines(bytes(self.content.as_ref())), by);
        (work.claims[by].touched, work.claims[by].released) = (now, false);
        if git_mode(version.as_ref()) == git_mode(work.base.as_ref()) {
            work.shape = None;
        } else if version.is_some() != work.now.is_some() || work.shape.is_none() {
            work.shape = Some(by);
        }
        (work.stretches, work.now, work.output) = (edited.weave.stretches(), version, false);
        claims::tidy(work);
        let dropped: Vec<usize> = edited
            .dropped
            .iter()
            .filter_map(|placed| owner(placed.line))
            .collect();
        self.note_loss(before, &dropped, author);
        self.news = Some((author.clone(), edited.changed));
        Ok(())
    }

    /// The work's texts. If they are damaged, the file starts afresh from what is on disk.
    pub(crate) fn texts(&mut self) -> Result<Option<Texts>> {
        let texts = Texts::load(self.cx, &self.record.work, self.content.as_ref())?;
        if texts.is_none() {
            self.record.work = Work {
                base: self.blob(),
                now: self.blob(),
                ..Work::default()
            };
            let detail =
                "a saved version is damaged or missing, so this file's authorship starts afresh";
            self.entries.push(
                Entry::new(Logged::Fault, None)
                    .file(&self.file)
                    .detail(detail),
            );
        }
        Ok(texts)
    }

    fn log_version(&mut self, author: &Author, replaced: Option<Blob>) {
        let version = self.blob();
        let event = if matches!(author, Author::Agent(_)) {
            Logged::Edit
        } else {
            Logged::Found
        };
        let agent = author
            .agents()
            .first()
            .filter(|_| author.agents().len() == 1);
        if version.as_ref().is_some_and(|blob| blob.skipped) {
            let detail = format!(
                "not saved: over versions.skip_over_bytes ({})",
                self.cx.config.settings.skip_over_bytes
            );
            self.entries.push(
                Entry::new(Logged::Skip, agent)
                    .file(&self.file)
                    .detail(&detail),
            );
        }
        self.entries.push(Entry {
            author: Some(author.clone()),
            version,
            replaced,
            ..Entry::new(event, agent).file(&self.file)
        });
    }

    /// Remembers work that a change took from its authors.
    fn note_loss(&mut self, before: Work, dropped: &[usize], by: &Author) {
        let work = &self.record.work;
        let is_lost = |(index, author): &(usize, &Author)| {
            let own = author.agents() == by.agents();
            let gone = !work.claims.iter().any(|claim| claim.author == **author);
            let touched = dropped.contains(index) || gone && before.shape == Some(*index);
            match by {
                // An announced edit is meant; it loses only another agent's work, and only all of it.
                Author::Agent(_) => {
                    touched && gone && !own && (work.now.is_none() || work.claims.is_empty())
                }
                // Authors rewrite their own lines all the time; only wiping the file's work is a loss.
                _ => touched && (!own || work.claims.is_empty() || work.now.is_none()),
            }
        };
        let authors = before
            .claims
            .iter()
            .map(|claim| &claim.author)
            .enumerate()
            .filter(is_lost);
        let authors: Vec<Author> = authors.map(|(_, author)| author.clone()).collect();
        if !authors.is_empty() {
            let lost = &mut self.record.lost;
            lost.push(Lost {
                work: before,
                authors,
                by: by.clone(),
                time: Timestamp::now(),
                confirmed: false,
            });
            lost.drain(..lost.len().saturating_sub(LOSSES_KEPT));
        }
    }

    pub fn lock(&mut self, lock: Lock) {
        self.record.lock = Some(lock);
    }

    /// Says whether the next change is a program's output, which is nobody's work if git ignores it.
    pub fn expect_output(&mut self, output: bool) {
        self.record.work.output = output;
    }

    /// Has `agent` told something, if and when this is saved.
    pub fn tell(&mut self, agent: AgentId, text: String) {
        self.notices.push((agent, Notice::Text { text }));
    }

    /// Whether the record is still as it was when the file was opened.
    pub fn is_current(&self, locked: &Locked) -> Result<bool> {
        Ok(locked.load::<FileRecord>(self.file.key().as_str())? == self.loaded)
    }

    pub fn save(&self, locked: &Locked) -> Result<()> {
        // The journal first: after a crash an entry twice is better than a version that none names.
        self.entries
            .iter()
            .try_for_each(|entry| locked.record(entry))?;
        if self.loaded.as_ref() != Some(&self.record) {
            locked.save(self.file.key().as_str(), &self.record)?;
        }
        self.notices
            .iter()
            .try_for_each(|(agent, notice)| locked.notify(agent, notice))?;
        if let Some((author, changed)) = self.news.as_ref().filter(|_| {
            self.cx
                .config
                .runs_rule("post_tool", "state_synchronization")
        }) {
            readers::tell_of_change(locked, &self.file, author, changed)?;
        }
        Ok(())
    }
}
