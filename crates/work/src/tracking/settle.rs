//! Bringing a file's work up to date with HEAD: lines that were committed are nobody's claim.

use std::cell::RefCell;
use std::collections::HashMap;

use anyhow::Result;
use maestro_core::{
    Author, Blob, Checkout, Claim, Entry, Logged, Lost, Notice, RepoFile, Timestamp, Work,
};

use crate::diff::lines;
use crate::tracking::content::{Content, bytes, git_mode};
use crate::tracking::tracked::{Texts, Tracked};
use crate::{Git, tracking::claims};

/// A file in a commit.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct TreeEntry {
    pub(crate) mode: String,
    pub(crate) id: String,
}

impl TreeEntry {
    /// `None` for the mode by which git says "no such file".
    pub(crate) fn of(mode: &str, id: &str) -> Option<Self> {
        (mode != "000000").then(|| Self {
            mode: mode.to_owned(),
            id: id.to_owned(),
        })
    }

    /// As [`Work::settled`] has it.
    pub(crate) fn name(&self) -> String {
        format!("{} {}", self.mode, self.id)
    }
}

/// The commit at HEAD; empty if there is none yet.
pub(crate) fn head(checkout: &Checkout) -> Result<String> {
    checkout.head().map_or_else(
        || Ok(Git::commit(&checkout.root, "HEAD")?.unwrap_or_default()),
        Ok,
    )
}

pub(crate) fn tree_entry(file: &RepoFile, commit: &str) -> Result<Option<TreeEntry>> {
    if commit.is_empty() {
        return Ok(None);
    }
    let list = |git: Git| -> Result<HashMap<String, TreeEntry>> {
        let entry = |line: &String| match line.splitn(4, [' ', '\t']).collect::<Vec<_>>()[..] {
            [mode, "blob", id, path] => Some((path.to_owned(), TreeEntry::of(mode, id)?)),
            _ => None,
        };
        Ok(git.fields()?.iter().filter_map(entry).collect())
    };
    let git = Git::new(&file.checkout.root, ["ls-tree", "-z"]);
    TREES.with_borrow_mut(|trees| {
        let (asked, whole) = trees.entry(commit.to_owned()).or_default();
        *asked += 1;
        match whole {
            None if *asked <= ASKED_SINGLY => {
                Ok(list(git.args([commit]).paths([&file.path]))?.remove(&file.path))
            }
            None => Ok(whole
                .insert(list(git.args(["-r", commit]))?)
                .get(&file.path)
                .cloned()),
            Some(whole) => Ok(whole.get(&file.path).cloned()),
        }
    })
}

/// After so many files of one commit, listing all of it is cheaper than asking for each.
const ASKED_SINGLY: usize = 16;

type Listing = (usize, Option<HashMap<String, TreeEntry>>);

thread_local! {
    static TREES: RefCell<HashMap<String, Listing>> = RefCell::default();
}

/// Committed content as it would be in the working tree, in the line ends and mode of `like`.
pub(crate) fn checked_out(
    file: &RepoFile,
    entry: &TreeEntry,
    like: Option<&Content>,
) -> Result<Content> {
    let (root, path) = (&file.checkout.root, format!("--path={}", file.path));
    if entry.mode == "120000" {
        return Ok(Content::new(
            Git::new(root, ["cat-file", "blob", &entry.id]).bytes()?,
            Blob::SYMLINK,
        ));
    }
    let mut content = Git::new(root, ["cat-file", "--filters", &path, &entry.id]).bytes()?;
    let has_crlf = |bytes: &[u8]| memchr::memmem::find(bytes, b"\r\n").is_some();
    // With `text=auto`, git stores LF and calls the CRLF file clean.
    if has_crlf(bytes(like)) && !has_crlf(&content) {
        let converted = content
            .split(|byte| *byte == b'\n')
            .collect::<Vec<_>>()
            .join(&b"\r\n"[..]);
        if Git::new(root, ["hash-object", "--stdin", &path])
            .input(converted.clone())
            .text()?
            == entry.id
        {
            content = converted;
        }
    }
    let ignores_modes = || {
        Git::new(root, ["config", "--bool", "core.fileMode"])
            .answer()
            .is_ok_and(|on| on.as_deref() == Some("false"))
    };
    let like = like
        .map(|like| &like.blob)
        .filter(|blob| blob.mode != Blob::SYMLINK);
    let mode = match like {
        Some(blob) if git_mode(like) == Some(&entry.mode) || ignores_modes() => blob.mode,
        _ if entry.mode == "100755" => 0o755,
        _ => 0o644,
    };
    Ok(Content::new(content, mode))
}

