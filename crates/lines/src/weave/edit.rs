//! Applying one edit to a weave.

use maestro_core::Line;

use super::carry::{Carried, Fate};
use super::{Placed, Weave, adder, owner, remover};
use crate::diff::{self, Hunk, Lines};

#[derive(Debug)]
pub(crate) struct Edited {
    pub(crate) weave: Weave,
    /// Claimed lines that the edit removes or rewrites, and claimed removals that it undoes.
    pub(crate) dropped: Vec<Placed>,
    /// Claimed lines whose words survive in another layout.
    pub(crate) reformatted: Vec<Placed>,
    /// The numbers, from 1, of the new text's changed lines.
    pub(crate) changed: Vec<usize>,
}

impl Weave {
    /// The weave after claim `by` has turned `old` into `new`.
    pub(crate) fn edit(&self, base: &Lines, old: &Lines, new: &Lines, by: usize) -> Edited {
        let current = self.current();
        let foreign = |line: &Line| adder(*line).filter(|claim| *claim != by);
        let around = |hunk: &Hunk| {
            let above = foreign(&current[hunk.old.start.checked_sub(1)?])?;
            (foreign(current.get(hunk.old.end)?)? == above).then_some(above)
        };
        let intrusion = |hunk: &Hunk| {
            let lines = &current[hunk.old.clone()];
            let kept = lines.iter().filter(|line| **line == Line::Kept).count();
            2 * (lines.iter().filter_map(foreign).count() + usize::from(around(hunk).is_some()))
                + kept
        };
        let hunks = diff::cheapest_hunks(old, new, intrusion);
        let changed = hunks
            .iter()
            .flat_map(|hunk| hunk.new.start + 1..=hunk.new.end.max(hunk.new.start + 1))
            .collect();
        if new == base {
            let dropped = self
                .placed()
                .filter(|placed| placed.line != Line::Kept)
                .collect();
            return Edited {
                weave: Self::unchanged(new.len()),
                dropped,
                reformatted: Vec::new(),
                changed,
            };
        }

        let carried = Carried::find(&current, old, new, &hunks);
        let inherited = |to: usize| {
            Some(current[*carried.origins.get(&to)?]).filter(|line| *line != Line::Kept)
        };
        let mut edited = Edited {
            weave: Self(Vec::new()),
            dropped: Vec::new(),
            reformatted: Vec::new(),
            changed,
        };
        let mut rest = self.placed().peekable();
        let mut lines = Vec::with_capacity(self.0.len() + 8);
        for hunk in &hunks {
            let mut fresh = around(hunk).map_or(Line::Added(by), |other| Line::Inside(by, other));
            while let Some(placed) = rest
                .next_if(|next| next.now < hunk.old.end + usize::from(remover(next.line).is_some()))
            {
                match (placed.line, carried.fates.get(&placed.now)) {
                    (line, _) if placed.now < hunk.old.start || remover(line).is_some() => {
                        lines.push(line)
                    }
                    (Line::Kept, Some(Fate::Reformatted(to))) => {
                        lines.push(Line::Removed(inherited(*to).and_then(adder).unwrap_or(by)))
                    }
                    (Line::Kept, _) => lines.push(Line::Removed(by)),
                    (_, Some(Fate::Moved)) => {}
                    (_, Some(Fate::Reformatted(_))) => edited.reformatted.push(placed),
                    (line, None) => {
                        edited.dropped.push(placed);
                        fresh = foreign(&line).map_or(
                            if fresh == Line::Added(by) {
                                line
                            } else {
                                fresh
                            },
                            |other| Line::Over(by, other),
                        );
                    }
                }
            }
            // A passage of another's that has been moved into the midst of new lines is nothing without them.
            let is_fresh = |to: &usize| inherited(*to).is_none();
            let midst = hunk.new.clone().find(is_fresh).unwrap_or(usize::MAX)
                ..hunk.new.clone().rfind(is_fresh).unwrap_or(0);
            let has_travelled = |to: usize| {
                carried.origins.get(&to).is_some_and(|from| {
                    !hunk.old.contains(from) && carried.fates.get(from) == Some(&Fate::Moved)
                })
            };
            lines.extend(hunk.new.clone().map(
                |to| match inherited(to).as_ref().and_then(foreign) {
                    Some(other) if midst.contains(&to) && has_travelled(to) => {
                        Line::Over(other, by)
                    }
                    _ => inherited(to).unwrap_or(fresh),
                },
            ));
        }
        lines.extend(rest.map(|placed| placed.line));

        let mut placed = Vec::with_capacity(lines.len());
        edited.weave.0.reserve(lines.len());
        placed.extend(Self(lines).placed());
        let mut emptied: Vec<usize> = edited
            .dropped
            .iter()
            .filter_map(|placed| foreign(&placed.line))
            .collect();
        emptied.dedup();
        for passage in placed.chunk_by(|a, b| (a.line == Line::Kept) == (b.line == Line::Kept)) {
            if passage[0].line == Line::Kept {
                edited
                    .weave
                    .0
                    .resize(edited.weave.0.len() + passage.len(), Line::Kept);
                continue;
            }
            let start = edited.weave.0.len();
            cancel_out(passage, base, new, &hunks, &mut edited);
            take_over(&mut edited.weave.0[start..], by, &emptied);
        }
        edited
    }
}

