//! `maestro undo`: takes back an agent's last turns, and keeps what others have written since.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::{Context as _, Result, ensure};
use maestro_core::{
    Agent, AgentId, Author, Context, Entry, EntryKind, FileRecord, Timestamp, text,
};

use super::changeset::{Changeset, FileChange};
use super::discard::{TakenBack, tell_author};
use super::lease_checkout_without_conflicts;
use crate::tracking::content::{Content, is_same_content, transplant_content};
use crate::tracking::file::TrackedFile;
use crate::tracking::sweep::sweep;
use crate::tracking::sync;
use crate::view::trial::describe_author;

/// Takes back the last `turns` turns in which the agent changed files. `caller` is `None` for a
/// person.
pub fn undo_turns(
    cx: &Context,
    caller: Option<&Agent>,
    agent: &Agent,
    turns: usize,
) -> Result<TakenBack> {
    let _lease = lease_checkout_without_conflicts(cx)?;
    sweep(cx)?;

    let mut family: Vec<Agent> = cx.store.load_all()?;
    family.retain(|other| agent.has_had_id(&other.id) || agent.has_had_id(other.session()));
    let family: Vec<AgentId> = family.into_iter().map(|member| member.id).collect();

    let mut entries = cx.store.entries_since(agent.started)?;
    entries.retain(|entry| {
        entry
            .checkout()
            .is_none_or(|checkout| checkout == cx.checkout.checkout_id())
    });
    let prompts: Vec<Timestamp> = entries
        .iter()
        .filter(|entry| entry.event == EntryKind::Prompt)
        .filter(|entry| entry.agent.as_ref().is_some_and(|id| agent.has_had_id(id)))
        .map(|entry| entry.time)
        .collect();
    let (since, changes) = last_turns(&entries, &prompts, &family, turns).with_context(|| {
        format!(
            "{} has no turn that changed files here, and that has not been taken back",
            agent.name
        )
    })?;

    let mut by_path: BTreeMap<&str, Vec<&Entry>> = BTreeMap::new();
    let mut taken = TakenBack::default();
    for change in changes {
        let path = change.path.as_deref().unwrap_or_default();
        if change
            .author
            .as_ref()
            .and_then(Author::only_agent)
            .is_some()
        {
            by_path.entry(path).or_default().push(change);
        } else if !taken.uncertain.iter().any(|other| other == path) {
            taken.uncertain.push(path.to_owned());
        }
    }

    let mut changeset = Changeset::new(EntryKind::Undo, caller);
    changeset.since = Some(since);
    let mut obstacles = Vec::new();
    for (path, changes) in by_path {
        match plan_file(cx, agent, path, &changes)? {
            Ok(change) => {
                if change.before != change.after {
                    taken.files.push(path.to_owned());
                }
                changeset.files.push(change);
            }
            Err(obstacle) => obstacles.push(obstacle),
        }
    }
    ensure!(
        obstacles.is_empty(),
        "nothing was changed, because later changes build on that turn:\n\
         {}\n\
         Those must be undone or discarded first, or the lines taken out by an edit.",
        obstacles.join("\n")
    );

    taken.not_updated = changeset.apply(cx)?;
    let deed = match turns {
        1 => "taken back the changes of your last turn".to_owned(),
        _ => format!("taken back the changes of your last {turns} turns"),
    };
    tell_author(cx, caller, agent, &deed, &taken)?;
    Ok(taken)
}

/// Returns when the first of the turns began, and their changes that still stand, oldest first.
fn last_turns<'a>(
    entries: &'a [Entry],
    prompts: &[Timestamp],
    family: &[AgentId],
    turns: usize,
) -> Option<(Timestamp, Vec<&'a Entry>)> {
    let mut changes = standing_changes(entries, family);

    // A sweep can find a turn's change after the next prompt has come.
    let start_of_turn = |change: &&Entry| {
        prompts
            .iter()
            .rfind(|prompt| **prompt <= change.happened())
            .copied()
            .unwrap_or_default()
    };
    let starts: BTreeSet<Timestamp> = changes.iter().map(start_of_turn).collect();
    let since = starts.into_iter().rev().take(turns).min()?;

    changes.retain(|change| change.happened() >= since);
    Some((since, changes))
}

/// Returns the family's changes that no undo or discard has taken back, oldest first.
fn standing_changes<'a>(entries: &'a [Entry], family: &[AgentId]) -> Vec<&'a Entry> {
    let mut changes: Vec<&Entry> = Vec::new();
    for entry in entries {
        let authors = entry
            .author
            .as_ref()
            .map(Author::agents)
            .unwrap_or_default();
        if !authors.iter().any(|author| family.contains(author)) {
            continue;
        }

        if matches!(entry.event, EntryKind::Undo | EntryKind::Discard) {
            let since = entry.since.unwrap_or_default();
            changes.retain(|change| change.path != entry.path || change.happened() < since);
        } else if entry.event != EntryKind::Skip {
            changes.push(entry);
        }
    }
    changes
}

/// Plans a file without some changes, or says what is in the way.
fn plan_file(
    cx: &Context,
    agent: &Agent,
    path: &str,
    changes: &[&Entry],
) -> Result<Result<FileChange, String>> {
    let file = cx.checkout.file(path);
    let (on_disk, FileRecord { work, lost, .. }) = TrackedFile::update(cx, &file, |tracked| {
        sync(tracked)?;
        Ok((tracked.content.clone(), tracked.record.clone()))
    })?;
    let load = |blob| {
        Content::load_optional(&cx.store, blob).with_context(|| {
            format!(
                "an earlier version of {} has been pruned, so nothing was changed",
                text::plain(path)
            )
        })
    };

    // A program's output in an ignored file, such as a log, is nobody's work.
    let changes = if work.ignored && work.output {
        &[]
    } else {
        changes
    };

    let mut content = on_disk.clone();
    let in_a_row = |earlier: &&Entry, later: &&Entry| earlier.version == later.replaced;
    for run in changes.chunk_by(in_a_row).rev() {
        let before = load(run[0].replaced.as_ref())?;
        let after = load(run[run.len() - 1].version.as_ref())?;
        match transplant_content(after.as_ref(), content.as_ref(), before.as_ref()) {
            Ok(earlier) => content = earlier,
            Err(lines) => {
                let others = work
                    .claims
                    .iter()
                    .filter(|claim| !agent.is_sole(&claim.author));
                let mut obstacle = format!("- {}", text::plain(path));
                if !lines.is_empty() {
                    obstacle += &format!(", lines {}", text::ranges(&lines));
                }
                let names = text::list(others.map(|claim| describe_author(cx, &claim.author)), 6);
                return Ok(Err(format!(
                    "{obstacle}: by {}",
                    if names.is_empty() { "a commit" } else { &names }
                )));
            }
        }
    }

    if is_same_content(content.as_ref(), on_disk.as_ref()) {
        content = on_disk;
    }
    let mut change = FileChange::new(cx, &file, agent.as_author(), work.now, content.as_ref())?;

    // Lines that the turn had overwritten are their authors' again.
    let mut overwritten = lost.into_iter().map(|lost| lost.work);
    change.work_after = overwritten.rfind(|earlier| earlier.now == change.after);
    Ok(Ok(change))
}
