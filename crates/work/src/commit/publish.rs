//! Moving HEAD and the real index together.

use std::io::{BufRead, BufReader, Write};
use std::time::Duration;

use anyhow::{Context as _, Result, bail};
use maestro_core::process::poll_until;
use maestro_core::{Context, RepoFile};

use super::index_line;
use super::parts::{Part, store};
use crate::Repository;
use crate::merge::{Apart, merge};
use crate::tracking::content::Content;
use crate::tracking::settle::{TreeEntry, checked_out, head};

/// How long another git command may hold the index or the branch.
const PATIENCE: Duration = Duration::from_secs(60);

/// The files that the commit changes; `None` if HEAD has left `parent`.
pub(super) fn publish(
    cx: &Context,
    parts: &[Part],
    parent: &str,
    commit: &str,
    subject: &str,
) -> Result<Option<Vec<String>>> {
    let repository = Repository(&cx.checkout);
    let changes = repository.changes(Some(parent).filter(|parent| !parent.is_empty()), commit)?;
    let mut obstacle = String::new();
    let mut attempt = || -> Result<Option<bool>> {
        if head(&cx.checkout)? != parent {
            return Ok(Some(false));
        }
        repository.ensure_not_midway()?;
        let staged = repository.staged(&[])?;
        let mut lines = String::new();
        for (path, old, new) in &changes {
            let entry = match (staged.get(path), new) {
                (staged, _) if staged == old.as_ref() => new.clone(),
                (Some(staged), Some(new)) => Some(restage(
                    &cx.checkout.file(path),
                    parts,
                    staged,
                    old.as_ref(),
                    new,
                )?),
                // Its removal is staged.
                (None, _) => continue,
                (Some(_), None) => None,
            };
            lines.push_str(&index_line(path, entry.as_ref(), commit));
        }
        let moved = with_head_locked(cx, parent, commit, subject, || {
            repository
                .git(["update-index", "-z", "--index-info"])
                .input(lines)
                .bytes()
                .map(drop)
        });
        Ok(moved
            .map_err(|error| obstacle = format!("{error:#}"))
            .ok()
            .map(|()| true))
    };
    match poll_until(PATIENCE, Duration::from_millis(100), || {
        attempt().transpose()
    })
    .transpose()?
    {
        None => bail!("nothing was committed: {obstacle}"),
        Some(false) => Ok(None),
        Some(true) => {
            // Only so that the new entries do not look modified to plumbing; git does it by itself, too.
            repository
                .git(["update-index", "-q", "--refresh"])
                .succeeds()?;
            Ok(Some(changes.into_iter().map(|(path, ..)| path).collect()))
        }
    }
}

/// Keeps what was staged beside the commit's own change. What conflicts is an older state of that change.
pub(super) fn restage(
    file: &RepoFile,
    parts: &[Part],
    staged: &TreeEntry,
    old: Option<&TreeEntry>,
    new: &TreeEntry,
) -> Result<TreeEntry> {
    let read = |entry: &TreeEntry| checked_out(file, entry, None);
    let (ours, theirs) = (read(staged)?, read(new)?);
    let merged = match parts
        .iter()
        .find(|part| part.file == *file && part.entry.as_ref() == Some(new))
    {
        Some(part) => part.onto(&ours.bytes),
        None => merge(
            &old.map(read)
                .transpose()?
                .map(|old| old.bytes)
                .unwrap_or_default(),
            &ours.bytes,
            &theirs.bytes,
            Apart::NoOverlap,
        )
        .ok(),
    };
    let mode = if old.is_some_and(|old| old.mode == new.mode) {
        ours.blob.mode
    } else {
        theirs.blob.mode
    };
    merged.map_or_else(
        || Ok(new.clone()),
        |text| store(file, &Content::new(text, mode)),
    )
}

/// Runs `meanwhile` while no other commit can land, and then moves HEAD. A plain commit thus never
/// meets the new HEAD with the old index, which would revert ours. Git holds the lock, and gives it
/// up by itself if we are killed.
fn with_head_locked(
    cx: &Context,
    parent: &str,
    commit: &str,
    subject: &str,
    meanwhile: impl FnOnce() -> Result<()>,
) -> Result<()> {
    let mut git = Repository(&cx.checkout)
        .git(["update-ref", "-m", &format!("commit: {subject}"), "--stdin"])
        .converse()?;
    let (mut orders, answers) = git
        .stdin
        .take()
        .zip(git.stdout.take())
        .context("git has no pipes")?;
    let mut answers = BufReader::new(answers).lines().map_while(Result::ok);
    let old = if parent.is_empty() {
        "0".repeat(commit.len())
    } else {
        parent.to_owned()
    };
    let mut order = |text: &str, wanted: &str| {
        orders.write_all(text.as_bytes()).is_ok() && answers.any(|answer| answer == wanted)
    };
    let moved = match order(
        &format!("start\nupdate HEAD {commit} {old}\nprepare\n"),
        "prepare: ok",
    ) {
        true => meanwhile().map(|()| order("commit\n", "commit: ok")),
        false => Ok(false),
    };
    drop(orders);
    let said = git.wait_with_output()?.stderr;
    anyhow::ensure!(moved?, "{}", String::from_utf8_lossy(&said).trim());
    Ok(())
}
