//! Shell variables.

use std::rc::Rc;

use super::Shell;
use crate::interpreter::stream::Stream;
use crate::syntax::Assignment;

/// Set by the shell or the host for the command, but not for a hook.
const THEIR_OWN: [&str; 16] = [
    "BASH",
    "CLAUDE",
    "CODEX",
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

impl Shell<'_> {
    /// A variable's items: one, unless it is an array. `None` if it is unset.
    pub(crate) fn lookup(&self, name: &str) -> Option<Vec<Stream>> {
        let unknown = || vec![Stream::Unknown];
        match (name, name.parse::<usize>()) {
            ("@" | "*", _) => Some(self.scope.arguments.clone()),
            (_, Ok(position @ 1..)) => self
                .scope
                .arguments
                .get(position - 1)
                .map(|argument| vec![argument.clone()]),
            ("PWD", _) => Some(
                self.scope
                    .cwd
                    .as_ref()
                    .and_then(|cwd| cwd.to_str())
                    .map_or_else(unknown, |cwd| vec![Stream::text(cwd)]),
            ),
            _ => self
                .scope
                .variables
                .get(name)
                .map(|items| items.to_vec())
                .or_else(|| {
                    let is_ordinary = name.starts_with(|c: char| c.is_ascii_alphabetic())
                        && !THEIR_OWN.iter().any(|own| name.starts_with(own));
                    self.world
                        .variable(name)
                        .map(|value| vec![Stream::text(value)])
                        .or_else(|| (self.scope.sourced || !is_ordinary).then(unknown))
                }),
        }
    }

    pub(crate) fn assign(&mut self, name: &str, items: Vec<Stream>) {
        self.spend(self.scope.variables.len() / 8 + items.len());
        Rc::make_mut(&mut self.scope.variables).insert(name.to_owned(), items.into());
    }

    pub(super) fn apply(&mut self, assignments: &[Assignment]) {
        for assignment in assignments.iter().take(1000) {
            match assignment {
                Assignment::Scalar(name, word) => {
                    let value = self.value(word);
                    let value = if self.spend(20) {
                        value
                    } else {
                        Stream::Unknown
                    };
                    self.assign(name, vec![value]);
                }
                Assignment::Array(name, words) => {
                    let mut items = Vec::new();
                    for word in words {
                        let pieces = self.pieces(word);
                        items.extend(self.fields(&pieces).into_iter().map(Stream::text));
                    }
                    items.truncate(10_000);
                    self.assign(name, items);
                }
            }
        }
    }
}
