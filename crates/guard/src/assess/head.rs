//! Where HEAD will be when a later command of the same line runs.

use std::collections::HashMap;
use std::path::PathBuf;

use anyhow::Result;
use maestro_core::{Checkout, CommitId};
use maestro_git::refs;
use maestro_shell::{Analysis, Effect, GitCall, GitOp, Step};

use super::is_pattern;

/// These put HEAD where it cannot be foreseen.
const INTEGRATES: [&str; 3] = ["am", "cherry-pick", "merge"];
/// These may leave the unpushed commits on top, as they are or as copies.
const CATCHES_UP: [&str; 3] = ["pull", "rebase", "sync"];
const COMMITS_OR_RESETS: [&str; 3] = ["commit", "revert", "reset"];

/// The HEAD of each checkout that the line has acted on, by its root.
#[derive(Default)]
pub(super) struct ForeseenHeads {
    by_root: HashMap<PathBuf, ForeseenHead>,
    /// The index of the current step.
    step: usize,
}

impl ForeseenHeads {
    /// Forgets the commits that may have failed, if the step runs git even then.
    pub(super) fn begin_step(&mut self, analysis: &Analysis, step: usize) {
        self.step = step;
        for head in self.by_root.values_mut() {
            if head.is_own_commit() && GitCall::of(&analysis.steps[step]).is_some() {
                let conditions = &analysis.conditions;
                head.own_commits
                    .retain(|commit| conditions.has_succeeded(*commit, step));
            }
        }
    }

    pub(super) fn of(&self, checkout: &Checkout) -> ForeseenHead {
        self.by_root
            .get(&checkout.root)
            .cloned()
            .unwrap_or_default()
    }

    pub(super) fn note_switch(&mut self, checkout: &Checkout, target: &str) {
        let head = self.by_root.entry(checkout.root.clone()).or_default();
        head.switched_to = Some(target.to_owned());
    }

    /// Takes in a step that has been assessed.
    pub(super) fn follow(&mut self, step: &Step) {
        let call = GitCall::of(step);
        let (subcommand, folder) = match (&call, &step.words[..], &step.folder) {
            (Some(call), ..) => (call.subcommand.as_str(), &call.folder),
            (None, [program, subcommand, ..], Some(folder)) if program == "maestro" => {
                (subcommand.as_str(), folder)
            }
            _ => return,
        };

        // Most commands only read, and are spared the search for their checkout.
        let may_move_head = !step.effects.is_empty()
            || [INTEGRATES, CATCHES_UP, COMMITS_OR_RESETS]
                .as_flattened()
                .contains(&subcommand);
        if may_move_head && let Some(checkout) = Checkout::around(folder) {
            let head = self.by_root.entry(checkout.root).or_default();
            head.follow(self.step, step, subcommand, call.as_ref());
        }
    }
}

#[derive(Clone, Default)]
pub(super) struct ForeseenHead {
    pub(super) switched_to: Option<String>,
    /// The revision that it has moved to, in terms of today's HEAD.
    base: Option<String>,
    /// The steps by which the caller has made commits on top of that.
    own_commits: Vec<usize>,
    certainty: Certainty,
}

#[derive(Clone, Copy, Default, PartialEq)]
enum Certainty {
    #[default]
    Known,
    /// After a pull, all that is known is that the unpushed commits may still be on top.
    CaughtUp,
    Unknown,
}

impl ForeseenHead {
    pub(super) fn is_unknown(&self) -> bool {
        self.certainty != Certainty::Known
    }

    pub(super) fn is_own_commit(&self) -> bool {
        !self.own_commits.is_empty()
    }

    /// Finds the commit that a revision will stand for, or the one below the caller's new commits.
    pub(super) fn resolve(&self, checkout: &Checkout, revision: &str) -> Result<Option<CommitId>> {
        let can_be_foreseen = match self.certainty {
            Certainty::Known => true,
            Certainty::CaughtUp => steps_below_head(revision).is_some(),
            Certainty::Unknown => false,
        };
        if !can_be_foreseen {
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
        format!("{base}~{}", steps.saturating_sub(self.own_commits.len()))
    }

    fn move_to(&mut self, revision: &str) {
        self.base = Some(self.translate(revision));
        let dropped = steps_below_head(revision).unwrap_or(usize::MAX);
        self.own_commits
            .truncate(self.own_commits.len().saturating_sub(dropped));
    }

    fn follow(&mut self, index: usize, step: &Step, subcommand: &str, call: Option<&GitCall>) {
        let has_option = |names: &str| call.is_some_and(|call| call.args.has(names));
        let commits_nothing = has_option("dry-run")
            || (matches!(subcommand, "cherry-pick" | "revert") && has_option("n no-commit"));
        if commits_nothing {
            return;
        }

        if INTEGRATES.contains(&subcommand) {
            self.certainty = Certainty::Unknown;
        } else if CATCHES_UP.contains(&subcommand) {
            let is_plain = !has_option("continue abort skip quit i interactive onto");
            self.certainty = if is_plain && self.certainty != Certainty::Unknown {
                Certainty::CaughtUp
            } else {
                Certainty::Unknown
            };
        } else if subcommand == "commit" || subcommand == "revert" {
            // An amend leaves as many commits as there were.
            if !step.words.iter().any(|word| word == "--amend") {
                self.own_commits.push(index);
            }
        } else if let Some(call) = call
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
pub(crate) fn steps_below_head(revision: &str) -> Option<usize> {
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
    let [word] = &call.args.operands[..] else {
        return None;
    };
    let is_path =
        call.args.has_only_paths() || is_pattern(call, word) || call.folder.join(word).exists();

    if is_path || word == "HEAD" || call.args.has("p patch") {
        None
    } else {
        Some(word)
    }
}
