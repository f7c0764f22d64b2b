//! Commit objects and their messages.

use anyhow::Result;
use maestro_core::{Checkout, CommitId};

use crate::command::Git;
use crate::config;
use crate::identity::Identity;
use crate::trees::TreeId;

pub struct NewCommit<'a> {
    pub tree: &'a TreeId,
    pub parents: &'a [CommitId],
    pub author: &'a Identity,
    pub message: &'a str,
}

/// Makes a commit, and moves no ref. It is signed if git is set up to sign.
pub fn create(checkout: &Checkout, commit: &NewCommit) -> Result<CommitId> {
    let mut git = commit.author.set_as_author(Git::new(
        &checkout.root,
        ["commit-tree", commit.tree.as_str()],
    ));
    for parent in commit.parents {
        git = git.args(["-p", parent.as_str()]);
    }
    // `commit-tree` does not look at this setting.
    if config::flag(checkout, "commit.gpgsign")? == Some(true) {
        git = git.args(["-S"]);
    }

    Ok(CommitId::new(git.input(commit.message).untimed().text()?))
}

pub fn parents(checkout: &Checkout, commit: &CommitId) -> Result<Vec<CommitId>> {
    let ids = Git::new(&checkout.root, ["rev-parse", &format!("{commit}^@")]).text()?;
    Ok(ids.lines().map(CommitId::new).collect())
}

pub fn message(checkout: &Checkout, commit: &CommitId) -> Result<String> {
    Git::new(
        &checkout.root,
        ["log", "-n1", "--no-show-signature", "--encoding=UTF-8"],
    )
    .args(["--format=%B", commit.as_str(), "--"])
    .text()
}

/// Tidies a message as `git commit` does after its hooks, if no editor was opened.
pub fn clean_message(checkout: &Checkout, message: &str) -> Result<String> {
    if config::text(checkout, "commit.cleanup")?.as_deref() != Some("strip") {
        return trim_message(checkout, message);
    }
    Ok(String::from_utf8(
        Git::new(&checkout.root, ["stripspace", "--strip-comments"])
            .input(message)
            .bytes()?,
    )?)
}

/// Tidies a message as `git commit` does before its hooks see it: comments are still there.
pub fn trim_message(checkout: &Checkout, message: &str) -> Result<String> {
    if config::text(checkout, "commit.cleanup")?.as_deref() == Some("verbatim") {
        return Ok(message.to_owned());
    }
    Ok(String::from_utf8(
        Git::new(&checkout.root, ["stripspace"])
            .input(message)
            .bytes()?,
    )?)
}

/// Adds trailers such as `Reviewed-by: NAME` to a message.
pub fn add_trailers(checkout: &Checkout, message: String, trailers: &[String]) -> Result<String> {
    if trailers.is_empty() {
        return Ok(message);
    }
    let options = trailers
        .iter()
        .map(|trailer| format!("--trailer={trailer}"));
    let git = Git::new(&checkout.root, ["interpret-trailers", "--no-divider"]).args(options);
    Ok(String::from_utf8(git.input(message).bytes()?)?)
}
