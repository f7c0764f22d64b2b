//! Our own writes to the working tree.

use anyhow::{Result, bail};
use maestro_core::{Author, Context, Digest, Lock, RepoFile, Timestamp, fs};

use crate::tracking::content::Content;
use crate::tracking::tracked::Tracked;

impl<'a> Tracked<'a> {
    /// Saves the file as it is, and then makes it what `plan` gives, if anything, as `author`'s change.
    pub(crate) fn rewrite(
        cx: &'a Context,
        file: &RepoFile,
        author: &Author,
        plan: impl Fn(&mut Self) -> Result<Option<Option<Content>>>,
        after: impl Fn(&mut Self),
    ) -> Result<()> {
        for _ in 0..50 {
            Self::update(cx, file, Self::refresh)?;
            let mut tracked = Self::open(cx, file.clone())?;
            if let Some((holder, _)) = tracked.lock_holder(None)?.filter(|(holder, _)| {
                !tracked.runs_our_command(holder)
                    && tracked
                        .record
                        .lock
                        .as_ref()
                        .is_some_and(|lock| !lock.asking)
            }) {
                bail!("{} is writing it; try again in a moment", holder.label());
            }
            let Some(target) = plan(&mut tracked)? else {
                return Ok(());
            };
            let locked = cx.store.lock()?;
            if !tracked.is_current(&locked)?
                || Self::open(cx, file.clone())?.blob() != tracked.record.work.now
            {
                continue;
            }
            if target != tracked.content {
                // If this process is killed after the write, the lock still proves whose change it is.
                if let (Some(content), [agent]) = (&target, author.agents()) {
                    let expects = Some(Digest::of(&content.bytes));
                    let lock = Lock {
                        agent: agent.clone(),
                        call: String::new(),
                        since: Timestamp::now(),
                        asking: true,
                        expects,
                    };
                    locked.save(
                        file.key().as_str(),
                        &maestro_core::FileRecord {
                            lock: Some(lock),
                            ..tracked.record.clone()
                        },
                    )?;
                }
                match &target {
                    Some(content) => content.write(&file.absolute())?,
                    None => fs::remove_optional(&file.absolute())?,
                }
                (tracked.content, tracked.record.stamp) = (target, None);
                tracked.observe(author)?;
            }
            after(&mut tracked);
            return tracked.save(&locked);
        }
        bail!("{} kept changing; try again", file.absolute().display())
    }
}
