//! The working tree: what is in it, and how it differs from the index and from commits.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use anyhow::Result;
use maestro_core::{Checkout, CommitId, RepoFile};

use crate::command::Git;
use crate::refs;
use crate::trees::TreeEntry;

/// One file in `git status`.
#[derive(Clone, Debug)]
pub struct StatusEntry {
    pub path: String,
    pub staged: bool,
    pub unstaged: bool,
    pub untracked: bool,
    pub unmerged: bool,
    /// It is gone from the working tree.
    pub deleted: bool,
    /// The file at HEAD.
    pub committed: Option<TreeEntry>,
}

/// Lists the uncommitted files that `pathspecs` name from `folder`. Submodules are left out.
pub fn status(folder: &Path, pathspecs: &[String]) -> Result<Vec<StatusEntry>> {
    let lines = Git::new(folder, ["status", "--porcelain=v2", "-z", "-uall"])
        .args(["--no-renames", "--ignore-submodules=all"])
        .pathspecs(pathspecs)
        .fields()?;

    let mut entries: Vec<StatusEntry> = Vec::new();
    let mut positions = HashMap::new();
    for entry in lines.iter().filter_map(|line| parse_status_line(line)) {
        // After `git rm --cached`, a file is listed as deleted and again as untracked.
        if let Some(first) = positions.insert(entry.path.clone(), entries.len()) {
            entries[first].untracked = true;
            entries[first].deleted = false;
        } else {
            entries.push(entry);
        }
    }
    Ok(entries)
}

fn parse_status_line(line: &str) -> Option<StatusEntry> {
    let fields = |count: usize| line.splitn(count, ' ').collect::<Vec<_>>();
    // `N...` says that it is no submodule, and `..` that neither index nor working tree has
    // changed.
    let (state, committed, path) = match line.as_bytes().first()? {
        b'?' if !line.ends_with('/') => ("..", None, line.get(2..)?),
        b'1' => match fields(9)[..] {
            [_, state, "N...", mode, _, _, object, _, path] => {
                (state, TreeEntry::parse(mode, object), path)
            }
            _ => return None,
        },
        b'u' => match fields(11)[..] {
            [_, _, "N...", _, mode, _, _, _, object, _, path] => {
                ("UU", TreeEntry::parse(mode, object), path)
            }
            _ => return None,
        },
        _ => return None,
    };

    Some(StatusEntry {
        path: path.to_owned(),
        staged: !state.starts_with('.'),
        unstaged: !state.ends_with('.'),
        untracked: line.starts_with('?'),
        unmerged: state == "UU",
        deleted: state.contains('D'),
        committed,
    })
}

/// Lists every uncommitted path, also submodules.
pub fn uncommitted_paths(root: &Path) -> Result<Vec<String>> {
    let lines = Git::new(
        root,
        ["status", "--porcelain", "-z", "-uall", "--no-renames"],
    )
    .fields()?;
    Ok(lines
        .iter()
        .filter_map(|line| line.get(3..))
        .map(str::to_owned)
        .collect())
}

/// What git does not track, among some pathspecs. Paths are absolute.
#[derive(Default)]
pub struct Untracked {
    /// The files and folders that a pattern ignores. A folder may lie above the pathspecs.
    pub ignored: Vec<PathBuf>,
    /// The checkouts inside this one that are neither ignored nor submodules.
    pub checkouts: Vec<PathBuf>,
}

/// Lists what `pathspecs` name from `folder`, and [`status`] leaves out.
pub fn untracked(checkout: &Checkout, folder: &Path, pathspecs: &[String]) -> Result<Untracked> {
    let lines = Git::new(
        folder,
        ["status", "--porcelain", "-z", "-uall", "--no-renames"],
    )
    .args(["--ignored=matching", "--ignore-submodules=all"])
    .pathspecs(pathspecs)
    .fields()?;

    let absolute = |name: &str| checkout.file(name.trim_end_matches('/')).absolute();
    let mut untracked = Untracked::default();
    for line in &lines {
        match line.split_at_checked(3) {
            Some(("!! ", name)) => untracked.ignored.push(absolute(name)),
            Some(("?? ", name)) if name.ends_with('/') => untracked.checkouts.push(absolute(name)),
            _ => {}
        }
    }
    Ok(untracked)
}

/// Which files [`list_files`] lists. Ignored ones never are.
#[derive(Clone, Copy)]
pub enum Files {
    Tracked,
    Untracked,
    TrackedAndUntracked,
}

/// Lists the files that `pathspecs` name from `folder`, by their paths from the checkout's root.
pub fn list_files(folder: &Path, pathspecs: &[String], files: Files) -> Result<Vec<String>> {
    let option = match files {
        Files::Tracked => "-c",
        Files::Untracked => "-o",
        Files::TrackedAndUntracked => "-co",
    };
    Git::new(
        folder,
        [
            "ls-files",
            "-z",
            "--full-name",
            "--exclude-standard",
            option,
        ],
    )
    .pathspecs(pathspecs)
    .fields()
}

/// Lists the ignored files and folders. What is inside such a folder is not listed.
pub fn list_ignored(checkout: &Checkout) -> Result<Vec<String>> {
    let names = Git::new(
        &checkout.root,
        ["ls-files", "-zoi", "--exclude-standard", "--directory"],
    )
    .fields()?;
    Ok(names
        .iter()
        .map(|name| name.trim_end_matches('/').to_owned())
        .collect())
}

/// Whether there is an ignored file at or under an absolute path.
pub fn has_ignored_files(checkout: &Checkout, path: &Path) -> Result<bool> {
    let listing = Git::new(&checkout.root, ["ls-files", "-zoi", "--exclude-standard"])
        .paths([path.to_string_lossy()]);
    Ok(!listing.bytes()?.is_empty())
}

/// Whether the file is in conflict, or staged otherwise than HEAD has it.
pub fn is_staged(file: &RepoFile) -> Result<bool> {
    let is_same = Git::new(&file.checkout.root, ["diff", "--cached", "--quiet"])
        .paths([&file.path])
        .false_on_exit_1()?;
    Ok(!is_same)
}

/// Whether the file is in conflict, or differs from what is staged.
pub fn is_unstaged(file: &RepoFile) -> Result<bool> {
    let names = Git::new(&file.checkout.root, ["diff", "--name-only"])
        .paths([&file.path])
        .bytes()?;
    Ok(!names.is_empty())
}

/// Whether git ignores the file.
pub fn is_ignored(file: &RepoFile) -> Result<bool> {
    // Git refuses a path in a submodule that is not checked out. "No" keeps that file as work.
    let path = format!("./{}", file.path);
    Git::new(&file.checkout.root, ["check-ignore", "-q", "--", &path]).false_on_any_refusal()
}

/// Lists the files among `pathspecs` that differ from a revision. None if there is no such commit.
pub fn differing_from(folder: &Path, revision: &str, pathspecs: &[String]) -> Result<Vec<String>> {
    let Some(commit) = refs::resolve_user_input(folder, revision)? else {
        return Ok(Vec::new());
    };
    Git::new(
        folder,
        ["diff", "--name-only", "--no-renames", "--no-relative", "-z"],
    )
    .args([commit.as_str()])
    .pathspecs(pathspecs)
    .fields()
}

/// Whether the file in the working tree is as it is in a commit.
pub fn matches_commit(file: &RepoFile, commit: &CommitId) -> Result<bool> {
    Git::new(&file.checkout.root, ["diff", "--quiet", commit.as_str()])
        .paths([&file.path])
        .false_on_exit_1()
}
