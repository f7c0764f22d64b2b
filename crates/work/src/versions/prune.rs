//! Keeps the store bounded, without ever dropping the last copy of uncommitted work.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::Result;
use maestro_core::{
    Agent, AgentId, Context, Digest, EntryKind, FileRecord, OwnBranch, Store, Sweeps, Timestamp,
    Work, fs,
};

use maestro_git::Batch;

use super::pack::{LEASE, pack_if_due};
use crate::tracking::file::TrackedFile;
use crate::tracking::records::{checkout_of, find_records, is_up_to_date_if_known};
use crate::tracking::sync;
use crate::view::folder::remove_old_views;
use crate::view::own_branch;

const DAY: Duration = Duration::from_secs(86_400);

/// A hook saves content just before the journal names it, so a new object may be in use.
const GRACE_PERIOD: Duration = Duration::from_secs(60);

const LARGE_VERSION_BYTES: u64 = 200_000;

#[derive(Default)]
pub struct Pruned {
    /// How many versions were removed.
    pub versions: usize,
    pub freed: u64,
    /// Bytes of versions and journal that are left.
    pub left: u64,
    /// Of those, the bytes that uncommitted work needs.
    pub needed: u64,
}

/// What pruning does with work that has vanished and was never restored.
#[derive(Clone, Copy, PartialEq)]
pub enum LostWorkPolicy {
    Keep,
    GiveUp,
}

/// What the records of uncommitted work refer to.
#[derive(Default)]
struct InUse {
    objects: HashSet<Digest>,
    agents: HashSet<AgentId>,
}

/// How many bytes the parts of a store take.
pub struct StoreSize {
    pub loose_versions: u64,
    pub packed_versions: u64,
    pub journal: u64,
}

impl StoreSize {
    pub fn of(store: &Store) -> Result<Self> {
        let size_of = |files: Vec<PathBuf>| files.iter().map(|path| fs::size(path)).sum();
        Ok(Self {
            loose_versions: size_of(store.objects()?),
            packed_versions: size_of(store.packs()?),
            journal: size_of(store.segments()?),
        })
    }

    /// What counts against `versions.max_total_bytes`.
    pub fn total(&self) -> u64 {
        self.loose_versions + self.packed_versions + self.journal
    }
}

/// What may be removed, in the order in which it goes.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Candidate {
    /// It is not just a large version that a sweep has found, as of a program's output.
    is_history: bool,
    last_used: Timestamp,
    item: Item,
    size: u64,
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Item {
    Object(Digest),
    JournalSegment(PathBuf),
}

/// Packs what is worth it. Prunes once a day, and whenever the store has grown past its limit.
pub fn prune_if_due(cx: &Context) -> Result<()> {
    pack_if_due(cx)?;
    let key = cx.checkout.checkout_id();
    let (last_time, bytes_left) = cx.store.load::<Sweeps>(&key)?.unwrap_or_default().pruned;

    // If the last pruning could not get under the limit, only growth since then counts.
    let limit = bytes_left.max(cx.config.settings.max_total_bytes);
    if last_time.is_recent(DAY) && total_size(&cx.store)? <= limit {
        return Ok(());
    }

    let pruned = prune_store(cx, LostWorkPolicy::Keep)?;
    cx.store.update(&key, |sweeps: &mut Sweeps| {
        sweeps.pruned = (Timestamp::now(), pruned.left);
    })?;
    Ok(())
}

