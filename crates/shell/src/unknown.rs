//! Marks the parts of a text that cannot be known without running something.

/// Stands for an unknown part. It is a Unicode noncharacter, so no file name has it.
pub(crate) const UNKNOWN: char = '\u{ffff}';

/// Whether a word has no part that only running the line would tell.
pub fn is_known(text: &str) -> bool {
    !text.contains(UNKNOWN)
}
