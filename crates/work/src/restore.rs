//! Bringing back work that was lost, and taking that back.

use anyhow::{Context as _, Result, bail};
use maestro_core::{Agent, Author, Blob, Context, Entry, Logged, Lost, RepoFile, Timestamp, text};

use crate::content::{Content, bytes, git_mode};
use crate::holdings::records;
use crate::merge::{Apart, merge};
use crate::tracked::{Texts, Tracked};
use crate::{Change, Passage, Stance};

#[derive(Debug, PartialEq)]
pub enum Restoration {
    Done,
    /// With what has been written since.
    Merged,
    /// The file is as it was, for this reason.
    Failed(String),
}

pub struct Restored {
    pub file: RepoFile,
    pub outcome: Restoration,
}

/// What a file is to become (`None`: removed), or why it cannot.
type Target = std::result::Result<Option<Content>, String>;

/// One `maestro restore`. Its journal entries share an id, by which it is undone.
struct Restore<'a> {
    cx: &'a Context,
    id: String,
    files: Vec<Restored>,
}

impl<'a> Restore<'a> {
    fn new(cx: &'a Context) -> Self {
        Self { cx, id: format!("{:x}-{}", Timestamp::now().0, std::process::id()), files: Vec::new() }
    }

    /// `plan` gives the target and whether that is a merge; `after` mends the record.
    fn apply(
        &mut self,
        file: &RepoFile,
        author: &Author,
        plan: impl Fn(&mut Tracked) -> Result<(Target, bool)>,
        after: impl Fn(&mut Tracked),
    ) {
        let outcome = std::cell::RefCell::new(None);
        let result = Tracked::rewrite(
            self.cx,
            file,
            author,
            |tracked| {
                let (target, merged) = plan(tracked)?;
                let is_needless = target.as_ref().is_ok_and(|target| *target == tracked.content);
                let target = target.and_then(|target| match &tracked.content {
                    Some(content) if content.blob.skipped && !is_needless => {
                        Err("what is there now is too large to save; move it away first".to_owned())
                    }
                    _ if !is_needless && target.as_ref().is_some_and(|target| target.blob.skipped) => {
                        Err("it was too large to save".to_owned())
                    }
                    _ => Ok(target),
                });
                outcome.replace(match &target {
                    Ok(_) if is_needless => None,
                    Ok(_) => Some(if merged { Restoration::Merged } else { Restoration::Done }),
                    Err(cause) => Some(Restoration::Failed(cause.clone())),
                });
                Ok(target.ok())
            },
            |tracked| {
                for entry in tracked.entries.iter_mut().filter(|entry| entry.author.is_some()) {
                    (entry.event, entry.id) = (Logged::Restore, Some(self.id.clone()));
                }
                // Whoever restores knows what goes, so nobody is told that it has vanished.
                tracked.record.lost.iter_mut().for_each(|lost| lost.confirmed = true);
                after(tracked);
            },
        );
        // One file that cannot be written must not keep the others from coming back.
        let outcome =
            result.map_or_else(|error| Some(Restoration::Failed(format!("{error:#}"))), |()| outcome.take());
        self.files.extend(outcome.map(|outcome| Restored { file: file.clone(), outcome }));
    }
}

/// Brings back the lost work of the files and authors that `wanted` picks, the latest first.
pub fn restore_lost(cx: &Context, wanted: impl Fn(&RepoFile, &Author) -> bool) -> Result<Vec<Restored>> {
    for (file, _) in records(cx, |record| !record.work.claims.is_empty() || !record.lost.is_empty())?
        .iter()
        .filter(|(file, record)| {
            let lost = record.lost.iter().flat_map(|lost| &lost.authors);
            record
                .work
                .claims
                .iter()
                .map(|claim| &claim.author)
                .chain(lost)
                .any(|author| wanted(file, author))
        })
    {
        Tracked::update(cx, file, Tracked::refresh)?;
    }
    let mut restore = Restore::new(cx);
    for (file, record) in records(cx, |record| !record.lost.is_empty())? {
        for lost in record.lost.iter().rev() {
            for author in lost.authors.iter().filter(|author| wanted(&file, author)) {
                let plan = |tracked: &mut Tracked| {
                    let Some(texts) = Texts::load(cx, &lost.work, None)? else {
                        bail!("its saved copy is damaged or gone")
                    };
                    let is_untouched = tracked.content.is_none() || tracked.record.work.claims.is_empty();
                    Ok((with_lost(&texts, lost, author, tracked.content.as_ref()), !is_untouched))
                };
                restore.apply(&file, author, plan, |tracked| {
                    let record = &mut tracked.record;
                    let is_whole = record.work.now == lost.work.now;
                    if is_whole {
                        record.work = lost.work.clone();
                    }
                    let same = record
                        .lost
                        .iter_mut()
                        .filter(|other| other.time == lost.time && other.work.now == lost.work.now);
                    same.for_each(|other| other.authors.retain(|other| !is_whole && other != author));
                    record.lost.retain(|lost| !lost.authors.is_empty());
                });
            }
        }
    }
    let mut files = restore.files;
    files.dedup_by(|a, b| a.file == b.file && !matches!(a.outcome, Restoration::Failed(_)));
    Ok(files)
}

