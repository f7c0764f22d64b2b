//! Which lines of which files a commit takes.

use std::collections::BTreeSet;

use anyhow::{Result, bail};
use maestro_core::{
    Agent, AgentId, Author, Claim, CommitId, Context, Entry, EntryKind, FileRecord, RepoFile,
    Sweeps, Timestamp, Work,
};
use maestro_git::index;

use super::advice::explain_dependency;
use super::left_out::LeftOut;
use super::parts::Part;
use super::request::{CommitOptions, CommitRequest};
use crate::agents::removals::own_removals;
use crate::tracking::change::record_call;
use crate::tracking::file::{AUTHORSHIP_RESET, TrackedFile};
use crate::tracking::locks::active_lock;
use crate::tracking::records::find_records;
use crate::tracking::sync;
use crate::tracking::texts::Texts;
use crate::view::file::FileView;
use crate::view::lost_lines::was_taken_from;
use crate::view::own_branch;

pub(super) struct Selection {
    /// The commit that the selection is on top of.
    pub(super) head: Option<CommitId>,
    pub(super) parts: Vec<Part>,
    /// The files that the agent has taken out of the index only.
    pub(super) removals: Vec<String>,
    pub(super) left_out: LeftOut,
}

/// Works out the agent's part of each file, on top of `head`. `None` if HEAD has moved meanwhile.
pub(super) fn select(
    cx: &Context,
    request: &CommitRequest,
    options: &CommitOptions,
    head: Option<CommitId>,
) -> Result<Option<Selection>> {
    let me = &request.agent.id;
    let is_own_commit = |entry: &Entry| {
        entry.event == EntryKind::Commit && entry.agent.as_ref() == request.agent.known_id()
    };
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

    selector.note_damage()?;

    let is_candidate = |record: &FileRecord| {
        has_wanted_claim(request, options, &record.work)
            || record.has_lost(me)
            || record.is_locked_by(me)
    };
    for (file, _) in find_records(cx, is_candidate)? {
        let is_here = file.checkout == cx.checkout || is_in_submodule(cx, &file);
        if !is_here || !is_named(request, &file) {
            continue;
        }

        let (record, texts) = sync_file(cx, &file, me)?;
        if file.checkout == cx.checkout
            && !record.work.is_synced_with(selector.selection.head.as_ref())
        {
            return Ok(None);
        }
        if let Some(texts) = texts {
            selector.add_file(file.clone(), record.work.clone(), texts)?;
        }
        selector.note_losses(&file, &record)?;
    }

    selector.note_foreign_files()?;
    selector.note_bulk()?;

    if !selector.inseparable.is_empty() {
        bail!(
            "nothing was committed, because some lines cannot be separated:\n{}\n\
             To commit the rest, name those files.",
            selector.inseparable.join("\n")
        );
    }
    Ok(Some(selector.selection))
}

fn sync_file(cx: &Context, file: &RepoFile, me: &AgentId) -> Result<(FileRecord, Option<Texts>)> {
    TrackedFile::update(cx, file, |tracked| {
        // As in `sed -i ... && ./commit.sh`, the call that runs us may have written the file.
        if active_lock(tracked)?.is_some_and(|lock| lock.holder.id == *me) {
            record_call(tracked, &Author::Agent(me.clone()))?;
        }
        sync(tracked)?;

        let texts = tracked.load_texts_or_reset()?;
        Ok((tracked.record.clone(), texts))
    })
}

/// The committer, and those whose lines it takes along.
fn authors<'a>(
    request: &'a CommitRequest,
    options: &'a CommitOptions,
) -> impl Iterator<Item = &'a Agent> {
    [request.agent].into_iter().chain(&options.companions)
}

fn has_wanted_claim(request: &CommitRequest, options: &CommitOptions, work: &Work) -> bool {
    authors(request, options)
        .any(|agent| work.claims.iter().any(|claim| agent.may_be(&claim.author)))
}

pub(super) fn is_named(request: &CommitRequest, file: &RepoFile) -> bool {
    match request.named {
        Some(matches_paths) => matches_paths(file),
        None => true,
    }
}

