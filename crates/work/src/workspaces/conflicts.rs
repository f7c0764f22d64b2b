//! Changes in two checkouts that would not merge.

use std::collections::{BTreeSet, HashMap};

use anyhow::Result;
use maestro_core::{Agent, Blob, Checkout, Context, Digest, FileRecord, Record, RepoFile, text};
use serde::{Deserialize, Serialize};

use crate::Repository;
use crate::diff::{hunks, lines};
use crate::merge::{Apart, merge};
use crate::tracking::content::{Content, bytes};
use crate::tracking::settle::{checked_out, head, tree_entry};
use crate::tracking::tracked::Tracked;

/// Beyond these, checkouts are ones that nobody has cleaned up.
const CHECKOUTS_COMPARED: usize = 24;

pub struct Conflict {
    pub ours: RepoFile,
    pub theirs: RepoFile,
    /// The numbers of our lines. None if the conflict is about the file as a whole.
    pub lines: Vec<usize>,
    /// What the other side has done: `changed`, `created` or `deleted`.
    pub deed: &'static str,
    /// Tells it from other conflicts in the same file.
    pub spots: Vec<usize>,
}

/// A file as it was where two commits parted. Asking git on every edit would cost ten hooks.
#[derive(Serialize, Deserialize)]
struct Ancestor {
    blob: Option<Blob>,
}

impl Record for Ancestor {
    const FOLDER: &str = "answers";
}

fn fork(ours: &Checkout, theirs: &Checkout) -> Result<String> {
    let (left, right) = (head(ours)?, head(theirs)?);
    if left == right {
        return Ok(left);
    }
    Ok(Repository(ours)
        .git(["merge-base", &left, &right])
        .answer()?
        .unwrap_or_default())
}

fn ancestor(
    cx: &Context,
    ours: &RepoFile,
    theirs: &Checkout,
    like: Option<&Content>,
) -> Result<Option<Content>> {
    let key = Digest::of_parts(&[
        head(&ours.checkout)?.as_bytes(),
        head(theirs)?.as_bytes(),
        ours.path.as_bytes(),
    ]);
    let known = cx.store.load::<Ancestor>(key.as_str())?.map(|known| {
        known
            .blob
            .map(|blob| Content::load(&cx.store, &blob))
            .transpose()
    });
    if let Some(Ok(content)) = known {
        return Ok(content);
    }
    let content = tree_entry(ours, &fork(&ours.checkout, theirs)?)?
        .map(|entry| checked_out(ours, &entry, like))
        .transpose()?;
    content
        .iter()
        .try_for_each(|content| content.save(&cx.store))?;
    cx.store.lock()?.save(
        key.as_str(),
        &Ancestor {
            blob: content.as_ref().map(|content| content.blob.clone()),
        },
    )?;
    Ok(content)
}

fn read(cx: &Context, file: &RepoFile) -> Result<Option<Content>> {
    Ok(Content::at(
        &file.absolute(),
        cx.config.settings.skip_over_bytes,
    )?)
}

/// `text` is our side; `None` if we delete the file.
fn compare(
    cx: &Context,
    ours: &RepoFile,
    text: Option<&[u8]>,
    theirs: RepoFile,
    other: Option<&Content>,
) -> Result<Option<Conflict>> {
    let others = other.map(|other| other.bytes.as_slice());
    if text == others {
        return Ok(None);
    }
    let base = ancestor(cx, ours, &theirs.checkout, other)?;
    let (deed, lines, spots) = match (
        base.as_ref().map(|base| base.bytes.as_slice()),
        text,
        others,
    ) {
        (base, ..) if base == text || base == others => return Ok(None),
        (None, ..) if Repository(&ours.checkout).ignores(&ours.path)? => return Ok(None),
        (None, ..) => ("created", Vec::new(), vec![0]),
        (_, _, None) => ("deleted", Vec::new(), vec![0]),
        (_, None, _) => ("changed", Vec::new(), vec![0]),
        (Some(base), Some(text), Some(others)) => match merge(base, text, others, Apart::ByOneLine)
        {
            Ok(_) => return Ok(None),
            Err(clash) => ("changed", clash.lines, clash.spots),
        },
    };
    Ok(Some(Conflict {
        ours: ours.clone(),
        theirs,
        lines,
        deed,
        spots,
    }))
}

