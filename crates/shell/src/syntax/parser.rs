//! The parser's position in the source, and its smallest steps.

use super::redirects::PendingHeredoc;
use super::{Node, ParseError, Parsed, SimpleCommand, Span};
use crate::quoting::Quoting;

pub(crate) const DEPTH_LIMIT: usize = 100;

pub(super) struct Parser<'a> {
    source: &'a str,
    /// False for text that was taken out of the command line, such as a heredoc's body.
    is_command_line: bool,
    pub(super) offset: usize,
    pub(super) depth: usize,
    /// Heredocs whose bodies start after the current line.
    pub(super) pending_heredocs: Vec<PendingHeredoc>,
    pub(super) commands: Vec<SimpleCommand>,
    pub(super) input_files: Vec<String>,
    pub(super) quoted_regions: Vec<(Span, Quoting)>,
}

impl<'a> Parser<'a> {
    pub(super) fn for_command_line(source: &'a str) -> Self {
        Self {
            is_command_line: true,
            ..Self::for_nested_text(source, 0)
        }
    }

    pub(super) fn for_nested_text(source: &'a str, depth: usize) -> Self {
        Self {
            source,
            is_command_line: false,
            offset: 0,
            depth,
            pending_heredocs: Vec::new(),
            commands: Vec::new(),
            input_files: Vec::new(),
            quoted_regions: Vec::new(),
        }
    }

    /// Parses the whole source.
    pub(super) fn script(&mut self) -> Parsed<Node> {
        let node = self.list()?;
        if !self.rest().is_empty() {
            return self.error();
        }
        Ok(node)
    }

    pub(super) fn rest(&self) -> &'a str {
        &self.source[self.offset..]
    }

    pub(super) fn peek(&self) -> Option<char> {
        self.rest().chars().next()
    }

    pub(super) fn next(&mut self) -> Parsed<char> {
        let Some(c) = self.peek() else {
            return self.error();
        };
        self.offset += c.len_utf8();
        Ok(c)
    }

    /// Skips `text` if it comes next, and returns whether it did.
    pub(super) fn eat(&mut self, text: &str) -> bool {
        let found = self.rest().starts_with(text);
        if found {
            self.offset += text.len();
        }
        found
    }

    pub(super) fn expect(&mut self, text: &str) -> Parsed<()> {
        if self.eat(text) { Ok(()) } else { self.error() }
    }

    pub(super) fn take_while(&mut self, wanted: impl Fn(char) -> bool) -> &'a str {
        let rest = self.rest();
        let length = rest.find(|c| !wanted(c)).unwrap_or(rest.len());
        self.offset += length;
        &rest[..length]
    }

    pub(super) fn error<T>(&self) -> Parsed<T> {
        Err(ParseError::Syntax(self.offset))
    }

    /// Parses one level deeper. Every recursion goes through here, because a stack overflow cannot
    /// be caught.
    pub(super) fn nested<T>(&mut self, parse: impl FnOnce(&mut Self) -> Parsed<T>) -> Parsed<T> {
        if self.depth > DEPTH_LIMIT {
            return Err(ParseError::TooDeep);
        }
        self.depth += 1;
        let parsed = parse(self);
        self.depth -= 1;
        parsed
    }

    /// Returns the span, if offsets in this source are offsets in the command line.
    pub(super) fn in_command_line(&self, span: Span) -> Option<Span> {
        if self.is_command_line {
            Some(span)
        } else {
            None
        }
    }

    /// Records how the source from `start` to the current position is quoted.
    pub(super) fn mark_quoting(&mut self, start: usize, quoting: Quoting) {
        self.quoted_regions.push((start..self.offset, quoting));
    }

    /// Skips spaces, line continuations and a comment.
    pub(super) fn skip_blanks(&mut self) {
        loop {
            self.take_while(|c| c == ' ' || c == '\t');
            if !self.eat("\\\n") {
                break;
            }
        }

        if self.peek() == Some('#') {
            let start = self.offset;
            self.take_while(|c| c != '\n');
            self.mark_quoting(start, Quoting::Data);
        }
    }

    /// Skips blanks and line ends, and reads the heredocs that begin after those line ends.
    pub(super) fn skip_blank_lines(&mut self) {
        self.skip_blanks();
        while self.eat("\n") {
            for heredoc in std::mem::take(&mut self.pending_heredocs) {
                self.heredoc_body(heredoc);
            }
            self.skip_blanks();
        }
    }
}

pub(super) fn ends_word(c: char) -> bool {
    " \t\n;&|()<>".contains(c)
}

/// Whether `c` can be part of a variable's name.
pub(crate) fn is_name_char(c: char) -> bool {
    c.is_ascii_alphanumeric() || c == '_'
}
