//! Applying one edit to a whole weave. Where it changes another's lines, both states are kept.

use std::ops::Range;

use super::edit::{Editor, LineEdit};
use super::history::History;
use super::overlaps::{Layout, widen_to_anchors};
use super::reformat::Part;
use super::{NumberedLine, Weave};
use crate::line::Line;
use crate::text::Lines;

/// The result of an edit.
#[derive(Debug)]
pub struct Edited {
    pub weave: Weave,
    /// Claimed lines that the edit removes or rewrites, and claimed removals that it undoes.
    pub dropped: Vec<NumberedLine>,
    /// The numbers, from 1, of the new text's changed lines.
    pub changed: Vec<usize>,
}

impl Weave {
    /// Records that `editor` has turned the current text `old` into `new`.
    pub fn edit(&self, base: &Lines, old: &Lines, new: &Lines, editor: Editor) -> Edited {
        let mut edited = self.edit_lines(base, old, new, editor);

        // All work is gone, as after a reset. The caller keeps it as lost work.
        if new == base {
            edited.weave = Self::unchanged(new.len());
            edited.dropped = self
                .numbered()
                .filter(|line| line.kind != Line::Kept)
                .collect();
        }
        edited
    }

    /// Like [`Self::edit`], for a part of a file.
    pub(super) fn edit_lines(
        &self,
        base: &Lines,
        old: &Lines,
        new: &Lines,
        editor: Editor,
    ) -> Edited {
        let mut edit = LineEdit::new(self, base, old, new, editor);
        let mut weave = Self {
            lines: std::mem::take(&mut edit.lines),
            overlaps: Vec::new(),
        };

        let touches_others = edit
            .dropped
            .iter()
            .any(|line| line.kind.claim() != Some(editor.claim));
        if touches_others || !self.overlaps.is_empty() {
            let before = Layout::new(self, base, old);
            let after = Layout::new(&weave, base, new);
            let mut parts = Vec::new();
            for range in shared_ranges(&before, &edit, editor) {
                parts.push(record_step(&before, &after, &edit, &range, editor));
            }
            weave = Self::with_parts(&after, parts);
        }

        let hunks = edit.parts.iter().map(|part| &part.hunk);
        let changed = hunks.flat_map(|hunk| hunk.new_line_numbers()).collect();
        Edited {
            weave,
            dropped: edit.dropped,
            changed,
        }
    }
}

/// Finds the old lines that are overlaps already, or become one by this edit.
fn shared_ranges(before: &Layout, edit: &LineEdit, editor: Editor) -> Vec<Range<usize>> {
    let mut anchors = before.anchors();
    for part in &edit.parts {
        anchors[part.hunk.old.clone()].fill(false);
    }

    let mut ranges: Vec<Range<usize>> = before
        .weave
        .overlaps
        .iter()
        .map(|overlap| overlap.now.clone())
        .collect();
    for line in &edit.dropped {
        if line.kind.claim() != Some(editor.claim) {
            ranges.extend(place_of_overwritten(before, edit, line, editor));
        }
    }
    let mut ranges = widen_to_anchors(ranges, &anchors);

    // A line that moves into or out of an overlap would otherwise be in it twice, or not at all.
    for (to, from) in &edit.moves {
        let part = &edit.parts[edit.parts.partition_point(|part| part.hunk.new.end <= *to)];
        let destination = part.hunk.old.start;
        let is_shared = |line: usize| {
            ranges
                .iter()
                .any(|range| (range.start..=range.end).contains(&line))
        };
        if is_shared(*from) || is_shared(destination) {
            ranges.push(destination.min(*from)..destination.max(from + 1));
            ranges = widen_to_anchors(ranges, &anchors);
        }
    }
    ranges
}

/// Returns where a dropped line of another's was, if its state is to be kept.
///
/// What is removed or undone unannounced was thrown away, and does not belong in any commit.
fn place_of_overwritten(
    before: &Layout,
    edit: &LineEdit,
    line: &NumberedLine,
    editor: Editor,
) -> Option<Range<usize>> {
    if line.kind.is_removed() {
        if !editor.is_announced {
            return None;
        }
        // Its position is one in the new weave.
        let is_same = |old: &&NumberedLine| old.kind.is_removed() && old.base == line.base;
        let now = before.numbered.iter().find(is_same)?.now;
        return Some(now..now);
    }

    let part = &edit.parts[edit
        .parts
        .partition_point(|part| part.hunk.old.end <= line.now)];
    if !editor.is_announced && part.hunk.new.is_empty() {
        return None;
    }
    Some(part.hunk.old.clone())
}

/// Adds the edit to the history of some old lines. Returns their new range, and its weave.
fn record_step(
    before: &Layout,
    after: &Layout,
    edit: &LineEdit,
    range: &Range<usize>,
    editor: Editor,
) -> (Range<usize>, Weave) {
    let first = edit
        .parts
        .partition_point(|part| part.hunk.old.start < range.start);
    let end = edit
        .parts
        .partition_point(|part| part.hunk.old.end <= range.end);
    let shifted = |index: usize, parts_above: usize| match parts_above.checked_sub(1) {
        Some(last) => edit.parts[last].hunk.new.end + index - edit.parts[last].hunk.old.end,
        None => index,
    };
    let new_range = shifted(range.start, first)..shifted(range.end, end);

    let mut history = before.history(range);
    let earlier_steps = history.steps.len();
    let parts = &edit.parts[first..end];
    add_steps(&mut history, before.now, after.now, range, parts, editor);

    let is_thrown_away = !editor.is_announced && !parts.is_empty() && history.now() == history.base;
    if is_thrown_away {
        history = History::new(history.base);
    }

    // Once a step has been taken back, the lines' kinds no longer say whose they are.
    if history.steps.len() < earlier_steps || !history.has_several_claims() {
        return (new_range, history.to_weave());
    }
    let weave = Weave {
        lines: after.weave.lines[after.span(&new_range)].to_vec(),
        overlaps: vec![history.to_overlap(0..new_range.len())],
    };
    (new_range, weave)
}

/// Adds one step for each claim whose lines the parts reformat, and then one for the editor.
fn add_steps(
    history: &mut History,
    old: &Lines,
    new: &Lines,
    range: &Range<usize>,
    parts: &[Part],
    editor: Editor,
) {
    let owner_of = |part: &Part| part.inherits.and_then(Line::claim).unwrap_or(editor.claim);
    let mut owners: Vec<usize> = parts.iter().map(owner_of).collect();
    owners.sort_unstable_by_key(|owner| (*owner == editor.claim, *owner));
    owners.dedup();

    for (index, owner) in owners.iter().enumerate() {
        let mut text = Vec::new();
        let mut next = range.start;
        for part in parts {
            if owners[..=index].contains(&owner_of(part)) {
                text.extend(old[next..part.hunk.old.start].concat());
                text.extend(new[part.hunk.new.clone()].concat());
                next = part.hunk.old.end;
            }
        }
        text.extend(old[next..range.end].concat());
        history.push(*owner, text);
    }
}
