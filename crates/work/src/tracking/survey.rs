//! Looking at a checkout's uncommitted files: each is saved, and its authors are brought up to date.

use std::path::Path;

use anyhow::Result;
use maestro_core::{Agent, Author, Checkout, Claim, Context, Entry, FileRecord, Logged, RepoFile};

use crate::Git;
use crate::tracking::settle::{TreeEntry, head};
use crate::tracking::tracked::{Tracked, stamp_of};

/// More new files than this at once are generated ones that git was not told to ignore.
const NEW_FILES_SAVED: usize = 5000;

/// A file that differs from HEAD.
#[derive(Clone, Debug)]
pub struct Dirty {
    pub file: RepoFile,
    pub staged: bool,
    pub unstaged: bool,
    pub untracked: bool,
    pub unmerged: bool,
    /// It is gone from the working tree.
    pub deleted: bool,
    pub(crate) claims: Vec<Claim>,
    committed: Option<TreeEntry>,
}

/// Another agent with uncommitted lines in a file.
#[derive(Clone, Debug)]
pub struct Owner {
    pub agent: Agent,
    /// It lives, and has not released the file.
    pub minds: bool,
    pub inferred: bool,
}

impl Dirty {
    /// The agents with lines here, other than `me` and its kin.
    pub fn others(&self, cx: &Context, me: &Agent) -> Result<Vec<Owner>> {
        let owner = |(index, agent): (usize, Agent)| {
            let claim = &self.claims[index];
            Owner {
                minds: !claim.released && agent.is_alive(),
                inferred: claim.author.is_inferred(),
                agent,
            }
        };
        Ok(crate::tracking::claims::foreign(cx, &self.claims, me)?
            .into_iter()
            .map(owner)
            .collect())
    }

    /// Whether some of the work is no agent's.
    pub fn has_outside_work(&self) -> bool {
        self.claims.is_empty()
            || self
                .claims
                .iter()
                .any(|claim| claim.author == Author::Outside)
    }

    /// Whether an agent that undoes its own edit to the whole file would undo a person's too.
    pub fn is_mixed(&self) -> bool {
        self.claims.len() > 1 && self.has_outside_work()
    }

    /// Of a file that is only partly staged, drops the claims that have nothing in the index.
    pub fn narrow_to_index(&mut self, cx: &Context) -> Result<()> {
        if self.staged && self.unstaged && !self.deleted {
            self.claims = Tracked::open(cx, self.file.clone())?.staged_claims()?;
        }
        Ok(())
    }
}

/// One entry of `git status --porcelain=v2 --no-renames`. Submodules are not files.
fn parse(line: &str, checkout: &Checkout) -> Option<Dirty> {
    let fields = |count: usize| line.splitn(count, ' ').collect::<Vec<_>>();
    let (state, committed, path) = match line.as_bytes().first()? {
        b'?' if !line.ends_with('/') => ("??", None, line.get(2..)?),
        b'1' => match fields(9)[..] {
            [_, state, "N...", mode, _, _, id, _, path] => (state, Some((mode, id)), path),
            _ => return None,
        },
        b'u' => match fields(11)[..] {
            [_, _, "N...", _, mode, _, _, _, id, _, path] => ("UU", Some((mode, id)), path),
            _ => return None,
        },
        _ => return None,
    };
    let untracked = state == "??";
    Some(Dirty {
        file: checkout.file(path),
        staged: !untracked && !state.starts_with('.'),
        unstaged: !untracked && !state.ends_with('.'),
        untracked,
        unmerged: state == "UU",
        deleted: state.contains('D'),
        claims: Vec::new(),
        committed: committed.and_then(|(mode, id)| TreeEntry::of(mode, id)),
    })
}

fn status(checkout: &Checkout, folder: &Path, pathspecs: &[String]) -> Result<Vec<Dirty>> {
    let status = [
        "status",
        "--porcelain=v2",
        "-z",
        "-uall",
        "--no-renames",
        "--ignore-submodules=all",
        "--",
    ];
    let lines = Git::new(folder, status).args(pathspecs).fields()?;
    let mut all: Vec<Dirty> = Vec::new();
    let mut places = std::collections::HashMap::new();
    for dirty in lines
        .iter()
        .filter_map(|line| parse(line, checkout))
        .filter(|dirty| !dirty.file.is_internal())
    {
        // After `git rm --cached`, a file is listed as deleted and again as untracked.
        match places.insert(dirty.file.path.clone(), all.len()) {
            Some(first) => (all[first].untracked, all[first].deleted) = (true, false),
            None => all.push(dirty),
        }
    }
    Ok(all)
}

/// The dirty files that git's `pathspecs` name from `folder`; all of them, without any.
pub fn survey(cx: &Context, folder: &Path, pathspecs: &[String]) -> Result<Vec<Dirty>> {
    let Some(checkout) = Checkout::around(folder) else {
        return Ok(Vec::new());
    };
    let commit = head(&checkout)?;
    let mut all = status(&checkout, folder, pathspecs)?;
    all.retain(|dirty| {
        !(dirty.untracked && maestro_core::fs::clear_temporary(&dirty.file.absolute()))
    });
    let mut new_files = 0;
    for dirty in &mut all {
        let record: Option<FileRecord> = cx.store.load(dirty.file.key().as_str())?;
        new_files += usize::from(record.is_none());
        match record {
            Some(record) if is_up_to_date(&record, &dirty.file, Some(&commit)) => {
                dirty.claims = record.work.claims
            }
            None if new_files > NEW_FILES_SAVED => {}
            _ => match refresh(cx, dirty, &commit) {
                Ok(claims) => dirty.claims = claims,
                // One file that cannot be read must not leave the others unsaved.
                Err(error) => cx.store.record(
                    &Entry::new(Logged::Skip, None)
                        .file(&dirty.file)
                        .detail(&format!("not saved: {error:#}")),
                )?,
            },
        }
    }
    if new_files > NEW_FILES_SAVED {
        let detail = format!(
            "{} new files not saved: over {NEW_FILES_SAVED} at once",
            new_files - NEW_FILES_SAVED
        );
        cx.store
            .record(&Entry::new(Logged::Skip, None).detail(&detail))?;
    }
    Ok(all)
}

/// Whether neither the file nor HEAD has changed since the record was saved.
pub(crate) fn is_up_to_date(record: &FileRecord, file: &RepoFile, head: Option<&str>) -> bool {
    let unchanged = match file.absolute().symlink_metadata() {
        Ok(meta) => record.stamp == Some(stamp_of(&meta)),
        Err(_) => record.work.now.is_none(),
    };
    let settled = record
        .work
        .settled
        .as_ref()
        .is_some_and(|(commit, _)| Some(commit.as_str()) == head);
    unchanged && settled && record.lock.is_none() && record.lost.iter().all(|lost| lost.confirmed)
}

fn refresh(cx: &Context, dirty: &Dirty, commit: &str) -> Result<Vec<Claim>> {
    Tracked::update(cx, &dirty.file, |tracked| {
        // What git said of HEAD spares asking again, unless a commit has come in between.
        if head(&dirty.file.checkout)? == commit && tracked.lock_holder(None)?.is_none() {
            if !tracked.is_known() {
                tracked.start_from(dirty.committed.as_ref())?;
            }
            tracked.catch_up()?;
            tracked.settle_at(commit.to_owned(), dirty.committed.clone(), true)?;
            tracked.settle()?;
        } else {
            tracked.refresh()?;
        }
        Ok(tracked.record.work.claims.clone())
    })
}