/// Removes what is older than `versions.keep_days`, and then the oldest of the rest until the
/// store is within `versions.max_total_bytes`.
pub fn prune_store(cx: &Context, lost_work: LostWorkPolicy) -> Result<Pruned> {
    pack_if_due(cx)?;

    let store = &cx.store;
    let start = Timestamp::now();
    let _lease = store.wait_for_lease(LEASE, Duration::from_secs(120))?;

    let size_limit = cx.config.settings.max_total_bytes;
    let keep_for = DAY.saturating_mul(cx.config.settings.keep_days.try_into().unwrap_or(u32::MAX));
    let is_old = |time: Timestamp| start.since(time) >= keep_for;

    remove_old_views(cx)?;
    let in_use = prune_records(cx, lost_work)?;
    for agent in store.load_all::<Agent>()? {
        if agent.has_finished() && is_old(agent.seen) && !in_use.agents.contains(&agent.id) {
            store.lock()?.forget(&agent.id)?;
        }
    }
    for path in expiring_files(cx)? {
        let time = modified(&path);
        if is_old(time) && !time.is_within(DAY, start) {
            fs::remove_optional(&path)?;
        }
    }

    let journal = scan_journal(store)?;
    let size_before = total_size(store)?;

    // Only a closed segment can be removed.
    if journal.newest_segment_start.is_some_and(is_old) || size_before > size_limit {
        store.close_segment()?;
    }

    // A packed object's size is an estimate, so one round may not be enough.
    let mut pruned = Pruned {
        left: size_before,
        ..Pruned::default()
    };
    loop {
        let candidates = find_candidates(cx, &journal, start)?;
        let doomed = choose(candidates, excess(pruned.left, size_limit), is_old);
        pruned.versions += remove(store, &doomed)?;

        let left = total_size(store)?;
        let has_shrunk = left < pruned.left;
        pruned.left = left;
        if left <= size_limit || !has_shrunk {
            break;
        }
    }

    pruned.freed = size_before.saturating_sub(pruned.left);
    for stored in store.stored_objects()? {
        if in_use.objects.contains(&stored.object) {
            pruned.needed += stored.size;
        }
    }
    Ok(pruned)
}

/// A full store gives up a tenth more than it must, or each sweep would rewrite a pack.
fn excess(size: u64, limit: u64) -> u64 {
    if size > limit {
        size - limit + limit / 10
    } else {
        0
    }
}

/// Takes what is old, and the first candidates until they make up the `excess` bytes.
fn choose(
    candidates: Vec<Candidate>,
    mut excess: u64,
    is_old: impl Fn(Timestamp) -> bool,
) -> Vec<Item> {
    let mut chosen = Vec::new();
    for candidate in candidates {
        if excess > 0 || is_old(candidate.last_used) {
            excess = excess.saturating_sub(candidate.size);
            chosen.push(candidate.item);
        }
    }
    chosen
}

/// Removes the items, and returns how many versions were among them.
fn remove(store: &Store, items: &[Item]) -> Result<usize> {
    let mut objects = HashSet::new();
    for item in items {
        match item {
            Item::Object(object) => {
                objects.insert(object.clone());
            }
            Item::JournalSegment(path) => fs::remove_optional(path)?,
        }
    }

    store.remove_objects(&objects)?;
    Ok(objects.len())
}

/// Returns when a file was last written. One that cannot be read counts as new, and so stays.
fn modified(path: &Path) -> Timestamp {
    fs::modified(path).unwrap_or_else(|_| Timestamp::now())
}

fn total_size(store: &Store) -> Result<u64> {
    Ok(StoreSize::of(store)?.total())
}

/// Lists the small records that expire, in this store and in the one for folders outside
/// repositories.
fn expiring_files(cx: &Context) -> Result<Vec<PathBuf>> {
    let mut files = cx.store.expiring_files()?;
    // A problem with the other store must not keep this one from being pruned.
    if let Some(folder) = cx.env.user_store_dir()
        && let Ok(user_store) = Store::dry(folder)
    {
        files.extend(user_store.expiring_files().unwrap_or_default());
    }
    Ok(files)
}

#[derive(Default)]
struct JournalScan {
    /// When an entry last named each object.
    last_named: HashMap<Digest, Timestamp>,
    /// The objects that more than sweeps have named.
    announced: HashSet<Digest>,
    newest_segment_start: Option<Timestamp>,
}

fn scan_journal(store: &Store) -> Result<JournalScan> {
    let mut scan = JournalScan::default();
    for segment in store.segments()? {
        let entries = Store::read_segment(&segment, 0)?;
        scan.newest_segment_start = entries.first().map(|(entry, _)| entry.time);
        for (entry, _) in entries {
            for blob in [entry.version, entry.replaced].into_iter().flatten() {
                if entry.event != EntryKind::Found {
                    scan.announced.insert(blob.object.clone());
                }
                scan.last_named.insert(blob.object, entry.time);
            }
        }
    }
    Ok(scan)
}

