//! Copies that a line makes of what it then throws away.

use std::path::PathBuf;

use anyhow::Result;
use maestro_core::{Checkout, CommitId};
use maestro_git::refs;
use maestro_shell::{Effect, GitCall, Step};
use maestro_work::DirtyFile;

use super::head::ForeseenHeads;

#[derive(Default)]
pub(super) struct Backups {
    /// The revisions at which new branches and tags start, each with its checkout.
    revisions: Vec<(Checkout, String)>,
    /// The folders that have been copied whole.
    folders: Vec<PathBuf>,
    /// The checkouts whose `git diff` has been saved to a file.
    unstaged_diffs: Vec<Checkout>,
    /// Those whose `git diff HEAD` has.
    whole_diffs: Vec<Checkout>,
}

impl Backups {
    /// Takes in a step that has been assessed.
    pub(super) fn follow(&mut self, step: &Step, heads: &ForeseenHeads) {
        for effect in &step.effects {
            if let Effect::CopyTree(from, to) = effect
                && !to.starts_with(from)
                && step.words.first().is_some_and(|program| program != "mv")
            {
                self.folders.push(from.clone());
            }
        }

        let Some(GitCall {
            subcommand,
            args,
            folder,
            ..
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
                if operands.is_empty() {
                    self.unstaged_diffs.extend(Checkout::around(&folder));
                } else if operands == ["HEAD"] {
                    self.whole_diffs.extend(Checkout::around(&folder));
                }
                return;
            }
            ("branch" | "tag", [_]) if args.has_only("f force q quiet") => "HEAD",
            ("branch" | "tag", [_, start]) if args.has_only("f force q quiet") => start,
            ("checkout" | "switch", []) if args.has("b c create") => "HEAD",
            _ => return,
        };
        let Some(checkout) = Checkout::around(&folder) else {
            return;
        };
        let head = heads.of(&checkout);
        if !head.is_unknown() {
            self.revisions.push((checkout, head.translate(start)));
        }
    }

    pub(super) fn has_commit(&self, checkout: &Checkout, commit: &CommitId) -> Result<bool> {
        for (place, revision) in &self.revisions {
            if place.common_dir() == checkout.common_dir()
                && refs::resolve_user_input(&place.root, revision)?.as_ref() == Some(commit)
            {
                return Ok(true);
            }
        }
        Ok(false)
    }

    pub(super) fn has_file(&self, dirty: &DirtyFile) -> bool {
        let checkout = &dirty.file.checkout;
        let is_in_diff = self.whole_diffs.contains(checkout)
            || (self.unstaged_diffs.contains(checkout) && !dirty.staged);
        let path = dirty.file.absolute();
        (is_in_diff && !dirty.untracked)
            || self.folders.iter().any(|folder| path.starts_with(folder))
    }
}
