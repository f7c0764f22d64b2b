//! Lines that are on an agent's branch can leave the working tree in two ways. If the agent takes
//! them out, its next commit takes them off the branch. If they go by a stash or by a person's
//! switch of branch, they are only lost, and stay on the branch.

use anyhow::Result;
use maestro_core::{
    Agent, AgentId, Author, CommittedChange, Context, FileRecord, LostWork, OwnBranch, RepoFile,
    Timestamp,
};

use super::own_branch::apply_all;
use crate::tracking::content::{Content, is_same_content};
use crate::tracking::journal::{Versions, changes_since};

/// Whether the file's committed lines have left the working tree, and not by an agent's edit.
pub(crate) fn are_lost(cx: &Context, record: &OwnBranch, file: &RepoFile) -> Result<bool> {
    let Some(last) = record.changes_to(&file.path).next_back() else {
        return Ok(false);
    };
    let file_record: FileRecord = cx.store.load(file.key())?.unwrap_or_default();
    let mut claims = file_record.work.claims.iter();
    if claims.any(|claim| claim.author.includes(&record.agent) && claim.since <= last.time) {
        return Ok(false);
    }
    for lost in &file_record.lost {
        if was_taken_from(cx, lost, &record.agent)? {
            return Ok(true);
        }
    }

    let on_disk = Content::read(&file.absolute(), cx.config.settings.skip_over_bytes)?;
    Ok(!are_in(cx, record, file, on_disk.as_ref())?
        && !were_taken_out(cx, record, file, last.time)?)
}

/// Whether lines of the agent's have gone, and not by an edit of its own or of its subagent's.
pub(crate) fn was_taken_from(cx: &Context, lost: &LostWork, agent: &AgentId) -> Result<bool> {
    if !lost.authors.iter().any(|author| author.includes(agent)) {
        return Ok(false);
    }
    let Author::Agent(remover) = &lost.by else {
        return Ok(true);
    };
    let parent = cx
        .store
        .load::<Agent>(remover)?
        .and_then(|remover| remover.parent);
    Ok(remover != agent && parent.as_ref() != Some(agent))
}

/// Whether a content of the file has any of its committed lines.
pub(super) fn are_in(
    cx: &Context,
    record: &OwnBranch,
    file: &RepoFile,
    content: Option<&Content>,
) -> Result<bool> {
    let mut without_lines = content.cloned();
    for change in record.changes_to(&file.path).rev() {
        let reverse = CommittedChange {
            before: change.after.clone(),
            after: change.before.clone(),
            ..change.clone()
        };
        without_lines = apply_all(cx, [&reverse], without_lines.as_ref())?;
    }
    Ok(!is_same_content(without_lines.as_ref(), content))
}

/// Whether the journal shows that the last change to drop the lines was an agent's.
fn were_taken_out(
    cx: &Context,
    record: &OwnBranch,
    file: &RepoFile,
    since: Timestamp,
) -> Result<bool> {
    for entry in changes_since(cx, file, since)?.iter().rev() {
        if let Some(versions) = Versions::of_entry(cx, entry)
            && are_in(cx, record, file, versions.before.as_ref())?
            && !are_in(cx, record, file, versions.after.as_ref())?
        {
            return Ok(entry.author != Some(Author::Outside));
        }
    }
    Ok(false)
}
