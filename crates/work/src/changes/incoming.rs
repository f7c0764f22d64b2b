//! Merges what new commits do to a file into its uncommitted work.
//!
//! The commits may hold some of that very work, as when an agent's branch has been merged.

use anyhow::Result;
use maestro_core::{
    AgentId, Author, CommitId, CommittedChange, Context, OwnBranch, RepoFile, SyncedHead,
    Timestamp, Work,
};
use maestro_git::{TreeChange, branches, history, refs};
use maestro_lines::{Editor, Neighbours, added_lines, split_lines};

use super::removers::{self, Arrival};
use crate::tracking::claims;
use crate::tracking::committed::version_of_entry;
use crate::tracking::content::{
    Content, Transplanted, blob_of, bytes_of, git_mode, is_same_content, transplant_content,
};
use crate::tracking::journal::changes_since;
use crate::tracking::texts::Texts;
use crate::view::file::FileView;
use crate::view::lost_lines;
use crate::view::own_branch::{apply, apply_all, load_all};

/// A file before and after the commits. `None` is "no such file".
pub(super) struct Incoming {
    file: RepoFile,
    old: Option<Content>,
    new: Option<Content>,
    /// The lines of agents' branches that the commits settle.
    pub(super) parts: Vec<BranchPart>,
}

/// What one agent has committed to one branch in the file.
pub(super) struct BranchPart {
    pub(super) agent: AgentId,
    pub(super) branch: String,
    /// When the first of them were committed.
    since: Timestamp,
    /// The old file with these lines.
    content: Option<Content>,
    /// The commits have other lines in their place. They are safe on the branch, so they give way.
    pub(super) gives_way: bool,
}

/// Whether a commit has all of a branch's work, also after a squash or others' changes to it.
pub(super) fn is_merged(cx: &Context, branch: &str, commit: &CommitId) -> Result<bool> {
    let checkout = &cx.checkout;
    let tip = match (
        refs::branch_tip(&checkout.root, branch)?,
        branches::pushed_tip(checkout, branch)?,
    ) {
        (Some(local), Some(pushed)) if !history::contains(checkout, &pushed, &local)? => local,
        (_, Some(tip)) | (Some(tip), None) => tip,
        (None, None) => return Ok(false),
    };
    history::has_changes_of(checkout, commit, &tip)
}

impl Incoming {
    pub(super) fn read(
        cx: &Context,
        file: &RepoFile,
        change: &TreeChange,
        texts: &Texts,
        merged_branches: &[String],
    ) -> Result<Self> {
        let mut incoming = Self {
            file: file.clone(),
            old: version_of_entry(cx, file, change.old.as_ref(), texts.now.as_ref())?,
            new: version_of_entry(cx, file, change.new.as_ref(), texts.now.as_ref())?,
            parts: Vec::new(),
        };

        for record in load_all(cx)? {
            let mut parts = incoming.settled_parts(cx, &record, file, merged_branches)?;
            // Lines that have left the working tree simply come in with the commits.
            if !parts.is_empty() && lost_lines::are_lost(cx, &record, file)? {
                incoming.clear_lines(&mut parts);
            }
            incoming.parts.extend(parts);
        }
        Ok(incoming)
    }

    /// Finds those of one agent's branches whose lines in the file the commits settle.
    fn settled_parts(
        &self,
        cx: &Context,
        record: &OwnBranch,
        file: &RepoFile,
        merged_branches: &[String],
    ) -> Result<Vec<BranchPart>> {
        let mut branches: Vec<&String> = Vec::new();
        for change in record.changes_to(&file.path) {
            if !branches.contains(&&change.branch) {
                branches.push(&change.branch);
            }
        }

        let mut parts: Vec<BranchPart> = Vec::new();
        for branch in branches {
            let mut changes: Vec<&CommittedChange> = record.changes_to(&file.path).collect();
            changes.retain(|change| change.branch == *branch);

            // A branch that is stacked on another may change that one's lines.
            let is_stacked = apply(cx, changes[0], self.old.as_ref())?.is_err();
            let start = match parts.last() {
                Some(below) if is_stacked => below.content.clone(),
                _ => self.old.clone(),
            };
            let is_merged = merged_branches.contains(branch);
            if is_stacked && !is_merged && apply(cx, changes[0], start.as_ref())?.is_err() {
                continue;
            }

            let since = changes[0].time;
            let content = apply_all(cx, changes, start.as_ref())?;
            let gives_way =
                match transplant_content(start.as_ref(), content.as_ref(), self.new.as_ref()) {
                    // The commits have these very lines.
                    Ok(both) if is_same_content(both.as_ref(), self.new.as_ref()) => false,
                    // The branch was merged without them.
                    Ok(_) if is_merged => true,
                    // The commits have nothing to do with them.
                    Ok(_) => continue,
                    // The commits have other lines in their place.
                    Err(_) if is_merged || self.replaces_all(start.as_ref(), content.as_ref()) => {
                        true
                    }
                    // Others may be using the rest of them, so this is a conflict like any other.
                    Err(_) => continue,
                };

            // This part has the lines of the one below it too.
            if is_stacked && let Some(below) = parts.last_mut() {
                self.clear_lines(std::slice::from_mut(below));
            }
            parts.push(BranchPart {
                agent: record.agent.clone(),
                branch: branch.clone(),
                since,
                content,
                gives_way,
            });
        }
        Ok(parts)
    }

