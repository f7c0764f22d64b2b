//! Control flow: sequences, chains, pipelines, conditions and loops.

use std::rc::Rc;

use super::expand::join_pieces;
use super::programs::{self, Filter};
use super::{CommandResult, Shell, Status, Stream};
use crate::conditions::Condition;
use crate::syntax::{ChainOperator, Node, Part, Word};

impl Shell<'_> {
    pub(super) fn run(&mut self, node: &Node, input: &Stream) -> CommandResult {
        let before = self.conditions;
        let result = self.nested(|shell| shell.run_node(node, input));

        // The success of any other node says nothing of the steps in it.
        let has_status_of_last_step = matches!(
            node,
            Node::Simple { .. }
                | Node::Sequence(_)
                | Node::Chain(..)
                | Node::Pipeline(_)
                | Node::Subshell(_)
                | Node::Redirected(..)
        );
        let has_no_step = self.conditions == before;
        if !has_status_of_last_step || has_no_step {
            self.assume(before, Condition::Other);
        }
        result
    }

    fn run_node(&mut self, node: &Node, input: &Stream) -> CommandResult {
        match node {
            Node::Simple {
                assignments,
                words,
                span,
            } => self.run_simple(assignments, words, span.as_ref(), input),
            Node::Sequence(nodes) => self.run_sequence(nodes, input),
            Node::Chain(first, rest) => self.run_chain(first, rest, input),
            Node::Pipeline(nodes) => {
                let mut result = CommandResult::printing(input.clone());
                let before = self.conditions;
                for node in nodes {
                    self.conditions = before;
                    result = self.run_forked(node, &result.output);
                }
                result
            }
            Node::Negated(node) => {
                let mut result = self.run_tested(node, input);
                result.status = result.status.negated();
                result
            }
            Node::If { arms, otherwise } => self.run_if(arms, otherwise, input),
            Node::Test(words) => self.run_test(words),
            Node::Subshell(node) => self.in_subshell(|shell| shell.run(node, input)),
            Node::Background(node) => {
                self.analysis.outlives = true;
                CommandResult::printing(self.run_forked(node, input).output)
            }
            Node::Case(nodes) => {
                for node in nodes {
                    self.run_branch(node, input);
                }
                CommandResult::unknown()
            }
            Node::For { name, words, body } => {
                let words = self.substitute_all(words);
                self.run_loop(name, body, |shell| {
                    words
                        .iter()
                        .flat_map(|pieces| shell.expand(pieces))
                        .collect()
                })
            }
            Node::While { condition, body } => self.run_while(condition, body, input),
            Node::Function(name, body) => {
                self.analysis.defines_function = true;
                Rc::make_mut(&mut self.scope.functions).insert(name.clone(), Rc::clone(body));
                CommandResult::silent_with(Status::Success)
            }
            Node::Data(words) => {
                self.substitute_all(words);
                CommandResult::silent()
            }
            Node::Redirected(node, redirects) => self.run_redirected(node, redirects, input),
        }
    }

    fn run_sequence(&mut self, nodes: &[Node], input: &Stream) -> CommandResult {
        let mut status = Status::Unknown;
        let mut outputs = Vec::new();
        let mut conditions = self.conditions;
        for node in nodes {
            self.conditions = conditions;
            let result = self.run(node, input);
            status = result.status;
            outputs.push(result.output);

            // `set -e` does not act on a failure inside `a && b`, or after `!`.
            let is_fatal = self.scope.exits_on_error
                && !self.scope.is_tested
                && !matches!(node, Node::Chain(..) | Node::Negated(_));
            if is_fatal || exits_on_failure(node) {
                conditions = self.conditions;
            }
            if status == Status::Failure && is_fatal && self.is_surely_reached() {
                self.scope.has_exited = true;
            }
        }
        CommandResult {
            status,
            output: Stream::join(outputs),
        }
    }

    fn run_chain(
        &mut self,
        first: &Node,
        rest: &[(ChainOperator, Node)],
        input: &Stream,
    ) -> CommandResult {
        let before = self.conditions;
        let mut result = self.run_tested(first, input);
        for (operator, node) in rest {
            let continues_on = match operator {
                ChainOperator::And => Status::Success,
                ChainOperator::Or => Status::Failure,
            };

            let on_success = self.conditions;
            if *operator == ChainOperator::Or {
                self.assume(before, Condition::Other);
            }

            if result.status == continues_on {
                let next = self.run_tested(node, input);
                result = CommandResult {
                    status: next.status,
                    output: Stream::join(vec![result.output, next.output]),
                };
            } else if result.status == Status::Unknown {
                // `a && b` fails for certain if `b` does, whatever `a` did.
                let next = self.run_optional(node, input);
                result = CommandResult::unknown();
                if next.status != continues_on {
                    result.status = next.status;
                }
            }

            // Either side of `||` may be the one that has succeeded, unless the second exits.
            if *operator == ChainOperator::Or && exits(node) {
                self.conditions = on_success;
            } else if *operator == ChainOperator::Or {
                self.assume(before, Condition::Other);
            }
        }
        result
    }

    fn run_if(&mut self, arms: &[(Node, Node)], otherwise: &Node, input: &Stream) -> CommandResult {
        let could_be_skipped = self.scope.may_be_skipped;
        let before = self.conditions;
        let mut last_body = otherwise;
        for (condition, body) in arms {
            match self.run_tested(condition, input).status {
                Status::Failure => {}
                Status::Success => {
                    last_body = body;
                    break;
                }
                Status::Unknown => {
                    self.scope.may_be_skipped = true;
                    self.run(body, input);
                }
            }
            self.assume(before, Condition::Other);
        }

        self.run(last_body, input);
        self.scope.may_be_skipped = could_be_skipped;
        CommandResult::unknown()
    }

    fn run_test(&mut self, words: &[Word]) -> CommandResult {
        let mut texts = Vec::new();
        for pieces in self.substitute_all(words) {
            texts.push(self.evaluate_cheaply(&join_pieces(&pieces)));
        }
        CommandResult::silent_with(programs::evaluate_test(self, &texts))
    }

    /// Whether the real shell runs the current command for certain.
    pub(super) fn is_surely_reached(&self) -> bool {
        !self.scope.may_be_skipped && !self.may_have_returned()
    }

    /// Runs something whose status is tested, so that `set -e` does not act on a failure in it.
    fn run_tested(&mut self, node: &Node, input: &Stream) -> CommandResult {
        let was_tested = std::mem::replace(&mut self.scope.is_tested, true);
        let result = self.run(node, input);
        self.scope.is_tested = was_tested;
        result
    }

    /// Runs something that the real shell may skip, so that an `exit` in it ends nothing.
    fn run_optional(&mut self, node: &Node, input: &Stream) -> CommandResult {
        let could_be_skipped = std::mem::replace(&mut self.scope.may_be_skipped, true);
        let result = self.run(node, input);
        self.scope.may_be_skipped = could_be_skipped;
        result
    }

    /// Runs an arm of a `case`, or the body of a loop.
    fn run_branch(&mut self, node: &Node, input: &Stream) -> CommandResult {
        let before = self.conditions;
        self.assume(before, Condition::Other);
        let result = self.run_optional(node, input);
        self.conditions = before;
        result
    }

    /// Runs something in a process of its own: part of a pipeline, or a background job.
    fn run_forked(&mut self, node: &Node, input: &Stream) -> CommandResult {
        let mut had_forked = false;
        if let Some(call) = self.call_stack.last_mut() {
            had_forked = std::mem::replace(&mut call.has_forked, true);
        }

        let result = self.in_subshell(|shell| shell.run(node, input));

        if let Some(call) = self.call_stack.last_mut() {
            call.has_forked = had_forked;
        }
        result
    }

    /// Runs `while read NAME` once for each line of the input, and any other loop once.
    fn run_while(&mut self, condition: &Node, body: &Node, input: &Stream) -> CommandResult {
        let first_step = self.analysis.steps.len();
        self.run_optional(condition, input);

        let mut condition_steps = self.analysis.steps[first_step..].iter();
        let read =
            condition_steps.find(|step| step.words.first().is_some_and(|word| word == "read"));
        let names = read.map(|step| programs::names_set_by_read(&step.words[1..]));
        let Some([name]) = names.as_deref() else {
            let output = self.run_branch(body, input).output;
            return CommandResult::printing(output.filtered(Filter::Unknown));
        };

        self.run_loop(name, body, |shell| {
            let text = shell.evaluate(input);
            text.split_terminator(['\n', '\0'])
                .map(str::to_owned)
                .collect()
        })
    }

    /// Runs a loop's body with the variable `name` set to each value.
    ///
    /// The values can be costly, so the body first runs once without them. They are worked out
    /// only if that trial meets a write that it cannot name.
    fn run_loop(
        &mut self,
        name: &str,
        body: &Node,
        values: impl FnOnce(&mut Self) -> Vec<String>,
    ) -> CommandResult {
        let step_count = self.analysis.steps.len();
        let was_opaque = self.analysis.opaque;
        let was_bulk = self.is_bulk;
        let unknown_writes = self.unknown_writes;
        let scope = self.scope.clone();
        let changed_files = self.changed_files.clone();
        self.spend(changed_files.len());

        self.assign(name, vec![Stream::Unknown]);
        self.run_branch(body, &Stream::Unknown);

        if self.unknown_writes > unknown_writes {
            // Undo the trial.
            self.analysis.steps.truncate(step_count);
            self.analysis.spans.truncate(step_count);
            self.analysis.conditions.truncate(step_count);
            self.analysis.opaque = was_opaque;
            self.unknown_writes = unknown_writes;
            self.scope = scope;
            self.changed_files = changed_files;

            for value in values(self) {
                self.is_bulk = true;
                self.assign(name, vec![Stream::text(value)]);
                self.run_branch(body, &Stream::Unknown);
            }
        }

        self.is_bulk = was_bulk;
        CommandResult::unknown()
    }
}

/// Whether a node has the form `COMMAND || exit`.
fn exits_on_failure(node: &Node) -> bool {
    match node {
        Node::Chain(_, rest) => {
            matches!(rest.last(), Some((ChainOperator::Or, last)) if exits(last))
        }
        _ => false,
    }
}

/// Whether the last command of a node is `exit`.
fn exits(node: &Node) -> bool {
    match node {
        Node::Simple { words, .. } => {
            let program = words.first().map(Vec::as_slice);
            matches!(program, Some([Part::Text { text, .. }]) if text == "exit")
        }
        Node::Sequence(nodes) => nodes.last().is_some_and(exits),
        Node::Pipeline(nodes) => matches!(&nodes[..], [only] if exits(only)),
        _ => false,
    }
}
