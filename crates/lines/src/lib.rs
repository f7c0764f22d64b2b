//! Diffs, merges and authorship by line. Everything here is a pure function of bytes.

mod align;
mod diff;
mod line;
mod merge;
mod nesting;
mod text;
mod transplant;
mod unified;
mod weave;
mod words;

pub use diff::{Hunk, added_lines, diff, dropped_lines};
pub use line::{Line, Stretch};
pub use merge::{MergeConflict, Neighbours, merge};
pub use text::{
    LineEnds, Lines, common_ends, count_lines, has_conflict_markers, is_binary, split_lines,
};
pub use transplant::transplant;
pub use unified::unified_hunks;
pub use weave::{
    ClaimFilter, Dependency, DependencyKind, Edited, Editor, NumberedLine, Overlap, Pick, View,
    Weave, WovenText,
};
pub use words::merge_words;
