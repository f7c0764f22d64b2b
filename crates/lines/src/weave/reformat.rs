//! Finds the hunks that only lay out what was there. They go with the code that they belong to.

use crate::diff::Hunk;
use crate::line::Line;
use crate::text::{Lines, is_word_byte};

/// A diff can split reformatted code at lines that stay the same, such as a brace. So many hunks,
/// with so many lines between them, are tried as one.
const MAX_JOINED_HUNKS: usize = 8;
const MAX_GAP: usize = 5;

/// A hunk, and whose work it is.
pub(super) struct Part {
    pub(super) hunk: Hunk,
    /// If it reformats a claim's lines, the kind that its new lines inherit.
    pub(super) inherits: Option<Line>,
}

/// Splits the hunks that reformat into parts that each belong to one claim, or to none.
///
/// `kinds` has the kind of each old line.
pub(super) fn find_parts(kinds: &[Line], old: &Lines, new: &Lines, hunks: &[Hunk]) -> Vec<Part> {
    let mut parts: Vec<Part> = Vec::new();
    let mut rest = hunks;
    while let Some(first) = rest.first() {
        let Some((joined, count)) = join_reformatting(old, new, rest) else {
            let inherits = if sorts_import(old, new, first) {
                only_claim(kinds, first)
            } else {
                None
            };
            parts.push(Part {
                hunk: first.clone(),
                inherits,
            });
            rest = &rest[1..];
            continue;
        };

        for hunk in split_at_common_ends(old, new, &joined) {
            let inherits = match only_claim(kinds, &hunk) {
                None if is_only_layout(kinds, old, new, &hunk) => {
                    neighbours_claim(kinds, old, new, &hunk, parts.last())
                }
                kind => kind,
            };
            parts.push(Part { hunk, inherits });
        }
        rest = &rest[count..];
    }
    parts
}

/// Joins the first hunks into one with the same words on both sides, and says how many it took.
fn join_reformatting(old: &Lines, new: &Lines, hunks: &[Hunk]) -> Option<(Hunk, usize)> {
    let mut joined = hunks[0].clone();
    for (index, hunk) in hunks.iter().enumerate().take(MAX_JOINED_HUNKS) {
        if hunk.old.start > joined.old.end + MAX_GAP {
            break;
        }

        joined.old.end = hunk.old.end;
        joined.new.end = hunk.new.end;
        if words(&old[joined.old.clone()]).eq(words(&new[joined.new.clone()])) {
            return Some((joined, index + 1));
        }
    }
    None
}

/// Whether the hunk only changes the order of the names in one import, as formatters do.
fn sorts_import(old: &Lines, new: &Lines, hunk: &Hunk) -> bool {
    if hunk.old.len() != 1 {
        return false;
    }
    let mut old_words: Vec<&[u8]> = words(&old[hunk.old.clone()]).collect();
    if !matches!(old_words[..], [b"use" | b"import" | b"from", ..]) {
        return false;
    }
    let mut new_words: Vec<&[u8]> = words(&new[hunk.new.clone()]).collect();
    old_words.sort_unstable();
    new_words.sort_unstable();
    old_words == new_words
}

