//! Three-way merges of lines.
//!
//! This is our own because it must name the lines that conflict, and can take changes to
//! neighbouring lines.

use crate::diff::{Hunk, diff};
use crate::text::{Lines, push_line, split_lines};

/// What happens when the two sides change neighbouring lines.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Neighbours {
    /// They conflict, as in git: an unchanged line must lie between two changes.
    Conflict,
    /// They merge. Only changes that overlap conflict.
    Merge,
}

/// Why a merge failed.
#[derive(Debug, PartialEq)]
pub struct MergeConflict {
    /// The numbers, from 1, of our lines that conflict.
    pub our_lines: Vec<usize>,
    /// The base lines, from 0, at which their conflicting changes start.
    pub base_positions: Vec<usize>,
    /// The merged text without their conflicting changes.
    pub partial: Vec<u8>,
}

/// One side's hunk, with the lines that it puts in.
struct Replacement<'a> {
    hunk: &'a Hunk,
    lines: &'a Lines<'a>,
}

/// Applies both sides' changes to `base`.
pub fn merge(
    base: &[u8],
    ours: &[u8],
    theirs: &[u8],
    neighbours: Neighbours,
) -> Result<Vec<u8>, MergeConflict> {
    let base = split_lines(base);
    let ours = split_lines(ours);
    let theirs = split_lines(theirs);
    let our_hunks = diff(&base, &ours);
    let their_hunks = diff(&base, &theirs);

    let mut replacements = Vec::new();
    for hunk in &our_hunks {
        replacements.push(Replacement {
            hunk,
            lines: &ours[hunk.new.clone()],
        });
    }

    let mut our_lines = Vec::new();
    let mut base_positions = Vec::new();
    for hunk in &their_hunks {
        let lines = &theirs[hunk.new.clone()];
        let colliding = colliding_hunks(&our_hunks, hunk, neighbours);
        match colliding[..] {
            [] => replacements.push(Replacement { hunk, lines }),
            // Both sides made the same change.
            [our] if our.old == hunk.old && ours[our.new.clone()] == *lines => {}
            _ => {
                our_lines.extend(colliding.into_iter().flat_map(Hunk::new_line_numbers));
                base_positions.push(hunk.old.start);
            }
        }
    }

    let merged = apply(&base, replacements);
    if base_positions.is_empty() {
        return Ok(merged);
    }

    our_lines.sort_unstable();
    our_lines.dedup();
    Err(MergeConflict {
        our_lines,
        base_positions,
        partial: merged,
    })
}

/// Those of our hunks that cannot be merged with one of theirs.
fn colliding_hunks<'a>(ours: &'a [Hunk], theirs: &Hunk, neighbours: Neighbours) -> Vec<&'a Hunk> {
    let first_near = ours.partition_point(|hunk| hunk.old.end < theirs.old.start);

    let mut colliding = Vec::new();
    for hunk in &ours[first_near..] {
        if hunk.old.start > theirs.old.end {
            break;
        }
        let overlaps = hunk.old == theirs.old
            || (hunk.old.start < theirs.old.end && theirs.old.start < hunk.old.end);
        if overlaps || neighbours == Neighbours::Conflict {
            colliding.push(hunk);
        }
    }
    colliding
}

fn apply(base: &Lines, mut replacements: Vec<Replacement>) -> Vec<u8> {
    replacements
        .sort_by_cached_key(|replacement| (replacement.hunk.old.start, replacement.hunk.old.end));

    let mut text = Vec::new();
    let mut next = 0;
    for Replacement { hunk, lines } in replacements {
        for line in base[next..hunk.old.start].iter().chain(lines) {
            push_line(&mut text, line);
        }
        next = hunk.old.end;
    }
    for line in &base[next..] {
        push_line(&mut text, line);
    }
    text
}

#[cfg(test)]
mod tests {
    use std::path::Path;
    use std::process::Command;

    use super::*;

    fn edit_at_random(base: &[String], side: &str, random: &mut fastrand::Rng) -> String {
        let mut lines = base.to_vec();
        for edit in 0..random.usize(1..3) {
            let at = random.usize(..lines.len());
            let new = (0..random.usize(..3)).map(|number| format!("{side} {edit} {number}\n"));
            lines.splice(at..at + random.usize(..2), new);
        }
        lines.concat()
    }

    fn merge_with_git(folder: &Path, base: &str, ours: &str, theirs: &str) -> Option<Vec<u8>> {
        for (name, text) in [("base", base), ("ours", ours), ("theirs", theirs)] {
            std::fs::write(folder.join(name), text).unwrap();
        }
        let git = Command::new("git")
            .args(["merge-file", "-p", "ours", "base", "theirs"])
            .current_dir(folder)
            .output()
            .unwrap();
        if git.status.success() {
            Some(git.stdout)
        } else {
            None
        }
    }

    #[test]
    fn it_agrees_with_git_on_random_edits() {
        let mut random = fastrand::Rng::with_seed(4);
        let folder = tempfile::tempdir().unwrap();
        let lines: Vec<String> = (0..14).map(|number| format!("line {number}\n")).collect();
        let base = lines.concat();
        for _ in 0..200 {
            let ours = edit_at_random(&lines, "ours", &mut random);
            let theirs = edit_at_random(&lines, "theirs", &mut random);

            let merged = merge(
                base.as_bytes(),
                ours.as_bytes(),
                theirs.as_bytes(),
                Neighbours::Conflict,
            );

            assert_eq!(
                merged.ok(),
                merge_with_git(folder.path(), &base, &ours, &theirs),
                "{ours:?} {theirs:?}"
            );
        }
    }

    #[test]
    fn neighbouring_lines_merge_only_if_that_is_asked_for() {
        let merged = |neighbours| merge(b"a\nb\n", b"A\nb\n", b"a\nB\n", neighbours);

        assert_eq!(merged(Neighbours::Merge), Ok(b"A\nB\n".to_vec()));
        assert_eq!(merged(Neighbours::Conflict).unwrap_err().our_lines, [1]);
    }
}
