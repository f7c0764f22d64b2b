//! Following a script's control flow without running it.

mod args;
mod expand;
mod files;
mod programs;
mod redirects;
pub(crate) mod stream;
mod variables;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use crate::interpreter::expand::{Piece, joined};
use crate::interpreter::stream::{Stream, is_known};
use crate::syntax::{self, Assignment, DEPTH_LIMIT, Node, Word};
use crate::{Analysis, Effect, FileKind, Step, World};

/// Units of work for one command line: a command costs 20, a folder entry 1.
const BUDGET: usize = 400_000;

/// What a subshell gets its own copy of.
#[derive(Clone, Default)]
pub(crate) struct Scope {
    /// `None` after a `cd` to a place that cannot be known.
    pub(crate) cwd: Option<PathBuf>,
    pub(crate) earlier_folders: Vec<Option<PathBuf>>,
    variables: Rc<BTreeMap<String, Rc<[Stream]>>>,
    functions: Rc<BTreeMap<String, Rc<Node>>>,
    pub(crate) arguments: Vec<Stream>,
    /// A file was sourced, so any variable may be set.
    pub(crate) sourced: bool,
    pub(crate) exits_on_error: bool,
    pub(crate) exited: bool,
    /// What runs now may not run at all.
    pub(crate) doubtful: bool,
}

#[derive(Clone, Default)]
pub(crate) struct Ran {
    /// Whether it succeeds, where that is certain.
    pub(crate) status: Option<bool>,
    pub(crate) output: Stream,
}

impl Ran {
    pub(crate) fn silent(status: Option<bool>) -> Self {
        Self {
            status,
            output: Stream::text(""),
        }
    }

    pub(crate) fn printing(output: Stream) -> Self {
        Self {
            status: None,
            output,
        }
    }
}

pub(crate) struct Shell<'a> {
    pub(crate) world: &'a dyn World,
    pub(crate) scope: Scope,
    pub(crate) analysis: Analysis,
    /// What earlier commands of this line have made (`Some`) or removed (`None`).
    made: BTreeMap<PathBuf, Option<FileKind>>,
    /// The operands of the current command were not typed one by one.
    pub(crate) bulk: bool,
    /// How often an effect was missed for want of a value.
    misses: usize,
    budget: usize,
    depth: usize,
    /// The functions being run, and whether each has forked since it began.
    calls: Vec<(String, bool)>,
}

impl<'a> Shell<'a> {
    pub(crate) fn new(world: &'a dyn World, cwd: &Path) -> Self {
        let scope = Scope {
            cwd: Some(cwd.to_owned()),
            ..Scope::default()
        };
        Self {
            world,
            scope,
            analysis: Analysis::default(),
            made: BTreeMap::new(),
            bulk: false,
            misses: 0,
            budget: BUDGET,
            depth: 0,
            calls: Vec::new(),
        }
    }

    pub(crate) fn finish(mut self, script: &Node) -> Analysis {
        self.run(script, &Stream::Unknown);
        self.analysis.opaque |= self.analysis.cut_short;
        self.analysis
    }

    /// False once the budget is used up.
    pub(crate) fn spend(&mut self, cost: usize) -> bool {
        self.budget = self.budget.saturating_sub(cost);
        self.analysis.cut_short |= self.budget == 0;
        self.budget > 0
    }

    pub(crate) fn begin_step(&mut self, words: Vec<String>) {
        self.analysis.steps.push(Step {
            words,
            folder: self.scope.cwd.clone(),
            bulk: self.bulk,
            effects: Vec::new(),
        });
    }

    pub(crate) fn effect(&mut self, effect: Effect) {
        if let Some(step) = self.analysis.steps.last_mut() {
            step.bulk |= self.bulk;
            step.effects.push(effect);
        }
    }

    /// Notes a write that cannot be named.
    pub(crate) fn miss(&mut self) {
        (self.analysis.opaque, self.misses) = (true, self.misses + 1);
    }

    pub(crate) fn subshell(&mut self, run: impl FnOnce(&mut Self) -> Ran) -> Ran {
        let (scope, bulk) = (self.scope.clone(), self.bulk);
        self.scope.doubtful = false;
        let ran = run(self);
        (self.scope, self.bulk) = (scope, bulk);
        ran
    }

    /// Bounds every recursion that the syntax does not.
    pub(crate) fn deeper(&mut self, run: impl FnOnce(&mut Self) -> Ran) -> Ran {
        self.analysis.cut_short |= self.depth > 4 * DEPTH_LIMIT;
        if self.depth > 4 * DEPTH_LIMIT || !self.spend(10) || self.scope.exited {
            return Ran::silent(None);
        }
        self.depth += 1;
        let ran = run(self);
        self.depth -= 1;
        ran
    }

    /// Runs text that a command gives to a shell.
    pub(crate) fn script(&mut self, source: &str, input: &Stream) -> Ran {
        match syntax::parse(source)
            .ok()
            .filter(|_| self.spend(source.len() / 16))
        {
            Some(node) => self.run(&node, input),
            None => {
                self.miss();
                Ran::default()
            }
        }
    }

