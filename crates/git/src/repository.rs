//! A checkout as git sees it: its branches, stashes, hooks, index and merges.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use anyhow::Result;
use maestro_core::{Checkout, IoContext, fs};

use crate::Git;
use crate::tracking::settle::TreeEntry;

pub(crate) type TreeChange = (String, Option<TreeEntry>, Option<TreeEntry>);

/// A checkout, as something to ask git about.
#[derive(Clone, Copy)]
pub struct Repository<'a>(pub &'a Checkout);

impl Repository<'_> {
    pub fn git<const N: usize>(self, args: [&str; N]) -> Git {
        Git::new(&self.0.root, args)
    }

    pub fn is_set(self, setting: &str) -> Result<bool> {
        Ok(self.git(["config", "--bool", setting]).answer()?.as_deref() == Some("true"))
    }

    /// The stash's commits, the newest first.
    pub fn stashes(self) -> Result<Vec<String>> {
        let listed = self
            .git(["stash", "list", "--format=%H"])
            .answer()?
            .unwrap_or_default();
        Ok(listed.lines().map(str::to_owned).collect())
    }

    /// Whether the working tree already has every change in a stash entry.
    pub fn has_applied(self, stash: &str) -> Result<bool> {
        let patch = self
            .git([
                "stash",
                "show",
                "-p",
                "-u",
                "--binary",
                "--no-color",
                "--no-ext-diff",
                stash,
            ])
            .bytes()?;
        Ok(patch.is_empty()
            || self
                .git(["apply", "--reverse", "--check"])
                .input(patch)
                .succeeds()?)
    }

    /// How many commits no ref would reach once `branch` (or HEAD) has moved to `to` and the
    /// branches in `gone` are deleted. Commits whose changes were merged in another form do not count.
    pub fn stranded(
        self,
        branch: Option<&str>,
        to: Option<&str>,
        gone: &[String],
    ) -> Result<usize> {
        let root = &self.0.root;
        let Some(tip) = Git::commit(
            root,
            &branch.map_or("HEAD".to_owned(), |name| format!("refs/heads/{name}")),
        )?
        else {
            return Ok(0);
        };
        let target = to.map(|to| Git::commit(root, to)).transpose()?;
        if target == Some(None) || target.as_ref() == Some(&Some(tip.clone())) {
            return Ok(0);
        }
        let own = branch.map(str::to_owned).or_else(|| self.0.branch());
        let excluded = own
            .iter()
            .chain(gone)
            .map(|name| format!("--exclude={name}"));
        let listing = self
            .git(["rev-list", "--count", &tip, "--not"])
            .args(excluded);
        let count = listing
            .args(["--branches", "--remotes", "--tags"])
            .args(target.flatten())
            .text()?
            .parse()?;
        Ok(if count > 0 && to.is_none() && self.has_changes_of(&tip)? {
            0
        } else {
            count
        })
    }

    /// Whether merging `commit` would change nothing, as after a squash.
    pub(crate) fn has_changes_of(self, commit: &str) -> Result<bool> {
        let merged = self
            .git(["merge-tree", "--write-tree", "HEAD", commit])
            .answer()?;
        Ok(merged.is_some() && merged == self.git(["rev-parse", "HEAD^{tree}"]).answer()?)
    }

    /// Whether it holds commits or stashes that no remote has.
    pub fn has_unpushed(self) -> Result<bool> {
        Ok(!self
            .git([
                "rev-list",
                "-n1",
                "--exclude=refs/tags/*",
                "--all",
                "--not",
                "--remotes",
            ])
            .text()?
            .is_empty())
    }

    pub fn is_main_branch(self, remote: &str, branch: &str) -> Result<bool> {
        if ["main", "master", "trunk"].contains(&branch) {
            return Ok(true);
        }
        let default = self
            .git(["symbolic-ref", "-q", &format!("refs/remotes/{remote}/HEAD")])
            .answer()?;
        Ok(default == Some(format!("refs/remotes/{remote}/{branch}")))
    }

    pub(crate) fn ignores(self, path: &str) -> Result<bool> {
        self.git(["check-ignore", "-q", "--", &format!("./{path}")])
            .succeeds()
    }

    /// A git command that makes a commit, also for a user who has told git no name.
    fn committing<const N: usize>(self, args: [&str; N]) -> Result<Git> {
        let has_name = self.git(["var", "GIT_COMMITTER_IDENT"]).succeeds()?;
        let stand_in = [
            "-c",
            "user.name=Maestro",
            "-c",
            "user.email=maestro@localhost",
        ];
        Ok(
            Git::new(&self.0.root, stand_in.iter().filter(|_| !has_name))
                .args(args)
                .untimed(),
        )
    }

    pub(crate) fn unmerged(self) -> Result<Vec<String>> {
        self.git(["diff", "--name-only", "--diff-filter=U", "-z"])
            .fields()
    }

    /// The index's entries for these files; for all, without any.
    pub(crate) fn staged(self, paths: &[&str]) -> Result<HashMap<String, TreeEntry>> {
        let entry = |line: &String| {
            let (facts, path) = line.split_once('\t')?;
            let mut facts = facts.split(' ');
            Some((
                path.to_owned(),
                TreeEntry::of(facts.next()?, facts.next()?)?,
            ))
        };
        Ok(self
            .git(["ls-files", "-sz"])
            .paths(paths)
            .fields()?
            .iter()
            .filter_map(entry)
            .collect())
    }

    pub fn ensure_not_midway(self) -> Result<()> {
        anyhow::ensure!(
            !self.0.is_midway(),
            "a merge, rebase or the like is in progress; finish it with git, or abort it"
        );
        Ok(())
    }

    /// Merges a branch into a checkout of our own, and returns the files that conflict.
    pub fn merge(self, branch: &str, message: &str) -> Result<Vec<String>> {
        let merge = [
            "-c",
            "core.hooksPath=/dev/null",
            "-c",
            "rerere.enabled=false",
            "merge",
            "-q",
            "--ff",
            "--no-edit",
            "-m",
            message,
            branch,
        ];
        let Err(error) = self.committing(merge)?.bytes() else {
            return Ok(Vec::new());
        };
        let files = self.unmerged()?;
        if files.is_empty() {
            Err(error)
        } else {
            Ok(files)
        }
    }

    /// Commits all that is in a checkout of our own, but for `except`. No hook or signing key may keep
    /// work from being saved.
    pub(crate) fn commit_all(self, message: &str, except: &[String]) -> Result<()> {
        self.git(["add", "-A"]).untimed().bytes()?;
        if !except.is_empty() {
            self.git([
                "--literal-pathspecs",
                "reset",
                "-q",
                "--pathspec-file-nul",
                "--pathspec-from-file=-",
            ])
            .input(except.join("\0"))
            .bytes()?;
        }
        if self.0.is_midway() || !self.git(["diff", "--cached", "--quiet"]).succeeds()? {
            let commit = || {
                self.committing([
                    "-c",
                    "core.hooksPath=/dev/null",
                    "commit",
                    "-q",
                    "-m",
                    message,
                ])
            };
            commit()?
                .bytes()
                .or_else(|_| commit()?.args(["--no-gpg-sign"]).bytes())?;
        }
        Ok(())
    }

    /// The files that differ between two commits, each as it is in the first and in the second.
    pub(crate) fn changes(self, from: Option<&str>, to: &str) -> Result<Vec<TreeChange>> {
        let fields = self
            .git([
                "diff-tree",
                "-r",
                "-z",
                "--root",
                "--no-commit-id",
                "--no-renames",
            ])
            .args(from)
            .args([to])
            .fields()?;
        let change = |[facts, path]: &[String; 2]| match facts
            .trim_start_matches(':')
            .split(' ')
            .collect::<Vec<_>>()[..]
        {
            [old_mode, new_mode, old, new, _] => Some((
                path.clone(),
                TreeEntry::of(old_mode, old),
                TreeEntry::of(new_mode, new),
            )),
            _ => None,
        };
        Ok(fields.as_chunks().0.iter().filter_map(change).collect())
    }

    /// Links this checkout's ignored files, such as dependencies, into another, and lists them.
    pub(crate) fn lend_ignored(self, other: &Path) -> Result<Vec<String>> {
        let mut links = Vec::new();
        for name in self
            .git(["ls-files", "-zoi", "--exclude-standard", "--directory"])
            .fields()?
        {
            let name = name.trim_end_matches('/');
            let link = other.join(name);
            if link.parent().is_some_and(Path::is_dir) && link.symlink_metadata().is_err() {
                std::os::unix::fs::symlink(self.0.root.join(name), &link).at("link", &link)?;
                links.push(name.to_owned());
            }
        }
        Ok(links)
    }

    pub(crate) fn hooks_dir(self) -> Result<PathBuf> {
        Ok(self
            .git(["rev-parse", "--path-format=absolute", "--git-path", "hooks"])
            .text()?
            .into())
    }

    /// The tool in the pre-commit hook that puts unstaged changes away while it runs, if any.
    pub fn stashing_hook(self) -> Result<Option<&'static str>> {
        const SIGNS: [(&str, &str); 5] = [
            ("pre_commit", "pre-commit"),
            ("pre-commit run", "pre-commit"),
            ("prek", "prek"),
            ("lint-staged", "lint-staged"),
            ("git stash", "git stash"),
        ];
        let hook = self.hooks_dir()?.join("pre-commit");
        if !fs::is_executable(&hook) {
            return Ok(None);
        }
        // Husky's hook only calls the project's own script.
        let read = |path: &Path| {
            String::from_utf8_lossy(&std::fs::read(path).unwrap_or_default()).into_owned()
        };
        let text = read(&hook) + &read(&self.0.root.join(".husky/pre-commit"));
        let code = || {
            text.lines()
                .filter(|line| !line.trim_start().starts_with('#'))
        };
        Ok(SIGNS
            .iter()
            .find(|(sign, _)| code().any(|line| line.contains(sign)))
            .map(|(_, tool)| *tool))
    }

    /// The files that `pathspecs` name from `folder`: tracked ones, and with `untracked` all that are not ignored.
    pub fn files(
        self,
        folder: &Path,
        pathspecs: &[String],
        untracked: bool,
    ) -> Result<Vec<String>> {
        let listing = Git::new(
            folder,
            [
                "ls-files",
                "-z",
                "--full-name",
                "--exclude-standard",
                if untracked { "-co" } else { "-c" },
            ],
        );
        listing.args(["--"]).args(pathspecs).fields()
    }

    /// The files among `pathspecs` that differ from `source`; none if there is no such commit.
    pub fn differing(
        self,
        folder: &Path,
        source: &str,
        pathspecs: &[String],
    ) -> Result<Vec<String>> {
        let Some(commit) = Git::commit(folder, source)? else {
            return Ok(Vec::new());
        };
        Git::new(
            folder,
            [
                "diff",
                "--name-only",
                "--no-renames",
                "--no-relative",
                "-z",
                &commit,
                "--",
            ],
        )
        .args(pathspecs)
        .fields()
    }
}
