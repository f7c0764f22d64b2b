//! Lines keep their authors when another agent moves their file.

use anyhow::Result;
use maestro_core::{Author, Context, FileRecord, RepoFile, Timestamp, Work, fs};

use crate::tracking::claims;
use crate::tracking::file::TrackedFile;
use crate::tracking::texts::Texts;
use crate::view::own_branch;

/// A file that a call removed, with the work that was in it.
pub(super) struct RemovedFile {
    file: RepoFile,
    work: Work,
}

/// Finds the files of a call that are gone and held others' work. Call this before the call's
/// changes are recorded.
pub(super) fn find_removed(
    cx: &Context,
    mover: &Author,
    files: &[RepoFile],
) -> Result<Vec<RemovedFile>> {
    // A move names two files.
    if files.len() < 2 {
        return Ok(Vec::new());
    }

    let mut removed = Vec::new();
    for file in files {
        if fs::is_present(&file.absolute()) {
            continue;
        }
        let work = cx
            .store
            .load::<FileRecord>(file.key())?
            .unwrap_or_default()
            .work;
        if work.now.is_some() && work.claims.iter().any(|claim| claim.author != *mover) {
            removed.push(RemovedFile {
                file: file.clone(),
                work,
            });
        }
    }
    Ok(removed)
}

/// Gives each removed file's authorship to the new file that has exactly its content.
pub(super) fn carry_authors(
    cx: &Context,
    mover: &Author,
    files: &[RepoFile],
    removed_files: &[RemovedFile],
) -> Result<()> {
    for removed in removed_files {
        let Some(destination) = find_destination(cx, files, &removed.work)? else {
            continue;
        };
        let Some(texts) = Texts::load(cx, &removed.work, None)? else {
            continue;
        };

        let mut moved = removed.work.clone();
        let movers_claim = claims::find_or_add(&mut moved, mover, Timestamp::now());
        moved.base = None;
        moved.set_synced_head(None);
        moved.first_head = None;
        let bound = find_bound_claims(cx, removed)?;
        moved.set_weave(
            &texts
                .weave
                .renamed(movers_claim, &|claim| bound.contains(&claim)),
        );
        moved.shape = Some(movers_claim);
        claims::compact(&mut moved);
        TrackedFile::update(cx, destination, |tracked| {
            tracked.record.work = moved.clone();
            Ok(())
        })?;

        // Nothing was lost, and removing the old name is the mover's work alone.
        TrackedFile::update(cx, &removed.file, |tracked| {
            let record = &mut tracked.record;
            record.lost.retain(|lost| lost.work.now != removed.work.now);
            for claim in &mut record.work.claims {
                claim.author = mover.clone();
            }
            claims::compact(&mut record.work);
            Ok(())
        })?;
    }
    Ok(())
}

/// Lists the claims without which the rename would commit the wrong file: the one that has created
/// it, and those with lines on a branch, which will be merged under the old name.
fn find_bound_claims(cx: &Context, removed: &RemovedFile) -> Result<Vec<usize>> {
    let RemovedFile { file, work } = removed;
    let mut bound = Vec::new();
    if work.base.is_none() {
        bound.extend(work.shape);
    }

    for (index, claim) in work.claims.iter().enumerate() {
        for agent in claim.author.agents() {
            let branch = own_branch::load_in(cx, agent, file.checkout.checkout_id())?;
            if branch.changes_to(&file.path).next().is_some() {
                bound.push(index);
            }
        }
    }
    Ok(bound)
}

fn find_destination<'a>(
    cx: &Context,
    files: &'a [RepoFile],
    moved: &Work,
) -> Result<Option<&'a RepoFile>> {
    for file in files {
        if let Some(record) = cx.store.load::<FileRecord>(file.key())?
            && record.work.base.is_none()
            && record.work.now == moved.now
        {
            return Ok(Some(file));
        }
    }
    Ok(None)
}
