//! Which lines of which files a commit takes.

use anyhow::{Result, bail};
use maestro_core::{Author, Blob, Context, IoContext, RepoFile, Work, text};

use super::CommitRequest;
use crate::protection::holdings::records;
use crate::tracking::content::{Content, git_mode};
use crate::tracking::settle::{TreeEntry, head};
use crate::tracking::tracked::{Texts, Tracked};
use crate::{Repository, tracking::claims};

/// One file's part in a commit.
pub(super) struct Part {
    pub(super) file: RepoFile,
    /// `None` deletes it.
    pub(super) entry: Option<TreeEntry>,
    content: Option<Content>,
    texts: Texts,
    work: Work,
    mine: Vec<usize>,
}

/// Stores content as git would if it were in the working tree at that path.
pub(super) fn store(file: &RepoFile, content: &Content) -> Result<TreeEntry> {
    let path = file.absolute();
    let bytes = if content.blob.skipped {
        std::fs::read(&path).at("read", &path)?
    } else {
        content.bytes.clone()
    };
    let filters = if content.blob.mode == Blob::SYMLINK {
        "--no-filters".to_owned()
    } else {
        format!("--path={}", file.path)
    };
    let id = Repository(&file.checkout)
        .git(["hash-object", "-w", "--stdin", &filters])
        .input(bytes)
        .text()?;
    Ok(TreeEntry {
        mode: git_mode(Some(&content.blob)).unwrap_or_default().to_owned(),
        id,
    })
}

/// The parts, and the files whose inferred changes are left out. `None` if HEAD has left `parent`.
pub(super) fn gather(
    cx: &Context,
    request: &CommitRequest,
    parent: &str,
) -> Result<Option<(Vec<Part>, Vec<String>)>> {
    let me = &request.agent.id;
    let (mut parts, mut inferred, mut tangles) = (Vec::new(), Vec::new(), Vec::new());
    for (file, _) in records(cx, |record| {
        record.checkout == cx.checkout.id()
            && record
                .work
                .claims
                .iter()
                .any(|claim| claim.author.agents().contains(me))
    })? {
        let (work, texts) = Tracked::update(cx, &file, |tracked| {
            tracked.refresh()?;
            let texts = tracked.texts()?;
            Ok((tracked.record.work.clone(), texts))
        })?;
        if work
            .settled
            .as_ref()
            .is_none_or(|(commit, _)| commit != parent)
        {
            return Ok(None);
        }
        let Some(texts) = texts.filter(|_| !work.ignored) else {
            continue;
        };
        let is_taken = |author: &Author| {
            request
                .named
                .map_or(!author.is_inferred(), |named| named(&file))
        };
        let own =
            (0..work.claims.len()).filter(|index| work.claims[*index].author.agents().contains(me));
        let (mine, left): (Vec<usize>, Vec<usize>) =
            own.partition(|index| is_taken(&work.claims[*index].author));
        inferred.extend(
            left.iter()
                .any(|index| work.claims[*index].author.is_inferred())
                .then(|| file.path.clone()),
        );
        if mine.is_empty() {
            continue;
        }
        if let Some((other, goes_first)) = texts.entanglement(&work, &|index| mine.contains(&index))
        {
            tangles.push(tangle(
                cx,
                &file,
                &work.claims[other].author,
                goes_first,
                request,
            ));
            continue;
        }
        let content = texts.share(&work, &|index| mine.contains(&index));
        let entry = content
            .as_ref()
            .map(|content| store(&file, content))
            .transpose()?;
        let id = entry.as_ref().map(TreeEntry::name).unwrap_or_default();
        if work
            .settled
            .as_ref()
            .is_some_and(|(_, committed)| *committed != id)
        {
            parts.push(Part {
                file,
                entry,
                content,
                texts,
                work,
                mine,
            });
        }
    }
    if !tangles.is_empty() {
        bail!(
            "nothing was committed, because some lines cannot be separated:\n{}\nTo commit the rest, name those files.",
            tangles.join("\n")
        );
    }
    Ok(Some((parts, inferred)))
}

fn tangle(
    cx: &Context,
    file: &RepoFile,
    other: &Author,
    goes_first: bool,
    request: &CommitRequest,
) -> String {
    let (name, word) = (
        text::plain(&file.path),
        text::plain(&text::quote(&file.path)),
    );
    match other.agents() {
        [] => format!(
            "- {name}: yours are bound up with lines that no agent wrote. `git commit -- {word}` takes both."
        ),
        agents if agents.contains(&request.agent.id) => format!(
            "- {name}: yours are bound up with what your own command seems to have written. Name the file to take both."
        ),
        [agent, ..] => {
            let is_there = cx
                .store
                .load::<maestro_core::Agent>(agent)
                .ok()
                .flatten()
                .is_some_and(|agent| agent.is_alive());
            let agent = cx.store.name_of(agent);
            let way = match (is_there, goes_first) {
                (false, _) => {
                    format!("{agent} has gone; `maestro adopt {agent}` makes its lines yours")
                }
                (true, true) => format!("Let {agent} commit first"),
                (true, false) => format!(
                    "Ask {agent} to run `maestro release {word}`, and commit both with `git commit -- {word}`"
                ),
            };
            format!("- {name}: yours are bound up with {agent}'s. {way}.")
        }
    }
}

impl Part {
    /// What is staged, with the commit's changes in it too.
    pub(super) fn onto(&self, staged: &[u8]) -> Option<Vec<u8>> {
        self.texts
            .graft(&|index| self.mine.contains(&index), staged)
            .ok()
    }

    /// We know which lines went in; comparing texts could mistake another's equal line for one of them.
    pub(super) fn note_committed(&self, cx: &Context, commit: &str) -> Result<()> {
        let is_as_planned = crate::tracking::settle::tree_entry(&self.file, commit)? == self.entry;
        Tracked::update(cx, &self.file, |tracked| {
            if is_as_planned
                && tracked.record.work.now == self.work.now
                && head(&self.file.checkout)? == commit
            {
                self.content
                    .iter()
                    .try_for_each(|content| content.save(&cx.store))?;
                tracked.record.former = Some(self.work.clone());
                let work = &mut tracked.record.work;
                *work = Work {
                    base: self.content.as_ref().map(|content| content.blob.clone()),
                    stretches: self
                        .texts
                        .weave
                        .without(&|index| self.mine.contains(&index))
                        .stretches(),
                    shape: self.work.shape.filter(|by| !self.mine.contains(by)),
                    settled: Some((
                        commit.to_owned(),
                        self.entry.as_ref().map(TreeEntry::name).unwrap_or_default(),
                    )),
                    ..self.work.clone()
                };
                claims::tidy(work);
            }
            tracked.refresh()
        })
    }
}
