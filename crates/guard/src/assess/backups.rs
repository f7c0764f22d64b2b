//! Copies that a line makes of what it then throws away.

use std::path::PathBuf;

use anyhow::Result;
use maestro_core::{Checkout, CommitId};
use maestro_git::refs;
use maestro_shell::{Effect, GitCall, Step};
use maestro_work::DirtyFile;

use super::head::ForeseenHead;

#[derive(Default)]
pub(super) struct Backups {
    /// The revisions at which new branches and tags start.
    revisions: Vec<String>,
    /// The folders that have been copied whole.
    folders: Vec<PathBuf>,
    /// `git diff` has been saved to a file.
    has_unstaged_diff: bool,
    /// `git diff HEAD` has.
    has_whole_diff: bool,
}

impl Backups {
    /// Takes in a step that has been assessed.
    pub(super) fn follow(&mut self, step: &Step, head: &ForeseenHead) {
        for effect in &step.effects {
            if let Effect::CopyTree(from, to) = effect
                && !to.starts_with(from)
                && step.words.first().is_some_and(|program| program != "mv")
            {
                self.folders.push(from.clone());
            }
        }

        let Some(GitCall {
            subcommand, args, ..
        }) = GitCall::of(step)
        else {
            return;
        };
        let is_saved = step
            .effects
            .iter()
            .any(|effect| matches!(effect, Effect::Write(..)));
        let start = match (subcommand.as_str(), &args.operands[..]) {
            ("diff", operands) if is_saved && args.has_only("binary no-color no-ext-diff") => {
                self.has_unstaged_diff |= operands.is_empty();
                self.has_whole_diff |= operands == ["HEAD"];
                return;
            }
            ("branch" | "tag", [_]) if args.has_only("f force q quiet") => "HEAD",
            ("branch" | "tag", [_, start]) if args.has_only("f force q quiet") => start,
            ("checkout" | "switch", []) if args.has("b c create") => "HEAD",
            _ => return,
        };
        if !head.is_unknown() {
            self.revisions.push(head.translate(start));
        }
    }

    pub(super) fn has_commit(&self, checkout: &Checkout, commit: &CommitId) -> Result<bool> {
        for revision in &self.revisions {
            if refs::resolve_user_input(&checkout.root, revision)?.as_ref() == Some(commit) {
                return Ok(true);
            }
        }
        Ok(false)
    }

    pub(super) fn has_file(&self, dirty: &DirtyFile) -> bool {
        let is_in_diff = self.has_whole_diff || (self.has_unstaged_diff && !dirty.staged);
        let path = dirty.file.absolute();
        (is_in_diff && !dirty.untracked)
            || self.folders.iter().any(|folder| path.starts_with(folder))
    }
}
