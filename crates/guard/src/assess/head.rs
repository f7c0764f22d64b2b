//! Where HEAD will be when a later command of the same line runs.

use anyhow::Result;
use maestro_core::{Checkout, CommitId};
use maestro_git::refs;
use maestro_shell::{Effect, GitCall, GitOp, Step};

/// After one of these, it cannot be foreseen.
const INTEGRATES: [&str; 6] = ["am", "cherry-pick", "merge", "pull", "rebase", "sync"];

#[derive(Default)]
pub(super) struct ForeseenHead {
    /// The revision that it has moved to, in terms of today's HEAD.
    base: Option<String>,
    /// How many commits the caller has made on top of that.
    own_commits: usize,
    is_unknown: bool,
}

impl ForeseenHead {
    pub(super) fn is_unknown(&self) -> bool {
        self.is_unknown
    }

    pub(super) fn is_own_commit(&self) -> bool {
        self.own_commits > 0
    }

    /// Finds the commit that a revision will stand for, or the one below the caller's new commits.
    pub(super) fn resolve(&self, checkout: &Checkout, revision: &str) -> Result<Option<CommitId>> {
        if self.is_unknown {
            return Ok(None);
        }
        refs::resolve_user_input(&checkout.root, &self.translate(revision))
    }

    /// Rewrites a revision that counts from HEAD, so that it names the same commit today.
    pub(super) fn translate(&self, revision: &str) -> String {
        let Some(steps) = steps_below_head(revision) else {
            return revision.to_owned();
        };
        let base = self.base.as_deref().unwrap_or("HEAD");
        format!("{base}~{}", steps.saturating_sub(self.own_commits))
    }

    fn move_to(&mut self, revision: &str) {
        self.base = Some(self.translate(revision));
        self.own_commits =
            steps_below_head(revision).map_or(0, |steps| self.own_commits.saturating_sub(steps));
    }

    /// Takes in a step that has been assessed.
    pub(super) fn follow(&mut self, step: &Step) {
        let call = GitCall::of(step);
        let subcommand = match (&call, &step.words[..]) {
            (Some(call), _) => &call.subcommand,
            (None, [program, subcommand, ..]) if program == "maestro" => subcommand,
            _ => return,
        };

        let commits_nothing = call.as_ref().is_some_and(|call| {
            call.args.has("dry-run")
                || (matches!(subcommand.as_str(), "cherry-pick" | "revert")
                    && call.args.has("n no-commit"))
        });
        if commits_nothing {
            return;
        }

        if INTEGRATES.contains(&subcommand.as_str()) {
            self.is_unknown = true;
        } else if subcommand == "commit" || subcommand == "revert" {
            if step.words.iter().any(|word| word == "--amend") {
                self.move_to("HEAD~1");
            }
            self.own_commits += 1;
        } else if let Some(call) = &call
            && subcommand == "reset"
            && let Some(revision) = revision_of_reset(call)
        {
            self.move_to(revision);
        }

        for effect in &step.effects {
            if let Effect::Git(
                _,
                GitOp::Switch {
                    target,
                    at_head: false,
                },
            ) = effect
            {
                self.move_to(target);
            }
        }
    }
}

/// Reads the 2 in `HEAD~2` or `HEAD^^`.
fn steps_below_head(revision: &str) -> Option<usize> {
    let suffix = revision
        .strip_prefix("HEAD")
        .or(revision.strip_prefix('@'))?;
    if suffix.chars().all(|c| c == '^' || c == '~') {
        return Some(suffix.len());
    }
    suffix.strip_prefix('~')?.parse().ok()
}

/// The revision to which `git reset` moves the branch.
pub(crate) fn revision_of_reset(call: &GitCall) -> Option<&str> {
    match &call.args.operands[..] {
        [word]
            if word != "HEAD" && !call.folder.join(word).exists() && !call.args.has("p patch") =>
        {
            Some(word)
        }
        _ => None,
    }
}
