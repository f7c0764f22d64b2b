//! Which lines of which files a commit takes.

use std::collections::BTreeSet;

use anyhow::{Result, bail};
use maestro_core::{
    Agent, Author, Claim, CommitId, Context, Entry, EntryKind, FileRecord, RepoFile, Timestamp,
    Work, text,
};
use maestro_git::index;
use maestro_lines::DependencyKind;

use super::left_out::LeftOut;
use super::parts::Part;
use super::request::{CommitOptions, CommitRequest};
use crate::agents::removals::own_removals;
use crate::tracking::file::TrackedFile;
use crate::tracking::records::find_records;
use crate::tracking::sync;
use crate::tracking::texts::Texts;
use crate::view::file::FileView;

pub(super) struct Selection {
    /// The commit that the selection is on top of.
    pub(super) head: Option<CommitId>,
    pub(super) parts: Vec<Part>,
    /// The files that the agent has taken out of the index only.
    pub(super) removals: Vec<String>,
    pub(super) left_out: LeftOut,
}

impl Selection {
    pub(super) fn is_empty(&self) -> bool {
        self.parts.is_empty() && self.removals.is_empty()
    }
}

/// Works out the agent's part of each file, on top of `head`. `None` if HEAD has moved meanwhile.
pub(super) fn select(
    cx: &Context,
    request: &CommitRequest,
    options: &CommitOptions,
    head: Option<CommitId>,
) -> Result<Option<Selection>> {
    let me = &request.agent.id;
    let is_own_commit =
        |entry: &Entry| entry.event == EntryKind::Commit && entry.agent.as_ref() == Some(me);
    let mut selector = Selector {
        cx,
        request,
        options,
        unwatched: index::unwatched(&cx.checkout)?,
        last_commit: cx
            .store
            .recent(is_own_commit)?
            .last()
            .map(|entry| entry.time)
            .unwrap_or_default(),
        inseparable: Vec::new(),
        selection: Selection {
            head,
            parts: Vec::new(),
            removals: own_removals(cx, request.agent)?,
            left_out: LeftOut::default(),
        },
    };
    selector
        .selection
        .removals
        .retain(|path| is_named(request, &cx.checkout.file(path)));

    let is_candidate = |record: &FileRecord| record.work.has_claim_by(me) || record.has_lost(me);
    for (file, _) in find_records(cx, is_candidate)? {
        let is_here = file.checkout == cx.checkout || is_in_submodule(cx, &file);
        if !is_here || !is_named(request, &file) {
            continue;
        }

        let (record, texts) = TrackedFile::update(cx, &file, |tracked| {
            sync(tracked)?;
            let texts = tracked.load_texts_or_reset()?;
            Ok((tracked.record.clone(), texts))
        })?;
        if file.checkout == cx.checkout
            && !record.work.is_synced_with(selector.selection.head.as_ref())
        {
            return Ok(None);
        }

        selector.note_losses(&file, &record);
        if let Some(texts) = texts {
            selector.add_file(file, record.work, texts)?;
        }
    }

    if !selector.inseparable.is_empty() {
        bail!(
            "nothing was committed, because some lines cannot be separated:\n{}\n\
             To commit the rest, name those files.",
            selector.inseparable.join("\n")
        );
    }
    Ok(Some(selector.selection))
}

fn is_named(request: &CommitRequest, file: &RepoFile) -> bool {
    request.named.is_none_or(|is_named| is_named(file))
}

fn is_in_submodule(cx: &Context, file: &RepoFile) -> bool {
    let checkout = &file.checkout;
    checkout.is_repository()
        && checkout.common_dir() != cx.checkout.common_dir()
        && checkout.root.starts_with(&cx.checkout.root)
}

struct Selector<'a> {
    cx: &'a Context,
    request: &'a CommitRequest<'a>,
    options: &'a CommitOptions,
    /// The files that are marked skip-worktree or assume-unchanged.
    unwatched: BTreeSet<String>,
    /// When the agent last committed. What can never be committed is named only once.
    last_commit: Timestamp,
    /// One line for each file whose lines depend on another's.
    inseparable: Vec<String>,
    selection: Selection,
}

impl Selector<'_> {
    fn note_losses(&mut self, file: &RepoFile, record: &FileRecord) {
        let me = &self.request.agent.id;
        for lost in &record.lost {
            // An agent that removed its own work meant to.
            let was_taken = lost.authors.iter().any(|author| author.includes(me))
                && lost.by.only_agent() != Some(me);
            if was_taken && lost.time > self.last_commit {
                self.selection
                    .left_out
                    .lost
                    .push(file.name_from(&self.cx.checkout.root));
                return;
            }
        }
    }

    fn add_file(&mut self, file: RepoFile, work: Work, texts: Texts) -> Result<()> {
        let me = self.request.agent;
        if !work.has_claim_by(&me.id) || self.selection.removals.contains(&file.path) {
            return Ok(());
        }

        if file.checkout != self.cx.checkout {
            self.selection
                .left_out
                .in_submodules
                .push(file.name_from(&self.cx.checkout.root));
            return Ok(());
        }
        if self.unwatched.contains(&file.path) {
            self.selection.left_out.unwatched.push(file.path);
            return Ok(());
        }
        if work.ignored {
            let is_news =
                |claim: &Claim| claim.author.includes(&me.id) && claim.touched > self.last_commit;
            if work.now.is_some() && work.claims.iter().any(is_news) {
                self.selection.left_out.ignored.push(file.path);
            }
            return Ok(());
        }

        let taken = self.pick_claims(&file, &work);
        if taken.is_empty() {
            return Ok(());
        }

        let view = FileView::new(self.cx, &work, &texts, &|claim| taken.contains(&claim))?;
        if let Some(dependency) = view.dependency {
            let other = &work.claims[dependency.claim].author;
            self.inseparable.push(explain_dependency(
                self.cx,
                me,
                &file,
                other,
                dependency.kind,
            )?);
            return Ok(());
        }

        let part = Part::new(file, work, texts, view, taken)?;
        if part.changes_head() {
            self.selection.parts.push(part);
        }
        Ok(())
    }

    /// Returns the indexes of the agent's claims that the commit takes.
    fn pick_claims(&mut self, file: &RepoFile, work: &Work) -> Vec<usize> {
        let mut taken = Vec::new();
        let mut leaves_inferred = false;
        for (index, claim) in work.claims.iter().enumerate() {
            let author = &claim.author;
            if !author.includes(&self.request.agent.id) {
                continue;
            }

            let is_inferred_of_me_alone = author.only_agent().is_some();
            if author.is_announced()
                || self.request.named.is_some()
                || (self.options.takes_inferred && is_inferred_of_me_alone)
            {
                taken.push(index);
            } else {
                leaves_inferred = true;
            }
        }

        if leaves_inferred {
            self.selection.left_out.inferred.push(file.path.clone());
        }
        taken
    }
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