/// Whether the command names the file itself, and not a folder that holds it.
pub(super) fn is_named_itself(request: &CommitRequest, file: &RepoFile) -> bool {
    let folder = file.path.rsplit_once('/').map_or("", |(folder, _)| folder);
    match request.named {
        Some(matches_paths) => matches_paths(file) && !matches_paths(&file.checkout.file(folder)),
        None => false,
    }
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
    fn note_damage(&mut self) -> Result<()> {
        let checkout = Some(self.cx.checkout.checkout_id());
        let is_new_damage = |entry: &Entry| {
            entry.detail == AUTHORSHIP_RESET
                && entry.time > self.last_commit
                && entry.checkout() == checkout
        };
        let entries = self.cx.store.recent(is_new_damage)?;
        self.selection.left_out.unattributed =
            entries.into_iter().filter_map(|entry| entry.path).collect();
        Ok(())
    }

    fn note_bulk(&mut self) -> Result<()> {
        let checkout = &self.cx.checkout;
        let mut names = self
            .cx
            .store
            .load::<Sweeps>(checkout.checkout_id())?
            .unwrap_or_default()
            .unsaved;
        // With nothing to commit, what was named may be a file inside the bulk.
        if !self.selection.parts.is_empty() {
            names.retain(|name| is_named(self.request, &checkout.file(name.trim_end_matches('/'))));
        }
        self.selection.left_out.bulk = names;
        Ok(())
    }

    fn note_foreign_files(&mut self) -> Result<()> {
        if self.request.named.is_none() {
            return Ok(());
        }
        let is_foreign = |record: &FileRecord| {
            !record.work.claims.is_empty()
                && !has_wanted_claim(self.request, self.options, &record.work)
        };
        for (file, _) in find_records(self.cx, is_foreign)? {
            if file.checkout == self.cx.checkout && is_named_itself(self.request, &file) {
                self.selection.left_out.foreign.push(file.path);
            }
        }
        Ok(())
    }

    fn note_losses(&mut self, file: &RepoFile, record: &FileRecord) -> Result<()> {
        // Lines that were overwritten are in the commit all the same.
        if self.selection.left_out.superseded.contains(&file.path) {
            return Ok(());
        }

        let me = &self.request.agent.id;
        for lost in &record.lost {
            // An agent that removed its own work meant to.
            let was_taken = lost.by.only_agent() != Some(me) && was_taken_from(self.cx, lost, me)?;
            if was_taken && lost.time > self.last_commit {
                self.selection
                    .left_out
                    .lost
                    .push(file.name_from(&self.cx.checkout.root));
                break;
            }
        }
        Ok(())
    }

    fn add_file(&mut self, file: RepoFile, work: Work, texts: Texts) -> Result<()> {
        let me = self.request.agent;
        if !has_wanted_claim(self.request, self.options, &work)
            || self.selection.removals.contains(&file.path)
        {
            return Ok(());
        }

        if file.checkout != self.cx.checkout {
            let branch = own_branch::load_in(self.cx, &me.id, file.checkout.checkout_id())?;
            let last_commit = branch
                .changes_to(&file.path)
                .next_back()
                .map(|change| change.time);
            let is_new =
                |claim: &Claim| me.may_be(&claim.author) && Some(claim.touched) > last_commit;
            if !work.claims.iter().any(is_new) {
                return Ok(());
            }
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
            let is_own_recent_claim =
                |claim: &Claim| claim.author.includes(&me.id) && claim.touched > self.last_commit;
            if work.now.is_some() && work.claims.iter().any(is_own_recent_claim) {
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
            let remedy = explain_dependency(self.cx, me, &file, &work, &texts, dependency)?;
            self.inseparable.push(remedy);
            return Ok(());
        }

        let part = Part::new(file, work, texts, view, taken)?;
        if part.changes_head() {
            if part.is_superseded() {
                self.selection
                    .left_out
                    .superseded
                    .push(part.file.path.clone());
            }
            self.selection.parts.push(part);
        }
        Ok(())
    }

    /// Returns the indexes of the claims that the commit takes: the agent's and its companions'.
    fn pick_claims(&mut self, file: &RepoFile, work: &Work) -> Vec<usize> {
        let mut taken = Vec::new();
        let mut leaves_inferred = false;
        for (index, claim) in work.claims.iter().enumerate() {
            let author = &claim.author;
            if !authors(self.request, self.options).any(|agent| agent.may_be(author)) {
                continue;
            }

            let is_among_authors =
                |id: &AgentId| authors(self.request, self.options).any(|agent| agent.id == *id);
            let is_taken = if !author.is_inferred() {
                true
            } else if author.agents().iter().all(is_among_authors) {
                self.options.takes_inferred || self.request.named.is_some()
            } else {
                // It may be another's, so naming its folder is not enough.
                is_named_itself(self.request, file)
            };
            if is_taken {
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
