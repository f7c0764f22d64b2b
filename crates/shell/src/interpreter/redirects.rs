//! Redirections.

use std::path::PathBuf;

use super::expand::join_pieces;
use super::{CommandResult, Shell, Stream};
use crate::effect::WriteKind;
use crate::syntax::{Node, Part, Redirect, Word};
use crate::unknown::is_known;

struct OutputFile {
    /// `None` if it cannot be known.
    path: Option<PathBuf>,
    appends: bool,
    is_stdout: bool,
}

impl Shell<'_> {
    pub(super) fn run_redirected(
        &mut self,
        node: &Node,
        redirects: &[Redirect],
        input: &Stream,
    ) -> CommandResult {
        // The files are named before the command runs, since it may change the folder.
        let mut input = input.clone();
        let mut output_files = Vec::new();
        for redirect in redirects {
            match redirect {
                Redirect::Here(body) => {
                    input = match body.get() {
                        Some(word) => self.word_value(word),
                        None => Stream::empty(),
                    };
                }
                Redirect::Read(word) => input = self.input_from(word),
                Redirect::Write {
                    target,
                    appends,
                    is_stdout,
                } => {
                    let pieces = self.substitute(target);
                    if let Some(name) = self.expand(&pieces).first()
                        && !name.starts_with("/dev/fd/")
                    {
                        output_files.push(OutputFile {
                            path: self.resolve_target(name),
                            appends: *appends,
                            is_stdout: *is_stdout,
                        });
                    }
                }
            }
        }

        let step_count = self.analysis.steps.len();
        let mut result = self.run(node, &input);
        let has_own_step =
            matches!(node, Node::Simple { .. }) && self.analysis.steps.len() > step_count;
        if !has_own_step {
            self.begin_step(Vec::new());
        }

        // Of several redirections of stdout, the last gets the output.
        for file in output_files.into_iter().rev() {
            let mut output = Stream::Unknown;
            if file.is_stdout {
                output = std::mem::replace(&mut result.output, Stream::empty());
            }

            let kind = if file.appends {
                WriteKind::Append
            } else {
                self.replacement_by(&output)
            };
            match file.path {
                Some(path) if file.appends => self.write_path(path, kind),
                Some(path) => {
                    self.write_path(path.clone(), kind);
                    self.written_streams.insert(path, output);
                }
                None => self.note_unknown_write(),
            }
        }
        result
    }

    /// Returns what `< word` gives to read.
    fn input_from(&mut self, word: &Word) -> Stream {
        let pieces = self.substitute(word);
        match &word[..] {
            [Part::Text { text, .. }, Part::Command { .. }] if text == "/dev/fd/" => {
                join_pieces(&pieces[1..])
            }
            _ => {
                let name = self.evaluate_cheaply(&join_pieces(&pieces));
                self.content_of(&name)
            }
        }
    }

    /// Returns the kind of write that replaces a file with `output`.
    pub(super) fn replacement_by(&mut self, output: &Stream) -> WriteKind {
        let text = self.evaluate_cheaply(output);
        if is_known(&text) {
            WriteKind::Content(text)
        } else {
            WriteKind::Output
        }
    }
}
