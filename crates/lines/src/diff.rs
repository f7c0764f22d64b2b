//! The differences between two lists of lines. This is the product's one diff engine.

use std::ops::{Range, RangeInclusive};

use imara_diff::{Algorithm, Diff, InternedInput};

use crate::text::Lines;

/// Unchanged lines that are kept around the changed middle, as room for hunks to slide in.
const MARGIN: usize = 40;
/// The histogram algorithm finds the most natural hunks, but takes quadratic time on many of them.
const MAX_LINES_FOR_HISTOGRAM: usize = 2000;
/// How far [`diff_with_cost`] slides a hunk.
const MAX_SLIDE: usize = 100;

/// Old lines, and the new lines that replace them. Both count from 0.
#[derive(Clone, Debug, PartialEq)]
pub struct Hunk {
    pub old: Range<usize>,
    pub new: Range<usize>,
}

impl Hunk {
    /// The numbers, from 1, of its new lines. A pure removal gives the line now in its place.
    pub fn new_line_numbers(&self) -> RangeInclusive<usize> {
        let first = self.new.start + 1;
        first..=self.new.end.max(first)
    }

    /// Leaves out the lines at its ends that are equal on both sides.
    pub(crate) fn trimmed(&self, old: &Lines, new: &Lines) -> Self {
        let old_lines = &old[self.old.clone()];
        let new_lines = &new[self.new.clone()];
        let prefix = count_equal(old_lines.iter(), new_lines.iter());
        let suffix = count_equal(
            old_lines[prefix..].iter().rev(),
            new_lines[prefix..].iter().rev(),
        );
        Self {
            old: self.old.start + prefix..self.old.end - suffix,
            new: self.new.start + prefix..self.new.end - suffix,
        }
    }

    /// Makes a hunk of the whole texts from one of their parts that start at these lines.
    pub(crate) fn offset(&self, old_start: usize, new_start: usize) -> Self {
        Self {
            old: old_start + self.old.start..old_start + self.old.end,
            new: new_start + self.new.start..new_start + self.new.end,
        }
    }

    pub(crate) fn shifted(&self, by: isize) -> Self {
        let shift = |index: usize| index.wrapping_add_signed(by);
        Self {
            old: shift(self.old.start)..shift(self.old.end),
            new: shift(self.new.start)..shift(self.new.end),
        }
    }
}

/// Finds the hunks that turn `old` into `new`.
pub fn diff(old: &Lines, new: &Lines) -> Vec<Hunk> {
    // Most edits are small, so only the changed middle is worth comparing.
    let prefix = count_equal(old.iter(), new.iter());
    let suffix = count_equal(old[prefix..].iter().rev(), new[prefix..].iter().rev());

    let only_hunk = Hunk {
        old: prefix..old.len() - suffix,
        new: prefix..new.len() - suffix,
    };
    if is_small_replacement(&old[only_hunk.old.clone()], &new[only_hunk.new.clone()]) {
        return vec![only_hunk];
    }

    let prefix = prefix.saturating_sub(MARGIN);
    let suffix = suffix.saturating_sub(MARGIN);
    let mut input = InternedInput::default();
    input.update_before(old[prefix..old.len() - suffix].iter().copied());
    input.update_after(new[prefix..new.len() - suffix].iter().copied());

    let is_long = input.before.len().min(input.after.len()) > MAX_LINES_FOR_HISTOGRAM;
    let algorithm = if is_long {
        Algorithm::Myers
    } else {
        Algorithm::Histogram
    };
    let mut diff = Diff::compute(algorithm, &input);
    diff.postprocess_lines(&input);

    let in_whole_text =
        |range: Range<u32>| prefix + range.start as usize..prefix + range.end as usize;
    let mut hunks = Vec::new();
    for hunk in diff.hunks() {
        hunks.push(Hunk {
            old: in_whole_text(hunk.before),
            new: in_whole_text(hunk.after),
        });
    }
    hunks
}

