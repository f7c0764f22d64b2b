//! Text that a command will produce. It is worked out only if an effect depends on it, so that
//! `git ls-files | wc -l` costs nothing.

use std::path::{Path, PathBuf};
use std::rc::Rc;

use super::Shell;
use super::programs::{Filter, Search};
use crate::syntax::DEPTH_LIMIT;
use crate::unknown::{UNKNOWN, is_known};

/// What a question to git takes from the budget.
const GIT_COST: usize = 2000;

#[derive(Clone, Default)]
pub(super) enum Stream {
    #[default]
    Unknown,
    Text(Rc<str>),
    /// The endless output of `yes`.
    Yes,
    /// The output of git with these arguments, in this folder.
    Git(PathBuf, Vec<String>),
    /// The uncommitted changes to these pathspecs, in this folder.
    Diff(PathBuf, Vec<String>),
    /// The output of this command, which only lists files or processes, in this folder.
    Listing(PathBuf, Vec<String>),
    /// What a file holds before the line runs.
    File(PathBuf),
    Find(Rc<Search>),
    Filtered(Rc<Stream>, Filter),
    Joined(Rc<[Stream]>),
}

impl Stream {
    pub(super) fn text(text: impl Into<Rc<str>>) -> Self {
        Self::Text(text.into())
    }

    pub(super) fn empty() -> Self {
        Self::text("")
    }

    pub(super) fn join(mut parts: Vec<Self>) -> Self {
        parts.retain(|part| !matches!(part, Self::Text(text) if text.is_empty()));
        match parts.len() {
            0 => Self::empty(),
            1 => parts.remove(0),
            _ => Self::Joined(parts.into()),
        }
    }

    pub(super) fn filtered(self, filter: Filter) -> Self {
        Self::Filtered(Rc::new(self), filter)
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Effort {
    Cheap,
    Full,
}

impl Shell<'_> {
    /// Returns the stream's text, with [`UNKNOWN`] for what cannot be known.
    pub(super) fn evaluate(&mut self, stream: &Stream) -> String {
        self.evaluate_with(stream, Effort::Full, 0)
    }

    /// Like [`Self::evaluate`], but without asking git or walking folders.
    pub(super) fn evaluate_cheaply(&mut self, stream: &Stream) -> String {
        self.evaluate_with(stream, Effort::Cheap, 0)
    }

    /// Returns git's answer to a question, without its last newline. `None` if git fails.
    pub(super) fn ask_git(&self, folder: &Path, args: &[&str]) -> Option<String> {
        let args: Vec<String> = args.iter().map(|word| (*word).to_owned()).collect();
        let output = self.world.git_output(folder, &args)?;
        Some(output.trim_end_matches('\n').to_owned())
    }

    fn evaluate_with(&mut self, stream: &Stream, effort: Effort, depth: usize) -> String {
        if depth > DEPTH_LIMIT {
            return UNKNOWN.to_string();
        }

        let text = match stream {
            Stream::Text(text) => Some(text.to_string()),
            Stream::Git(folder, args) if effort == Effort::Full && self.spend(GIT_COST) => {
                self.world.git_output(folder, args)
            }
            Stream::Listing(folder, command) if effort == Effort::Full && self.spend(GIT_COST) => {
                self.world.listing_output(folder, command)
            }
            Stream::File(path) if effort == Effort::Full => self.world.read(path),
            Stream::Find(search) if effort == Effort::Full => Some(search.output(self)),
            Stream::Filtered(input, filter) => {
                let input = self.evaluate_with(input, effort, depth + 1);
                if is_known(&input) {
                    filter.apply(&input)
                } else {
                    None
                }
            }
            Stream::Joined(parts) if self.spend(parts.len()) => {
                let mut text = String::new();
                for part in parts.iter() {
                    text.push_str(&self.evaluate_with(part, effort, depth + 1));
                }
                Some(text)
            }
            _ => None,
        };

        match text {
            Some(text) if self.spend(text.len() / 128) => text,
            _ => UNKNOWN.to_string(),
        }
    }
}
