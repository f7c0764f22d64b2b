//! Shell variables.

use std::path::Path;
use std::rc::Rc;

use super::{Shell, Stream};
use crate::syntax::Assignment;

/// Prefixes of the variables that the shell sets for a command, but not for a hook.
const SET_ONLY_FOR_COMMANDS: &[&str] = &[
    "BASH",
    "EPOCH",
    "EUID",
    "HOSTNAME",
    "LINENO",
    "OLDPWD",
    "OSTYPE",
    "PIPESTATUS",
    "PPID",
    "RANDOM",
    "REPLY",
    "SECONDS",
    "UID",
    "USER",
];

const MAX_ASSIGNMENTS: usize = 1000;
const MAX_ARRAY_ITEMS: usize = 10_000;

impl Shell<'_> {
    /// Returns a variable's items: one, unless it is an array. `None` if it is unset.
    pub(super) fn lookup(&self, name: &str) -> Option<Vec<Stream>> {
        if name == "@" || name == "*" {
            return Some(self.scope.arguments.clone());
        }
        if let Ok(position @ 1..) = name.parse::<usize>() {
            let argument = self.scope.arguments.get(position - 1)?;
            return Some(vec![argument.clone()]);
        }
        if name == "PWD" {
            let cwd = self.scope.cwd.as_deref().and_then(Path::to_str);
            return Some(vec![cwd.map_or(Stream::Unknown, Stream::text)]);
        }

        if let Some(items) = self.scope.variables.get(name) {
            return Some(items.to_vec());
        }
        if let Some(value) = self.world.variable(name) {
            return Some(vec![Stream::text(value)]);
        }

        let is_special = !name.starts_with(|c: char| c.is_ascii_alphabetic());
        let is_hidden = self.world.may_hide_variable(name)
            || SET_ONLY_FOR_COMMANDS
                .iter()
                .any(|prefix| name.starts_with(prefix));
        if is_special || is_hidden || self.scope.has_unseen_variables {
            return Some(vec![Stream::Unknown]);
        }
        None
    }

    pub(super) fn assign(&mut self, name: &str, items: Vec<Stream>) {
        self.spend(self.scope.variables.len() / 8 + items.len());
        if name == "PATH" || name == "PYTHONPATH" {
            let folders = self.evaluate_cheaply(&Stream::join(items.clone()));
            for folder in folders.split(':') {
                self.note_search_folder(folder);
            }
        }
        Rc::make_mut(&mut self.scope.variables).insert(name.to_owned(), items.into());
    }

    pub(super) fn note_search_folder(&mut self, name: &str) {
        if let Some(folder) = self.absolute(name)
            && self.spend(1)
        {
            self.analysis.search_folders.push(folder);
        }
    }

    pub(super) fn apply_assignments(&mut self, assignments: &[Assignment]) {
        for assignment in assignments.iter().take(MAX_ASSIGNMENTS) {
            match assignment {
                Assignment::Scalar(name, word) => {
                    let mut value = self.word_value(word);
                    if !self.spend(20) {
                        value = Stream::Unknown;
                    }
                    self.assign(name, vec![value]);
                }
                Assignment::Array(name, words) => {
                    let mut items = Vec::new();
                    for word in words {
                        let pieces = self.substitute(word);
                        items.extend(self.expand(&pieces).into_iter().map(Stream::text));
                    }
                    items.truncate(MAX_ARRAY_ITEMS);
                    self.assign(name, items);
                }
            }
        }
    }
}
