//! The shell's patterns: wildcards, braces, and the edits of `${name%pattern}`.

use std::ops::RangeInclusive;

use glob::Pattern;

use crate::unknown::is_known;

/// The most words that braces may expand to.
pub(super) const BRACE_LIMIT: usize = 1000;

/// Matching backtracks at every star, so patterns and their subjects are kept small.
const MAX_LENGTH: usize = 512;
const MAX_STARS: usize = 8;

#[derive(Clone, Copy, PartialEq)]
enum Char {
    Quoted(char),
    /// May be a wildcard or a brace.
    Unquoted(char),
}

impl Char {
    fn plain(self) -> char {
        match self {
            Self::Quoted(c) | Self::Unquoted(c) => c,
        }
    }
}

/// Text in which each character knows whether it was quoted.
#[derive(Clone, Default)]
pub(super) struct QuotedText(Vec<Char>);

impl QuotedText {
    pub(super) fn push_quoted(&mut self, text: &str) {
        self.0.extend(text.chars().map(Char::Quoted));
    }

    pub(super) fn push_unquoted(&mut self, text: &str) {
        self.0.extend(text.chars().map(Char::Unquoted));
    }

    pub(super) fn len(&self) -> usize {
        self.0.len()
    }

    pub(super) fn to_plain(&self) -> String {
        self.0.iter().map(|c| c.plain()).collect()
    }

    pub(super) fn has_wildcard(&self) -> bool {
        self.0
            .iter()
            .any(|c| matches!(c, Char::Unquoted('*' | '?' | '[')))
    }

    pub(super) fn path_components(&self) -> Vec<Self> {
        self.0
            .split(|c| c.plain() == '/')
            .map(|component| Self(component.to_vec()))
            .collect()
    }

    /// Returns the text as a pattern in which the quoted characters match only themselves.
    pub(super) fn to_pattern_source(&self) -> String {
        let mut source = String::new();
        for c in &self.0 {
            match c {
                Char::Quoted(c) => source.push_str(&Pattern::escape(&c.to_string())),
                Char::Unquoted(c) => source.push(*c),
            }
        }
        source
    }

    pub(super) fn with_replaced(&self, range: RangeInclusive<usize>, replacement: &Self) -> Self {
        let mut chars = self.0.clone();
        chars.splice(range, replacement.0.iter().copied());
        Self(chars)
    }
}

/// Compiles a shell pattern, in which `**` is no more than `*`. `None` if it is invalid or too
/// large.
pub(super) fn shell_pattern(source: &str) -> Option<Pattern> {
    let mut chars: Vec<char> = source.replace("[^", "[!").chars().collect();
    chars.dedup_by(|a, b| *a == '*' && *b == '*');

    let stars = chars.iter().filter(|c| **c == '*').count();
    if chars.len() > MAX_LENGTH || stars > MAX_STARS {
        return None;
    }
    Pattern::new(&String::from_iter(chars)).ok()
}

/// Works out `${x#p}`, `${x%p}` and `${x/a/b}`, and their doubled forms.
pub(super) fn edit_parameter(text: &str, operator: &str, operand: &str) -> Option<String> {
    if !is_known(text) || !is_known(operand) || text.len() > MAX_LENGTH {
        return None;
    }

    if operator.starts_with('/') {
        let (old, new) = operand.split_once('/').unwrap_or((operand, ""));
        if old.is_empty() || old.contains(['*', '?', '[', '#', '%']) || new.len() > MAX_LENGTH {
            return None;
        }
        let count = if operator == "//" { usize::MAX } else { 1 };
        return Some(text.replacen(old, new, count));
    }

    let pattern = shell_pattern(operand)?;
    let cuts_prefix = operator.starts_with('#');
    let mut remainders = Vec::new();
    for offset in 0..=text.len() {
        let Some((head, tail)) = text.split_at_checked(offset) else {
            continue;
        };
        if cuts_prefix && pattern.matches(head) {
            remainders.push(tail);
        } else if !cuts_prefix && pattern.matches(tail) {
            remainders.push(head);
        }
    }

    // The doubled operator cuts the longest match, and the single one the shortest.
    remainders.sort_by_cached_key(|remainder| remainder.len());
    let remainder = if operator.len() == 2 {
        remainders.first()
    } else {
        remainders.last()
    };
    Some(remainder.copied().unwrap_or(text).to_owned())
}

/// A `{a,b}` or `{1..3}` in a word.
pub(super) struct Braces {
    pub(super) range: RangeInclusive<usize>,
    pub(super) choices: Vec<QuotedText>,
}

/// Returns the first braces to close that offer more than one choice.
pub(super) fn find_braces(word: &QuotedText) -> Option<Braces> {
    let mut last_open = None;
    for (index, c) in word.0.iter().enumerate() {
        if *c == Char::Unquoted('{') {
            last_open = Some(index);
        } else if *c == Char::Unquoted('}')
            && let Some(open) = last_open.take()
        {
            let choices = brace_choices(&word.0[open + 1..index]);
            if choices.len() > 1 {
                return Some(Braces {
                    range: open..=index,
                    choices,
                });
            }
        }
    }
    None
}

fn brace_choices(inside: &[Char]) -> Vec<QuotedText> {
    let text: String = inside.iter().map(|c| c.plain()).collect();
    if let Some((first, last)) = text.split_once("..")
        && let Ok(start) = first.parse::<u32>()
        && let Ok(end) = last.parse::<u32>()
    {
        // A leading zero at either end makes all numbers equally wide.
        let has_leading_zero = |number: &str| number.len() > 1 && number.starts_with('0');
        let mut width = 0;
        if has_leading_zero(first) || has_leading_zero(last) {
            width = first.len().max(last.len()).min(20);
        }

        let mut choices = Vec::new();
        for distance in (0..=start.abs_diff(end)).take(BRACE_LIMIT) {
            let number = if start <= end {
                start + distance
            } else {
                start - distance
            };
            let mut choice = QuotedText::default();
            choice.push_quoted(&format!("{number:0width$}"));
            choices.push(choice);
        }
        return choices;
    }

    inside
        .split(|c| *c == Char::Unquoted(','))
        .map(|choice| QuotedText(choice.to_vec()))
        .collect()
}
