//! A parser for bash. It is our own because each of the available crates rejects some everyday
//! heredoc, and a command that is not parsed is not guarded.

mod commands;
mod parser;
mod redirects;
mod tree;
mod words;

use self::parser::Parser;
pub(crate) use self::parser::{DEPTH_LIMIT, is_name_char};
pub(crate) use self::tree::{
    Assignment, ChainOperator, Node, Operation, Part, Quotes, Redirect, Script, Word,
};
pub use self::tree::{SimpleCommand, Span};

const SIZE_LIMIT: usize = 1 << 20;

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum ParseError {
    #[error("the command is over 1 MiB")]
    TooLong,
    #[error("the command is nested over 100 deep")]
    TooDeep,
    #[error("the command has a syntax error at byte {0}")]
    Syntax(usize),
}

type Parsed<T> = Result<T, ParseError>;

/// Parses a command line as it was typed.
pub(crate) fn parse(source: &str) -> Parsed<Script> {
    if source.len() > SIZE_LIMIT {
        return Err(ParseError::TooLong);
    }
    let mut parser = Parser::for_command_line(source);
    let root = parser.script()?;
    Ok(Script {
        root,
        commands: parser.commands,
        input_files: parser.input_files,
        quoted_regions: parser.quoted_regions,
    })
}

/// Parses text that a command passes to a shell. Its nodes have no spans.
pub(crate) fn parse_nested(source: &str) -> Parsed<Node> {
    Parser::for_nested_text(source, 0).script()
}