/// Lists what nothing needs, in order. `journal` was read at `start`.
fn find_candidates(
    cx: &Context,
    journal: &JournalScan,
    start: Timestamp,
) -> Result<Vec<Candidate>> {
    // Hooks have gone on since the start, and may have come to need an old object again.
    let store = &cx.store;
    let mut needed = prune_records(cx, LostWorkPolicy::Keep)?.objects;
    let objects = store.stored_objects()?;
    for stored in &objects {
        let is_named = journal.last_named.contains_key(&stored.object);
        if stored.saved > start || (!is_named && stored.saved.is_within(GRACE_PERIOD, start)) {
            needed.insert(stored.object.clone());
        }
    }

    let mut candidates = Vec::new();
    for stored in objects {
        if !needed.contains(&stored.object) {
            candidates.push(Candidate {
                is_history: stored.size < LARGE_VERSION_BYTES
                    || journal.announced.contains(&stored.object),
                last_used: *journal
                    .last_named
                    .get(&stored.object)
                    .unwrap_or(&stored.saved),
                item: Item::Object(stored.object),
                size: stored.size,
            });
        }
    }
    for path in store.segments()? {
        if path != store.current_segment() {
            candidates.push(Candidate {
                is_history: true,
                last_used: modified(&path),
                size: fs::size(&path),
                item: Item::JournalSegment(path),
            });
        }
    }

    candidates.sort();
    Ok(candidates)
}

/// Drops the records of files without work, and returns what the others refer to.
fn prune_records(cx: &Context, lost_work: LostWorkPolicy) -> Result<InUse> {
    let _batch = Batch::begin();
    for (file, record) in find_records(cx, |record| !record.work.claims.is_empty())? {
        if !is_up_to_date_if_known(&record, &file, file.checkout.read_head().as_ref()) {
            TrackedFile::update(cx, &file, sync)?;
        }
    }

    let settings = &cx.config.settings;
    let is_short_of_space =
        settings.keep_days == 0 || total_size(&cx.store)? > settings.max_total_bytes;
    let gives_up = lost_work == LostWorkPolicy::GiveUp;

    let mut in_use = InUse::default();
    for key in cx.store.keys::<FileRecord>()? {
        let locked = cx.store.lock()?;
        let Some(mut record) = locked.load::<FileRecord>(&key)? else {
            continue;
        };
        if gives_up && !record.lost.is_empty() {
            record.lost.clear();
            locked.save(&key, &record)?;
        }

        // Work in a checkout that is gone counts as lost.
        let is_given_up = gives_up && checkout_of(&record, &cx.checkout).is_none();
        let has_work = !record.work.claims.is_empty() && !is_given_up;
        let commit_may_be_undone =
            !is_short_of_space && record.former.as_ref().is_some_and(is_recent);
        if !has_work && !commit_may_be_undone && record.lost.is_empty() && record.lock.is_none() {
            locked.remove::<FileRecord>(&key)?;
            continue;
        }

        in_use.add(&record.work);
        for lost in &record.lost {
            in_use.add(&lost.work);
        }
    }

    for branch in cx.store.load_all::<OwnBranch>()? {
        if cx.store.load::<Agent>(&branch.agent)?.is_none() {
            own_branch::remove(cx, &branch)?;
            continue;
        }
        let landing = branch.landing.iter().flat_map(|(_, changes)| changes);
        let taken_out = branch.taken_out.iter().flat_map(|(_, changes)| changes);
        for change in branch.committed.iter().chain(landing).chain(taken_out) {
            in_use.objects.extend(
                change
                    .before
                    .iter()
                    .chain(&change.after)
                    .map(|blob| blob.object.clone()),
            );
        }
    }
    Ok(in_use)
}

fn is_recent(work: &Work) -> bool {
    work.claims.iter().any(|claim| claim.touched.is_recent(DAY))
}

impl InUse {
    fn add(&mut self, work: &Work) {
        for blob in work.base.iter().chain(&work.now) {
            self.objects.insert(blob.object.clone());
        }
        for claim in &work.claims {
            self.agents.extend(claim.author.agents().iter().cloned());
        }
    }
}
