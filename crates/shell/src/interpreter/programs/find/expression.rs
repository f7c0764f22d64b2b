//! Parses and evaluates the expression of a `find` command.

use std::slice::Iter;

use glob::{MatchOptions, Pattern};

use crate::interpreter::patterns::shell_pattern;
use crate::unknown::is_known;
use crate::world::FileKind;

const MAX_NESTING: usize = 20;

pub(super) struct Expression {
    pub(super) test: Test,
    pub(super) actions: Vec<Action>,
    pub(super) min_depth: usize,
    pub(super) max_depth: usize,
}

pub(super) enum Test {
    All(Vec<Test>),
    Any(Vec<Test>),
    Not(Box<Test>),
    Name(Pattern, MatchOptions),
    Path(Pattern, MatchOptions),
    Kind(FileKind),
    Prune,
    /// Takes the action with this index.
    Action(usize),
    /// A test that we do not evaluate, such as one of age or size.
    Unknown,
}

pub(super) enum Action {
    /// Prints the name, and this character after it.
    Print(char),
    Delete,
    Exec(Vec<String>),
}

/// One entry, and what the expression decides for it.
pub(super) struct Visit<'a> {
    pub(super) name: &'a str,
    pub(super) kind: FileKind,
    pub(super) is_pruned: bool,
    /// Indexes into the expression's actions.
    pub(super) actions: Vec<usize>,
}

impl Test {
    const TRUE: Self = Self::All(Vec::new());

    /// Returns whether the test holds, or `None` if that cannot be known. The rest of the
    /// expression is then skipped.
    pub(super) fn evaluate(&self, visit: &mut Visit) -> Option<bool> {
        match self {
            Self::All(tests) => {
                for test in tests {
                    if !test.evaluate(visit)? {
                        return Some(false);
                    }
                }
                Some(true)
            }
            Self::Any(tests) => {
                for test in tests {
                    if test.evaluate(visit)? {
                        return Some(true);
                    }
                }
                Some(false)
            }
            Self::Not(test) => Some(!test.evaluate(visit)?),
            Self::Name(pattern, options) => {
                let base_name = visit.name.trim_end_matches('/').rsplit('/').next()?;
                Some(pattern.matches_with(base_name, *options))
            }
            Self::Path(pattern, options) => Some(pattern.matches_with(visit.name, *options)),
            Self::Kind(kind) => Some(visit.kind == *kind),
            Self::Prune => {
                visit.is_pruned = true;
                Some(true)
            }
            Self::Action(index) => {
                visit.actions.push(*index);
                Some(true)
            }
            Self::Unknown => None,
        }
    }
}

impl Expression {
    pub(super) fn parse(words: &[String]) -> Self {
        let mut expression = Self {
            test: Test::TRUE,
            actions: Vec::new(),
            min_depth: 0,
            max_depth: usize::MAX,
        };
        let mut test = expression.parse_alternatives(&mut words.iter(), 0);

        // Without an action, `find` prints.
        if expression.actions.is_empty() {
            test = Test::All(vec![test, expression.add_action(Action::Print('\n'))]);
        }
        expression.test = test;
        expression
    }

    /// Parses up to a closing parenthesis, or to the end.
    fn parse_alternatives(&mut self, words: &mut Iter<String>, nesting: usize) -> Test {
        let mut alternatives = Vec::new();
        let mut current = Vec::new();
        while let Some(word) = words.next() {
            match word.as_str() {
                ")" => break,
                "-o" | "-or" => alternatives.push(Test::All(std::mem::take(&mut current))),
                "-a" | "-and" => {}
                _ => current.push(self.parse_primary(word, words, nesting)),
            }
        }
        alternatives.push(Test::All(current));
        Test::Any(alternatives)
    }

    fn parse_primary(&mut self, word: &str, words: &mut Iter<String>, nesting: usize) -> Test {
        if nesting > MAX_NESTING {
            return Test::Unknown;
        }

        match word {
            "(" => self.parse_alternatives(words, nesting + 1),
            "!" | "-not" => match words.next() {
                Some(word) => Test::Not(Box::new(self.parse_primary(word, words, nesting + 1))),
                None => Test::Unknown,
            },
            "-name" | "-iname" | "-path" | "-ipath" | "-wholename" => {
                pattern_test(word, words.next()).unwrap_or(Test::Unknown)
            }
            "-type" => match words.next().map(String::as_str) {
                Some("f") => Test::Kind(FileKind::File),
                Some("d") => Test::Kind(FileKind::Folder),
                Some("l") => Test::Kind(FileKind::Link),
                _ => Test::Unknown,
            },
            "-mindepth" => {
                self.min_depth = next_number(words).unwrap_or(self.min_depth);
                Test::TRUE
            }
            "-maxdepth" => {
                self.max_depth = next_number(words).unwrap_or(self.max_depth);
                Test::TRUE
            }
            "-depth" | "-xdev" | "-mount" | "-true" => Test::TRUE,
            "-prune" => Test::Prune,
            "-print" => self.add_action(Action::Print('\n')),
            "-print0" => self.add_action(Action::Print('\0')),
            "-delete" => self.add_action(Action::Delete),
            "-exec" | "-execdir" => {
                let command = words.take_while(|word| *word != ";" && *word != "+");
                self.add_action(Action::Exec(command.cloned().collect()))
            }
            _ => Test::Unknown,
        }
    }

    fn add_action(&mut self, action: Action) -> Test {
        self.actions.push(action);
        Test::Action(self.actions.len() - 1)
    }
}

fn next_number(words: &mut Iter<String>) -> Option<usize> {
    words.next()?.parse().ok()
}

fn pattern_test(option: &str, glob: Option<&String>) -> Option<Test> {
    let glob = glob.filter(|glob| is_known(glob))?;
    let pattern = shell_pattern(glob)?;
    let options = MatchOptions {
        case_sensitive: !option.starts_with("-i"),
        ..MatchOptions::new()
    };
    match option {
        "-name" | "-iname" => Some(Test::Name(pattern, options)),
        _ => Some(Test::Path(pattern, options)),
    }
}