/// Splits a hunk with the same words on both sides wherever a line ends after the same word.
fn split_at_common_ends(old: &Lines, new: &Lines, whole: &Hunk) -> Vec<Hunk> {
    let count_words = |lines: &Lines, index: usize| words(&lines[index..=index]).count();

    let mut hunks: Vec<Hunk> = Vec::new();
    let mut from = whole.old.start;
    let mut to = whole.new.start;
    while from < whole.old.end || to < whole.new.end {
        let mut hunk = Hunk {
            old: from..from,
            new: to..to,
        };
        let is_old_wordless = from < whole.old.end && count_words(old, from) == 0;
        let is_new_wordless = to < whole.new.end && count_words(new, to) == 0;

        if is_old_wordless && is_new_wordless && is_blank(old[from]) == is_blank(new[to]) {
            from += 1;
            to += 1;
        } else if is_old_wordless && (!is_new_wordless || is_blank(old[from])) {
            from += 1;
        } else if is_new_wordless {
            to += 1;
        } else {
            let mut old_words = count_words(old, from);
            let mut new_words = 0;
            from += 1;
            while old_words != new_words {
                if new_words < old_words {
                    new_words += count_words(new, to);
                    to += 1;
                } else {
                    old_words += count_words(old, from);
                    from += 1;
                }
            }
        }

        hunk.old.end = from;
        hunk.new.end = to;
        if old[hunk.old.clone()] == new[hunk.new.clone()] {
            continue;
        }

        // A bracket that is joined to the line above, or split from it, is part of that change.
        match hunks.last_mut() {
            Some(above)
                if above.old.end == hunk.old.start && is_lone_punctuation(old, new, &hunk) =>
            {
                above.old.end = from;
                above.new.end = to;
            }
            _ => hunks.push(hunk),
        }
    }
    hunks
}

/// Whether the hunk only inserts or only removes a line that has no words, and is not blank.
fn is_lone_punctuation(old: &Lines, new: &Lines, hunk: &Hunk) -> bool {
    match (&old[hunk.old.clone()], &new[hunk.new.clone()]) {
        ([], [line]) | ([line], []) => !is_blank(line),
        _ => false,
    }
}

/// The kind of the hunk's added lines, if there are some and one claim has added them all.
fn only_claim(kinds: &[Line], hunk: &Hunk) -> Option<Line> {
    let mut added = kinds[hunk.old.clone()]
        .iter()
        .filter(|kind| kind.is_added());
    let first = *added.next()?;
    if added.all(|kind| kind.claim() == first.claim()) {
        Some(first)
    } else {
        None
    }
}

/// Whether the hunk only inserts lines without words, or only removes committed ones.
fn is_only_layout(kinds: &[Line], old: &Lines, new: &Lines, hunk: &Hunk) -> bool {
    let is_committed = kinds[hunk.old.clone()]
        .iter()
        .all(|kind| *kind == Line::Kept);
    let has_words = words(&old[hunk.old.clone()])
        .chain(words(&new[hunk.new.clone()]))
        .next()
        .is_some();
    is_committed && !has_words && (hunk.old.is_empty() || hunk.new.is_empty())
}

/// Finds the claim that a bracket or a blank line goes with: that of the line above it, or for a
/// blank line also that of the line below.
fn neighbours_claim(
    kinds: &[Line],
    old: &Lines,
    new: &Lines,
    hunk: &Hunk,
    previous: Option<&Part>,
) -> Option<Line> {
    let added = |index: usize| kinds.get(index).copied().filter(|kind| kind.is_added());
    let above = match previous {
        Some(previous)
            if previous.hunk.old.end == hunk.old.start && previous.inherits.is_some() =>
        {
            previous.inherits
        }
        _ => hunk.old.start.checked_sub(1).and_then(added),
    };

    let mut lines = old[hunk.old.clone()].iter().chain(&new[hunk.new.clone()]);
    if !lines.all(|line| is_blank(line)) {
        return above;
    }

    // Blank lines set off what follows them, and there may be several.
    let next_code = (hunk.old.end..old.len()).find(|index| !is_blank(old[*index]));
    next_code.and_then(added).or(above)
}

fn is_blank(line: &[u8]) -> bool {
    line.trim_ascii().is_empty()
}

/// The names, numbers and operators of some lines: what a formatter does not touch.
pub(super) fn words<'a>(lines: &'a Lines<'a>) -> impl Iterator<Item = &'a [u8]> {
    let is_layout = |byte: u8| byte.is_ascii_whitespace() || b",;(){}'\"\\".contains(&byte);
    let tokens = lines
        .iter()
        .flat_map(|line| line.chunk_by(|left, right| is_word_byte(*left) && is_word_byte(*right)));
    tokens.filter(move |token| !is_layout(token[0]))
}
