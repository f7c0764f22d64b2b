//! Reading and changing an index.

use std::collections::HashMap;
use std::path::Path;

use anyhow::Result;
use maestro_core::{Checkout, CommitId, fs};

use crate::command::Git;
use crate::trees::{TreeEntry, TreeId};

/// Reads the entries of these files. Without any, reads all.
pub fn entries(checkout: &Checkout, paths: &[&str]) -> Result<HashMap<String, TreeEntry>> {
    let mut entries = HashMap::new();
    for line in Git::new(&checkout.root, ["ls-files", "-sz"])
        .paths(paths)
        .fields()?
    {
        let fields: Vec<&str> = line.splitn(4, [' ', '\t']).collect();
        if let [mode, object, _stage, path] = fields[..]
            && let Some(entry) = TreeEntry::parse(mode, object)
        {
            entries.insert(path.to_owned(), entry);
        }
    }
    Ok(entries)
}

/// Lists the files with unresolved conflicts.
pub fn unmerged(checkout: &Checkout) -> Result<Vec<String>> {
    Git::new(
        &checkout.root,
        ["diff", "--name-only", "--diff-filter=U", "-z"],
    )
    .fields()
}

/// Changes to an index, which one git command makes together.
pub struct Update {
    /// Input for `git update-index -z --index-info`.
    lines: String,
    hash_length: usize,
}

impl Update {
    /// An empty update for the repository that has this commit, which tells its hash function.
    pub fn new(any_commit: Option<&CommitId>) -> Self {
        Self {
            lines: String::new(),
            hash_length: any_commit.map_or(0, |commit| commit.as_str().len()),
        }
    }

    /// Gives a path this entry. `None` removes it.
    pub fn set(&mut self, path: &str, entry: Option<&TreeEntry>) {
        let entry = match entry {
            Some(entry) => entry.to_string(),
            None => format!("0 {}", "0".repeat(self.hash_length)),
        };
        self.lines += &format!("{entry}\t{path}\0");
    }

    /// Whether it changes nothing.
    pub fn is_empty(&self) -> bool {
        self.lines.is_empty()
    }

    /// Makes the changes in the checkout's own index.
    pub fn apply(&self, checkout: &Checkout) -> Result<()> {
        self.command(checkout).run()
    }

    fn command(&self, checkout: &Checkout) -> Git {
        Git::new(&checkout.root, ["update-index", "-z", "--index-info"]).input(self.lines.as_str())
    }
}

/// Makes the tree of `parent` with an update in it. The checkout's own index is not touched.
///
/// `scratch_index` is a file that no other process uses meanwhile.
pub fn build_tree(
    checkout: &Checkout,
    parent: Option<&CommitId>,
    update: &Update,
    scratch_index: &Path,
) -> Result<TreeId> {
    let in_scratch = |git: Git| git.env("GIT_INDEX_FILE", scratch_index);
    // A lock there is one that a killed process left.
    fs::remove_optional(&scratch_index.with_extension("lock"))?;

    let start = parent.map_or("--empty", CommitId::as_str);
    in_scratch(Git::new(&checkout.root, ["read-tree", start])).run()?;
    in_scratch(update.command(checkout)).run()?;
    let tree = in_scratch(Git::new(&checkout.root, ["write-tree"])).text()?;

    fs::remove_optional(scratch_index)?;
    Ok(TreeId(tree))
}

/// Makes a tree of what is staged in the checkout at `root`.
pub fn write_tree(root: &Path) -> Result<TreeId> {
    Ok(TreeId(Git::new(root, ["write-tree"]).untimed().text()?))
}
