//! Our own writes to the working tree.

use anyhow::{Result, bail};
use maestro_core::{Author, Context, Digest, Lock, Locked, RepoFile, Timestamp, fs};

use super::change::record_change;
use super::content::Content;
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
        TrackedFile::update(cx, file, sync)?;

        let mut tracked = TrackedFile::open(cx, file.clone())?;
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

        let locked = cx.store.lock()?;
        let version_on_disk = TrackedFile::open(cx, file.clone())?.version();
        if !tracked.is_current(&locked)? || version_on_disk != tracked.record.work.now {
            continue;
        }

        if new_content != tracked.content {
            write_and_record(&mut tracked, &locked, author, new_content)?;
        }
        amend(&mut tracked, &value);
        tracked.save(&locked)?;
        return Ok(value);
    }
    bail!("{} kept changing; try again", file.absolute().display())
}

fn write_and_record(
    tracked: &mut TrackedFile,
    locked: &Locked,
    author: &Author,
    new_content: Option<Content>,
) -> Result<()> {
    // If this process is killed after the write, the lock still proves whose change it is.
    if let Some(content) = &new_content
        && let Some(agent) = author.only_agent()
    {
        let mut lock = Lock::new(agent.clone(), None, Timestamp::now());
        lock.make_non_exclusive();
        lock.expects = Some(Digest::of(&content.bytes));

        let mut record = tracked.record.clone();
        record.lock = Some(lock);
        locked.save(tracked.file.key(), &record)?;
    }

    let path = tracked.file.absolute();
    match &new_content {
        Some(content) => content.write(&path)?,
        None => fs::remove_optional(&path)?,
    }

    tracked.content = new_content;
    tracked.changed_at = Some(Timestamp::now());
    tracked.record.stamp = None;
    record_change(tracked, author)
}
