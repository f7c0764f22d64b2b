//! Decides whether a change stands on its own, beside tokens that another author wrote.
//!
//! In `f(a, b, c)`, the `, c` does not need the `, b`. In `f(a, b=1)`, the `=1` does.

use std::ops::Range;

use super::tokens::{is_blank, is_line_end, is_word};
use crate::text::Lines;

/// A hunk of tokens, with the ones that it puts in.
#[derive(Clone, PartialEq)]
pub(super) struct Splice<'a> {
    pub(super) old: Range<usize>,
    pub(super) new: &'a Lines<'a>,
}

/// Whether `change` can be made although `undo` takes another's tokens out of `text`.
pub(super) fn are_independent(text: &Lines, undo: &Splice, change: &Splice) -> bool {
    if undo.old.is_empty() && undo.old == change.old {
        // Both put something in one place. Only whole lines have an order that does no harm.
        return ends_line(undo.new) && ends_line(change.new);
    }

    let follows = undo.old.end <= change.old.start;
    let gap = if follows {
        &text[undo.old.end..change.old.start]
    } else if change.old.end <= undo.old.start {
        &text[change.old.end..undo.old.start]
    } else {
        return false;
    };

    let is_apart = !gap.iter().all(|token| is_blank(token));
    let only_inserts = change.old.is_empty();
    if is_apart || !only_inserts || undo.old.is_empty() {
        return true;
    }

    if follows {
        may_follow(text, undo, change.new)
    } else {
        may_precede(text, undo, change.new)
    }
}

/// Whether tokens that are inserted right after another's are an item of their own.
fn may_follow(text: &Lines, undo: &Splice, inserted: &Lines) -> bool {
    let theirs = &text[undo.old.clone()];
    if ends_line(theirs) || is_line_end(inserted[0]) {
        return true;
    }

    // After a comment, only another comment stands alone.
    let lead = leading_punctuation(inserted);
    if has_comment(theirs) {
        return is_blank(inserted[0]) && has_comment(lead);
    }

    let were_added = undo.new.is_empty();
    let their_lead = leading_punctuation(theirs);
    if were_added
        && (starts_with_comma(trailing_punctuation(theirs)) || is_same_separator(their_lead, lead))
    {
        return true;
    }

    let bracket = enclosing_bracket(&text[..undo.old.end]);
    let is_in_committed_list = bracket.is_some_and(|bracket| bracket < undo.old.start);
    starts_with_comma(lead)
        && (starts_with_comma(their_lead) || is_in_committed_list || !were_added)
}

/// Whether tokens that are inserted right before another's are an item of their own.
fn may_precede(text: &Lines, undo: &Splice, inserted: &Lines) -> bool {
    let theirs = &text[undo.old.clone()];
    if ends_line(inserted) || is_line_end(theirs[0]) {
        return true;
    }

    let were_added = undo.new.is_empty();
    let their_lead = leading_punctuation(theirs);
    let their_trail = trailing_punctuation(theirs);
    let trail = trailing_punctuation(inserted);
    if were_added
        && (starts_with_comma(their_lead)
            || has_comment(their_lead)
            || is_same_separator(their_trail, trail))
    {
        return true;
    }

    // Both continue the committed words on their left, as `[int]` and ` = None` do.
    let is_complete = inserted.last().is_some_and(|token| ends_item(token));
    let follows_item = text[..undo.old.start]
        .last()
        .is_some_and(|token| ends_item(token));
    if were_added && follows_item && is_complete && !is_of_item(theirs[0]) {
        return true;
    }

    let closes_list = text.get(undo.old.end).is_some_and(|token| is_closer(token));
    starts_with_comma(trail) && (starts_with_comma(their_trail) || closes_list || !were_added)
}

/// Returns the innermost bracket that is still open at the end of the tokens.
pub(super) fn enclosing_bracket(tokens: &Lines) -> Option<usize> {
    let mut closed = 0;
    for (index, token) in tokens.iter().enumerate().rev() {
        if is_closer(token) {
            closed += 1;
        } else if is_opener(token) && closed == 0 {
            return Some(index);
        } else if is_opener(token) {
            closed -= 1;
        }
    }
    None
}

pub(super) fn is_opener(token: &[u8]) -> bool {
    matches!(token, b"(" | b"[" | b"{")
}

pub(super) fn is_closer(token: &[u8]) -> bool {
    matches!(token, b")" | b"]" | b"}")
}

fn ends_line(tokens: &Lines) -> bool {
    tokens.last().is_some_and(|token| is_line_end(token))
}

fn has_comment(tokens: &Lines) -> bool {
    let text = tokens.concat();
    text.contains(&b'#') || text.windows(2).any(|pair| pair == b"//")
}

/// Whether a token is part of a list's item, and not of what separates the items.
fn is_of_item(token: &[u8]) -> bool {
    is_word(token) || is_opener(token) || is_closer(token) || matches!(token, b"\"" | b"'" | b"`")
}

fn ends_item(token: &[u8]) -> bool {
    is_of_item(token) && !is_opener(token)
}

fn leading_punctuation<'a>(tokens: &'a Lines<'a>) -> &'a Lines<'a> {
    let first_of_item = tokens.iter().position(|token| is_of_item(token));
    &tokens[..first_of_item.unwrap_or(tokens.len())]
}

fn trailing_punctuation<'a>(tokens: &'a Lines<'a>) -> &'a Lines<'a> {
    let last_of_item = tokens.iter().rposition(|token| is_of_item(token));
    &tokens[last_of_item.map_or(0, |index| index + 1)..]
}

fn starts_with_comma(punctuation: &Lines) -> bool {
    punctuation.first().is_some_and(|token| *token == b",")
}

fn is_same_separator(left: &Lines, right: &Lines) -> bool {
    !left.is_empty() && left == right
}
