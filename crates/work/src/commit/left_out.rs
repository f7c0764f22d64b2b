//! The agent's work that a commit does not take, so that none is left out in silence.

use maestro_core::text;

const MAX_FILES_SHOWN: usize = 20;

/// Paths from the checkout's root, by the reason why they are not in the commit.
#[derive(Default)]
pub struct LeftOut {
    /// It is only inferred that the changes are the agent's.
    pub(crate) inferred: Vec<String>,
    /// They were named, and only others have changed them.
    pub(super) foreign: Vec<String>,
    /// They were committed to a branch that has been deleted since.
    pub(super) on_deleted_branch: Vec<String>,
    /// They were named, and the agent has committed them to another branch of its own.
    pub(super) on_other_branch: Vec<String>,
    /// The agent has removed lines that another has committed to the agent's branch.
    pub(super) not_adopted: Vec<String>,
    /// A companion has committed lines in them to a branch of its own.
    pub(super) on_companions_branch: Vec<String>,
    pub(super) ignored: Vec<String>,
    /// They have untracked data in bulk, whose author is not known.
    pub(super) bulk: Vec<String>,
    /// They are marked skip-worktree or assume-unchanged.
    pub(super) unwatched: Vec<String>,
    pub(super) in_submodules: Vec<String>,
    /// They are submodules at another commit, which may not be the agent's doing.
    pub(super) moved_submodules: Vec<String>,
    /// Some of the agent's lines have disappeared from them since its last commit.
    pub(super) lost: Vec<String>,
    /// Their authorship was lost with a damaged version.
    pub(super) unattributed: Vec<String>,
    /// Others have changed the agent's lines there since, and the commit has the earlier state.
    pub(super) superseded: Vec<String>,
}

impl LeftOut {
    /// Each list of files, with its reason and its remedy.
    fn reasons(&self) -> [(&Vec<String>, &'static str, &'static str); 13] {
        [
            (
                &self.inferred,
                "it is only inferred that they are yours",
                "To commit them, name the files.",
            ),
            (
                &self.foreign,
                "they are not yours",
                "`maestro blame PATH` says whose, and `--with AUTHOR` takes them along.",
            ),
            (
                &self.on_deleted_branch,
                "they were committed to a branch that is gone",
                "A new branch of its name takes them again, and `maestro discard` drops them.",
            ),
            (
                &self.on_other_branch,
                "you have committed them to another branch",
                "To have them here too, run `maestro discard PATH && git show BRANCH:PATH > \
                 PATH`, and commit.",
            ),
            (
                &self.not_adopted,
                "they remove lines that another agent has committed to your branch",
                "If that agent has gone, run `maestro adopt AGENT`, and commit again.",
            ),
            (
                &self.on_companions_branch,
                "their author has committed lines there to a branch of its own",
                "To build on those, wait for that branch to be merged.",
            ),
            (
                &self.ignored,
                "git ignores them",
                "To commit them, use `git add -f` and `git commit`.",
            ),
            (
                &self.bulk,
                "there is too much untracked data to know whose it is",
                "If it is yours and belongs in git, use `git add` and `git commit`.",
            ),
            (
                &self.unwatched,
                "they are marked skip-worktree or assume-unchanged",
                "`git update-index --no-skip-worktree` or `--no-assume-unchanged` clears the mark.",
            ),
            (
                &self.in_submodules,
                "they are in a submodule",
                "Run `maestro commit` there.",
            ),
            (
                &self.moved_submodules,
                "it is not known that you mean to move the submodule",
                "To commit where it is now, name it.",
            ),
            (
                &self.lost,
                "they have disappeared from the working tree",
                "`maestro restore --last` brings them back.",
            ),
            (
                &self.unattributed,
                "damage in the store has hidden whose they are",
                "Check them with `git diff`, and commit any of yours with git.",
            ),
        ]
    }

    /// One sentence for each reason, with its files and its remedy.
    pub fn describe(&self) -> Vec<String> {
        let mut sentences = Vec::new();
        for (paths, reason, remedy) in self.reasons() {
            if !paths.is_empty() {
                sentences.push(format!(
                    "Left out, because {reason}: changes in {}. {remedy}",
                    text::list(paths, MAX_FILES_SHOWN)
                ));
            }
        }
        if !self.superseded.is_empty() {
            let files = text::list(&self.superseded, MAX_FILES_SHOWN);
            sentences.push(format!(
                "Your lines in {files} are as you left them. \
                 Somebody has changed or removed some since: `git diff` shows how."
            ));
        }
        sentences
    }
}
