//! `find`, evaluated over the real tree, but only if something acts on what it finds.

use std::collections::VecDeque;
use std::iter::Peekable;
use std::path::PathBuf;
use std::rc::Rc;
use std::slice::Iter;

use glob::{MatchOptions, Pattern};

use super::wrappers::{each, heeds_operands, inner};
use crate::FileKind;
use crate::interpreter::expand::pattern;
use crate::interpreter::stream::{Stream, UNKNOWN, is_known};
use crate::interpreter::{Ran, Shell};

enum Test {
    All(Vec<Test>),
    Any(Vec<Test>),
    Not(Box<Test>),
    Name {
        pattern: Pattern,
        whole_path: bool,
        any_case: bool,
    },
    Kind(FileKind),
    Prune,
    /// The action with this index.
    Act(usize),
    /// Such as an age or a size.
    Unknown,
}

enum Action {
    Print(char),
    Delete,
    Run(Vec<String>),
}

pub(crate) struct Search {
    /// As typed, and where that is.
    roots: Vec<(String, PathBuf)>,
    test: Test,
    actions: Vec<Action>,
    depths: (usize, usize),
}

/// One entry's way through the expression.
struct Visit<'a> {
    name: &'a str,
    kind: FileKind,
    pruned: bool,
    acts: Vec<usize>,
}

impl Test {
    /// `None` if it cannot be known. Nothing is then done to the entry.
    fn holds(&self, visit: &mut Visit) -> Option<bool> {
        Some(match self {
            Self::All(tests) => {
                return tests
                    .iter()
                    .map(|test| test.holds(visit))
                    .find(|held| *held != Some(true))
                    .unwrap_or(Some(true));
            }
            Self::Any(tests) => {
                return tests
                    .iter()
                    .map(|test| test.holds(visit))
                    .find(|held| *held != Some(false))
                    .unwrap_or(Some(false));
            }
            Self::Not(test) => !test.holds(visit)?,
            Self::Name {
                pattern,
                whole_path,
                any_case,
            } => {
                let name = if *whole_path {
                    visit.name
                } else {
                    visit.name.trim_end_matches('/').rsplit('/').next()?
                };
                pattern.matches_with(
                    name,
                    MatchOptions {
                        case_sensitive: !any_case,
                        ..MatchOptions::new()
                    },
                )
            }
            Self::Kind(kind) => visit.kind == *kind,
            Self::Prune => {
                visit.pruned = true;
                true
            }
            Self::Act(index) => {
                visit.acts.push(*index);
                true
            }
            Self::Unknown => return None,
        })
    }
}

struct Expression<'a> {
    words: Peekable<Iter<'a, String>>,
    actions: Vec<Action>,
    depths: (usize, usize),
}

impl Expression<'_> {
    fn any(&mut self, depth: usize) -> Test {
        let mut choices = vec![Vec::new()];
        while let Some(word) = self.words.next().filter(|word| *word != ")") {
            match word.as_str() {
                "-o" | "-or" => choices.push(Vec::new()),
                "-a" | "-and" => {}
                _ => {
                    let test = self.primary(word, depth);
                    choices
                        .last_mut()
                        .into_iter()
                        .zip([test])
                        .for_each(|(all, test)| all.push(test));
                }
            }
        }
        Test::Any(choices.into_iter().map(Test::All).collect())
    }

    fn primary(&mut self, word: &str, depth: usize) -> Test {
        let always = Test::All(Vec::new());
        let action = match word {
            _ if depth > 20 => return Test::Unknown,
            "(" => return self.any(depth + 1),
            "!" | "-not" => {
                return self.words.next().map_or(Test::Unknown, |word| {
                    Test::Not(Box::new(self.primary(word, depth + 1)))
                });
            }
            "-name" | "-iname" | "-path" | "-ipath" | "-wholename" => {
                let pattern = self
                    .words
                    .next()
                    .filter(|glob| is_known(glob))
                    .and_then(|glob| pattern(glob));
                let (whole_path, any_case) =
                    (!matches!(word, "-name" | "-iname"), word.starts_with("-i"));
                return pattern.map_or(Test::Unknown, |pattern| Test::Name {
                    pattern,
                    whole_path,
                    any_case,
                });
            }
            "-type" => {
                let kinds = [
                    ("f", FileKind::File),
                    ("d", FileKind::Folder),
                    ("l", FileKind::Link),
                ];
                let letter = self.words.next();
                return kinds
                    .into_iter()
                    .find(|(known, _)| letter.is_some_and(|letter| letter == known))
                    .map_or(Test::Unknown, |(_, kind)| Test::Kind(kind));
            }
            "-maxdepth" | "-mindepth" => {
                let limit = if word == "-mindepth" {
                    &mut self.depths.0
                } else {
                    &mut self.depths.1
                };
                *limit = self
                    .words
                    .next()
                    .and_then(|number| number.parse().ok())
                    .unwrap_or(*limit);
                return always;
            }
            "-depth" | "-xdev" | "-mount" | "-true" => return always,
            "-prune" => return Test::Prune,
            "-print" => Action::Print('\n'),
            "-print0" => Action::Print('\0'),
            "-delete" => Action::Delete,
            "-exec" | "-execdir" => Action::Run(
                self.words
                    .by_ref()
                    .take_while(|word| *word != ";" && *word != "+")
                    .cloned()
                    .collect(),
            ),
            _ => return Test::Unknown,
        };
        self.actions.push(action);
        Test::Act(self.actions.len() - 1)
    }
}

