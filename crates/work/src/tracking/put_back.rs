//! Puts back others' lines after a call that could not be kept clear of them beforehand.

use anyhow::Result;
use maestro_core::{Agent, Author, Call, Entry, EntryKind, Lock, Notice, text};
use maestro_lines::{ClaimFilter, Editor, diff, split_lines};

use super::content::{Content, is_too_large};
use super::file::TrackedFile;
use super::texts::Texts;

/// Rewrites the file if the call that has locked it has changed lines that it was to spare.
pub(crate) fn repair(tracked: &mut TrackedFile) -> Result<()> {
    match tracked.record.lock.clone() {
        Some(lock) => put_back_spared(tracked, &lock),
        None => Ok(()),
    }
}

/// Rewrites the file if an edit has undone what others wrote after it was judged.
///
/// A host may work out an edit's result, wait long for the user's approval, and then write that.
pub(crate) fn repair_late_edit(
    tracked: &mut TrackedFile,
    agent: &Agent,
    edit: &Call,
) -> Result<()> {
    let mut lock = Lock::new(agent.id.clone(), edit.id().as_ref(), edit.started);
    for claim in &tracked.record.work.claims {
        if claim.touched > edit.started && !claim.author.includes(&agent.id) {
            lock.spared.push(claim.author.clone());
        }
    }
    put_back_spared(tracked, &lock)
}

fn put_back_spared(tracked: &mut TrackedFile, lock: &Lock) -> Result<()> {
    let cx = tracked.cx;
    if lock.spared.is_empty() || !tracked.has_unrecorded_change() || cx.store.is_dry() {
        return Ok(());
    }

    let work = &tracked.record.work;
    let Some(texts) = Texts::load(cx, work, None)? else {
        return Ok(());
    };
    let Some(before) = &texts.now else {
        return Ok(());
    };
    if before.blob.skipped || is_too_large(tracked.content.as_ref()) {
        return Ok(());
    }

    let is_spared = |index: usize| {
        work.claims
            .get(index)
            .is_some_and(|claim| lock.spared.contains(&claim.author))
    };
    let repaired = match &tracked.content {
        None => before.clone(),
        Some(after) if lock.is_reset => {
            // What does not fit the new text is recorded as lost, and its author is told.
            let bytes = texts
                .apply_onto(&is_spared, &after.bytes)
                .unwrap_or_else(|conflict| conflict.partial);
            Content::new(bytes, after.blob.mode)
        }
        Some(after) => {
            let bytes = take_back_changes(&texts, &is_spared, work.claims.len(), &after.bytes);
            Content::new(bytes, after.blob.mode)
        }
    };
    if tracked.content.as_ref() == Some(&repaired) {
        return Ok(());
    }

    if !lock.is_reset {
        tell_writer(tracked, lock)?;
    }
    repaired.write(&tracked.file.absolute())?;
    tracked.content = Some(repaired);
    tracked.record.stamp = None;
    Ok(())
}

/// Returns `new` without those of its changes that touch the spared claims' lines.
///
/// `unused_claim` is an index that no claim has.
fn take_back_changes(
    texts: &Texts,
    is_spared: ClaimFilter,
    unused_claim: usize,
    new: &[u8],
) -> Vec<u8> {
    let old = texts.now_lines();
    let new = split_lines(new);

    let edited = texts.weave.edit(
        &texts.base_lines(),
        &old,
        &new,
        Editor::announced(unused_claim),
    );
    let mut touched = edited.dropped;
    touched.retain(|line| line.kind.claim().is_some_and(is_spared));

    let mut result = new.clone();
    for hunk in diff(&old, &new).into_iter().rev() {
        // A line that a claim has removed lies between two others.
        let revives_line = touched.iter().any(|line| {
            line.kind.is_removed() && (hunk.old.start..=hunk.old.end).contains(&line.now)
        });
        let changed: Vec<usize> = touched
            .iter()
            .filter(|line| !line.kind.is_removed() && hunk.old.contains(&line.now))
            .map(|line| line.now)
            .collect();

        if hunk.old.len() == hunk.new.len() && !changed.is_empty() {
            for line in changed {
                result[hunk.new.start + line - hunk.old.start] = old[line];
            }
        } else if revives_line || !changed.is_empty() {
            result.splice(hunk.new, old[hunk.old].iter().copied());
        }
    }
    result.concat()
}

/// Saves what the call has written, and says where to find it.
fn tell_writer(tracked: &mut TrackedFile, lock: &Lock) -> Result<()> {
    tracked.save_content()?;
    let store = &tracked.cx.store;

    let mut entry = Entry::new(EntryKind::Skip, Some(&lock.agent))
        .file(&tracked.file)
        .detail("a call changed protected lines, which were put back");
    entry.author = Some(Author::Agent(lock.agent.clone()));
    entry.version = tracked.version();
    store.record(&entry)?;

    let owners = lock
        .spared
        .iter()
        .flat_map(Author::agents)
        .map(|agent| store.name_of(agent));
    let mut text = format!(
        "Your last call changed protected lines of {} in {}. Those are back as they were, and your \
         other changes stay. Read the file again, and keep clear of them or ask with `maestro \
         send`.",
        text::list(owners, 4),
        text::plain(&tracked.file.path)
    );
    if let Some(version) = &entry.version {
        text += &format!(
            " `maestro history --version {}` prints what you wrote.",
            version.version()
        );
    }
    Ok(store.notify(&lock.agent, &Notice::Text { text })?)
}
