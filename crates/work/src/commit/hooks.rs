//! The repository's git hooks, run in a scratch checkout that holds nobody else's lines. In the real
//! one, a hook that stashes would hide those lines, and one that stages would commit them.

use std::path::{Path, PathBuf};

use anyhow::{Result, bail};
use maestro_core::{Agent, Author, Context, Digest, Error, IoContext, fs, text};

use crate::merge::{Apart, merge};
use crate::tracking::content::Content;
use crate::tracking::settle::{checked_out, tree_entry};
use crate::tracking::tracked::Tracked;
use crate::{Git, Repository};

pub(super) struct Hooks<'a> {
    cx: &'a Context,
    folder: PathBuf,
    names: Vec<&'static str>,
    /// Kept between commits, so that only what differs is written.
    root: PathBuf,
    git_dir: PathBuf,
}

impl<'a> Hooks<'a> {
    /// `None` if there are none to run. Without `verify`, those that `git commit -n` skips are left out.
    pub(super) fn find(cx: &'a Context, verify: bool) -> Result<Option<Self>> {
        let folder = Repository(&cx.checkout).hooks_dir()?;
        let mut names = vec!["prepare-commit-msg", "post-commit"];
        names.extend(["pre-commit", "commit-msg"].iter().filter(|_| verify));
        names.retain(|name| fs::is_executable(&folder.join(name)));
        if names.is_empty() {
            return Ok(None);
        }
        let name = Digest::of(cx.checkout.root.as_os_str().as_encoded_bytes());
        let scratch = cx
            .env
            .state_dir()
            .ok_or(Error::NoHome)?
            .join("scratch")
            .join(name.as_str());
        Ok(Some(Self {
            cx,
            folder,
            names,
            root: scratch.join("tree"),
            git_dir: scratch.join("git"),
        }))
    }

    fn git(&self, args: &[&str]) -> Git {
        Git::new(&self.root, args).untimed()
    }

    /// Makes the scratch checkout hold `tree`, staged, and returns the links to ignored files in it.
    fn prepare(&self, tree: &str) -> Result<Vec<String>> {
        let checkout = &self.cx.checkout;
        let head = checkout.branch().map_or_else(
            || crate::tracking::settle::head(checkout),
            |branch| Ok(format!("ref: refs/heads/{branch}")),
        )?;
        let line = |path: &Path, text: String| {
            fs::write_atomically(path, format!("{text}\n").as_bytes(), fs::PRIVATE)
        };
        line(
            &self.git_dir.join("commondir"),
            checkout
                .common_dir()
                .unwrap_or(&checkout.root)
                .display()
                .to_string(),
        )?;
        line(&self.git_dir.join("HEAD"), head)?;
        line(
            &self.root.join(".git"),
            format!("gitdir: {}", self.git_dir.display()),
        )?;
        fs::remove_optional(&self.git_dir.join("index.lock"))?;
        self.git(&["clean", "-ffdxq"]).bytes()?;
        self.git(&["read-tree", "--reset", "-u", tree]).bytes()?;
        Repository(checkout).lend_ignored(&self.root)
    }

    fn run(&self, name: &str, args: &[&str], remarks: &mut String) -> Result<bool> {
        if !self.names.contains(&name) {
            return Ok(true);
        }
        let setting = format!("core.hooksPath={}", self.folder.display());
        let git = self
            .git(&["-c", &setting, "hook", "run", name, "--"])
            .args(args);
        let output = git
            .env("GIT_INDEX_FILE", self.git_dir.join("index"))
            .env("GIT_EDITOR", ":")
            .output()?;
        remarks.extend([&output.stdout, &output.stderr].map(|said| String::from_utf8_lossy(said)));
        Ok(output.success())
    }

    /// The tree and the message as the hooks leave them.
    pub(super) fn before(
        &self,
        agent: &Agent,
        tree: &str,
        message: &str,
        remarks: &mut String,
    ) -> Result<(String, String)> {
        let links = self.prepare(tree)?;
        let file = self.git_dir.join("COMMIT_EDITMSG");
        fs::write_atomically(&file, format!("{message}\n").as_bytes(), fs::PRIVATE)?;
        let path = file.to_string_lossy();
        for (name, args) in [
            ("pre-commit", &[][..]),
            ("prepare-commit-msg", &[&path, "message"]),
            ("commit-msg", &[&path]),
        ] {
            let passed = self.run(name, args, remarks)?;
            if name == "pre-commit" {
                // A link is no folder, so the pattern that ignores the folder may not have kept it out.
                self.git(&["update-index", "-z", "--force-remove", "--stdin"])
                    .input(links.join("\0"))
                    .bytes()?;
                self.bring_back_fixes(agent, tree, remarks)?;
            }
            if !passed {
                bail!(
                    "the {name} hook refused, so nothing was committed:\n{}",
                    remarks.trim()
                );
            }
        }
        let message = std::fs::read(&file).at("read", &file)?;
        Ok((
            self.git(&["write-tree"]).text()?,
            String::from_utf8_lossy(&message).into_owned(),
        ))
    }

    fn bring_back_fixes(&self, agent: &Agent, tree: &str, remarks: &mut String) -> Result<()> {
        for path in self
            .git(&[
                "diff",
                "--name-only",
                "--no-renames",
                "--ignore-submodules",
                "-z",
                tree,
            ])
            .fields()?
        {
            let (file, copy) = (self.cx.checkout.file(&path), self.root.join(&path));
            let fixed = Content::at(&copy, u64::MAX)?;
            let given = tree_entry(&file, tree)?
                .map(|entry| checked_out(&file, &entry, fixed.as_ref()))
                .transpose()?;
            let plan = |tracked: &mut Tracked| match (&given, &tracked.content, &fixed) {
                (given, now, _)
                    if given.as_ref().map(|given| &given.bytes)
                        == now.as_ref().map(|now| &now.bytes) =>
                {
                    Ok(Some(fixed.clone()))
                }
                (Some(given), Some(now), Some(fixed)) => {
                    match merge(&given.bytes, &now.bytes, &fixed.bytes, Apart::NoOverlap) {
                        Ok(text) => Ok(Some(Some(Content::new(text, now.blob.mode)))),
                        Err(clash) => {
                            bail!("lines {} hold other changes", text::ranges(&clash.lines))
                        }
                    }
                }
                _ => bail!("it holds other changes"),
            };
            remarks.push_str(&match Tracked::rewrite(
                self.cx,
                &file,
                &Author::Agent(agent.id.clone()),
                plan,
                |_| (),
            ) {
                Ok(()) => format!("The hook's fix to {path} is in the working tree.\n"),
                Err(error) => {
                    format!("The hook's fix to {path} is not in the working tree: {error:#}.\n")
                }
            });
        }
        Ok(())
    }

    pub(super) fn after(&self, remarks: &mut String) -> Result<()> {
        self.run("post-commit", &[], remarks).map(drop)
    }
}