    /// Whether the commits have each change from `start` to `part`, or another in its place.
    fn replaces_all(&self, start: Option<&Content>, part: Option<&Content>) -> bool {
        let Some(part) = part else {
            return false;
        };
        let Some(new) = &self.new else {
            return false;
        };
        let Some(start) = start else {
            return true;
        };
        match maestro_lines::merge(&start.bytes, &new.bytes, &part.bytes, Neighbours::Conflict) {
            Ok(merged) => merged == new.bytes,
            Err(conflict) => conflict.partial == new.bytes,
        }
    }

    /// Leaves parts settled, with no lines to take care of.
    fn clear_lines(&self, parts: &mut [BranchPart]) {
        for part in parts {
            part.content.clone_from(&self.old);
            part.gives_way = false;
        }
    }

    /// Makes in the new file the changes that `part` makes in the old one.
    fn with_part(&self, part: Option<&Content>) -> Transplanted {
        transplant_content(self.old.as_ref(), part, self.new.as_ref())
    }

    /// Takes the lines that give way out of the work, as their own agent's change.
    pub(super) fn clear_the_way(
        &self,
        work: &mut Work,
        texts: &mut Texts,
    ) -> Result<(), Vec<usize>> {
        for part in self.parts.iter().filter(|part| part.gives_way) {
            let without =
                transplant_content(part.content.as_ref(), texts.now.as_ref(), self.old.as_ref())?;
            edit(work, texts, &Author::Agent(part.agent.clone()), without);
        }
        Ok(())
    }

    /// Returns the file with both the commits' change and its work.
    pub(super) fn merge_into(
        &self,
        cx: &Context,
        work: &Work,
        texts: &Texts,
    ) -> Result<Transplanted> {
        let arriving = self.parts.iter().filter(|part| !part.gives_way);
        let mut shared_parts: Vec<Option<Content>> =
            arriving.map(|part| part.content.clone()).collect();
        for claim in 0..work.claims.len() {
            let view = FileView::new(cx, work, texts, &|other| other == claim)?;
            let arrives = self
                .with_part(view.content.as_ref())
                .is_ok_and(|both| is_same_content(both.as_ref(), self.new.as_ref()));
            if view.dependency.is_none() && arrives {
                shared_parts.push(view.content);
            }
        }

        let mut common = self.old.clone();
        for part in shared_parts {
            if let Ok(with_part) =
                transplant_content(self.old.as_ref(), part.as_ref(), common.as_ref())
            {
                common = with_part;
            }
        }
        Ok(transplant_content(
            common.as_ref(),
            texts.now.as_ref(),
            self.new.as_ref(),
        ))
    }

    /// Returns the work of the `merged` file, if a branch's lines are among the commits.
    pub(super) fn work_after(
        &self,
        cx: &Context,
        mut work: Work,
        mut texts: Texts,
        merged: Option<Content>,
        head: SyncedHead,
    ) -> Result<Option<Work>> {
        if self.parts.is_empty() {
            return Ok(None);
        }
        if let Some(content) = &self.new {
            content.save(&cx.store)?;
        }

        edit(&mut work, &mut texts, &Author::Outside, merged);
        let outside = claims::find_or_add(&mut work, &Author::Outside, Timestamp::now());
        let old_lines = split_lines(bytes_of(self.old.as_ref()));
        let new_lines = split_lines(bytes_of(self.new.as_ref()));
        let mut weave =
            texts
                .weave
                .rebase(&texts.base_lines(), &new_lines, &texts.now_lines(), outside);

        for part in self.parts.iter().filter(|part| !part.gives_way) {
            let part_lines = split_lines(bytes_of(part.content.as_ref()));
            let arrival = Arrival {
                agent: &part.agent,
                base: &new_lines,
                is_from_branch: added_lines(&new_lines, &old_lines, &part_lines),
            };
            let changes = changes_since(cx, &self.file, part.since)?;
            removers::assign(cx, &changes, &arrival, &mut work, &mut weave);

            if let Some(author) = removers::last_to_reshape(&changes) {
                work.shape = Some(claims::find_or_add(&mut work, author, Timestamp::now()));
            }
        }
        work.shape.get_or_insert(outside);

        work.base = blob_of(self.new.as_ref());
        if git_mode(work.base.as_ref()) == git_mode(work.now.as_ref()) {
            work.shape = None;
        }
        work.set_weave(&weave);
        work.set_synced_head(Some(head));
        claims::compact(&mut work);
        Ok(Some(work))
    }
}

/// Makes a change in a copy of a file's work, and not on disk.
fn edit(work: &mut Work, texts: &mut Texts, author: &Author, content: Option<Content>) {
    let editor = Editor::announced(claims::find_or_add(work, author, Timestamp::now()));
    let new_lines = split_lines(bytes_of(content.as_ref()));
    texts.weave = texts
        .weave
        .edit(&texts.base_lines(), &texts.now_lines(), &new_lines, editor)
        .weave;

    work.now = blob_of(content.as_ref());
    texts.now = content;
}
