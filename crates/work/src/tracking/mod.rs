//! Keeps each file's record in step with the file.
//!
//! A record is brought up to date in three ways:
//!
//! - [`change::record_change`], when a tool call has said who changed the file;
//! - [`disk::sync_with_disk`], which finds the author of a change that nobody announced;
//! - [`head::sync_with_head`], which drops the claims to lines that have been committed.
//!
//! [`sync`] does all that applies.

pub(crate) mod attribution;
pub(crate) mod bulk;
pub(crate) mod change;
pub(crate) mod claims;
mod comeback;
pub(crate) mod committed;
pub(crate) mod content;
pub(crate) mod disk;
pub(crate) mod file;
pub(crate) mod head;
pub(crate) mod ignored;
pub(crate) mod journal;
pub(crate) mod line_ends;
pub(crate) mod locks;
mod losses;
pub(crate) mod placeholders;
pub(crate) mod put_back;
pub(crate) mod readers;
pub(crate) mod records;
pub(crate) mod repositories;
pub(crate) mod rewrite;
pub(crate) mod staged;
pub(crate) mod status;
pub(crate) mod sweep;
pub(crate) mod texts;

use anyhow::Result;
use maestro_core::{Author, Context, RepoFile, Work};

use self::file::TrackedFile;
use self::texts::Texts;

/// Syncs a file's record, and returns its work with its texts. `None` if those were damaged.
pub(crate) fn sync_and_load(cx: &Context, file: &RepoFile) -> Result<Option<(Work, Texts)>> {
    TrackedFile::update(cx, file, |tracked| {
        sync(tracked)?;
        let texts = tracked.load_texts_or_reset()?;
        Ok(texts.map(|texts| (tracked.record.work.clone(), texts)))
    })
}

/// Brings the record up to date with the file and with HEAD.
pub(crate) fn sync(tracked: &mut TrackedFile) -> Result<()> {
    match locks::active_lock(tracked)? {
        None => disk::sync_with_disk(tracked)?,
        // As in `sed -i ... && maestro commit`: the call has written the file, and is still
        // running.
        Some(lock) if lock.runs_maestro => {
            change::record_call(tracked, &Author::Agent(lock.holder.id))?;
        }
        // The call that is writing the file will report the change itself.
        Some(_) => {}
    }
    head::sync_with_head(tracked)
}
