//! Redirections.

use super::{Ran, Shell};
use crate::How;
use crate::interpreter::expand::joined;
use crate::interpreter::stream::{Stream, is_known};
use crate::syntax::{Node, Part, Redirect};

impl Shell<'_> {
    pub(super) fn redirected(
        &mut self,
        node: &Node,
        redirects: &[Redirect],
        input: &Stream,
    ) -> Ran {
        let (mut input, mut targets) = (input.clone(), Vec::new());
        for redirect in redirects {
            match redirect {
                Redirect::Here(text) => {
                    input = text.get().map_or(Stream::text(""), |word| self.value(word))
                }
                Redirect::Read(word) => {
                    let pieces = self.pieces(word);
                    let is_pipe = matches!(&word[..], [Part::Text { text, .. }, Part::Command { .. }] if text == "/dev/fd/");
                    input = if is_pipe {
                        joined(&pieces[1..])
                    } else {
                        Stream::Unknown
                    };
                }
                Redirect::Write {
                    target,
                    append,
                    stdout,
                } => {
                    let pieces = self.pieces(target);
                    // Named before the command runs, which may change the folder.
                    for name in self
                        .fields(&pieces)
                        .into_iter()
                        .take(1)
                        .filter(|name| !name.starts_with("/dev/fd/"))
                    {
                        targets.push((self.target(&name), *append, *stdout));
                    }
                }
            }
        }
        let first_step = self.analysis.steps.len();
        let mut ran = self.run(node, &input);
        if !matches!(node, Node::Simple { .. }) || self.analysis.steps.len() == first_step {
            self.begin_step(Vec::new());
        }
        for (path, append, stdout) in targets.into_iter().rev() {
            let output = if stdout {
                std::mem::replace(&mut ran.output, Stream::text(""))
            } else {
                Stream::Unknown
            };
            let how = if append {
                How::Append
            } else {
                self.content(&output)
            };
            match path {
                Some(path) => self.write_at(path, how),
                None => self.miss(),
            }
        }
        ran
    }

    /// How a file is written when `output` replaces it.
    pub(crate) fn content(&mut self, output: &Stream) -> How {
        Some(self.glance(output))
            .filter(|text| is_known(text))
            .map_or(How::Output, How::Content)
    }
}
