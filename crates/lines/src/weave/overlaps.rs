//! Keeps a weave's overlaps in step with its lines.

use std::ops::Range;

use super::history::History;
use super::{NumberedLine, Weave};
use crate::line::Line;
use crate::nesting::{indentation, parents};
use crate::text::{Lines, push_line};

/// A weave with its two texts, prepared for looking at a part of it.
pub(super) struct Layout<'a> {
    pub(super) weave: &'a Weave,
    pub(super) base: &'a Lines<'a>,
    pub(super) now: &'a Lines<'a>,
    pub(super) numbered: Vec<NumberedLine>,
    /// For each current line, its index in `numbered`.
    pub(super) positions: Vec<usize>,
}

impl Layout<'_> {
    /// The claim that added a current line.
    pub(super) fn author_of(&self, line: usize) -> Option<usize> {
        self.numbered[self.positions[line]].kind.added_by()
    }
}

/// A part of a weave.
pub(super) enum Piece {
    Line(NumberedLine),
    /// An overlap, with its lines in the current text.
    Overlap(Range<usize>, History),
}

/// The order of plain lines in a history. A block comes before the lines that others put in it.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Rank {
    /// How many new blocks of other claims the line lies in.
    depth: usize,
    claim: usize,
}

impl<'a> Layout<'a> {
    pub(super) fn new(weave: &'a Weave, base: &'a Lines<'a>, now: &'a Lines<'a>) -> Self {
        let numbered: Vec<NumberedLine> = weave.numbered().collect();
        let mut positions = Vec::with_capacity(now.len());
        for (position, line) in numbered.iter().enumerate() {
            if !line.kind.is_removed() {
                positions.push(position);
            }
        }
        Self {
            weave,
            base,
            now,
            numbered,
            positions,
        }
    }

    pub(super) fn text_of(&self, line: &NumberedLine) -> &'a [u8] {
        if line.kind.is_removed() {
            self.base[line.base]
        } else {
            self.now[line.now]
        }
    }

    /// The indexes in the weave of some current lines, with the removed lines at both ends.
    pub(super) fn span(&self, now: &Range<usize>) -> Range<usize> {
        let start = match now.start.checked_sub(1) {
            Some(above) => self.positions[above] + 1,
            None => 0,
        };
        let end = self.positions.get(now.end).copied();
        start..end.unwrap_or(self.numbered.len())
    }

    /// The committed text in the place of some current lines.
    pub(super) fn base_text(&self, now: &Range<usize>) -> Vec<u8> {
        let mut text = Vec::new();
        for line in &self.numbered[self.span(now)] {
            if !line.kind.is_added() {
                text.extend(self.base[line.base]);
            }
        }
        text
    }

    /// For each current line, whether it is kept and in no overlap. An overlap can end there.
    pub(super) fn anchors(&self) -> Vec<bool> {
        let mut anchors = Vec::new();
        for &position in &self.positions {
            anchors.push(self.numbered[position].kind == Line::Kept);
        }
        for overlap in &self.weave.overlaps {
            anchors[overlap.now.clone()].fill(false);
        }
        anchors
    }

    /// Lists the lines and the overlaps among some current lines, which end at anchors.
    pub(super) fn pieces(&self, now: &Range<usize>) -> Vec<Piece> {
        let span = self.span(now);
        let plain = |range: Range<usize>| self.numbered[range].iter().copied().map(Piece::Line);

        let mut pieces = Vec::new();
        let mut next = span.start;
        for overlap in &self.weave.overlaps {
            if overlap.now.start < now.start || overlap.now.end > now.end {
                continue;
            }

            let inner = self.span(&overlap.now);
            let current = self.now[overlap.now.clone()].concat();
            let history = overlap.history(self.base_text(&overlap.now), current);
            pieces.extend(plain(next..inner.start));
            pieces.push(Piece::Overlap(overlap.now.clone(), history));
            next = inner.end;
        }
        pieces.extend(plain(next..span.end));
        pieces
    }

    /// Makes one history of some current lines: first the plain lines, then each overlap.
    pub(super) fn history(&self, now: &Range<usize>) -> History {
        let pieces = self.pieces(now);
        let ranks = self.rank_plain_lines(&pieces, now);
        let mut plain_steps: Vec<Rank> = ranks.iter().flatten().copied().collect();
        plain_steps.sort_unstable();
        plain_steps.dedup();

        let mut history = History::new(self.base_text(now));
        let mut steps_taken = vec![0; pieces.len()];
        for step in plain_steps {
            let is_made = |piece: usize| ranks[piece] <= Some(step);
            history.push(step.claim, self.state(&pieces, is_made, &steps_taken));
        }

        for (index, piece) in pieces.iter().enumerate() {
            let Piece::Overlap(_, inner) = piece else {
                continue;
            };
            history.has_states &= inner.has_states;
            for step in &inner.steps {
                steps_taken[index] += 1;
                history.push(step.claim, self.state(&pieces, |_| true, &steps_taken));
            }
        }
        history
    }

    /// Finds the step in which each piece that is a changed line is made.
    fn rank_plain_lines(&self, pieces: &[Piece], now: &Range<usize>) -> Vec<Option<Rank>> {
        let author_of = |line: usize| {
            self.numbered[self.positions[now.start + line]]
                .kind
                .added_by()
        };
        let mut depths = Vec::new();
        for (line, parent) in parents(&self.now[now.clone()]).into_iter().enumerate() {
            let Some(parent) = parent else {
                depths.push(0);
                continue;
            };
            let is_in_anothers_block = author_of(parent).is_some()
                && author_of(parent) != author_of(line)
                && !replaces_committed_line(self, now.start + parent);
            depths.push(depths[parent] + usize::from(is_in_anothers_block));
        }

        let mut ranks = Vec::new();
        for piece in pieces {
            let Piece::Line(line) = piece else {
                ranks.push(None);
                continue;
            };
            let depth = if line.kind.is_added() {
                depths[line.now - now.start]
            } else {
                0
            };
            ranks.push(line.kind.claim().map(|claim| Rank { depth, claim }));
        }
        ranks
    }

    /// The pieces' text with the plain changes that `is_made` picks by their index, and so many
    /// steps of each overlap.
    fn state(
        &self,
        pieces: &[Piece],
        is_made: impl Fn(usize) -> bool,
        steps_taken: &[usize],
    ) -> Vec<u8> {
        let mut text = Vec::new();
        for (index, (piece, steps)) in pieces.iter().zip(steps_taken).enumerate() {
            match piece {
                Piece::Line(line) if line.kind.is_visible(|_| is_made(index)) => {
                    push_line(&mut text, self.text_of(line));
                }
                Piece::Line(_) => {}
                Piece::Overlap(_, history) => push_line(&mut text, history.state(*steps)),
            }
        }
        text
    }
}

