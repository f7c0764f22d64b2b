//! Which lines of which files a commit takes.

use anyhow::{Result, bail};
use maestro_core::{
    Agent, Author, CommitId, Context, FileRecord, RepoFile, SyncedHead, Work, text,
};
use maestro_git::{TreeEntry, refs, trees};
use maestro_lines::{DependencyKind, MergeConflict};

use super::CommitRequest;
use crate::tracking::committed::write_entry;
use crate::tracking::content::{Content, blob_of};
use crate::tracking::file::TrackedFile;
use crate::tracking::records::find_records;
use crate::tracking::texts::Texts;
use crate::tracking::{claims, sync};

/// One file's part in a commit.
pub(super) struct Part {
    pub(super) file: RepoFile,
    /// What the commit holds for the file. `None` deletes it.
    pub(super) entry: Option<TreeEntry>,
    content: Option<Content>,
    /// The file's work before the commit.
    work: Work,
    texts: Texts,
    /// The indexes of the claims that the commit takes.
    taken_claims: Vec<usize>,
}

pub(super) enum Selection {
    Ready {
        parts: Vec<Part>,
        /// The files whose inferred changes are left out.
        inferred: Vec<String>,
    },
    HeadMoved,
}

/// Works out the agent's part of each file, on top of `parent`.
pub(super) fn select(
    cx: &Context,
    request: &CommitRequest,
    parent: Option<&CommitId>,
) -> Result<Selection> {
    let checkout_id = cx.checkout.checkout_id();
    let is_candidate = |record: &FileRecord| {
        record.checkout() == checkout_id && record.work.has_claim_by(&request.agent.id)
    };

    let mut parts = Vec::new();
    let mut inferred = Vec::new();
    let mut inseparable = Vec::new();
    for (file, _) in find_records(cx, is_candidate)? {
        let (work, texts) = TrackedFile::update(cx, &file, |tracked| {
            sync(tracked)?;
            let texts = tracked.load_texts_or_reset()?;
            Ok((tracked.record.work.clone(), texts))
        })?;
        if !work.is_synced_with(parent) {
            return Ok(Selection::HeadMoved);
        }
        let Some(texts) = texts else { continue };
        if work.ignored {
            continue;
        }

        let OwnClaims {
            taken,
            leaves_inferred,
        } = pick_claims(request, &file, &work);
        if leaves_inferred {
            inferred.push(file.path.clone());
        }
        if taken.is_empty() {
            continue;
        }

        let is_taken = |index: usize| taken.contains(&index);
        if let Some(dependency) = texts.dependency(&work, &is_taken) {
            let other = &work.claims[dependency.claim].author;
            inseparable.push(explain_dependency(
                cx,
                request.agent,
                &file,
                other,
                dependency.kind,
            )?);
            continue;
        }

        let content = texts.content_with_only(&work, &is_taken);
        let entry = content
            .as_ref()
            .map(|content| write_entry(&file, content))
            .transpose()?;
        let entry_at_head = work.synced_head().and_then(|head| head.entry);
        if entry.as_ref().map(TreeEntry::to_string) != entry_at_head {
            parts.push(Part {
                file,
                entry,
                content,
                work,
                texts,
                taken_claims: taken,
            });
        }
    }

    if !inseparable.is_empty() {
        bail!(
            "nothing was committed, because some lines cannot be separated:\n{}\n\
             To commit the rest, name those files.",
            inseparable.join("\n")
        );
    }
    Ok(Selection::Ready { parts, inferred })
}

#[derive(Default)]
struct OwnClaims {
    taken: Vec<usize>,
    leaves_inferred: bool,
}

/// Picks the agent's claims that the request takes. An inferred one needs its file to be named.
fn pick_claims(request: &CommitRequest, file: &RepoFile, work: &Work) -> OwnClaims {
    let mut own = OwnClaims::default();
    for (index, claim) in work.claims.iter().enumerate() {
        if !claim.author.includes(&request.agent.id) {
            continue;
        }

        let is_taken = match request.named {
            Some(is_named) => is_named(file),
            None => !claim.author.is_inferred(),
        };
        if is_taken {
            own.taken.push(index);
        } else if claim.author.is_inferred() {
            own.leaves_inferred = true;
        }
    }
    own
}

/// Says whose lines the agent's depend on, and how to commit them all the same.
fn explain_dependency(
    cx: &Context,
    me: &Agent,
    file: &RepoFile,
    other: &Author,
    kind: DependencyKind,
) -> Result<String> {
    let start = format!("- {}: yours are bound up with", text::plain(&file.path));
    let path = text::plain(&text::quote(&file.path));

    let Some(other_id) = other.agents().first() else {
        return Ok(format!(
            "{start} lines that no agent wrote. `git commit -- {path}` takes both."
        ));
    };
    if other.includes(&me.id) {
        return Ok(format!(
            "{start} what your own command seems to have written. Name the file to take both."
        ));
    }

    let name = cx.store.name_of(other_id);
    let is_alive = cx
        .store
        .load::<Agent>(other_id)?
        .is_some_and(|agent| agent.is_alive());
    let remedy = if !is_alive {
        format!("{name} has gone; `maestro adopt {name}` makes its lines yours")
    } else if kind == DependencyKind::OneWay {
        format!("Let {name} commit first")
    } else {
        format!(
            "Ask {name} to run `maestro release {path}`, and commit both with \
             `git commit -- {path}`"
        )
    };
    Ok(format!("{start} {name}'s. {remedy}."))
}

impl Part {
    fn is_taken(&self, claim: usize) -> bool {
        self.taken_claims.contains(&claim)
    }

    /// Makes the commit's changes in another text of the file.
    pub(super) fn apply_onto(&self, bytes: &[u8]) -> Result<Vec<u8>, MergeConflict> {
        self.texts
            .woven()
            .apply_onto(&|claim| self.is_taken(claim), bytes)
    }

    /// Drops the committed claims from the file's record.
    ///
    /// A sync alone would compare texts, and could mistake another's equal line for a committed
    /// one. It is enough only if a hook, an edit or another commit has come in between.
    pub(super) fn record_commit(&self, cx: &Context, commit: &CommitId) -> Result<()> {
        let is_as_planned = trees::entry(&self.file, Some(commit))? == self.entry;

        TrackedFile::update(cx, &self.file, |tracked| {
            let is_unchanged = tracked.record.work.now == self.work.now;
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
        work.stretches = self
            .texts
            .weave
            .after_commit(&|claim| self.is_taken(claim))
            .stretches();
        work.shape = work.shape.filter(|claim| !self.is_taken(*claim));
        work.set_synced_head(Some(SyncedHead {
            commit: Some(commit.clone()),
            entry: self.entry.as_ref().map(TreeEntry::to_string),
        }));
        claims::compact(&mut work);
        work
    }
}
