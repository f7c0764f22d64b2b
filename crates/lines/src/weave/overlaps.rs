//! Keeps a weave's overlaps in step with its lines.

use std::ops::Range;

use super::history::History;
use super::{NumberedLine, Weave};
use crate::line::Line;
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

/// A part of a weave.
pub(super) enum Piece {
    Line(NumberedLine),
    /// An overlap, with its lines in the current text.
    Overlap(Range<usize>, History),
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

    /// Makes one history of some current lines: first each claim's plain lines, then each overlap.
    pub(super) fn history(&self, now: &Range<usize>) -> History {
        let pieces = self.pieces(now);
        let mut plain_claims = Vec::new();
        for piece in &pieces {
            if let Piece::Line(line) = piece {
                plain_claims.extend(line.kind.claim());
            }
        }
        plain_claims.sort_unstable();
        plain_claims.dedup();

        let mut history = History::new(self.base_text(now));
        let mut steps_taken = vec![0; pieces.len()];
        for (index, claim) in plain_claims.iter().enumerate() {
            history.push(
                *claim,
                self.state(&pieces, &plain_claims[..=index], &steps_taken),
            );
        }

        for (index, piece) in pieces.iter().enumerate() {
            let Piece::Overlap(_, inner) = piece else {
                continue;
            };
            history.has_states &= inner.has_states;
            for step in &inner.steps {
                steps_taken[index] += 1;
                history.push(step.claim, self.state(&pieces, &plain_claims, &steps_taken));
            }
        }
        history
    }

    /// The pieces' text with the plain lines of `claims`, and so many steps of each overlap.
    fn state(&self, pieces: &[Piece], claims: &[usize], steps_taken: &[usize]) -> Vec<u8> {
        let mut text = Vec::new();
        for (piece, steps) in pieces.iter().zip(steps_taken) {
            match piece {
                Piece::Line(line) if line.kind.is_visible(|claim| claims.contains(&claim)) => {
                    push_line(&mut text, self.text_of(line));
                }
                Piece::Line(_) => {}
                Piece::Overlap(_, history) => push_line(&mut text, history.state(*steps)),
            }
        }
        text
    }
}

/// Widens each range to the nearest anchors, and joins those that then meet.
pub(super) fn widen_to_anchors(
    mut ranges: Vec<Range<usize>>,
    anchors: &[bool],
) -> Vec<Range<usize>> {
    ranges.sort_by_key(|range| range.start);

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
