//! Splitting text into words, blanks and punctuation, and comparing texts token by token.

use std::ops::Range;

use crate::align::diff_by_blocks;
use crate::diff::{Hunk, minimal_diff};
use crate::text::{Lines, is_word_byte, split_lines};

/// Beyond so many pairs of lines, a hunk's lines are not matched up with each other.
const MAX_LINE_PAIRS: usize = 10_000;

/// A text as tokens. Each is a word, a run of blanks, a line end or one other character.
pub(super) struct Tokens<'a> {
    pub(super) lines: Vec<&'a [u8]>,
    pub(super) all: Vec<&'a [u8]>,
    /// The index of each line's first token, and then the number of tokens.
    line_starts: Vec<usize>,
}

pub(super) fn is_word(token: &[u8]) -> bool {
    is_word_byte(token[0])
}

pub(super) fn is_blank(token: &[u8]) -> bool {
    matches!(token[0], b' ' | b'\t')
}

pub(super) fn is_line_end(token: &[u8]) -> bool {
    token.ends_with(b"\n")
}

fn belong_together(left: &u8, right: &u8) -> bool {
    (is_word_byte(*left) && is_word_byte(*right))
        || (is_blank(&[*left]) && is_blank(&[*right]))
        || [*left, *right] == *b"\r\n"
}

impl<'a> Tokens<'a> {
    pub(super) fn of(text: &'a [u8]) -> Self {
        let lines = split_lines(text);
        let mut all = Vec::new();
        let mut line_starts = vec![0];
        for line in &lines {
            all.extend(line.chunk_by(belong_together));
            line_starts.push(all.len());
        }
        Self {
            lines,
            all,
            line_starts,
        }
    }

    /// The tokens of some lines.
    pub(super) fn span(&self, lines: Range<usize>) -> Range<usize> {
        self.line_starts[lines.start]..self.line_starts[lines.end]
    }

    /// The line that starts at this token, if one does. The text's end counts as a line.
    pub(super) fn line_starting_at(&self, token: usize) -> Option<usize> {
        self.line_starts.binary_search(&token).ok()
    }

    fn words_of_line(&self, line: usize) -> Vec<&'a [u8]> {
        let mut words = self.all[self.span(line..line + 1)].to_vec();
        words.retain(|token| is_word(token));
        words
    }
}

/// Finds the hunks of tokens that turn `old` into `new`.
///
/// Lines are matched up first. A diff of all tokens at once would match the commas and brackets of
/// lines that have nothing to do with each other.
pub(super) fn diff_tokens(old: &Tokens, new: &Tokens) -> Vec<Hunk> {
    let mut hunks = Vec::new();
    for lines in diff_by_blocks(&old.lines, &new.lines, |_| 0) {
        let whole = Hunk {
            old: old.span(lines.old.clone()),
            new: new.span(lines.new.clone()),
        };
        let trimmed = whole.trimmed(&old.all, &new.all);
        if trimmed.old.is_empty() || trimmed.new.is_empty() {
            hunks.push(trimmed);
            continue;
        }

        let mut next = Hunk {
            old: whole.old.start..whole.old.start,
            new: whole.new.start..whole.new.start,
        };
        for (old_line, new_line) in pair_lines(old, new, &lines) {
            let pair = Hunk {
                old: old.span(old_line..old_line + 1),
                new: new.span(new_line..new_line + 1),
            };
            hunks.push(Hunk {
                old: next.old.end..pair.old.start,
                new: next.new.end..pair.new.start,
            });
            hunks.extend(diff_within(&old.all, &new.all, &pair));
            next = pair;
        }
        hunks.push(Hunk {
            old: next.old.end..whole.old.end,
            new: next.new.end..whole.new.end,
        });
    }

    hunks.retain(|hunk| !hunk.old.is_empty() || !hunk.new.is_empty());
    hunks
}

fn diff_within(old: &Lines, new: &Lines, pair: &Hunk) -> Vec<Hunk> {
    let pair = pair.trimmed(old, new);
    let hunks = minimal_diff(&old[pair.old.clone()], &new[pair.new.clone()]);
    hunks
        .iter()
        .map(|hunk| hunk.offset(pair.old.start, pair.new.start))
        .collect()
}

/// Matches each old line of a hunk with the new line that it has become, if any, in order.
fn pair_lines(old: &Tokens, new: &Tokens, hunk: &Hunk) -> Vec<(usize, usize)> {
    let rows = hunk.old.len();
    let columns = hunk.new.len();
    if rows == 1 && columns == 1 {
        return vec![(hunk.old.start, hunk.new.start)];
    }
    if rows * columns > MAX_LINE_PAIRS {
        return Vec::new();
    }

    let old_words: Vec<_> = hunk
        .old
        .clone()
        .map(|line| old.words_of_line(line))
        .collect();
    let new_words: Vec<_> = hunk
        .new
        .clone()
        .map(|line| new.words_of_line(line))
        .collect();

    // `best[row][column]` is the highest sum of likenesses for the lines from there on.
    let mut best = vec![vec![0; columns + 1]; rows + 1];
    for row in (0..rows).rev() {
        for column in (0..columns).rev() {
            let paired = likeness(&old_words[row], &new_words[column]) + best[row + 1][column + 1];
            best[row][column] = paired.max(best[row + 1][column]).max(best[row][column + 1]);
        }
    }

    let mut pairs = Vec::new();
    let mut row = 0;
    let mut column = 0;
    while row < rows && column < columns {
        if best[row][column] == best[row + 1][column] {
            row += 1;
        } else if best[row][column] == best[row][column + 1] {
            column += 1;
        } else {
            pairs.push((hunk.old.start + row, hunk.new.start + column));
            row += 1;
            column += 1;
        }
    }
    pairs
}

/// Says in thousandths how alike two lines' words are. It is 0 unless they share most of the
/// shorter line's.
fn likeness(left: &Lines, right: &Lines) -> usize {
    let mut unmatched = right.to_vec();
    for word in left {
        if let Some(index) = unmatched.iter().position(|other| other == word) {
            unmatched.swap_remove(index);
        }
    }

    let shared = right.len() - unmatched.len();
    if shared * 2 <= left.len().min(right.len()) {
        return 0;
    }
    2000 * shared / (left.len() + right.len())
}
