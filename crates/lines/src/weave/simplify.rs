//! Cleaning a weave's lines up after an edit, one block of changed lines at a time.

use std::collections::HashSet;

use super::reformat::{Part, words};
use super::{NumberedLine, number};
use crate::diff::map_lines;
use crate::line::Line;
use crate::nesting::parents;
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

        let mut rewritten_at = map_lines(&removed_texts, &added_texts);
        forget_matches_in_new_blocks(block, new, parts, &mut rewritten_at);
        forget_reformatted_lines(block, base, new, &mut rewritten_at, is_just_written);
        if block
            .iter()
            .any(|line| line.kind.claim() != block[0].kind.claim())
        {
            forget_chance_matches(block, &mut rewritten_at, is_just_written);
        }
        lines.extend(keep_matched(block, &rewritten_at, dropped));
    }
    lines
}

/// Forgets the match of each removed line that is still there, in another layout.
fn forget_reformatted_lines(
    block: &[NumberedLine],
    base: &Lines,
    new: &Lines,
    rewritten_at: &mut [Option<usize>],
    is_just_written: impl Fn(&NumberedLine) -> bool,
) {
    if rewritten_at.iter().all(Option::is_none) {
        return;
    }
    let words_of = |line: &[u8]| words(&[line]).collect::<Vec<_>>().concat();

    let mut earlier_lines = HashSet::new();
    for line in block
        .iter()
        .filter(|line| line.kind.is_added() && !is_just_written(line))
    {
        earlier_lines.insert((line.kind.claim(), words_of(new[line.now])));
    }

    let removed = block.iter().filter(|line| line.kind.is_removed());
    for (line, rewritten) in removed.zip(rewritten_at) {
        let words = words_of(base[line.base]);
        if !words.is_empty() && earlier_lines.contains(&(line.kind.claim(), words)) {
            *rewritten = None;
        }
    }
}

/// Forgets each match with a line of a block that has just been inserted, and that is not itself
/// one which was removed.
fn forget_matches_in_new_blocks(
    block: &[NumberedLine],
    new: &Lines,
    parts: &[Part],
    rewritten_at: &mut [Option<usize>],
) {
    let start = block[0].now;
    let added = block.iter().filter(|line| line.kind.is_added()).count();
    let parents = parents(&new[start..start + added]);

    let mut is_matched = vec![false; added];
    for rewritten in rewritten_at {
        let Some(line) = *rewritten else { continue };
        let hunk = &parts[parts.partition_point(|part| part.hunk.new.end <= start + line)].hunk;
        let is_new_opener =
            |parent: usize| hunk.new.contains(&(start + parent)) && !is_matched[parent];

        if hunk.old.is_empty() && parents[line].is_some_and(is_new_opener) {
            *rewritten = None;
        } else {
            is_matched[line] = true;
        }
    }
}

/// Forgets each match of two equal lines that are not in the same place.
///
/// Joining those would change the order of the lines between them in somebody's view.
fn forget_chance_matches(
    block: &[NumberedLine],
    rewritten_at: &mut [Option<usize>],
    is_just_written: impl Fn(&NumberedLine) -> bool,
) {
    let (removed, added): (Vec<usize>, Vec<usize>) =
        (0..block.len()).partition(|index| block[*index].kind.is_removed());
    let mut is_matched = vec![false; block.len()];
    for (from, to) in removed.iter().zip(&*rewritten_at) {
        if let Some(to) = to {
            is_matched[*from] = true;
            is_matched[added[*to]] = true;
        }
    }

    let (new_lines, old_lines): (Vec<usize>, Vec<usize>) = (0..block.len())
        .filter(|index| !is_matched[*index])
        .partition(|index| is_just_written(&block[*index]));
    for (&from, rewritten) in removed.iter().zip(rewritten_at) {
        let Some(to) = rewritten.map(|index| added[index]) else {
            continue;
        };
        let remover = block[from].kind.claim();
        let writer = block[to].kind.claim();

        // Within one claim's change the order is free, unless another's new lines would move in it.
        let may_pass_own_lines = remover == writer || new_lines.is_empty();
        let is_passable =
            |index: &usize| may_pass_own_lines && block[*index].kind.claim() == remover;
        let is_writers = |index: &usize| block[*index].kind.claim() == writer;
        if !between(&old_lines, from, to).iter().all(is_passable)
            || !between(&new_lines, from, to).iter().all(is_writers)
        {
            *rewritten = None;
        }
    }
}

/// Returns those of the sorted positions that lie between two others.
fn between(positions: &[usize], one: usize, other: usize) -> &[usize] {
    let start = positions.partition_point(|position| *position < one.min(other));
    let end = positions.partition_point(|position| *position < one.max(other));
    &positions[start..end]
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

    ranked.sort_by_cached_key(|(rank, _)| *rank);
    ranked.into_iter().map(|(_, kind)| kind).collect()
}
