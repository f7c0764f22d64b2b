//! Applying one edit to a weave.

use super::carry::{Carried, Fate};
use super::simplify::simplify;
use super::{NumberedLine, Weave};
use crate::diff::{Hunk, diff_with_cost};
use crate::line::Line;
use crate::text::Lines;

/// The result of an edit.
#[derive(Debug)]
pub struct Edited {
    pub weave: Weave,
    /// Claimed lines that the edit removes or rewrites, and claimed removals that it undoes.
    pub dropped: Vec<NumberedLine>,
    /// Claimed lines whose words survive in another layout.
    pub reformatted: Vec<NumberedLine>,
    /// The numbers, from 1, of the new text's changed lines.
    pub changed: Vec<usize>,
}

impl Weave {
    /// Records that the claim `editor` has turned the current text `old` into `new`.
    pub fn edit(&self, base: &Lines, old: &Lines, new: &Lines, editor: usize) -> Edited {
        let before = Before {
            lines: self.current(),
            editor,
        };
        let hunks = diff_with_cost(old, new, |hunk| before.intrusion(hunk));
        let changed = hunks.iter().flat_map(Hunk::new_line_numbers).collect();

        if new == base {
            return Edited {
                weave: Self::unchanged(new.len()),
                dropped: self
                    .numbered()
                    .filter(|line| line.kind != Line::Kept)
                    .collect(),
                reformatted: Vec::new(),
                changed,
            };
        }

        let mut builder = Builder {
            carried: Carried::find(&before.lines, old, new, &hunks),
            before,
            lines: Vec::with_capacity(self.0.len() + 8),
            dropped: Vec::new(),
            reformatted: Vec::new(),
        };
        builder.apply(self, &hunks);

        let Builder {
            lines,
            mut dropped,
            reformatted,
            ..
        } = builder;
        let weave = simplify(Self(lines), base, new, &hunks, editor, &mut dropped);
        Edited {
            weave,
            dropped,
            reformatted,
            changed,
        }
    }
}

/// The current text's lines before the edit, from the editor's point of view.
struct Before {
    lines: Vec<Line>,
    editor: usize,
}

impl Before {
    /// The claim that added the line, unless that is the editor's.
    fn other_claim(&self, line: Line) -> Option<usize> {
        line.added_by().filter(|claim| *claim != self.editor)
    }

    /// The other claim that has the lines both above and below the hunk.
    fn surrounding_claim(&self, hunk: &Hunk) -> Option<usize> {
        let above = self.other_claim(self.lines[hunk.old.start.checked_sub(1)?])?;
        let below = self.other_claim(*self.lines.get(hunk.old.end)?)?;
        if above == below { Some(above) } else { None }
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
        if self.surrounding_claim(hunk).is_some() {
            cost += 2;
        }
        cost
    }
}

/// Writes the new weave, hunk by hunk.
struct Builder {
    before: Before,
    carried: Carried,
    lines: Vec<Line>,
    dropped: Vec<NumberedLine>,
    reformatted: Vec<NumberedLine>,
}

impl Builder {
    fn apply(&mut self, weave: &Weave, hunks: &[Hunk]) {
        let editor = self.before.editor;
        let mut remaining = weave.numbered().peekable();
        for hunk in hunks {
            let mut new_kind = match self.before.surrounding_claim(hunk) {
                Some(other) => Line::Inside(editor, other),
                None => Line::Added(editor),
            };

            // Removals right after the hunk come along, so that they stay above its new lines.
            let is_reached = |line: &NumberedLine| {
                line.now < hunk.old.end || (line.now == hunk.old.end && line.kind.is_removed())
            };
            while let Some(line) = remaining.next_if(is_reached) {
                if line.now < hunk.old.start || line.kind.is_removed() {
                    self.lines.push(line.kind);
                } else {
                    new_kind = self.remove_line(line, new_kind);
                }
            }

            self.add_lines(hunk, new_kind);
        }
        self.lines.extend(remaining.map(|line| line.kind));
    }

    /// Takes out a line that a hunk replaces, and returns the kind that its new lines now get.
    fn remove_line(&mut self, line: NumberedLine, new_kind: Line) -> Line {
        let editor = self.before.editor;
        match (line.kind, self.carried.fates.get(&line.now)) {
            (Line::Kept, Some(Fate::Reformatted(to))) => {
                let remover = self.inherited_kind(*to).and_then(Line::added_by);
                self.lines.push(Line::Removed(remover.unwrap_or(editor)));
            }
            (Line::Kept, _) => self.lines.push(Line::Removed(editor)),
            (_, Some(Fate::Moved)) => {}
            (_, Some(Fate::Reformatted(_))) => self.reformatted.push(line),
            (_, None) => {
                self.dropped.push(line);
                if let Some(other) = self.before.other_claim(line.kind) {
                    return Line::Over(editor, other);
                }
                // The editor's own line passes on whatever it depended on.
                if new_kind == Line::Added(editor) {
                    return line.kind;
                }
            }
        }
        new_kind
    }

    fn add_lines(&mut self, hunk: &Hunk, new_kind: Line) {
        let is_new = |index: &usize| self.inherited_kind(*index).is_none();
        let first_new = hunk.new.clone().find(is_new).unwrap_or(usize::MAX);
        let last_new = hunk.new.clone().rfind(is_new).unwrap_or(0);

        for index in hunk.new.clone() {
            let mut kind = self.inherited_kind(index).unwrap_or(new_kind);

            // Another's lines that were moved in between new lines make no sense without them.
            if let Some(other) = self.before.other_claim(kind)
                && (first_new..last_new).contains(&index)
                && self.was_moved_from_elsewhere(index, hunk)
            {
                kind = Line::Over(other, self.before.editor);
            }
            self.lines.push(kind);
        }
    }

    /// The kind of the claimed line that the new line at `index` comes from.
    fn inherited_kind(&self, index: usize) -> Option<Line> {
        let origin = *self.carried.origins.get(&index)?;
        match self.before.lines[origin] {
            Line::Kept => None,
            kind => Some(kind),
        }
    }

    fn was_moved_from_elsewhere(&self, index: usize, hunk: &Hunk) -> bool {
        let Some(origin) = self.carried.origins.get(&index) else {
            return false;
        };
        !hunk.old.contains(origin) && self.carried.fates.get(origin) == Some(&Fate::Moved)
    }
}
