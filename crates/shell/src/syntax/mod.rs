//! A parser for bash. It is our own because each of the available crates rejects some everyday
//! heredoc, and a command that is not parsed is not guarded.

mod commands;
mod words;

use std::cell::OnceCell;
use std::rc::Rc;

pub(crate) const DEPTH_LIMIT: usize = 100;

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Unreadable {
    #[error("the command is over 1 MiB")]
    TooLong,
    #[error("the command is nested over 100 deep")]
    TooDeep,
    #[error("the command has a syntax error at byte {0}")]
    Syntax(usize),
}

#[derive(Clone, Debug)]
pub(crate) enum Node {
    Simple {
        assignments: Vec<Assignment>,
        words: Vec<Word>,
    },
    Sequence(Vec<Node>),
    /// Each later command runs if the status so far is its flag: `true` for `&&`, `false` for `||`.
    Chain(Box<Node>, Vec<(bool, Node)>),
    Pipeline(Vec<Node>),
    Negated(Box<Node>),
    Subshell(Box<Node>),
    Background(Box<Node>),
    /// Conditions with their bodies, and then the `else`.
    If(Vec<(Node, Node)>, Box<Node>),
    /// The subject and the bodies of a `case`, any of which may run.
    Branches(Vec<Node>),
    For {
        name: String,
        words: Vec<Word>,
        body: Box<Node>,
    },
    While {
        condition: Box<Node>,
        body: Box<Node>,
    },
    Function(String, Rc<Node>),
    /// The words of a `[[ ]]`, without its operators.
    Test(Vec<Word>),
    /// Words that are only data. Substitutions in them still run.
    Data(Vec<Word>),
    Redirected(Box<Node>, Vec<Redirect>),
}

#[derive(Clone, Debug)]
pub(crate) enum Assignment {
    Scalar(String, Word),
    Array(String, Vec<Word>),
}

#[derive(Clone, Debug)]
pub(crate) enum Redirect {
    Write {
        target: Word,
        append: bool,
        stdout: bool,
    },
    Read(Word),
    /// A heredoc or here-string. A heredoc's text is filled in at the end of its line.
    Here(Rc<OnceCell<Word>>),
}

pub(crate) type Word = Vec<Part>;

#[derive(Clone, Debug)]
pub(crate) enum Part {
    Text {
        text: String,
        quoted: bool,
    },
    /// With an operator, such as `:-` or `%`, and its operand.
    Parameter {
        name: String,
        operation: Option<(&'static str, Word)>,
        quoted: bool,
    },
    Command {
        body: Node,
        quoted: bool,
    },
    /// Something whose value we do not work out, and the commands that run in it.
    Unknown(Vec<Node>),
}

struct Heredoc {
    delimiter: String,
    strips_tabs: bool,
    expands: bool,
    text: Rc<OnceCell<Word>>,
}

struct Parser<'a> {
    source: &'a str,
    at: usize,
    depth: usize,
    pending: Vec<Heredoc>,
}

type Parsed<T> = Result<T, Unreadable>;

pub(crate) fn parse(source: &str) -> Parsed<Node> {
    Parser::new(source, 0).script()
}

impl<'a> Parser<'a> {
    fn new(source: &'a str, depth: usize) -> Self {
        Self {
            source,
            at: 0,
            depth,
            pending: Vec::new(),
        }
    }

    fn script(&mut self) -> Parsed<Node> {
        let node = self.list()?;
        if self.rest().is_empty() {
            Ok(node)
        } else {
            self.error()
        }
    }

    fn rest(&self) -> &'a str {
        &self.source[self.at..]
    }

    fn peek(&self) -> Option<char> {
        self.rest().chars().next()
    }

    fn next(&mut self) -> Parsed<char> {
        let Some(c) = self.peek() else {
            return self.error();
        };
        self.at += c.len_utf8();
        Ok(c)
    }

    fn eat(&mut self, text: &str) -> bool {
        let found = self.rest().starts_with(text);
        self.at += if found { text.len() } else { 0 };
        found
    }

    fn expect(&mut self, text: &str) -> Parsed<()> {
        if self.eat(text) { Ok(()) } else { self.error() }
    }

    fn take_while(&mut self, wanted: impl Fn(char) -> bool) -> &'a str {
        let rest = self.rest();
        let taken = &rest[..rest.find(|c| !wanted(c)).unwrap_or(rest.len())];
        self.at += taken.len();
        taken
    }

    fn error<T>(&self) -> Parsed<T> {
        Err(Unreadable::Syntax(self.at))
    }

    /// Every recursion goes through here, because a stack overflow cannot be caught.
    fn nested<T>(&mut self, parse: impl FnOnce(&mut Self) -> Parsed<T>) -> Parsed<T> {
        if self.depth > DEPTH_LIMIT {
            return Err(Unreadable::TooDeep);
        }
        self.depth += 1;
        let parsed = parse(self);
        self.depth -= 1;
        parsed
    }

    /// Skips spaces, line continuations and a comment.
    fn blanks(&mut self) {
        while !self.take_while(|c| c == ' ' || c == '\t').is_empty() || self.eat("\\\n") {}
        if self.peek() == Some('#') {
            self.take_while(|c| c != '\n');
        }
    }

    /// Skips line ends too, reading the heredocs that begin after them.
    fn blank_lines(&mut self) -> Parsed<()> {
        self.blanks();
        while self.eat("\n") {
            std::mem::take(&mut self.pending)
                .into_iter()
                .try_for_each(|heredoc| self.heredoc(heredoc))?;
            self.blanks();
        }
        Ok(())
    }

    fn heredoc(&mut self, heredoc: Heredoc) -> Parsed<()> {
        let mut text = String::new();
        while !self.rest().is_empty() {
            let line = self.take_while(|c| c != '\n');
            let line = if heredoc.strips_tabs {
                line.trim_start_matches('\t')
            } else {
                line
            };
            // Inside `$( )`, bash also ends a heredoc at `EOF)`.
            if let Some(after) = line
                .strip_prefix(&heredoc.delimiter)
                .filter(|after| matches!(*after, ")" | ")\"") && self.depth > 1)
            {
                self.at -= after.len();
                break;
            }
            self.eat("\n");
            if line == heredoc.delimiter {
                break;
            }
            text.extend([line, "\n"]);
        }
        let word = match heredoc.expands {
            // A bad substitution fails this one redirection, not the whole script.
            true => Parser::new(&text, self.depth)
                .quoted(None)
                .unwrap_or_else(|_| vec![Part::Unknown(Vec::new())]),
            false => vec![Part::Text { text, quoted: true }],
        };
        heredoc.text.get_or_init(|| word);
        Ok(())
    }
}

fn ends_word(c: char) -> bool {
    " \t\n;&|()<>".contains(c)
}

pub(crate) fn in_name(c: char) -> bool {
    c.is_ascii_alphanumeric() || c == '_'
}
