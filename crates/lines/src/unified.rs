//! Printing a diff in the unified format.

use std::ops::Range;

use crate::diff::{Hunk, diff};
use crate::text::{Lines, split_lines};

/// Unchanged lines shown on each side of a change.
const CONTEXT: usize = 3;

/// Prints the `@@` sections of a unified diff, without the file header.
pub fn unified_hunks(old: &[u8], new: &[u8]) -> Vec<u8> {
    let old = split_lines(old);
    let new = split_lines(new);
    let hunks = diff(&old, &new);

    let mut patch = Vec::new();
    let shares_context =
        |above: &Hunk, below: &Hunk| below.old.start - above.old.end <= 2 * CONTEXT;
    for section in hunks.chunk_by(shares_context) {
        push_section(&mut patch, section, &old, &new);
    }
    patch
}

fn push_section(patch: &mut Vec<u8>, hunks: &[Hunk], old: &Lines, new: &Lines) {
    let first = &hunks[0];
    let last = &hunks[hunks.len() - 1];
    let above = first.old.start.min(CONTEXT);
    let below = (old.len() - last.old.end).min(CONTEXT);
    let old_range = first.old.start - above..last.old.end + below;
    let new_range = first.new.start - above..last.new.end + below;
    let header = format!(
        "@@ -{} +{} @@\n",
        header_range(&old_range),
        header_range(&new_range)
    );
    patch.extend(header.as_bytes());

    let mut next = old_range.start;
    for hunk in hunks {
        push_lines(patch, b' ', &old[next..hunk.old.start]);
        push_lines(patch, b'-', &old[hunk.old.clone()]);
        push_lines(patch, b'+', &new[hunk.new.clone()]);
        next = hunk.old.end;
    }
    push_lines(patch, b' ', &old[next..old_range.end]);
}

fn header_range(range: &Range<usize>) -> String {
    match range.len() {
        0 => format!("{},0", range.start),
        1 => format!("{}", range.start + 1),
        length => format!("{},{length}", range.start + 1),
    }
}

fn push_lines(patch: &mut Vec<u8>, sign: u8, lines: &Lines) {
    for line in lines {
        patch.push(sign);
        patch.extend(*line);
        if !line.ends_with(b"\n") {
            patch.extend(b"\n\\ No newline at end of file\n");
        }
    }
}

#[cfg(test)]
mod tests {
    use std::process::Command;

    use super::*;

    fn random_text(random: &mut fastrand::Rng) -> String {
        let mut text = String::new();
        for _ in 0..random.usize(..30) {
            text += ["a\n", "a\n", "a\n", "b\n", "\n", "c\r\n"][random.usize(..6)];
        }
        if random.bool() {
            text += "last";
        }
        text
    }

    #[test]
    fn git_applies_the_patch_between_random_texts() {
        let folder = tempfile::tempdir().unwrap();
        let file = folder.path().join("file");
        let mut random = fastrand::Rng::with_seed(5);
        for _ in 0..100 {
            let old = random_text(&mut random);
            let new = random_text(&mut random);
            let patch = format!(
                "--- a/file\n+++ b/file\n{}",
                String::from_utf8(unified_hunks(old.as_bytes(), new.as_bytes())).unwrap()
            );
            std::fs::write(&file, &old).unwrap();
            std::fs::write(folder.path().join("patch"), &patch).unwrap();

            let git = Command::new("git")
                .args(["apply", "patch"])
                .current_dir(folder.path())
                .output()
                .unwrap();

            assert_eq!(
                std::fs::read_to_string(&file).unwrap(),
                new,
                "{patch}{git:?}"
            );
        }
    }
}
