//! Finds the claimed lines that an edit only moves. They keep their authors.

use std::collections::{HashMap, VecDeque};

use super::reformat::{Part, words};
use crate::line::Line;
use crate::text::Lines;

/// How many equal old lines are tried as the origin of one new line.
const MAX_CANDIDATES: usize = 50;

/// For each new line that was moved, returns the old line that it comes from.
///
/// `kinds` has the kind of each old line.
pub(super) fn find_moves(
    kinds: &[Line],
    old: &Lines,
    new: &Lines,
    parts: &[Part],
) -> HashMap<usize, usize> {
    let hunks = || {
        parts
            .iter()
            .filter(|part| part.inherits.is_none())
            .map(|part| &part.hunk)
    };

    let mut removed: HashMap<&[u8], VecDeque<usize>> = HashMap::new();
    for from in hunks().flat_map(|hunk| hunk.old.clone()) {
        if kinds[from] != Line::Kept {
            removed
                .entry(without_line_end(old[from]))
                .or_default()
                .push_back(from);
        }
    }

    let mut origins = HashMap::new();
    if removed.is_empty() {
        return origins;
    }
    for hunk in hunks() {
        let mut previous_origin = None;
        for to in hunk.new.clone() {
            // A brace or a blank line is too common to be recognised away from its neighbours.
            let has_words = words(&new[to..=to]).next().is_some();
            let expected = previous_origin.take().map(|from: usize| from + 1);
            let fits =
                |from: &usize| has_words || hunk.old.contains(from) || expected == Some(*from);

            if let Some(candidates) = removed.get_mut(without_line_end(new[to]))
                && let Some(position) = candidates.iter().take(MAX_CANDIDATES).position(fits)
                && let Some(from) = candidates.remove(position)
            {
                origins.insert(to, from);
                previous_origin = Some(from);
            }
        }
    }
    origins
}

/// A last line gains its line end when something is appended, and is still the same line.
fn without_line_end(line: &[u8]) -> &[u8] {
    line.strip_suffix(b"\n").unwrap_or(line)
}
