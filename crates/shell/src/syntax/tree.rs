//! The syntax tree.

use std::cell::OnceCell;
use std::ops::Range;
use std::rc::Rc;

use crate::quoting::Quoting;

/// A range of bytes in the command line.
pub type Span = Range<usize>;

pub(crate) struct Script {
    pub(crate) root: Node,
    pub(crate) commands: Vec<SimpleCommand>,
    pub(crate) input_files: Vec<String>,
    pub(crate) quoted_regions: Vec<(Span, Quoting)>,
}

/// A program with its arguments and redirections, as typed.
#[derive(Clone, Debug)]
pub struct SimpleCommand {
    pub span: Span,
    /// The words after any assignments, without quotes. A word with an expansion in it is `None`.
    pub words: Vec<Option<String>>,
    /// The place of each word.
    pub word_spans: Vec<Span>,
    /// Whether it has a redirection such as `> file`.
    pub writes_file: bool,
}

impl SimpleCommand {
    pub fn program(&self) -> Option<&str> {
        self.word(0)
    }

    pub fn word(&self, index: usize) -> Option<&str> {
        self.words.get(index)?.as_deref()
    }
}

#[derive(Clone, Debug)]
pub(crate) enum Node {
    Simple {
        assignments: Vec<Assignment>,
        words: Vec<Word>,
        /// `None` in nested text, whose offsets are not those of the command line.
        span: Option<Span>,
    },
    Sequence(Vec<Node>),
    Chain(Box<Node>, Vec<(ChainOperator, Node)>),
    Pipeline(Vec<Node>),
    Negated(Box<Node>),
    Subshell(Box<Node>),
    Background(Box<Node>),
    If {
        /// Each condition with its body.
        arms: Vec<(Node, Node)>,
        otherwise: Box<Node>,
    },
    /// The subject and the bodies of a `case`, any of which may run.
    Case(Vec<Node>),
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

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum ChainOperator {
    And,
    Or,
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
        appends: bool,
        is_stdout: bool,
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
        quotes: Quotes,
    },
    Parameter {
        name: String,
        operation: Option<Operation>,
        quotes: Quotes,
    },
    Command {
        body: Node,
        quotes: Quotes,
    },
    /// Something whose value we do not work out, and the commands that run in it.
    Unknown(Vec<Node>),
}

/// Whether a part of a word is protected from splitting and globs.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Quotes {
    Quoted,
    Unquoted,
}

/// What follows the name in `${name:-default}` or `${name%suffix}`.
#[derive(Clone, Debug)]
pub(crate) struct Operation {
    pub(crate) operator: &'static str,
    pub(crate) operand: Word,
}

/// Returns the word without its quotes, if nothing in it is expanded.
pub(super) fn literal_text(word: &Word) -> Option<String> {
    word.iter().map(Part::text).collect()
}

impl Part {
    pub(super) fn quoted(text: impl Into<String>) -> Self {
        Self::Text {
            text: text.into(),
            quotes: Quotes::Quoted,
        }
    }

    pub(super) fn text(&self) -> Option<&str> {
        match self {
            Self::Text { text, .. } => Some(text),
            _ => None,
        }
    }
}
