//! A prompt's words, and the few that matter to planning.
//!
//! A list of words is one string with spaces between them. A `*` at the end of one makes it a stem.

use std::ops::Range;

/// The read-only jobs that a prompt can order.
pub(super) const JOBS: &str = "analyze analyse review audit summarize summarise analysis summary \
    summaries reviews audits reviewing analyzing analysing auditing summarizing summarising";

/// Verbs that order a change.
pub(super) const EDITS: &str = "add address apply bump change clean commit convert correct create \
    delete document edit extract fix format implement improve make merge migrate modify move \
    optimise optimize patch port push refactor remove rename repair replace resolve rewrite save \
    simplify split tidy translate update upgrade write put append insert strip drop get eliminate \
    harden cleanup reformat polish shorten rework restructure deploy";

const EDIT_GERUNDS: &str = "fixing removing correcting updating adding replacing rewriting \
    refactoring deleting patching applying editing";

/// After these, a verb gives an order.
const BEFORE_AN_ORDER: &str = "and then also please or plus just & + should must afterwards you";

pub(super) const ABBREVIATIONS: [&str; 3] = ["e.g", "i.e", "w.r.t"];

#[derive(Debug)]
pub(super) struct Word<'a> {
    /// Without the quotes and punctuation around it.
    pub(super) text: &'a str,
    pub(super) lowercase: String,
    /// Its place in the prompt, with its quotes but not the punctuation after it.
    pub(super) range: Range<usize>,
    pub(super) starts_line: bool,
    /// The punctuation after it.
    pub(super) punctuation: Option<char>,
}

impl Word<'_> {
    /// Whether it is in the list.
    pub(super) fn is(&self, list: &str) -> bool {
        list.split(' ')
            .any(|listed| match listed.strip_suffix('*') {
                Some(stem) => self.lowercase.starts_with(stem),
                None => self.lowercase == listed,
            })
    }

    pub(super) fn ends_sentence(&self) -> bool {
        matches!(self.punctuation, Some('.' | '!' | '?'))
    }

    pub(super) fn ends_main_clause(&self) -> bool {
        self.ends_sentence() || self.punctuation == Some(';')
    }
}

/// Whether there is a word at `index`, and it is in the list.
pub(super) fn is_at(words: &[Word], index: usize, list: &str) -> bool {
    words.get(index).is_some_and(|word| word.is(list))
}

/// Whether any of the words is in the list.
pub(super) fn has_any(words: &[Word], list: &str) -> bool {
    words.iter().any(|word| word.is(list))
}

/// Splits a prompt into words. List bullets and dashes are none.
pub(super) fn split_words(prompt: &str) -> Vec<Word<'_>> {
    let mut words: Vec<Word> = Vec::new();
    let mut offset = 0;
    let mut starts_line = true;
    for piece in prompt.split_inclusive(|c: char| c.is_whitespace() || c == ',') {
        let unopened = piece.trim_start_matches('(');
        let quoted = unopened
            .trim_end()
            .trim_end_matches([',', '.', ';', ':', '!', '?', ')']);
        let text = quoted
            .trim_matches(['`', '"', '\'', '*', '“', '”', '‘', '’'])
            .trim_start_matches('@');

        let is_dash = text.chars().all(|c| "-–—•".contains(c));
        let is_bullet = is_dash || (starts_line && text.chars().all(|c| c.is_ascii_digit()));
        if !is_bullet {
            let start = offset + piece.len() - unopened.len();
            let last_char = piece.trim_end().chars().last();
            words.push(Word {
                text,
                lowercase: text.to_lowercase().replace('’', "'"),
                range: start..start + quoted.len(),
                starts_line,
                punctuation: last_char
                    .filter(|c| ",.;:!?".contains(*c) && !ABBREVIATIONS.contains(&text)),
            });
        } else if !text.is_empty()
            && let Some(previous) = words.last_mut()
        {
            // A dash or a bullet separates as a comma does.
            previous.punctuation.get_or_insert(',');
        }

        starts_line = piece.ends_with('\n') || (starts_line && is_bullet);
        offset += piece.len();
    }
    words
}

/// Whether any clause orders a change.
pub(super) fn orders_an_edit(words: &[Word]) -> bool {
    for (index, word) in words.iter().enumerate() {
        let before = &words[..index];
        let previous = before.last();

        let starts_clause = word.starts_line
            || previous.is_none_or(|previous| {
                previous.punctuation.is_some() || previous.is(BEFORE_AN_ORDER)
            });
        let is_imperative = starts_clause && word.is(EDITS);
        // As in "review it, fixing what you find".
        let is_gerund = word.is(EDIT_GERUNDS)
            && previous.is_some_and(|previous| {
                previous.punctuation == Some(',') || previous.is("while by")
            });
        // As in "review/fix".
        let is_compound = word
            .lowercase
            .split(['/', '+', '&'])
            .skip(1)
            .any(|part| part == "fix");

        if (is_imperative || is_gerund || is_compound) && !ends_with_negation(before) {
            return true;
        }
    }
    false
}

fn ends_with_negation(words: &[Word]) -> bool {
    let clause = words
        .iter()
        .rev()
        .take_while(|word| word.punctuation.is_none());
    clause
        .take(4)
        .any(|word| word.is("don't dont not never without no"))
}
