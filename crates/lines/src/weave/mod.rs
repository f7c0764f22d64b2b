//! Authorship by line.
//!
//! A weave lists, in order, the lines of the committed text (`base`) and of the current one
//! (`now`). Each is kept, added or removed, and the last two name a claim by its index.
//!
//! A line that one author added and another replaced is in neither text. An [`Overlap`] keeps it.

mod dependency;
mod edit;
mod history;
mod moves;
mod overlaps;
mod overwrite;
mod rebase;
mod reformat;
mod remainder;
mod simplify;
mod view;

pub use self::dependency::{Dependency, DependencyKind};
pub use self::edit::Editor;
pub use self::history::Overlap;
pub use self::overwrite::Edited;
pub use self::view::{Pick, View, WovenText};

use crate::line::{Line, Stretch};

/// Picks claims by their index.
pub type ClaimFilter<'a> = &'a dyn Fn(usize) -> bool;

/// A file's committed and current lines in one list, each with its claim.
#[derive(Clone, Debug, PartialEq)]
pub struct Weave {
    lines: Vec<Line>,
    /// In the order of their lines.
    overlaps: Vec<Overlap>,
}

/// A line of a weave, with its index in each text. In a text that lacks it, the next line's index.
#[derive(Clone, Copy, Debug)]
pub struct NumberedLine {
    pub kind: Line,
    pub base: usize,
    pub now: usize,
}

impl Weave {
    /// Expands the stored form, in which no stretches means that nothing differs.
    ///
    /// Returns `None` if the stretches do not fit texts of these numbers of lines.
    pub fn from_stretches(
        stretches: &[Stretch],
        overlaps: &[Overlap],
        base_length: usize,
        now_length: usize,
    ) -> Option<Self> {
        let mut weave = if stretches.is_empty() && base_length == now_length {
            Self::unchanged(now_length)
        } else {
            Self::expand(stretches, base_length, now_length)?
        };

        let mut first_free_line = 0;
        for overlap in overlaps {
            let lines = &overlap.now;
            let fits = first_free_line <= lines.start
                && lines.start <= lines.end
                && lines.end <= now_length;
            if !fits || overlap.claims().next().is_none() {
                return None;
            }
            first_free_line = lines.end + 1;
        }
        weave.overlaps = overlaps.to_vec();
        Some(weave)
    }

    fn expand(stretches: &[Stretch], base_length: usize, now_length: usize) -> Option<Self> {
        let mut in_base: usize = 0;
        let mut in_now: usize = 0;
        for &Stretch(count, line) in stretches {
            if !line.is_added() {
                in_base = in_base.checked_add(count)?;
            }
            if !line.is_removed() {
                in_now = in_now.checked_add(count)?;
            }
        }
        if in_base != base_length || in_now != now_length {
            return None;
        }

        let mut lines = Vec::with_capacity(stretches.iter().map(|stretch| stretch.0).sum());
        for &Stretch(count, line) in stretches {
            lines.resize(lines.len() + count, line);
        }
        Some(Self {
            lines,
            overlaps: Vec::new(),
        })
    }

    /// The weave of a text of so many lines that nobody has changed.
    pub fn unchanged(length: usize) -> Self {
        Self {
            lines: vec![Line::Kept; length],
            overlaps: Vec::new(),
        }
    }

    pub fn overlaps(&self) -> &[Overlap] {
        &self.overlaps
    }

    /// Compresses the weave into its stored form.
    pub fn stretches(&self) -> Vec<Stretch> {
        let mut stretches = Vec::new();
        for same in self.lines.chunk_by(|above, below| above == below) {
            stretches.push(Stretch(same.len(), same[0]));
        }

        if let [Stretch(_, Line::Kept)] = stretches[..] {
            stretches.clear();
        }
        stretches
    }

    /// Every line, with its position in both texts.
    pub fn numbered(&self) -> impl Iterator<Item = NumberedLine> {
        number(&self.lines)
    }

    /// Gives each removed line the claim that `pick` returns for its index in the base and its claim.
    pub fn reassign_removals(&mut self, pick: &mut dyn FnMut(usize, usize) -> usize) {
        let numbered: Vec<NumberedLine> = self.numbered().collect();
        for (kind, line) in self.lines.iter_mut().zip(numbered) {
            if let Line::Removed(claim) = kind {
                *claim = pick(line.base, *claim);
            }
        }
    }

    /// Whether each line that `other` has as added is that claim's here too, or else is kept.
    ///
    /// Both weaves must have the same current text.
    pub fn has_added_lines_of(&self, other: &Self) -> bool {
        let mut pairs = self.current().into_iter().zip(other.current());
        pairs.all(|(here, there)| {
            !here.is_added() || !there.is_added() || here.added_by() == there.added_by()
        })
    }

    /// The lines of the current text.
    fn current(&self) -> Vec<Line> {
        let mut current = self.lines.clone();
        current.retain(|line| !line.is_removed());
        current
    }

    /// The weave of the new file that the claim `mover` makes by renaming this one.
    ///
    /// Others' lines stay theirs. A claim that has also removed lines can no longer be separated
    /// from the rename, and neither can one that `is_bound` picks.
    pub fn renamed(&self, mover: usize, is_bound: ClaimFilter) -> Self {
        let mut lines = Vec::new();
        for line in self.current() {
            lines.push(match line.added_by() {
                Some(claim) if claim == mover => Line::Added(mover),
                Some(claim) if is_bound(claim) || self.lines.contains(&Line::Removed(claim)) => {
                    Line::Over(claim, mover)
                }
                Some(claim) => Line::Inside(claim, mover),
                None => Line::Added(mover),
            });
        }

        let mut overlaps = Vec::new();
        if !self.overlaps.is_empty() {
            let claims = self.overlaps.iter().flat_map(Overlap::claims);
            let all_claims = claims
                .chain(lines.iter().filter_map(|line| line.claim()))
                .chain([mover]);
            let mut all_claims: Vec<usize> = all_claims.collect();
            all_claims.dedup();
            overlaps.push(Overlap::without_states(
                0..lines.len(),
                all_claims.into_iter(),
            ));
        }
        Self { lines, overlaps }
    }
}

fn number(lines: &[Line]) -> impl Iterator<Item = NumberedLine> {
    let mut base = 0;
    let mut now = 0;
    lines.iter().map(move |&kind| {
        let line = NumberedLine { kind, base, now };
        if !kind.is_added() {
            base += 1;
        }
        if !kind.is_removed() {
            now += 1;
        }
        line
    })
}

#[cfg(test)]
mod tests;