    pub(crate) fn run(&mut self, node: &Node, input: &Stream) -> Ran {
        self.deeper(|shell| shell.dispatch(node, input))
    }

    fn dispatch(&mut self, node: &Node, input: &Stream) -> Ran {
        match node {
            Node::Simple { assignments, words } => self.simple(assignments, words, input),
            Node::Sequence(nodes) => self.sequence(nodes, input),
            Node::Chain(first, rest) => self.chain(first, rest, input),
            Node::Pipeline(nodes) => {
                let start = Ran::printing(input.clone());
                nodes
                    .iter()
                    .fold(start, |before, node| self.forked(node, &before.output))
            }
            Node::Negated(node) => {
                let ran = self.run(node, input);
                Ran {
                    status: ran.status.map(|status| !status),
                    ..ran
                }
            }
            Node::If(arms, otherwise) => self.conditional(arms, otherwise, input),
            Node::Test(words) => {
                let words: Vec<Vec<Piece>> = words.iter().map(|word| self.pieces(word)).collect();
                let words: Vec<String> = words
                    .iter()
                    .map(|pieces| self.glance(&joined(pieces)))
                    .collect();
                Ran::silent(programs::verdict(self, &words))
            }
            Node::Subshell(node) => self.subshell(|shell| shell.run(node, input)),
            Node::Background(node) => {
                self.analysis.outlives = true;
                Ran::printing(self.forked(node, input).output)
            }
            Node::Branches(nodes) => {
                nodes
                    .iter()
                    .for_each(|node| drop(self.perhaps(node, input)));
                Ran::default()
            }
            Node::For { name, words, body } => {
                let words: Vec<Vec<Piece>> = words.iter().map(|word| self.pieces(word)).collect();
                self.repeat(name, body, |shell| {
                    words
                        .iter()
                        .flat_map(|pieces| shell.fields(pieces))
                        .collect()
                })
            }
            Node::While { condition, body } => self.while_loop(condition, body, input),
            Node::Function(name, body) => {
                Rc::make_mut(&mut self.scope.functions).insert(name.clone(), Rc::clone(body));
                Ran::silent(Some(true))
            }
            Node::Data(words) => {
                words.iter().for_each(|word| drop(self.pieces(word)));
                Ran::silent(None)
            }
            Node::Redirected(node, redirects) => self.redirected(node, redirects, input),
        }
    }

    fn sequence(&mut self, nodes: &[Node], input: &Stream) -> Ran {
        let (mut status, mut outputs) = (None, Vec::new());
        for node in nodes {
            let ran = self.run(node, input);
            status = ran.status;
            outputs.push(ran.output);
            self.scope.exited |= self.scope.exits_on_error
                && !self.scope.doubtful
                && status == Some(false)
                && !matches!(node, Node::Chain(..));
        }
        Ran {
            status,
            output: Stream::join(outputs),
        }
    }

    fn chain(&mut self, first: &Node, rest: &[(bool, Node)], input: &Stream) -> Ran {
        let mut ran = self.run(first, input);
        for (wanted, node) in rest {
            ran = match ran.status {
                Some(status) if status != *wanted => continue,
                Some(_) => {
                    let next = self.run(node, input);
                    Ran {
                        output: Stream::join(vec![ran.output, next.output]),
                        ..next
                    }
                }
                None => {
                    // `a && b` fails for certain if `b` does, whatever `a` did.
                    let status = self
                        .perhaps(node, input)
                        .status
                        .filter(|status| status != wanted);
                    Ran {
                        status,
                        output: Stream::Unknown,
                    }
                }
            };
        }
        ran
    }

    fn conditional(&mut self, arms: &[(Node, Node)], otherwise: &Node, input: &Stream) -> Ran {
        let (doubtful, mut last) = (self.scope.doubtful, otherwise);
        for (condition, body) in arms {
            match self.run(condition, input).status {
                Some(false) => {}
                Some(true) => {
                    last = body;
                    break;
                }
                None => {
                    self.scope.doubtful = true;
                    self.run(body, input);
                }
            }
        }
        self.run(last, input);
        self.scope.doubtful = doubtful;
        Ran::default()
    }

    /// Runs something that may not run, so that an `exit` in it ends nothing.
    fn perhaps(&mut self, node: &Node, input: &Stream) -> Ran {
        let doubtful = std::mem::replace(&mut self.scope.doubtful, true);
        let ran = self.run(node, input);
        self.scope.doubtful = doubtful;
        ran
    }

    fn forked(&mut self, node: &Node, input: &Stream) -> Ran {
        let before = self
            .calls
            .last_mut()
            .map(|(_, forked)| std::mem::replace(forked, true));
        let ran = self.subshell(|shell| shell.run(node, input));
        self.calls
            .last_mut()
            .zip(before)
            .into_iter()
            .for_each(|((_, forked), before)| *forked = before);
        ran
    }

