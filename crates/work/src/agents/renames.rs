//! Lines keep their authors when another agent moves their file.

use anyhow::Result;
use maestro_core::{Author, Context, FileRecord, RepoFile, Timestamp, Work};

use crate::tracking::claims;
use crate::tracking::tracked::{Texts, Tracked};

/// The files among a call's that are gone, with the work that others had in them. Call it before
/// the call's changes are recorded.
pub(crate) fn departures(
    cx: &Context,
    mover: &Author,
    files: &[RepoFile],
) -> Result<Vec<(RepoFile, Work)>> {
    let mut found = Vec::new();
    for file in files
        .iter()
        .filter(|file| files.len() > 1 && file.absolute().symlink_metadata().is_err())
    {
        let work = cx
            .store
            .load::<FileRecord>(file.key().as_str())?
            .unwrap_or_default()
            .work;
        found.extend(
            (work.now.is_some() && work.claims.iter().any(|claim| claim.author != *mover))
                .then(|| (file.clone(), work)),
        );
    }
    Ok(found)
}

/// Gives each departed file's authorship to the new file that has exactly its content.
pub(crate) fn follow(
    cx: &Context,
    mover: &Author,
    files: &[RepoFile],
    departures: &[(RepoFile, Work)],
) -> Result<()> {
    for (source, work) in departures {
        let is_arrival = |file: &&RepoFile| {
            let record = cx
                .store
                .load::<FileRecord>(file.key().as_str())
                .ok()
                .flatten();
            record.is_some_and(|record| record.work.base.is_none() && record.work.now == work.now)
        };
        let (Some(target), Some(texts)) =
            (files.iter().find(is_arrival), Texts::load(cx, work, None)?)
        else {
            continue;
        };
        let mut moved = Work {
            base: None,
            settled: None,
            ..work.clone()
        };
        let by = claims::index_of(&mut moved, mover, Timestamp::now());
        (moved.stretches, moved.shape) = (texts.weave.moved(by).stretches(), Some(by));
        claims::tidy(&mut moved);
        Tracked::update(cx, target, |tracked| {
            tracked.record.work = moved.clone();
            Ok(())
        })?;
        Tracked::update(cx, source, |tracked| {
            let record = &mut tracked.record;
            record.lost.retain(|lost| lost.work.now != work.now);
            record
                .work
                .claims
                .iter_mut()
                .for_each(|claim| claim.author = mover.clone());
            claims::tidy(&mut record.work);
            Ok(())
        })?;
    }
    Ok(())
}
