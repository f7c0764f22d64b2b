//! Finds `{{W1}}` and `workers/W1/out` in a tool's input, and puts the real paths there.

use std::ops::Range;
use std::path::{Path, PathBuf};

use maestro_core::{Run, Worker};
use maestro_hosts::Field;
use maestro_shell::{Outline, Quoting};

const PLACEHOLDER_START: &str = "{{";
const WORKERS_FOLDER: &str = "workers";
const MAX_REFERENCES: usize = 1000;

/// The outputs that a call refers to.
pub(super) struct Need<'a> {
    pub(super) run: &'a Run,
    /// `None` is all of the run's workers.
    pub(super) worker: Option<&'a Worker>,
}

struct Reference<'a> {
    need: Need<'a>,
    /// The text to replace and the real path, unless it is the real path already.
    replacement: Option<(Range<usize>, PathBuf)>,
}

pub(super) struct Resolver<'a> {
    /// The latest first.
    runs: &'a [Run],
    cwd: &'a Path,
    needs: Vec<Need<'a>>,
}

impl<'a> Resolver<'a> {
    pub(super) fn new(runs: &'a [Run], cwd: &'a Path) -> Self {
        Self {
            runs,
            cwd,
            needs: Vec::new(),
        }
    }

    /// Returns what the texts that were rewritten refer to.
    pub(super) fn into_needs(self) -> Vec<Need<'a>> {
        self.needs
    }

    /// Returns the text with real paths in it.
    pub(super) fn rewrite(&mut self, text: &str, field: Field) -> String {
        let mut outline = None;
        if field == Field::Command {
            // In a command that does not parse, every place counts as unquoted.
            outline = Some(Outline::of(text).unwrap_or_default());
        }

        let starts = text
            .match_indices(PLACEHOLDER_START)
            .chain(text.match_indices(WORKERS_FOLDER));
        let mut offsets: Vec<usize> = starts
            .take(MAX_REFERENCES)
            .map(|(offset, _)| offset)
            .collect();
        offsets.sort_unstable();

        let mut rewritten = String::new();
        let mut copied_until = 0;
        for offset in offsets {
            if outline
                .as_ref()
                .is_some_and(|outline| is_file_content(outline, offset))
            {
                continue;
            }
            let reference = if text[offset..].starts_with(PLACEHOLDER_START) {
                self.read_placeholder(text, offset)
            } else {
                self.read_folder(text, offset)
            };
            let Some(Reference { need, replacement }) = reference else {
                continue;
            };
            self.needs.push(need);

            if let Some((range, path)) = replacement
                && range.start >= copied_until
            {
                let quoting = outline
                    .as_ref()
                    .map_or(Quoting::Data, |outline| outline.quoting_at(offset));
                rewritten.push_str(&text[copied_until..range.start]);
                rewritten.push_str(&quoting.escape(&path.to_string_lossy()));
                copied_until = range.end;
            }
        }
        rewritten + &text[copied_until..]
    }

    fn find_worker(&self, id: &str) -> Option<(&'a Run, &'a Worker)> {
        self.runs
            .iter()
            .find_map(|run| Some((run, run.worker(id)?)))
    }

    /// Reads `{{W1}}`, which stands for that worker's answer.
    fn read_placeholder(&self, text: &str, offset: usize) -> Option<Reference<'a>> {
        let (id, after) = text[offset + PLACEHOLDER_START.len()..].split_once("}}")?;
        let (run, worker) = self.find_worker(id.trim())?;

        let start = self.start_of_relative_path(text, offset).unwrap_or(offset);
        let end = text.len() - after.len();
        Some(Reference {
            need: Need {
                run,
                worker: Some(worker),
            },
            replacement: Some((start..end, run.result(&worker.id))),
        })
    }

    /// Reads `workers/W1/...` or `workers/*/...`.
    fn read_folder(&self, text: &str, offset: usize) -> Option<Reference<'a>> {
        let end = offset + WORKERS_FOLDER.len();
        let inside = text[end..].strip_prefix('/');
        let ends_name = |c: char| c.is_whitespace() || "/'\";|&)".contains(c);
        let name = inside
            .unwrap_or_default()
            .split(ends_name)
            .next()
            .unwrap_or_default();

        let is_real_path_in =
            |run: &&Run| text[..offset].ends_with(&format!("{}/{}/", Run::HOME, run.id()));
        if let Some(run) = self.runs.iter().find(is_real_path_in) {
            return Some(Reference {
                need: Need {
                    run,
                    worker: run.worker(name),
                },
                replacement: None,
            });
        }

        // The project may have a folder of that name itself.
        let start = self.start_of_relative_path(text, offset)?;
        let below = inside?.strip_prefix(name)?;
        let own_folder = self.cwd.join(WORKERS_FOLDER);
        let means_all = name.is_empty() || name.contains(['*', '?', '[', '{', '$']);
        let need = match self.find_worker(name) {
            Some((run, worker)) if !own_folder.join(name).exists() => Need {
                run,
                worker: Some(worker),
            },
            None if means_all && (below.starts_with("/out") || !own_folder.exists()) => Need {
                run: self.runs.first()?,
                worker: None,
            },
            _ => return None,
        };

        let real_folder = need.run.dir().join(WORKERS_FOLDER);
        Some(Reference {
            need,
            replacement: Some((start..end, real_folder)),
        })
    }

    /// Returns where the path around `offset` starts, if only the working folder precedes `offset`.
    fn start_of_relative_path(&self, text: &str, offset: usize) -> Option<usize> {
        let before = &text[..offset];
        let cwd = format!("{}/", self.cwd.display());
        let before = before
            .strip_suffix(&cwd)
            .or_else(|| before.strip_suffix("./"))
            .unwrap_or(before);

        let continues_path = before.ends_with(|c: char| c.is_alphanumeric() || "_-./".contains(c));
        if continues_path {
            None
        } else {
            Some(before.len())
        }
    }
}

/// Whether the place is in a heredoc or a comment, or in a quoted text that is echoed into a file.
fn is_file_content(outline: &Outline, offset: usize) -> bool {
    match outline.quoting_at(offset) {
        Quoting::Data => true,
        Quoting::Bare => false,
        Quoting::Single | Quoting::Double => outline.command_at(offset).is_some_and(|command| {
            command.writes_file && matches!(command.program(), Some("echo" | "printf"))
        }),
    }
}