impl Tracked<'_> {
    /// The conflicts that lie where the file differs from `result`, once it is that.
    pub fn conflicts(&self, result: Option<&[u8]>) -> Result<Vec<Conflict>> {
        let mut found = Vec::new();
        for checkout in self
            .file
            .checkout
            .siblings()
            .into_iter()
            .take(CHECKOUTS_COMPARED)
            .filter(|_| !self.record.work.ignored)
        {
            let theirs = checkout.file(&self.file.path);
            let other = read(self.cx, &theirs)?;
            // They have what this checkout's work started from.
            let start = if self.is_known() {
                self.record.work.base.clone()
            } else {
                self.blob()
            };
            if other.as_ref().map(|other| &other.blob.object)
                != start.as_ref().map(|start| &start.object)
            {
                found.extend(compare(
                    self.cx,
                    &self.file,
                    result,
                    theirs,
                    other.as_ref(),
                )?);
            }
        }
        let is_touched = |conflict: &Conflict| {
            let edits = hunks(&lines(self.bytes()), &lines(result.unwrap_or_default()));
            conflict.lines.is_empty()
                || edits.iter().any(|edit| {
                    conflict
                        .lines
                        .iter()
                        .any(|line| (edit.new.start..=edit.new.end + 1).contains(line))
                })
        };
        found.retain(is_touched);
        Ok(found)
    }
}

/// Who has changed a file: its authors; else the agents in its checkout; else the branch.
pub fn changers(cx: &Context, file: &RepoFile, describe: fn(&Agent) -> String) -> Result<String> {
    let record: FileRecord = cx.store.load(file.key().as_str())?.unwrap_or_default();
    let works = [&record.work].into_iter().chain(
        record
            .former
            .iter()
            .filter(|_| record.work.claims.is_empty()),
    );
    let ids: BTreeSet<_> = works
        .flat_map(|work| &work.claims)
        .flat_map(|claim| claim.author.agents())
        .collect();
    let mut agents: Vec<Agent> = ids
        .into_iter()
        .filter_map(|id| cx.store.load(id).ok().flatten())
        .collect();
    if agents.is_empty() {
        agents = cx
            .store
            .living()?
            .into_iter()
            .filter(|agent| agent.checkout == file.checkout.root)
            .collect();
    }
    let branch = || {
        file.checkout
            .branch()
            .map_or("a detached HEAD".to_owned(), |branch| {
                format!("the branch {}", text::plain(&branch))
            })
    };
    Ok(if agents.is_empty() {
        branch()
    } else {
        text::list(agents.iter().map(describe), 3)
    })
}

/// Every conflict between two of the repository's checkouts, committed or not.
pub fn all_conflicts(cx: &Context) -> Result<Vec<Conflict>> {
    let mut checkouts = cx.checkout.siblings();
    checkouts.truncate(CHECKOUTS_COMPARED);
    checkouts.insert(0, cx.checkout.clone());
    let mut known: HashMap<(usize, String), BTreeSet<String>> = HashMap::new();
    let mut changed = |index: usize, base: &str| -> Result<BTreeSet<String>> {
        let (key, checkout) = ((index, base.to_owned()), &checkouts[index]);
        if !known.contains_key(&key) {
            let new = Repository(checkout)
                .git(["ls-files", "-zo", "--exclude-standard"])
                .fields()?;
            known.insert(
                key.clone(),
                Repository(checkout)
                    .differing(&checkout.root, base, &[])?
                    .into_iter()
                    .chain(new)
                    .collect(),
            );
        }
        Ok(known[&key].clone())
    };
    let mut found = Vec::new();
    for (left, right) in
        (0..checkouts.len()).flat_map(|right| (0..right).map(move |left| (left, right)))
    {
        let base = fork(&checkouts[left], &checkouts[right])?;
        let rights = changed(right, &base)?;
        if base.is_empty() || rights.is_empty() {
            continue;
        }
        for path in changed(left, &base)?.intersection(&rights).take(200) {
            let (ours, theirs) = (checkouts[left].file(path), checkouts[right].file(path));
            let (text, other) = (read(cx, &ours)?, read(cx, &theirs)?);
            found.extend(compare(
                cx,
                &ours,
                text.as_ref().map(|text| bytes(Some(text))),
                theirs,
                other.as_ref(),
            )?);
        }
    }
    Ok(found)
}
