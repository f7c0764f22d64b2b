//! Runs the repository's git hooks in a scratch checkout that holds nobody else's lines.
//!
//! In the real checkout, a hook that stashes would hide those lines, and one that stages would
//! commit them.

use std::path::{Path, PathBuf};

use anyhow::{Result, bail};
use maestro_core::{Agent, Author, Context, Digest, Error, IoContext, fs, text};
use maestro_git::{Git, TreeId, index, refs, status, trees};
use maestro_lines::{Neighbours, merge};

use super::{CommitRequest, Draft};
use crate::tracking::committed::read_optional_entry;
use crate::tracking::content::Content;
use crate::tracking::file::TrackedFile;
use crate::tracking::rewrite::rewrite;

pub(super) struct GitHooks<'a> {
    cx: &'a Context,
    folder: PathBuf,
    /// The hooks that exist and are to run.
    names: Vec<&'static str>,
    /// Kept between commits, so that only what differs is written.
    scratch_root: PathBuf,
    scratch_git_dir: PathBuf,
}

impl<'a> GitHooks<'a> {
    /// Returns `None` if there is no hook to run.
    pub(super) fn find(cx: &'a Context, request: &CommitRequest) -> Result<Option<Self>> {
        let folder = maestro_git::hooks::folder(&cx.checkout)?;
        let mut names = vec!["prepare-commit-msg", "post-commit"];
        if request.runs_hooks {
            names.extend(["pre-commit", "commit-msg"]);
        }
        names.retain(|name| fs::is_executable(&folder.join(name)));
        if names.is_empty() {
            return Ok(None);
        }

        let state_dir = cx.env.state_dir().ok_or(Error::NoHome)?;
        let scratch = state_dir
            .join("scratch")
            .join(Digest::of_path(&cx.checkout.root).as_str());
        Ok(Some(Self {
            cx,
            folder,
            names,
            scratch_root: scratch.join("tree"),
            scratch_git_dir: scratch.join("git"),
        }))
    }

    /// Runs the hooks that may change or refuse a commit, and returns the draft as they leave it.
    pub(super) fn run_before_commit(
        &self,
        agent: &Agent,
        draft: &Draft,
        output: &mut String,
    ) -> Result<Draft> {
        self.check_out(&draft.tree)?;
        let links = self.link_ignored_files()?;
        let message_file = self.scratch_git_dir.join("COMMIT_EDITMSG");
        write_line(&message_file, &draft.message)?;

        let passed = self.run("pre-commit", &[], output)?;
        // A link is no folder, so the pattern that ignores the folder may not have kept it out.
        self.git(&["update-index", "-z", "--force-remove", "--stdin"])
            .input(links.join("\0"))
            .run()?;
        self.copy_fixes_back(agent, &draft.tree, output)?;
        if !passed {
            return Err(refusal("pre-commit", output));
        }

        let message_path = message_file.to_string_lossy();
        if !self.run("prepare-commit-msg", &[&message_path, "message"], output)? {
            return Err(refusal("prepare-commit-msg", output));
        }
        if !self.run("commit-msg", &[&message_path], output)? {
            return Err(refusal("commit-msg", output));
        }

        let message = std::fs::read(&message_file).at("read", &message_file)?;
        Ok(Draft {
            tree: index::write_tree(&self.scratch_root)?,
            message: String::from_utf8_lossy(&message).into_owned(),
        })
    }

    pub(super) fn run_after_commit(&self, output: &mut String) -> Result<()> {
        // As in git, this hook's exit code changes nothing.
        self.run("post-commit", &[], output)?;
        Ok(())
    }

    fn git(&self, args: &[&str]) -> Git {
        Git::new(&self.scratch_root, args).untimed()
    }

    /// Makes the scratch checkout hold `tree`, staged on top of the real HEAD.
    fn check_out(&self, tree: &TreeId) -> Result<()> {
        let checkout = &self.cx.checkout;
        let head = match checkout.branch() {
            Some(branch) => format!("ref: refs/heads/{branch}"),
            None => refs::head(checkout)?.map(String::from).unwrap_or_default(),
        };
        let common_dir = checkout.common_dir().unwrap_or(&checkout.root);

        let git_dir = &self.scratch_git_dir;
        write_line(&git_dir.join("commondir"), &common_dir.to_string_lossy())?;
        write_line(&git_dir.join("HEAD"), &head)?;
        write_line(
            &self.scratch_root.join(".git"),
            &format!("gitdir: {}", git_dir.display()),
        )?;
        // We hold the checkout's lease, so a lock here is one that a killed process left.
        fs::remove_optional(&git_dir.join("index.lock"))?;

        self.git(&["clean", "-ffdxq"]).run()?;
        self.git(&["read-tree", "--reset", "-u", tree.as_str()])
            .run()
    }

