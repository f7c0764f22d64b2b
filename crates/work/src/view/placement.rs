//! Puts an author's lines on the commit that the next one of its commits follows.
//!
//! For most authors that is HEAD, and there is nothing to do. With a branch of its own, an agent's
//! lines stay in the checkout once they are committed, so only what is new is put on the branch.

use std::collections::HashSet;
use std::path::Path;

use anyhow::{Context as _, Result, bail, ensure};
use maestro_core::{
    Author, Blob, Claim, CommitId, CommittedChange, Context, Entry, FileRecord, OwnBranch,
    RepoFile, Timestamp, text,
};
use maestro_git::{TreeEntry, TreeId, branches, history, index, refs, trees};

use super::lost_lines;
use super::own_branch::apply_all;
use crate::tracking::committed::version_in_commit;
use crate::tracking::content::{Content, blob_of, is_same_content, transplant_content};
use crate::tracking::journal::changes_since;

/// A file at HEAD, and with one author's lines. `None` is "no such file".
pub(crate) struct OwnFile {
    pub(crate) file: RepoFile,
    pub(crate) base: Option<Content>,
    pub(crate) view: Option<Content>,
}

/// A commit, and what an author changes in it.
pub(crate) struct Placement {
    /// The author's own branch, if the commit is its tip.
    pub(crate) branch: Option<String>,
    pub(crate) parent: Option<CommitId>,
    /// `None` removes the file.
    pub(crate) changes: Vec<(RepoFile, Option<Content>)>,
    /// What is to be remembered once the changes are committed.
    pub(crate) committed: Vec<CommittedChange>,
}

/// `files` has every file, of those that `is_wanted` picks, in which the author has lines.
pub(crate) fn place(
    cx: &Context,
    record: &OwnBranch,
    head: Option<&CommitId>,
    mut files: Vec<OwnFile>,
    is_wanted: impl Fn(&RepoFile) -> bool,
) -> Result<Placement> {
    let mut placement = Placement {
        branch: record.name.clone(),
        parent: head.cloned(),
        changes: Vec::new(),
        committed: Vec::new(),
    };
    if let Some(name) = &record.name {
        placement.parent = Some(latest_tip(cx, name)?);
    }

    for change in &record.committed {
        let file = cx.checkout.file(&change.path);
        if is_wanted(&file) && !files.iter().any(|own| own.file == file) {
            files.extend(find_taken_back(cx, record, head, file)?);
        }
    }

    let mut conflicts = Vec::new();
    for own in files {
        let path = own.file.path.clone();
        let earlier = record.changes_to(&path).next_back();
        if record.name.is_none() && earlier.is_none() {
            placement.changes.push((own.file, own.view));
            continue;
        }

        let last_committed = as_last_committed(cx, record, &own)?;
        // Lines that were lost, as to a stash, must not be taken off the branch.
        let start = if lost_lines::are_lost(cx, record, &own.file)? {
            &own.base
        } else {
            &last_committed
        };
        if is_same_content(start.as_ref(), own.view.as_ref()) {
            continue;
        }
        let at_parent =
            version_in_commit(cx, &own.file, placement.parent.as_ref(), own.base.as_ref())?;
        let content =
            match transplant_content(start.as_ref(), own.view.as_ref(), at_parent.as_ref()) {
                Ok(content) => content,
                Err(_) if has_started_from(cx, record, &own, at_parent.as_ref())? => {
                    own.view.clone()
                }
                Err(_) => {
                    conflicts.push(own.file.path);
                    continue;
                }
            };

        if let Some(branch) = &record.name {
            placement
                .committed
                .push(remember(cx, branch, last_committed.as_ref(), &own)?);
        }
        if !is_same_content(content.as_ref(), at_parent.as_ref()) {
            placement.changes.push((own.file, content));
        }
    }

    if !conflicts.is_empty() {
        bail!("{}", explain_conflicts(record, &conflicts));
    }
    Ok(placement)
}

/// Whether the author has made the file as the branch has it since its last commit, and nobody else
/// has changed it since. That is so after `git checkout BRANCH -- PATH`.
fn has_started_from(
    cx: &Context,
    record: &OwnBranch,
    own: &OwnFile,
    on_branch: Option<&Content>,
) -> Result<bool> {
    let object = |blob: Option<&Blob>| blob.map(|blob| blob.object.clone());
    let last_commit = record.changes_to(&own.file.path).next_back();
    let since = last_commit.map(|change| change.time).unwrap_or_default();
    let changes = changes_since(cx, &own.file, since)?;

    let last = changes.last().and_then(|change| change.version.as_ref());
    if object(last) != object(own.view.as_ref().map(|view| &view.blob)) {
        return Ok(false);
    }

    let is_own = |change: &&Entry| {
        change.author.as_ref().and_then(Author::only_agent) == Some(&record.agent)
    };
    let wanted = object(on_branch.map(|content| &content.blob));
    let mut own_changes = changes.iter().rev().take_while(is_own);
    Ok(own_changes.any(|change| object(change.version.as_ref()) == wanted))
}

