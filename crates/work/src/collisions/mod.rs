//! Changes that merge cleanly with another agent's, and break later.
//!
//! A wrong notice costs attention, so each check stays quiet when in doubt.

mod definitions;
mod names;
mod same_fix;
mod sequence;

use anyhow::Result;
use maestro_core::{Agent, Context, Entry, EntryKind, FileRecord, Notice, RepoFile, Timestamp};

use crate::tracking::content::{Content, bytes_of};

/// Of a sweep's changes, only so many are checked.
const MAX_FOUND_CHANGES: usize = 50;

/// What an agent has just done to a file.
pub(crate) struct Edit<'a> {
    pub(crate) file: &'a RepoFile,
    /// `None` if it has created the file.
    pub(crate) before: Option<&'a [u8]>,
    pub(crate) after: &'a [u8],
}

struct Collision {
    /// An agent is told once for each topic.
    topic: String,
    text: String,
}

/// Leaves the agent a notice for each collision that its edit has caused.
///
/// That is only advice, so a check that fails is recorded, and stops nothing.
pub(crate) fn check_edit(cx: &Context, me: &Agent, edit: &Edit) -> Result<()> {
    if let Err(error) = tell_collisions(cx, me, edit) {
        let entry = Entry::new(EntryKind::Fault, Some(&me.id)).file(edit.file);
        cx.store
            .record(&entry.detail(&format!("collisions were not looked for: {error:#}")))?;
    }
    Ok(())
}

fn tell_collisions(cx: &Context, me: &Agent, edit: &Edit) -> Result<()> {
    if !edit.file.checkout.is_repository() || !cx.config.runs_rule("pre_tool", "conflict_detection")
    {
        return Ok(());
    }

    // An agent that comes later must learn of these too.
    let removed_names = names::record_removals(cx, me, edit)?;
    if cx.store.roster()?.named < 2 {
        return Ok(());
    }

    let mut collisions = Vec::new();
    collisions.extend(sequence::check(cx, me, edit)?);
    collisions.extend(same_fix::check(cx, me, edit)?);
    collisions.extend(names::check_uses(cx, me, edit)?);
    collisions.extend(names::check_removals(cx, me, edit.file, &removed_names)?);

    for Collision { topic, text } in collisions {
        let locked = cx.store.lock()?;
        if locked.mark_once(&me.id, &topic)? {
            locked.notify(&me.id, &Notice::Text { text })?;
        }
    }
    Ok(())
}

/// Checks what a sweep that began at `start` has found to be one agent's, such as a migration that
/// a tool has generated.
pub(crate) fn check_found_changes(cx: &Context, start: Timestamp) -> Result<()> {
    let is_found_here = |entry: &Entry| {
        entry.event == EntryKind::Found
            && entry.time >= start
            && entry.checkout() == Some(cx.checkout.checkout_id())
    };

    for entry in cx
        .store
        .recent(is_found_here)?
        .iter()
        .take(MAX_FOUND_CHANGES)
    {
        let (Some(id), Some(path)) = (&entry.agent, &entry.path) else {
            continue;
        };
        let Some(agent) = cx.store.load::<Agent>(id)? else {
            continue;
        };

        // The check is only advice, so a change whose versions cannot be loaded is skipped.
        let [Ok(before), Ok(after)] = [&entry.replaced, &entry.version]
            .map(|blob| Content::load_optional(&cx.store, blob.as_ref()))
        else {
            continue;
        };
        let edit = Edit {
            file: &cx.checkout.file(path),
            before: before.as_ref().map(|content| content.bytes.as_slice()),
            after: bytes_of(after.as_ref()),
        };
        check_edit(cx, &agent, &edit)?;
    }
    Ok(())
}

/// Finds the other agent that has changed a file, if only in its last commit.
fn find_other_author(cx: &Context, me: &Agent, file: &RepoFile) -> Result<Option<Agent>> {
    let record: FileRecord = cx.store.load(file.key())?.unwrap_or_default();
    let former_claims = record.former.iter().flat_map(|work| &work.claims);
    let ids = record
        .work
        .claims
        .iter()
        .chain(former_claims)
        .filter_map(|claim| claim.author.only_agent());

    let authors: Vec<Agent> = cx.store.load_many(ids)?;
    Ok(authors.into_iter().find(|agent| is_other(agent, me)))
}

/// One that has ended counts too: its branch may still wait to be merged.
fn is_other(agent: &Agent, me: &Agent) -> bool {
    !agent.is_self_parent_or_child(me)
}

/// Says where a file is, for a reader who works on `own`.
fn describe_place(file: &RepoFile, own: &RepoFile) -> String {
    let path = maestro_core::text::plain(&file.path);
    if file.checkout == own.checkout {
        return path;
    }
    format!(
        "{path} of the checkout {}",
        maestro_core::text::path(&file.checkout.root)
    )
}
