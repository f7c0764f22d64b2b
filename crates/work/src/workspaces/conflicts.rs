//! Finds changes in two checkouts that would not merge.

use std::collections::{BTreeSet, HashMap};
use std::path::PathBuf;

use anyhow::Result;
use maestro_core::{
    Agent, AgentId, Blob, Checkout, CommitId, Context, Digest, FileRecord, Record, RepoFile, text,
};
use maestro_git::status::{self, Files};
use maestro_git::{refs, search};
use maestro_lines::{Neighbours, diff, merge, split_lines};
use serde::{Deserialize, Serialize};

use crate::tracking::committed::read_from_commit;
use crate::tracking::content::{Content, blob_of};
use crate::tracking::file::TrackedFile;

/// Beyond this many, checkouts are ones that nobody has cleaned up.
const MAX_CHECKOUTS: usize = 24;
const MAX_FILES_PER_PAIR: usize = 200;

pub struct CheckoutConflict {
    pub ours: RepoFile,
    pub theirs: RepoFile,
    /// The numbers of our lines. Empty if the conflict is about the file as a whole.
    pub lines: Vec<usize>,
    pub their_change: TheirChange,
    /// Where it lies in the common ancestor, which tells it from other conflicts in the file.
    pub base_positions: Vec<usize>,
}

/// What the other checkout has done to the file.
#[derive(Clone, Copy)]
pub enum TheirChange {
    Changed,
    Created,
    Deleted,
}

impl TheirChange {
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Changed => "changed",
            Self::Created => "created",
            Self::Deleted => "deleted",
        }
    }
}

/// Caches a file as it was where two commits parted. Asking git on every edit would cost as much
/// as ten hooks.
#[derive(Serialize, Deserialize)]
struct CachedAncestor {
    blob: Option<Blob>,
}

impl Record for CachedAncestor {
    const FOLDER: &str = "answers";
}

/// Returns the last commit that both checkouts have, if there is one.
fn fork_point(ours: &Checkout, theirs: &Checkout) -> Result<Option<CommitId>> {
    let Some(our_head) = refs::head(ours)? else {
        return Ok(None);
    };
    let Some(their_head) = refs::head(theirs)? else {
        return Ok(None);
    };
    if our_head == their_head {
        return Ok(Some(our_head));
    }
    refs::merge_base(ours, &our_head, &their_head)
}

/// Returns the file at the fork point, from the cache or else into it.
fn load_or_cache_ancestor(
    cx: &Context,
    ours: &RepoFile,
    theirs: &Checkout,
    like: Option<&Content>,
) -> Result<Option<Content>> {
    let our_head = refs::head(&ours.checkout)?
        .map(String::from)
        .unwrap_or_default();
    let their_head = refs::head(theirs)?.map(String::from).unwrap_or_default();
    let key = Digest::of_parts(&[
        our_head.as_bytes(),
        their_head.as_bytes(),
        ours.path.as_bytes(),
    ]);

    // The content may have been pruned since it was cached.
    if let Some(cached) = cx.store.load::<CachedAncestor>(&key)?
        && let Ok(content) = Content::load_optional(&cx.store, cached.blob.as_ref())
    {
        return Ok(content);
    }

    let commit = fork_point(&ours.checkout, theirs)?;
    let content = read_from_commit(ours, commit.as_ref(), like)?;
    if let Some(content) = &content {
        content.save(&cx.store)?;
    }
    cx.store.lock()?.save(
        &key,
        &CachedAncestor {
            blob: blob_of(content.as_ref()),
        },
    )?;
    Ok(content)
}

fn read(cx: &Context, file: &RepoFile) -> Result<Option<Content>> {
    Ok(Content::read(
        &file.absolute(),
        cx.config.settings.skip_over_bytes,
    )?)
}

/// Compares one file in two checkouts. On either side, `None` is "no such file".
fn compare(
    cx: &Context,
    ours: &RepoFile,
    our_bytes: Option<&[u8]>,
    theirs: RepoFile,
    their_content: Option<&Content>,
) -> Result<Option<CheckoutConflict>> {
    let their_bytes = their_content.map(|content| content.bytes.as_slice());
    if our_bytes == their_bytes {
        return Ok(None);
    }
    let ancestor = load_or_cache_ancestor(cx, ours, &theirs.checkout, their_content)?;
    let base_bytes = ancestor.as_ref().map(|content| content.bytes.as_slice());
    if base_bytes == our_bytes || base_bytes == their_bytes {
        return Ok(None);
    }

    let mut conflict = CheckoutConflict {
        ours: ours.clone(),
        theirs,
        lines: Vec::new(),
        their_change: TheirChange::Changed,
        base_positions: vec![0],
    };
    match (base_bytes, our_bytes, their_bytes) {
        (None, _, _) if status::is_ignored(ours)? => return Ok(None),
        (None, _, _) => conflict.their_change = TheirChange::Created,
        (_, _, None) => conflict.their_change = TheirChange::Deleted,
        (_, None, _) => {}
        (Some(base), Some(ours), Some(theirs)) => {
            let Err(failed_merge) = merge(base, ours, theirs, Neighbours::Conflict) else {
                return Ok(None);
            };
            conflict.lines = failed_merge.our_lines;
            conflict.base_positions = failed_merge.base_positions;
        }
    }

    // We do not run a driver, so what it would make of the file is not known.
    if our_bytes.is_some() && their_bytes.is_some() && search::has_merge_driver(ours)? {
        return Ok(None);
    }
    Ok(Some(conflict))
}

