//! Bringing back work that was lost, and taking that back.

use std::cell::RefCell;

use anyhow::{Context as _, Result, bail, ensure};
use maestro_core::{
    Agent, AgentId, Author, Blob, Context, Entry, FileRecord, Logged, Lost, RepoFile, Timestamp,
    text,
};

use crate::merge::{Apart, merge};
use crate::protection::holdings::records;
use crate::tracking::content::{Content, bytes, git_mode};
use crate::tracking::tracked::{Texts, Tracked};
use crate::{Change, Passage, Stance};

#[derive(Clone, Debug, PartialEq)]
pub enum Restoration {
    Done,
    /// With what has been written since.
    Merged,
    /// Some or all of it is not back, for this reason.
    Failed(String),
}

pub struct Restored {
    pub file: RepoFile,
    pub outcome: Restoration,
}

/// What a file is to become (`None`: removed), and what that amounts to.
type Target = (Option<Content>, Restoration);

/// One `maestro restore`. Its journal entries share an id, by which it is undone.
struct Restore<'a> {
    cx: &'a Context,
    id: String,
    caller: Option<AgentId>,
    files: Vec<Restored>,
}

impl<'a> Restore<'a> {
    fn new(cx: &'a Context, caller: Option<&Agent>) -> Self {
        let id = format!("{:x}-{}", Timestamp::now().0, std::process::id());
        Self {
            cx,
            id,
            caller: caller.map(|agent| agent.id.clone()),
            files: Vec::new(),
        }
    }

    /// `when_back` mends the record once nothing is missing.
    fn apply(
        &mut self,
        file: &RepoFile,
        author: &Author,
        plan: impl Fn(&mut Tracked) -> Result<Target>,
        when_back: impl Fn(&mut FileRecord),
    ) {
        let said = RefCell::new(None);
        let decide = |tracked: &mut Tracked| {
            let (target, outcome) = plan(tracked)?;
            let is_large = |content: &Option<Content>| {
                target != tracked.content
                    && content.as_ref().is_some_and(|content| content.blob.skipped)
            };
            ensure!(
                !is_large(&tracked.content),
                "what is there now is too large to save; move it away first"
            );
            ensure!(!is_large(&target), "it was too large to save");
            said.replace(
                (target != tracked.content || matches!(outcome, Restoration::Failed(_)))
                    .then_some(outcome),
            );
            Ok(Some(target))
        };
        let after = |tracked: &mut Tracked| {
            for entry in tracked
                .entries
                .iter_mut()
                .filter(|entry| entry.author.is_some())
            {
                (entry.event, entry.id) = (Logged::Restore, Some(self.id.clone()));
                entry.agent = self.caller.clone().or(entry.agent.take());
            }
            // Whoever restores knows what goes, so nobody is told that it has vanished.
            tracked
                .record
                .lost
                .iter_mut()
                .for_each(|lost| lost.confirmed = true);
            if !matches!(*said.borrow(), Some(Restoration::Failed(_))) {
                when_back(&mut tracked.record);
            }
        };
        // One file that cannot be written must not keep the others from coming back.
        let outcome = Tracked::rewrite(self.cx, file, author, decide, after).map_or_else(
            |error| Some(Restoration::Failed(format!("{error:#}"))),
            |()| said.take(),
        );
        let is_news = |outcome: &Restoration| {
            matches!(outcome, Restoration::Failed(_))
                || self.files.last().is_none_or(|last| last.file != *file)
        };
        self.files
            .extend(outcome.filter(is_news).map(|outcome| Restored {
                file: file.clone(),
                outcome,
            }));
    }
}

/// Brings back the lost work of the files and authors that `wanted` picks, the latest first.
pub fn restore_lost(
    cx: &Context,
    caller: Option<&Agent>,
    wanted: impl Fn(&RepoFile, &Author) -> bool,
) -> Result<Vec<Restored>> {
    for (file, record) in records(cx, |record| {
        !record.work.claims.is_empty() || !record.lost.is_empty()
    })? {
        let lost = record.lost.iter().flat_map(|lost| &lost.authors);
        if record
            .work
            .claims
            .iter()
            .map(|claim| &claim.author)
            .chain(lost)
            .any(|author| wanted(&file, author))
        {
            Tracked::update(cx, &file, Tracked::refresh)?;
        }
    }
    let mut restore = Restore::new(cx, caller);
    for (file, record) in records(cx, |record| !record.lost.is_empty())? {
        for lost in record.lost.iter().rev() {
            for author in lost.authors.iter().filter(|author| wanted(&file, author)) {
                restore.apply(
                    &file,
                    author,
                    |tracked| with_lost(tracked, lost, author),
                    |record| {
                        let is_whole = record.work.now == lost.work.now;
                        if is_whole {
                            record.work = lost.work.clone();
                        }
                        let same = record.lost.iter_mut().filter(|other| {
                            other.time == lost.time && other.work.now == lost.work.now
                        });
                        same.for_each(|other| {
                            other.authors.retain(|other| !is_whole && other != author)
                        });
                        record.lost.retain(|lost| !lost.authors.is_empty());
                    },
                );
            }
        }
    }
    Ok(restore.files)
}

