//! Simple commands: their assignments, their arguments, and the program or function that they call.

use std::rc::Rc;

use super::expand::{Piece, join_pieces};
use super::{CommandResult, FunctionCall, Shell, Stream, programs};
use crate::effect::Effect;
use crate::syntax::{Assignment, Node, Span, Word};
use crate::unknown::is_known;

impl Shell<'_> {
    pub(super) fn run_simple(
        &mut self,
        assignments: &[Assignment],
        words: &[Word],
        span: Option<&Span>,
        input: &Stream,
    ) -> CommandResult {
        let was_bulk = self.is_bulk;
        self.spend(10 + words.len() / 4);

        let span = span.unwrap_or(&self.span).clone();
        self.span = span.clone();
        let words = self.substitute_all(words);
        // The commands in the substitutions had their own spans.
        self.span = span;

        let result = if words.is_empty() {
            self.apply_assignments(assignments);
            CommandResult::silent()
        } else if assignments.is_empty() {
            self.run_words(&words, input)
        } else {
            // `A=1 command` sets `A` for that command only.
            let outer_variables = Rc::clone(&self.scope.variables);
            let span = self.span.clone();
            self.apply_assignments(assignments);
            self.span = span;
            let result = self.run_words(&words, input);
            self.scope.variables = outer_variables;
            result
        };

        self.is_bulk = was_bulk;
        result
    }

    fn run_words(&mut self, words: &[Vec<Piece>], input: &Stream) -> CommandResult {
        let Some((first, rest)) = words.split_first() else {
            return CommandResult::silent();
        };
        let mut argv = self.expand(first);
        let Some(name) = argv.first().cloned() else {
            // As in `$SUDO rm x`, with `SUDO` empty.
            return self.nested(|shell| shell.run_words(rest, input));
        };

        let function = self.scope.functions.get(&name).cloned();
        for pieces in rest {
            if function.is_some() || programs::needs_expanded_arguments(&name) {
                argv.extend(self.expand(pieces));
            } else if let Some(word) = self.expand_cheaply(pieces) {
                argv.push(word);
            }
        }

        if let Some(body) = function {
            return self.call_function(argv, &body, input);
        }
        // The arguments were not split or globbed, so what it prints is not known.
        if programs::prints_arguments(&name) && !rest.iter().all(|pieces| is_one_argument(pieces)) {
            self.begin_step(argv);
            return CommandResult::unknown();
        }
        programs::run(self, argv, input)
    }

    /// Expands a word without splitting or globs. An unquoted, empty expansion is no argument.
    fn expand_cheaply(&mut self, pieces: &[Piece]) -> Option<String> {
        let word = self.evaluate_cheaply(&join_pieces(pieces));
        if word.is_empty()
            && pieces
                .iter()
                .all(|piece| matches!(piece, Piece::Unquoted(_)))
        {
            return None;
        }
        Some(word)
    }

    /// Whether what runs now follows a `return`, in the function that it is in.
    pub(super) fn may_have_returned(&self) -> bool {
        self.call_stack.iter().any(|call| call.may_have_returned)
    }

    fn call_function(&mut self, argv: Vec<String>, body: &Node, input: &Stream) -> CommandResult {
        let name = argv[0].clone();
        if let Some(outer_call) = self.call_stack.iter().find(|call| call.name == name) {
            // A function that forks itself with no condition and no argument never ends.
            if outer_call.has_forked && argv.len() == 1 && self.is_surely_reached() {
                self.begin_step(argv);
                self.add_effect(Effect::ForkBomb);
            }
            return CommandResult::unknown();
        }

        let mut arguments = Vec::new();
        for word in &argv[1..] {
            if is_known(word) {
                arguments.push(Stream::text(word.as_str()));
            } else {
                arguments.push(Stream::Unknown);
            }
        }

        self.call_stack.push(FunctionCall {
            name,
            has_forked: false,
            may_have_returned: false,
        });
        let outer_arguments = std::mem::replace(&mut self.scope.arguments, arguments);
        let mut result = self.run(body, input);
        self.scope.arguments = outer_arguments;

        if self.may_have_returned() {
            result.status = super::Status::Unknown;
        }
        self.call_stack.pop();
        result
    }
}

/// Whether a word is certain to be one argument, spelled as its pieces are.
fn is_one_argument(pieces: &[Piece]) -> bool {
    pieces.iter().all(|piece| match piece {
        Piece::Bare(text) => !text.contains(['*', '?', '[', '{']),
        Piece::Quoted(_) => true,
        Piece::Unquoted(_) | Piece::Separator => false,
    })
}
