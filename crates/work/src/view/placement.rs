//! Puts an author's lines on the commit that the next one of its commits follows.
//!
//! For most authors that is HEAD, and there is nothing to do. With a branch of its own, an agent's
//! lines stay in the checkout once they are committed, so only what is new is put on the branch.

use std::collections::{BTreeMap, HashSet};
use std::path::Path;

use anyhow::{Context as _, Result, bail, ensure};
use maestro_core::{
    CommitId, CommittedFile, Context, FileRecord, OwnBranch, RepoFile, Timestamp, text,
};
use maestro_git::{TreeEntry, TreeId, branches, history, index, refs, trees};

use super::branches::with_committed_lines;
use crate::tracking::committed::read_from_commit;
use crate::tracking::content::{Content, blob_of, is_same_content, transplant_content};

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
    pub(crate) committed: BTreeMap<String, CommittedFile>,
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
        committed: BTreeMap::new(),
    };
    if let Some(name) = &record.name {
        placement.parent = Some(latest_tip(cx, name)?);
    }

    // Where no line is left, the author has taken back what it had committed.
    for path in record.committed.keys() {
        let file = cx.checkout.file(path);
        if is_wanted(&file) && !files.iter().any(|own| own.file == file) {
            let base = read_from_commit(&file, head, None)?;
            files.push(OwnFile {
                file,
                view: base.clone(),
                base,
            });
        }
    }

    let mut conflicts = Vec::new();
    for own in files {
        let earlier = record.committed.get(&own.file.path);
        let Some(branch) = record
            .name
            .as_ref()
            .or(earlier.map(|earlier| &earlier.branch))
        else {
            placement.changes.push((own.file, own.view));
            continue;
        };

        let last_committed = as_last_committed(cx, record, &own)?;
        if is_same_content(last_committed.as_ref(), own.view.as_ref()) {
            continue;
        }
        let at_parent = read_from_commit(&own.file, placement.parent.as_ref(), own.base.as_ref())?;
        let Ok(content) = transplant_content(
            last_committed.as_ref(),
            own.view.as_ref(),
            at_parent.as_ref(),
        ) else {
            conflicts.push(own.file.path);
            continue;
        };

        placement
            .committed
            .insert(own.file.path.clone(), remember(cx, &own, branch)?);
        if !is_same_content(content.as_ref(), at_parent.as_ref()) {
            placement.changes.push((own.file, content));
        }
    }

    if !conflicts.is_empty() {
        bail!("{}", explain_conflicts(record, &conflicts));
    }
    Ok(placement)
}

/// Returns the file at HEAD with those of the author's lines that are on a branch.
fn as_last_committed(cx: &Context, record: &OwnBranch, own: &OwnFile) -> Result<Option<Content>> {
    let Some(committed) = record.committed.get(&own.file.path) else {
        return Ok(own.base.clone());
    };

    // Lines that were lost, as to a stash, must not be taken off the branch.
    let file_record: FileRecord = cx.store.load(own.file.key())?.unwrap_or_default();
    let mut own_claims = file_record
        .work
        .claims
        .iter()
        .filter(|claim| claim.author.includes(&record.agent));
    let has_those_lines = own_claims.any(|claim| claim.since <= committed.time);
    if !has_those_lines && file_record.has_lost(&record.agent) {
        return Ok(own.base.clone());
    }

    // If they have no place at HEAD, they were merged in another form.
    Ok(
        with_committed_lines(cx, committed, own.base.as_ref())?
            .unwrap_or_else(|_| own.base.clone()),
    )
}

fn remember(cx: &Context, own: &OwnFile, branch: &str) -> Result<CommittedFile> {
    for content in own.base.iter().chain(&own.view) {
        content.save(&cx.store)?;
    }
    Ok(CommittedFile {
        branch: branch.to_owned(),
        time: Timestamp::now(),
        base: blob_of(own.base.as_ref()),
        view: blob_of(own.view.as_ref()),
    })
}

fn explain_conflicts(record: &OwnBranch, paths: &[String]) -> String {
    let files = text::list(paths, 12);
    let earlier = paths.iter().find_map(|path| record.committed.get(path));

    if let Some(earlier) = earlier
        && record.name.as_ref() != Some(&earlier.branch)
    {
        let branch = text::plain(&earlier.branch);
        return format!(
            "your changes in {files} build on lines that you committed to {branch}; go back \
             there with `maestro branch {branch}`"
        );
    }
    let branch = text::plain(record.name.as_deref().unwrap_or_default());
    format!(
        "your changes in {files} are to lines that differ on {branch}.\n\
         - If it lacks commits of this checkout, run `maestro branch {branch} --base HEAD`.\n\
         - If you committed those lines to another branch, go back there with `maestro branch \
         NAME`.\n\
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
            branches::current(&other)?.as_deref() != Some(name),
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
    let mut update = index::Update::new(parent);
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
