//! Finds the lines that make no sense without another claim's.

use std::collections::{HashMap, HashSet};

use super::history::{History, Overlap};
use super::overlaps::{Layout, replaces_committed_line};
use super::reformat::words;
use super::{ClaimFilter, NumberedLine};
use crate::line::Line;
use crate::nesting::{indentation, is_annotation, parents};
use crate::text::split_lines;

/// A claim whose lines cannot be separated from the picked ones.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Dependency {
    pub claim: usize,
    pub kind: DependencyKind,
}

/// How two claims are tied together.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum DependencyKind {
    /// The picked lines need the other claim's, which may be committed first.
    OneWay,
    /// They can only be committed together.
    Mutual,
}

impl Dependency {
    pub fn one_way(claim: usize) -> Self {
        Self {
            claim,
            kind: DependencyKind::OneWay,
        }
    }

    pub(super) fn mutual(claim: usize) -> Self {
        Self {
            claim,
            kind: DependencyKind::Mutual,
        }
    }
}

/// Finds a claim that the picked lines lie in, or are tied to. A mutual one comes first.
pub(super) fn of_lines(layout: &Layout, picked: ClaimFilter) -> Option<Dependency> {
    let mut one_way = None;
    for line in &layout.numbered {
        match line.kind {
            Line::Over(editor, other) if picked(editor) != picked(other) => {
                let left_out = if picked(editor) { other } else { editor };
                return Some(Dependency::mutual(left_out));
            }
            Line::Inside(editor, other) if picked(editor) && !picked(other) => {
                one_way.get_or_insert(other);
            }
            _ => {}
        }
    }

    let claim = one_way
        .or_else(|| find_missing_block(layout, picked))
        .or_else(|| find_annotated_line(layout, picked))
        .or_else(|| find_only_body(layout, picked))
        .or_else(|| find_displaced_line(layout, picked))
        .or_else(|| find_captured_line(layout, picked))?;
    Some(Dependency::one_way(claim))
}

/// Finds a claim that wrote a line in an overlap, which a picked one has since moved out of it.
pub(super) fn of_moved_lines(
    layout: &Layout,
    history: &History,
    picked: ClaimFilter,
) -> Option<Dependency> {
    let still_there: HashSet<&[u8]> = split_lines(history.now()).into_iter().collect();
    let is_picked_copy = |text: &[u8]| {
        layout
            .numbered
            .iter()
            .any(|line| line.kind.added_by().is_some_and(picked) && layout.text_of(line) == text)
    };

    for (index, step) in history.steps.iter().enumerate() {
        let later_steps = &history.steps[index + 1..];
        if picked(step.claim) || !later_steps.iter().any(|later| picked(later.claim)) {
            continue;
        }

        let before: HashSet<&[u8]> = split_lines(history.state(index)).into_iter().collect();
        for line in split_lines(&step.text) {
            let was_taken_out = !before.contains(line) && !still_there.contains(line);
            if was_taken_out && words(&[line]).next().is_some() && is_picked_copy(line) {
                return Some(Dependency::one_way(step.claim));
            }
        }
    }
    None
}

/// Finds a claim that has reformatted a line which is below a picked one in the file, and would be
/// above it in the view.
fn find_displaced_line(layout: &Layout, picked: ClaimFilter) -> Option<usize> {
    let words_of =
        |line: &NumberedLine| words(&[layout.text_of(line)]).collect::<Vec<_>>().concat();

    for block in layout.numbered.split(|line| line.kind == Line::Kept) {
        // The positions of others' removed lines that have no replacement yet.
        let mut removed: HashMap<(usize, Vec<u8>), usize> = HashMap::new();
        let mut last_picked = None;
        for (position, line) in block.iter().enumerate() {
            let Some(claim) = line.kind.claim() else {
                continue;
            };
            if picked(claim) {
                if line.kind.is_added() && overlap_with(layout, line.now).is_none() {
                    last_picked = Some(position);
                }
            } else if line.kind.is_removed() {
                removed.insert((claim, words_of(line)), position);
            } else if let Some(((_, words), above)) = removed.remove_entry(&(claim, words_of(line)))
                && !words.is_empty()
                && last_picked > Some(above)
            {
                return Some(claim);
            }
        }
    }
    None
}

