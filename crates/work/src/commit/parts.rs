//! One file's part in a commit.

use anyhow::Result;
use maestro_core::{Author, CommitId, Context, RepoFile, SyncedHead, Work};
use maestro_git::{TreeEntry, refs, trees};
use maestro_lines::{MergeConflict, Weave};

use crate::tracking::committed::write_optional_entry;
use crate::tracking::content::{Content, blob_of};
use crate::tracking::file::TrackedFile;
use crate::tracking::texts::Texts;
use crate::tracking::{claims, sync};
use crate::view::file::FileView;
use crate::view::placement::OwnFile;

/// One file's part in a commit.
pub(super) struct Part {
    pub(super) file: RepoFile,
    /// What the commit holds for the file. `None` deletes it.
    pub(super) entry: Option<TreeEntry>,
    pub(super) content: Option<Content>,
    /// The file's work before the commit.
    work: Work,
    texts: Texts,
    /// The weave after the commit.
    rest: Weave,
    /// The indexes of the claims that the commit takes.
    taken_claims: Vec<usize>,
}

impl Part {
    /// Stores the view's content in git.
    pub(super) fn new(
        file: RepoFile,
        work: Work,
        texts: Texts,
        view: FileView,
        taken_claims: Vec<usize>,
    ) -> Result<Self> {
        let FileView { content, rest, .. } = view;
        let entry = write_optional_entry(&file, content.as_ref())?;
        Ok(Self {
            file,
            entry,
            content,
            work,
            texts,
            rest,
            taken_claims,
        })
    }

    pub(super) fn changes_head(&self) -> bool {
        let entry_at_head = self.work.synced_head().and_then(|head| head.entry);
        self.entry.as_ref().map(TreeEntry::to_string) != entry_at_head
    }
    pub(super) fn to_own_file(&self) -> OwnFile {
        OwnFile {
            file: self.file.clone(),
            base: self.texts.base.clone(),
            view: self.content.clone(),
        }
    }

    /// Whether the working tree has changes in the file that the commit has not.
    pub(super) fn is_shared(&self) -> bool {
        self.taken_claims.len() < self.work.claims.len()
    }

    pub(super) fn authors(&self) -> Vec<Author> {
        self.taken_claims
            .iter()
            .map(|claim| self.work.claims[*claim].author.clone())
            .collect()
    }

    /// Whether a claim that the commit leaves out has since changed some of the commit's lines.
    pub(super) fn is_superseded(&self) -> bool {
        for overlap in &self.work.overlaps {
            let mut follows_taken_claim = false;
            for claim in overlap.claims() {
                if self.is_taken(claim) {
                    follows_taken_claim = true;
                } else if follows_taken_claim {
                    return true;
                }
            }
        }
        false
    }

    fn is_taken(&self, claim: usize) -> bool {
        self.taken_claims.contains(&claim)
    }

    /// Makes the commit's changes in another text of the file.
    pub(super) fn apply_onto(&self, bytes: &[u8]) -> Result<Vec<u8>, MergeConflict> {
        self.texts.apply_onto(&|claim| self.is_taken(claim), bytes)
    }

    /// Drops the committed claims from the file's record.
    ///
    /// A sync alone would compare texts, and could mistake another's equal line for a committed
    /// one. It is enough only if a hook, an edit or another commit has come in between.
    pub(super) fn record_commit(&self, cx: &Context, commit: &CommitId) -> Result<()> {
        let is_as_planned = trees::entry(&self.file, Some(commit))? == self.entry;

        TrackedFile::update(cx, &self.file, |tracked| {
            // A sweep may have met the new HEAD first. It has then kept the work as `former`.
            let record = &tracked.record;
            let has_planned_claims = |work: &Work| work.claims == self.work.claims;
            let is_unchanged = record.work.now == self.work.now
                && (has_planned_claims(&record.work)
                    || record.former.as_ref().is_some_and(has_planned_claims));
            if is_as_planned
                && is_unchanged
                && refs::head(&self.file.checkout)?.as_ref() == Some(commit)
            {
                if let Some(content) = &self.content {
                    content.save(&cx.store)?;
                }
                tracked.record.former = Some(self.work.clone());
                tracked.record.work = self.work_after(commit);
            }
            sync(tracked)
        })
    }

    fn work_after(&self, commit: &CommitId) -> Work {
        let mut work = self.work.clone();
        work.base = blob_of(self.content.as_ref());
        work.set_weave(&self.rest);
        work.shape = work.shape.filter(|claim| !self.is_taken(*claim));
        work.set_synced_head(Some(SyncedHead {
            commit: Some(commit.clone()),
            entry: self.entry.as_ref().map(TreeEntry::to_string),
        }));
        claims::compact(&mut work);
        work
    }
}
