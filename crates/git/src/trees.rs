//! Files as commits hold them.

use std::cell::RefCell;
use std::collections::HashMap;
use std::fmt;
use std::path::Path;

use anyhow::Result;
use maestro_core::{Blob, Checkout, CommitId, RepoFile};

use crate::batch;
use crate::command::Git;

/// After so many files of one commit, listing all of it is cheaper than asking for each.
const MAX_SINGLE_LOOKUPS: usize = 8;

/// The kinds of file that git records.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum FileMode {
    Regular,
    Executable,
    Symlink,
    Submodule,
}

impl FileMode {
    /// The mode that git would record for a file.
    pub fn of(blob: &Blob) -> Self {
        if blob.mode == Blob::SYMLINK {
            Self::Symlink
        } else if blob.mode & 0o100 != 0 {
            Self::Executable
        } else {
            Self::Regular
        }
    }

    fn as_str(self) -> &'static str {
        match self {
            Self::Regular => "100644",
            Self::Executable => "100755",
            Self::Symlink => "120000",
            Self::Submodule => "160000",
        }
    }
}

impl fmt::Display for FileMode {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.as_str())
    }
}

/// The hash of a whole tree.
#[derive(Clone, Debug, PartialEq)]
pub struct TreeId(pub(crate) String);

impl TreeId {
    pub fn as_str(&self) -> &str {
        &self.0
    }
}

impl AsRef<str> for TreeId {
    fn as_ref(&self) -> &str {
        &self.0
    }
}

/// A file in a commit or in the index. It is displayed as its mode and its hash.
#[derive(Clone, Debug, PartialEq)]
pub struct TreeEntry {
    pub mode: FileMode,
    object: String,
}

impl TreeEntry {
    /// The entry of a submodule that is at `commit`.
    pub fn submodule(commit: &CommitId) -> Self {
        Self {
            mode: FileMode::Submodule,
            object: commit.to_string(),
        }
    }

    /// Reads an entry from git's output. `None` for a folder, and for git's "no such file".
    pub(crate) fn parse(mode: &str, object: &str) -> Option<Self> {
        let modes = [
            FileMode::Regular,
            FileMode::Executable,
            FileMode::Symlink,
            FileMode::Submodule,
        ];
        let mode = modes.into_iter().find(|known| known.as_str() == mode)?;
        Some(Self {
            mode,
            object: object.to_owned(),
        })
    }
}

impl fmt::Display for TreeEntry {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {}", self.mode, self.object)
    }
}

/// A file that differs between two commits. `None` is "no such file".
pub struct TreeChange {
    pub path: String,
    pub old: Option<TreeEntry>,
    pub new: Option<TreeEntry>,
}

/// What this process knows of one commit or tree. Those never change, so it stays true.
#[derive(Default)]
struct Listing {
    lookups: usize,
    files: Option<HashMap<String, TreeEntry>>,
}

thread_local! {
    static LISTINGS: RefCell<HashMap<String, Listing>> = RefCell::default();
}

/// Looks a file up in a commit. Without a commit, there is no file.
pub fn entry(file: &RepoFile, commit: Option<&CommitId>) -> Result<Option<TreeEntry>> {
    match commit {
        Some(commit) => look_up(file, commit.as_str()),
        None => Ok(None),
    }
}

/// Lists a commit's submodules, each with its commit. Without a commit, there are none.
pub fn submodules(
    checkout: &Checkout,
    commit: Option<&CommitId>,
) -> Result<Vec<(String, CommitId)>> {
    let mut submodules = Vec::new();
    let Some(commit) = commit else {
        return Ok(submodules);
    };

    // With `-d`, git leaves out the files.
    for line in Git::new(&checkout.root, ["ls-tree", "-rdz", commit.as_str()]).fields()? {
        if let [_, "commit", object, path] = line.splitn(4, [' ', '\t']).collect::<Vec<_>>()[..] {
            submodules.push((path.to_owned(), CommitId::new(object)));
        }
    }
    Ok(submodules)
}

