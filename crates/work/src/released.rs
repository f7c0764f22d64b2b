//! Names that only programs written against an earlier release use.
#![expect(
    deprecated,
    clippy::fn_params_excessive_bools,
    reason = "the old signatures stay"
)]

use std::path::Path;

use anyhow::Result;
use maestro_core::{Agent, Checkout, Claim, CommitId, Context, RepoFile, Timestamp, Workspace};
pub use maestro_git::Git;
use maestro_git::{hooks, merge, refs, stash, status};
pub use maestro_hosts::{Change, Replacement};

use crate::workspaces::{CheckoutConflict, UnmergedWork};
pub use crate::workspaces::{
    Inventory, commit_work as commit_workspace, create as create_workspace,
    describe_authors as changers, find_at as workspace_at, in_scratch as in_scratch_workspace,
    inventory, path_for as workspace_path,
};
pub use crate::{
    BlamedLine as Blamed, CallEnd as Ending, ClaimStatus as Stance, DirtyFile as Dirty,
    Message as Letter, RestoreOutcome as Restoration, RestoredFile as Restored,
    TrackedFile as Tracked, scan_status as survey, sync_and_check_wait as freed,
};
use crate::{CommitRequest, FastForward, Holding, LostWorkPolicy, NextWrite, Protection, Pruned};

#[derive(Clone, Debug)]
pub struct Obstacle {
    pub holder: Agent,
    pub claim: Claim,
    pub stance: Stance,
    pub lines: Vec<String>,
}

#[derive(Debug)]
pub enum Passage {
    Locked(Box<Agent>, Timestamp),
    Claimed(Vec<Obstacle>),
}

#[derive(Clone, Debug)]
pub struct Owner {
    pub agent: Agent,
    pub minds: bool,
    pub inferred: bool,
}

pub struct Conflict {
    pub ours: RepoFile,
    pub theirs: RepoFile,
    pub lines: Vec<usize>,
    pub deed: &'static str,
    pub spots: Vec<usize>,
}

pub struct Committed {
    pub commit: String,
    pub files: Vec<String>,
    pub inferred: Vec<String>,
    pub remarks: String,
}

fn old_conflicts(conflicts: Vec<CheckoutConflict>) -> Vec<Conflict> {
    let convert = |new: CheckoutConflict| Conflict {
        ours: new.ours,
        theirs: new.theirs,
        lines: new.lines,
        deed: new.their_change.as_str(),
        spots: new.base_positions,
    };
    conflicts.into_iter().map(convert).collect()
}

impl Tracked<'_> {
    #[deprecated = "use `sync_with_disk`"]
    pub fn reconcile(&mut self) -> Result<()> {
        crate::sync_with_disk(self)
    }

    #[deprecated = "use `expect_write`"]
    pub fn expect_output(&mut self, output: bool) {
        self.expect_write(if output {
            NextWrite::ProgramOutput
        } else {
            NextWrite::Edit
        });
    }

    #[deprecated = "use `notify`"]
    pub fn tell(&mut self, agent: maestro_core::AgentId, text: String) {
        self.notify(agent, text);
    }

    #[deprecated = "use `check_change`"]
    pub fn passage(
        &mut self,
        me: &Agent,
        change: &Change,
        result: Option<&[u8]>,
    ) -> Result<Passage> {
        let claims = match crate::check_change(self, me, change, result)? {
            Protection::Locked { holder, since } => return Ok(Passage::Locked(holder, since)),
            Protection::Claimed(claims) => claims,
        };
        let obstacles = claims.into_iter().map(|new| Obstacle {
            holder: new.holder,
            claim: new.claim,
            stance: new.status,
            lines: new.lines,
        });
        Ok(Passage::Claimed(obstacles.collect()))
    }

    #[deprecated = "use `workspaces::conflicts_of_change`"]
    pub fn conflicts(&self, result: Option<&[u8]>) -> Result<Vec<Conflict>> {
        crate::workspaces::conflicts_of_change(self, result).map(old_conflicts)
    }
}

impl Dirty {
    #[deprecated = "use `other_authors`"]
    pub fn others(&self, cx: &Context, me: &Agent) -> Result<Vec<Owner>> {
        let owners = self.other_authors(cx, me)?.into_iter().map(|new| Owner {
            agent: new.agent,
            minds: new.is_protected,
            inferred: new.is_inferred,
        });
        Ok(owners.collect())
    }
}

