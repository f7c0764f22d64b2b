//! Taking some claims' changes out of a weave.

use std::collections::HashSet;

use super::dependency::{self, Dependency};
use super::history::History;
use super::overlaps::{Layout, Piece};
use super::{ClaimFilter, NumberedLine, Weave};
use crate::diff::map_lines;
use crate::line::Line;
use crate::merge::{MergeConflict, Neighbours, merge};
use crate::text::{push_line, split_lines};

/// A weave with the two texts that it describes.
#[derive(Clone, Copy)]
pub struct WovenText<'a> {
    /// The committed text.
    pub base: &'a [u8],
    /// The current text.
    pub now: &'a [u8],
    pub weave: &'a Weave,
}

/// Which claims a view has.
#[derive(Clone, Copy)]
pub struct Pick<'a> {
    pub is_picked: ClaimFilter<'a>,
    /// No agent is sure to commit this claim, so a picked one may take the place of its words.
    pub may_supersede: ClaimFilter<'a>,
}

impl<'a> Pick<'a> {
    /// Picks claims that wait for all others.
    pub fn only(is_picked: ClaimFilter<'a>) -> Self {
        Self {
            is_picked,
            may_supersede: &|_| false,
        }
    }
}

/// The committed text with only some claims' changes.
pub struct View {
    pub text: Vec<u8>,
    /// A claim that the picked ones need. The text may then be senseless, or have its words.
    pub dependency: Option<Dependency>,
    /// The weave that is left once the text has been committed.
    pub rest: Weave,
}

impl WovenText<'_> {
    /// Returns the committed text with only the picked claims' changes.
    pub fn view(&self, pick: Pick) -> View {
        let base = split_lines(self.base);
        let now = split_lines(self.now);
        let layout = Layout::new(self.weave, &base, &now);
        let mut view = View {
            text: Vec::new(),
            dependency: dependency::of_lines(&layout, pick.is_picked),
            rest: Weave::unchanged(0),
        };

        for piece in layout.pieces(&(0..now.len())) {
            match piece {
                Piece::Line(line) => view.add_line(line.kind, layout.text_of(&line), pick),
                Piece::Overlap(range, history) => {
                    view.add_overlap(&history, range.start, pick);
                    view.dependency = view
                        .dependency
                        .or_else(|| dependency::of_moved_lines(&layout, &history, pick.is_picked));
                }
            }
        }
        view
    }

    /// Lists the texts that the file can be taken to have gone through, each with the claim whose
    /// changes it adds. The last one is the current text.
    pub fn steps(&self) -> Vec<(usize, Vec<u8>)> {
        let base = split_lines(self.base);
        let now = split_lines(self.now);
        let history = Layout::new(self.weave, &base, &now).history(&(0..now.len()));
        history
            .steps
            .into_iter()
            .map(|step| (step.claim, step.text))
            .collect()
    }

    /// Makes the picked claims' changes in `target`, which may have some of the changes already.
    pub fn apply_onto(&self, picked: ClaimFilter, target: &[u8]) -> Result<Vec<u8>, MergeConflict> {
        let view = self.view(Pick::only(picked));
        let is_separable = view.dependency.is_none();
        if is_separable && target == self.base {
            return Ok(view.text);
        }

        if self.weave.overlaps.is_empty() {
            let applied = self.apply_lines_onto(picked, target);

            // Among repeated lines, a diff may pair others than the weave does, and so see a
            // conflict.
            if applied.is_err()
                && is_separable
                && let Ok(merged) = merge(self.base, target, &view.text, Neighbours::Merge)
            {
                return Ok(merged);
            }
            return applied;
        }

        // The target has all the others' changes, or else none that matter.
        let others = self.view(Pick::only(&|claim| !picked(claim)));
        if others.dependency.is_none()
            && let Ok(merged) = merge(&others.text, target, self.now, Neighbours::Merge)
        {
            return Ok(merged);
        }
        merge(self.base, target, &view.text, Neighbours::Merge)
    }

    fn apply_lines_onto(
        &self,
        picked: ClaimFilter,
        target: &[u8],
    ) -> Result<Vec<u8>, MergeConflict> {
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

    /// The committed text with those additions and removals that `is_wanted` picks.
    fn with_changes(&self, is_wanted: impl Fn(&NumberedLine) -> bool) -> Vec<u8> {
        let base = split_lines(self.base);
        let now = split_lines(self.now);

        let mut text = Vec::new();
        for line in self.weave.numbered() {
            if !line.kind.is_visible(|_| is_wanted(&line)) {
                continue;
            }
            let bytes = if line.kind.is_added() {
                now[line.now]
            } else {
                base[line.base]
            };
            push_line(&mut text, bytes);
        }
        text
    }
}

impl View {
    fn add_line(&mut self, kind: Line, text: &[u8], pick: Pick) {
        if kind.is_visible(pick.is_picked) {
            push_line(&mut self.text, text);
        }

        if !kind.claim().is_some_and(pick.is_picked) {
            self.rest.lines.push(kind);
        } else if kind.is_added() {
            self.rest.lines.push(Line::Kept);
        }
    }

    fn add_overlap(&mut self, history: &History, start: usize, pick: Pick) {
        let is_wanted = |index: usize| (pick.is_picked)(history.steps[index].claim);

        let text = match history.replay(is_wanted, pick.may_supersede) {
            Ok(text) => text,
            Err(claim) => {
                let is_theirs = |index: usize| history.steps[index].claim == claim;
                let dependency = match history.replay(is_theirs, pick.may_supersede) {
                    Err(needed) if (pick.is_picked)(needed) => Dependency::mutual(claim),
                    _ => Dependency::one_way(claim),
                };
                self.dependency.get_or_insert(dependency);

                let last_wanted = (0..history.steps.len()).rfind(|index| is_wanted(*index));
                history
                    .state(last_wanted.map_or(0, |index| index + 1))
                    .to_vec()
            }
        };

        push_line(&mut self.text, &text);
        self.rest
            .append(history.after_commit(pick.is_picked, text).to_weave(), start);
    }
}
