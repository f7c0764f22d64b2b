//! Applying one edit to a weave's lines.

use std::collections::{HashMap, HashSet};

use super::moves::find_moves;
use super::reformat::{Part, find_parts};
use super::simplify::cancel_undone_removals;
use super::{NumberedLine, Weave};
use crate::align::diff_by_blocks;
use crate::diff::Hunk;
use crate::line::Line;
use crate::nesting::is_whole_definition;
use crate::text::Lines;

/// Who makes an edit.
#[derive(Clone, Copy, Debug)]
pub struct Editor {
    pub claim: usize,
    /// A tool call announced the edit, so all of it is meant. Any other edit may be a formatter's.
    pub is_announced: bool,
}

impl Editor {
    pub fn announced(claim: usize) -> Self {
        Self {
            claim,
            is_announced: true,
        }
    }
}

/// An edit's hunks, and what they do to the weave's lines.
pub(super) struct LineEdit {
    pub(super) parts: Vec<Part>,
    /// For each new line that was moved, the old line that it comes from.
    pub(super) moves: HashMap<usize, usize>,
    pub(super) lines: Vec<Line>,
    /// Claimed lines that the edit removes or rewrites, and claimed removals that it undoes.
    pub(super) dropped: Vec<NumberedLine>,
}

impl LineEdit {
    pub(super) fn new(
        weave: &Weave,
        base: &Lines,
        old: &Lines,
        new: &Lines,
        editor: Editor,
    ) -> Self {
        let before = Before {
            lines: weave.current(),
            follows_removal: weave
                .numbered()
                .filter(|line| line.kind.is_removed())
                .map(|line| line.now)
                .collect(),
            editor: editor.claim,
            new,
        };
        let hunks = diff_by_blocks(old, new, |hunk| before.intrusion(hunk));

        let parts = if editor.is_announced {
            hunks
                .into_iter()
                .map(|hunk| Part {
                    hunk,
                    inherits: None,
                })
                .collect()
        } else {
            find_parts(&before.lines, old, new, &hunks)
        };
        let moves = find_moves(&before.lines, old, new, &parts);

        let mut builder = Builder {
            before,
            moves: &moves,
            moved_away: moves.values().copied().collect(),
            lines: Vec::with_capacity(weave.lines.len() + 8),
            dropped: Vec::new(),
        };
        builder.apply(weave, &parts);

        let Builder {
            lines, mut dropped, ..
        } = builder;
        let lines = cancel_undone_removals(lines, base, new, &parts, &mut dropped);
        Self {
            parts,
            moves,
            lines,
            dropped,
        }
    }
}

/// The current text's lines before the edit, from the editor's point of view.
struct Before<'a> {
    lines: Vec<Line>,
    /// The sorted indexes of the lines that have a removed one right above them.
    follows_removal: Vec<usize>,
    editor: usize,
    /// The text after the edit.
    new: &'a Lines<'a>,
}

impl Before<'_> {
    /// The claim that added the line, unless that is the editor's.
    fn other_claim(&self, line: Line) -> Option<usize> {
        line.added_by().filter(|claim| *claim != self.editor)
    }

    /// The other claim of which one change has the lines both above and below the hunk.
    fn surrounding_claim(&self, hunk: &Hunk) -> Option<usize> {
        let above = self.other_claim(self.lines[hunk.old.start.checked_sub(1)?])?;
        let below = self.other_claim(*self.lines.get(hunk.old.end)?)?;
        let is_between_changes = self.follows_removal.binary_search(&hunk.old.end).is_ok();
        if above == below && !is_between_changes {
            Some(above)
        } else {
            None
        }
    }

    /// How far a hunk reaches into what is not the editor's. Others' lines weigh double.
    fn intrusion(&self, hunk: &Hunk) -> usize {
        let mut cost = 0;
        for &line in &self.lines[hunk.old.clone()] {
            if line == Line::Kept {
                cost += 1;
            } else if self.other_claim(line).is_some() {
                cost += 2;
            }
        }
        // A new function is likelier than the end of one and the start of the next.
        let is_whole = is_whole_definition(self.new, &hunk.new);
        if !is_whole {
            cost += 2;
        }
        if self.surrounding_claim(hunk).is_some() {
            cost += if is_whole { 1 } else { 2 };
        }
        cost
    }

    /// The kind of the lines that the editor writes in a hunk.
    fn kind_of_new_lines(&self, hunk: &Hunk) -> Line {
        let replaced = &self.lines[hunk.old.clone()];

        // The editor's own line passes on whatever it depended on.
        let is_tied = |line: &&Line| match **line {
            Line::Inside(by, _) | Line::Over(by, _) => by == self.editor,
            _ => false,
        };
        if let Some(tied) = replaced.iter().find(is_tied) {
            return *tied;
        }

        // A line in place of another has that one's place, wherever others' lines are.
        match self.surrounding_claim(hunk) {
            Some(other) if replaced.is_empty() && !is_whole_definition(self.new, &hunk.new) => {
                Line::Inside(self.editor, other)
            }
            _ => Line::Added(self.editor),
        }
    }
}

/// Writes the new weave's lines, hunk by hunk.
struct Builder<'a> {
    before: Before<'a>,
    moves: &'a HashMap<usize, usize>,
    moved_away: HashSet<usize>,
    lines: Vec<Line>,
    dropped: Vec<NumberedLine>,
}

impl Builder<'_> {
    fn apply(&mut self, weave: &Weave, parts: &[Part]) {
        let mut remaining = weave.numbered().peekable();
        for part in parts {
            let hunk = &part.hunk;
            let owner = part
                .inherits
                .and_then(Line::claim)
                .unwrap_or(self.before.editor);

            // The owner's removals right after the hunk come along, and stay above its new lines.
            // Another's must stay below them, beside the lines that replace them. So must all that
            // follow a new function.
            let is_new_function =
                hunk.old.is_empty() && is_whole_definition(self.before.new, &hunk.new);
            let is_reached = |line: &NumberedLine| {
                let comes_along = line.kind == Line::Removed(owner) && !is_new_function;
                line.now < hunk.old.end || (line.now == hunk.old.end && comes_along)
            };
            while let Some(line) = remaining.next_if(is_reached) {
                if line.now < hunk.old.start || line.kind.is_removed() {
                    self.lines.push(line.kind);
                } else if line.kind == Line::Kept {
                    self.lines.push(Line::Removed(owner));
                } else if part.inherits.is_none() && !self.moved_away.contains(&line.now) {
                    self.dropped.push(line);
                }
            }

            match part.inherits {
                Some(kind) => self.lines.resize(self.lines.len() + hunk.new.len(), kind),
                None => self.add_lines(hunk),
            }
        }
        self.lines.extend(remaining.map(|line| line.kind));
    }

    fn add_lines(&mut self, hunk: &Hunk) {
        let new_kind = self.before.kind_of_new_lines(hunk);
        let is_new = |index: &usize| !self.moves.contains_key(index);
        let first_new = hunk.new.clone().find(is_new).unwrap_or(usize::MAX);
        let last_new = hunk.new.clone().rfind(is_new).unwrap_or(0);

        for index in hunk.new.clone() {
            let Some(origin) = self.moves.get(&index) else {
                self.lines.push(new_kind);
                continue;
            };

            // Another's lines that were moved in between new lines make no sense without them.
            let mut kind = self.before.lines[*origin];
            if let Some(other) = self.before.other_claim(kind)
                && (first_new..last_new).contains(&index)
                && !hunk.old.contains(origin)
            {
                kind = Line::Over(other, self.before.editor);
            }
            self.lines.push(kind);
        }
    }
}
