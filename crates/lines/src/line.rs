//! The kinds of line in a weave, as the store holds them.

use serde::{Deserialize, Serialize};

/// A line of the committed text, of the current text, or of both.
///
/// Each number is the index of a claim in the file's list of claims.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Line {
    /// In both texts.
    Kept,
    /// Only in the current text.
    Added(usize),
    /// Added by the first claim, between lines that the second had added.
    Inside(usize, usize),
    /// Added by the first claim, and so tied to the second that they can only be committed together.
    Over(usize, usize),
    /// Only in the committed text.
    Removed(usize),
}

impl Line {
    /// The claim that added this line.
    pub fn added_by(self) -> Option<usize> {
        match self {
            Self::Added(claim) | Self::Inside(claim, _) | Self::Over(claim, _) => Some(claim),
            Self::Kept | Self::Removed(_) => None,
        }
    }

    /// The claim that removed this line.
    pub fn removed_by(self) -> Option<usize> {
        match self {
            Self::Removed(claim) => Some(claim),
            _ => None,
        }
    }

    /// The claim that added or removed this line.
    pub fn claim(self) -> Option<usize> {
        self.added_by().or(self.removed_by())
    }

    /// Whether the line is only in the current text.
    pub fn is_added(self) -> bool {
        self.added_by().is_some()
    }

    /// Whether the line is in the committed text once the picked claims' changes are made in that.
    pub(crate) fn is_visible(self, is_picked: impl Fn(usize) -> bool) -> bool {
        match self.claim() {
            Some(claim) => is_picked(claim) == self.is_added(),
            None => true,
        }
    }

    /// Whether the line is only in the committed text.
    pub fn is_removed(self) -> bool {
        self.removed_by().is_some()
    }
}

/// A number of consecutive lines of one kind.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Stretch(pub usize, pub Line);
