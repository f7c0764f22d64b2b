//! Keeping the store bounded, without ever dropping the last copy of uncommitted work.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::Result;
use maestro_core::{Agent, AgentId, Context, FileRecord, Store, Sweeps, Timestamp, Work, fs};

use crate::protection::holdings::records;
use crate::tracking::tracked::Tracked;

const DAY: Duration = Duration::from_secs(86_400);
/// A hook saves content just before the journal names it.
const IN_FLIGHT: Duration = Duration::from_secs(60);

#[derive(Default)]
pub struct Pruned {
    pub versions: usize,
    pub freed: u64,
    /// Bytes of versions and journal that are left.
    pub left: u64,
    /// Of those, the bytes that uncommitted work needs.
    pub needed: u64,
}

fn size(path: &Path) -> u64 {
    path.metadata().map_or(0, |meta| meta.len())
}

fn modified(path: &Path) -> Timestamp {
    path.metadata()
        .and_then(|meta| meta.modified())
        .map_or_else(|_| Timestamp::now(), Timestamp::from)
}

fn total(store: &Store) -> Result<u64> {
    Ok(store
        .objects()?
        .iter()
        .chain(&store.segments()?)
        .map(|path| size(path))
        .sum())
}

pub fn prune_if_due(cx: &Context) -> Result<()> {
    let (time, left) = cx
        .store
        .load::<Sweeps>(cx.checkout.id())?
        .unwrap_or_default()
        .pruned;
    if !time.is_within(DAY, Timestamp::now())
        || total(&cx.store)? > left.max(cx.config.settings.max_total_bytes)
    {
        let left = prune(cx, false)?.left;
        cx.store.update(cx.checkout.id(), |sweeps: &mut Sweeps| {
            sweeps.pruned = (Timestamp::now(), left)
        })?;
    }
    Ok(())
}

/// With `lost`, also gives up the work that has vanished and was never restored.
pub fn prune(cx: &Context, lost: bool) -> Result<Pruned> {
    let (store, settings, now) = (&cx.store, &cx.config.settings, Timestamp::now());
    let _turn = store.await_duty("prune", Duration::from_secs(120))?;
    let is_old = |time: Timestamp| {
        now.since(time) >= DAY.saturating_mul(settings.keep_days.try_into().unwrap_or(u32::MAX))
    };
    let (needed, authors) = prune_records(cx, lost)?;
    for agent in store
        .load_all::<Agent>()?
        .iter()
        .filter(|agent| agent.has_finished() && is_old(agent.seen) && !authors.contains(&agent.id))
    {
        store.lock()?.forget(&agent.id)?;
    }
    let is_spent = |path: &&PathBuf| is_old(modified(path)) && !modified(path).is_within(DAY, now);
    let spare = cx
        .env
        .spare_store_dir()
        .and_then(|dir| Store::dry(dir).and_then(|spare| spare.perishables()).ok());
    store
        .perishables()?
        .iter()
        .chain(spare.iter().flatten())
        .filter(is_spent)
        .try_for_each(|path| fs::remove_optional(path))?;

    let (mut named, mut first) = (HashMap::new(), None);
    for segment in store.segments()? {
        let entries = Store::read_segment(&segment, 0)?;
        first = entries.first().map(|(entry, _)| entry.time);
        for (entry, _) in entries {
            named.extend(
                [entry.version, entry.replaced]
                    .into_iter()
                    .flatten()
                    .map(|blob| (store.object_path(&blob.object), entry.time)),
            );
        }
    }
    let mut pruned = Pruned {
        left: total(store)?,
        needed: needed.iter().map(|path| size(path)).sum(),
        ..Pruned::default()
    };
    if first.is_some_and(is_old) || pruned.left > settings.max_total_bytes {
        store.close_segment()?;
    }
    let objects = store
        .objects()?
        .into_iter()
        .filter(|path| !needed.contains(path))
        .filter_map(|path| {
            let time = named
                .get(&path)
                .copied()
                .or_else(|| Some(modified(&path)).filter(|time| !time.is_within(IN_FLIGHT, now)))?;
            Some((time, false, path))
        });
    let segments = store
        .segments()?
        .into_iter()
        .filter(|path| !path.ends_with("current"));
    let mut candidates: Vec<(Timestamp, bool, PathBuf)> = objects
        .chain(segments.map(|path| (modified(&path), true, path)))
        .collect();
    candidates.sort();
    // Hooks have gone on meanwhile, and may have come to need an old object again.
    let (needed, _) = prune_records(cx, false)?;
    for (time, is_segment, path) in candidates {
        let is_wanted = needed.contains(&path) || !is_segment && modified(&path) > now;
        if !is_wanted && (is_old(time) || pruned.left > settings.max_total_bytes) {
            let size = size(&path);
            fs::remove_optional(&path)?;
            (pruned.freed, pruned.left) = (pruned.freed + size, pruned.left.saturating_sub(size));
            pruned.versions += usize::from(!is_segment);
        }
    }
    Ok(pruned)
}

/// Drops the records of files without work, and returns the objects and agents that the others name.
fn prune_records(cx: &Context, lost: bool) -> Result<(HashSet<PathBuf>, HashSet<AgentId>)> {
    for (file, record) in records(cx, |record| !record.work.claims.is_empty())? {
        if !crate::tracking::survey::is_up_to_date(&record, &file, file.checkout.head().as_deref())
        {
            Tracked::update(cx, &file, Tracked::refresh)?;
        }
    }
    let is_tight =
        cx.config.settings.keep_days == 0 || total(&cx.store)? > cx.config.settings.max_total_bytes;
    let (mut objects, mut agents) = (HashSet::new(), HashSet::new());
    for key in cx.store.keys::<FileRecord>()? {
        let locked = cx.store.lock()?;
        let Some(mut record) = locked.load::<FileRecord>(&key)? else {
            continue;
        };
        if lost && !std::mem::take(&mut record.lost).is_empty() {
            locked.save(&key, &record)?;
        }
        let has_work = !record.work.claims.is_empty()
            && (!lost || crate::tracking::tracked::file_of(&record, &cx.checkout).is_some());
        let is_recent = |former: &Work| {
            former
                .claims
                .iter()
                .any(|claim| claim.touched.is_within(DAY, Timestamp::now()))
        };
        let may_return = record.former.as_ref().is_some_and(is_recent);
        if !has_work && record.lost.is_empty() && record.lock.is_none() && (!may_return || is_tight)
        {
            locked.remove::<FileRecord>(&key)?;
            continue;
        }
        for work in record
            .lost
            .iter()
            .map(|lost| &lost.work)
            .chain([&record.work])
        {
            objects.extend(
                work.base
                    .iter()
                    .chain(&work.now)
                    .map(|blob| cx.store.object_path(&blob.object)),
            );
            agents.extend(
                work.claims
                    .iter()
                    .flat_map(|claim| claim.author.agents())
                    .cloned(),
            );
        }
    }
    Ok((objects, agents))
}
