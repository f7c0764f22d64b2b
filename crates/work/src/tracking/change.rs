//! Records a change whose author is known.

use anyhow::Result;
use maestro_core::{Author, Entry, EntryKind, Timestamp};
use maestro_lines::split_lines;

use super::content::{git_mode, is_too_large};
use super::file::TrackedFile;
use super::{claims, losses};

/// Saves what is on disk. If it differs from what the record last saw, `author` changed it.
pub(crate) fn record_change(tracked: &mut TrackedFile, author: &Author) -> Result<()> {
    tracked.save_content()?;
    if !tracked.has_unrecorded_change() {
        return Ok(());
    }
    let before = tracked.record.work.clone();
    let version = tracked.version();
    add_to_journal(tracked, author);

    // Work that comes back exactly as it went, from a stash for example, is its authors' again.
    if !author.is_announced()
        && before.claims.is_empty()
        && let Some(index) = tracked
            .record
            .lost
            .iter()
            .rposition(|lost| lost.work.now == version)
    {
        tracked.record.work = tracked.record.lost.remove(index).work;
        return Ok(());
    }

    let Some(texts) = tracked.load_texts_or_reset()? else {
        // Which lines went cannot be known any more, so every claim may have lost some.
        let every_claim: Vec<usize> = (0..before.claims.len()).collect();
        losses::note_loss(&mut tracked.record, before, &every_claim, author);
        return Ok(());
    };

    let now = Timestamp::now();
    let editor = claims::find_or_add(&mut tracked.record.work, author, now);
    let new_lines = split_lines(tracked.bytes());
    let edited = texts
        .weave
        .edit(&texts.base_lines(), &texts.now_lines(), &new_lines, editor);

    let work = &mut tracked.record.work;
    work.claims[editor].touched = now;
    work.claims[editor].released = false;
    let creates_or_deletes = version.is_some() != work.now.is_some();
    if git_mode(version.as_ref()) == git_mode(work.base.as_ref()) {
        work.shape = None;
    } else if creates_or_deletes || work.shape.is_none() {
        work.shape = Some(editor);
    }
    work.stretches = edited.weave.stretches();
    work.now = version;
    work.output = false;
    claims::compact(work);

    let damaged_claims: Vec<usize> = edited
        .dropped
        .iter()
        .filter_map(|line| line.kind.claim())
        .collect();
    losses::note_loss(&mut tracked.record, before, &damaged_claims, author);
    tracked.pending.changed_lines = Some((author.clone(), edited.changed));
    Ok(())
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
    entry.author = Some(author.clone());
    entry.version = tracked.version();
    entry.replaced = tracked.record.work.now.clone();
    tracked.pending.entries.push(entry);
}
