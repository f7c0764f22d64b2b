//! A repository of its own that looks like another from the inside.
//!
//! It borrows the original's objects, and has copies of its refs and settings. So nothing that is
//! done in it reaches the original. A linked checkout would not do: git hands its hooks an
//! absolute `GIT_DIR`, and their own `git init` elsewhere then rewrites the shared settings.

use std::path::{Path, PathBuf};

use anyhow::{Context as _, Result};
use maestro_core::{Checkout, CommitId, Digest, fs};

use crate::command::Git;
use crate::config::{self, Setting};
use crate::refs;
use crate::trees::TreeId;

/// Settings that say where and how the original keeps its files, or that bring in other settings.
const SETTINGS_LEFT_OUT: [&str; 10] = [
    "core.bare",
    "core.worktree",
    "core.fsmonitor",
    "core.splitindex",
    "extensions.refstorage",
    "extensions.worktreeconfig",
    "extensions.relativeworktrees",
    "include.",
    "includeif.",
    "lfs.storage",
];

/// What a mirror's HEAD points to.
#[derive(Clone, Copy)]
pub enum Head<'a> {
    AsInOriginal,
    Branch(&'a str),
    Detached(&'a CommitId),
}

pub struct Mirror<'a> {
    original: &'a Checkout,
    root: PathBuf,
}

impl<'a> Mirror<'a> {
    /// The caller makes sure that no other process uses `root` meanwhile.
    pub fn new(original: &'a Checkout, root: PathBuf) -> Self {
        Self { original, root }
    }

    pub fn root(&self) -> &Path {
        &self.root
    }

    /// Makes the git directory afresh, but for its index. The files stay as they are.
    pub fn reset(&self, head: Head) -> Result<()> {
        self.reset_git_dir()?;
        self.copy_refs(head)
    }

    /// Stages a tree and checks it out. Only the files that differ are written, and of the others
    /// only the ignored ones stay.
    pub fn check_out(&self, tree: &str) -> Result<()> {
        self.git(&[
            "read-tree",
            "--reset",
            "-u",
            "--no-recurse-submodules",
            tree,
        ])
        .run()?;
        self.git(&["clean", "-ffdq"]).run()
    }

    /// Returns a value that changes with what is staged, and with the files that are not ignored.
    pub fn fingerprint(&self) -> Result<Digest> {
        // With the lock, git notes in the index which files it need not read again.
        let status = self
            .git(&[
                "status",
                "--porcelain=v2",
                "-z",
                "-unormal",
                "--no-renames",
                "--ignore-submodules=all",
            ])
            .env("GIT_OPTIONAL_LOCKS", "1")
            .bytes()?;
        Ok(Digest::of(&status))
    }

    fn git(&self, args: &[&str]) -> Git {
        // Were the git directory damaged, git would otherwise go on to a repository further up.
        // `GIT_DIR` misleads git-lfs when it looks into a local remote, so it is the second choice.
        let git = Git::new(&self.root, args).untimed();
        match std::env::join_paths(self.root.parent()) {
            Ok(ceiling) => git.env("GIT_CEILING_DIRECTORIES", ceiling),
            Err(_) => git.env("GIT_DIR", ".git"),
        }
    }

    fn write(&self, name: &str, text: &str) -> Result<()> {
        let path = self.root.join(".git").join(name);
        Ok(fs::write_atomically(&path, text.as_bytes(), fs::PRIVATE)?)
    }

    /// Throws away all of the git directory but the index, which tells what is checked out.
    fn reset_git_dir(&self) -> Result<()> {
        let git_dir = self.root.join(".git");
        if git_dir.is_file() {
            fs::remove_optional(&git_dir)?;
        }
        for path in fs::list(&git_dir)? {
            if path.is_dir() {
                fs::remove_folder(&path)?;
            } else if !path.ends_with("index") {
                fs::remove_optional(&path)?;
            }
        }

        let common_dir = self.original.common_dir().context("it is no repository")?;
        let own_dir = self.original.git_dir().unwrap_or(common_dir);
        let copies = [
            (common_dir, "shallow"),
            (common_dir, "info/exclude"),
            (common_dir, "info/attributes"),
            (own_dir, "info/sparse-checkout"),
        ];
        for (folder, name) in copies {
            if let Some(bytes) = fs::read_optional(&folder.join(name))? {
                fs::write_atomically(&git_dir.join(name), &bytes, fs::PRIVATE)?;
            }
        }

        fs::create_parent(&git_dir.join("refs/heads/any"))?;
        self.write("HEAD", "ref: refs/heads/main\n")?;
        self.write(
            "objects/info/alternates",
            &format!("{}\n", common_dir.join("objects").display()),
        )?;
        self.copy_settings(common_dir)
    }

