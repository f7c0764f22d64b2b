//! Authorship by line.
//!
//! A weave lists, in order, the lines of the committed text (`base`) and of the current one
//! (`now`). Each is kept, added or removed, and the last two name a claim by its index.

mod carry;
mod edit;
mod simplify;

pub use self::edit::Edited;
use crate::diff::{Hunk, diff_with_cost, map_lines};
use crate::line::{Line, Stretch};
use crate::text::Lines;

/// A file's committed and current lines in one list, each with its claim.
#[derive(Clone, Debug, PartialEq)]
pub struct Weave(Vec<Line>);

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
        base_length: usize,
        now_length: usize,
    ) -> Option<Self> {
        if stretches.is_empty() && base_length == now_length {
            return Some(Self::unchanged(now_length));
        }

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
        Some(Self(lines))
    }

    fn unchanged(length: usize) -> Self {
        Self(vec![Line::Kept; length])
    }

    /// Compresses the weave into its stored form.
    pub fn stretches(&self) -> Vec<Stretch> {
        let mut stretches = Vec::new();
        for same in self.0.chunk_by(|above, below| above == below) {
            stretches.push(Stretch(same.len(), same[0]));
        }

        if let [Stretch(_, Line::Kept)] = stretches[..] {
            stretches.clear();
        }
        stretches
    }

    /// Every line, with its position in both texts.
    pub fn numbered(&self) -> impl Iterator<Item = NumberedLine> {
        let mut base = 0;
        let mut now = 0;
        self.0.iter().map(move |&kind| {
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

    /// The lines of the current text.
    fn current(&self) -> Vec<Line> {
        let mut current = self.0.clone();
        current.retain(|line| !line.is_removed());
        current
    }

    /// The weave of the new file that the claim `mover` makes by renaming this one.
    ///
    /// Others' lines stay theirs. A claim that has also removed lines can no longer be separated
    /// from the rename.
    pub fn renamed(&self, mover: usize) -> Self {
        let mut lines = Vec::new();
        for line in self.current() {
            lines.push(match line.added_by() {
                Some(claim) if claim == mover => Line::Added(mover),
                Some(claim) if self.0.contains(&Line::Removed(claim)) => Line::Over(claim, mover),
                Some(claim) => Line::Inside(claim, mover),
                None => Line::Added(mover),
            });
        }
        Self(lines)
    }

    /// The weave that is left once the claims that `is_committed` picks have been committed.
    pub fn after_commit(&self, is_committed: &dyn Fn(usize) -> bool) -> Self {
        let mut lines = Vec::new();
        for &line in &self.0 {
            if !line.claim().is_some_and(is_committed) {
                lines.push(line);
            } else if line.is_added() {
                lines.push(Line::Kept);
            }
        }
        Self(lines)
    }

    /// Measures the same work from another base. Changes that no claim accounts for go to
    /// `outside`.
    pub fn rebase(&self, old_base: &Lines, new_base: &Lines, now: &Lines, outside: usize) -> Self {
        let current = self.current();
        let removers = self.removers_in(old_base, new_base);
        let unaccounted_lines = |hunk: &Hunk| {
            let added = current[hunk.new.clone()]
                .iter()
                .filter(|line| **line == Line::Kept);
            let removed = removers[hunk.old.clone()]
                .iter()
                .filter(|claim| claim.is_none());
            added.count() + removed.count()
        };

        let mut lines = Vec::new();
        let mut next = 0;
        for hunk in diff_with_cost(new_base, now, unaccounted_lines) {
            lines.resize(lines.len() + hunk.new.start - next, Line::Kept);

            // Whoever wrote the replacement also removed what it replaces.
            let added = &current[hunk.new.clone()];
            let replacer = match added.first() {
                Some(first) if !added.contains(&Line::Kept) => first.added_by(),
                _ => None,
            };
            for remover in &removers[hunk.old] {
                lines.push(Line::Removed(remover.or(replacer).unwrap_or(outside)));
            }

            for &line in added {
                lines.push(if line == Line::Kept {
                    Line::Added(outside)
                } else {
                    line
                });
            }
            next = hunk.new.end;
        }
        lines.resize(lines.len() + now.len() - next, Line::Kept);
        Self(lines)
    }

    /// For each line of `new_base`, the claim that has removed the same line from `old_base`.
    fn removers_in(&self, old_base: &Lines, new_base: &Lines) -> Vec<Option<usize>> {
        let mut base_lines = self.0.clone();
        base_lines.retain(|line| !line.is_added());

        map_lines(new_base, old_base)
            .into_iter()
            .map(|position| base_lines[position?].removed_by())
            .collect()
    }
}

#[cfg(test)]
mod tests;