/// Appends a passage, in which a removed line that has just been written again counts as kept.
fn cancel_out(passage: &[Placed], base: &Lines, new: &Lines, hunks: &[Hunk], edited: &mut Edited) {
    let is_new = |placed: &Placed| {
        let hunk = hunks.get(hunks.partition_point(|hunk| hunk.new.end <= placed.now));
        adder(placed.line).is_some() && hunk.is_some_and(|hunk| hunk.new.contains(&placed.now))
    };
    let removed: Vec<&Placed> = passage
        .iter()
        .filter(|placed| remover(placed.line).is_some())
        .collect();
    if removed.is_empty() || !passage.iter().any(is_new) {
        return edited
            .weave
            .0
            .extend(passage.iter().map(|placed| placed.line));
    }
    let added: Vec<&Placed> = passage
        .iter()
        .filter(|placed| adder(placed.line).is_some())
        .collect();
    let before: Vec<&[u8]> = removed.iter().map(|placed| base[placed.base]).collect();
    let after: Vec<&[u8]> = added
        .iter()
        .map(|placed| if is_new(placed) { new[placed.now] } else { &[] })
        .collect();
    let pairs = diff::survivors(&before, &after);
    if pairs.iter().all(Option::is_none) {
        return edited
            .weave
            .0
            .extend(passage.iter().map(|placed| placed.line));
    }
    let mut done = 0;
    for (placed, again) in removed.into_iter().zip(pairs) {
        let Some(again) = again else {
            edited.weave.0.push(placed.line);
            continue;
        };
        edited.weave.0.extend(
            added[done..again]
                .iter()
                .map(|placed| placed.line)
                .chain([Line::Kept]),
        );
        edited.dropped.push(*placed);
        done = again + 1;
    }
    edited
        .weave
        .0
        .extend(added[done..].iter().map(|placed| placed.line));
}

/// Whoever has replaced or removed all that another added to a passage answers for its removals too.
/// `editor` has just dropped lines of the claims in `emptied`.
fn take_over(passage: &mut [Line], editor: usize, emptied: &[usize]) {
    let is_complete =
        |passage: &[Line], other: usize| !passage.iter().any(|line| adder(*line) == Some(other));
    let mut pairs: Vec<(usize, usize)> = passage
        .iter()
        .filter_map(|line| {
            if let Line::Over(by, other) = *line {
                Some((by, other))
            } else {
                None
            }
        })
        .collect();
    pairs.dedup();
    if passage.contains(&Line::Removed(editor)) {
        pairs.extend(emptied.iter().map(|other| (editor, *other)));
    }
    for (by, other) in pairs {
        if is_complete(passage, other) {
            for line in passage
                .iter_mut()
                .filter(|line| owner(**line) == Some(other) || **line == Line::Over(by, other))
            {
                *line = if remover(*line).is_some() {
                    Line::Removed(by)
                } else {
                    Line::Added(by)
                };
            }
        }
    }
}
