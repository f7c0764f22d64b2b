//! Making a change in another text than the one that it was made in.

use crate::diff::{Hunk, diff};
use crate::merge::{MergeConflict, Neighbours, merge};
use crate::text::{Lines, is_word_byte, split_lines};
use crate::weave::{Editor, Pick, Weave, WovenText};

/// Makes the change from `from` to `to` in `onto`. A conflict names lines of `to`.
///
/// Where git would merge, the result is git's. Changes that are closer than that are separated as
/// two authors' are for a commit.
pub fn transplant(from: &[u8], to: &[u8], onto: &[u8]) -> Result<Vec<u8>, MergeConflict> {
    const DIFFERENCE: usize = 0;
    const CHANGE: usize = 1;

    let conflict = match merge(from, to, onto, Neighbours::Conflict) {
        Ok(merged) => return Ok(merged),
        Err(conflict) => conflict,
    };

    let to_lines = split_lines(to);
    let onto_lines = split_lines(onto);

    // Either side may have the other's change as a part of a larger one.
    let from_lines = with_common_changes(&split_lines(from), &to_lines, &onto_lines);
    let from_lines = with_common_changes(&from_lines, &onto_lines, &to_lines);
    if are_rivals(&from_lines, &to_lines, &onto_lines) {
        return Err(conflict);
    }

    let mut weave = Weave::unchanged(onto_lines.len());
    for (claim, old, new) in [
        (DIFFERENCE, &onto_lines, &from_lines),
        (CHANGE, &from_lines, &to_lines),
    ] {
        weave = weave
            .edit(&onto_lines, old, new, Editor::announced(claim))
            .weave;
    }

    let woven = WovenText {
        base: onto,
        now: to,
        weave: &weave,
    };
    let view = woven.view(Pick::only(&|claim| claim == CHANGE));
    match view.dependency {
        None => Ok(view.text),
        Some(_) => Err(conflict),
    }
}

/// Returns `from` with those changes of `onto`'s that start or end one of `to`'s.
fn with_common_changes<'a>(from: &Lines<'a>, to: &Lines<'a>, onto: &Lines<'a>) -> Vec<&'a [u8]> {
    let changes = diff(from, to);
    let mut common = from.to_vec();

    for hunk in diff(from, onto).into_iter().rev() {
        let lines = &onto[hunk.new];
        let is_part_of = |change: &Hunk| {
            let changed = &to[change.new.clone()];
            let starts_it = change.old.start == hunk.old.start && changed.starts_with(lines);
            let ends_it = change.old.end == hunk.old.end && changed.ends_with(lines);
            (starts_it || ends_it) && hunk.old.len() <= change.old.len()
        };
        if !lines.is_empty() && changes.iter().any(is_part_of) {
            common.splice(hunk.old, lines.iter().copied());
        }
    }
    common
}

/// Whether `to` removes lines that `onto` has changed, or both add two forms of the same lines.
///
/// Two authors in one checkout see each other's lines, but here nobody has seen both.
fn are_rivals(from: &Lines, to: &Lines, onto: &Lines) -> bool {
    let differences = diff(from, onto);
    for change in diff(from, to) {
        for other in differences.iter().filter(|other| !other.new.is_empty()) {
            let overlaps = other.old.start < change.old.end && change.old.start < other.old.end;
            if change.new.is_empty() && overlaps {
                return true;
            }

            let is_in_both = |line: &&[u8]| {
                line.iter().any(|byte| is_word_byte(*byte))
                    && onto[other.new.clone()].contains(line)
            };
            let added = &to[change.new.clone()];
            if change.old == other.old
                && added
                    .first()
                    .into_iter()
                    .chain(added.last())
                    .any(is_in_both)
            {
                return true;
            }
        }
    }
    false
}

#[cfg(test)]
mod tests {
    use super::*;

    fn moved([from, to, onto]: [&str; 3]) -> Option<String> {
        let text = transplant(from.as_bytes(), to.as_bytes(), onto.as_bytes()).ok()?;
        Some(String::from_utf8(text).unwrap())
    }

    #[test]
    fn a_change_goes_beside_another_and_is_not_made_twice() {
        for (texts, expected) in [
            (["a\nb\n", "A\nb\n", "a\nB\n"], "A\nB\n"),
            (["a\nb\nc\n", "A\nB\nc\n", "A\nb\nc\n"], "A\nB\nc\n"),
            (["a\nb\nc\n", "A\nb\nc\n", "A\nB\nc\n"], "A\nB\nc\n"),
            (["a\n", "a\nx\ny\n", "a\nx\n"], "a\nx\ny\n"),
            (["f(a, b)\n", "f(a, b, c)\n", "f(a)\n"], "f(a, c)\n"),
        ] {
            assert_eq!(moved(texts).as_deref(), Some(expected), "{texts:?}");
        }
    }

    #[test]
    fn a_change_that_has_no_place_is_a_conflict() {
        for texts in [
            ["x = 1\n", "x = 2\n", "x = 3\n"],
            ["a\n", "a\nx = 1\ny\n", "a\nx = 2\ny\n"],
            ["a\nx = 1\n", "a\nx = 2\n", "a\n"],
            ["a\nx = 1\n", "a\n", "a\nx = 2\n"],
            ["a\ndef f():\n  b\n", "a\ndef f():\n  b\n  c\n", "a\n"],
        ] {
            assert_eq!(moved(texts), None, "{texts:?}");
        }
    }
}
