//! Parses redirections and heredocs.

use std::cell::OnceCell;
use std::rc::Rc;

use super::parser::Parser;
use super::tree::literal_text;
use super::{Parsed, Part, Quotes, Redirect, Word};
use crate::quoting::Quoting;

/// Longer ones first.
const OPERATORS: [&str; 12] = [
    "<<<", "<<-", "<<", "<&", "<>", "<", "&>>", "&>", ">>", ">|", ">&", ">",
];

pub(super) struct PendingHeredoc {
    delimiter: String,
    strips_tabs: bool,
    /// Whether parameters and substitutions in the body are expanded.
    expands: bool,
    body: Rc<OnceCell<Word>>,
}

impl Parser<'_> {
    /// Adds a redirection to `redirects` if one comes next, and returns whether one did.
    pub(super) fn redirect(&mut self, redirects: &mut Vec<Redirect>) -> Parsed<bool> {
        self.skip_blanks();
        let start = self.offset;
        let descriptor = self.take_while(|c| c.is_ascii_digit());
        let Some(operator) = self.redirect_operator() else {
            self.offset = start;
            return Ok(false);
        };

        let mut target = self.required_word()?;
        match operator {
            "<<<" => {
                target.push(Part::quoted("\n"));
                redirects.push(Redirect::Here(Rc::new(OnceCell::from(target))));
            }
            "<<" | "<<-" => redirects.push(self.start_heredoc(operator, &target)),
            "<&" | ">&" if is_descriptor(&target) => {}
            "<" | "<&" | "<>" => {
                self.input_files.extend(literal_text(&target));
                redirects.push(Redirect::Read(target));
            }
            _ => redirects.push(Redirect::Write {
                target,
                appends: operator.ends_with(">>"),
                is_stdout: matches!(descriptor, "" | "1"),
            }),
        }
        Ok(true)
    }

    fn redirect_operator(&mut self) -> Option<&'static str> {
        let is_process_substitution =
            self.rest().starts_with("<(") || self.rest().starts_with(">(");
        if is_process_substitution {
            return None;
        }
        OPERATORS.into_iter().find(|operator| self.eat(operator))
    }

    fn start_heredoc(&mut self, operator: &str, delimiter: &Word) -> Redirect {
        let is_unquoted = |part: &Part| {
            matches!(
                part,
                Part::Text {
                    quotes: Quotes::Unquoted,
                    ..
                }
            )
        };
        let body = Rc::new(OnceCell::new());
        self.pending_heredocs.push(PendingHeredoc {
            delimiter: delimiter.iter().filter_map(Part::text).collect(),
            strips_tabs: operator == "<<-",
            expands: delimiter.iter().all(is_unquoted),
            body: Rc::clone(&body),
        });
        Redirect::Here(body)
    }

    /// Reads the body of a heredoc, which starts at the current position.
    pub(super) fn heredoc_body(&mut self, heredoc: PendingHeredoc) {
        let start = self.offset;
        let mut text = String::new();
        while !self.rest().is_empty() {
            let mut line = self.take_while(|c| c != '\n');
            if heredoc.strips_tabs {
                line = line.trim_start_matches('\t');
            }

            // Inside `$( )`, bash also ends a heredoc at `EOF)`.
            if self.depth > 1
                && let Some(after @ (")" | ")\"")) = line.strip_prefix(&heredoc.delimiter)
            {
                self.offset -= after.len();
                break;
            }

            self.eat("\n");
            if line == heredoc.delimiter {
                break;
            }
            text.push_str(line);
            text.push('\n');
        }
        self.mark_quoting(start, Quoting::Data);

        let body = if heredoc.expands {
            // A bad substitution fails this one redirection, not the whole script.
            let parsed = Parser::for_nested_text(&text, self.depth).double_quoted(None);
            parsed.unwrap_or_else(|_| vec![Part::Unknown(Vec::new())])
        } else {
            vec![Part::quoted(text)]
        };
        heredoc.body.get_or_init(|| body);
    }
}

/// Whether the word is a file descriptor, as in `2>&1` or `>&-`.
fn is_descriptor(word: &Word) -> bool {
    let [Part::Text { text, .. }] = &word[..] else {
        return false;
    };
    text.chars().all(|c| c.is_ascii_digit() || c == '-')
}
