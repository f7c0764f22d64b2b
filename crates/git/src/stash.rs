//! The stash, which all checkouts of a repository share.

use anyhow::Result;
use maestro_core::{Checkout, CommitId, RepoFile};

use crate::command::Git;
use crate::{batch, refs};

/// Lists the entries' commits, the newest first.
pub fn list(checkout: &Checkout) -> Result<Vec<CommitId>> {
    let commits = refs::read_reflog(checkout, "refs/stash", ["stash", "list", "--format=%H"])?;
    Ok(commits.lines().map(CommitId::new).collect())
}

/// Whether an entry has changes to a file.
pub fn has_file(file: &RepoFile, entry: &CommitId) -> Result<bool> {
    let git = Git::new(
        &file.checkout.root,
        ["stash", "show", "-u", "--name-only", "--no-renames"],
    )
    .args(["-z", entry.as_str()]);
    let names = batch::output_once(git, "")?;
    Ok(names.split('\0').any(|name| name == file.path))
}

/// Whether the working tree already has every change of an entry.
pub fn is_applied(checkout: &Checkout, entry: &CommitId) -> Result<bool> {
    let patch = Git::new(&checkout.root, ["stash", "show", "-p", "-u", "--binary"])
        // Whatever the user's settings, the patch must be one that `git apply` takes.
        .args(["--no-color", "--no-ext-diff", "--no-textconv", "-U3"])
        .args(["--src-prefix=a/", "--dst-prefix=b/", entry.as_str()])
        .bytes()?;
    if patch.is_empty() {
        return Ok(true);
    }
    Git::new(&checkout.root, ["apply", "--reverse", "--check"])
        .input(patch)
        .false_on_any_refusal()
}
