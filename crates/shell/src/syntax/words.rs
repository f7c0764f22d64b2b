//! Words: quoting, parameters and substitutions.

use super::{Node, Parsed, Parser, Part, Word, ends_word, in_name};

/// Longer ones first.
const OPERATORS: [&str; 16] = [
    "[@]", "[*]", ":-", ":=", ":?", ":+", "##", "%%", "//", "-", "=", "?", "+", "#", "%", "/",
];

fn push(word: &mut Word, more: &str, is_quoted: bool) {
    match word.last_mut() {
        Some(Part::Text { text, quoted }) if *quoted == is_quoted => text.push_str(more),
        _ => word.push(Part::Text {
            text: more.to_owned(),
            quoted: is_quoted,
        }),
    }
}

fn push_char(word: &mut Word, c: char, quoted: bool) {
    push(word, c.encode_utf8(&mut [0; 4]), quoted);
}

impl Parser<'_> {
    pub(super) fn word(&mut self) -> Parsed<Option<Word>> {
        let word = self.unquoted(ends_word)?;
        Ok((!word.is_empty()).then_some(word))
    }

    fn unquoted(&mut self, ends: fn(char) -> bool) -> Parsed<Word> {
        let mut word = Vec::new();
        loop {
            if self.eat("<(") || self.eat(">(") {
                // It stands for a pipe. Reading that gives the command's output.
                word.extend([
                    Part::Text {
                        text: "/dev/fd/".into(),
                        quoted: true,
                    },
                    Part::Command {
                        body: self.substitution()?,
                        quoted: true,
                    },
                ]);
                continue;
            }
            let Some(c) = self.peek().filter(|c| !ends(*c)) else {
                return Ok(word);
            };
            self.at += c.len_utf8();
            match c {
                '\\' if self.eat("\n") || self.rest().is_empty() => {}
                '\\' => push_char(&mut word, self.next()?, true),
                '\'' => {
                    push(&mut word, self.take_while(|c| c != '\''), true);
                    self.expect("'")?;
                }
                '"' => word.extend(self.quoted(Some('"'))?),
                '$' if self.eat("'") => push(&mut word, &self.escaped()?, true),
                '$' if self.peek() == Some('"') => {}
                '$' => self.dollar(&mut word, false)?,
                '`' => word.push(self.backquoted(false)?),
                // An extended glob, whose matches we do not work out.
                '!' | '@' | '+' | '*' | '?' if self.eat("(") => {
                    self.take_while(|c| c != ')');
                    self.expect(")")?;
                    word.push(Part::Unknown(Vec::new()));
                }
                _ => push_char(&mut word, c, false),
            }
        }
    }

    /// The inside of double quotes; with no `end`, of a heredoc.
    pub(super) fn quoted(&mut self, end: Option<char>) -> Parsed<Word> {
        let mut word = Vec::new();
        loop {
            let plain = self.take_while(|c| !matches!(c, '\\' | '$' | '`') && Some(c) != end);
            let is_over = self.peek() == end;
            if !plain.is_empty() || is_over && word.is_empty() {
                push(&mut word, plain, true);
            }
            if is_over {
                self.at += end.map_or(0, char::len_utf8);
                return Ok(word);
            }
            match self.next()? {
                '$' => self.dollar(&mut word, true)?,
                '`' => word.push(self.backquoted(true)?),
                _ if self.eat("\n") => {}
                _ if self
                    .peek()
                    .is_some_and(|c| matches!(c, '\\' | '$' | '`') || Some(c) == end) =>
                {
                    push_char(&mut word, self.next()?, true)
                }
                _ => push(&mut word, "\\", true),
            }
        }
    }

    /// The inside of `$'...'`.
    fn escaped(&mut self) -> Parsed<String> {
        let mut text = String::new();
        loop {
            text.push(match self.next()? {
                '\'' => return Ok(text),
                '\\' => match self.next()? {
                    'n' => '\n',
                    't' => '\t',
                    'r' => '\r',
                    c @ ('\\' | '\'' | '"') => c,
                    _ => crate::interpreter::stream::UNKNOWN,
                },
                c => c,
            });
        }
    }

    fn substitution(&mut self) -> Parsed<Node> {
        // Heredocs that began outside wait for the end of the outer line.
        let outer = std::mem::take(&mut self.pending);
        let body = self.list()?;
        self.pending = outer;
        self.expect(")")?;
        Ok(body)
    }

    fn backquoted(&mut self, quoted: bool) -> Parsed<Part> {
        let mut source = String::new();
        loop {
            match self.next()? {
                '`' => break,
                '\\' if self
                    .peek()
                    .is_some_and(|c| "\\`$".contains(c) || quoted && c == '"') =>
                {
                    source.push(self.next()?)
                }
                c => source.push(c),
            }
        }
        // Bash parses this only when it gets here, so an error in it stops nothing else.
        Ok(Parser::new(&source, self.depth)
            .script()
            .map_or(Part::Unknown(Vec::new()), |body| Part::Command {
                body,
                quoted,
            }))
    }

    /// `(( ... ))`, if that comes next and is not two subshells.
    pub(super) fn arithmetic(&mut self) -> Parsed<Option<Part>> {
        let Some(inner) = self.rest().strip_prefix("((") else {
            return Ok(None);
        };
        let mut open = 0usize;
        let closes = |c: char| {
            let is_end = c == ')' && open == 0;
            open = open.wrapping_add_signed(isize::from(c == '(') - isize::from(c == ')'));
            is_end
        };
        let Some(length) = inner
            .find(closes)
            .filter(|length| inner[*length..].starts_with("))"))
        else {
            return Ok(None);
        };
        self.at += length + 4;
        let word =
            self.nested(|parser| Parser::new(&inner[..length], parser.depth).quoted(None))?;
        Ok(Some(Part::Unknown(vec![Node::Data(vec![word])])))
    }

    fn dollar(&mut self, word: &mut Word, quoted: bool) -> Parsed<()> {
        if let Some(part) = self.arithmetic()? {
            word.push(part);
        } else if self.eat("(") {
            word.push(Part::Command {
                body: self.substitution()?,
                quoted,
            });
        } else if self.eat("{") {
            word.push(self.nested(|parser| parser.braced(quoted))?);
        } else {
            match self.parameter_name(false) {
                name if name.is_empty() => push(word, "$", quoted),
                name => word.push(Part::Parameter {
                    name,
                    operation: None,
                    quoted,
                }),
            }
        }
        Ok(())
    }

    fn parameter_name(&mut self, braced: bool) -> String {
        match self
            .peek()
            .filter(|c| "@*#?$!-".contains(*c) || c.is_ascii_digit() && !braced)
        {
            Some(c) => {
                self.at += 1;
                c.to_string()
            }
            None => self.take_while(in_name).to_owned(),
        }
    }

    fn braced(&mut self, quoted: bool) -> Parsed<Part> {
        let name = self.parameter_name(true);
        let operator = OPERATORS.into_iter().find(|operator| self.eat(operator));
        let operand = self.unquoted(|c| c == '}')?;
        self.expect("}")?;
        Ok(match operator {
            None if !operand.is_empty() => Part::Unknown(vec![Node::Data(vec![operand])]),
            _ => Part::Parameter {
                name,
                operation: operator.map(|operator| (operator, operand)),
                quoted,
            },
        })
    }
}