/// Like [`diff`], with as few changes as there can be. This is slow on long lists.
pub(crate) fn minimal_diff(old: &Lines, new: &Lines) -> Vec<Hunk> {
    let mut input = InternedInput::default();
    input.update_before(old.iter().copied());
    input.update_after(new.iter().copied());
    let mut diff = Diff::compute(Algorithm::MyersMinimal, &input);
    diff.postprocess_no_heuristic(&input);

    let widen = |range: Range<u32>| range.start as usize..range.end as usize;
    diff.hunks()
        .map(|hunk| Hunk {
            old: widen(hunk.before),
            new: widen(hunk.after),
        })
        .collect()
}

fn count_equal<T: PartialEq>(
    left: impl Iterator<Item = T>,
    right: impl Iterator<Item = T>,
) -> usize {
    left.zip(right)
        .take_while(|(left, right)| left == right)
        .count()
}

/// Whether a few lines are replaced by wholly different ones, which needs no diff algorithm.
fn is_small_replacement(old: &Lines, new: &Lines) -> bool {
    let comparisons = old.len().saturating_mul(new.len());
    (1..=MARGIN * MARGIN).contains(&comparisons) && !old.iter().any(|line| new.contains(line))
}

/// Like [`diff`], but puts each insertion or removal where `cost` is lowest.
///
/// Repeated lines let such a hunk sit in several places. The right choice keeps a `}` with the
/// author of the block that it closes.
pub(crate) fn diff_with_cost(old: &Lines, new: &Lines, cost: impl Fn(&Hunk) -> usize) -> Vec<Hunk> {
    let mut hunks = diff(old, new);
    for index in 0..hunks.len() {
        let hunk = &hunks[index];
        let shifts = slides(old, new, &hunks, index);
        if shifts != (0..=0) {
            let best = shifts.min_by_key(|by| (cost(&hunk.shifted(*by)), by.abs()));
            hunks[index] = hunk.shifted(best.unwrap_or(0));
        }
    }
    hunks
}

/// How far one of the hunks can slide up (negative) and down, and still make the same change.
pub(crate) fn slides(
    old: &Lines,
    new: &Lines,
    hunks: &[Hunk],
    index: usize,
) -> RangeInclusive<isize> {
    let hunk = &hunks[index];
    let previous_end = hunks[..index].last().map_or(0, |previous| previous.old.end);
    let next_start = hunks
        .get(index + 1)
        .map_or(old.len(), |next| next.old.start);
    let room_above = hunk.old.start - previous_end;
    let room_below = next_start - hunk.old.end;

    if hunk.old.is_empty() {
        possible_shifts(new, &hunk.new, room_above, room_below)
    } else if hunk.new.is_empty() {
        possible_shifts(old, &hunk.old, room_above, room_below)
    } else {
        0..=0
    }
}

/// How far `range` can slide up (negative) and down without changing the text.
fn possible_shifts(
    lines: &Lines,
    range: &Range<usize>,
    room_above: usize,
    room_below: usize,
) -> RangeInclusive<isize> {
    let up = (1..=room_above.min(MAX_SLIDE))
        .take_while(|by| lines[range.start - by] == lines[range.end - by])
        .count();
    let down = (0..room_below.min(MAX_SLIDE))
        .take_while(|by| lines[range.start + by] == lines[range.end + by])
        .count();
    -up.cast_signed()..=down.cast_signed()
}

/// For each old line, finds its index among the new lines, if it is still there.
pub(crate) fn map_lines(old: &Lines, new: &Lines) -> Vec<Option<usize>> {
    let mut positions = Vec::with_capacity(old.len());
    let mut next = 0;
    for hunk in diff(old, new) {
        positions.extend((next..hunk.new.start).map(Some));
        positions.resize(hunk.old.end, None);
        next = hunk.new.end;
    }
    positions.extend((next..new.len()).map(Some));
    positions
}

/// For each line of `text`, finds whether `after` has it and `before` does not.
pub fn added_lines(text: &Lines, before: &Lines, after: &Lines) -> Vec<bool> {
    dropped_lines(text, after, before)
}

/// For each line of `text`, finds whether `before` has it and `after` does not.
pub fn dropped_lines(text: &Lines, before: &Lines, after: &Lines) -> Vec<bool> {
    let in_after = map_lines(before, after);
    let is_dropped =
        |in_before: Option<usize>| in_before.is_some_and(|index| in_after[index].is_none());
    map_lines(text, before)
        .into_iter()
        .map(is_dropped)
        .collect()
}
