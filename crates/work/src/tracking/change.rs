//! Records a change whose author is known.

use anyhow::Result;
use maestro_core::{Author, Entry, EntryKind, Timestamp};
use maestro_lines::{Editor, Neighbours, merge, split_lines};

use super::attribution::{likely_author, time_of_change};
use super::content::{Content, bytes_of, git_mode, is_too_large};
use super::file::TrackedFile;
use super::line_ends::follow_line_ends;
use super::{claims, comeback, losses, put_back};

/// Saves what is on disk. If it differs from what the record last saw, `author` changed it.
pub(crate) fn record_change(tracked: &mut TrackedFile, author: &Author) -> Result<()> {
    tracked.save_content()?;
    if !tracked.has_unrecorded_change() {
        return Ok(());
    }
    let version = tracked.version();
    add_to_journal(tracked, author);

    if !author.is_announced()
        && let Some(work) = comeback::take_returned_work(tracked)?
    {
        tracked.record.work = work;
        if !tracked.has_unrecorded_change() {
            return Ok(());
        }
    }

    let before = tracked.record.work.clone();
    let Some(mut texts) = tracked.load_texts_or_reset()? else {
        // Which lines went cannot be known any more, so every claim may have lost some.
        let every_claim: Vec<usize> = (0..before.claims.len()).collect();
        losses::note_loss(tracked, before, &every_claim, author);
        return Ok(());
    };

    follow_line_ends(tracked, &mut texts)?;

    let now = Timestamp::now();
    let editor = claims::find_or_add(&mut tracked.record.work, author, now);
    let new_lines = split_lines(tracked.bytes());
    let edited = texts.weave.edit(
        &texts.base_lines(),
        &texts.now_lines(),
        &new_lines,
        Editor {
            claim: editor,
            is_announced: author.is_announced(),
        },
    );

    let work = &mut tracked.record.work;
    work.claims[editor].touched = now;
    work.claims[editor].released = false;
    let creates_or_deletes = version.is_some() != work.now.is_some();
    if git_mode(version.as_ref()) == git_mode(work.base.as_ref()) {
        work.shape = None;
    } else if creates_or_deletes || work.shape.is_none() {
        work.shape = Some(editor);
    }
    work.set_weave(&edited.weave);
    work.now = version;
    work.output = false;
    claims::compact(work);

    let damaged_claims: Vec<usize> = edited
        .dropped
        .iter()
        .filter_map(|line| line.kind.claim())
        .collect();
    losses::note_loss(tracked, before, &damaged_claims, author);
    tracked.pending.changed_lines = Some((author.clone(), edited.changed));
    tracked.pending.replaced.push(texts.now);
    Ok(())
}

/// Records what a call that held the file's lock has left there.
///
/// If the file has the foreseen change and more, only the foreseen one is surely `author`'s.
pub(crate) fn record_call(tracked: &mut TrackedFile, author: &Author) -> Result<()> {
    put_back::repair(tracked)?;

    let Some(foreseen) = find_foreseen_part(tracked)? else {
        return record_change(tracked, author);
    };

    let on_disk = tracked.content.replace(foreseen);
    record_change(tracked, author)?;
    tracked.content = on_disk;

    // As an inferred change, what a formatter does to others' lines leaves them theirs.
    let later_author = if may_be_formatted(tracked) {
        Author::Inferred(author.agents().to_vec())
    } else {
        likely_author(tracked)?
    };
    record_change(tracked, &later_author)
}

fn may_be_formatted(tracked: &TrackedFile) -> bool {
    tracked
        .record
        .lock
        .as_ref()
        .is_some_and(|lock| lock.may_be_formatted)
}

/// Returns the content that the lock expects, if the file has that change and also others.
fn find_foreseen_part(tracked: &TrackedFile) -> Result<Option<Content>> {
    let expected = tracked
        .record
        .lock
        .as_ref()
        .and_then(|lock| lock.expects.as_ref());
    let (Some(expected), Some(on_disk)) = (expected, &tracked.content) else {
        return Ok(None);
    };
    let store = &tracked.cx.store;
    if *expected == on_disk.blob.object || !store.has_object(expected)? {
        return Ok(None);
    }

    let foreseen = store.load_object(expected)?;
    let before = Content::load_optional(store, tracked.record.work.now.as_ref())?;
    let merged = merge(
        bytes_of(before.as_ref()),
        &on_disk.bytes,
        &foreseen,
        Neighbours::Merge,
    );
    if !may_be_formatted(tracked) && !merged.is_ok_and(|merged| merged == on_disk.bytes) {
        return Ok(None);
    }
    Ok(Some(Content::new(foreseen, on_disk.blob.mode)))
}

fn add_to_journal(tracked: &mut TrackedFile, author: &Author) {
    let agent = author.only_agent();
    if is_too_large(tracked.content.as_ref()) {
        let limit = tracked.cx.config.settings.skip_over_bytes;
        let detail = format!("not saved: over versions.skip_over_bytes ({limit})");
        tracked.pending.entries.push(
            Entry::new(EntryKind::Skip, agent)
                .file(&tracked.file)
                .detail(&detail),
        );
    }

    let kind = if author.is_announced() {
        EntryKind::Edit
    } else {
        EntryKind::Found
    };
    let mut entry = Entry::new(kind, agent).file(&tracked.file);
    // A sweep may come after the turn in which the change was made has ended.
    if kind == EntryKind::Found {
        entry.changed = time_of_change(tracked);
    }
    entry.author = Some(author.clone());
    entry.version = tracked.version();
    entry.replaced = tracked.record.work.now.clone();
    tracked.pending.entries.push(entry);
}
