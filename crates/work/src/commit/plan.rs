//! What a commit changes, and which commit it follows.

use anyhow::{Result, bail};
use maestro_core::{Context, Digest, OwnBranch};
use maestro_git::{TreeEntry, TreeId, refs};

use super::draft::ensure_may_amend;
use super::parts::Part;
use super::request::{CommitOptions, CommitRequest};
use super::selection::{Selection, is_named, select};
use crate::tracking::committed::write_entry;
use crate::view::branches;
use crate::view::placement::{Placement, build_tree, place};

pub(super) struct Plan {
    pub(super) selection: Selection,
    pub(super) own_branch: OwnBranch,
    pub(super) placement: Placement,
    /// What the commit holds at each path that it changes. `None` removes the file.
    pub(super) entries: Vec<(String, Option<TreeEntry>)>,
}

impl Plan {
    /// Selects what to commit, and fails if that makes no commit. `None` if HEAD has moved
    /// meanwhile.
    pub(super) fn new(
        cx: &Context,
        request: &CommitRequest,
        options: &CommitOptions,
    ) -> Result<Option<Self>> {
        let Some(selection) = select(cx, request, options, refs::head(&cx.checkout)?)? else {
            return Ok(None);
        };

        let own_branch = branches::load(cx, request.agent)?;
        let files = selection.parts.iter().map(Part::to_own_file).collect();
        let placement = place(cx, &own_branch, selection.head.as_ref(), files, |file| {
            is_named(request, file)
        })?;

        let mut entries = Vec::new();
        for (file, content) in &placement.changes {
            // Most files are committed as they were selected, and are in git already.
            let entry = match selection
                .parts
                .iter()
                .find(|part| part.file == *file && part.content == *content)
            {
                Some(part) => part.entry.clone(),
                None => content
                    .as_ref()
                    .map(|content| write_entry(file, content))
                    .transpose()?,
            };
            entries.push((file.path.clone(), entry));
        }
        entries.extend(selection.removals.iter().map(|path| (path.clone(), None)));

        if options.amends {
            ensure_may_amend(cx, request.agent, placement.parent.as_ref())?;
        } else if entries.is_empty() && !options.allows_empty {
            // The branch may have had these very lines from somebody else.
            if !placement.committed.is_empty() {
                let mut record = own_branch.clone();
                record.committed.extend(placement.committed);
                branches::save(cx, &record)?;
            }

            let mut lines = vec![format!(
                "{} has no uncommitted lines here",
                request.agent.name
            )];
            lines.extend(selection.left_out.describe());
            bail!("{}", lines.join("\n"));
        }
        Ok(Some(Self {
            selection,
            own_branch,
            placement,
            entries,
        }))
    }

    /// The caller holds the checkout's lease.
    pub(super) fn build_tree(&self, cx: &Context) -> Result<TreeId> {
        let checkout_digest = Digest::of(cx.checkout.checkout_id().as_str().as_bytes());
        let scratch_index = cx
            .store
            .dir()
            .join(format!("index-{}", checkout_digest.short()));
        build_tree(
            cx,
            self.placement.parent.as_ref(),
            &self.entries,
            &scratch_index,
        )
    }
}