/// Returns a file in which the author has no lines now, if it has really taken back those that it
/// had committed. They may also have been left out, or have become another's.
fn find_taken_back(
    cx: &Context,
    record: &OwnBranch,
    head: Option<&CommitId>,
    file: RepoFile,
) -> Result<Option<OwnFile>> {
    let on_disk = Content::read(&file.absolute(), cx.config.settings.skip_over_bytes)?;
    let file_record: FileRecord = cx.store.load(file.key())?.unwrap_or_default();
    if file_record.work.has_claim_by(&record.agent)
        || lost_lines::are_in(cx, record, &file, on_disk.as_ref())?
    {
        return Ok(None);
    }

    let base = version_in_commit(cx, &file, head, on_disk.as_ref())?;
    Ok(Some(OwnFile {
        file,
        view: base.clone(),
        base,
    }))
}

/// Returns the file at HEAD with those of the author's lines that are on a branch.
fn as_last_committed(cx: &Context, record: &OwnBranch, own: &OwnFile) -> Result<Option<Content>> {
    let Some(last) = record.changes_to(&own.file.path).next_back() else {
        return Ok(own.base.clone());
    };
    let file_record: FileRecord = cx.store.load(own.file.key())?.unwrap_or_default();
    let claims: Vec<&Claim> = file_record
        .work
        .claims
        .iter()
        .filter(|claim| claim.author.includes(&record.agent))
        .collect();

    let committed = apply_all(cx, record.changes_to(&own.file.path), own.base.as_ref())?;
    let changes_nothing_at_head = is_same_content(committed.as_ref(), own.base.as_ref());
    let is_untouched = !claims.is_empty() && claims.iter().all(|claim| claim.touched <= last.time);

    // Somebody has committed words of their own on those lines, and the author has added nothing.
    if changes_nothing_at_head && is_untouched {
        return Ok(own.view.clone());
    }
    Ok(committed)
}

fn remember(
    cx: &Context,
    branch: &str,
    before: Option<&Content>,
    own: &OwnFile,
) -> Result<CommittedChange> {
    for content in before.into_iter().chain(&own.view) {
        content.save(&cx.store)?;
    }
    Ok(CommittedChange {
        path: own.file.path.clone(),
        branch: branch.to_owned(),
        time: Timestamp::now(),
        before: blob_of(before),
        after: blob_of(own.view.as_ref()),
    })
}

fn explain_conflicts(record: &OwnBranch, paths: &[String]) -> String {
    let files = text::list(paths, 12);
    let is_on_other_branch = |change: &&CommittedChange| {
        paths.contains(&change.path) && record.name.as_ref() != Some(&change.branch)
    };

    if let Some(earlier) = record.committed.iter().rfind(is_on_other_branch) {
        let branch = text::plain(&earlier.branch);
        return format!(
            "your changes in {files} build on lines that you committed to {branch}.\n\
             - To commit the rest here, name the other files.\n\
             - To commit these there, run `maestro branch {branch}`, and name them."
        );
    }
    let branch = text::plain(record.name.as_deref().unwrap_or_default());
    format!(
        "your changes in {files} are to lines that differ on {branch}.\n\
         - If it lacks commits of this checkout, run `maestro branch {branch} --base HEAD`.\n\
         - If others have changed them there, first make yours as `git show {branch}:PATH` has \
         them, and commit."
    )
}

/// Returns the tip of an agent's branch, which first catches up with what others have pushed to it.
pub(crate) fn latest_tip(cx: &Context, name: &str) -> Result<CommitId> {
    let checkout = &cx.checkout;
    ensure_not_checked_out(cx, name)?;
    let tip = refs::branch_tip(&checkout.root, name)?.with_context(|| {
        format!(
            "your branch {} is gone; start another with `maestro branch NAME`, or run `maestro \
             branch --leave`",
            text::plain(name)
        )
    })?;

    if let Some(pushed) = branches::pushed_tip(checkout, name)?
        && pushed != tip
        && history::contains(checkout, &pushed, &tip)?
        && !refs::has_been_at(checkout, name, &pushed)?
    {
        branches::update(checkout, name, Some(&tip), &pushed, "pull: Fast-forward")?;
        return Ok(pushed);
    }
    Ok(tip)
}

/// Moving a branch under a checkout would make that look as if it had undone the commit.
pub(crate) fn ensure_not_checked_out(cx: &Context, name: &str) -> Result<()> {
    for other in cx.checkout.siblings() {
        ensure!(
            refs::current_branch(&other)?.as_deref() != Some(name),
            "{} is checked out in {}; pick another name with `maestro branch NAME`",
            text::plain(name),
            text::path(&other.root)
        );
    }
    Ok(())
}

/// Makes the tree of `parent` with other entries for some paths. `None` removes one.
///
/// `scratch_index` is a file that no other process uses meanwhile.
pub(crate) fn build_tree(
    cx: &Context,
    parent: Option<&CommitId>,
    entries: &[(String, Option<TreeEntry>)],
    scratch_index: &Path,
) -> Result<TreeId> {
    let mut update = index::Update::default();
    for (path, entry) in entries {
        update.set(path, entry.as_ref());
    }
    let tree = index::build_tree(&cx.checkout, parent, &update, scratch_index)?;

    // Git drops whatever is in the way of a new file, such as a folder of that name.
    let mut displaced = trees::removed_paths(&cx.checkout, parent, &tree)?;
    let changed: HashSet<&String> = entries.iter().map(|(path, _)| path).collect();
    displaced.retain(|path| !changed.contains(path));
    ensure!(
        displaced.is_empty(),
        "your changes would also remove {}; whoever removed that must commit first",
        text::list(&displaced, 20)
    );
    Ok(tree)
}
