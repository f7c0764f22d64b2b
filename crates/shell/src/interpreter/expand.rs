//! Turns words into arguments: tilde, parameters and substitutions first, then splitting, braces
//! and globs.

use glob::{MatchOptions, Pattern};

use super::files::MAX_PATH_LENGTH;
use super::patterns::{BRACE_LIMIT, QuotedText, edit_parameter, find_braces, shell_pattern};
use super::programs::Filter;
use super::{Shell, Stream};
use crate::syntax::{Operation, Part, Quotes, Word};
use crate::unknown::{UNKNOWN, is_known};

/// A part of a word, whose substitutions have run but whose text is not yet worked out.
#[derive(Clone)]
pub(super) enum Piece {
    /// Text typed without quotes: braces and globs apply.
    Bare(String),
    Quoted(Stream),
    /// An unquoted expansion: splitting and globs apply.
    Unquoted(Stream),
    /// Stands between two items of `"$@"`.
    Separator,
}

impl Piece {
    fn expansion(stream: Stream, quotes: Quotes) -> Self {
        match quotes {
            Quotes::Quoted => Self::Quoted(stream),
            Quotes::Unquoted => Self::Unquoted(stream),
        }
    }
}

pub(super) fn join_pieces(pieces: &[Piece]) -> Stream {
    let mut streams = Vec::new();
    for piece in pieces {
        streams.push(match piece {
            Piece::Bare(text) => Stream::text(text.as_str()),
            Piece::Quoted(stream) | Piece::Unquoted(stream) => stream.clone(),
            Piece::Separator => Stream::text(" "),
        });
    }
    Stream::join(streams)
}

