//! Finds out whether a command has failed because of another agent's uncommitted work.

mod output;

use std::path::Path;

use anyhow::Result;
use maestro_core::{
    Agent, AgentId, Author, Context, EntryKind, FileRecord, RepoFile, Timestamp, Work,
};

pub use self::output::shows_failure;
use self::output::{Mention, find_mentions};
use crate::tracking::claims;
use crate::tracking::records::find_records;

/// Another agent's work that a failure points to.
pub struct Suspect {
    pub agent: Agent,
    pub file: String,
    /// When that work began. An agent is told of each piece of work once.
    pub since: Timestamp,
    /// The output names it. Otherwise, it is all that has changed since the command last passed.
    pub is_named: bool,
}

/// Finds the other agent whose work a failure comes from. In doubt, there is none.
pub fn find_suspect(
    cx: &Context,
    me: &Agent,
    output: &str,
    last_passed: Option<Timestamp>,
) -> Result<Option<Suspect>> {
    if cx.store.roster()?.named <= 1 {
        return Ok(None);
    }
    let has_work = |record: &FileRecord| {
        record.checkout() == cx.checkout.checkout_id()
            && !record.work.ignored
            && record.work.has_agent_claim()
    };
    let records = find_records(cx, has_work)?;

    if let Some(time) = last_passed
        && let Some(suspect) = find_only_editor(cx, me, &records, time)?
    {
        return Ok(Some(suspect));
    }
    find_named(cx, me, &records, output)
}

/// Finds who has edited since a time, if `me` has not.
fn find_only_editor(
    cx: &Context,
    me: &Agent,
    records: &[(RepoFile, FileRecord)],
    time: Timestamp,
) -> Result<Option<Suspect>> {
    let mut editors: Vec<AgentId> = Vec::new();
    for entry in cx.store.entries_since(time)? {
        // What the command itself writes, such as a lock file, is no edit.
        let is_edit = entry.event != EntryKind::Found || entry.happened() >= time;
        if is_edit && entry.checkout() == Some(cx.checkout.checkout_id()) {
            editors.extend_from_slice(
                entry
                    .author
                    .as_ref()
                    .map(Author::agents)
                    .unwrap_or_default(),
            );
        }
    }
    editors.sort();
    editors.dedup();
    if cx
        .store
        .load_many::<Agent>(&editors)?
        .iter()
        .any(|editor| editor.is_self_parent_or_child(me))
    {
        return Ok(None);
    }

    let mut latest: Option<(Timestamp, Suspect)> = None;
    for (file, record) in records {
        for (index, agent) in claims::of_others(cx, &record.work.claims, me)? {
            let claim = &record.work.claims[index];
            if claim.touched >= time
                && latest
                    .as_ref()
                    .is_none_or(|(touched, _)| claim.touched > *touched)
            {
                latest = Some((
                    claim.touched,
                    Suspect {
                        agent,
                        file: file.path.clone(),
                        since: claim.since,
                        is_named: false,
                    },
                ));
            }
        }
    }
    Ok(latest.map(|(_, suspect)| suspect))
}

/// Finds the other agent whose lines the output names, unless it blames `me`'s as much.
fn find_named(
    cx: &Context,
    me: &Agent,
    records: &[(RepoFile, FileRecord)],
    output: &str,
) -> Result<Option<Suspect>> {
    let mut on_their_line = None;
    let mut near_their_lines = None;
    let mut names_own_work = false;

    // The root may have any characters, and a name that starts with it is one from there.
    let output = &output.replace(&format!("{}/", cx.checkout.root.display()), "");
    for mention in find_mentions(output) {
        let mut named = records
            .iter()
            .filter(|(file, _)| is_name_of(cx, &mention, file));
        let (Some((file, record)), None) = (named.next(), named.next()) else {
            continue;
        };
        let Some((index, distance)) = nearest_claim(&record.work, mention.line) else {
            continue;
        };

        let others = claims::of_others(cx, &record.work.claims, me)?;
        let claim = &record.work.claims[index];
        match others.into_iter().find(|(other, _)| *other == index) {
            Some((_, agent)) => {
                let suspect = Suspect {
                    agent,
                    file: file.path.clone(),
                    since: claim.since,
                    is_named: true,
                };
                if distance == 0 {
                    on_their_line.get_or_insert(suspect);
                } else {
                    near_their_lines.get_or_insert(suspect);
                }
            }
            None => names_own_work |= claim.author != Author::Outside,
        }
    }

    // A trace names the caller too, so a line of another's counts even beside the caller's own.
    let is_trace = output.contains("Traceback")
        || output.contains("    at ")
        || output.contains("\nE   ")
        || output.contains("panicked at");
    if names_own_work {
        return Ok(if is_trace { on_their_line } else { None });
    }
    Ok(on_their_line.or(near_their_lines))
}

fn is_name_of(cx: &Context, mention: &Mention, file: &RepoFile) -> bool {
    // The command may have run in any folder, so a name is enough unless the root has that file.
    let name = mention.path.trim_start_matches("../");
    file.path == name
        || (Path::new(&file.path).ends_with(name) && !cx.checkout.root.join(name).exists())
}

/// Returns the claim that is nearest to a line, and how far that is. Without a line, the file must
/// have only one.
fn nearest_claim(work: &Work, line: Option<usize>) -> Option<(usize, usize)> {
    let Some(line) = line else {
        return if work.claims.len() == 1 {
            Some((0, usize::MAX))
        } else {
            None
        };
    };

    let mut nearest: Option<(usize, usize)> = None;
    let mut first = 1;
    for stretch in &work.stretches {
        let length = if stretch.1.is_removed() { 0 } else { stretch.0 };
        let last = first + length.saturating_sub(1);
        let distance = line.abs_diff(line.clamp(first, last)) + usize::from(length == 0);
        if let Some(claim) = stretch.1.claim()
            && claim < work.claims.len()
            && nearest.is_none_or(|(_, least)| distance < least)
        {
            nearest = Some((claim, distance));
        }
        first += length;
    }
    nearest
}
