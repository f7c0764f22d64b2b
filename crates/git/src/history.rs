//! Listing, merging and replaying commits, without a working tree.

use anyhow::{Result, bail};
use maestro_core::{Checkout, CommitId, RepoFile};

use crate::command::Git;
use crate::commits::{self, NewCommit};
use crate::identity::Identity;
use crate::trees::TreeId;

/// A commit whose changes could not be made on top of another.
#[derive(Debug)]
pub struct Conflict {
    pub commit: CommitId,
    pub paths: Vec<String>,
    /// The merged tree, with conflict markers in those files.
    pub tree: TreeId,
}

/// The new commit, or why there is none.
pub type Combined = Result<CommitId, Conflict>;

fn list(checkout: &Checkout, args: &[&str]) -> Result<Vec<CommitId>> {
    let ids = Git::new(&checkout.root, ["rev-list", "--reverse", "--topo-order"])
        .args(args)
        .args(["--"])
        .text()?;
    Ok(ids.lines().map(CommitId::new).collect())
}

/// Lists the commits of `tip`'s own line that `base` lacks, the oldest first.
pub fn since(
    checkout: &Checkout,
    base: Option<&CommitId>,
    tip: &CommitId,
) -> Result<Vec<CommitId>> {
    let range = match base {
        Some(base) => format!("{base}..{tip}"),
        None => tip.to_string(),
    };
    list(checkout, &["--first-parent", "-n1000", &range])
}

/// Lists the commits of `tip`'s own line that no remote has, the oldest first.
pub fn unpushed(checkout: &Checkout, tip: &CommitId) -> Result<Vec<CommitId>> {
    list(
        checkout,
        &[
            "--first-parent",
            "-n1000",
            tip.as_str(),
            "--not",
            "--remotes",
        ],
    )
}

/// Lists the commits of `tip` that no other branch than `branch` has, here or on a remote.
pub fn only_on_branch(
    checkout: &Checkout,
    branch: Option<&str>,
    tip: &CommitId,
) -> Result<Vec<CommitId>> {
    let branch = branch.unwrap_or("HEAD");
    let local = format!("--exclude={branch}");
    let remote = format!("--exclude=*/{branch}");
    list(
        checkout,
        &[
            "-n1000",
            tip.as_str(),
            "--not",
            &local,
            "--branches",
            &remote,
            "--exclude=*/HEAD",
            "--remotes",
        ],
    )
}

/// Lists the commits of `old` whose work `new` lacks, the oldest first.
///
/// A rebased copy counts as the commit itself, and a squash of them all as each of them.
pub fn left_behind(checkout: &Checkout, old: &CommitId, new: &CommitId) -> Result<Vec<CommitId>> {
    let only_old = describe(checkout, new, old)?;
    if only_old.is_empty() || has_changes_of(checkout, new, old)? {
        return Ok(Vec::new());
    }

    let only_new = describe(checkout, old, new)?;
    let mut commits = Vec::new();
    for (commit, description) in only_old {
        if !only_new.iter().any(|(_, other)| *other == description) {
            commits.push(commit);
        }
    }
    Ok(commits)
}

/// Lists the commits of `tip` that `base` lacks, and that change a file. None if `tip` is pruned.
pub fn changing_file(file: &RepoFile, base: &CommitId, tip: &CommitId) -> Result<Vec<CommitId>> {
    let commits = Git::new(
        &file.checkout.root,
        ["rev-list", "-n100", &format!("{base}..{tip}")],
    )
    .paths([&file.path])
    .none_on_any_refusal()?;
    Ok(commits
        .unwrap_or_default()
        .lines()
        .map(CommitId::new)
        .collect())
}

/// Finds HEAD's last commit that changes a file or folder. `None` also if there is no commit.
pub fn last_change(file: &RepoFile) -> Result<Option<CommitId>> {
    let commit = Git::new(&file.checkout.root, ["rev-list", "-n1", "HEAD"])
        .paths([&file.path])
        .none_on_any_refusal()?;
    Ok(commit
        .filter(|commit| !commit.is_empty())
        .map(CommitId::new))
}