/// The same work, measured from `base`.
pub(crate) fn rebase(work: &mut Work, texts: &Texts, base: Option<&Content>) {
    let outside = claims::index_of(work, &Author::Outside, Timestamp::now());
    let (old, now) = (
        lines(bytes(texts.base.as_ref())),
        lines(bytes(texts.now.as_ref())),
    );
    work.stretches = texts
        .weave
        .rebase(&old, &lines(bytes(base)), &now, outside)
        .stretches();
    work.base = base.map(|content| content.blob.clone());
    work.shape = (git_mode(work.base.as_ref()) != git_mode(work.now.as_ref()))
        .then(|| work.shape.unwrap_or(outside));
    claims::tidy(work);
}

impl Tracked<'_> {
    /// Costs nothing while HEAD stays where it was.
    pub(crate) fn settle(&mut self) -> Result<()> {
        if self.file.checkout.is_repository() {
            let head = head(&self.file.checkout)?;
            if self
                .record
                .work
                .settled
                .as_ref()
                .is_none_or(|(commit, _)| *commit != head)
            {
                let entry = tree_entry(&self.file, &head)?;
                self.settle_at(head, entry, false)?;
            }
        }
        let work = &mut self.record.work;
        if work.ignored && work.output {
            *work = Work {
                base: work.now.clone(),
                stretches: Vec::new(),
                claims: Vec::new(),
                shape: None,
                ..work.clone()
            };
        }
        self.confirm_losses()
    }

    /// For a file that is first seen after it was changed: until then, it was as committed.
    pub(crate) fn start_from_head(&mut self) -> Result<()> {
        if self.file.checkout.is_repository() {
            self.start_from(tree_entry(&self.file, &head(&self.file.checkout)?)?.as_ref())?;
        }
        Ok(())
    }

    pub(crate) fn start_from(&mut self, committed: Option<&TreeEntry>) -> Result<()> {
        if let Some(entry) = committed {
            let base = checked_out(&self.file, entry, self.content.as_ref())?;
            base.save(&self.cx.store)?;
            self.record.work = Work {
                base: Some(base.blob.clone()),
                now: Some(base.blob),
                ..Work::default()
            };
        }
        Ok(())
    }

    /// `listed`: `git status` has named the file, so it is not ignored.
    pub(crate) fn settle_at(
        &mut self,
        head: String,
        entry: Option<TreeEntry>,
        listed: bool,
    ) -> Result<()> {
        let id = entry.as_ref().map(TreeEntry::name).unwrap_or_default();
        let root = self.file.checkout.root.clone();
        let is_large = self
            .content
            .as_ref()
            .is_some_and(|content| content.blob.skipped);
        if self
            .record
            .work
            .settled
            .as_ref()
            .is_none_or(|(_, known)| *known != id)
            && let Some(texts) = self.texts()?
        {
            let base = match &entry {
                Some(_)
                    if is_large
                        && Git::new(&root, ["diff", "--quiet", &head])
                            .paths([&self.file.path])
                            .succeeds()? =>
                {
                    texts.now.clone()
                }
                Some(entry) => Some(checked_out(
                    &self.file,
                    entry,
                    texts.now.as_ref().or(texts.base.as_ref()),
                )?),
                None => None,
            };
            let work = &mut self.record.work;
            work.ignored = entry.is_none()
                && !listed
                && crate::Repository(&self.file.checkout).ignores(&self.file.path)?;
            // An ignored file has no committed content, so its work counts from when it was first seen.
            if !work.ignored && base != texts.base {
                base.iter()
                    .try_for_each(|content| content.save(&self.cx.store))?;
                let is_undone = |former: &mut Work| {
                    former.base.as_ref() == base.as_ref().map(|base| &base.blob)
                        && former.now == work.now
                };
                match self.record.former.take_if(is_undone) {
                    Some(former) => *work = former,
                    None => {
                        if work
                            .claims
                            .iter()
                            .any(|claim| claim.author != Author::Outside)
                        {
                            self.record.former = Some(work.clone());
                        }
                        rebase(work, &texts, base.as_ref());
                    }
                }
            }
        }
        self.record.work.settled = Some((head, id));
        Ok(())
    }

    /// Forgets the losses that git has a copy of, and tells the authors of the others.
    fn confirm_losses(&mut self) -> Result<()> {
        for mut lost in std::mem::take(&mut self.record.lost) {
            if !lost.confirmed {
                self.discount_commits(&mut lost)?;
                lost.confirmed = true;
                self.announce(&lost)?;
            }
            if !lost.authors.is_empty() {
                self.record.lost.push(lost);
            }
        }
        Ok(())
    }

    /// Work that was committed and then left behind, by a switch of branch for one, is not lost.
    fn discount_commits(&self, lost: &mut Lost) -> Result<()> {
        if !self.file.checkout.is_repository() || lost.work.ignored {
            return Ok(());
        }
        let Some(texts) = Texts::load(self.cx, &lost.work, None)? else {
            return Ok(());
        };
        let since = lost
            .work
            .claims
            .iter()
            .map(|claim| claim.since.0 / 1000)
            .min()
            .unwrap_or(0);
        let log = Git::new(
            &self.file.checkout.root,
            ["log", "-g", "-n20", "--date=unix", "--format=%H %gd"],
        )
        .answer()?
        .unwrap_or_default();
        let visited = log.lines().filter_map(|line| {
            let (commit, time) = line.strip_suffix('}')?.split_once(" HEAD@{")?;
            (time.parse::<u64>().ok()? >= since).then(|| commit.to_owned())
        });
        let mut seen = Vec::new();
        for commit in visited.chain([head(&self.file.checkout)?]) {
            let entry = tree_entry(&self.file, &commit)?;
            if lost.authors.is_empty() || seen.contains(&entry) {
                continue;
            }
            let base = entry
                .as_ref()
                .map(|entry| checked_out(&self.file, entry, texts.now.as_ref()))
                .transpose()?;
            let mut left = lost.work.clone();
            rebase(&mut left, &texts, base.as_ref());
            lost.authors
                .retain(|author| left.claims.iter().any(|claim| claim.author == *author));
            seen.push(entry);
        }
        Ok(())
    }

    fn announce(&mut self, lost: &Lost) -> Result<()> {
        for agent in lost.authors.iter().flat_map(Author::agents) {
            let entry = Entry::new(Logged::Vanish, Some(agent)).file(&self.file);
            self.entries.push(Entry {
                replaced: lost.work.now.clone(),
                ..entry
            });
            if lost.by.agents() != std::slice::from_ref(agent) {
                self.notices.push((
                    agent.clone(),
                    Notice::Vanished {
                        path: self.file.path.clone(),
                    },
                ));
            }
        }
        Ok(())
    }

    /// The claims that have lines in the index.
    pub(crate) fn staged_claims(&mut self) -> Result<Vec<Claim>> {
        let entry = crate::Repository(&self.file.checkout)
            .staged(&[&self.file.path])?
            .remove(&self.file.path);
        let (Some(entry), Some(texts)) = (entry, self.texts()?) else {
            return Ok(Vec::new());
        };
        let (work, mut unstaged) = (&self.record.work, self.record.work.clone());
        rebase(
            &mut unstaged,
            &texts,
            Some(&checked_out(&self.file, &entry, texts.now.as_ref())?),
        );
        let shrinks = |(index, claim): &(usize, &Claim)| {
            let left = unstaged
                .claims
                .iter()
                .position(|other| other.author == claim.author);
            left.is_none_or(|left| claims::size(&unstaged, left) < claims::size(work, *index))
        };
        Ok(work
            .claims
            .iter()
            .enumerate()
            .filter(shrinks)
            .map(|(_, claim)| claim.clone())
            .collect())
    }

    /// Whether the file changed because HEAD moved, as it does in a pull or a switch of branch.
    pub(crate) fn has_followed_head(&self) -> Result<bool> {
        let checkout = &self.file.checkout;
        if !checkout.is_repository() || !self.is_known() {
            return Ok(false);
        }
        let head = head(checkout)?;
        if self
            .record
            .work
            .settled
            .as_ref()
            .is_some_and(|(commit, _)| *commit == head)
        {
            return Ok(false);
        }
        let committed = tree_entry(&self.file, &head)?
            .map(|entry| checked_out(&self.file, &entry, self.content.as_ref()));
        Ok(committed.transpose()? == self.content)
    }
}