/// Makes the index and the files go from a tree to a commit, and leaves HEAD. It changes
/// nothing if uncommitted work is in the way.
pub fn switch(checkout: &Checkout, from: &TreeId, to: &CommitId) -> Result<()> {
    // This fails for files that differ, which is no news.
    Git::new(&checkout.root, ["update-index", "-q", "--refresh"])
        .untimed()
        .false_on_any_refusal()?;
    Git::new(
        &checkout.root,
        ["read-tree", "-m", "-u", from.as_str(), to.as_str()],
    )
    .uninterrupted()
    .run()
}

/// Looks a file up in a tree.
pub fn entry_in_tree(file: &RepoFile, tree: &TreeId) -> Result<Option<TreeEntry>> {
    look_up(file, tree.as_str())
}

fn look_up(file: &RepoFile, hash: &str) -> Result<Option<TreeEntry>> {
    let ls_tree = Git::new(&file.checkout.root, ["ls-tree", "-z"]);
    LISTINGS.with_borrow_mut(|listings| {
        let listing = listings.entry(hash.to_owned()).or_default();
        listing.lookups += 1;

        let files = match &listing.files {
            Some(files) => files,
            None if listing.lookups <= MAX_SINGLE_LOOKUPS => {
                &list_files(ls_tree.args([hash]).paths([&file.path]))?
            }
            None => listing
                .files
                .insert(list_files(ls_tree.args(["-r", hash]))?),
        };
        Ok(files.get(&file.path).cloned())
    })
}

fn list_files(ls_tree: Git) -> Result<HashMap<String, TreeEntry>> {
    let mut files = HashMap::new();
    for line in ls_tree.fields()? {
        let fields: Vec<&str> = line.splitn(4, [' ', '\t']).collect();
        if let [mode, "blob", object, path] = fields[..]
            && let Some(entry) = TreeEntry::parse(mode, object)
        {
            files.insert(path.to_owned(), entry);
        }
    }
    Ok(files)
}

/// Lists the files that differ between two commits. Without `from`, all files of a first commit.
pub fn changes(
    checkout: &Checkout,
    from: Option<&CommitId>,
    to: &CommitId,
) -> Result<Vec<TreeChange>> {
    let output = Git::new(&checkout.root, ["diff-tree", "-r", "-z", "--root"])
        .args(["--no-commit-id", "--no-renames"])
        .args(from.map(CommitId::as_str))
        .args([to.as_str()])
        .bytes()?;
    let fields: Vec<&[u8]> = output.split(|byte| *byte == 0).collect();

    let mut changes = Vec::new();
    for [header, path] in fields.as_chunks().0 {
        let header = str::from_utf8(header)?;
        let words: Vec<&str> = header.trim_start_matches(':').split(' ').collect();
        if let [old_mode, new_mode, old, new, _status] = words[..] {
            changes.push(TreeChange {
                path: maestro_core::names::from_bytes(path),
                old: TreeEntry::parse(old_mode, old),
                new: TreeEntry::parse(new_mode, new),
            });
        }
    }
    Ok(changes)
}

/// Whether HEAD has a file or a folder at `path`, as seen from `folder`.
pub fn head_has(folder: &Path, path: &Path) -> Result<bool> {
    // Git refuses a path outside the checkout, and a HEAD without a commit.
    let listing = Git::new(folder, ["--literal-pathspecs", "ls-tree", "HEAD"])
        .pathspecs([path])
        .none_on_any_refusal()?;
    Ok(listing.is_some_and(|listing| !listing.is_empty()))
}

/// Lists the files that a commit has and a tree has not.
pub fn removed_paths(
    checkout: &Checkout,
    from: Option<&CommitId>,
    to: &TreeId,
) -> Result<Vec<String>> {
    let Some(from) = from else {
        return Ok(Vec::new());
    };
    Git::new(
        &checkout.root,
        ["diff-tree", "-r", "-z", "--name-only", "--no-renames"],
    )
    .args(["--diff-filter=D", from.as_str(), to.as_str()])
    .fields()
}

/// Reads an entry's content as git would check it out at the file's path, through its filters.
pub fn read(file: &RepoFile, entry: &TreeEntry) -> Result<Vec<u8>> {
    match batch::read(file, &entry.object, u64::MAX) {
        Some(content) => Ok(content),
        None => cat_file(file, entry).bytes(),
    }
}

