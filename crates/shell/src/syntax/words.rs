//! Parses words: quoting, parameters and substitutions.

use super::Quotes::{self, Quoted, Unquoted};
use super::parser::{Parser, ends_word, is_name_char};
use super::{Node, Operation, Parsed, Part, Word};
use crate::quoting::Quoting;
use crate::unknown::UNKNOWN;

/// What can follow the name in `${...}`, longer ones first.
const OPERATORS: [&str; 16] = [
    "[@]", "[*]", ":-", ":=", ":?", ":+", "##", "%%", "//", "-", "=", "?", "+", "#", "%", "/",
];

/// The one-character names of the shell's own parameters.
const SPECIAL_PARAMETERS: &str = "@*#?$!-";

fn push_text(word: &mut Word, more: &str, more_quotes: Quotes) {
    match word.last_mut() {
        Some(Part::Text { text, quotes }) if *quotes == more_quotes => text.push_str(more),
        _ => word.push(Part::Text {
            text: more.to_owned(),
            quotes: more_quotes,
        }),
    }
}

fn push_char(word: &mut Word, c: char, quotes: Quotes) {
    push_text(word, c.encode_utf8(&mut [0; 4]), quotes);
}

impl Parser<'_> {
    /// Parses a word, if one comes next.
    pub(super) fn word(&mut self) -> Parsed<Option<Word>> {
        let word = self.word_until(ends_word)?;
        if word.is_empty() {
            Ok(None)
        } else {
            Ok(Some(word))
        }
    }

    pub(super) fn required_word(&mut self) -> Parsed<Word> {
        self.skip_blanks();
        match self.word()? {
            Some(word) => Ok(word),
            None => self.error(),
        }
    }

    pub(super) fn words(&mut self) -> Parsed<Vec<Word>> {
        let mut words = Vec::new();
        self.skip_blanks();
        while let Some(word) = self.word()? {
            words.push(word);
            self.skip_blanks();
        }
        Ok(words)
    }

    fn word_until(&mut self, is_end: fn(char) -> bool) -> Parsed<Word> {
        let mut word = Word::new();
        loop {
            // A process substitution stands for a pipe, which gives the command's output.
            if self.eat("<(") || self.eat(">(") {
                word.push(Part::quoted("/dev/fd/"));
                word.push(Part::Command {
                    body: self.substitution()?,
                    quotes: Quoted,
                });
                continue;
            }
            if self.peek().is_none_or(is_end) {
                return Ok(word);
            }

            let c = self.next()?;
            let start = self.offset;
            match c {
                '\\' if self.eat("\n") || self.rest().is_empty() => {}
                '\\' => push_char(&mut word, self.next()?, Quoted),
                '\'' => {
                    push_text(&mut word, self.take_while(|c| c != '\''), Quoted);
                    self.expect("'")?;
                    self.mark_quoting(start, Quoting::Single);
                }
                '"' => {
                    word.extend(self.double_quoted(Some('"'))?);
                    self.mark_quoting(start, Quoting::Double);
                }
                '$' if self.eat("'") => {
                    push_text(&mut word, &self.ansi_c_quoted()?, Quoted);
                    self.mark_quoting(start + 1, Quoting::Single);
                }
                '$' if self.peek() == Some('"') => {}
                '$' => self.expansion(&mut word, Unquoted)?,
                '`' => word.push(self.backquoted(Unquoted)?),
                // An extended glob, whose matches we do not work out.
                '!' | '@' | '+' | '*' | '?' if self.eat("(") => {
                    self.take_while(|c| c != ')');
                    self.expect(")")?;
                    word.push(Part::Unknown(Vec::new()));
                }
                _ => push_char(&mut word, c, Unquoted),
            }
        }
    }

    /// Parses the inside of double quotes. With no `end` it reads all the rest, as for a heredoc.
    pub(super) fn double_quoted(&mut self, end: Option<char>) -> Parsed<Word> {
        let is_special = |c: char| matches!(c, '\\' | '$' | '`') || Some(c) == end;
        let mut word = Word::new();
        loop {
            let plain = self.take_while(|c| !is_special(c));
            let is_at_end = self.peek() == end;
            // Empty quotes still make a word.
            if !plain.is_empty() || (is_at_end && word.is_empty()) {
                push_text(&mut word, plain, Quoted);
            }
            if is_at_end {
                self.offset += end.map_or(0, char::len_utf8);
                return Ok(word);
            }

            match self.next()? {
                '$' => self.expansion(&mut word, Quoted)?,
                '`' => word.push(self.backquoted(Quoted)?),
                // What is left is a backslash.
                _ if self.eat("\n") => {}
                _ if self.peek().is_some_and(is_special) => {
                    push_char(&mut word, self.next()?, Quoted);
                }
                _ => push_text(&mut word, "\\", Quoted),
            }
        }
    }

    /// Parses the inside of `$'...'`.
    fn ansi_c_quoted(&mut self) -> Parsed<String> {
        let mut text = String::new();
        loop {
            let c = match self.next()? {
                '\'' => return Ok(text),
                '\\' => match self.next()? {
                    'n' => '\n',
                    't' => '\t',
                    'r' => '\r',
                    c @ ('\\' | '\'' | '"') => c,
                    _ => UNKNOWN,
                },
                c => c,
            };
            text.push(c);
        }
    }

    /// Parses what follows `$(`, up to its closing parenthesis.
    fn substitution(&mut self) -> Parsed<Node> {
        let start = self.offset;
        // Heredocs that began outside wait for the end of the outer line.
        let outer_heredocs = std::mem::take(&mut self.pending_heredocs);
        let body = self.list()?;
        self.pending_heredocs = outer_heredocs;

        self.expect(")")?;
        self.mark_quoting(start, Quoting::Bare);
        Ok(body)
    }

    fn backquoted(&mut self, quotes: Quotes) -> Parsed<Part> {
        let can_be_escaped = |c: char| "\\`$".contains(c) || (quotes == Quoted && c == '"');
        let mut source = String::new();
        loop {
            match self.next()? {
                '`' => break,
                '\\' if self.peek().is_some_and(can_be_escaped) => source.push(self.next()?),
                c => source.push(c),
            }
        }

        // Bash parses this only when it gets here, so an error in it stops nothing else.
        match Parser::for_nested_text(&source, self.depth).script() {
            Ok(body) => Ok(Part::Command { body, quotes }),
            Err(_) => Ok(Part::Unknown(Vec::new())),
        }
    }

    /// Parses `(( ... ))`, if that comes next and is not two subshells.
    pub(super) fn arithmetic(&mut self) -> Parsed<Option<Part>> {
        let Some(expression) = arithmetic_at_start(self.rest()) else {
            return Ok(None);
        };
        self.offset += expression.len() + "(())".len();

        let word = self.nested(|parser| {
            Parser::for_nested_text(expression, parser.depth).double_quoted(None)
        })?;
        Ok(Some(Part::Unknown(vec![Node::Data(vec![word])])))
    }

    /// Parses what follows a `$`, and adds it to `word`.
    fn expansion(&mut self, word: &mut Word, quotes: Quotes) -> Parsed<()> {
        if let Some(part) = self.arithmetic()? {
            word.push(part);
        } else if self.eat("(") {
            word.push(Part::Command {
                body: self.substitution()?,
                quotes,
            });
        } else if self.eat("{") {
            word.push(self.nested(|parser| parser.braced_parameter(quotes))?);
        } else if self.peek().is_some_and(|c| c.is_ascii_digit()) {
            // Without braces, `$10` is `$1` and a zero.
            word.push(Part::Parameter {
                name: self.next()?.to_string(),
                operation: None,
                quotes,
            });
        } else {
            let name = self.parameter_name()?;
            if name.is_empty() {
                push_text(word, "$", quotes);
            } else {
                word.push(Part::Parameter {
                    name,
                    operation: None,
                    quotes,
                });
            }
        }
        Ok(())
    }

    fn parameter_name(&mut self) -> Parsed<String> {
        if self.peek().is_some_and(|c| SPECIAL_PARAMETERS.contains(c)) {
            return Ok(self.next()?.to_string());
        }
        Ok(self.take_while(is_name_char).to_owned())
    }

    /// Parses what follows `${`, up to its closing brace.
    fn braced_parameter(&mut self, quotes: Quotes) -> Parsed<Part> {
        let name = self.parameter_name()?;
        let operator = OPERATORS.into_iter().find(|operator| self.eat(operator));
        let operand = self.word_until(|c| c == '}')?;
        self.expect("}")?;

        if operator.is_none() && !operand.is_empty() {
            return Ok(Part::Unknown(vec![Node::Data(vec![operand])]));
        }
        let operation = operator.map(|operator| Operation { operator, operand });
        Ok(Part::Parameter {
            name,
            operation,
            quotes,
        })
    }
}

/// Returns the expression inside the `(( ... ))` that `text` starts with.
fn arithmetic_at_start(text: &str) -> Option<&str> {
    let inside = text.strip_prefix("((")?;
    let mut open_parentheses = 0_usize;
    for (offset, c) in inside.char_indices() {
        match c {
            '(' => open_parentheses += 1,
            ')' if open_parentheses > 0 => open_parentheses -= 1,
            ')' if inside[offset..].starts_with("))") => return Some(&inside[..offset]),
            ')' => return None,
            _ => {}
        }
    }
    None
}
