//! Finding the repository without starting git, which alone would cost more than a whole hook.

use std::path::{Path, PathBuf};

use crate::{Digest, Env, Error, Result, fs};

/// One working tree, or a folder outside any repository.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Checkout {
    pub root: PathBuf,
    git: Option<GitDirs>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
struct GitDirs {
    own: PathBuf,
    common: PathBuf,
}

fn read_line(path: &Path) -> Option<String> {
    Some(std::fs::read_to_string(path).ok()?.trim_end().to_owned())
}

impl GitDirs {
    fn at(root: &Path) -> Option<Self> {
        let dot_git = root.join(".git");
        let kind = std::fs::symlink_metadata(&dot_git).ok()?;
        if kind.is_dir() {
            return dot_git.join("HEAD").exists().then(|| Self {
                own: dot_git.clone(),
                common: dot_git,
            });
        }
        let own = match read_line(&dot_git) {
            Some(line) => fs::resolve(&root.join(line.strip_prefix("gitdir: ")?)),
            None => fs::resolve(&dot_git),
        };
        let common = read_line(&own.join("commondir"))
            .map_or_else(|| own.clone(), |to| fs::resolve(&own.join(to)));
        own.join("HEAD").exists().then_some(Self { own, common })
    }

    /// The outermost repository's common directory: submodules share its store, so that an agent
    /// inside one and an agent above it see each other.
    fn outermost(&self) -> &Path {
        let holders = self
            .common
            .ancestors()
            .filter(|path| path.ends_with("modules"))
            .filter_map(Path::parent);
        let is_common = |path: &&Path| path.join("objects").is_dir();
        holders
            .filter(|path| path.join("HEAD").exists())
            .last()
            .and_then(|path| path.ancestors().find(is_common))
            .unwrap_or(&self.common)
    }
}

impl Checkout {
    /// The checkout around an absolute `folder`; outside any repository, the folder itself.
    pub fn discover(folder: &Path) -> Self {
        let folder = fs::resolve(folder);
        Self::around(&folder).unwrap_or(Self {
            root: folder,
            git: None,
        })
    }

    /// The repository's checkout that holds an already resolved path.
    pub fn around(path: &Path) -> Option<Self> {
        path.ancestors().find_map(|root| {
            Some(Self {
                git: Some(GitDirs::at(root)?),
                root: root.to_owned(),
            })
        })
    }

    pub fn git_dir(&self) -> Option<&Path> {
        self.git.as_ref().map(|git| git.own.as_path())
    }

    pub fn common_dir(&self) -> Option<&Path> {
        self.git.as_ref().map(|git| git.common.as_path())
    }

    pub fn is_repository(&self) -> bool {
        self.git.is_some()
    }

    pub fn is_linked(&self) -> bool {
        self.git.as_ref().is_some_and(|git| git.own != git.common)
    }

    /// Names the checkout within its store, and stays the same when the repository moves.
    pub fn id(&self) -> String {
        let Some(git) = &self.git else {
            return "/".to_owned();
        };
        git.own
            .strip_prefix(git.outermost())
            .unwrap_or(&git.own)
            .to_string_lossy()
            .into_owned()
    }

    pub fn shares_store_with(&self, other: &Self) -> bool {
        self.git.as_ref().map(GitDirs::outermost) == other.git.as_ref().map(GitDirs::outermost)
    }

    pub fn store_dir(&self, env: &Env) -> Result<PathBuf> {
        match &self.git {
            Some(git) => Ok(git.outermost().join("maestro")),
            None => env.spare_store_dir().ok_or(Error::NoHome),
        }
    }

    /// What identifies the project: the same for all checkouts and submodules of a repository.
    pub fn project(&self) -> &Path {
        self.git.as_ref().map_or(&self.root, GitDirs::outermost)
    }

    /// The root of the project's main checkout; of this one, if the repository is bare.
    pub fn project_root(&self) -> &Path {
        Some(self.project())
            .filter(|common| common.ends_with(".git"))
            .and_then(Path::parent)
            .unwrap_or(&self.root)
    }

    /// The main checkout's root; this one's if the repository is bare.
    fn main_root(&self) -> &Path {
        self.common_dir()
            .filter(|common| common.ends_with(".git"))
            .and_then(Path::parent)
            .unwrap_or(&self.root)
    }

