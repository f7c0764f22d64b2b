//! Which new lines are only old ones that moved or were reformatted, and so keep their authors.

use std::collections::{HashMap, VecDeque};

use maestro_core::Line;

use crate::diff::{Hunk, Lines};

#[derive(Default)]
pub(super) struct Carried {
    /// By new line: the old line that it comes from.
    pub(super) origins: HashMap<usize, usize>,
    /// By old line: what became of it.
    pub(super) fates: HashMap<usize, Fate>,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Fate {
    Moved,
    /// Its words are now in this new line.
    Reformatted(usize),
}

/// Names, numbers and operators: what is left when all that a formatter may touch is taken away.
fn words(line: &[u8]) -> impl Iterator<Item = &[u8]> {
    let in_name = |byte: &u8| byte.is_ascii_alphanumeric() || *byte == b'_' || *byte > 127;
    let is_layout = |byte: u8| byte.is_ascii_whitespace() || b",;(){}'\"\\".contains(&byte);
    line.chunk_by(move |a, b| in_name(a) && in_name(b))
        .filter(move |word| !is_layout(word[0]))
}

fn numbered_words<'a>(
    lines: &'a Lines,
    numbers: impl Iterator<Item = usize>,
) -> impl Iterator<Item = (usize, &'a [u8])> {
    numbers.flat_map(|number| words(lines[number]).map(move |word| (number, word)))
}

impl Carried {
    /// `current` has the authors of the `old` lines.
    pub(super) fn find(current: &[Line], old: &Lines, new: &Lines, hunks: &[Hunk]) -> Self {
        let mut carried = Self::default();
        if hunks
            .iter()
            .flat_map(|hunk| &current[hunk.old.clone()])
            .all(|line| *line == Line::Kept)
        {
            return carried;
        }
        // A diff can split one reformatted passage at a line that it happens to share.
        if !carried.reformat(current, old, new, hunks) {
            for hunk in hunks.chunks(1) {
                carried.reformat(current, old, new, hunk);
            }
        }
        carried.moves(current, old, new, hunks);
        carried
    }

    fn reformat(&mut self, current: &[Line], old: &Lines, new: &Lines, hunks: &[Hunk]) -> bool {
        let before = || numbered_words(old, hunks.iter().flat_map(|hunk| hunk.old.clone()));
        let after = || numbered_words(new, hunks.iter().flat_map(|hunk| hunk.new.clone()));
        // Formatters also sort what an import names.
        let is_import = |number: usize| {
            words(old[number])
                .next()
                .is_some_and(|word| [&b"use"[..], b"import", b"from"].contains(&word))
        };
        let is_sorted = || {
            let (mut before, mut after): (Vec<_>, Vec<_>) = (
                before().map(|(_, word)| word).collect(),
                after().map(|(_, word)| word).collect(),
            );
            before.sort_unstable();
            after.sort_unstable();
            before == after
        };
        let is_one_import =
            matches!(hunks, [hunk] if hunk.old.len() == 1 && is_import(hunk.old.start));
        if !(before()
            .map(|(_, word)| word)
            .eq(after().map(|(_, word)| word))
            || is_one_import && is_sorted())
        {
            return false;
        }
        for ((from, _), (to, _)) in before().zip(after()) {
            let origin = self.origins.entry(to).or_insert(from);
            if current[*origin] == Line::Kept {
                *origin = from;
            }
            self.fates.insert(from, Fate::Reformatted(to));
        }
        // A line without words, such as a brace, goes with the one before it.
        for hunk in hunks
            .iter()
            .filter(|hunk| !hunk.old.is_empty() && !hunk.new.is_empty())
        {
            let mut origin = hunk.old.start;
            for to in hunk.new.clone() {
                origin = *self.origins.entry(to).or_insert(origin);
            }
            let mut fate = Fate::Reformatted(hunk.new.start);
            for from in hunk.old.clone() {
                fate = *self.fates.entry(from).or_insert(fate);
            }
        }
        true
    }

    fn moves(&mut self, current: &[Line], old: &Lines, new: &Lines, hunks: &[Hunk]) {
        // A last line gains its line end when something is appended, and is still the same line.
        let text = |line: &[u8]| line.strip_suffix(b"\n").unwrap_or(line).to_vec();
        let mut gone: HashMap<Vec<u8>, VecDeque<usize>> = HashMap::new();
        for from in hunks
            .iter()
            .flat_map(|hunk| hunk.old.clone())
            .filter(|from| current[*from] != Line::Kept)
        {
            gone.entry(text(old[from])).or_default().push_back(from);
        }
        for hunk in hunks {
            let mut previous = None;
            for to in hunk.new.clone() {
                let candidates = gone.get_mut(&text(new[to]));
                // A brace or a blank line is too common to be recognised away from its neighbours.
                let fits = |from: &usize| {
                    words(new[to]).next().is_some()
                        || hunk.old.contains(from)
                        || previous.map(|at| at + 1) == Some(*from)
                };
                previous =
                    candidates.and_then(|all| all.remove(all.iter().take(50).position(fits)?));
                if let Some(from) = previous {
                    self.origins.insert(to, from);
                    self.fates.insert(from, Fate::Moved);
                }
            }
        }
    }
}
