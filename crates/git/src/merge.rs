//! Merging and committing in checkouts of our own, where no git hook may keep work from being
//! saved.

use anyhow::{Result, ensure};
use maestro_core::Checkout;

use crate::command::Git;
use crate::index;

/// Fails if a merge, a rebase or the like waits to be finished.
pub fn ensure_no_operation_in_progress(checkout: &Checkout) -> Result<()> {
    ensure!(
        !checkout.has_operation_in_progress() && !is_picking_in_reftable(checkout)?,
        "a merge, rebase or the like is in progress; finish it with git, or abort it"
    );
    Ok(())
}

/// Whether a cherry-pick or a revert is under way, where no file shows that.
fn is_picking_in_reftable(checkout: &Checkout) -> Result<bool> {
    if !checkout
        .git_dir()
        .is_some_and(|git_dir| git_dir.join("reftable").is_dir())
    {
        return Ok(false);
    }
    let exists = |name: &str| {
        Git::new(&checkout.root, ["rev-parse", "-q", "--verify", name]).false_on_exit_1()
    };
    Ok(exists("CHERRY_PICK_HEAD")? || exists("REVERT_HEAD")?)
}

/// Merges a revision into the checkout, and returns the files that conflict.
pub fn merge(checkout: &Checkout, revision: &str, message: &str) -> Result<Vec<String>> {
    let merged = committing(checkout)?
        .args(["-c", "rerere.enabled=false"])
        .args(["merge", "-q", "--ff", "--no-edit", "-m", message, revision])
        .run();
    let Err(error) = merged else {
        return Ok(Vec::new());
    };

    let conflicts = index::unmerged(checkout)?;
    if conflicts.is_empty() {
        Err(error)
    } else {
        Ok(conflicts)
    }
}

/// Commits all that is in the checkout, but for the paths in `except`.
pub fn commit_all(checkout: &Checkout, message: &str, except: &[String]) -> Result<()> {
    let root = &checkout.root;
    Git::new(root, ["add", "-A"]).untimed().run()?;
    if !except.is_empty() {
        Git::new(root, ["--literal-pathspecs", "reset", "-q"])
            .args(["--pathspec-file-nul", "--pathspec-from-file=-"])
            .input(except.join("\0"))
            .run()?;
    }

    if !checkout.has_operation_in_progress()
        && Git::new(root, ["diff", "--cached", "--quiet"]).false_on_exit_1()?
    {
        return Ok(());
    }

    let commit = ["commit", "-q", "-m", message];
    if committing(checkout)?.args(commit).run().is_ok() {
        return Ok(());
    }
    // A signing key that cannot be used must not cost the work.
    committing(checkout)?
        .args(commit)
        .args(["--no-gpg-sign"])
        .run()
}

/// Starts a git command that makes a commit: without hooks, and also for a user who has no name
/// set.
fn committing(checkout: &Checkout) -> Result<Git> {
    let git = Git::new(&checkout.root, ["-c", "core.hooksPath=/dev/null"]).untimed();
    if Git::new(&checkout.root, ["var", "GIT_COMMITTER_IDENT"]).false_on_any_refusal()? {
        return Ok(git);
    }
    Ok(git.args([
        "-c",
        "user.name=Maestro",
        "-c",
        "user.email=maestro@localhost",
    ]))
}
