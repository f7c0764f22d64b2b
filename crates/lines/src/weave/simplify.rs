//! Cleaning a weave up after an edit, one block of changed lines at a time.

use super::{NumberedLine, Weave};
use crate::diff::{Hunk, map_lines};
use crate::line::Line;
use crate::text::Lines;

/// Cancels removals that the edit has undone, and hands over changes that it has wholly replaced.
///
/// The undone removals are added to `dropped`.
pub(super) fn simplify(
    weave: Weave,
    base: &Lines,
    new: &Lines,
    hunks: &[Hunk],
    editor: usize,
    dropped: &mut Vec<NumberedLine>,
) -> Weave {
    let mut overwritten_claims: Vec<usize> = dropped
        .iter()
        .filter_map(|line| line.kind.added_by())
        .collect();
    overwritten_claims.retain(|claim| *claim != editor);
    overwritten_claims.dedup();

    let mut numbered = Vec::with_capacity(weave.0.len());
    numbered.extend(weave.numbered());
    let mut lines = weave.0;
    lines.clear();

    let is_kept = |line: &NumberedLine| line.kind == Line::Kept;
    for block in numbered.chunk_by(|above, below| is_kept(above) == is_kept(below)) {
        if is_kept(&block[0]) {
            lines.resize(lines.len() + block.len(), Line::Kept);
            continue;
        }

        let mut kinds = cancel_undone_removals(block, base, new, hunks, dropped);
        take_over_replaced_claims(&mut kinds, editor, &overwritten_claims);
        lines.extend(kinds);
    }
    Weave(lines)
}

/// The block's lines, in which a removed line that has just been written again counts as kept.
fn cancel_undone_removals(
    block: &[NumberedLine],
    base: &Lines,
    new: &Lines,
    hunks: &[Hunk],
    dropped: &mut Vec<NumberedLine>,
) -> Vec<Line> {
    let unchanged = || block.iter().map(|line| line.kind).collect();
    let is_just_written = |line: &NumberedLine| {
        let hunk = hunks.get(hunks.partition_point(|hunk| hunk.new.end <= line.now));
        line.kind.is_added() && hunk.is_some_and(|hunk| hunk.new.contains(&line.now))
    };

    let removed: Vec<&NumberedLine> = block.iter().filter(|line| line.kind.is_removed()).collect();
    if removed.is_empty() || !block.iter().any(is_just_written) {
        return unchanged();
    }

    // Lines from earlier edits are left empty, so that they match nothing.
    let added: Vec<&NumberedLine> = block.iter().filter(|line| line.kind.is_added()).collect();
    let removed_texts: Vec<&[u8]> = removed.iter().map(|line| base[line.base]).collect();
    let added_texts: Vec<&[u8]> = added
        .iter()
        .map(|line| {
            if is_just_written(line) {
                new[line.now]
            } else {
                &[]
            }
        })
        .collect();
    let rewritten_at = map_lines(&removed_texts, &added_texts);
    if rewritten_at.iter().all(Option::is_none) {
        return unchanged();
    }

    let mut kinds = Vec::new();
    let mut next_added = 0;
    for (line, position) in removed.into_iter().zip(rewritten_at) {
        let Some(position) = position else {
            kinds.push(line.kind);
            continue;
        };
        kinds.extend(added[next_added..position].iter().map(|line| line.kind));
        kinds.push(Line::Kept);
        dropped.push(*line);
        next_added = position + 1;
    }
    kinds.extend(added[next_added..].iter().map(|line| line.kind));
    kinds
}

/// Gives a claim's removals in a block to whoever has replaced all that it added there.
fn take_over_replaced_claims(block: &mut [Line], editor: usize, overwritten_claims: &[usize]) {
    let mut takeovers = Vec::new();
    for line in block.iter() {
        if let Line::Over(taker, replaced) = *line {
            takeovers.push((taker, replaced));
        }
    }
    takeovers.dedup();
    if block.contains(&Line::Removed(editor)) {
        takeovers.extend(
            overwritten_claims
                .iter()
                .map(|replaced| (editor, *replaced)),
        );
    }

    for (taker, replaced) in takeovers {
        if block.iter().any(|line| line.added_by() == Some(replaced)) {
            continue;
        }
        for line in block.iter_mut() {
            if *line == Line::Removed(replaced) {
                *line = Line::Removed(taker);
            } else if *line == Line::Over(taker, replaced) {
                *line = Line::Added(taker);
            }
        }
    }
}
