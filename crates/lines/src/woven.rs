//! Taking some authors' changes out of a weave.

use std::collections::HashSet;

use crate::diff::map_lines;
use crate::line::Line;
use crate::merge::{MergeConflict, Neighbours, merge};
use crate::text::{push_line, split_lines};
use crate::weave::{NumberedLine, Weave};

/// Picks claims by their index.
pub type ClaimFilter<'a> = &'a dyn Fn(usize) -> bool;

/// A weave with the two texts that it describes.
#[derive(Clone, Copy)]
pub struct WovenText<'a> {
    /// The committed text.
    pub base: &'a [u8],
    /// The current text.
    pub now: &'a [u8],
    pub weave: &'a Weave,
}

/// A claim whose lines cannot be separated from the picked ones.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Dependency {
    pub claim: usize,
    pub kind: DependencyKind,
}

/// How two claims are tied together.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum DependencyKind {
    /// The picked lines lie inside the other claim's, which can be committed first.
    OneWay,
    /// One has rewritten part of the other, so they can only be committed together.
    Mutual,
}

impl WovenText<'_> {
    /// The committed text with only the picked claims' changes.
    pub fn with_only(&self, picked: ClaimFilter) -> Vec<u8> {
        self.with_changes(|line| line.kind.claim().is_some_and(picked))
    }

    /// Makes the picked claims' changes in `target`, which may have some of the changes already.
    pub fn apply_onto(&self, picked: ClaimFilter, target: &[u8]) -> Result<Vec<u8>, MergeConflict> {
        let target_lines = split_lines(target);
        let base_in_target = map_lines(&split_lines(self.base), &target_lines);
        let now_in_target = map_lines(&split_lines(self.now), &target_lines);
        let is_picked = |line: &NumberedLine| line.kind.claim().is_some_and(picked);
        let is_applied = |line: &NumberedLine| {
            if line.kind.is_removed() {
                base_in_target[line.base].is_none()
            } else {
                now_in_target[line.now].is_some()
            }
        };

        // If the target lacks both a replaced line and its replacement, somebody has replaced it
        // differently. Keeping that line in the ancestor makes the merge report a conflict.
        let mut replaced_differently = HashSet::new();
        let lines: Vec<NumberedLine> = self.weave.numbered().collect();
        for block in lines.chunk_by(|above, below| above.kind.claim() == below.kind.claim()) {
            let adds_lines = block.iter().any(|line| line.kind.is_added());
            let target_has_some = block
                .iter()
                .any(|line| line.kind.is_added() && is_applied(line));
            if is_picked(&block[0]) && adds_lines && !target_has_some {
                let removed = block.iter().filter(|line| line.kind.is_removed());
                replaced_differently.extend(removed.map(|line| line.base));
            }
        }

        let ancestor = self.with_changes(|line| {
            is_applied(line)
                && !(line.kind.is_removed() && replaced_differently.contains(&line.base))
        });
        let wanted = self.with_changes(|line| is_picked(line) || is_applied(line));
        merge(&ancestor, target, &wanted, Neighbours::Merge)
    }

    /// Finds a claim that the picked ones cannot be committed without. A mutual one comes first.
    pub fn dependency(&self, picked: ClaimFilter) -> Option<Dependency> {
        let mut one_way = None;
        for line in self.weave.numbered() {
            match line.kind {
                Line::Over(editor, other) if picked(editor) != picked(other) => {
                    let claim = if picked(editor) { other } else { editor };
                    return Some(Dependency {
                        claim,
                        kind: DependencyKind::Mutual,
                    });
                }
                Line::Inside(editor, other)
                    if one_way.is_none() && picked(editor) && !picked(other) =>
                {
                    one_way = Some(Dependency {
                        claim: other,
                        kind: DependencyKind::OneWay,
                    });
                }
                _ => {}
            }
        }
        one_way
    }

    /// The committed text with those additions and removals that `is_wanted` picks.
    fn with_changes(&self, is_wanted: impl Fn(&NumberedLine) -> bool) -> Vec<u8> {
        let base = split_lines(self.base);
        let now = split_lines(self.now);

        let mut text = Vec::new();
        for line in self.weave.numbered() {
            if line.kind == Line::Kept || (line.kind.is_removed() && !is_wanted(&line)) {
                push_line(&mut text, base[line.base]);
            } else if line.kind.is_added() && is_wanted(&line) {
                push_line(&mut text, now[line.now]);
            }
        }
        text
    }
}
