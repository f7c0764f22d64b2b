//! Follows a script without running it, and collects its effects.

mod args;
mod commands;
mod control;
mod expand;
mod files;
mod patterns;
mod programs;
mod redirects;
mod stream;
mod variables;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::rc::Rc;

pub use self::args::Args;
pub use self::programs::{GitCall, is_known_program, is_unnamed, sed_as_filter};
use self::stream::Stream;
use crate::conditions::{Condition, ConditionList};
use crate::effect::{Analysis, Effect, Step};
use crate::syntax::{self, DEPTH_LIMIT, Node, Span};
use crate::world::{FileKind, World};

/// Units of work for one command line: a command costs 20, a folder entry 1.
const BUDGET: usize = 400_000;

/// What a subshell gets its own copy of.
#[derive(Clone, Default)]
struct Scope {
    /// `None` after a `cd` to a place that cannot be known.
    cwd: Option<PathBuf>,
    /// Under `maestro try`, the folder whose twin in a view the command runs in.
    viewed_folder: Option<PathBuf>,
    /// The folders that `popd` returns to.
    folder_stack: Vec<Option<PathBuf>>,
    variables: Rc<BTreeMap<String, Rc<[Stream]>>>,
    functions: Rc<BTreeMap<String, Rc<Node>>>,
    arguments: Vec<Stream>,
    /// A variable that we have not seen set is unknown, not empty: after `source`, for example.
    has_unseen_variables: bool,
    /// `set -u` is on.
    stops_on_unset: bool,
    exits_on_error: bool,
    /// What runs now is a condition, whose failure ends nothing.
    is_tested: bool,
    has_exited: bool,
    /// What runs now is in a branch that may not be taken.
    may_be_skipped: bool,
}

#[derive(Clone, Copy, Default, PartialEq)]
enum Status {
    Success,
    Failure,
    #[default]
    Unknown,
}

impl Status {
    fn negated(self) -> Self {
        match self {
            Self::Success => Self::Failure,
            Self::Failure => Self::Success,
            Self::Unknown => Self::Unknown,
        }
    }
}

/// How a command ends, and what it prints.
#[derive(Clone)]
struct CommandResult {
    status: Status,
    output: Stream,
}

impl CommandResult {
    fn unknown() -> Self {
        Self::printing(Stream::Unknown)
    }

    fn printing(output: Stream) -> Self {
        Self {
            status: Status::Unknown,
            output,
        }
    }

    fn silent() -> Self {
        Self::silent_with(Status::Unknown)
    }

    fn silent_with(status: Status) -> Self {
        Self {
            status,
            output: Stream::empty(),
        }
    }
}

struct FunctionCall {
    name: String,
    /// Whether what runs now is in a process that this call forked.
    has_forked: bool,
    /// Whether the function may have returned by now.
    may_have_returned: bool,
}

pub(crate) struct Shell<'a> {
    world: &'a dyn World,
    scope: Scope,
    analysis: Analysis,
    /// What earlier commands of this line have created (`Some`) or removed (`None`).
    changed_files: BTreeMap<PathBuf, Option<FileKind>>,
    /// The output that earlier commands have sent to a file, where that is all its content.
    written_streams: BTreeMap<PathBuf, Stream>,
    /// The operands of the current command were not typed one by one.
    is_bulk: bool,
    /// The place of the current command in the command line.
    span: Span,
    /// What holds now, if the last command has succeeded.
    conditions: ConditionList,
    /// How many writes could not be named, because a value was unknown.
    unknown_writes: usize,
    budget: usize,
    depth: usize,
    call_stack: Vec<FunctionCall>,
}

impl<'a> Shell<'a> {
    pub(crate) fn new(world: &'a dyn World, cwd: &Path) -> Self {
        Self {
            world,
            scope: Scope {
                cwd: Some(cwd.to_owned()),
                ..Scope::default()
            },
            analysis: Analysis::default(),
            changed_files: BTreeMap::new(),
            written_streams: BTreeMap::new(),
            is_bulk: false,
            span: Span::default(),
            conditions: None,
            unknown_writes: 0,
            budget: BUDGET,
            depth: 0,
            call_stack: Vec::new(),
        }
    }

    pub(crate) fn analyse(mut self, script: &Node) -> Analysis {
        self.run(script, &Stream::Unknown);
        if self.analysis.cut_short {
            self.analysis.opaque = true;
        }
        self.analysis
    }

    /// Takes `cost` from the budget, and returns whether any is left.
    fn spend(&mut self, cost: usize) -> bool {
        self.budget = self.budget.saturating_sub(cost);
        if self.budget == 0 {
            self.analysis.cut_short = true;
        }
        self.budget > 0
    }

    fn begin_step(&mut self, words: Vec<String>) {
        self.analysis.spans.push(self.span.clone());
        self.analysis.conditions.add_step(self.conditions);
        self.assume(
            self.conditions,
            Condition::Succeeded(self.analysis.steps.len()),
        );
        self.analysis.steps.push(Step {
            words,
            folder: self.scope.cwd.clone(),
            bulk: self.is_bulk,
            effects: Vec::new(),
        });
    }

    /// Goes on under the given conditions, and one more.
    fn assume(&mut self, list: ConditionList, condition: Condition) {
        self.conditions = self.analysis.conditions.extend(list, condition);
    }

    /// Adds an effect to the current step.
    fn add_effect(&mut self, effect: Effect) {
        if let Some(step) = self.analysis.steps.last_mut() {
            step.bulk |= self.is_bulk;
            step.effects.push(effect);
        }
    }

    /// Notes that the command may write files which its words do not name.
    fn mark_opaque(&mut self) {
        self.analysis.opaque = true;
    }

    /// Notes a write that we could name if we knew a value.
    fn note_unknown_write(&mut self) {
        self.mark_opaque();
        self.unknown_writes += 1;
    }

    fn in_subshell(&mut self, run: impl FnOnce(&mut Self) -> CommandResult) -> CommandResult {
        let outer_scope = self.scope.clone();
        let was_bulk = self.is_bulk;

        self.scope.may_be_skipped = false;
        let result = run(self);

        self.scope = outer_scope;
        self.is_bulk = was_bulk;
        result
    }

    /// Runs one level deeper. This bounds every recursion that the syntax does not.
    fn nested(&mut self, run: impl FnOnce(&mut Self) -> CommandResult) -> CommandResult {
        if self.depth > 4 * DEPTH_LIMIT {
            self.analysis.cut_short = true;
            return CommandResult::silent();
        }
        if !self.spend(10) || self.scope.has_exited {
            return CommandResult::silent();
        }

        self.depth += 1;
        let result = run(self);
        self.depth -= 1;
        result
    }

    /// Runs text that a command passes to a shell.
    fn run_script(&mut self, source: &str, input: &Stream) -> CommandResult {
        if let Ok(node) = syntax::parse_nested(source)
            && self.spend(source.len() / 16)
        {
            return self.run(&node, input);
        }
        self.note_unknown_write();
        CommandResult::unknown()
    }
}
