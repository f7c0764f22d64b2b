//! Merges what new commits do to a file into its uncommitted work.
//!
//! The commits may hold some of that very work, as when an agent's branch has been merged.

use anyhow::Result;
use maestro_core::{AgentId, Author, Context, OwnBranch, RepoFile, SyncedHead, Timestamp, Work};
use maestro_git::TreeChange;
use maestro_lines::{Editor, split_lines};

use crate::tracking::claims;
use crate::tracking::committed::read_optional_entry;
use crate::tracking::content::{
    Content, Transplanted, blob_of, bytes_of, git_mode, is_same_content, transplant_content,
};
use crate::tracking::texts::Texts;
use crate::view::branches::with_committed_lines;
use crate::view::file::FileView;

/// A file before and after the commits. `None` is "no such file".
pub(super) struct Incoming {
    old: Option<Content>,
    new: Option<Content>,
    /// For each agent whose branch has been merged, the old file with its lines of that branch.
    merged_branches: Vec<(AgentId, Option<Content>)>,
}

impl Incoming {
    pub(super) fn read(
        cx: &Context,
        file: &RepoFile,
        change: &TreeChange,
        texts: &Texts,
    ) -> Result<Self> {
        let mut incoming = Self {
            old: read_optional_entry(file, change.old.as_ref(), texts.now.as_ref())?,
            new: read_optional_entry(file, change.new.as_ref(), texts.now.as_ref())?,
            merged_branches: Vec::new(),
        };

        for record in cx.store.load_all::<OwnBranch>()? {
            if record.checkout == file.checkout.checkout_id()
                && let Some(committed) = record.committed.get(&file.path)
                && let Ok(part) = with_committed_lines(cx, committed, incoming.old.as_ref())?
                && incoming.includes(part.as_ref())
            {
                incoming.merged_branches.push((record.agent, part));
            }
        }
        Ok(incoming)
    }

    /// Whether the commits have all the changes that `part` makes in the old file.
    fn includes(&self, part: Option<&Content>) -> bool {
        let with_part = transplant_content(self.old.as_ref(), part, self.new.as_ref());
        with_part.is_ok_and(|content| is_same_content(content.as_ref(), self.new.as_ref()))
    }

    /// Returns the file with both the commits' change and its work, or else the lines that
    /// conflict.
    pub(super) fn merge_into(
        &self,
        cx: &Context,
        work: &Work,
        texts: &Texts,
    ) -> Result<Transplanted> {
        let mut shared_parts: Vec<Option<Content>> = self
            .merged_branches
            .iter()
            .map(|(_, part)| part.clone())
            .collect();
        for claim in 0..work.claims.len() {
            let view = FileView::new(cx, work, texts, &|other| other == claim)?;
            if view.dependency.is_none() && self.includes(view.content.as_ref()) {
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

    /// Returns the work of the `merged` file, if a branch is among the commits.
    ///
    /// Where its agent has changed those lines since, only we know whose removal that is.
    pub(super) fn work_after(
        &self,
        cx: &Context,
        work: &Work,
        texts: Texts,
        merged: Option<Content>,
        head: SyncedHead,
    ) -> Result<Option<Work>> {
        if self.merged_branches.is_empty() {
            return Ok(None);
        }
        if let Some(content) = &self.new {
            content.save(&cx.store)?;
        }

        let mut work = work.clone();
        let outside = claims::find_or_add(&mut work, &Author::Outside, Timestamp::now());
        let merged_lines = split_lines(bytes_of(merged.as_ref()));
        let weave = texts
            .weave
            .edit(
                &texts.base_lines(),
                &texts.now_lines(),
                &merged_lines,
                Editor::announced(outside),
            )
            .weave;

        let new_lines = split_lines(bytes_of(self.new.as_ref()));
        let mut weave = weave.rebase(&texts.base_lines(), &new_lines, &merged_lines, outside);

        for (agent, part) in &self.merged_branches {
            let claim =
                claims::find_or_add(&mut work, &Author::Agent(agent.clone()), Timestamp::now());
            weave.assign_removals(
                claim,
                &new_lines,
                &split_lines(bytes_of(self.old.as_ref())),
                &split_lines(bytes_of(part.as_ref())),
            );
            work.shape.get_or_insert(claim);
        }

        work.base = blob_of(self.new.as_ref());
        work.now = blob_of(merged.as_ref());
        if git_mode(work.base.as_ref()) == git_mode(work.now.as_ref()) {
            work.shape = None;
        }
        work.set_weave(&weave);
        work.set_synced_head(Some(head));
        claims::compact(&mut work);
        Ok(Some(work))
    }
}
