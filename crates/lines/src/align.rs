//! A diff that keeps each line in its own block.
//!
//! Functions look alike inside. When one is added above another whose first line has changed, a
//! plain diff gives the old function's body to the new one.

use std::collections::{HashMap, HashSet};

use crate::diff::{Hunk, diff, diff_with_cost};
use crate::nesting::{indentation, parents};
use crate::text::{Lines, is_word_byte};

/// How many unchanged lines around the changes are searched for their blocks.
const MARGIN: usize = 40;

/// Like [`diff_with_cost`], but prefers hunks that move no unchanged line into another block.
///
/// A changed line that opens a block can then be a hunk of its own, right beside another.
pub(crate) fn diff_by_blocks(old: &Lines, new: &Lines, cost: impl Fn(&Hunk) -> usize) -> Vec<Hunk> {
    let plain = diff_with_cost(old, new, &cost);
    let (Some(first), Some(last)) = (plain.first(), plain.last()) else {
        return plain;
    };
    if plain.len() == 1 && first.old.len() <= 1 && first.new.len() <= 1 {
        return plain;
    }

    let above = first.old.start.saturating_sub(MARGIN);
    let below = (old.len() - last.old.end).saturating_sub(MARGIN);
    let offset = above.cast_signed();
    let old = Outline::of(&old[above..old.len() - below]);
    let new = Outline::of(&new[above..new.len() - below]);

    let plain_here: Vec<Hunk> = plain.iter().map(|hunk| hunk.shifted(-offset)).collect();
    let plain_pairs = pairs(&old, &plain_here);
    let in_place = count_in_place(&old, &new, &plain_pairs);
    if in_place == plain_pairs.len() {
        return plain;
    }

    let mut aligned = diff_loosely(&old, &new, |hunk| cost(&hunk.shifted(offset)));
    let aligned_pairs = pairs(&old, &aligned);
    if count_in_place(&old, &new, &aligned_pairs) <= in_place {
        return plain;
    }

    for (from, to) in aligned_pairs {
        if old.lines[from] != new.lines[to] {
            aligned.push(Hunk {
                old: from..from + 1,
                new: to..to + 1,
            });
        }
    }
    aligned.sort_by_cached_key(|hunk| (hunk.old.start, hunk.new.start));
    aligned.iter().map(|hunk| hunk.shifted(offset)).collect()
}

/// Some lines, with the line that opens the block of each.
struct Outline<'a> {
    lines: &'a Lines<'a>,
    parents: Vec<Option<usize>>,
}

impl<'a> Outline<'a> {
    fn of(lines: &'a Lines<'a>) -> Self {
        Self {
            lines,
            parents: parents(lines),
        }
    }

    /// The lines that open a block, and of which `other` has no copy.
    fn changed_openers(&self, other: &Self) -> Vec<usize> {
        let unchanged: HashSet<&[u8]> = other.lines.iter().copied().collect();
        let mut openers: Vec<usize> = self.parents.iter().flatten().copied().collect();
        openers.sort_unstable();
        openers.dedup();
        openers.retain(|line| !unchanged.contains(self.lines[*line]));
        openers
    }

    fn words_of(&self, line: usize) -> impl Iterator<Item = &'a [u8]> {
        self.lines[line]
            .split(|byte| !is_word_byte(*byte))
            .filter(|word| !word.is_empty())
    }

    /// For each word of some lines, lists those that have it.
    fn index_words(&self, lines: &[usize]) -> HashMap<&'a [u8], Vec<usize>> {
        let mut index: HashMap<&[u8], Vec<usize>> = HashMap::new();
        for &line in lines {
            for word in self.words_of(line) {
                let found = index.entry(word).or_default();
                if found.last() != Some(&line) {
                    found.push(line);
                }
            }
        }
        index
    }
}

/// Lists the old and the new index of each line that lies in no hunk.
fn pairs(old: &Outline, hunks: &[Hunk]) -> Vec<(usize, usize)> {
    let mut pairs = Vec::new();
    let mut from = 0;
    let mut to = 0;
    for hunk in hunks {
        pairs.extend((from..hunk.old.start).zip(to..));
        from = hunk.old.end;
        to = hunk.new.end;
    }
    pairs.extend((from..old.lines.len()).zip(to..));
    pairs
}

