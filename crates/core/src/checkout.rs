//! Finding the repository without starting git, which alone would cost more than a whole hook.

use std::path::{Path, PathBuf};

use crate::error::{Error, Result};
use crate::ids::{CheckoutId, CommitId};
use crate::sys::digest::Digest;
use crate::sys::env::Env;
use crate::sys::time::Timestamp;
use crate::sys::{fs, names};

/// Files in a git directory that exist only while a merge, a rebase or the like is under way.
const OPERATION_FILES: [&str; 5] = [
    "MERGE_HEAD",
    "CHERRY_PICK_HEAD",
    "REVERT_HEAD",
    "rebase-merge",
    "rebase-apply",
];

/// One working tree, or a folder outside any repository.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Checkout {
    pub root: PathBuf,
    git: Option<GitDirs>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
struct GitDirs {
    /// Holds this checkout's HEAD and index.
    own: PathBuf,
    /// Holds the objects and refs, which all checkouts share.
    common: PathBuf,
}

fn read_trimmed(path: &Path) -> Option<String> {
    let text = std::fs::read_to_string(path).ok()?;
    Some(text.trim_end().to_owned())
}

impl GitDirs {
    /// The git directories of the checkout whose root is `root`, if it is one.
    fn at(root: &Path) -> Option<Self> {
        let dot_git = root.join(".git");
        let dirs = if dot_git.symlink_metadata().ok()?.is_dir() {
            Self {
                own: dot_git.clone(),
                common: dot_git,
            }
        } else {
            Self::follow(root, &dot_git)?
        };

        if dirs.own.join("HEAD").exists() {
            Some(dirs)
        } else {
            None
        }
    }

    /// Follows a `.git` that is a file or a link.
    fn follow(root: &Path, dot_git: &Path) -> Option<Self> {
        let own = match read_trimmed(dot_git) {
            Some(line) => fs::resolve(&root.join(line.strip_prefix("gitdir: ")?)),
            None => fs::resolve(dot_git),
        };
        let common = match read_trimmed(&own.join("commondir")) {
            Some(path) => fs::resolve(&own.join(path)),
            None => own.clone(),
        };
        Some(Self { own, common })
    }

    /// The common directory of the outermost repository.
    ///
    /// Submodules share its store, so that an agent inside one and an agent above it see each
    /// other.
    fn outermost(&self) -> &Path {
        let mut superproject = None;
        for path in self.common.ancestors() {
            if path.ends_with("modules")
                && let Some(git_dir) = path.parent()
                && git_dir.join("HEAD").exists()
            {
                superproject = Some(git_dir);
            }
        }

        let Some(git_dir) = superproject else {
            return &self.common;
        };
        git_dir
            .ancestors()
            .find(|path| path.join("objects").is_dir())
            .unwrap_or(&self.common)
    }
}

impl Checkout {
    /// Finds the checkout around an absolute `folder`. Outside any repository, that is the folder.
    pub fn discover(folder: &Path) -> Self {
        let folder = fs::resolve(folder);
        Self::around(&folder).unwrap_or(Self {
            root: folder,
            git: None,
        })
    }

    /// Finds the repository's checkout that holds a path, which must be resolved already.
    pub fn around(path: &Path) -> Option<Self> {
        path.ancestors().find_map(Self::with_root)
    }

    fn with_root(root: &Path) -> Option<Self> {
        let git = GitDirs::at(root)?;
        Some(Self {
            root: root.to_owned(),
            git: Some(git),
        })
    }

    /// The directory with this checkout's HEAD and index.
    pub fn git_dir(&self) -> Option<&Path> {
        Some(&self.git.as_ref()?.own)
    }

    /// The directory with the objects and refs, which all checkouts share.
    pub fn common_dir(&self) -> Option<&Path> {
        Some(&self.git.as_ref()?.common)
    }

    /// Whether it belongs to a git repository.
    pub fn is_repository(&self) -> bool {
        self.git.is_some()
    }

    /// Whether it was made by `git worktree add`.
    pub fn is_linked(&self) -> bool {
        self.git.as_ref().is_some_and(|git| git.own != git.common)
    }

    /// Its name in the store: the path of its git directory from the outermost one.
    pub fn checkout_id(&self) -> CheckoutId {
        let Some(git) = &self.git else {
            return CheckoutId::new("/");
        };
        let path = git.own.strip_prefix(git.outermost()).unwrap_or(&git.own);
        CheckoutId::new(path.to_string_lossy())
    }

    /// Whether both belong to one repository, or both to none.
    pub fn shares_store_with(&self, other: &Self) -> bool {
        self.git.as_ref().map(GitDirs::outermost) == other.git.as_ref().map(GitDirs::outermost)
    }

    /// The folder of its store.
    pub fn store_dir(&self, env: &Env) -> Result<PathBuf> {
        match &self.git {
            Some(git) => Ok(git.outermost().join("maestro")),
            None => env.user_store_dir().ok_or(Error::NoHome),
        }
    }

    /// A path that identifies the project: the same for all its checkouts and submodules.
    pub fn project(&self) -> &Path {
        match &self.git {
            Some(git) => git.outermost(),
            None => &self.root,
        }
    }

    /// The root of the project's main checkout. If the repository is bare, this checkout's root.
    pub fn project_root(&self) -> &Path {
        self.main_root(self.project())
    }

    fn main_root<'a>(&'a self, common_dir: &'a Path) -> &'a Path {
        match common_dir.parent() {
            Some(root) if common_dir.ends_with(".git") => root,
            _ => &self.root,
        }
    }

