//! Finds changes in two checkouts that would not merge.

use std::collections::{BTreeSet, HashMap};
use std::path::PathBuf;
use std::rc::Rc;

use anyhow::Result;
use maestro_core::{Agent, AgentId, Checkout, CommitId, Context, FileRecord, RepoFile, text};
use maestro_git::search;
use maestro_git::status::{self, Files};
use maestro_lines::{Neighbours, diff, merge, split_lines};

use super::ancestors::Ancestors;
use crate::tracking::content::Content;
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

fn read(cx: &Context, file: &RepoFile) -> Result<Option<Content>> {
    Ok(Content::read(
        &file.absolute(),
        cx.config.settings.skip_over_bytes,
    )?)
}

/// Returns a checkout, followed by the others of its repository.
fn with_siblings(checkout: &Checkout) -> Vec<Checkout> {
    let mut checkouts = vec![checkout.clone()];
    checkouts.extend(checkout.siblings().into_iter().take(MAX_CHECKOUTS));
    checkouts
}

/// Compares one file in two checkouts with their common ancestor. `None` is "no such file".
fn compare(
    ours: &RepoFile,
    our_bytes: Option<&[u8]>,
    theirs: RepoFile,
    their_bytes: Option<&[u8]>,
    ancestor: Option<&Content>,
) -> Result<Option<CheckoutConflict>> {
    let base_bytes = optional_bytes(ancestor);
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

fn optional_bytes(content: Option<&Content>) -> Option<&[u8]> {
    content.map(|content| content.bytes.as_slice())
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

    let ours = &tracked.file;
    let checkouts = with_siblings(&ours.checkout);
    let mut ancestors = Ancestors::among(tracked.cx, &checkouts);
    let mut conflicts = Vec::new();
    for (index, checkout) in checkouts.iter().enumerate().skip(1) {
        let theirs = checkout.file(&ours.path);
        let their_content = read(tracked.cx, &theirs)?;
        let their_bytes = optional_bytes(their_content.as_ref());

        // If they have what our work started from, git need not be asked.
        let their_object = their_content.as_ref().map(|content| &content.blob.object);
        if their_object == our_base.as_ref().map(|blob| &blob.object) || their_bytes == result {
            continue;
        }

        let fork = ancestors.fork_point(0, index)?;
        let ancestor = ancestors.content(ours, fork.as_ref(), their_content.as_ref())?;
        conflicts.extend(compare(
            ours,
            result,
            theirs,
            their_bytes,
            ancestor.as_deref(),
        )?);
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
    let mut ids: Vec<&AgentId> = Vec::new();
    for id in work.claims.iter().flat_map(|claim| claim.author.agents()) {
        if !ids.contains(&id) {
            ids.push(id);
        }
    }

    let mut agents: Vec<Agent> = cx.store.load_many(ids)?;
    if agents.is_empty() {
        agents = cx.store.living()?;
        agents.retain(|agent| agent.checkout == file.checkout.root);
    }
    if !agents.is_empty() {
        return Ok(text::list(agents.iter().map(describe), 3));
    }

    match maestro_git::refs::current_branch(&file.checkout)? {
        Some(branch) => Ok(format!("the branch {}", text::plain(&branch))),
        None => Ok("a detached HEAD".to_owned()),
    }
}

/// What checkouts have changed, and what they hold. Each is found out once, for all pairs.
#[derive(Default)]
struct WorkingTrees {
    changed: HashMap<(PathBuf, CommitId), Rc<BTreeSet<String>>>,
    untracked: HashMap<PathBuf, Vec<String>>,
    contents: HashMap<PathBuf, Option<Rc<Content>>>,
}

impl WorkingTrees {
    fn changed_since(
        &mut self,
        checkout: &Checkout,
        commit: &CommitId,
    ) -> Result<Rc<BTreeSet<String>>> {
        let root = &checkout.root;
        let key = (root.clone(), commit.clone());
        if let Some(paths) = self.changed.get(&key) {
            return Ok(paths.clone());
        }

        if !self.untracked.contains_key(root) {
            self.untracked.insert(
                root.clone(),
                status::list_files(root, &[], Files::Untracked)?,
            );
        }
        let mut paths = BTreeSet::from_iter(self.untracked[root].clone());
        paths.extend(status::differing_from(root, commit.as_str(), &[])?);
        Ok(self.changed.entry(key).or_insert(Rc::new(paths)).clone())
    }

    fn content(&mut self, cx: &Context, file: &RepoFile) -> Result<Option<Rc<Content>>> {
        let path = file.absolute();
        if let Some(content) = self.contents.get(&path) {
            return Ok(content.clone());
        }

        let content = read(cx, file)?.map(Rc::new);
        self.contents.insert(path, content.clone());
        Ok(content)
    }
}

/// Returns every conflict between two of the repository's checkouts, committed or not.
///
/// The only thing that this writes is the cache of common ancestors.
pub fn conflicts(cx: &Context) -> Result<Vec<CheckoutConflict>> {
    let checkouts = with_siblings(&cx.checkout);
    let mut ancestors = Ancestors::among(cx, &checkouts);
    let mut trees = WorkingTrees::default();

    let mut conflicts = Vec::new();
    for (their_index, their_checkout) in checkouts.iter().enumerate() {
        for (our_index, our_checkout) in checkouts[..their_index].iter().enumerate() {
            let Some(fork) = ancestors.fork_point(our_index, their_index)? else {
                continue;
            };
            let their_paths = trees.changed_since(their_checkout, &fork)?;
            if their_paths.is_empty() {
                continue;
            }

            let our_paths = trees.changed_since(our_checkout, &fork)?;
            for path in our_paths
                .intersection(&their_paths)
                .take(MAX_FILES_PER_PAIR)
            {
                let (ours, theirs) = (our_checkout.file(path), their_checkout.file(path));
                let our_content = trees.content(cx, &ours)?;
                let their_content = trees.content(cx, &theirs)?;
                let our_bytes = optional_bytes(our_content.as_deref());
                let their_bytes = optional_bytes(their_content.as_deref());
                if our_bytes != their_bytes {
                    let ancestor =
                        ancestors.content(&ours, Some(&fork), their_content.as_deref())?;
                    conflicts.extend(compare(
                        &ours,
                        our_bytes,
                        theirs,
                        their_bytes,
                        ancestor.as_deref(),
                    )?);
                }
            }
        }
    }
    Ok(conflicts)
}
