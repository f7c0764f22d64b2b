//! Cleaning a weave's lines up after an edit, one block of changed lines at a time.

use super::reformat::Part;
use super::{NumberedLine, number};
use crate::diff::map_lines;
use crate::line::Line;
use crate::text::Lines;

/// Turns each removed line that the edit has written again back into a kept one.
///
/// Those lines are added to `dropped`.
pub(super) fn cancel_undone_removals(
    mut lines: Vec<Line>,
    base: &Lines,
    new: &Lines,
    parts: &[Part],
    dropped: &mut Vec<NumberedLine>,
) -> Vec<Line> {
    let mut numbered = Vec::with_capacity(lines.len());
    numbered.extend(number(&lines));
    lines.clear();

    let is_just_written = |line: &NumberedLine| {
        let part = parts.get(parts.partition_point(|part| part.hunk.new.end <= line.now));
        line.kind.is_added() && part.is_some_and(|part| part.hunk.new.contains(&line.now))
    };
    let is_kept = |line: &NumberedLine| line.kind == Line::Kept;
    for block in numbered.chunk_by(|above, below| is_kept(above) == is_kept(below)) {
        if !block.iter().any(|line| line.kind.is_removed()) || !block.iter().any(is_just_written) {
            lines.extend(block.iter().map(|line| line.kind));
            continue;
        }

        let mut removed_texts = Vec::new();
        let mut added_texts: Vec<&[u8]> = Vec::new();
        for line in block {
            if line.kind.is_removed() {
                removed_texts.push(base[line.base]);
            } else if is_just_written(line) {
                added_texts.push(new[line.now]);
            } else {
                // A line from an earlier edit must match nothing.
                added_texts.push(&[]);
            }
        }
        lines.extend(keep_matched(
            block,
            &map_lines(&removed_texts, &added_texts),
            dropped,
        ));
    }
    lines
}

/// Makes one kept line of each removed line and the added one that `rewritten_at` gives for it.
///
/// The others stay in their order as far as they can, since that is the order in each claim's view.
fn keep_matched(
    block: &[NumberedLine],
    rewritten_at: &[Option<usize>],
    dropped: &mut Vec<NumberedLine>,
) -> Vec<Line> {
    let matched_added: Vec<usize> = rewritten_at.iter().flatten().copied().collect();

    // Each line is ranked by how many of the matched lines lie above it in its own text.
    let mut ranked = Vec::new();
    let mut removed = 0;
    let mut added = 0;
    let mut matched_removed = 0;
    for line in block {
        if line.kind.is_added() {
            if let Err(above) = matched_added.binary_search(&added) {
                ranked.push((2 * above, line.kind));
            }
            added += 1;
            continue;
        }

        if rewritten_at[removed].is_some() {
            ranked.push((2 * matched_removed + 1, Line::Kept));
            dropped.push(*line);
            matched_removed += 1;
        } else {
            ranked.push((2 * matched_removed, line.kind));
        }
        removed += 1;
    }

    ranked.sort_by_key(|(rank, _)| *rank);
    ranked.into_iter().map(|(_, kind)| kind).collect()
}