/// Pairs each commit that only `old` has with its rebased copy in `new`, if there is one.
pub fn copies(
    checkout: &Checkout,
    old: &CommitId,
    new: &CommitId,
) -> Result<Vec<(CommitId, CommitId)>> {
    let only_old = describe(checkout, new, old)?;
    if only_old.is_empty() {
        return Ok(Vec::new());
    }

    let mut pairs = Vec::new();
    for (copy, description) in describe(checkout, old, new)? {
        if let Some((original, _)) = only_old.iter().find(|(_, other)| *other == description) {
            pairs.push((original.clone(), copy));
        }
    }
    Ok(pairs)
}

/// Lists the commits of `tip` that `base` lacks, each with its author's time and its subject. A
/// rebase keeps those, even where it resolves a conflict.
fn describe(
    checkout: &Checkout,
    base: &CommitId,
    tip: &CommitId,
) -> Result<Vec<(CommitId, String)>> {
    let listing = Git::new(
        &checkout.root,
        ["rev-list", "--reverse", "-n1000", "--no-commit-header"],
    )
    .args(["--format=%H %at %s", &format!("{base}..{tip}"), "--"])
    .text()?;

    let mut commits = Vec::new();
    for (id, description) in listing.lines().filter_map(|line| line.split_once(' ')) {
        commits.push((CommitId::new(id), description.to_owned()));
    }
    Ok(commits)
}

/// Returns the first line of a commit's message.
pub fn subject(checkout: &Checkout, commit: &CommitId) -> Result<String> {
    Git::new(
        &checkout.root,
        [
            "rev-list",
            "-n1",
            "--no-commit-header",
            "--format=%s",
            commit.as_str(),
            "--",
        ],
    )
    .text()
}

/// Lists the commits that `git rebase` would replay, the oldest first.
///
/// `upstream_ref` lets it leave out those that a remote branch had before it was rewritten.
pub fn to_replay(
    checkout: &Checkout,
    tip: &CommitId,
    onto: &CommitId,
    upstream_ref: Option<&str>,
) -> Result<Vec<CommitId>> {
    let range = format!("{onto}...{tip}");
    let mut args = vec!["--no-merges", "--cherry-pick", "--right-only", &range];

    let mut fork_point = None;
    if let Some(name) = upstream_ref {
        fork_point = Git::new(
            &checkout.root,
            ["merge-base", "--fork-point", name, tip.as_str()],
        )
        .none_on_exit_1()?;
    }
    if let Some(commit) = &fork_point {
        args.extend(["--not", commit]);
    }
    list(checkout, &args)
}

/// Whether `commit` has `ancestor` in its history.
pub fn contains(checkout: &Checkout, commit: &CommitId, ancestor: &CommitId) -> Result<bool> {
    Git::new(
        &checkout.root,
        [
            "merge-base",
            "--is-ancestor",
            ancestor.as_str(),
            commit.as_str(),
        ],
    )
    .false_on_exit_1()
}

/// Whether merging `other` into `commit` would change nothing, as after a squash.
pub fn has_changes_of(checkout: &Checkout, commit: &CommitId, other: &CommitId) -> Result<bool> {
    // Git refuses a conflict and unrelated histories alike.
    let merged = Git::new(
        &checkout.root,
        [
            "merge-tree",
            "--write-tree",
            commit.as_str(),
            other.as_str(),
        ],
    )
    .none_on_any_refusal()?;
    Ok(merged == Some(tree_of(checkout, commit)?.0))
}