    fn copy_settings(&self, common_dir: &Path) -> Result<()> {
        // The user's own settings can depend on the folder, through `includeIf`.
        let at_hand = config::list(&self.root)?;
        let mut settings = config::list(&self.original.root)?;
        settings.retain(|setting| {
            let is_left_out = SETTINGS_LEFT_OUT
                .iter()
                .any(|name| setting.key.starts_with(name));
            !is_left_out && (setting.is_of_repository || !at_hand.contains(setting))
        });

        for setting in &mut settings {
            if let Some(value) = &mut setting.value {
                *value = self.relocate(&setting.key, value);
            }
        }

        settings.push(Setting::new("core.bare", "false"));
        let large_files = common_dir.join("lfs");
        if large_files.is_dir() {
            settings.push(Setting::new("lfs.storage", &large_files.to_string_lossy()));
        }
        self.write("config", &config::to_file(&settings))
    }

    /// Returns a setting's value such that a path in it means in the mirror what it meant outside.
    fn relocate(&self, key: &str, value: &str) -> String {
        let root = &self.original.root;
        let is_remote = key.starts_with("remote.") && key.ends_with("url");
        let path = match Path::new(value).strip_prefix(root) {
            Ok(inside) if key == "core.hookspath" => self.root.join(inside),
            _ if is_remote && value.starts_with('.') => root.join(value),
            _ => return value.to_owned(),
        };
        path.to_string_lossy().into_owned()
    }

    /// Gives the mirror the refs that the original has now.
    pub fn copy_refs(&self, head: Head) -> Result<()> {
        let listing = Git::new(
            &self.original.root,
            [
                "for-each-ref",
                "--format=%(objectname) %(refname) %(symref)",
            ],
        )
        .text()?;

        let mut packed_refs = String::new();
        for line in listing.lines() {
            match line.split_whitespace().collect::<Vec<_>>()[..] {
                [object, name] => packed_refs += &format!("{object} {name}\n"),
                [_, name, target] => self.write(name, &format!("ref: {target}\n"))?,
                _ => {}
            }
        }
        self.write("packed-refs", &packed_refs)?;

        let head = match head {
            Head::Branch(name) => format!("ref: refs/heads/{name}"),
            Head::Detached(commit) => commit.to_string(),
            Head::AsInOriginal => match refs::head_ref(self.original)? {
                Some(name) => format!("ref: {name}"),
                None => refs::head(self.original)?
                    .context("HEAD is no commit")?
                    .into(),
            },
        };
        self.write("HEAD", &format!("{head}\n"))
    }

    /// Has git ignore exactly these paths too.
    pub fn ignore(&self, paths: &[String]) -> Result<()> {
        let mut patterns = fs::read_text(&self.root.join(".git/info/exclude"))?.unwrap_or_default();
        for path in paths {
            patterns.push_str("\n/");
            for character in path.chars() {
                if "\\*?[ ".contains(character) {
                    patterns.push('\\');
                }
                patterns.push(character);
            }
        }
        self.write("info/exclude", &(patterns + "\n"))
    }

    /// Makes a tree of what is staged in the mirror, and gives the original its new objects.
    ///
    /// `checked_out` is a tree that the original has.
    pub fn take_staged_tree(&self, checked_out: &TreeId) -> Result<TreeId> {
        let tree = TreeId(self.git(&["write-tree", "--missing-ok"]).text()?);
        if tree != *checked_out {
            let pack = self
                .git(&[
                    "pack-objects",
                    "-q",
                    "--revs",
                    "--local",
                    "--missing=allow-any",
                    "--stdout",
                ])
                .input(format!("{}\n^{}\n", tree.as_str(), checked_out.as_str()))
                .bytes()?;
            Git::new(&self.original.root, ["unpack-objects", "-q"])
                .input(pack)
                .run()?;
        }
        Ok(tree)
    }
}
