//! `maestro discard`: takes one author's lines out of the working tree.

use anyhow::{Result, bail, ensure};
use maestro_core::{Agent, Context, EntryKind, Notice, RepoFile, Work, text};

use super::changeset::{Changeset, FileChange};
use super::lease_checkout_without_conflicts;
use crate::tracking::claims;
use crate::tracking::content::{Content, blob_of, transplant_content};
use crate::tracking::sweep::sweep;
use crate::tracking::texts::Texts;
use crate::view::file::to_content;
use crate::view::own_branch;
use crate::view::since_commit::{CommittedFile, load_committed};
use crate::view::trial::{describe_author, files_with_lines};

/// What a discard or an undo has done.
#[derive(Default)]
pub struct TakenBack {
    pub files: Vec<String>,
    /// Files with changes that may be the author's or another's, and that stay.
    pub uncertain: Vec<String>,
    /// Files that could not be written after all, each with the cause.
    pub not_updated: Vec<String>,
}

/// Takes `author`'s lines out of the files that `is_wanted` picks. `caller` is `None` for a person.
pub fn discard(
    cx: &Context,
    caller: Option<&Agent>,
    author: &Agent,
    is_wanted: impl Fn(&RepoFile) -> bool,
) -> Result<TakenBack> {
    let _lease = lease_checkout_without_conflicts(cx)?;
    let _batch = maestro_git::Batch::begin();
    let (changeset, taken) = plan_discard(cx, caller, author, is_wanted)?;
    carry_out(cx, caller, author, changeset, taken)
}

fn carry_out(
    cx: &Context,
    caller: Option<&Agent>,
    author: &Agent,
    changeset: Changeset,
    mut taken: TakenBack,
) -> Result<TakenBack> {
    taken.not_updated = changeset.apply(cx)?;
    tell_author(
        cx,
        caller,
        author,
        "discarded your uncommitted lines",
        &taken,
    )?;
    Ok(taken)
}

/// Like [`discard`], but the lines that `author` has committed to its branches stay.
pub fn discard_since_commit(
    cx: &Context,
    caller: Option<&Agent>,
    author: &Agent,
    is_wanted: impl Fn(&RepoFile) -> bool,
) -> Result<TakenBack> {
    let _lease = lease_checkout_without_conflicts(cx)?;
    let _batch = maestro_git::Batch::begin();
    let record = own_branch::load(cx, author)?;
    let committed = load_committed(cx, author, &record, &is_wanted)?;

    let is_uncommitted =
        |file: &RepoFile| is_wanted(file) && !committed.iter().any(|other| other.file == *file);
    let (mut changeset, mut taken) = plan_discard(cx, caller, author, is_uncommitted)?;
    // What came before the commit still stands, and can be undone.
    changeset.since = record.committed.last().map(|change| change.time);
    for file in committed.into_iter().filter(CommittedFile::has_changed) {
        changeset.files.push(plan_as_committed(cx, author, &file)?);
        taken.files.push(file.file.path);
    }
    carry_out(cx, caller, author, changeset, taken)
}

/// Plans a file with the author's lines as it has last committed them. What others have added stays.
fn plan_as_committed(cx: &Context, author: &Agent, file: &CommittedFile) -> Result<FileChange> {
    let CommittedFile {
        file,
        work,
        texts,
        view,
        committed,
    } = file;
    match transplant_content(
        view.content.as_ref(),
        texts.now.as_ref(),
        committed.as_ref(),
    ) {
        Ok(content) if view.dependency.is_none() => FileChange::new(
            cx,
            file,
            author.as_author(),
            work.now.clone(),
            content.as_ref(),
        ),
        _ => bail!(
            "nothing was changed, because others' changes in {} are bound up with those of {}; \
             take the lines out by an edit",
            text::plain(&file.path),
            author.name
        ),
    }
}