    fn while_loop(&mut self, condition: &Node, body: &Node, input: &Stream) -> Ran {
        let start = self.analysis.steps.len();
        self.perhaps(condition, input);
        let read = self.analysis.steps[start..]
            .iter()
            .find(|step| step.words.first().is_some_and(|word| word == "read"));
        let Some(args) = read
            .map(|step| programs::read_args(&step.words[1..]))
            .filter(|args| args.operands.len() == 1)
        else {
            return Ran::printing(
                self.perhaps(body, input)
                    .output
                    .filtered(crate::interpreter::programs::Filter::Unknown),
            );
        };
        self.repeat(&args.operands[0], body, |shell| {
            shell
                .force(input)
                .split_terminator(['\n', '\0'])
                .map(str::to_owned)
                .collect()
        })
    }

    /// A loop. Its values are worked out only if a trial without them misses an effect.
    fn repeat(
        &mut self,
        name: &str,
        body: &Node,
        values: impl FnOnce(&mut Self) -> Vec<String>,
    ) -> Ran {
        let (steps, opaque, misses, bulk) = (
            self.analysis.steps.len(),
            self.analysis.opaque,
            self.misses,
            self.bulk,
        );
        let (scope, made) = (self.scope.clone(), self.made.clone());
        self.spend(made.len());
        self.assign(name, vec![Stream::Unknown]);
        self.perhaps(body, &Stream::Unknown);
        if self.misses > misses {
            self.analysis.steps.truncate(steps);
            (self.scope, self.made, self.analysis.opaque, self.misses) =
                (scope, made, opaque, misses);
            for value in values(self) {
                self.bulk = true;
                self.assign(name, vec![Stream::text(value)]);
                self.perhaps(body, &Stream::Unknown);
            }
        }
        self.bulk = bulk;
        Ran::default()
    }

    fn simple(&mut self, assignments: &[Assignment], words: &[Word], input: &Stream) -> Ran {
        let bulk = self.bulk;
        self.spend(10 + words.len() / 4);
        let words: Vec<Vec<Piece>> = words.iter().map(|word| self.pieces(word)).collect();
        let ran = if words.is_empty() {
            self.apply(assignments);
            Ran::silent(None)
        } else if assignments.is_empty() {
            self.command(&words, input)
        } else {
            let variables = Rc::clone(&self.scope.variables);
            self.apply(assignments);
            let ran = self.command(&words, input);
            self.scope.variables = variables;
            ran
        };
        self.bulk = bulk;
        ran
    }

    fn command(&mut self, words: &[Vec<Piece>], input: &Stream) -> Ran {
        let mut argv = self.fields(&words[0]);
        let Some(name) = argv.first().cloned() else {
            return self.command_after_empty(words, input);
        };
        let function = self.scope.functions.get(&name).cloned();
        for pieces in &words[1..] {
            if function.is_some() || programs::needs_arguments(&name) {
                argv.extend(self.fields(pieces));
            } else {
                // Globs stay as they are, and are then nothing that could be known.
                let word = self.glance(&joined(pieces));
                let vanishes =
                    word.is_empty() && pieces.iter().all(|piece| matches!(piece, Piece::Split(_)));
                argv.extend((!vanishes).then_some(word));
            }
        }
        match function {
            Some(body) => self.call(argv, &body, input),
            None if programs::prints_arguments(&name)
                && !words[1..].iter().all(|pieces| is_one_field(pieces)) =>
            {
                self.begin_step(argv);
                Ran::default()
            }
            None => programs::run(self, argv, input),
        }
    }

    /// As in `$SUDO rm x`, with `SUDO` empty.
    fn command_after_empty(&mut self, words: &[Vec<Piece>], input: &Stream) -> Ran {
        if words.len() == 1 {
            Ran::silent(None)
        } else {
            self.deeper(|shell| shell.command(&words[1..], input))
        }
    }

    fn call(&mut self, argv: Vec<String>, body: &Node, input: &Stream) -> Ran {
        if let Some((_, forked)) = self.calls.iter().find(|(name, _)| *name == argv[0]) {
            // A function that forks itself with no condition and no argument never ends.
            if *forked && argv.len() == 1 && !self.scope.doubtful {
                self.begin_step(argv);
                self.effect(Effect::ForkBomb);
            }
            return Ran::default();
        }
        self.calls.push((argv[0].clone(), false));
        let arguments = argv[1..]
            .iter()
            .map(|word| {
                if is_known(word) {
                    Stream::text(word.as_str())
                } else {
                    Stream::Unknown
                }
            })
            .collect();
        let arguments = std::mem::replace(&mut self.scope.arguments, arguments);
        let ran = self.run(body, input);
        self.scope.arguments = arguments;
        self.calls.pop();
        ran
    }
}

/// Whether a word is certain to be one argument, spelled as its pieces are.
fn is_one_field(pieces: &[Piece]) -> bool {
    pieces.iter().all(|piece| match piece {
        Piece::Bare(text) => !text.contains(['*', '?', '[', '{']),
        Piece::Quoted(_) => true,
        Piece::Split(_) | Piece::Break => false,
    })
}
