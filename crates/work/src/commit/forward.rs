//! Moving a checkout to a later commit, under its uncommitted work.

use std::time::Duration;

use anyhow::{Context as _, Result, bail};
use maestro_core::process::poll_until;
use maestro_core::{Author, Context, RepoFile, text};

use super::index_line;
use super::publish::restage;
use crate::merge::{Apart, merge};
use crate::repository::TreeChange;
use crate::tracking::content::{Content, bytes};
use crate::tracking::settle::{TreeEntry, checked_out, head};
use crate::tracking::tracked::Tracked;
use crate::{Repository, survey};

/// What a file with uncommitted changes becomes; `None` if they conflict.
fn merged(
    tracked: &Tracked,
    old: Option<&TreeEntry>,
    new: Option<&TreeEntry>,
) -> Result<Option<Option<Content>>> {
    let read = |entry: Option<&TreeEntry>| {
        entry
            .map(|entry| checked_out(&tracked.file, entry, tracked.content.as_ref()))
            .transpose()
    };
    let (old, new) = (read(old)?, read(new)?);
    Ok(match (&tracked.content, &new) {
        (ours, theirs) if ours == theirs => Some(new),
        (Some(ours), Some(theirs)) if old.is_some() => merge(
            bytes(old.as_ref()),
            &ours.bytes,
            &theirs.bytes,
            Apart::NoOverlap,
        )
        .ok()
        .map(|text| Some(Content::new(text, theirs.blob.mode))),
        _ => None,
    })
}

/// Fast-forwards from `from` to `to`, and returns the files with uncommitted work that could not be
/// given the change after all. `None`, with nothing changed, if HEAD has left `from`.
pub fn fast_forward(cx: &Context, from: &str, to: &str) -> Result<Option<Vec<String>>> {
    let _turn = super::take_turn(cx)?;
    let (repository, dirty) = (
        Repository(&cx.checkout),
        survey(cx, &cx.checkout.root, &[])?,
    );
    if head(&cx.checkout)? != from {
        return Ok(None);
    }
    let mut shared = repository.changes(Some(from), to)?;
    let is_dirty = |path: &String| dirty.iter().any(|dirty| dirty.file.path == *path);
    let is_ignored = |(path, old, _): &&TreeChange| {
        old.is_none()
            && !is_dirty(path)
            && cx
                .checkout
                .root
                .join(path)
                .symlink_metadata()
                .is_ok_and(|meta| !meta.is_dir())
    };
    let in_the_way = text::list(shared.iter().filter(is_ignored).map(|(path, ..)| path), 12);
    anyhow::ensure!(
        in_the_way.is_empty(),
        "it would overwrite {in_the_way}, which git ignores here; move that away first"
    );
    shared.retain(|(path, ..)| is_dirty(path));
    let (index, mut before, mut after, mut clashes) = (
        repository.staged(&[])?,
        String::new(),
        String::new(),
        Vec::new(),
    );
    let mut kept = String::new();
    for (path, old, new) in &shared {
        let file = cx.checkout.file(path);
        clashes.extend(
            merged(
                &Tracked::open(cx, file.clone())?,
                old.as_ref(),
                new.as_ref(),
            )?
            .is_none()
            .then_some(path),
        );
        before += &index_line(path, index.get(path), to);
        after += &index_line(path, new.as_ref(), to);
        if let (Some(staged), Some(new)) = (
            index
                .get(path)
                .filter(|staged| Some(*staged) != old.as_ref()),
            new,
        ) {
            kept += &index_line(
                path,
                Some(&restage(&file, &[], staged, old.as_ref(), new)?),
                to,
            );
        }
    }
    if !clashes.is_empty() {
        bail!(
            "uncommitted work in {} conflicts with it; commit that work first",
            text::list(clashes, 12)
        );
    }
    // Git leaves a file alone whose index entry is the new one already.
    let stage = |lines: String| {
        if lines.is_empty() {
            Ok(())
        } else {
            repository
                .git(["update-index", "-z", "--index-info"])
                .input(lines)
                .bytes()
                .map(drop)
        }
    };
    stage(after)?;
    if let Err(error) = repository
        .git([
            "merge",
            "-q",
            "--ff-only",
            "--no-autostash",
            "--no-overwrite-ignore",
            to,
        ])
        .untimed()
        .bytes()
    {
        return stage(before).and(Err(error));
    }
    // HEAD has moved, so nothing below may stop halfway. An agent's lock or git's lasts a moment.
    let insist = |work: &dyn Fn() -> Result<()>| {
        poll_until(Duration::from_secs(15), Duration::from_millis(200), || {
            work().ok()
        })
        .is_some()
    };
    insist(&|| stage(kept.clone()));
    shared.retain(|(path, old, new)| {
        !insist(&|| carry(cx, &cx.checkout.file(path), old.as_ref(), new.as_ref()))
    });
    Ok(Some(shared.into_iter().map(|(path, ..)| path).collect()))
}

fn carry(
    cx: &Context,
    file: &RepoFile,
    old: Option<&TreeEntry>,
    new: Option<&TreeEntry>,
) -> Result<()> {
    Tracked::rewrite(
        cx,
        file,
        &Author::Outside,
        |tracked| {
            merged(tracked, old, new)?
                .map(Some)
                .context("it conflicts now")
        },
        |tracked| tracked.record.lost.retain(|lost| lost.confirmed),
    )
}
