//! Files as they were where two checkouts parted. The answers are kept in the store, because asking
//! git on every edit would cost as much as ten hooks.

use std::collections::HashMap;
use std::rc::Rc;

use anyhow::Result;
use maestro_core::{Blob, Checkout, CommitId, Context, Digest, Record, RepoFile};
use maestro_git::forks::{self, Forks};
use maestro_git::refs;
use serde::{Deserialize, Serialize};

use crate::tracking::committed::version_in_commit;
use crate::tracking::content::{Content, blob_of};

#[derive(Serialize, Deserialize)]
struct CachedForks {
    forks: Forks,
}

impl Record for CachedForks {
    const FOLDER: &str = "answers";
}

#[derive(Serialize, Deserialize)]
struct CachedAncestor {
    blob: Option<Blob>,
}

impl Record for CachedAncestor {
    const FOLDER: &str = "answers";
}

/// Finds common ancestors among some checkouts.
pub(super) struct Ancestors<'a> {
    cx: &'a Context,
    checkouts: &'a [Checkout],
    history: Option<History>,
    contents: HashMap<(CommitId, String), Option<Rc<Content>>>,
}

struct History {
    /// For each checkout, the index by which `forks` knows its HEAD. `None` without a commit.
    head_indexes: Vec<Option<usize>>,
    forks: Forks,
}

impl<'a> Ancestors<'a> {
    /// Asks git nothing yet.
    pub(super) fn among(cx: &'a Context, checkouts: &'a [Checkout]) -> Self {
        Self {
            cx,
            checkouts,
            history: None,
            contents: HashMap::new(),
        }
    }

    /// Returns the last commit that the checkouts with these indexes both have, if there is one.
    pub(super) fn fork_point(&mut self, ours: usize, theirs: usize) -> Result<Option<CommitId>> {
        let history = match &self.history {
            Some(history) => history,
            None => self.history.insert(History::load(self.cx, self.checkouts)?),
        };

        match (history.head_indexes[ours], history.head_indexes[theirs]) {
            (Some(ours), Some(theirs)) => Ok(forks::between(&history.forks, ours, theirs).cloned()),
            _ => Ok(None),
        }
    }

    /// Returns a file as a commit has it, with the line ends of `like`.
    pub(super) fn content(
        &mut self,
        file: &RepoFile,
        commit: Option<&CommitId>,
        like: Option<&Content>,
    ) -> Result<Option<Rc<Content>>> {
        let Some(commit) = commit else {
            return Ok(None);
        };
        let key = (commit.clone(), file.path.clone());
        if let Some(content) = self.contents.get(&key) {
            return Ok(content.clone());
        }

        let content = load_content(self.cx, file, commit, like)?.map(Rc::new);
        self.contents.insert(key, content.clone());
        Ok(content)
    }
}

impl History {
    fn load(cx: &Context, checkouts: &[Checkout]) -> Result<Self> {
        let mut heads = Vec::new();
        let mut head_indexes = Vec::new();
        for checkout in checkouts {
            let head = refs::head(checkout)?;
            head_indexes.push(head.as_ref().map(|_| heads.len()));
            heads.extend(head);
        }

        let forks = match heads.first() {
            None => Forks::new(),
            Some(first) if heads.iter().all(|head| head == first) => {
                vec![(first.clone(), (0..heads.len()).collect())]
            }
            Some(_) => load_forks(cx, &checkouts[0], &heads)?,
        };
        Ok(Self {
            head_indexes,
            forks,
        })
    }
}

fn load_forks(cx: &Context, checkout: &Checkout, heads: &[CommitId]) -> Result<Forks> {
    let names: Vec<&[u8]> = heads.iter().map(|head| head.as_str().as_bytes()).collect();
    let key = Digest::of_parts(&names);
    if let Some(cached) = cx.store.load::<CachedForks>(&key)? {
        return Ok(cached.forks);
    }

    let cached = CachedForks {
        forks: forks::find(checkout, heads)?,
    };
    cx.store.lock()?.save(&key, &cached)?;
    Ok(cached.forks)
}

fn load_content(
    cx: &Context,
    file: &RepoFile,
    commit: &CommitId,
    like: Option<&Content>,
) -> Result<Option<Content>> {
    let key = Digest::of_parts(&[
        b"ancestor",
        commit.as_str().as_bytes(),
        file.path.as_bytes(),
    ]);

    // The content may have been pruned since it was cached.
    if let Some(cached) = cx.store.load::<CachedAncestor>(&key)?
        && let Ok(content) = Content::load_optional(&cx.store, cached.blob.as_ref())
    {
        return Ok(content);
    }

    let content = version_in_commit(cx, file, Some(commit), like)?;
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