/// Makes the commit that `git merge` would.
pub fn merge(
    checkout: &Checkout,
    ours: &CommitId,
    theirs: &CommitId,
    message: &str,
) -> Result<Combined> {
    let (tree, paths) = merge_trees(checkout, ours, theirs)?;
    if !paths.is_empty() {
        return Ok(Err(Conflict {
            commit: ours.clone(),
            paths,
            tree,
        }));
    }
    Ok(Ok(commit_merge(checkout, &tree, [ours, theirs], message)?))
}

/// Makes a merge commit of a tree.
pub fn commit_merge(
    checkout: &Checkout,
    tree: &TreeId,
    parents: [&CommitId; 2],
    message: &str,
) -> Result<CommitId> {
    let commit = NewCommit {
        tree,
        parents: &parents.map(CommitId::clone),
        author: &Identity::author(checkout)?,
        message: &format!("{message}\n"),
    };
    commits::create(checkout, &commit)
}

/// Makes the commit that `git cherry-pick` would. If `onto` has the changes, it is the result.
pub fn pick(checkout: &Checkout, commit: &CommitId, onto: &CommitId) -> Result<Combined> {
    let Some(parent) = commits::parents(checkout, commit)?.into_iter().next() else {
        bail!(
            "{} is a first commit, so the two histories are unrelated",
            commit.short()
        );
    };
    if parent == *onto {
        return Ok(Ok(commit.clone()));
    }

    // Before 2.40, git cannot be told the merge base. A commit with that parent has the same
    // effect.
    let onto_tree = tree_of(checkout, onto)?;
    let stand_in = Git::new(
        &checkout.root,
        [
            "commit-tree",
            onto_tree.as_str(),
            "-p",
            parent.as_str(),
            "-m",
            "base",
        ],
    )
    .text()?;
    let (tree, paths) = merge_trees(checkout, &CommitId::new(stand_in), commit)?;
    if !paths.is_empty() {
        return Ok(Err(Conflict {
            commit: commit.clone(),
            paths,
            tree,
        }));
    }

    let was_empty = tree_of(checkout, commit)? == tree_of(checkout, &parent)?;
    if tree == onto_tree && !was_empty {
        return Ok(Ok(onto.clone()));
    }
    let copy = NewCommit {
        tree: &tree,
        parents: std::slice::from_ref(onto),
        author: &Identity::author_of(checkout, commit)?,
        message: &format!("{}\n", commits::message(checkout, commit)?),
    };
    Ok(Ok(commits::create(checkout, &copy)?))
}

fn tree_of(checkout: &Checkout, commit: &CommitId) -> Result<TreeId> {
    Ok(TreeId(
        Git::new(&checkout.root, ["rev-parse", &format!("{commit}^{{tree}}")]).text()?,
    ))
}

/// Returns the merged tree, and the files that conflict.
fn merge_trees(
    checkout: &Checkout,
    ours: &CommitId,
    theirs: &CommitId,
) -> Result<(TreeId, Vec<String>)> {
    let output = Git::new(
        &checkout.root,
        [
            "merge-tree",
            "--write-tree",
            "-z",
            "--name-only",
            "--no-messages",
        ],
    )
    .args([ours.as_str(), theirs.as_str()])
    .untimed()
    .output()?;
    let stdout = String::from_utf8_lossy(&output.stdout);
    let mut fields = stdout
        .split('\0')
        .filter(|field| !field.is_empty())
        .map(str::to_owned);

    let tree = fields.next();
    let conflicts: Vec<String> = fields.collect();

    match (output.code(), tree) {
        // As when one side splits a folder, and the other adds a file to it.
        (Some(1), Some(_)) if conflicts.is_empty() => bail!(
            "the two sides conflict over a folder that one has renamed, so nothing was changed; \
             resolve that with git, in a checkout of its own"
        ),
        (Some(0 | 1), Some(tree)) => Ok((TreeId(tree), conflicts)),
        _ => bail!(
            "`git merge-tree` failed: {}",
            String::from_utf8_lossy(&output.stderr).trim()
        ),
    }
}
