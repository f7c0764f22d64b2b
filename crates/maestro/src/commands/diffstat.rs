//! A summary of patches, laid out like `git diff --stat`.

use maestro_core::text;
use maestro_work::Patch;
use unicode_width::UnicodeWidthStr;

use crate::ui::columns::pad;
use crate::ui::style::{bad, good};

const LONGEST_BAR: usize = 40;

/// How many lines a patch adds and removes.
#[derive(Clone, Copy, Default)]
pub(super) struct LineCounts {
    pub(super) added: usize,
    pub(super) removed: usize,
}

impl LineCounts {
    pub(super) fn of(patch: &Patch) -> Self {
        let mut counts = Self::default();
        for line in patch
            .text
            .lines()
            .skip_while(|line| !line.starts_with("@@"))
        {
            if line.starts_with('+') {
                counts.added += 1;
            } else if line.starts_with('-') {
                counts.removed += 1;
            }
        }
        counts
    }

    fn total(self) -> usize {
        self.added + self.removed
    }
}

/// Returns a line for each patch, and one with the sums.
pub(super) fn summarise(patches: &[&Patch]) -> Vec<String> {
    let names: Vec<String> = patches
        .iter()
        .map(|patch| text::plain(&patch.file.path))
        .collect();
    let counts: Vec<LineCounts> = patches.iter().map(|patch| LineCounts::of(patch)).collect();
    let name_width = names.iter().map(|name| name.width()).max().unwrap_or(0);
    let most = counts
        .iter()
        .map(|counts| counts.total())
        .max()
        .unwrap_or(0);
    let number_width = most.to_string().len();
    let bar = |sign: &str, lines: usize| {
        sign.repeat((lines * LONGEST_BAR).div_ceil(most.max(LONGEST_BAR)))
    };

    let mut lines = Vec::new();
    let mut sums = LineCounts::default();
    for ((patch, name), counts) in patches.iter().zip(names).zip(counts) {
        let name = pad(&name, name_width);
        if patch.text.lines().any(|line| line.starts_with("Binary ")) {
            lines.push(format!(" {name} | Bin"));
            continue;
        }

        let bars = good(bar("+", counts.added)) + &bad(bar("-", counts.removed));
        lines.push(format!(" {name} | {:number_width$} {bars}", counts.total()));
        sums.added += counts.added;
        sums.removed += counts.removed;
    }

    let mut summary = format!(" {} changed", text::count(patches.len(), "file"));
    if sums.added > 0 || sums.removed == 0 {
        summary += &format!(", {}(+)", text::count(sums.added, "insertion"));
    }
    if sums.removed > 0 || sums.added == 0 {
        summary += &format!(", {}(-)", text::count(sums.removed, "deletion"));
    }
    lines.push(summary);
    lines
}
