//! Text that a command will produce. It is worked out only if an effect depends on it, so that
//! `git ls-files | wc -l` costs nothing.

use std::path::PathBuf;
use std::rc::Rc;

use crate::interpreter::Shell;
use crate::interpreter::programs::{Filter, Search};
use crate::syntax::DEPTH_LIMIT;

/// Stands, inside a text, for a part that cannot be known. It is a noncharacter, so no file has it.
pub(crate) const UNKNOWN: char = '\u{ffff}';

pub(crate) fn is_known(text: &str) -> bool {
    !text.contains(UNKNOWN)
}

#[derive(Clone, Default)]
pub(crate) enum Stream {
    #[default]
    Unknown,
    Text(Rc<str>),
    Git(PathBuf, Vec<String>),
    /// The uncommitted changes to these pathspecs.
    Diff(PathBuf, Vec<String>),
    Find(Rc<Search>),
    Filtered(Rc<Stream>, Filter),
    Joined(Rc<[Stream]>),
}

impl Stream {
    pub(crate) fn text(text: impl Into<Rc<str>>) -> Self {
        Self::Text(text.into())
    }

    pub(crate) fn join(mut parts: Vec<Self>) -> Self {
        parts.retain(|part| !matches!(part, Self::Text(text) if text.is_empty()));
        match parts.len() {
            0 => Self::text(""),
            1 => parts.remove(0),
            _ => Self::Joined(parts.into()),
        }
    }

    pub(crate) fn filtered(self, filter: Filter) -> Self {
        Self::Filtered(Rc::new(self), filter)
    }
}

impl Shell<'_> {
    /// The stream's text, with [`UNKNOWN`] for what cannot be known.
    pub(crate) fn force(&mut self, stream: &Stream) -> String {
        self.evaluate(stream, true, 0)
    }

    /// Like [`Self::force`], but without asking git or walking folders.
    pub(crate) fn glance(&mut self, stream: &Stream) -> String {
        self.evaluate(stream, false, 0)
    }

    fn evaluate(&mut self, stream: &Stream, at_any_cost: bool, depth: usize) -> String {
        let text = match stream {
            _ if depth > DEPTH_LIMIT => None,
            Stream::Text(text) => Some(text.to_string()),
            Stream::Git(folder, args) if at_any_cost && self.spend(2000) => {
                self.world.git_output(folder, args)
            }
            Stream::Find(search) if at_any_cost => Some(search.output(self)),
            Stream::Filtered(input, filter) => Some(self.evaluate(input, at_any_cost, depth + 1))
                .filter(|text| is_known(text))
                .and_then(|text| filter.apply(&text)),
            Stream::Joined(parts) if self.spend(parts.len()) => Some(
                parts
                    .iter()
                    .map(|part| self.evaluate(part, at_any_cost, depth + 1))
                    .collect(),
            ),
            _ => None,
        };
        text.filter(|text| self.spend(text.len() / 128))
            .unwrap_or_else(|| UNKNOWN.to_string())
    }
}
