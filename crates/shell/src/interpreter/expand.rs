//! From words to arguments: braces, tilde, parameters, substitutions, splitting and globs.

use glob::{MatchOptions, Pattern};

use crate::FileKind;
use crate::interpreter::Shell;
use crate::interpreter::programs::Filter;
use crate::interpreter::stream::{Stream, UNKNOWN, is_known};
use crate::syntax::{Part, Word};

const BRACE_LIMIT: usize = 1000;

/// A part of a word, whose substitutions have run but whose text is not yet worked out.
#[derive(Clone)]
pub(crate) enum Piece {
    /// Typed without quotes: braces, tilde and globs apply.
    Bare(String),
    Quoted(Stream),
    /// An unquoted expansion: splitting and globs apply.
    Split(Stream),
    /// Between two items of `"$@"`.
    Break,
}

/// Text in which each character knows whether it may be special.
type Marked = Vec<(char, bool)>;

fn unmarked(marked: &[(char, bool)]) -> String {
    marked.iter().map(|(c, _)| c).collect()
}

pub(crate) fn joined(pieces: &[Piece]) -> Stream {
    let stream = |piece: &Piece| match piece {
        Piece::Bare(text) => Stream::text(text.as_str()),
        Piece::Quoted(stream) | Piece::Split(stream) => stream.clone(),
        Piece::Break => Stream::text(" "),
    };
    Stream::join(pieces.iter().map(stream).collect())
}

impl Shell<'_> {
    /// Runs the word's substitutions.
    pub(crate) fn pieces(&mut self, word: &Word) -> Vec<Piece> {
        let mut pieces = Vec::new();
        let piece = |stream: Stream, quoted: bool| {
            if quoted {
                Piece::Quoted(stream)
            } else {
                Piece::Split(stream)
            }
        };
        for (index, part) in word.iter().enumerate() {
            match part {
                Part::Text { text, quoted: true } => {
                    pieces.push(Piece::Quoted(Stream::text(text.as_str())))
                }
                Part::Text { text, .. } => match text.strip_prefix('~').filter(|_| index == 0) {
                    Some(rest) if rest.starts_with('/') || rest.is_empty() && word.len() == 1 => {
                        pieces.extend([
                            Piece::Quoted(Stream::join(
                                self.lookup("HOME").unwrap_or_else(|| vec![Stream::Unknown]),
                            )),
                            Piece::Bare(rest.to_owned()),
                        ]);
                    }
                    Some(_) => pieces.push(Piece::Quoted(Stream::Unknown)),
                    None => pieces.push(Piece::Bare(text.clone())),
                },
                Part::Parameter {
                    name,
                    operation,
                    quoted,
                } => {
                    let items = self.parameter(name, operation.as_ref()).into_iter();
                    pieces.extend(
                        items
                            .flat_map(|item| [Piece::Break, piece(item, *quoted)])
                            .skip(1),
                    );
                }
                Part::Command { body, quoted } => {
                    let output = self
                        .subshell(|shell| shell.run(body, &Stream::Unknown))
                        .output;
                    pieces.push(piece(output.filtered(Filter::TrimEnd), *quoted));
                }
                Part::Unknown(nodes) => {
                    nodes
                        .iter()
                        .for_each(|node| drop(self.run(node, &Stream::Unknown)));
                    pieces.push(Piece::Quoted(Stream::Unknown));
                }
            }
        }
        pieces
    }

    /// A word as one text, as on the right of an assignment.
    pub(crate) fn value(&mut self, word: &Word) -> Stream {
        joined(&self.pieces(word))
    }

    fn parameter(&mut self, name: &str, operation: Option<&(&str, Word)>) -> Vec<Stream> {
        let items = self.lookup(name);
        let first = items
            .as_ref()
            .and_then(|items| items.first().cloned())
            .unwrap_or_else(|| Stream::text(""));
        let Some((operator, operand)) = operation else {
            return if matches!(name, "@" | "*") {
                items.unwrap_or_default()
            } else {
                vec![first]
            };
        };
        if operator.starts_with('[') {
            return items.unwrap_or_default();
        }
        let (operand, text) = (self.value(operand), self.glance(&first));
        let is_missing = items.is_none() || text.is_empty() && operator.starts_with(':');
        vec![match operator.trim_start_matches(':') {
            "-" if is_missing => operand,
            "=" if is_missing => {
                self.assign(name, vec![operand.clone()]);
                operand
            }
            // The shell stops here.
            "?" if is_missing => Stream::Unknown,
            "-" | "=" | "?" => first,
            "+" => {
                if is_missing {
                    Stream::text("")
                } else {
                    operand
                }
            }
            _ => {
                trim(&text, operator, &self.glance(&operand)).map_or(Stream::Unknown, Stream::text)
            }
        }]
    }

    /// The arguments that a word becomes.
    pub(crate) fn fields(&mut self, pieces: &[Piece]) -> Vec<String> {
        let mut fields: Vec<Option<Marked>> = vec![None];
        let append = |fields: &mut Vec<Option<Marked>>, text: &str, special: bool| {
            fields.last_mut().into_iter().for_each(|field| {
                field
                    .get_or_insert_default()
                    .extend(text.chars().map(|c| (c, special)))
            });
        };
        for piece in pieces {
            match piece {
                Piece::Bare(text) => append(&mut fields, text, true),
                Piece::Quoted(stream) => append(&mut fields, &self.force(stream), false),
                Piece::Split(stream) => {
                    for (index, part) in self.force(stream).split([' ', '\t', '\n']).enumerate() {
                        fields.extend((index > 0).then_some(None));
                        if !part.is_empty() {
                            append(&mut fields, part, true);
                        }
                    }
                    self.bulk |= matches!(stream, Stream::Filtered(..));
                }
                Piece::Break => fields.push(None),
            }
        }
        let mut words = Vec::new();
        for field in fields.into_iter().flatten() {
            self.braces(field)
                .iter()
                .for_each(|word| words.extend(self.glob(word)));
        }
        words
    }

    fn braces(&mut self, word: Marked) -> Vec<Marked> {
        let (mut todo, mut done) = (vec![word], Vec::new());
        while let Some(word) = todo.pop() {
            match first_brace(&word) {
                Some((start, end, choices))
                    if todo.len() + done.len() < BRACE_LIMIT
                        && self.spend(choices.len() * (1 + word.len() / 32)) =>
                {
                    todo.extend(
                        choices
                            .iter()
                            .rev()
                            .map(|choice| [&word[..start], choice, &word[end + 1..]].concat()),
                    );
                }
                Some(_) => return vec![vec![(UNKNOWN, false)]],
                None => done.push(word),
            }
        }
        done
    }

    fn glob(&mut self, word: &Marked) -> Vec<String> {
        let is_pattern = |part: &[(char, bool)]| {
            part.iter()
                .any(|(c, special)| *special && "*?[".contains(*c))
        };
        let literal = unmarked(word);
        if !is_pattern(word) || !is_known(&literal) || word.len() > 4096 {
            return vec![literal];
        }
        let options = MatchOptions {
            require_literal_leading_dot: true,
            ..MatchOptions::new()
        };
        let mut found = vec![String::new()];
        for (index, part) in word.split(|(c, _)| *c == '/').enumerate() {
            let source: String = part
                .iter()
                .map(|(c, special)| {
                    if *special {
                        c.to_string()
                    } else {
                        Pattern::escape(&c.to_string())
                    }
                })
                .collect();
            let pattern = is_pattern(part).then(|| pattern(&source)).flatten();
            let mut next = Vec::new();
            for prefix in found
                .into_iter()
                .map(|prefix| if index > 0 { prefix + "/" } else { prefix })
            {
                let Some(pattern) = &pattern else {
                    next.push(prefix + &unmarked(part));
                    continue;
                };
                let entries = self
                    .target(&format!("{prefix}."))
                    .map(|folder| self.list(&folder))
                    .unwrap_or_default();
                next.extend(
                    entries
                        .into_iter()
                        .filter(|(name, _)| pattern.matches_with(name, options))
                        .map(|(name, _)| format!("{prefix}{name}")),
                );
            }
            found = next;
        }
        found.retain(|name| {
            if name.ends_with('/') {
                self.is_folder(name)
            } else {
                self.kind_of(name).is_some()
            }
        });
        self.bulk |= !found.is_empty();
        if found.is_empty() {
            vec![literal]
        } else {
            found
        }
    }

    pub(crate) fn is_folder(&self, name: &str) -> bool {
        self.target(name).and_then(|path| self.kind(&path)) == Some(FileKind::Folder)
    }
}