/// The file with one author's lost changes made again, as far as they can be.
fn with_lost(tracked: &Tracked, lost: &Lost, author: &Author) -> Result<Target> {
    let texts = Texts::load(tracked.cx, &lost.work, None)?.context("its saved copy is damaged or gone; `maestro history` lists what is left, and `maestro gc --lost` gives it up")?;
    let mine = |index: usize| lost.work.claims[index].author == *author;
    // Lines make no sense without their file, so all of it comes back.
    let Some(current) = &tracked.content else {
        return Ok((texts.now, Restoration::Done));
    };
    if texts.now.is_none() && lost.work.shape.is_some_and(mine) {
        ensure!(
            current.bytes == bytes(texts.base.as_ref()),
            "it had been deleted, and has been changed since"
        );
        return Ok((None, Restoration::Done));
    }
    let (text, outcome) = match texts.graft(&mine, &current.bytes) {
        Ok(text) => (
            text,
            if tracked.record.work.claims.is_empty() {
                Restoration::Done
            } else {
                Restoration::Merged
            },
        ),
        Err(clash) => {
            let (lines, version) = (
                text::ranges(&clash.lines),
                lost.work
                    .now
                    .as_ref()
                    .map(Blob::version)
                    .unwrap_or_default(),
            );
            (
                clash.rest,
                Restoration::Failed(format!(
                    "lines {lines} have changed since, and stay as they are; `maestro history --version {version}` prints what was lost"
                )),
            )
        }
    };
    let keeps_mode = git_mode(Some(&current.blob)) != git_mode(lost.work.base.as_ref())
        || lost.work.shape.is_some_and(|by| !mine(by));
    let like = texts
        .now
        .as_ref()
        .filter(|_| !keeps_mode && !matches!(outcome, Restoration::Failed(_)))
        .unwrap_or(current);
    Ok((
        Some(if text == like.bytes {
            like.clone()
        } else {
            Content::new(text, like.blob.mode)
        }),
        outcome,
    ))
}

/// Makes a file exactly one saved version. An agent may not drop another's protected lines by that.
pub fn restore_version(
    cx: &Context,
    caller: Option<&Agent>,
    file: &RepoFile,
    version: &Blob,
) -> Result<Vec<Restored>> {
    let content = Content::load(&cx.store, version)?;
    let plan = |tracked: &mut Tracked| {
        let passage = caller
            .map(|agent| tracked.passage(agent, &Change::Overwrite, Some(&content.bytes)))
            .transpose()?;
        if let Some(Passage::Claimed(obstacles)) = passage
            && let Some(obstacle) = obstacles
                .iter()
                .find(|obstacle| obstacle.stance <= Stance::Unread)
        {
            bail!(
                "that would drop uncommitted lines of {}; `maestro history --version {}` prints the version",
                obstacle.holder.label(),
                version.version()
            );
        }
        Ok((Some(content.clone()), Restoration::Done))
    };
    let mut restore = Restore::new(cx, caller);
    restore.apply(
        file,
        &caller.map_or(Author::Outside, |agent| Author::Agent(agent.id.clone())),
        plan,
        |_| (),
    );
    Ok(restore.files)
}

/// Takes back the caller's latest restore in this checkout, keeping what has been written since.
pub fn undo_restore(cx: &Context, caller: Option<&Agent>) -> Result<Vec<Restored>> {
    let is_own = |entry: &Entry| caller.is_none_or(|agent| entry.agent.as_ref() == Some(&agent.id));
    let entries = cx.store.entries(usize::MAX, |entry| {
        entry.event == Logged::Restore && entry.checkout == cx.checkout.id() && is_own(entry)
    })?;
    let id = entries
        .last()
        .context("there is no restore of yours to take back in this checkout")?
        .id
        .clone();
    let mut restore = Restore::new(cx, caller);
    for Entry {
        path,
        version,
        replaced,
        ..
    } in entries.into_iter().rev().filter(|entry| entry.id == id)
    {
        let load = |blob: &Option<Blob>| {
            blob.as_ref()
                .map(|blob| Content::load(&cx.store, blob))
                .transpose()
        };
        let plan = |tracked: &mut Tracked| {
            let (restored, before) = (load(&version)?, load(&replaced)?);
            match (&tracked.content, &before) {
                (current, _) if *current == restored => Ok((before, Restoration::Done)),
                (Some(current), Some(before)) => {
                    match merge(
                        bytes(restored.as_ref()),
                        &current.bytes,
                        &before.bytes,
                        Apart::NoOverlap,
                    ) {
                        Ok(text) => Ok((
                            Some(Content::new(text, before.blob.mode)),
                            Restoration::Merged,
                        )),
                        Err(clash) => {
                            bail!("lines {} have changed since", text::ranges(&clash.lines))
                        }
                    }
                }
                _ => bail!("it has changed since"),
            }
        };
        restore.apply(
            &cx.checkout.file(&path.unwrap_or_default()),
            &Author::Outside,
            plan,
            |_| (),
        );
    }
    Ok(restore.files)
}
