//! One call of a tool.

use std::path::{Path, PathBuf};

use maestro_core::{CallId, Digest, fs, text};
use serde_json::Value;

use super::Change;

/// Programs whose first argument belongs in a call's summary.
const PROGRAMS_WITH_SUBCOMMANDS: [&str; 11] = [
    "git", "cargo", "npm", "pnpm", "yarn", "go", "make", "maestro", "docker", "gh", "uv",
];

#[derive(Clone, Debug, PartialEq)]
pub struct ToolCall {
    /// `None` if the host gives none.
    pub id: Option<CallId>,
    /// The host's name for the tool.
    pub name: String,
    /// As the host gave it.
    pub input: Value,
    pub action: Action,
}

/// What a tool call does.
#[derive(Clone, Debug, PartialEq)]
pub enum Action {
    /// Reads a file. With the first and last line, if it reads only a part.
    Read(PathBuf, Option<(usize, usize)>),
    /// Any other tool that changes nothing.
    Look,
    Edit(Vec<FileEdit>),
    /// Runs this command line.
    Shell(String),
    /// Starts a subagent on this task.
    Delegate(String),
    Other,
}

/// A change to one file.
#[derive(Clone, Debug, PartialEq)]
pub struct FileEdit {
    /// Absolute, and resolved.
    pub path: PathBuf,
    pub change: Change,
}

/// What a text in a tool's input is.
#[derive(Clone, Copy, PartialEq)]
pub enum Field {
    Path,
    Command,
    Prose,
}

impl ToolCall {
    /// Whether the tool is known to change nothing.
    pub fn is_read_only(&self) -> bool {
        matches!(self.action, Action::Read(..) | Action::Look)
    }

    /// Gives it an id that is the same before and after it runs, for a host that gives none.
    pub fn derive_id(&mut self) {
        let digest = Digest::of(format!("{} {}", self.name, self.input).as_bytes());
        self.id = Some(CallId::new(digest.short()));
    }

    /// Says what a field of its input holds, for a host that has paths in `path_fields`.
    pub(crate) fn classify_common_field(&self, name: &str, path_fields: &[&str]) -> Option<Field> {
        match (name, &self.action) {
            _ if path_fields.contains(&name) => Some(Field::Path),
            ("command", Action::Shell(_)) => Some(Field::Command),
            ("prompt", Action::Delegate(_)) => Some(Field::Prose),
            _ => None,
        }
    }

    /// Describes the call in a few words, with no argument that could be content or a secret.
    pub fn summary(&self, root: &Path) -> String {
        let object = match &self.action {
            Action::Read(path, _) => fs::name_from(root, path),
            Action::Edit(edits) => {
                text::list(edits.iter().map(|edit| fs::name_from(root, &edit.path)), 3)
            }
            Action::Shell(command) => main_program(command).unwrap_or_default(),
            Action::Look | Action::Delegate(_) | Action::Other => String::new(),
        };
        text::excerpt(&format!("{} {object}", self.name), 160)
    }

    /// Copies the input, and passes each text that `classify` knows through `change`.
    pub fn map_texts(
        &self,
        classify: impl Fn(&str) -> Option<Field>,
        mut change: impl FnMut(&str, Field) -> String,
    ) -> Value {
        let mut input = self.input.clone();
        if let Value::Object(fields) = &mut input {
            for (name, value) in fields {
                if let Value::String(text) = value
                    && let Some(field) = classify(name)
                {
                    *text = change(text, field);
                }
            }
        }
        input
    }
}

/// Finds `cargo test` in `cd app && cargo test --all`. Only a label: nothing is decided by it.
fn main_program(command: &str) -> Option<String> {
    let commands = maestro_shell::Outline::of(command).ok()?.commands;
    let is_cd = |command: &maestro_shell::SimpleCommand| command.program() == Some("cd");
    let main = commands
        .iter()
        .find(|command| !is_cd(command))
        .or(commands.first())?;

    let is_plain = |word: &&str| {
        word.chars()
            .all(|c| c.is_alphanumeric() || "-_./".contains(c))
    };
    let program = main.program().filter(is_plain)?;
    match main.word(1).filter(is_plain) {
        Some(subcommand) if PROGRAMS_WITH_SUBCOMMANDS.contains(&program) => {
            Some(format!("{program} {subcommand}"))
        }
        _ => Some(program.to_owned()),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_command_is_labelled_by_its_main_program() {
        for (command, label) in [
            ("cd app && cargo test --all", Some("cargo test")),
            ("cd app", Some("cd")),
            ("TOKEN=secret curl -H x", Some("curl")),
            ("git commit -m \"$(cat message)\"", Some("git commit")),
            ("\"$PYTHON\" run.py", None),
            ("echo 'unclosed", None),
        ] {
            assert_eq!(main_program(command).as_deref(), label, "{command}");
        }
    }
}