impl Search {
    /// What `ls` prints, where that is a list of usable names.
    pub(super) fn listing(
        shell: &Shell,
        operands: &[String],
        hidden: bool,
        itself: bool,
    ) -> Option<Self> {
        let name = |glob: &str| {
            Some(Test::Name {
                pattern: pattern(glob)?,
                whole_path: false,
                any_case: false,
            })
        };
        let (folder, glob) = match operands {
            [] if !itself => ("", "*"),
            [glob] if glob.contains('*') => glob.rsplit_once('/').unwrap_or(("", glob)),
            _ => return None,
        };
        let visible = Test::Not(Box::new(name(if hidden { "" } else { ".*" })?));
        let roots = vec![(
            folder.to_owned(),
            shell.target(if folder.is_empty() { "." } else { folder })?,
        )];
        Some(Self {
            roots,
            test: Test::All(vec![visible, name(glob)?, Test::Act(0)]),
            actions: vec![Action::Print('\n')],
            depths: (1, 1),
        })
    }

    /// The entries that reach each action. Shallow ones come first, in case the budget runs out.
    fn matches(&self, shell: &mut Shell) -> Vec<Vec<(String, FileKind)>> {
        let mut found = vec![Vec::new(); self.actions.len()];
        let roots = self
            .roots
            .iter()
            .filter_map(|(name, path)| Some((name.clone(), path.clone(), shell.kind(path)?, 0)));
        let mut queue: VecDeque<_> = roots.collect();
        while let Some((name, path, kind, depth)) = queue.pop_front() {
            let mut visit = Visit {
                name: &name,
                kind,
                pruned: false,
                acts: Vec::new(),
            };
            if depth >= self.depths.0 {
                self.test.holds(&mut visit);
            }
            visit
                .acts
                .iter()
                .for_each(|index| found[*index].push((name.clone(), kind)));
            if kind == FileKind::Folder && !visit.pruned && depth < self.depths.1 {
                let prefix = if name.is_empty() || name.ends_with('/') {
                    name
                } else {
                    name + "/"
                };
                queue.extend(shell.list(&path).into_iter().map(|(child, kind)| {
                    (
                        format!("{prefix}{child}"),
                        path.join(child),
                        kind,
                        depth + 1,
                    )
                }));
            }
        }
        found
    }

    pub(crate) fn output(&self, shell: &mut Shell) -> String {
        let printed = self
            .actions
            .iter()
            .zip(self.matches(shell))
            .map(|(action, entries)| match action {
                Action::Print(end) => entries
                    .into_iter()
                    .map(|(name, _)| format!("{name}{end}"))
                    .collect(),
                Action::Delete | Action::Run(_) => UNKNOWN.to_string(),
            });
        printed.collect()
    }
}

pub(super) fn find(shell: &mut Shell, argv: &[String], _: &Stream) -> Ran {
    let mut words = argv[1..argv.len().min(500)].iter().peekable();
    while words
        .next_if(|word| matches!(word.as_str(), "-L" | "-H" | "-P"))
        .is_some()
    {}
    let mut names: Vec<String> = std::iter::from_fn(|| {
        words
            .next_if(|word| !word.starts_with(['-', '(', '!']))
            .cloned()
    })
    .collect();
    names.extend(names.is_empty().then(|| ".".to_owned()));
    let mut expression = Expression {
        words,
        actions: Vec::new(),
        depths: (0, usize::MAX),
    };
    let mut test = expression.any(0);
    let Expression {
        mut actions,
        depths,
        ..
    } = expression;
    if actions.is_empty() {
        actions.push(Action::Print('\n'));
        test = Test::All(vec![test, Test::Act(0)]);
    }
    let acts = |action: &Action| {
        matches!(action, Action::Delete)
            || matches!(action, Action::Run(command) if heeds_operands(command))
    };
    let roots: Option<Vec<_>> = names
        .into_iter()
        .map(|name| shell.entry(&name).map(|path| (name, path)))
        .collect();
    let search = Search {
        roots: roots.clone().unwrap_or_default(),
        test,
        actions,
        depths,
    };
    let matches = if search.actions.iter().any(acts) {
        search.matches(shell)
    } else {
        vec![Vec::new(); search.actions.len()]
    };
    for (action, entries) in search.actions.iter().zip(matches) {
        // A test that cannot be known may let more through.
        shell.analysis.opaque |= acts(action);
        shell.bulk = true;
        match action {
            _ if acts(action) && roots.is_none() => shell.miss(),
            Action::Print(_) => {}
            Action::Delete => entries
                .iter()
                .for_each(|(name, _)| shell.remove(name, false)),
            Action::Run(command) if acts(action) => each(
                shell,
                command,
                "{}",
                &entries
                    .into_iter()
                    .map(|(name, _)| name)
                    .collect::<Vec<_>>(),
            ),
            Action::Run(command) => drop(inner(shell, command, &Stream::Unknown)),
        }
    }
    Ran::printing(if roots.is_some() {
        Stream::Find(Rc::new(search))
    } else {
        Stream::Unknown
    })
}