/// Whether an added line stands in the place of a committed one, as a changed signature does.
pub(super) fn replaces_committed_line(layout: &Layout, line: usize) -> bool {
    let position = layout.positions[line];
    let is_kept = |other: &usize| layout.numbered[*other].kind == Line::Kept;
    let start = (0..position).rfind(is_kept).map_or(0, |above| above + 1);
    let end = (position..layout.numbered.len())
        .find(is_kept)
        .unwrap_or(layout.numbered.len());

    // Of the changed lines at its depth, as many must have gone as have come. Otherwise, as when a
    // new function stands above a changed signature, its block must have a committed line.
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

/// Widens each range to the nearest anchors, and joins those that then meet.
pub(super) fn widen_to_anchors(
    mut ranges: Vec<Range<usize>>,
    anchors: &[bool],
) -> Vec<Range<usize>> {
    ranges.sort_by_cached_key(|range| range.start);

    let mut widened: Vec<Range<usize>> = Vec::new();
    for range in ranges {
        if widened.last().is_some_and(|last| range.end <= last.end) {
            continue;
        }

        let above = anchors[..range.start]
            .iter()
            .rposition(|is_anchor| *is_anchor);
        let below = anchors[range.end..].iter().position(|is_anchor| *is_anchor);
        let start = above.map_or(0, |above| above + 1);
        let end = below.map_or(anchors.len(), |below| range.end + below);
        match widened.last_mut() {
            Some(last) if start <= last.end => last.end = end,
            _ => widened.push(start..end),
        }
    }
    widened
}

impl Weave {
    /// Appends another weave, whose first current line is number `start` of this one's.
    pub(super) fn append(&mut self, part: Self, start: usize) {
        self.lines.extend(part.lines);
        for mut overlap in part.overlaps {
            overlap.now = overlap.now.start + start..overlap.now.end + start;
            self.overlaps.push(overlap);
        }
    }

    /// Returns the weave of `layout`, which has no overlaps, with other parts in place of some
    /// current lines.
    pub(super) fn with_parts(layout: &Layout, parts: Vec<(Range<usize>, Self)>) -> Self {
        let lines = &layout.weave.lines;

        let mut weave = Self::unchanged(0);
        let mut next = 0;
        for (now, part) in parts {
            let span = layout.span(&now);
            weave.lines.extend(&lines[next..span.start]);
            weave.append(part, now.start);
            next = span.end;
        }
        weave.lines.extend(&lines[next..]);
        weave
    }
}