/// Finds a claim without which a committed line would land in a new block of the picked claims.
fn find_captured_line(layout: &Layout, picked: ClaimFilter) -> Option<usize> {
    let is_shown = |line: &&NumberedLine| match overlap_with(layout, line.now) {
        Some(_) => !line.kind.is_removed(),
        None => line.kind.is_visible(picked),
    };
    let shown: Vec<&NumberedLine> = layout.numbered.iter().filter(is_shown).collect();
    let texts: Vec<&[u8]> = shown.iter().map(|line| layout.text_of(line)).collect();
    let parents_now = parents(layout.now);

    for (line, parent) in shown.iter().zip(parents(&texts)) {
        let Some(opener) = parent.map(|parent| shown[parent]) else {
            continue;
        };
        if line.kind != Line::Kept || !opener.kind.added_by().is_some_and(picked) {
            continue;
        }

        if let Some(real_opener) = parents_now[line.now]
            && let Some(other) = layout.author_of(real_opener)
            && !picked(other)
            && !replaces_committed_line(layout, opener.now)
        {
            return Some(other);
        }
    }
    None
}

/// Finds a claim whose new line has a picked decorator or comment, which would land on another.
fn find_annotated_line(layout: &Layout, picked: ClaimFilter) -> Option<usize> {
    let was_first_picked = |line: usize| {
        overlap_with(layout, line)
            .and_then(|overlap| overlap.claims().next())
            .is_some_and(picked)
    };

    let mut is_annotated = false;
    for (line, text) in layout.now.iter().enumerate() {
        if is_annotation(text) {
            is_annotated |= layout.author_of(line).is_some_and(picked);
            continue;
        }

        if is_annotated
            && indentation(text).is_some()
            && let Some(other) = layout.author_of(line)
            && !picked(other)
            && !was_first_picked(line)
            && !replaces_committed_line(layout, line)
        {
            return Some(other);
        }
        is_annotated = false;
    }
    None
}

/// Finds a claim that has the only lines left in a block such as `def f():`, whose other lines the
/// picked claims remove.
fn find_only_body(layout: &Layout, picked: ClaimFilter) -> Option<usize> {
    for (position, head) in layout.numbered.iter().enumerate() {
        if head.kind != Line::Kept || !layout.text_of(head).trim_ascii_end().ends_with(b":") {
            continue;
        }

        let depth = indentation(layout.text_of(head));
        let code_below = layout.numbered[position + 1..]
            .iter()
            .filter(|line| indentation(layout.text_of(line)).is_some());
        let mut body = code_below.take_while(|line| indentation(layout.text_of(line)) > depth);
        let is_emptied = body.clone().all(|line| !line.kind.is_visible(picked))
            && body.clone().any(|line| line.kind.is_removed());
        // In an overlap, the picked claims may have lines of their own that no longer show.
        if is_emptied
            && let Some(line) = body.find(|line| line.kind.is_added())
            && overlap_with(layout, line.now).is_none()
        {
            return line.kind.added_by();
        }
    }
    None
}

/// Finds a claim that has opened a new block with a picked line in it.
fn find_missing_block(layout: &Layout, picked: ClaimFilter) -> Option<usize> {
    let overlap_of = |line: usize| overlap_with(layout, line);

    for (line, parent) in parents(layout.now).into_iter().enumerate() {
        let Some(parent) = parent else { continue };
        let Some(other) = layout.author_of(parent) else {
            continue;
        };
        if picked(other) || !layout.author_of(line).is_some_and(picked) {
            continue;
        }

        // Within one overlap, its history decides.
        let is_same_overlap = overlap_of(line).is_some() && overlap_of(line) == overlap_of(parent);
        if !is_same_overlap && !replaces_committed_line(layout, parent) {
            return Some(other);
        }
    }
    None
}

fn overlap_with<'a>(layout: &Layout<'a>, line: usize) -> Option<&'a Overlap> {
    layout
        .weave
        .overlaps
        .iter()
        .find(|overlap| overlap.now.contains(&line))
}
