//! Scans a checkout's uncommitted files: each is saved, and its record is brought up to date.

use std::collections::{HashMap, HashSet, VecDeque};
use std::path::Path;

use anyhow::Result;
use maestro_core::{
    Agent, Author, Checkout, Claim, CommitId, Context, Entry, EntryKind, FileRecord, RepoFile, fs,
};
use maestro_git::status::{self, StatusEntry};
use maestro_git::{Batch, TreeEntry, index, refs};

use super::bulk::Bulk;
use super::committed::version_of_entry;
use super::disk::sync_with_disk;
use super::file::TrackedFile;
use super::head::{FileAtHead, set_base, start_from_entry, sync_with_head};
use super::locks::active_lock;
use super::placeholders::is_placeholder;
use super::records::{find_records, is_up_to_date};
use super::{claims, sync};

/// So many files can stand for a folder of bulk data. They are all alike: unsaved, and nobody's.
const BULK_SAMPLE: usize = 100;

/// A file that differs from HEAD.
#[derive(Clone, Debug)]
pub struct DirtyFile {
    pub file: RepoFile,
    pub staged: bool,
    pub unstaged: bool,
    pub untracked: bool,
    pub unmerged: bool,
    /// It is gone from the working tree.
    pub deleted: bool,
    /// It is untracked data in bulk, of which there is no version and no known author.
    is_bulk: bool,
    claims: Vec<Claim>,
    pub(crate) committed: Option<TreeEntry>,
}

/// Another agent with uncommitted lines in a file.
#[derive(Clone, Debug)]
pub struct OtherAuthor {
    pub agent: Agent,
    /// The agent is alive, and has not released the file.
    pub is_protected: bool,
    pub is_inferred: bool,
}

impl DirtyFile {
    fn new(checkout: &Checkout, entry: StatusEntry) -> Self {
        Self {
            file: checkout.file(&entry.path),
            staged: entry.staged,
            unstaged: entry.unstaged,
            untracked: entry.untracked,
            unmerged: entry.unmerged,
            deleted: entry.deleted,
            is_bulk: false,
            claims: Vec::new(),
            committed: entry.committed,
        }
    }

    /// Stands for an ignored file, which `git status` does not list.
    pub(super) fn ignored(file: RepoFile, claims: Vec<Claim>) -> Self {
        Self {
            file,
            staged: false,
            unstaged: false,
            untracked: true,
            unmerged: false,
            deleted: false,
            is_bulk: false,
            claims,
            committed: None,
        }
    }

    /// Returns the agents with lines here, other than `me`, its parent and its subagents.
    pub fn other_authors(&self, cx: &Context, me: &Agent) -> Result<Vec<OtherAuthor>> {
        let mut authors = Vec::new();
        for (index, agent) in claims::of_others(cx, &self.claims, me)? {
            let claim = &self.claims[index];
            authors.push(OtherAuthor {
                is_protected: !claim.released && agent.is_alive(),
                is_inferred: claim.author.is_inferred(),
                agent,
            });
        }
        Ok(authors)
    }

    /// Whether it has not been saved, because it is untracked data in bulk.
    pub fn is_bulk(&self) -> bool {
        self.is_bulk
    }

    /// Whether the agent has lines here that can be no other's.
    pub fn has_lines_of(&self, agent: &Agent) -> bool {
        self.claims.iter().any(|claim| agent.is_sole(&claim.author))
    }

    /// Whether some of the work is no agent's.
    pub fn has_outside_work(&self) -> bool {
        self.claims.is_empty()
            || self
                .claims
                .iter()
                .any(|claim| claim.author == Author::Outside)
    }

    /// Whether it has both an agent's work and work that is no agent's.
    pub fn is_mixed(&self) -> bool {
        self.claims.len() > 1 && self.has_outside_work()
    }

    /// Drops the claims that have nothing in the index, if the file is only partly staged.
    pub fn narrow_to_index(&mut self, cx: &Context) -> Result<()> {
        if self.staged && self.unstaged && !self.deleted {
            self.claims = staged_claims(cx, &self.file)?;
        }
        Ok(())
    }
}

/// Returns the claims that have lines in the index.
fn staged_claims(cx: &Context, file: &RepoFile) -> Result<Vec<Claim>> {
    let mut tracked = TrackedFile::open(cx, file.clone())?;
    let Some(entry) = index::entries(&file.checkout, &[&file.path])?.remove(&file.path) else {
        return Ok(Vec::new());
    };
    let Some(texts) = tracked.load_texts_or_reset()? else {
        return Ok(Vec::new());
    };

    // A claim has staged lines if it is smaller when measured from the index.
    let work = &tracked.record.work;
    let staged_content = version_of_entry(cx, file, Some(&entry), texts.now.as_ref())?;
    let unstaged = texts.rebase(work, staged_content.as_ref());

    let mut staged = Vec::new();
    for (index, claim) in work.claims.iter().enumerate() {
        let has_staged_lines = match unstaged.claim_index(&claim.author) {
            Some(rest) => claims::line_count(&unstaged, rest) < claims::line_count(work, index),
            None => true,
        };
        if has_staged_lines {
            staged.push(claim.clone());
        }
    }
    Ok(staged)
}

