//! Measuring the same work from another committed text.

use super::Weave;
use super::overlaps::{Layout, widen_to_anchors};
use crate::align::diff_by_blocks;
use crate::diff::{Hunk, map_lines};
use crate::line::Line;
use crate::text::Lines;

impl Weave {
    /// Returns the weave from `new_base`. Changes that no claim accounts for go to `outside`.
    pub fn rebase(&self, old_base: &Lines, new_base: &Lines, now: &Lines, outside: usize) -> Self {
        let before = Layout::new(self, old_base, now);
        let plain = Self {
            lines: rebase_lines(&before, new_base, outside),
            overlaps: Vec::new(),
        };
        if self.overlaps.is_empty() {
            return plain;
        }

        let after = Layout::new(&plain, new_base, now);
        let mut anchors = before.anchors();
        for (is_anchor, is_still_kept) in anchors.iter_mut().zip(after.anchors()) {
            *is_anchor &= is_still_kept;
        }

        let ranges = self
            .overlaps
            .iter()
            .map(|overlap| overlap.now.clone())
            .collect();
        let mut parts = Vec::new();
        for range in widen_to_anchors(ranges, &anchors) {
            let history = before
                .history(&range)
                .rebase(after.base_text(&range), outside);
            parts.push((range, history.to_weave()));
        }
        Self::with_parts(&after, parts)
    }
}

fn rebase_lines(before: &Layout, new_base: &Lines, outside: usize) -> Vec<Line> {
    let current = before.weave.current();
    let removals = find_removals(before, new_base);
    let unaccounted_lines = |hunk: &Hunk| {
        let added = current[hunk.new.clone()]
            .iter()
            .filter(|line| **line == Line::Kept);
        let removed = removals[hunk.old.clone()]
            .iter()
            .filter(|position| position.is_none());
        added.count() + removed.count()
    };

    // A fresh diff can pair a committed line with an equal one that somebody has added. But where
    // the new base has such added lines, only a fresh diff pairs them well.
    let candidates = [
        carry_hunks_over(before, new_base),
        diff_by_blocks(new_base, before.now, unaccounted_lines),
    ];
    let best = candidates
        .into_iter()
        .min_by_key(|hunks| hunks.iter().map(unaccounted_lines).sum::<usize>());

    let mut lines = Vec::new();
    let mut next = 0;
    for hunk in best.unwrap_or_default() {
        lines.resize(lines.len() + hunk.new.start - next, Line::Kept);

        // Whoever wrote the whole replacement also removed what it replaces.
        let added = &current[hunk.new.clone()];
        let first_author = added.first().and_then(|line| line.added_by());
        let replacer =
            first_author.filter(|first| added.iter().all(|line| line.added_by() == Some(*first)));

        // Removed and added lines keep their order, since that is the order in each claim's view.
        let mut added = hunk.new.clone().peekable();
        let as_added = |index: usize| match current[index] {
            Line::Kept => Line::Added(outside),
            kind => kind,
        };
        for removal in &removals[hunk.old] {
            let Some(position) = *removal else {
                lines.push(Line::Removed(replacer.unwrap_or(outside)));
                continue;
            };
            while let Some(index) = added.next_if(|index| before.positions[*index] < position) {
                lines.push(as_added(index));
            }
            lines.push(before.numbered[position].kind);
        }
        lines.extend(added.map(as_added));
        next = hunk.new.end;
    }

    lines.resize(lines.len() + before.now.len() - next, Line::Kept);
    lines
}

/// Finds hunks from `new_base` to the current text: the weave's own, where the base is the same.
fn carry_hunks_over(before: &Layout, new_base: &Lines) -> Vec<Hunk> {
    // The lines that all three texts have, by their index in each: old base, new base and current.
    let in_new_base = map_lines(before.base, new_base);
    let mut common = Vec::new();
    for line in &before.numbered {
        if line.kind == Line::Kept
            && let Some(index) = in_new_base[line.base]
        {
            common.push([line.base, index, line.now]);
        }
    }
    common.push([before.base.len(), new_base.len(), before.now.len()]);

    let mut hunks = Vec::new();
    let mut start = [0; 3];
    for end in common {
        let old = start[0]..end[0];
        let new = start[1]..end[1];
        let now = start[2]..end[2];
        if before.base[old] != new_base[new.clone()] {
            for hunk in diff_by_blocks(&new_base[new.clone()], &before.now[now.clone()], |_| 0) {
                hunks.push(hunk.offset(new.start, now.start));
            }
        } else if !new.is_empty() || !now.is_empty() {
            hunks.push(Hunk { old: new, new: now });
        }
        start = end.map(|index| index + 1);
    }
    hunks
}

/// For each line of `new_base`, finds where the weave has the same line as a removed one.
fn find_removals(before: &Layout, new_base: &Lines) -> Vec<Option<usize>> {
    let mut removals_in_old_base = Vec::new();
    for (position, line) in before.numbered.iter().enumerate() {
        match line.kind {
            Line::Kept => removals_in_old_base.push(None),
            Line::Removed(_) => removals_in_old_base.push(Some(position)),
            _ => {}
        }
    }

    let in_old_base = map_lines(new_base, before.base);
    in_old_base
        .into_iter()
        .map(|index| removals_in_old_base[index?])
        .collect()
}
