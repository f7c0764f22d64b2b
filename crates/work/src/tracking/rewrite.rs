//! Our own writes to the working tree.

use anyhow::{Result, bail};
use maestro_core::{Author, Context, FileRecord, Lock, Locked, RepoFile, Timestamp, fs};

use super::change::record_change;
use super::content::{Content, blob_of};
use super::file::{MAX_ATTEMPTS, TrackedFile};
use super::locks::active_lock;
use super::sync;

/// Saves the file as it is, and then replaces it, as `author`'s change.
///
/// `plan` gives the new content (`None` removes the file) and a value, which is returned. `amend`
/// may adjust the record before it is saved. Both run again if the file changes in between.
pub(crate) fn rewrite<T>(
    cx: &Context,
    file: &RepoFile,
    author: &Author,
    plan: impl Fn(&mut TrackedFile) -> Result<(Option<Content>, T)>,
    amend: impl Fn(&mut TrackedFile, &T),
) -> Result<T> {
    for _ in 0..MAX_ATTEMPTS {
        let mut tracked = TrackedFile::open(cx, file.clone())?;
        sync(&mut tracked)?;
        // What is there now must be on record before it is replaced.
        if tracked.has_anything_to_save() {
            TrackedFile::update(cx, file, sync)?;
            tracked = TrackedFile::open(cx, file.clone())?;
        }
        if let Some(lock) = active_lock(&tracked)?
            && lock.is_exclusive
            && !lock.runs_maestro
        {
            bail!(
                "{} is writing it; try again in a moment",
                lock.holder.label()
            );
        }
        let (new_content, value) = plan(&mut tracked)?;

        // The change is recorded in memory first, because that diffs, which is too slow for the
        // lock.
        let earlier = tracked.record.clone();
        let has_changed = new_content != tracked.content;
        if has_changed {
            tracked.content = new_content;
            tracked.changed_at = Some(Timestamp::now());
            tracked.record.stamp = None;
            record_change(&mut tracked, author)?;
        }
        amend(&mut tracked, &value);

        let locked = cx.store.lock()?;
        let on_disk = Content::read(&file.absolute(), cx.config.settings.skip_over_bytes)?;
        if !tracked.is_current(&locked)? || blob_of(on_disk.as_ref()) != earlier.work.now {
            continue;
        }

        if has_changed {
            write(&tracked, &locked, author, earlier)?;
        }
        tracked.save(&locked)?;
        return Ok(value);
    }

    bail!("{} kept changing; try again", file.absolute().display())
}

/// Puts the file's new content on disk. `record` is as it was before that change.
fn write(
    tracked: &TrackedFile,
    locked: &Locked,
    author: &Author,
    mut record: FileRecord,
) -> Result<()> {
    let path = tracked.file.absolute();
    let Some(content) = &tracked.content else {
        fs::remove_optional(&path)?;
        remove_empty_folders(&tracked.file);
        return Ok(());
    };

    // If this process is killed after the write, the lock still proves whose change it is.
    if let Some(agent) = author.only_agent() {
        let mut lock = Lock::new(agent.clone(), None, Timestamp::now());
        lock.make_non_exclusive();
        lock.expects = Some(content.blob.object.clone());
        record.lock = Some(lock);
        locked.save(tracked.file.key(), &record)?;
    }
    Ok(content.write(&path)?)
}

/// Removes a deleted file's empty folders, as git does, but not the current one.
fn remove_empty_folders(file: &RepoFile) {
    let here = std::env::current_dir().unwrap_or_default();
    for folder in file.absolute().ancestors().skip(1) {
        if folder == file.checkout.root
            || here.starts_with(folder)
            || std::fs::remove_dir(folder).is_err()
        {
            break;
        }
    }
}