    /// The repository's other checkouts.
    pub fn siblings(&self) -> Vec<Self> {
        let Some(common) = self.common_dir() else {
            return Vec::new();
        };
        let linked = fs::list(&common.join("worktrees"))
            .unwrap_or_default()
            .into_iter();
        let linked = linked.filter_map(|own| {
            Some(fs::resolve(
                own.join(read_line(&own.join("gitdir"))?).parent()?,
            ))
        });
        let roots = linked
            .chain([self.main_root().to_owned()])
            .filter(|root| *root != self.root);
        roots
            .filter_map(|root| {
                Some(Self {
                    git: Some(GitDirs::at(&root)?),
                    root,
                })
            })
            .collect()
    }

    pub fn branch(&self) -> Option<String> {
        Some(
            read_line(&self.git_dir()?.join("HEAD"))?
                .strip_prefix("ref: refs/heads/")?
                .to_owned(),
        )
    }

    /// Whether a merge, a rebase or the like waits to be finished or aborted.
    pub fn is_midway(&self) -> bool {
        let marks = [
            "MERGE_HEAD",
            "CHERRY_PICK_HEAD",
            "REVERT_HEAD",
            "rebase-merge",
            "rebase-apply",
        ];
        self.git_dir()
            .is_some_and(|dir| marks.iter().any(|mark| dir.join(mark).exists()))
    }

    /// The commit at HEAD, if plain ref files tell it. `None` means "ask git".
    pub fn head(&self) -> Option<String> {
        let git = self.git.as_ref()?;
        let head = read_line(&git.own.join("HEAD"))?;
        let Some(name) = head.strip_prefix("ref: ") else {
            return Some(head);
        };
        let commit = read_line(&git.common.join(name)).or_else(|| {
            let packed = read_line(&git.common.join("packed-refs"))?;
            packed
                .lines()
                .find_map(|line| Some(line.strip_suffix(name)?.strip_suffix(' ')?.to_owned()))
        })?;
        (!commit.starts_with("ref: ")).then_some(commit)
    }

    /// The file at `path`, relative to the root.
    pub fn file(&self, path: &str) -> RepoFile {
        RepoFile {
            checkout: self.clone(),
            path: path.to_owned(),
        }
    }

    /// The file at a resolved path, in whichever checkout holds it. Outside any repository it
    /// counts as a file of this folder, and its name is absolute unless it lies below.
    pub fn locate(&self, path: &Path) -> Option<RepoFile> {
        let checkout = Self::around(path.parent()?).unwrap_or_else(|| Self {
            root: self.root.clone(),
            git: None,
        });
        let path = path
            .strip_prefix(&checkout.root)
            .unwrap_or(path)
            .to_str()?
            .to_owned();
        Some(RepoFile { checkout, path })
    }
}

/// A file by its one name: its checkout, and its path from that checkout's root.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct RepoFile {
    pub checkout: Checkout,
    pub path: String,
}

impl RepoFile {
    pub fn absolute(&self) -> PathBuf {
        self.checkout.root.join(&self.path)
    }

    pub fn key(&self) -> Digest {
        if self.checkout.is_repository() {
            Digest::of_parts(&[self.checkout.id().as_bytes(), self.path.as_bytes()])
        } else {
            Digest::of(self.absolute().as_os_str().as_encoded_bytes())
        }
    }

    /// Whether it is one of git's own files, or ours, rather than somebody's work.
    pub fn is_internal(&self) -> bool {
        Self::is_message(Path::new(&self.path))
            || self.is_run_output()
            || self.path.split('/').any(|part| part == ".git")
    }

    pub const MESSAGE_FOLDERS: [&str; 2] = [".maestro/messages", ".maos/messages"];

    /// Whether writing to `path` sends a message.
    pub fn is_message(path: &Path) -> bool {
        path.parent().is_some_and(|parent| {
            Self::MESSAGE_FOLDERS
                .iter()
                .any(|folder| parent.ends_with(folder))
        })
    }

    pub fn is_run_output(&self) -> bool {
        Path::new(&self.path)
            .ancestors()
            .any(|folder| folder.ends_with(".maestro/runs"))
    }

    /// Its name for a reader who works in `root`.
    pub fn name_from(&self, root: &Path) -> String {
        let absolute = self.absolute();
        absolute
            .strip_prefix(root)
            .unwrap_or(&absolute)
            .to_string_lossy()
            .into_owned()
    }
}
