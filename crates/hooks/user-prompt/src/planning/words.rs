//! A prompt's words, and the few that matter to planning.

use std::ops::Range;

pub(super) const JOBS: &str = "analyze analyse review audit summarize summarise analysis summary summaries reviews audits reviewing analyzing analysing auditing summarizing summarising";
pub(super) const EDITS: &str = "add address apply bump change clean commit convert correct create delete document edit extract fix format implement improve make merge migrate \
    modify move optimise optimize patch port push refactor remove rename repair replace resolve rewrite save simplify split tidy translate update upgrade write \
    put append insert strip drop get eliminate harden cleanup reformat polish shorten rework restructure deploy";
pub(super) const ABBREVIATIONS: [&str; 3] = ["e.g", "i.e", "w.r.t"];
/// After these, a verb gives an order.
const LINKS: &str = "and then also please or plus just & + should must afterwards you";

#[derive(Debug)]
pub(super) struct Word<'a> {
    /// Without the quotes and punctuation around it.
    pub(super) text: &'a str,
    pub(super) lower: String,
    /// With its quotes, but not the punctuation after it.
    pub(super) range: Range<usize>,
    pub(super) starts_line: bool,
    /// The punctuation after it, or a space.
    pub(super) mark: char,
}

impl Word<'_> {
    /// Whether it is in a list that spaces separate. A `*` ends a stem.
    pub(super) fn is(&self, list: &str) -> bool {
        list.split(' ').any(|known| {
            known
                .strip_suffix('*')
                .map_or(known == self.lower, |stem| self.lower.starts_with(stem))
        })
    }
}

/// List bullets and dashes are no words.
pub(super) fn words(prompt: &str) -> Vec<Word<'_>> {
    let (mut words, mut at, mut starts_line): (Vec<Word>, _, _) = (Vec::new(), 0, true);
    for piece in prompt.split_inclusive(|c: char| c.is_whitespace() || c == ',') {
        let body = piece
            .trim_end()
            .trim_end_matches([',', '.', ';', ':', '!', '?', ')'])
            .trim_start_matches('(');
        let text = body
            .trim_matches(['`', '"', '\'', '*', '“', '”', '‘', '’'])
            .trim_start_matches('@');
        let start = at + piece.len() - piece.trim_start_matches('(').len();
        let is_bullet = text.chars().all(|c| "-–—•".contains(c))
            || starts_line && text.chars().all(|c| c.is_ascii_digit());
        if !is_bullet {
            let mark = piece
                .trim_end()
                .chars()
                .last()
                .filter(|c| ",.;:!?".contains(*c) && !ABBREVIATIONS.contains(&text))
                .unwrap_or(' ');
            words.push(Word {
                text,
                lower: text.to_lowercase().replace('’', "'"),
                range: start..start + body.len(),
                starts_line,
                mark,
            });
        } else if let Some(last) = words
            .last_mut()
            .filter(|last| last.mark == ' ' && !text.is_empty())
        {
            last.mark = ',';
        }
        starts_line = piece.ends_with('\n') || starts_line && is_bullet;
        at += piece.len();
    }
    words
}

/// Whether any clause orders a change.
pub(super) fn orders_an_edit(words: &[Word]) -> bool {
    words.iter().enumerate().any(|(index, word)| {
        let before = &words[..index];
        let starts_clause = word.starts_line || before.last().is_none_or(|last| last.mark != ' ' || last.is(LINKS));
        let mut clause = before.iter().rev().take_while(|word| word.mark == ' ').take(4);
        let is_forbidden = clause.any(|word| word.is("don't dont not never without no"));
        let is_gerund = word.is("fixing removing correcting updating adding replacing rewriting refactoring deleting patching applying editing") && before.last().is_some_and(|last| last.mark == ',' || last.is("while by"));
        let is_joined = word.lower.split(['/', '+', '&']).skip(1).any(|part| part == "fix");
        (word.is(EDITS) && starts_clause || is_gerund || is_joined) && !is_forbidden
    })
}