/// Returns the conflicts with other checkouts that lie where a change makes the file `result`.
pub fn conflicts_of_change(
    tracked: &TrackedFile,
    result: Option<&[u8]>,
) -> Result<Vec<CheckoutConflict>> {
    if tracked.record.work.ignored {
        return Ok(Vec::new());
    }
    let our_base = if tracked.is_known() {
        tracked.record.work.base.clone()
    } else {
        tracked.version()
    };

    let mut conflicts = Vec::new();
    for checkout in tracked
        .file
        .checkout
        .siblings()
        .into_iter()
        .take(MAX_CHECKOUTS)
    {
        let theirs = checkout.file(&tracked.file.path);
        let their_content = read(tracked.cx, &theirs)?;

        // If they have what our work started from, git need not be asked.
        let their_object = their_content.as_ref().map(|content| &content.blob.object);
        if their_object != our_base.as_ref().map(|blob| &blob.object) {
            conflicts.extend(compare(
                tracked.cx,
                &tracked.file,
                result,
                theirs,
                their_content.as_ref(),
            )?);
        }
    }
    if conflicts.is_empty() {
        return Ok(conflicts);
    }

    let hunks = diff(
        &split_lines(tracked.bytes()),
        &split_lines(result.unwrap_or_default()),
    );
    let is_touched = |line: &usize| {
        hunks
            .iter()
            .any(|hunk| (hunk.new.start..=hunk.new.end + 1).contains(line))
    };
    conflicts.retain(|conflict| conflict.lines.is_empty() || conflict.lines.iter().any(is_touched));
    Ok(conflicts)
}

/// Says who has changed a file: its authors; or else the agents in its checkout; or else its
/// branch.
pub fn describe_authors(
    cx: &Context,
    file: &RepoFile,
    describe: fn(&Agent) -> String,
) -> Result<String> {
    let record: FileRecord = cx.store.load(file.key())?.unwrap_or_default();
    let work = match &record.former {
        Some(committed_work) if record.work.claims.is_empty() => committed_work,
        _ => &record.work,
    };
    let ids: BTreeSet<&AgentId> = work
        .claims
        .iter()
        .flat_map(|claim| claim.author.agents())
        .collect();

    let mut agents: Vec<Agent> = cx.store.load_many(ids)?;
    if agents.is_empty() {
        agents = cx.store.living()?;
        agents.retain(|agent| agent.checkout == file.checkout.root);
    }
    if !agents.is_empty() {
        return Ok(text::list(agents.iter().map(describe), 3));
    }

    match file.checkout.branch() {
        Some(branch) => Ok(format!("the branch {}", text::plain(&branch))),
        None => Ok("a detached HEAD".to_owned()),
    }
}

/// The files that a checkout has changed since a commit. Git is asked once for each pair.
#[derive(Default)]
struct ChangedFiles(HashMap<(PathBuf, CommitId), BTreeSet<String>>);

impl ChangedFiles {
    fn since(&mut self, checkout: &Checkout, commit: &CommitId) -> Result<BTreeSet<String>> {
        let key = (checkout.root.clone(), commit.clone());
        if let Some(paths) = self.0.get(&key) {
            return Ok(paths.clone());
        }

        let mut paths = BTreeSet::new();
        paths.extend(status::differing_from(
            &checkout.root,
            commit.as_str(),
            &[],
        )?);
        paths.extend(status::list_files(&checkout.root, &[], Files::Untracked)?);
        self.0.insert(key, paths.clone());
        Ok(paths)
    }
}

/// Returns every conflict between two of the repository's checkouts, committed or not.
///
/// The only thing that this writes is the cache of common ancestors.
pub fn conflicts(cx: &Context) -> Result<Vec<CheckoutConflict>> {
    let mut checkouts = vec![cx.checkout.clone()];
    checkouts.extend(cx.checkout.siblings().into_iter().take(MAX_CHECKOUTS));

    let mut changed_files = ChangedFiles::default();
    let mut conflicts = Vec::new();
    for (index, theirs) in checkouts.iter().enumerate() {
        for ours in &checkouts[..index] {
            let Some(base) = fork_point(ours, theirs)? else {
                continue;
            };
            let their_paths = changed_files.since(theirs, &base)?;
            if their_paths.is_empty() {
                continue;
            }

            let our_paths = changed_files.since(ours, &base)?;
            for path in our_paths
                .intersection(&their_paths)
                .take(MAX_FILES_PER_PAIR)
            {
                conflicts.extend(compare_on_disk(cx, &ours.file(path), theirs.file(path))?);
            }
        }
    }
    Ok(conflicts)
}

fn compare_on_disk(
    cx: &Context,
    ours: &RepoFile,
    theirs: RepoFile,
) -> Result<Option<CheckoutConflict>> {
    let our_bytes = read(cx, ours)?.map(|content| content.bytes);
    let their_content = read(cx, &theirs)?;
    compare(
        cx,
        ours,
        our_bytes.as_deref(),
        theirs,
        their_content.as_ref(),
    )
}
