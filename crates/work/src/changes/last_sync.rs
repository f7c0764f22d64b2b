//! A checkout's last sync, and taking it back.

use anyhow::{Result, ensure};
use maestro_core::{
    Agent, AgentId, Author, CommitId, Context, EntryKind, Record, Timestamp, Work, text,
};
use maestro_git::{refs, trees};
use serde::{Deserialize, Serialize};

use super::changeset::{Changeset, FileChange};
use super::lease_checkout_without_conflicts;
use super::underlay::{plan_move, tell_readers};
use crate::tracking::content::Content;
use crate::view::own_branch::put_back;

/// It is kept under the checkout's id.
#[derive(Serialize, Deserialize)]
pub(crate) struct LastSync {
    /// Its changeset's id.
    pub(super) id: String,
    pub(crate) time: Timestamp,
    pub(crate) agent: Option<AgentId>,
    pub(super) from: CommitId,
    pub(super) to: CommitId,
    /// The files with uncommitted work that it changed, each with its work before that.
    pub(super) files: Vec<(FileChange, Work)>,
}

impl Record for LastSync {
    const FOLDER: &str = "syncs";
}

/// Takes the checkout back to where it was before its last sync. Returns the files that change.
pub(crate) fn undo_sync(
    cx: &Context,
    caller: Option<&Agent>,
    last: &LastSync,
) -> Result<Vec<String>> {
    let _lease = lease_checkout_without_conflicts(cx)?;
    ensure!(
        refs::head(&cx.checkout)?.as_ref() == Some(&last.to),
        "there have been commits since the last sync, so it cannot be taken back"
    );

    let mut changeset = Changeset::new(EntryKind::Sync, caller).moving(
        &last.to,
        &last.from,
        "reset: maestro restore --undo".to_owned(),
    );
    plan_move(cx, &mut changeset, &last.to, &last.from)?;

    // Lines that came back in the new commits were uncommitted before, and are so again.
    for (synced, work) in &last.files {
        let file = cx.checkout.file(&synced.path);
        let on_disk = Content::read(&file.absolute(), cx.config.settings.skip_over_bytes)?;
        if on_disk.map(|content| content.blob) == synced.after {
            let before = Content::load_optional(&cx.store, synced.before.as_ref())?;
            let mut change = FileChange::new(
                cx,
                &file,
                Author::Outside,
                synced.after.clone(),
                before.as_ref(),
            )?;
            change.work_after = Some(work.clone());
            changeset.files.retain(|other| other.path != synced.path);
            changeset.files.push(change);
        }
    }

    put_back(cx, &last.id)?;
    let not_updated = changeset.apply(cx)?;
    cx.store
        .lock()?
        .remove::<LastSync>(cx.checkout.checkout_id())?;
    tell_readers(cx, &last.to, &last.from)?;

    ensure!(
        not_updated.is_empty(),
        "the synced lines are still in {}",
        text::list(not_updated, 12)
    );
    Ok(trees::changes(&cx.checkout, Some(&last.to), &last.from)?
        .into_iter()
        .map(|change| change.path)
        .collect())
}