    /// Lists the repository's other checkouts.
    pub fn siblings(&self) -> Vec<Self> {
        let Some(common) = self.common_dir() else {
            return Vec::new();
        };

        let mut roots = Vec::new();
        for git_dir in fs::list(&common.join("worktrees")).unwrap_or_default() {
            if let Some(dot_git) = read_trimmed(&git_dir.join("gitdir"))
                && let Some(root) = git_dir.join(dot_git).parent()
            {
                roots.push(fs::resolve(root));
            }
        }
        roots.push(self.main_root(common).to_owned());

        roots.retain(|root| *root != self.root);
        roots
            .iter()
            .filter_map(|root| Self::with_root(root))
            .collect()
    }

    /// The branch that the file `HEAD` names. `None` if HEAD is detached. With reftable, that is
    /// only a placeholder.
    pub fn branch(&self) -> Option<String> {
        let head = read_trimmed(&self.git_dir()?.join("HEAD"))?;
        head.strip_prefix("ref: refs/heads/").map(str::to_owned)
    }

    /// Whether a merge, a rebase or the like waits to be finished or aborted.
    pub fn has_operation_in_progress(&self) -> bool {
        let Some(git_dir) = self.git_dir() else {
            return false;
        };
        OPERATION_FILES
            .iter()
            .any(|name| git_dir.join(name).exists())
    }

    /// When that operation began. `None` if there is none, or the file system does not tell.
    pub fn operation_began(&self) -> Option<Timestamp> {
        let git_dir = self.git_dir()?;
        OPERATION_FILES
            .iter()
            .filter_map(|name| git_dir.join(name).metadata().ok()?.created().ok())
            .min()
            .map(Timestamp::from)
    }

    /// Reads the commit at HEAD from plain ref files. `None` means that only git can tell.
    pub fn read_head(&self) -> Option<CommitId> {
        let git = self.git.as_ref()?;
        let head = read_trimmed(&git.own.join("HEAD"))?;
        let target = match head.strip_prefix("ref: ") {
            Some(name) => read_trimmed(&git.common.join(name))
                .or_else(|| read_packed_ref(&git.common, name))?,
            None => head,
        };

        // A crash can leave a ref's file empty.
        if target.is_empty() || target.starts_with("ref: ") {
            None
        } else {
            Some(CommitId::new(target))
        }
    }

    /// Names the file at `path`, which is relative to the root.
    pub fn file(&self, path: &str) -> RepoFile {
        RepoFile {
            checkout: self.clone(),
            path: path.to_owned(),
        }
    }

    /// Names the file at a resolved path, in whichever checkout holds it.
    ///
    /// A file outside any repository counts as one of this folder. Its name is then absolute,
    /// unless it lies below this folder.
    pub fn locate(&self, path: &Path) -> Option<RepoFile> {
        let checkout = match Self::around(path.parent()?) {
            Some(checkout) => checkout,
            None => Self {
                root: self.root.clone(),
                git: None,
            },
        };
        let path = path.strip_prefix(&checkout.root).unwrap_or(path);
        let path = match path.to_str() {
            Some(text) => text.to_owned(),
            None => names::from_bytes(path.as_os_str().as_encoded_bytes()),
        };
        Some(RepoFile { checkout, path })
    }
}

fn read_packed_ref(common_dir: &Path, name: &str) -> Option<String> {
    let packed = read_trimmed(&common_dir.join("packed-refs"))?;
    let commit = packed
        .lines()
        .find_map(|line| line.strip_suffix(name)?.strip_suffix(' '))?;
    Some(commit.to_owned())
}

/// A file by its one name: its checkout, and its path from that checkout's root.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct RepoFile {
    pub checkout: Checkout,
    pub path: String,
}

impl RepoFile {
    /// The folders in which a new file is a message to another agent.
    pub const MESSAGE_FOLDERS: [&str; 2] = [".maestro/messages", ".maos/messages"];

    /// Its absolute path.
    pub fn absolute(&self) -> PathBuf {
        self.checkout.root.join(names::to_os(&self.path))
    }

    /// Its absolute path in a form that a record can hold, and [`Checkout::locate`] takes.
    pub fn absolute_as_text(&self) -> PathBuf {
        self.checkout.root.join(&self.path)
    }

    /// The key of its records in the store.
    pub fn key(&self) -> Digest {
        if self.checkout.is_repository() {
            let checkout = self.checkout.checkout_id();
            Digest::of_parts(&[checkout.as_str().as_bytes(), self.path.as_bytes()])
        } else {
            Digest::of_path(&self.absolute())
        }
    }

    /// Whether it is one of git's own files, or ours, rather than somebody's work.
    pub fn is_internal(&self) -> bool {
        let is_in_git_dir = self.path.split('/').any(|part| part == ".git");
        is_in_git_dir || Self::is_message(Path::new(&self.path)) || self.is_run_output()
    }

    /// Whether writing to `path` sends a message.
    pub fn is_message(path: &Path) -> bool {
        let Some(parent) = path.parent() else {
            return false;
        };
        Self::MESSAGE_FOLDERS
            .iter()
            .any(|folder| parent.ends_with(folder))
    }

    /// Whether it lies in the output folder of a run.
    pub fn is_run_output(&self) -> bool {
        Path::new(&self.path)
            .ancestors()
            .any(|folder| folder.ends_with(".maestro/runs"))
    }

    /// Its name for a reader who works in `root`.
    pub fn name_from(&self, root: &Path) -> String {
        fs::name_from(root, &self.absolute())
    }
}
