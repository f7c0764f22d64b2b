//! Finding the new lines that are only old ones, moved or reformatted. They keep their authors.

use std::collections::{HashMap, VecDeque};
use std::ops::Range;

use crate::diff::Hunk;
use crate::line::Line;
use crate::text::Lines;

/// How many equal old lines are tried as the origin of one new line.
const MAX_CANDIDATES: usize = 50;

/// The lines that an edit carried over from the old text to the new.
#[derive(Default)]
pub(super) struct Carried {
    /// By new line: the old line that it comes from.
    pub(super) origins: HashMap<usize, usize>,
    /// By old line: what became of it.
    pub(super) fates: HashMap<usize, Fate>,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Fate {
    Moved,
    /// Its words are now in this new line.
    Reformatted(usize),
}

impl Carried {
    /// Compares the two sides of the hunks. `kinds` has the kind of each old line.
    pub(super) fn find(kinds: &[Line], old: &Lines, new: &Lines, hunks: &[Hunk]) -> Self {
        let mut carried = Self::default();
        if old_indexes(hunks).all(|index| kinds[index] == Line::Kept) {
            return carried;
        }

        // All hunks together first: a diff can split reformatted code at a line that stays the
        // same.
        if is_reformatting(old, new, hunks) {
            carried.add_reformatted(kinds, old, new, hunks);
        } else {
            for hunk in hunks.chunks(1) {
                if is_reformatting(old, new, hunk) {
                    carried.add_reformatted(kinds, old, new, hunk);
                }
            }
        }

        carried.add_moved(kinds, old, new, hunks);
        carried
    }

    fn add_reformatted(&mut self, kinds: &[Line], old: &Lines, new: &Lines, hunks: &[Hunk]) {
        let old_words = words_with_lines(old, old_indexes(hunks));
        let new_words = words_with_lines(new, new_indexes(hunks));
        for ((from, _), (to, _)) in old_words.zip(new_words) {
            // Where lines are joined, a claimed one decides the author.
            let origin = self.origins.entry(to).or_insert(from);
            if kinds[*origin] == Line::Kept {
                *origin = from;
            }
            self.fates.insert(from, Fate::Reformatted(to));
        }

        // A line without words, such as a brace, goes with the one before it.
        for hunk in hunks {
            if hunk.old.is_empty() || hunk.new.is_empty() {
                continue;
            }
            fill_gaps(&mut self.origins, hunk.new.clone(), hunk.old.start);
            fill_gaps(
                &mut self.fates,
                hunk.old.clone(),
                Fate::Reformatted(hunk.new.start),
            );
        }
    }

    fn add_moved(&mut self, kinds: &[Line], old: &Lines, new: &Lines, hunks: &[Hunk]) {
        let mut removed: HashMap<&[u8], VecDeque<usize>> = HashMap::new();
        for from in old_indexes(hunks) {
            if kinds[from] != Line::Kept {
                removed
                    .entry(without_newline(old[from]))
                    .or_default()
                    .push_back(from);
            }
        }

        for hunk in hunks {
            let mut previous_origin = None;
            for to in hunk.new.clone() {
                // A brace or a blank line is too common to be recognised away from its neighbours.
                let has_words = words(new[to]).next().is_some();
                let expected = previous_origin.take().map(|from: usize| from + 1);
                let fits =
                    |from: &usize| has_words || hunk.old.contains(from) || expected == Some(*from);

                if let Some(candidates) = removed.get_mut(without_newline(new[to]))
                    && let Some(position) = candidates.iter().take(MAX_CANDIDATES).position(fits)
                    && let Some(from) = candidates.remove(position)
                {
                    self.origins.insert(to, from);
                    self.fates.insert(from, Fate::Moved);
                    previous_origin = Some(from);
                }
            }
        }
    }
}

/// Whether both sides of the hunks have the same words.
fn is_reformatting(old: &Lines, new: &Lines, hunks: &[Hunk]) -> bool {
    let old_words = || old_indexes(hunks).flat_map(|index| words(old[index]));
    let new_words = || new_indexes(hunks).flat_map(|index| words(new[index]));
    if old_words().eq(new_words()) {
        return true;
    }

    // Formatters also sort the names in an import.
    let is_one_import =
        matches!(hunks, [hunk] if hunk.old.len() == 1 && is_import(old[hunk.old.start]));
    is_one_import && sorted(old_words()) == sorted(new_words())
}

fn is_import(line: &[u8]) -> bool {
    matches!(words(line).next(), Some(b"use" | b"import" | b"from"))
}

fn sorted<'a>(words: impl Iterator<Item = &'a [u8]>) -> Vec<&'a [u8]> {
    let mut words: Vec<&[u8]> = words.collect();
    words.sort_unstable();
    words
}

/// A line's names, numbers and operators: what a formatter does not touch.
fn words(line: &[u8]) -> impl Iterator<Item = &[u8]> {
    let is_in_name = |byte: u8| byte.is_ascii_alphanumeric() || byte == b'_' || !byte.is_ascii();
    let is_layout = |byte: u8| byte.is_ascii_whitespace() || b",;(){}'\"\\".contains(&byte);
    line.chunk_by(move |left, right| is_in_name(*left) && is_in_name(*right))
        .filter(move |word| !is_layout(word[0]))
}

/// The words of the lines at `indexes`, each with the index of its line.
fn words_with_lines<'a>(
    lines: &'a Lines,
    indexes: impl Iterator<Item = usize>,
) -> impl Iterator<Item = (usize, &'a [u8])> {
    indexes.flat_map(|index| words(lines[index]).map(move |word| (index, word)))
}

fn old_indexes(hunks: &[Hunk]) -> impl Iterator<Item = usize> {
    hunks.iter().flat_map(|hunk| hunk.old.clone())
}

fn new_indexes(hunks: &[Hunk]) -> impl Iterator<Item = usize> {
    hunks.iter().flat_map(|hunk| hunk.new.clone())
}

/// Gives each key that has no value that of the key before it, or `first`.
fn fill_gaps<T: Copy>(values: &mut HashMap<usize, T>, keys: Range<usize>, first: T) {
    let mut previous = first;
    for key in keys {
        previous = *values.entry(key).or_insert(previous);
    }
}

/// A last line gains its line end when something is appended, and is still the same line.
fn without_newline(line: &[u8]) -> &[u8] {
    line.strip_suffix(b"\n").unwrap_or(line)
}
