//! `find`, evaluated over the real tree, but only if something acts on what it finds.

mod expression;

use std::collections::VecDeque;
use std::path::PathBuf;
use std::rc::Rc;

use glob::MatchOptions;

use self::expression::{Action, Expression, Test, Visit};
use super::wrappers::{depends_on_operands, run_for_each, run_wrapped};
use super::{Args, CommandResult, Shell, Stream};
use crate::interpreter::files::Folders;
use crate::interpreter::patterns::shell_pattern;
use crate::unknown::UNKNOWN;
use crate::world::FileKind;

const MAX_WORDS: usize = 500;

/// A walk through folders that has not been made yet.
pub(in crate::interpreter) struct Search {
    /// Each starting point as it was typed, and where that is.
    roots: Vec<(String, PathBuf)>,
    expression: Expression,
}

struct Entry {
    /// As `find` prints it.
    name: String,
    path: PathBuf,
    kind: FileKind,
    depth: usize,
}

impl Search {
    /// Returns the search that prints what `ls` does, where that is a list of usable names.
    pub(super) fn for_ls(shell: &Shell, args: &Args) -> Option<Self> {
        if !args.has_only("1 A d") {
            return None;
        }
        let (folder, glob) = match &args.operands[..] {
            [] if !args.has("d") => ("", "*"),
            [glob] if glob.contains('*') => glob.rsplit_once('/').unwrap_or(("", glob)),
            _ => return None,
        };

        let name_test = |glob: &str| Some(Test::Name(shell_pattern(glob)?, MatchOptions::new()));
        let mut tests = vec![name_test(glob)?];
        if !args.has("A") {
            tests.push(Test::Not(Box::new(name_test(".*")?)));
        }
        tests.push(Test::Action(0));

        let root = shell.resolve_target(if folder.is_empty() { "." } else { folder })?;
        Some(Self {
            roots: vec![(folder.to_owned(), root)],
            expression: Expression {
                test: Test::All(tests),
                actions: vec![Action::Print('\n')],
                min_depth: 1,
                max_depth: 1,
            },
        })
    }

    /// Walks the folders, and returns for each action the names that reach it. Shallow ones come
    /// first, in case the budget runs out.
    fn walk(&self, shell: &mut Shell) -> Vec<Vec<String>> {
        let mut queue = VecDeque::new();
        for (name, path) in &self.roots {
            if let Some(kind) = shell.kind_at(path) {
                queue.push_back(Entry {
                    name: name.clone(),
                    path: path.clone(),
                    kind,
                    depth: 0,
                });
            }
        }

        let mut names_by_action = vec![Vec::new(); self.expression.actions.len()];
        while let Some(entry) = queue.pop_front() {
            let mut visit = Visit {
                name: &entry.name,
                kind: entry.kind,
                is_pruned: false,
                actions: Vec::new(),
            };
            if entry.depth >= self.expression.min_depth {
                self.expression.test.evaluate(&mut visit);
            }
            for index in visit.actions {
                names_by_action[index].push(entry.name.clone());
            }

            if entry.kind != FileKind::Folder
                || visit.is_pruned
                || entry.depth >= self.expression.max_depth
            {
                continue;
            }
            let mut prefix = entry.name;
            if !prefix.is_empty() && !prefix.ends_with('/') {
                prefix.push('/');
            }
            for (child, kind) in shell.list(&entry.path) {
                queue.push_back(Entry {
                    name: format!("{prefix}{child}"),
                    path: entry.path.join(child),
                    kind,
                    depth: entry.depth + 1,
                });
            }
        }
        names_by_action
    }

    /// Returns what the search prints.
    pub(in crate::interpreter) fn output(&self, shell: &mut Shell) -> String {
        let mut output = String::new();
        for (action, names) in self.expression.actions.iter().zip(self.walk(shell)) {
            let Action::Print(terminator) = action else {
                output.push(UNKNOWN);
                continue;
            };
            for name in names {
                output.push_str(&name);
                output.push(*terminator);
            }
        }
        output
    }
}

/// Whether an action can change files, depending on what is found.
fn changes_files(action: &Action) -> bool {
    match action {
        Action::Print(_) => false,
        Action::Delete => true,
        Action::Exec(command) => depends_on_operands(command),
    }
}

/// Splits `find`'s arguments into its starting points and its expression.
fn split_arguments(arguments: &[String]) -> (Vec<String>, &[String]) {
    let is_link_option = |word: &&String| matches!(word.as_str(), "-L" | "-H" | "-P");
    let words = &arguments[arguments.iter().take_while(is_link_option).count()..];

    let root_count = words
        .iter()
        .take_while(|word| !word.starts_with(['-', '(', '!']))
        .count();
    if root_count == 0 {
        return (vec![".".to_owned()], words);
    }
    (words[..root_count].to_vec(), &words[root_count..])
}

pub(super) fn find(shell: &mut Shell, argv: &[String], _: &Stream) -> CommandResult {
    let (root_names, expression) = split_arguments(&argv[1..argv.len().min(MAX_WORDS)]);
    let mut search = Search {
        roots: Vec::new(),
        expression: Expression::parse(expression),
    };
    let mut are_roots_known = true;
    for name in root_names {
        match shell.resolve_entry(&name) {
            Some(path) => search.roots.push((name, path)),
            None => are_roots_known = false,
        }
    }

    let actions = &search.expression.actions;
    let names_by_action = if are_roots_known && actions.iter().any(changes_files) {
        search.walk(shell)
    } else {
        vec![Vec::new(); actions.len()]
    };

    for (action, names) in actions.iter().zip(names_by_action) {
        shell.is_bulk = true;
        if changes_files(action) {
            // A test that we do not evaluate may let more through.
            shell.mark_opaque();
            if !are_roots_known {
                shell.note_unknown_write();
                continue;
            }
        }

        match action {
            Action::Print(_) => {}
            Action::Delete => {
                for name in names {
                    shell.remove(&name, Folders::Keep);
                }
            }
            Action::Exec(command) if changes_files(action) => {
                run_for_each(shell, command, "{}", &names);
            }
            Action::Exec(command) => {
                run_wrapped(shell, command, &Stream::Unknown);
            }
        }
    }

    if !are_roots_known {
        return CommandResult::unknown();
    }
    CommandResult::printing(Stream::Find(Rc::new(search)))
}
