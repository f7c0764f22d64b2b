//! Commits, branches and HEAD.

use std::io::{BufRead, BufReader, Write};
use std::path::Path;

use anyhow::{Context as _, Result, ensure};
use maestro_core::{Checkout, CommitId, Timestamp};

use crate::batch;
use crate::command::Git;
use crate::history;

/// The commit at HEAD. `None` if there is none yet.
pub fn head(checkout: &Checkout) -> Result<Option<CommitId>> {
    match checkout.read_head() {
        Some(commit) => Ok(Some(commit)),
        None => resolve(&checkout.root, "HEAD"),
    }
}

/// The full name of the ref that HEAD points to, however refs are stored. `None` if it is detached.
pub(crate) fn head_ref(checkout: &Checkout) -> Result<Option<String>> {
    Git::new(&checkout.root, ["symbolic-ref", "-q", "HEAD"]).none_on_exit_1()
}

/// The branch that is checked out, however refs are stored. `None` if HEAD is detached.
#[expect(clippy::disallowed_methods, reason = "the placeholder is handled here")]
pub fn current_branch(checkout: &Checkout) -> Result<Option<String>> {
    match checkout.branch() {
        // With reftable, the file `HEAD` only holds this placeholder.
        Some(name) if name == ".invalid" => {
            let name = head_ref(checkout)?;
            Ok(name.and_then(|name| name.strip_prefix("refs/heads/").map(str::to_owned)))
        }
        name => Ok(name),
    }
}

/// Finds the commit that a ref's name or a hash stands for.
pub fn resolve(folder: &Path, name: &str) -> Result<Option<CommitId>> {
    Ok(rev_parse(folder, name).none_on_exit_1()?.map(CommitId::new))
}

/// Like [`resolve`], for a revision that somebody typed.
///
/// Git treats some of those as fatal errors, such as `@{upstream}` on a branch that has none.
pub fn resolve_user_input(folder: &Path, revision: &str) -> Result<Option<CommitId>> {
    Ok(rev_parse(folder, revision)
        .none_on_any_refusal()?
        .map(CommitId::new))
}

fn rev_parse(folder: &Path, revision: &str) -> Git {
    Git::new(folder, ["rev-parse", "-q", "--verify", "--end-of-options"])
        .args([format!("{revision}^{{commit}}")])
}

/// The commit at the tip of a branch. `None` if there is no such branch.
pub fn branch_tip(folder: &Path, branch: &str) -> Result<Option<CommitId>> {
    resolve(folder, &format!("refs/heads/{branch}"))
}

/// The latest commit that both have in their history.
pub fn merge_base(
    checkout: &Checkout,
    left: &CommitId,
    right: &CommitId,
) -> Result<Option<CommitId>> {
    let base = Git::new(
        &checkout.root,
        ["merge-base", left.as_str(), right.as_str()],
    )
    .none_on_exit_1()?;
    Ok(base.map(CommitId::new))
}

/// The full name of the ref that somebody typed, as for `@{u}` or `origin`. `None` if it is no ref.
pub fn full_name(checkout: &Checkout, revision: &str) -> Result<Option<String>> {
    Git::new(
        &checkout.root,
        ["rev-parse", "-q", "--verify", "--symbolic-full-name"],
    )
    .args(["--end-of-options", revision])
    .none_on_any_refusal()
}

/// Counts the commits that only HEAD has, and those that only `other` has.
pub fn ahead_and_behind(folder: &Path, other: &CommitId) -> Result<(usize, usize)> {
    let counts = Git::new(folder, ["rev-list", "--left-right", "--count"])
        .args([&format!("HEAD...{other}"), "--"])
        .text()?;
    let (ahead, behind) = counts
        .split_once('\t')
        .context("git did not count the commits")?;
    Ok((ahead.parse()?, behind.parse()?))
}