impl Shell<'_> {
    /// Runs the word's substitutions, and looks up its parameters.
    pub(super) fn substitute(&mut self, word: &Word) -> Vec<Piece> {
        let conditions = self.conditions;
        let mut pieces = Vec::new();
        for (index, part) in word.iter().enumerate() {
            match part {
                Part::Text {
                    text,
                    quotes: Quotes::Quoted,
                } => pieces.push(Piece::Quoted(Stream::text(text.as_str()))),
                Part::Text { text, .. } if index == 0 && text.starts_with('~') => {
                    pieces.extend(self.expand_tilde(&text[1..], word));
                }
                Part::Text { text, .. } => pieces.push(Piece::Bare(text.clone())),
                Part::Parameter {
                    name,
                    operation,
                    quotes,
                } => {
                    let items = self.parameter(name, operation.as_ref());
                    pieces.extend(separated_expansions(items, *quotes));
                }
                Part::Command { body, quotes } => {
                    let result = self.in_subshell(|shell| shell.run(body, &Stream::Unknown));
                    let output = result.output.filtered(Filter::TrimNewlines);
                    pieces.push(Piece::expansion(output, *quotes));
                }
                Part::Unknown(nodes) => {
                    for node in nodes {
                        self.run(node, &Stream::Unknown);
                    }
                    pieces.push(Piece::Quoted(Stream::Unknown));
                }
            }

            // A command runs even if a substitution in it has failed.
            self.conditions = conditions;
        }
        pieces
    }

    pub(super) fn substitute_all(&mut self, words: &[Word]) -> Vec<Vec<Piece>> {
        words.iter().map(|word| self.substitute(word)).collect()
    }

    /// Returns a word as one text, as on the right of an assignment.
    pub(super) fn word_value(&mut self, word: &Word) -> Stream {
        join_pieces(&self.substitute(word))
    }

    /// Expands `~` and `~/path`. Another user's home, as in `~name`, is unknown.
    fn expand_tilde(&self, after_tilde: &str, word: &Word) -> Vec<Piece> {
        let is_tilde_alone = after_tilde.is_empty() && word.len() == 1;
        if !is_tilde_alone && !after_tilde.starts_with('/') {
            return vec![Piece::Quoted(Stream::Unknown)];
        }
        let home = self.lookup("HOME").map_or(Stream::Unknown, Stream::join);
        vec![Piece::Quoted(home), Piece::Bare(after_tilde.to_owned())]
    }

    /// Returns the items that `$name` or `${name...}` expands to.
    fn parameter(&mut self, name: &str, operation: Option<&Operation>) -> Vec<Stream> {
        let mut items = self.lookup(name);
        let has_default =
            operation.is_some_and(|operation| operation.operator.contains(['-', '=', '+']));
        if items.is_none() && self.scope.stops_on_unset && !has_default {
            items = Some(vec![Stream::Unknown]);
        }
        let is_whole_array = match operation {
            Some(operation) => operation.operator.starts_with('['),
            None => name == "@" || name == "*",
        };
        if is_whole_array {
            return items.unwrap_or_default();
        }

        let value = items
            .iter()
            .flatten()
            .next()
            .cloned()
            .unwrap_or_else(Stream::empty);
        let Some(Operation { operator, operand }) = operation else {
            return vec![value];
        };

        let operand = self.word_value(operand);
        let text = self.evaluate_cheaply(&value);
        // With a colon, an empty value counts as missing too.
        let is_missing = items.is_none() || (text.is_empty() && operator.starts_with(':'));
        let result = match operator.trim_start_matches(':') {
            "-" if is_missing => operand,
            "=" if is_missing => {
                self.assign(name, vec![operand.clone()]);
                operand
            }
            // The shell stops here.
            "?" if is_missing => Stream::Unknown,
            "-" | "=" | "?" => value,
            "+" if is_missing => Stream::empty(),
            "+" => operand,
            _ => {
                let operand = self.evaluate_cheaply(&operand);
                edit_parameter(&text, operator, &operand).map_or(Stream::Unknown, Stream::text)
            }
        };
        vec![result]
    }

    /// Returns the arguments that a word becomes.
    pub(super) fn expand(&mut self, pieces: &[Piece]) -> Vec<String> {
        let mut arguments = Vec::new();
        for field in self.split_fields(pieces) {
            for word in self.expand_braces(field) {
                arguments.extend(self.expand_glob(&word));
            }
        }
        arguments
    }

    fn split_fields(&mut self, pieces: &[Piece]) -> Vec<QuotedText> {
        let mut fields = Vec::new();
        // `None` until something starts a field. Empty quotes do; an empty expansion does not.
        let mut current: Option<QuotedText> = None;
        for piece in pieces {
            match piece {
                Piece::Bare(text) => current.get_or_insert_default().push_unquoted(text),
                Piece::Quoted(stream) => current
                    .get_or_insert_default()
                    .push_quoted(&self.evaluate(stream)),
                Piece::Unquoted(stream) => {
                    split_on_blanks(&self.evaluate(stream), &mut current, &mut fields);
                    // A command substitution is a list that nobody typed.
                    self.is_bulk |= matches!(stream, Stream::Filtered(..));
                }
                Piece::Separator => fields.extend(current.take()),
            }
        }
        fields.extend(current);
        fields
    }

    fn expand_braces(&mut self, word: QuotedText) -> Vec<QuotedText> {
        let mut pending = vec![word];
        let mut expanded = Vec::new();
        while let Some(word) = pending.pop() {
            let Some(braces) = find_braces(&word) else {
                expanded.push(word);
                continue;
            };

            let cost = braces.choices.len() * (1 + word.len() / 32);
            if pending.len() + expanded.len() >= BRACE_LIMIT || !self.spend(cost) {
                let mut unknown = QuotedText::default();
                unknown.push_quoted(&UNKNOWN.to_string());
                return vec![unknown];
            }
            for choice in braces.choices.iter().rev() {
                pending.push(word.with_replaced(braces.range.clone(), choice));
            }
        }
        expanded
    }

    /// Returns the names that match the word, or the word itself if there are none.
    pub(super) fn expand_glob(&mut self, word: &QuotedText) -> Vec<String> {
        let literal = word.to_plain();
        if !word.has_wildcard() || !is_known(&literal) || word.len() > MAX_PATH_LENGTH {
            return vec![literal];
        }

        let mut paths = vec![String::new()];
        for (index, component) in word.path_components().iter().enumerate() {
            let pattern = if component.has_wildcard() {
                shell_pattern(&component.to_pattern_source())
            } else {
                None
            };

            let mut longer_paths = Vec::new();
            for mut prefix in paths {
                if index > 0 {
                    prefix.push('/');
                }
                match &pattern {
                    Some(pattern) => longer_paths.extend(self.matching_entries(&prefix, pattern)),
                    None => longer_paths.push(prefix + &component.to_plain()),
                }
            }
            paths = longer_paths;
        }

        paths.retain(|path| {
            if path.ends_with('/') {
                self.is_folder(path)
            } else {
                self.kind_of(path).is_some()
            }
        });
        if paths.is_empty() {
            return vec![literal];
        }
        self.is_bulk = true;
        paths
    }

    /// Returns the matching entries of the folder `prefix`, each with `prefix` in front.
    fn matching_entries(&mut self, prefix: &str, pattern: &Pattern) -> Vec<String> {
        let Some(folder) = self.resolve_target(&format!("{prefix}.")) else {
            return Vec::new();
        };
        let options = MatchOptions {
            require_literal_leading_dot: true,
            ..MatchOptions::new()
        };

        let mut paths = Vec::new();
        for (name, _) in self.list(&folder) {
            if pattern.matches_with(&name, options) {
                paths.push(format!("{prefix}{name}"));
            }
        }
        paths
    }
}

/// Returns the pieces for a parameter's items, such as those of `$@`, each in a field of its own.
fn separated_expansions(items: Vec<Stream>, quotes: Quotes) -> Vec<Piece> {
    let mut pieces = Vec::new();
    for item in items {
        if !pieces.is_empty() {
            pieces.push(Piece::Separator);
        }
        pieces.push(Piece::expansion(item, quotes));
    }
    pieces
}

/// Adds unquoted text to the `current` field. Each blank in it moves that field to `fields`.
fn split_on_blanks(text: &str, current: &mut Option<QuotedText>, fields: &mut Vec<QuotedText>) {
    for (index, part) in text.split([' ', '\t', '\n']).enumerate() {
        if index > 0 {
            fields.extend(current.take());
        }
        if !part.is_empty() {
            current.get_or_insert_default().push_unquoted(part);
        }
    }
}