    /// Links the real checkout's ignored files, such as dependencies, and returns their names.
    fn link_ignored_files(&self) -> Result<Vec<String>> {
        let mut links = Vec::new();
        for name in status::list_ignored(&self.cx.checkout)? {
            let name = name.trim_end_matches('/');
            let link = self.scratch_root.join(name);
            if link.parent().is_some_and(Path::is_dir) && !fs::is_present(&link) {
                let target = self.cx.checkout.root.join(name);
                std::os::unix::fs::symlink(target, &link).at("link", &link)?;
                links.push(name.to_owned());
            }
        }
        Ok(links)
    }

    /// Runs a hook if it exists, adds what it prints to `output`, and returns whether it passed.
    fn run(&self, name: &str, args: &[&str], output: &mut String) -> Result<bool> {
        if !self.names.contains(&name) {
            return Ok(true);
        }

        let hooks_path = format!("core.hooksPath={}", self.folder.display());
        let result = self
            .git(&["-c", &hooks_path, "hook", "run", name, "--"])
            .args(args)
            .env("GIT_INDEX_FILE", self.scratch_git_dir.join("index"))
            .env("GIT_EDITOR", ":")
            .output()?;
        output.push_str(&String::from_utf8_lossy(&result.stdout));
        output.push_str(&String::from_utf8_lossy(&result.stderr));
        Ok(result.success())
    }

    /// Makes the changes that a hook made in the scratch checkout in the real one too.
    fn copy_fixes_back(&self, agent: &Agent, tree: &TreeId, output: &mut String) -> Result<()> {
        let author = Author::Agent(agent.id.clone());
        let diff = self.git(&[
            "diff",
            "--name-only",
            "--no-renames",
            "--ignore-submodules",
            "-z",
        ]);
        for path in diff.args([tree.as_str()]).fields()? {
            let file = self.cx.checkout.file(&path);
            let fixed = Content::read(&self.scratch_root.join(&path), u64::MAX)?;
            let entry = trees::entry_in_tree(&file, tree)?;
            let unfixed = read_optional_entry(&file, entry.as_ref(), fixed.as_ref())?;

            let plan = |tracked: &mut TrackedFile| {
                let content =
                    merge_fix(unfixed.as_ref(), fixed.as_ref(), tracked.content.as_ref())?;
                Ok((content, ()))
            };
            let line = match rewrite(self.cx, &file, &author, plan, |_, ()| {}) {
                Ok(()) => format!("The hook's fix to {path} is in the working tree.\n"),
                Err(error) => {
                    format!("The hook's fix to {path} is not in the working tree: {error:#}.\n")
                }
            };
            output.push_str(&line);
        }
        Ok(())
    }
}

fn write_line(path: &Path, text: &str) -> Result<()> {
    Ok(fs::write_atomically(
        path,
        format!("{text}\n").as_bytes(),
        fs::PRIVATE,
    )?)
}

fn refusal(hook: &str, output: &str) -> anyhow::Error {
    anyhow::anyhow!(
        "the {hook} hook refused, so nothing was committed:\n{}",
        output.trim()
    )
}

/// Returns the `current` file with the change from `unfixed` to `fixed` in it.
fn merge_fix(
    unfixed: Option<&Content>,
    fixed: Option<&Content>,
    current: Option<&Content>,
) -> Result<Option<Content>> {
    if unfixed.map(|content| &content.bytes) == current.map(|content| &content.bytes) {
        return Ok(fixed.cloned());
    }

    let (Some(unfixed), Some(fixed), Some(current)) = (unfixed, fixed, current) else {
        bail!("it holds other changes")
    };
    match merge(
        &unfixed.bytes,
        &current.bytes,
        &fixed.bytes,
        Neighbours::Merge,
    ) {
        Ok(bytes) => Ok(Some(Content::new(bytes, current.blob.mode))),
        Err(conflict) => bail!(
            "lines {} hold other changes",
            text::ranges(&conflict.our_lines)
        ),
    }
}