/// Lists the commits, among the last twenty, that HEAD has pointed to since a time.
pub fn visited_since(checkout: &Checkout, since: Timestamp) -> Result<Vec<CommitId>> {
    if head(checkout)?.is_none() {
        return Ok(Vec::new());
    }
    let reflog = read_reflog(
        checkout,
        "HEAD",
        ["log", "-g", "-n20", "--date=unix", "--format=%H %gd"],
    )?;

    let mut commits = Vec::new();
    for line in reflog.lines() {
        if let Some((commit, time)) = line.trim_end_matches('}').split_once(" HEAD@{")
            && time
                .parse::<u64>()
                .is_ok_and(|seconds| seconds >= since.0 / 1000)
        {
            commits.push(CommitId::new(commit));
        }
    }
    Ok(commits)
}

/// Lists the commits that git has made in this checkout, among HEAD's last fifty moves.
pub fn recently_committed(checkout: &Checkout) -> Result<Vec<CommitId>> {
    let reflog = Git::new(
        &checkout.root,
        [
            "log",
            "-g",
            "-n50",
            "--no-show-signature",
            "--format=%H %gs",
        ],
    )
    .text()?;
    let moves = reflog.lines().filter_map(|line| line.split_once(' '));
    Ok(moves
        .filter(|(_, action)| makes_commit(action))
        .map(|(commit, _)| CommitId::new(commit))
        .collect())
}

fn makes_commit(reflog_action: &str) -> bool {
    let verbs = ["commit", "revert:", "cherry-pick:", "am:"];
    verbs.iter().any(|verb| reflog_action.starts_with(verb))
        && reflog_action != "cherry-pick: fast-forward"
}

/// Whether a branch is, or has been, at this commit.
pub fn has_been_at(checkout: &Checkout, branch: &str, commit: &CommitId) -> Result<bool> {
    let reflog = Git::new(
        &checkout.root,
        ["rev-list", "-g", &format!("refs/heads/{branch}"), "--"],
    )
    .text()?;
    Ok(reflog.lines().any(|line| line == commit.as_str()))
}

/// A branch that is about to be moved or deleted.
pub struct BranchChange<'a> {
    /// `None` is whatever HEAD points to.
    pub branch: Option<&'a str>,
    /// The revision that it moves to. `None` deletes it.
    pub to: Option<&'a str>,
    /// Other branches that will be gone by then.
    pub also_deleted: &'a [String],
}

/// Counts the commits that no branch, remote or tag would reach after the change.
///
/// A deleted branch whose changes were merged in another form, as by a squash, has none.
pub fn count_stranded(checkout: &Checkout, change: &BranchChange) -> Result<usize> {
    let root = &checkout.root;
    let tip = match change.branch {
        Some(branch) => branch_tip(root, branch)?,
        None => head(checkout)?,
    };
    let Some(tip) = tip else { return Ok(0) };

    let mut listing = Git::new(root, ["rev-list", "--count", tip.as_str(), "--not"]);
    if let Some(revision) = change.to {
        // Git will refuse to move a branch to a commit that does not exist.
        match resolve_user_input(root, revision)? {
            Some(target) if target != tip => listing = listing.args([target.as_str()]),
            _ => return Ok(0),
        }
    }

    let branch = change
        .branch
        .map(str::to_owned)
        .or(current_branch(checkout)?);
    for name in branch.iter().chain(change.also_deleted) {
        listing = listing.args([format!("--exclude={name}")]);
    }
    let count = listing
        .args(["--branches", "--remotes", "--tags"])
        .text()?
        .parse()?;

    if count > 0
        && change.to.is_none()
        && let Some(head) = head(checkout)?
        && history::has_changes_of(checkout, &head, &tip)?
    {
        return Ok(0);
    }
    Ok(count)
}

/// Counts the commits that HEAD has, and no branch, remote or tag.
pub fn count_only_at_head(checkout: &Checkout) -> Result<usize> {
    let count = Git::new(&checkout.root, ["rev-list", "--count", "HEAD"])
        .args(["--not", "--branches", "--remotes", "--tags", "--"])
        .text()?;
    Ok(count.parse()?)
}

/// Whether the repository holds commits or stashes that no remote has.
pub fn has_unpushed(checkout: &Checkout) -> Result<bool> {
    let commit = Git::new(&checkout.root, ["rev-list", "-n1", "--exclude=refs/tags/*"])
        .args(["--all", "--not", "--remotes"])
        .text()?;
    Ok(!commit.is_empty())
}