/// Like [`read`], but `None` if the content has more bytes than the limit.
pub fn read_within(file: &RepoFile, entry: &TreeEntry, size_limit: u64) -> Result<Option<Vec<u8>>> {
    if let Some(content) = batch::read(file, &entry.object, size_limit) {
        return Ok(Some(content));
    }

    let size = Git::new(&file.checkout.root, ["cat-file", "-s", &entry.object]).text()?;
    if size.parse::<u64>()? > size_limit {
        return Ok(None);
    }

    // A filter can make a large file of a small object.
    let content = cat_file(file, entry)
        .keeping(usize::try_from(size_limit.saturating_add(1))?)
        .bytes()?;
    Ok(Some(content).filter(|content| content.len() as u64 <= size_limit))
}

fn cat_file(file: &RepoFile, entry: &TreeEntry) -> Git {
    let git = Git::new(&file.checkout.root, ["cat-file"]);
    if entry.mode == FileMode::Symlink {
        return git.args(["blob", &entry.object]);
    }
    git.args(["--filters", &path_option(file), &entry.object])
}

/// Stores the file that is in the working tree, without reading it into this process.
pub fn write_from_disk(file: &RepoFile, mode: FileMode) -> Result<TreeEntry> {
    let (settings, filters) = conversion(file)?;
    let object = Git::new(&file.checkout.root, settings)
        .args(["hash-object", "-w", &filters, "--", &file.path])
        .untimed()
        .text()?;
    Ok(TreeEntry { mode, object })
}

/// Stores content as git would if it were in the working tree at the file's path.
pub fn write(file: &RepoFile, mode: FileMode, content: Vec<u8>) -> Result<TreeEntry> {
    if let Some(object) = batch::write(file, &content) {
        return Ok(TreeEntry { mode, object });
    }
    let git = if mode == FileMode::Symlink {
        Git::new(
            &file.checkout.root,
            ["hash-object", "--stdin", "--no-filters"],
        )
        .input(content)
    } else {
        hash_object(file, content)?
    };
    let object = git.args(["-w"]).text()?;
    Ok(TreeEntry { mode, object })
}

/// Whether git would store this content, at the file's path, as exactly that entry.
pub fn would_store_as(file: &RepoFile, content: &[u8], entry: &TreeEntry) -> Result<bool> {
    Ok(hash_object(file, content.to_vec())?.text()? == entry.object)
}

/// Whether git would store both contents, at the file's path, as the same object.
pub fn would_store_alike(file: &RepoFile, left: &[u8], right: &[u8]) -> Result<bool> {
    Ok(hash_object(file, left.to_vec())?.text()? == hash_object(file, right.to_vec())?.text()?)
}

/// Prepares to hash content as `git add` does.
fn hash_object(file: &RepoFile, content: Vec<u8>) -> Result<Git> {
    let (settings, filters) = if content.contains(&b'\r') {
        conversion(file)?
    } else {
        (Vec::new(), path_option(file))
    };
    Ok(Git::new(&file.checkout.root, settings)
        .args(["hash-object", "--stdin", &filters])
        .input(content))
}

/// Returns git's own options, and the one for `hash-object`, with which it converts as `git add`.
///
/// Unless an attribute says that the file is text, `git add` leaves CRLF alone where the index has
/// it already. `hash-object` does not look at the index, so it has to be told.
fn conversion(file: &RepoFile) -> Result<(Vec<&'static str>, String)> {
    let listing = Git::new(&file.checkout.root, ["ls-files", "--eol", "-z"])
        .paths([&file.path])
        .text()?;
    let facts: Vec<&str> = listing.split_whitespace().take(3).collect();
    Ok(match facts[..] {
        ["i/crlf" | "i/mixed", _, "attr/"] => {
            (vec!["-c", "core.autocrlf=false"], path_option(file))
        }
        ["i/crlf" | "i/mixed", _, "attr/text=auto"] => (Vec::new(), "--no-filters".to_owned()),
        _ => (Vec::new(), path_option(file)),
    })
}

fn path_option(file: &RepoFile) -> String {
    format!("--path={}", file.path)
}
