//! Reading and changing an index.

use std::collections::{BTreeSet, HashMap};
use std::path::Path;

use anyhow::Result;
use maestro_core::{Checkout, CommitId, fs, names};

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

/// Lists the files that are in HEAD and not in the index.
pub fn staged_removals(root: &Path) -> Result<BTreeSet<String>> {
    let paths = Git::new(root, ["diff", "--cached", "--name-only", "--diff-filter=D"])
        .args(["--no-renames", "-z"])
        .fields()?;
    Ok(paths.into_iter().collect())
}

/// Lists the files whose changes git has been told not to look at.
pub fn unwatched(checkout: &Checkout) -> Result<BTreeSet<String>> {
    let mut paths = BTreeSet::new();
    for line in Git::new(&checkout.root, ["ls-files", "-vz"]).fields()? {
        // `S` is skip-worktree, and any small letter is assume-unchanged.
        if let Some((tag, path)) = line.split_once(' ')
            && (tag == "S" || tag != tag.to_uppercase())
        {
            paths.insert(path.to_owned());
        }
    }
    Ok(paths)
}

/// Changes to an index, which one git command makes together.
#[derive(Default)]
pub struct Update {
    entries: Vec<(String, Option<TreeEntry>)>,
}

impl Update {
    /// Gives a path this entry. `None` removes it.
    pub fn set(&mut self, path: &str, entry: Option<&TreeEntry>) {
        self.entries.push((path.to_owned(), entry.cloned()));
    }

    /// Whether it changes nothing.
    pub fn is_empty(&self) -> bool {
        self.entries.is_empty()
    }

    /// Makes the changes in the checkout's own index.
    pub fn apply(&self, checkout: &Checkout) -> Result<()> {
        self.command(checkout)?.run()
    }

    fn command(&self, checkout: &Checkout) -> Result<Git> {
        // A removal takes any hash of the right length.
        let mut any_hash = String::new();
        if self.entries.iter().any(|(_, entry)| entry.is_none()) {
            any_hash = Git::new(&checkout.root, ["hash-object", "--stdin"])
                .input("")
                .text()?;
        }

        let mut lines = String::new();
        for (path, entry) in &self.entries {
            lines += &match entry {
                Some(entry) => format!("{entry}\t{path}\0"),
                None => format!("0 {any_hash}\t{path}\0"),
            };
        }
        let git = Git::new(&checkout.root, ["update-index", "-z", "--index-info"]);
        Ok(git.input(names::to_os(&lines).into_encoded_bytes()))
    }
}

/// Makes the tree of a commit or of another tree with an update in it. The checkout's own index is
/// not touched.
///
/// `scratch_index` is a file that no other process uses meanwhile.
pub fn build_tree(
    checkout: &Checkout,
    parent: Option<impl AsRef<str>>,
    update: &Update,
    scratch_index: &Path,
) -> Result<TreeId> {
    let in_scratch = |git: Git| git.env("GIT_INDEX_FILE", scratch_index);
    // A lock there is one that a killed process left.
    fs::remove_optional(&scratch_index.with_extension("lock"))?;

    // In a partial clone, `write-tree` would fetch every missing blob but for `--missing-ok`.
    let start = parent.as_ref().map_or("--empty", AsRef::as_ref);
    in_scratch(Git::new(
        &checkout.root,
        ["read-tree", "--no-recurse-submodules", start],
    ))
    .run()?;
    in_scratch(update.command(checkout)?).run()?;
    let tree = in_scratch(Git::new(&checkout.root, ["write-tree", "--missing-ok"])).text()?;

    fs::remove_optional(scratch_index)?;
    Ok(TreeId(tree))
}

/// Lists the submodules that are checked out, with those nested in them.
pub fn submodule_checkouts(checkout: &Checkout) -> Result<Vec<Checkout>> {
    let mut checkouts = Vec::new();
    if fs::size(&checkout.root.join(".gitmodules")) == 0 {
        return Ok(checkouts);
    }

    for (path, _) in submodules(&checkout.root)? {
        let root = checkout.root.join(path);
        if let Some(submodule) = Checkout::around(&root)
            && submodule.root == root
        {
            checkouts.extend(submodule_checkouts(&submodule)?);
            checkouts.push(submodule);
        }
    }
    Ok(checkouts)
}

/// Lists the submodules in the index of the checkout at `root`, each with its commit.
pub fn submodules(root: &Path) -> Result<Vec<(String, CommitId)>> {
    let mut submodules = Vec::new();
    for line in Git::new(root, ["ls-files", "-sz"]).fields()? {
        if let ["160000", commit, _stage, path] =
            line.splitn(4, [' ', '\t']).collect::<Vec<_>>()[..]
        {
            submodules.push((path.to_owned(), CommitId::new(commit)));
        }
    }
    Ok(submodules)
}