#[deprecated = "use `workspaces::conflicts`"]
pub fn all_conflicts(cx: &Context) -> Result<Vec<Conflict>> {
    crate::workspaces::conflicts(cx).map(old_conflicts)
}

#[deprecated = "use `commit_own_lines`"]
pub fn commit(cx: &Context, request: &CommitRequest) -> Result<Committed> {
    let new = crate::commit_own_lines(cx, request, &crate::CommitOptions::default())?;
    Ok(Committed {
        commit: new.commit.into(),
        files: new.files,
        inferred: new.left_out.inferred,
        remarks: new.hook_output,
    })
}

#[deprecated = "use `fast_forward_checkout`"]
pub fn fast_forward(cx: &Context, from: &str, to: &str) -> Result<Option<Vec<String>>> {
    match crate::fast_forward_checkout(cx, &CommitId::new(from), &CommitId::new(to))? {
        FastForward::Done { not_updated } => Ok(Some(not_updated)),
        FastForward::HeadMoved => Ok(None),
    }
}

#[deprecated = "use `sync_holdings`, on a dry context if nothing is to be saved"]
pub fn holdings(cx: &Context) -> Result<Vec<Holding>> {
    crate::sync_holdings(&cx.to_dry()?)
}

#[deprecated = "use `prune_store`"]
pub fn prune(cx: &Context, lost: bool) -> Result<Pruned> {
    crate::prune_store(
        cx,
        if lost {
            LostWorkPolicy::GiveUp
        } else {
            LostWorkPolicy::Keep
        },
    )
}

// Not marked deprecated: whoever imports the module of this name would be warned.
pub fn workspaces(cx: &Context) -> Result<Vec<Workspace>> {
    crate::workspaces::list(cx)
}

#[deprecated = "use `workspaces::remove`"]
pub fn remove_workspace(
    cx: &Context,
    name: &str,
    force: bool,
    tear_down: impl FnOnce(&Checkout) -> Result<()>,
) -> Result<Option<String>> {
    let unmerged = if force {
        UnmergedWork::KeepOnBranch
    } else {
        UnmergedWork::Refuse
    };
    Ok(crate::workspaces::remove(cx, name, unmerged, tear_down)?.branch)
}

#[deprecated = "use the functions of `maestro_git`"]
#[derive(Clone, Copy)]
pub struct Repository<'a>(pub &'a Checkout);

impl Repository<'_> {
    pub fn git<const N: usize>(self, args: [&str; N]) -> Git {
        Git::new(&self.0.root, args)
    }

    pub fn is_set(self, setting: &str) -> Result<bool> {
        Ok(maestro_git::config::flag(self.0, setting)? == Some(true))
    }

    pub fn stashes(self) -> Result<Vec<String>> {
        Ok(stash::list(self.0)?.into_iter().map(String::from).collect())
    }

    pub fn has_applied(self, stash: &str) -> Result<bool> {
        stash::is_applied(self.0, &CommitId::new(stash))
    }

    pub fn stranded(
        self,
        branch: Option<&str>,
        to: Option<&str>,
        gone: &[String],
    ) -> Result<usize> {
        refs::count_stranded(
            self.0,
            &refs::BranchChange {
                branch,
                to,
                also_deleted: gone,
            },
        )
    }

    pub fn has_unpushed(self) -> Result<bool> {
        refs::has_unpushed(self.0)
    }

    pub fn is_main_branch(self, remote: &str, branch: &str) -> Result<bool> {
        refs::is_main_branch(self.0, remote, branch)
    }

    pub fn ensure_not_midway(self) -> Result<()> {
        merge::ensure_no_operation_in_progress(self.0)
    }

    pub fn merge(self, branch: &str, message: &str) -> Result<Vec<String>> {
        merge::merge(self.0, branch, message)
    }

    pub fn stashing_hook(self) -> Result<Option<&'static str>> {
        hooks::stashing_tool(self.0)
    }

    pub fn files(
        self,
        folder: &Path,
        pathspecs: &[String],
        untracked: bool,
    ) -> Result<Vec<String>> {
        let files = if untracked {
            status::Files::TrackedAndUntracked
        } else {
            status::Files::Tracked
        };
        status::list_files(folder, pathspecs, files)
    }

    pub fn differing(
        self,
        folder: &Path,
        source: &str,
        pathspecs: &[String],
    ) -> Result<Vec<String>> {
        status::differing_from(folder, source, pathspecs)
    }
}