/// Saves and returns the uncommitted files that git's `pathspecs` name from `folder`. No pathspecs
/// means all files.
pub fn scan_status(cx: &Context, folder: &Path, pathspecs: &[String]) -> Result<Vec<DirtyFile>> {
    scan(cx, folder, pathspecs, usize::MAX)
}

/// Like [`scan_status`], with only a sample of each folder of bulk data. This is for a caller that
/// asks whose the files are, and not what is about to be lost.
pub fn scan_status_briefly(
    cx: &Context,
    folder: &Path,
    pathspecs: &[String],
) -> Result<Vec<DirtyFile>> {
    scan(cx, folder, pathspecs, BULK_SAMPLE)
}

fn scan(
    cx: &Context,
    folder: &Path,
    pathspecs: &[String],
    bulk_sample: usize,
) -> Result<Vec<DirtyFile>> {
    let Some(checkout) = Checkout::around(folder) else {
        return Ok(Vec::new());
    };
    let _batch = Batch::begin();
    let head = refs::head(&checkout)?;
    let entries = status::status(folder, pathspecs)?;

    let untracked = entries.iter().filter(|entry| entry.untracked);
    let untracked: Vec<&str> = untracked.map(|entry| entry.path.as_str()).collect();
    let bulk = Bulk::find(&checkout.root, &untracked, &cx.config.settings);
    if pathspecs.is_empty() {
        bulk.record(cx, &checkout)?;
    }

    let mut files = to_dirty_files(cx, &checkout, entries, &bulk, bulk_sample)?;
    sync_all(cx, &mut files, head.as_ref())?;
    Ok(files)
}

/// Brings the files' records up to date, and gives each file its claims.
fn sync_all(cx: &Context, files: &mut [DirtyFile], head: Option<&CommitId>) -> Result<()> {
    let mut waiting: VecDeque<_> = files.iter_mut().filter(|dirty| !dirty.is_bulk).collect();
    let mut has_turned = false;
    while let Some(dirty) = waiting.pop_front() {
        if let Some(record) = cx.store.load::<FileRecord>(dirty.file.key())? {
            // These claims also stand if the sync below fails.
            let is_current = is_up_to_date(&record, &dirty.file, head);
            dirty.claims = record.work.claims;
            if is_current {
                continue;
            }
        }

        let mut attempts = 0;
        let synced = TrackedFile::update(cx, &dirty.file, |tracked| {
            attempts += 1;
            sync_dirty_file(tracked, dirty, head)
        });
        match synced {
            Ok(claims) => dirty.claims = claims,
            // One file that cannot be read must not leave the others unsaved.
            Err(error) => {
                let entry = Entry::new(EntryKind::Skip, None).file(&dirty.file);
                cx.store
                    .record(&entry.detail(&format!("not saved: {error:#}")))?;
            }
        }

        // Another scan is at the same file. Going on from the other end, we share the work with it.
        if attempts > 1 && !has_turned {
            waiting.make_contiguous().reverse();
            has_turned = true;
        }
    }
    Ok(())
}

/// Leaves out our own files, a sandbox's, and all but a sample of the bulk. A file with a record is
/// never bulk.
fn to_dirty_files(
    cx: &Context,
    checkout: &Checkout,
    entries: Vec<StatusEntry>,
    bulk: &Bulk,
    bulk_sample: usize,
) -> Result<Vec<DirtyFile>> {
    let mut recorded = HashSet::new();
    if *bulk != Bulk::default() {
        let records = find_records(cx, |record| record.checkout() == checkout.checkout_id())?;
        recorded.extend(records.into_iter().map(|(file, _)| file.path));
    }

    let mut files = Vec::new();
    let mut sample_sizes: HashMap<&str, usize> = HashMap::new();
    for entry in entries {
        let mut part = None;
        if entry.untracked && !recorded.contains(&entry.path) {
            part = bulk.part_with(&entry.path);
        }
        if let Some(part) = part {
            let sample_size = sample_sizes.entry(part).or_default();
            *sample_size += 1;
            if *sample_size > bulk_sample {
                continue;
            }
        }

        let mut dirty = DirtyFile::new(checkout, entry);
        dirty.is_bulk = part.is_some();
        let is_ours = dirty.file.is_internal()
            || (dirty.untracked && fs::clear_temporary(&dirty.file.absolute()));
        let is_of_sandbox = dirty.untracked && is_placeholder(&dirty.file);
        if !is_ours && !is_of_sandbox {
            files.push(dirty);
        }
    }
    Ok(files)
}

/// Syncs one file's record, and returns its claims.
fn sync_dirty_file(
    tracked: &mut TrackedFile,
    dirty: &DirtyFile,
    head: Option<&CommitId>,
) -> Result<Vec<Claim>> {
    // What `git status` said of HEAD spares asking again, unless a commit has come in between.
    let is_status_current = refs::head(&dirty.file.checkout)?.as_ref() == head;
    if is_status_current && active_lock(tracked)?.is_none() {
        let at_head = FileAtHead {
            commit: head.cloned(),
            entry: dirty.committed.clone(),
            is_listed: true,
        };
        start_from_entry(tracked, at_head.entry.as_ref())?;
        sync_with_disk(tracked)?;
        set_base(tracked, &at_head)?;
        sync_with_head(tracked)?;
    } else {
        sync(tracked)?;
    }
    Ok(tracked.record.work.claims.clone())
}