/// Lists the submodules with commits that exist only in this checkout.
pub fn unpushed_submodules(checkout: &Checkout) -> Result<Vec<String>> {
    const PRINT_IF_UNPUSHED: &str = "test -z \"$(git rev-list -n1 HEAD --branches \
                                     --not --remotes --tags)\" || echo \"$displaypath\"";

    if !checkout
        .git_dir()
        .is_some_and(|dir| dir.join("modules").exists())
    {
        return Ok(Vec::new());
    }
    let paths = Git::new(&checkout.root, ["submodule", "--quiet", "foreach"])
        .args(["--recursive", PRINT_IF_UNPUSHED])
        .text()?;
    Ok(paths.lines().map(str::to_owned).collect())
}

/// Whether a branch is the remote's default one, or has one of the usual names for that.
pub fn is_main_branch(checkout: &Checkout, remote: &str, branch: &str) -> Result<bool> {
    if ["main", "master", "trunk"].contains(&branch) {
        return Ok(true);
    }

    // The remote may be a URL, which makes no valid name for a ref.
    let remote_head = format!("refs/remotes/{remote}/HEAD");
    let default =
        Git::new(&checkout.root, ["symbolic-ref", "-q", &remote_head]).none_on_any_refusal()?;
    Ok(default == Some(format!("refs/remotes/{remote}/{branch}")))
}

/// Moves HEAD from `old` to `new`, and first runs `meanwhile` while no other commit can land.
///
/// Git holds the branch's lock, and gives it up by itself if we are killed.
pub fn move_head(
    checkout: &Checkout,
    old: Option<&CommitId>,
    new: &CommitId,
    reflog_message: &str,
    meanwhile: impl FnOnce() -> Result<()>,
) -> Result<()> {
    move_ref(checkout, "HEAD", old, new, reflog_message, meanwhile)
}

/// Like [`move_head`], for any ref by its full name.
pub fn move_ref(
    checkout: &Checkout,
    name: &str,
    old: Option<&CommitId>,
    new: &CommitId,
    reflog_message: &str,
    meanwhile: impl FnOnce() -> Result<()>,
) -> Result<()> {
    let mut git = Git::new(
        &checkout.root,
        ["update-ref", "-m", reflog_message, "--stdin"],
    )
    .spawn()?;
    let mut stdin = git.stdin.take().context("git has no stdin")?;
    let stdout = git.stdout.take().context("git has no stdout")?;
    let mut replies = BufReader::new(stdout).lines().map_while(Result::ok);
    let mut send = |commands: &str, expected_reply: &str| {
        stdin.write_all(commands.as_bytes()).is_ok() && replies.any(|reply| reply == expected_reply)
    };

    let old = match old {
        Some(old) => old.to_string(),
        None => null_id(new),
    };
    let prepare = format!("start\nupdate {name} {new} {old}\nprepare\n");
    let mut result = Ok(());
    let mut has_moved = false;
    if send(&prepare, "prepare: ok") {
        result = meanwhile();
        has_moved = result.is_ok() && send("commit\n", "commit: ok");
    }

    // Closing stdin aborts a transaction that was not committed.
    drop(stdin);
    let stderr = git.wait_with_output()?.stderr;
    result?;
    ensure!(has_moved, "{}", String::from_utf8_lossy(&stderr).trim());
    Ok(())
}

/// The id by which git says "no object", in the same hash function as `like`.
fn null_id(like: &CommitId) -> String {
    "0".repeat(like.as_str().len())
}

/// Runs a git command that prints a ref's log. A batch runs it again only when the log has changed.
pub(crate) fn read_reflog<const N: usize>(
    checkout: &Checkout,
    name: &str,
    arguments: [&str; N],
) -> Result<String> {
    let git = Git::new(&checkout.root, arguments);
    let folder = if name == "HEAD" {
        checkout.git_dir()
    } else {
        checkout.common_dir()
    };
    let Some(logs) = folder
        .map(|folder| folder.join("logs"))
        .filter(|logs| logs.exists())
    else {
        // With reftable, no file tells of a change.
        return git.text();
    };

    let state = logs
        .join(name)
        .metadata()
        .ok()
        .map(|log| (log.len(), log.modified().ok()));
    batch::output_once(git, &format!("{state:?}"))
}
