//! Authorship by line, as pure functions.
//!
//! A weave lists, in order, the lines of the committed text (`base`) and of the current one
//! (`now`). Each is kept, added or removed, and the last two name a claim by its index.

mod carry;
mod edit;

use maestro_core::{Line, Stretch};

use crate::diff::{self, Hunk, Lines};

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Weave(Vec<Line>);

/// A line of the weave, with its number from 0 in each text; where it is absent, the next line's.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Placed {
    pub(crate) line: Line,
    pub(crate) base: usize,
    pub(crate) now: usize,
}

pub(crate) fn adder(line: Line) -> Option<usize> {
    match line {
        Line::Added(claim) | Line::Inside(claim, _) | Line::Over(claim, _) => Some(claim),
        Line::Kept | Line::Removed(_) => None,
    }
}

pub(crate) fn remover(line: Line) -> Option<usize> {
    if let Line::Removed(claim) = line {
        Some(claim)
    } else {
        None
    }
}

pub(crate) fn owner(line: Line) -> Option<usize> {
    adder(line).or(remover(line))
}

impl Weave {
    /// `None` if the stretches do not fit texts of these lengths. No stretches means that nothing differs.
    pub(crate) fn from_stretches(stretches: &[Stretch], base: usize, now: usize) -> Option<Self> {
        if stretches.is_empty() {
            return (base == now).then(|| Self::unchanged(now));
        }
        let count = |absent: fn(Line) -> Option<usize>| {
            stretches
                .iter()
                .filter(|stretch| absent(stretch.1).is_none())
                .try_fold(0usize, |sum, stretch| sum.checked_add(stretch.0))
        };
        (count(adder)? == base && count(remover)? == now).then(|| {
            let mut lines = Vec::with_capacity(stretches.iter().map(|stretch| stretch.0).sum());
            stretches
                .iter()
                .for_each(|stretch| lines.resize(lines.len() + stretch.0, stretch.1));
            Self(lines)
        })
    }

    fn unchanged(length: usize) -> Self {
        Self(vec![Line::Kept; length])
    }

    pub(crate) fn stretches(&self) -> Vec<Stretch> {
        let stretches: Vec<Stretch> = self
            .0
            .chunk_by(|a, b| a == b)
            .map(|same| Stretch(same.len(), same[0]))
            .collect();
        if matches!(stretches[..], [Stretch(_, Line::Kept)]) {
            Vec::new()
        } else {
            stretches
        }
    }

    pub(crate) fn placed(&self) -> impl Iterator<Item = Placed> {
        self.0.iter().scan((0, 0), |(base, now), &line| {
            let placed = Placed {
                line,
                base: *base,
                now: *now,
            };
            *base += usize::from(adder(line).is_none());
            *now += usize::from(remover(line).is_none());
            Some(placed)
        })
    }

    /// The lines of the current text.
    pub(crate) fn current(&self) -> Vec<Line> {
        let mut current = self.0.clone();
        current.retain(|line| remover(*line).is_none());
        current
    }

    /// The same text as a new file that claim `mover` has made by moving this one. Others' lines stay
    /// theirs; if they have removed any, their work can no longer be told from the move.
    pub(crate) fn moved(&self, mover: usize) -> Self {
        let has_removed = |claim: usize| self.0.contains(&Line::Removed(claim));
        let line = |line: Line| match adder(line).filter(|claim| *claim != mover) {
            Some(claim) if has_removed(claim) => Line::Over(claim, mover),
            Some(claim) => Line::Inside(claim, mover),
            None => Line::Added(mover),
        };
        Self(self.current().into_iter().map(line).collect())
    }

    /// What is left once the claims that `done` picks have been committed.
    pub(crate) fn without(&self, done: &dyn Fn(usize) -> bool) -> Self {
        let left = |line: &Line| match *line {
            Line::Removed(claim) if done(claim) => None,
            line if adder(line).is_some_and(done) => Some(Line::Kept),
            line => Some(line),
        };
        Self(self.0.iter().filter_map(left).collect())
    }

    /// The same work, measured from another base. What no claim accounts for goes to `outside`.
    pub(crate) fn rebase(
        &self,
        old_base: &Lines,
        new_base: &Lines,
        now: &Lines,
        outside: usize,
    ) -> Self {
        let current = self.current();
        let old_removers: Vec<_> = self
            .0
            .iter()
            .filter(|line| adder(**line).is_none())
            .map(|line| remover(*line))
            .collect();
        let removers: Vec<_> = diff::survivors(new_base, old_base)
            .into_iter()
            .map(|at| old_removers[at?])
            .collect();
        let unaccounted = |hunk: &Hunk| {
            let added = current[hunk.new.clone()]
                .iter()
                .filter(|line| **line == Line::Kept);
            added.count()
                + removers[hunk.old.clone()]
                    .iter()
                    .filter(|claim| claim.is_none())
                    .count()
        };
        let (mut lines, mut done) = (Vec::new(), 0);
        for hunk in diff::cheapest_hunks(new_base, now, unaccounted) {
            lines.extend((done..hunk.new.start).map(|_| Line::Kept));
            let added = &current[hunk.new.clone()];
            let replacer = added
                .iter()
                .all(|line| *line != Line::Kept)
                .then(|| adder(*added.first()?))
                .flatten();
            lines.extend(
                removers[hunk.old]
                    .iter()
                    .map(|claim| Line::Removed(claim.or(replacer).unwrap_or(outside))),
            );
            lines.extend(added.iter().map(|&line| {
                if line == Line::Kept {
                    Line::Added(outside)
                } else {
                    line
                }
            }));
            done = hunk.new.end;
        }
        lines.extend((done..now.len()).map(|_| Line::Kept));
        Self(lines)
    }
}

#[cfg(test)]
mod tests;
