//! Finds out whether a command has failed because of another agent's uncommitted work.

mod output;

use std::collections::BTreeSet;
use std::path::Path;

use anstream::adapter::strip_str;
use anyhow::Result;
use maestro_core::{Agent, AgentId, Author, Context, FileRecord, RepoFile, Timestamp, Work};

use self::output::{Mention, find_mentions, shows_broken_code};
use crate::tracking::claims;
use crate::tracking::records::find_records;

/// A place within so many lines of the caller's counts as its own.
const NEAR: usize = 2;

/// Another agent's work that a failure points to.
pub struct Suspect {
    pub agent: Agent,
    pub file: String,
    /// When that work began. An agent is told of each piece of work once.
    pub since: Timestamp,
    /// The output names it. Otherwise, it is all that has changed since the command last passed.
    pub is_named: bool,
}

/// Whether a command's output says that something has failed.
pub fn shows_failure(output: &str) -> bool {
    output::shows_failure(&strip_str(output).to_string())
}

/// Finds the other agent whose work a command's failure comes from. In doubt, there is none.
pub fn find_suspect(
    cx: &Context,
    me: &Agent,
    command: &str,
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

    if let Some(time) = last_passed {
        let (mine, others): (Vec<Agent>, Vec<Agent>) = editors_since(cx, time)?
            .into_iter()
            .partition(|editor| editor.is_self_parent_or_child(me));
        if others.is_empty() {
            return Ok(None);
        }
        if mine.is_empty() {
            return find_last_editor(cx, me, &records, time);
        }
    }

    // The root may have any characters, and a name that starts with it is one from there.
    let root = format!("{}/", cx.checkout.root.display());
    let output = format!(
        "{}\n\n{}",
        command.replace(['.', ':'], " "),
        strip_str(output)
    )
    .replace(&root, "");
    find_named(cx, me, &records, &output)
}

fn editors_since(cx: &Context, time: Timestamp) -> Result<Vec<Agent>> {
    let mut editors: BTreeSet<AgentId> = BTreeSet::new();
    for entry in cx.store.entries_since(time)? {
        // What the command wrote when it passed, such as a lock file, is no edit.
        if entry.happened() >= time && entry.checkout() == Some(cx.checkout.checkout_id()) {
            editors.extend(entry.author.iter().flat_map(Author::agents).cloned());
        }
    }
    Ok(cx.store.load_many(&editors)?)
}

fn find_last_editor(
    cx: &Context,
    me: &Agent,
    records: &[(RepoFile, FileRecord)],
    time: Timestamp,
) -> Result<Option<Suspect>> {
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
    let mut names_own_line = false;
    let mut names_own_file = false;

    for mention in find_mentions(output) {
        let Some((file, record)) = find_file(cx, records, output, &mention) else {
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
            None if claim.author == Author::Outside => {}
            None if distance <= NEAR => names_own_line = true,
            None => names_own_file = true,
        }
    }

    // A trace names the caller too, whoever is at fault.
    if names_own_line && !shows_broken_code(output) {
        return Ok(None);
    }
    if names_own_line || names_own_file {
        return Ok(on_their_line);
    }
    Ok(on_their_line.or(near_their_lines))
}

/// Finds the changed file that a mention means. Of several with that name, as in a monorepo, it is
/// the one whose package the output has named last.
fn find_file<'a>(
    cx: &Context,
    records: &'a [(RepoFile, FileRecord)],
    output: &str,
    mention: &Mention,
) -> Option<&'a (RepoFile, FileRecord)> {
    let named: Vec<_> = records
        .iter()
        .filter(|(file, _)| is_name_of(cx, mention, file))
        .collect();
    if let [only] = named[..] {
        return Some(only);
    }

    let offset = mention.path.as_ptr().addr() - output.as_ptr().addr();
    let mut best = None;
    for candidate in named {
        let package = candidate
            .0
            .path
            .trim_end_matches(mention.path)
            .trim_end_matches('/');
        let distance = output
            .match_indices(package)
            .map(|(start, _)| (start > offset, start.abs_diff(offset)))
            .min();
        if let Some(distance) = distance
            && best.is_none_or(|(least, _)| distance < least)
        {
            best = Some((distance, candidate));
        }
    }
    best.map(|(_, candidate)| candidate)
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
