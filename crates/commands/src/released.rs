//! Names that only programs written against an earlier release use.
#![expect(clippy::fn_params_excessive_bools, reason = "the old signatures stay")]

use std::path::{Path, PathBuf};

use maestro_core::{Context, Host, Problem, UserCommand};
use maestro_hosts::{Adapter, CommandFile, adapter};
use serde_json::Value;

pub use crate::{CommandEvent as Occasion, CommandOutput as Executed, ShouldStop as Stop};
use crate::{CommandList, ToolUse};

#[deprecated = "use `maestro_hosts::Adapter::command_files`"]
pub const CODEX_FILE: &str = ".codex/config.toml";

fn as_pair(list: CommandList) -> (Vec<UserCommand>, Vec<Problem>) {
    (list.commands, list.problems)
}

#[deprecated = "use `CommandList::with_amux_file`"]
pub fn amux_commands(file: &Path, content: &[u8]) -> (Vec<UserCommand>, Vec<Problem>) {
    as_pair(crate::sources::parse_amux_file(file, content))
}

#[deprecated = "use `CommandList::with_amux_file`"]
pub fn declared(cx: &Context) -> (Vec<UserCommand>, Vec<Problem>) {
    as_pair(CommandList::with_amux_file(cx))
}

#[deprecated = "use `CommandList::with_host_files`"]
pub fn codex_commands(file: &Path, content: &[u8]) -> (Vec<UserCommand>, Vec<Problem>) {
    as_pair(crate::sources::parse_host_file(file, content))
}

#[deprecated = "use `CommandList::with_host_files`"]
pub fn with_stop_tables(cx: &Context, of_codex: bool) -> (Vec<UserCommand>, Vec<Problem>) {
    let hosts: &[Host] = if of_codex { &[Host::Codex] } else { &[] };
    as_pair(CommandList::with_host_files(cx, hosts))
}

#[deprecated = "use `maestro_hosts::Adapter::command_files`"]
pub fn codex_files(cx: &Context) -> [Option<PathBuf>; 2] {
    let mut files = [None, None];
    for file in adapter(Host::Codex).command_files(cx) {
        match file {
            CommandFile::User(path) => files[0] = Some(path),
            CommandFile::Project(path) => files[1] = Some(path),
        }
    }
    files
}

impl Occasion {
    #[deprecated = "use `with_field`"]
    pub fn with(self, field: &str, value: Value) -> Self {
        self.with_field(field, value)
    }

    #[deprecated = "use `with_subjects`"]
    pub fn about(self, subjects: Vec<String>) -> Self {
        self.with_subjects(subjects)
    }

    #[deprecated = "use `with_tool_use`"]
    pub fn with_tool(
        self,
        names: Vec<String>,
        input: &Value,
        files: &[PathBuf],
        is_read_only: bool,
    ) -> Self {
        self.with_tool_use(ToolUse {
            names,
            input,
            files,
            is_read_only,
        })
    }

    #[deprecated = "use `matches`"]
    pub fn calls_for(&self, command: &UserCommand) -> bool {
        self.matches(command)
    }
}