/// Counts the pairs of lines whose blocks start with a pair too.
fn count_in_place(old: &Outline, new: &Outline, pairs: &[(usize, usize)]) -> usize {
    let mut in_new = vec![None; old.lines.len()];
    for &(from, to) in pairs {
        in_new[from] = Some(to);
    }

    let mut in_place = 0;
    for &(from, to) in pairs {
        let expected = old.parents[from].and_then(|parent| in_new[parent]);
        if expected == new.parents[to] {
            in_place += 1;
        }
    }
    in_place
}

/// Compares lines together with the openers of their blocks. Spaces within a line do not count,
/// and a changed opener counts as unchanged.
fn diff_loosely(old: &Outline, new: &Outline, cost: impl Fn(&Hunk) -> usize) -> Vec<Hunk> {
    let mut new_lines = new.lines.to_vec();
    for (from, to) in match_openers(old, new) {
        new_lines[to] = old.lines[from];
    }

    let old_keys = keys(old.lines, &old.parents);
    let new_keys = keys(&new_lines, &new.parents);
    let old_keys: Vec<&[u8]> = old_keys.iter().map(Vec::as_slice).collect();
    let new_keys: Vec<&[u8]> = new_keys.iter().map(Vec::as_slice).collect();

    // Lines that really have gone into another block are still the same lines.
    let mut hunks = Vec::new();
    for outer in diff_with_cost(&old_keys, &new_keys, cost) {
        for inner in diff(&old.lines[outer.old.clone()], &new.lines[outer.new.clone()]) {
            hunks.push(inner.offset(outer.old.start, outer.new.start));
        }
    }
    hunks
}

/// Writes each line without its inner spaces, followed by the opener of its block.
fn keys(lines: &Lines, parents: &[Option<usize>]) -> Vec<Vec<u8>> {
    let mut keys = Vec::new();
    for (line, parent) in lines.iter().zip(parents) {
        let (indent, code) = line.split_at(indentation(line).unwrap_or(line.len()));
        let opener = parent.map(|parent| lines[parent]).unwrap_or_default();

        let mut key = indent.to_vec();
        key.extend(code.iter().chain(opener).filter(|byte| **byte != b' '));
        keys.push(key);
    }
    keys
}

/// Finds what each changed opener has become, by a word that no other of them has.
fn match_openers(old: &Outline, new: &Outline) -> Vec<(usize, usize)> {
    let old_openers = old.changed_openers(new);
    let old_index = old.index_words(&old_openers);
    let new_index = new.index_words(&new.changed_openers(old));

    let mut matches = Vec::new();
    for from in old_openers {
        for word in old.words_of(from) {
            if old_index[word].len() == 1
                && let Some(&[to]) = new_index.get(word).map(Vec::as_slice)
                && indentation(old.lines[from]) == indentation(new.lines[to])
            {
                matches.push((from, to));
                break;
            }
        }
    }
    matches
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::text::split_lines;

    fn changes(old: &str, new: &str) -> Vec<(String, String)> {
        let old = split_lines(old.as_bytes());
        let new = split_lines(new.as_bytes());
        let text = |lines: &Lines| String::from_utf8(lines.concat()).unwrap();
        let hunks = diff_by_blocks(&old, &new, |_| 0);
        hunks
            .into_iter()
            .map(|hunk| (text(&old[hunk.old]), text(&new[hunk.new])))
            .collect()
    }

    #[test]
    fn a_new_function_does_not_take_the_body_of_one_whose_signature_changed() {
        let old = "def f(n):\n  a=0\n  return a\n";
        let new = "def g(n):\n  a=0\n  return a\n\ndef f(n, m):\n  a=1\n  return a\n";

        let expected = [
            ("", "def g(n):\n  a=0\n  return a\n\n"),
            ("def f(n):\n", "def f(n, m):\n"),
            ("  a=0\n", "  a=1\n"),
        ];
        assert_eq!(
            changes(old, new),
            expected.map(|(old, new)| (old.to_owned(), new.to_owned()))
        );
    }

    #[test]
    fn a_new_function_does_not_take_a_line_that_was_reformatted() {
        let old = "def f(n):\n  a=0\n  return a\n";
        let new = "def f(n):\n  a = 0\n  return a\n\ndef g(n):\n  a=0\n  return a\n";

        let expected = [
            ("  a=0\n", "  a = 0\n"),
            ("", "\ndef g(n):\n  a=0\n  return a\n"),
        ];
        assert_eq!(
            changes(old, new),
            expected.map(|(old, new)| (old.to_owned(), new.to_owned()))
        );
    }
}
