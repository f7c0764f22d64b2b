//! What a commit changes, and which commit it follows.

use anyhow::{Result, bail};
use maestro_core::{Context, OwnBranch};
use maestro_git::{Batch, TreeEntry, TreeId, refs};
use std::collections::HashMap;

use super::branch_lines::note_branch_lines;
use super::companions::leave_out_branch_lines;
use super::draft::ensure_may_amend;
use super::parts::Part;
use super::request::{CommitOptions, CommitRequest};
use super::selection::{Selection, is_named, select};
use super::submodules;
use crate::changes::scratch_index;
use crate::tracking::committed::write_optional_entry;
use crate::view::own_branch;
use crate::view::placement::{Placement, build_tree, place};

pub(super) struct Plan {
    pub(super) selection: Selection,
    pub(super) own_branch: OwnBranch,
    pub(super) placement: Placement,
    /// What the commit holds at each path that it changes. `None` removes the file.
    pub(super) entries: Vec<(String, Option<TreeEntry>)>,
}

impl Plan {
    /// Selects what to commit, and fails if that makes no commit. Lines that the agent's branch has
    /// already are then recorded as committed. `None` if HEAD has moved meanwhile.
    pub(super) fn new(
        cx: &Context,
        request: &CommitRequest,
        options: &CommitOptions,
    ) -> Result<Option<Self>> {
        let _batch = Batch::begin();
        let Some(mut selection) = select(cx, request, options, refs::head(&cx.checkout)?)? else {
            return Ok(None);
        };

        let mut own_branch = own_branch::load(cx, request.agent)?;
        leave_out_branch_lines(cx, request.agent, &options.companions, &mut selection)?;
        note_branch_lines(cx, request, &own_branch, &mut selection.left_out)?;

        let files = selection.parts.iter().map(Part::to_own_file).collect();
        let placement = place(cx, &own_branch, selection.head.as_ref(), files, |file| {
            is_named(request, file)
        })?;

        let parts: HashMap<&str, &Part> = selection
            .parts
            .iter()
            .map(|part| (part.file.path.as_str(), part))
            .collect();
        let mut entries = Vec::new();
        for (file, content) in &placement.changes {
            // Most files are committed as they were selected, and are in git already.
            let entry = match parts.get(file.path.as_str()) {
                Some(part) if part.content == *content => part.entry.clone(),
                _ => write_optional_entry(file, content.as_ref())?,
            };
            entries.push((file.path.clone(), entry));
        }
        let is_left_out = |path: &String| !entries.iter().any(|(changed, _)| changed == path);
        selection.left_out.on_other_branch.retain(is_left_out);
        entries.extend(selection.removals.iter().map(|path| (path.clone(), None)));

        let moved = submodules::select(cx, request, &placement)?;
        entries.extend(moved.taken);
        selection.left_out.moved_submodules = moved.left_out;

        if options.amends {
            ensure_may_amend(cx, request.agent, placement.parent.as_ref())?;
        } else if entries.is_empty() && !options.allows_empty {
            // The branch has these changes already, as after a reviewer's. Later ones start there.
            if !placement.committed.is_empty() {
                for change in placement.committed {
                    own_branch.add(change);
                }
                own_branch::save(cx, &own_branch)?;
                bail!(
                    "your branch has these lines already, so no commit is needed; go on from them"
                );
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
        build_tree(
            cx,
            self.placement.parent.as_ref(),
            &self.entries,
            &scratch_index(cx),
        )
    }
}
