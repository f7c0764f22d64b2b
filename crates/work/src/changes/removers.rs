//! Who has removed lines that were committed to a branch, while HEAD still lacked them.
//!
//! Such lines are in neither text of a file's work, so only the journal knows. Once the branch is
//! merged, their removal is a change, and needs its author.

use maestro_core::{AgentId, Author, Context, Entry, Timestamp, Work};
use maestro_lines::{Lines, NumberedLine, Weave};

use crate::tracking::claims;
use crate::tracking::content::git_mode;
use crate::tracking::journal::Versions;

/// Lines that an agent has committed to a branch, and that are now in the base.
pub(super) struct Arrival<'a> {
    pub(super) agent: &'a AgentId,
    pub(super) base: &'a Lines<'a>,
    /// For each line of the base, whether it is one of them.
    pub(super) is_from_branch: Vec<bool>,
}

/// Gives each removal of an arrived line to the author of the change that made it.
pub(super) fn assign(
    cx: &Context,
    changes: &[Entry],
    arrival: &Arrival,
    work: &mut Work,
    weave: &mut Weave,
) {
    let is_gone = |line: NumberedLine| line.kind.is_removed() && arrival.is_from_branch[line.base];
    if !weave.numbered().any(is_gone) {
        return;
    }

    let removers = find_removers(cx, changes, arrival);
    weave.reassign_removals(&mut |base_line, claim| {
        let Some(remover) = removers[base_line] else {
            return claim;
        };
        if is_replacer(&work.claims[claim].author, remover, arrival.agent) {
            return claim;
        }
        claims::find_or_add(work, remover, Timestamp::now())
    });
}

/// Whether the author of the lines that replace a removed one is to keep its removal too. A
/// formatter's lines are those of the agent whose code it has formatted.
fn is_replacer(author: &Author, remover: &Author, agent: &AgentId) -> bool {
    let is_same = author.agents().iter().any(|id| remover.includes(id));
    is_same || (!remover.is_announced() && author.includes(agent))
}

/// For each line of the base that is from the branch, finds who has dropped it last.
fn find_removers<'a>(
    cx: &Context,
    changes: &'a [Entry],
    arrival: &Arrival,
) -> Vec<Option<&'a Author>> {
    let mut removers = vec![None; arrival.base.len()];
    let mut latest = None;
    for change in changes {
        let Some(versions) = Versions::of_entry(cx, change) else {
            continue;
        };

        let is_dropped = versions.dropped_lines(arrival.base);
        for index in 0..arrival.base.len() {
            if is_dropped[index] && arrival.is_from_branch[index] {
                removers[index] = change.author.as_ref();
                latest = change.author.as_ref();
            }
        }
    }

    // Of equal lines, such as blank ones, two diffs may pick different ones.
    for (remover, is_from_branch) in removers.iter_mut().zip(&arrival.is_from_branch) {
        if *is_from_branch && remover.is_none() {
            *remover = latest;
        }
    }
    removers
}

/// Returns who has last removed the file, or changed its mode.
pub(super) fn last_to_reshape(changes: &[Entry]) -> Option<&Author> {
    let reshapes =
        |change: &&Entry| git_mode(change.replaced.as_ref()) != git_mode(change.version.as_ref());
    changes.iter().rfind(reshapes)?.author.as_ref()
}