/// The caller holds the checkout's lease.
pub(crate) fn plan_discard(
    cx: &Context,
    caller: Option<&Agent>,
    author: &Agent,
    is_wanted: impl Fn(&RepoFile) -> bool,
) -> Result<(Changeset, TakenBack)> {
    sweep(cx)?;
    let mut changeset = Changeset::new(EntryKind::Discard, caller);
    let mut taken = TakenBack::default();
    let mut obstacles = Vec::new();

    for (file, work, texts) in files_with_lines(cx, |other| author.may_be(other))? {
        // As in git, an ignored file is nobody's change.
        if !is_wanted(&file) || work.ignored {
            continue;
        }
        let is_dropped = |claim: usize| author.is_sole(&work.claims[claim].author);
        if work
            .claims
            .iter()
            .any(|claim| author.may_be(&claim.author) && !author.is_sole(&claim.author))
        {
            taken.uncertain.push(file.path.clone());
        }
        if !(0..work.claims.len()).any(is_dropped) {
            continue;
        }

        match without_claims(&work, &texts, is_dropped) {
            Some((content, work_after)) => {
                let mut change = FileChange::new(
                    cx,
                    &file,
                    author.as_author(),
                    work.now.clone(),
                    content.as_ref(),
                )?;
                change.work_after = Some(work_after);
                change
                    .settled_branches
                    .extend(author.known_id().map(|id| (id.clone(), None)));
                changeset.files.push(change);
                taken.files.push(file.path);
            }
            None => {
                let others = work
                    .claims
                    .iter()
                    .filter(|claim| !author.is_sole(&claim.author));
                let names = text::list(others.map(|claim| describe_author(cx, &claim.author)), 6);
                obstacles.push(format!("- {}: {names}", text::plain(&file.path)));
            }
        }
    }

    ensure!(
        obstacles.is_empty(),
        "nothing was changed, because others' changes build on those of {}:\n\
         {}\n\
         Those must be discarded first, or the lines taken out by an edit. For the rest, name \
         those files.",
        author.name,
        obstacles.join("\n")
    );
    Ok((changeset, taken))
}

/// Returns the file and its work without some claims. `None` if the others need those.
fn without_claims(
    work: &Work,
    texts: &Texts,
    is_dropped: impl Fn(usize) -> bool,
) -> Option<(Option<Content>, Work)> {
    let has_others = !(0..work.claims.len()).all(&is_dropped);
    let drops_shape = work.shape.is_some_and(&is_dropped);
    let mut work_after = work.clone();

    let content = if has_others {
        if drops_shape && texts.base.is_none() {
            return None;
        }
        let (bytes, weave) = texts.woven().keep_only(&|claim| !is_dropped(claim)).ok()?;
        if texts.is_mixed_with_stand_in(&bytes) {
            return None;
        }
        work_after.set_weave(&weave);
        let mode_source = if drops_shape { &texts.base } else { &texts.now };
        if mode_source.is_none() && !bytes.is_empty() {
            return None;
        }
        mode_source
            .as_ref()
            .map(|like| to_content(texts, bytes, like.blob.mode))
    } else {
        work_after.stretches.clear();
        work_after.overlaps.clear();
        texts.base.clone()
    };

    work_after.now = blob_of(content.as_ref());
    if drops_shape {
        work_after.shape = None;
    }
    claims::compact(&mut work_after);
    Some((content, work_after))
}

/// Tells an agent what its user has done to its work. `deed` follows "Your user has".
pub(super) fn tell_author(
    cx: &Context,
    caller: Option<&Agent>,
    author: &Agent,
    deed: &str,
    taken: &TakenBack,
) -> Result<()> {
    let is_its_own_doing = caller.is_some_and(|caller| caller.id == author.id);
    if is_its_own_doing || taken.files.is_empty() || author.known_id().is_none() {
        return Ok(());
    }

    let who = caller.map_or("Your user".to_owned(), Agent::label);
    let text = format!(
        "{who} has {deed} in {}. Do not make those changes again unless you are asked to, and \
         read the files again before you go on.",
        text::list(&taken.files, 12)
    );
    Ok(cx.store.notify(&author.id, &Notice::Text { text })?)
}