/// `current` with one author's lost changes made again.
fn with_lost(texts: &Texts, lost: &Lost, author: &Author, current: Option<&Content>) -> Target {
    let mine = |index: usize| lost.work.claims[index].author == *author;
    let version = lost.work.now.as_ref().map(Blob::version).unwrap_or_default();
    match (&texts.now, current) {
        // Lines make no sense without their file.
        (former, None) => Ok(former.clone()),
        (None, Some(current)) if lost.work.shape.is_some_and(mine) => {
            match current.bytes == bytes(texts.base.as_ref()) {
                true => Ok(None),
                false => Err("it had been deleted, and has been changed since".to_owned()),
            }
        }
        (former, Some(current)) => {
            let text = texts.graft(&mine, &current.bytes).map_err(|lines| {
                format!(
                    "lines {} have changed since; `maestro history --version {version}` prints what was lost",
                    text::ranges(&lines)
                )
            })?;
            let keeps_mode = git_mode(Some(&current.blob)) != git_mode(lost.work.base.as_ref())
                || lost.work.shape.is_some_and(|by| !mine(by));
            let like = former.as_ref().filter(|_| !keeps_mode).unwrap_or(current);
            Ok(Some(if text == like.bytes { like.clone() } else { Content::new(text, like.blob.mode) }))
        }
    }
}

/// Makes a file exactly one saved version. An agent may not drop another's protected lines by that.
pub fn restore_version(
    cx: &Context,
    file: &RepoFile,
    version: &Blob,
    agent: Option<&Agent>,
) -> Result<Vec<Restored>> {
    let content = Content::load(&cx.store, version)?;
    let plan = |tracked: &mut Tracked| {
        let passage = agent
            .map(|agent| tracked.passage(agent, &Change::Overwrite, Some(&content.bytes)))
            .transpose()?;
        if let Some(Passage::Claimed(obstacles)) = passage
            && let Some(obstacle) = obstacles.iter().find(|obstacle| obstacle.stance <= Stance::Unread)
        {
            bail!(
                "that would drop uncommitted lines of {}; `maestro history --version {}` prints the version",
                obstacle.holder.label(),
                version.version()
            );
        }
        Ok((Ok(Some(content.clone())), false))
    };
    let mut restore = Restore::new(cx);
    restore.apply(
        file,
        &agent.map_or(Author::Outside, |agent| Author::Agent(agent.id.clone())),
        plan,
        |_| (),
    );
    Ok(restore.files)
}

/// Takes back the latest restore in this checkout, keeping what has been written since.
pub fn undo_restore(cx: &Context) -> Result<Vec<Restored>> {
    let entries = cx
        .store
        .entries(usize::MAX, |entry| entry.event == Logged::Restore && entry.checkout == cx.checkout.id())?;
    let id = entries.last().context("nothing has been restored in this checkout")?.id.clone();
    let mut restore = Restore::new(cx);
    for Entry { path, version, replaced, .. } in entries.into_iter().rev().filter(|entry| entry.id == id) {
        let load = |blob: &Option<Blob>| blob.as_ref().map(|blob| Content::load(&cx.store, blob)).transpose();
        let plan = |tracked: &mut Tracked| {
            let (restored, before) = (load(&version)?, load(&replaced)?);
            Ok(match (&tracked.content, &before) {
                (current, _) if *current == restored => (Ok(before), false),
                (Some(current), Some(before)) => {
                    let merged =
                        merge(bytes(restored.as_ref()), &current.bytes, &before.bytes, Apart::NoOverlap);
                    let merged =
                        merged.map_err(|lines| format!("lines {} have changed since", text::ranges(&lines)));
                    (merged.map(|text| Some(Content::new(text, before.blob.mode))), true)
                }
                _ => (Err("it has changed since".to_owned()), true),
            })
        };
        restore.apply(&cx.checkout.file(&path.unwrap_or_default()), &Author::Outside, plan, |_| ());
    }
    let mut files = restore.files;
    files.dedup_by(|a, b| a.file == b.file && a.outcome == b.outcome);
    Ok(files)
}
