//! What the tools of several hosts have in common.

use std::path::{Path, PathBuf};

use anyhow::{Context as _, Result};
use maestro_core::{Env, Var, fs, text};
use serde_json::Value;

use crate::event::{Action, Change, FileEdit, LooseEdit, Replacement, Tolerance};

/// A text that a tool's input must have.
pub(crate) fn required_text<'a>(tool: &str, input: &'a Value, field: &str) -> Result<&'a str> {
    input[field]
        .as_str()
        .with_context(|| format!("the input of {tool} has no text in `{field}`"))
}

/// A change to one file.
pub(crate) fn edit(path: PathBuf, change: Change) -> Action {
    Action::Edit(vec![FileEdit { path, change }])
}

/// Replaces a file with `content`.
pub(crate) fn write(content: &Value) -> Change {
    match content.as_str() {
        Some(content) => Change::Write(content.to_owned()),
        None => Change::Overwrite,
    }
}

/// The names of the fields in which a tool takes one replacement.
pub(crate) struct ReplacementFields {
    pub(crate) old: &'static str,
    pub(crate) new: &'static str,
    pub(crate) all: Option<&'static str>,
}

impl ReplacementFields {
    /// Reads the replacements. `None` if one lacks its texts.
    pub(crate) fn read(&self, inputs: &[Value]) -> Option<Vec<Replacement>> {
        let mut replacements = Vec::new();
        for input in inputs {
            replacements.push(Replacement {
                old: input[self.old].as_str()?.to_owned(),
                new: input[self.new].as_str()?.to_owned(),
                all: self.all.is_some_and(|field| input[field] == true),
            });
        }
        Some(replacements)
    }

    /// The change that a forgiving tool makes. Without its texts, it is judged by its whole file.
    pub(crate) fn loose_change(&self, inputs: &[Value], tolerance: Tolerance) -> Change {
        match self.read(inputs) {
            Some(replacements) => Change::Loose(LooseEdit {
                replacements,
                tolerance,
            }),
            None => Change::InPlace,
        }
    }
}

/// What a patch in the grammar of `apply_patch` does.
pub(crate) fn patch(patch: &str, cwd: &Path) -> Result<Action> {
    let files =
        maestro_shell::parse_patch(patch).context("the input of apply_patch is no patch")?;

    let mut edits = Vec::new();
    for (path, change) in Change::of_patch(cwd, &files) {
        edits.push(FileEdit { path, change });
    }
    Ok(Action::Edit(edits))
}

/// A command that the tool may run in another `folder`.
///
/// The folder becomes a `cd`, so that an `instead` made from the line is right wherever it is run.
pub(crate) fn command_in(command: &str, folder: &Value, cwd: &Path) -> Action {
    let folder = cwd.join(folder.as_str().unwrap_or_default());
    if folder == cwd {
        return Action::Shell(command.to_owned());
    }
    let folder = fs::resolve(&folder);
    Action::Shell(format!(
        "cd {}; {command}",
        text::quote(&folder.to_string_lossy())
    ))
}

/// The first and last line that a read returns, if that is only a part of the file.
pub(crate) fn lines_between(first: &Value, last: &Value) -> Option<(usize, usize)> {
    part_of_file(number(first), number(last))
}

/// Like [`lines_between`], for a tool that takes `offset` and `limit`.
pub(crate) fn lines_from_offset(input: &Value) -> Option<(usize, usize)> {
    let first = number(&input["offset"]);
    let skipped = first.unwrap_or(1).saturating_sub(1);
    let last = number(&input["limit"]).map(|count| skipped.saturating_add(count));
    part_of_file(first, last)
}

fn number(value: &Value) -> Option<usize> {
    usize::try_from(value.as_u64()?).ok()
}

fn part_of_file(first: Option<usize>, last: Option<usize>) -> Option<(usize, usize)> {
    // One less than the most, so that callers can add one.
    const END: usize = usize::MAX - 1;

    let first = first.unwrap_or(1).max(1);
    match last {
        Some(last) => Some((first, last.min(END))),
        None if first > 1 => Some((first, END)),
        None => None,
    }
}

/// Expands a leading `~`.
pub(crate) fn expand_home(typed: &str) -> PathBuf {
    if let Ok(below_home) = Path::new(typed).strip_prefix("~")
        && let Some(home) = Env::capture().path(Var::Home)
    {
        return home.join(below_home);
    }
    PathBuf::from(typed)
}

/// Reads a path that may be a `file:` URL, or have its escapes.
pub(crate) fn decode_url(typed: &str) -> String {
    let path = typed.strip_prefix("file://").unwrap_or(typed);
    percent_encoding::percent_decode_str(path)
        .decode_utf8_lossy()
        .into_owned()
}
