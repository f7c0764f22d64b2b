//! Making a change in another text than the one that it was made in.

use crate::diff::{Hunk, diff};
use crate::merge::{MergeConflict, Neighbours, merge};
use crate::text::{Lines, split_lines};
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

    let base = split_lines(onto);
    let after = split_lines(to);
    let before = with_common_changes(&split_lines(from), &after, &base);
let before = with_common_changes(&before, &base, &after);
    if removes_changed_lines(&before, &after, &base) {
        return Err(conflict);
    }
    let weave = Weave::unchanged(base.len())
        .edit(&base, &base, &before, Editor::announced(DIFFERENCE))
        .weave;
    let weave = weave
        .edit(&base, &before, &after, Editor::announced(CHANGE))
        .weave;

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

/// Whether `to` removes lines that `onto` has changed. A commit may do that to another author's
/// lines, but here nobody has seen both.
fn removes_changed_lines(from: &Lines, to: &Lines, onto: &Lines) -> bool {
    let differences = diff(from, onto);
    diff(from, to)
        .iter()
        .filter(|change| change.new.is_empty())
        .any(|removal| {
            differences.iter().any(|hunk| {
                !hunk.new.is_empty()
                    && hunk.old.start < removal.old.end
                    && removal.old.start < hunk.old.end
            })
        })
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
            ["a\nx = 1\n", "a\nx = 2\n", "a\n"],
            ["a\nx = 1\n", "a\n", "a\nx = 2\n"],
            ["a\ndef f():\n  b\n", "a\ndef f():\n  b\n  c\n", "a\n"],
        ] {
            assert_eq!(moved(texts), None, "{texts:?}");
        }
    }
}