/// A shell pattern, in which `**` is no more than `*`.
pub(crate) fn pattern(source: &str) -> Option<Pattern> {
    let mut chars: Vec<char> = source.replace("[^", "[!").chars().collect();
    chars.dedup_by(|a, b| *a == '*' && *b == '*');
    // Matching backtracks at every star.
    Pattern::new(&String::from_iter(&chars))
        .ok()
        .filter(|_| chars.len() <= 512 && chars.iter().filter(|c| **c == '*').count() <= 8)
}

/// `${x#p}`, `${x%p}` and `${x/a/b}`, with their doubled forms.
fn trim(text: &str, operator: &str, operand: &str) -> Option<String> {
    if !is_known(text) || !is_known(operand) || text.len() > 512 {
        return None;
    }
    if operator.starts_with('/') {
        let (old, new) = operand.split_once('/').unwrap_or((operand, ""));
        let is_plain =
            !old.is_empty() && !old.contains(['*', '?', '[', '#', '%']) && new.len() <= 512;
        return is_plain
            .then(|| text.replacen(old, new, if operator == "//" { usize::MAX } else { 1 }));
    }
    let pattern = pattern(operand)?;
    let cuts = (0..=text.len()).filter_map(|at| text.split_at_checked(at));
    let left = cuts.filter_map(|(head, tail)| {
        if operator.starts_with('#') {
            pattern.matches(head).then_some(tail)
        } else {
            pattern.matches(tail).then_some(head)
        }
    });
    let kept = if operator.len() == 2 {
        left.min_by_key(|kept| kept.len())
    } else {
        left.max_by_key(|kept| kept.len())
    };
    Some(kept.unwrap_or(text).to_owned())
}

/// The first `{a,b}` or `{1..3}` to close: where it starts and ends, and its choices.
fn first_brace(word: &Marked) -> Option<(usize, usize, Vec<Marked>)> {
    let mut start = None;
    for (at, mark) in word.iter().enumerate() {
        if *mark == ('{', true) {
            start = Some(at);
        } else if *mark == ('}', true)
            && let Some(start) = start.take()
        {
            let inner = &word[start + 1..at];
            let mut choices: Vec<Marked> = inner
                .split(|mark| *mark == (',', true))
                .map(<[_]>::to_vec)
                .collect();
            if let Some((first, last)) = unmarked(inner).split_once("..")
                && let (Ok(first), Ok(last)) = (first.parse::<u32>(), last.parse())
            {
                choices = (first..=last)
                    .take(BRACE_LIMIT)
                    .map(|number| number.to_string().chars().map(|c| (c, false)).collect())
                    .collect();
            }
            if choices.len() > 1 {
                return Some((start, at, choices));
            }
        }
    }
    None
}
