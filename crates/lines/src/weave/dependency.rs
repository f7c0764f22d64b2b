//! Finds the lines that make no sense without another claim's.

use super::ClaimFilter;
use super::overlaps::Layout;
use crate::line::Line;
use crate::nesting::{indentation, parents};

/// A claim whose lines cannot be separated from the picked ones.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Dependency {
    pub claim: usize,
    pub kind: DependencyKind,
}

/// How two claims are tied together.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum DependencyKind {
    /// The picked lines need the other claim's, which may be committed first.
    OneWay,
    /// They can only be committed together.
    Mutual,
}

impl Dependency {
    pub fn one_way(claim: usize) -> Self {
        Self {
            claim,
            kind: DependencyKind::OneWay,
        }
    }

    pub(super) fn mutual(claim: usize) -> Self {
        Self {
            claim,
            kind: DependencyKind::Mutual,
        }
    }
}

/// Finds a claim that the picked lines lie in, or are tied to. A mutual one comes first.
pub(super) fn of_lines(layout: &Layout, picked: ClaimFilter) -> Option<Dependency> {
    let mut one_way = None;
    for line in &layout.numbered {
        match line.kind {
            Line::Over(editor, other) if picked(editor) != picked(other) => {
                return Some(Dependency::mutual(if picked(editor) {
                    other
                } else {
                    editor
                }));
            }
            Line::Inside(editor, other) if picked(editor) && !picked(other) => {
                one_way.get_or_insert(other);
            }
            _ => {}
        }
    }

    let claim = one_way.or_else(|| find_missing_block(layout, picked))?;
    Some(Dependency::one_way(claim))
}

/// Finds a claim that has opened a new block with a picked line in it.
fn find_missing_block(layout: &Layout, picked: ClaimFilter) -> Option<usize> {
    let author_of = |line: usize| layout.numbered[layout.positions[line]].kind.added_by();
    let overlap_of = |line: usize| {
        layout
            .weave
            .overlaps
            .iter()
            .position(|overlap| overlap.now.contains(&line))
    };

    for (line, parent) in parents(layout.now).into_iter().enumerate() {
        let Some(parent) = parent else { continue };
        let Some(other) = author_of(parent) else {
            continue;
        };
        if picked(other) || !author_of(line).is_some_and(picked) {
            continue;
        }

        // Within one overlap, its history decides.
        let is_same_overlap = overlap_of(line).is_some() && overlap_of(line) == overlap_of(parent);
        if !is_same_overlap && !replaces_committed_line(layout, parent) {
            return Some(other);
        }
    }
    None
}

/// Whether an added line stands in the place of a committed one, as a changed signature does.
fn replaces_committed_line(layout: &Layout, line: usize) -> bool {
    let position = layout.positions[line];
    let is_kept = |other: &usize| layout.numbered[*other].kind == Line::Kept;
    let start = (0..position).rfind(is_kept).map_or(0, |above| above + 1);
    let end = (position..layout.numbered.len())
        .find(is_kept)
        .unwrap_or(layout.numbered.len());

    // Of the changed lines at its depth, as many must have gone as have come, unless it is the last
    // one and a committed line of its block follows.
    let depth = indentation(layout.now[line]);
    let mut removed = 0;
    let mut added = 0;
    for other in &layout.numbered[start..end] {
        if indentation(layout.text_of(other)) == depth {
            removed += usize::from(other.kind.is_removed());
            added += usize::from(other.kind.is_added());
        }
    }
    removed > 0 && (removed == added || has_committed_child(layout, line))
}

fn has_committed_child(layout: &Layout, line: usize) -> bool {
    let depth = indentation(layout.now[line]);
    for below in line + 1..layout.now.len() {
        let below_depth = indentation(layout.now[below]);
        if below_depth.is_none() {
            continue;
        }
        if below_depth <= depth {
            return false;
        }
        if layout.numbered[layout.positions[below]].kind == Line::Kept {
            return true;
        }
    }
    false
}
