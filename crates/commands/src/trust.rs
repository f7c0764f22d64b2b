//! The files of a project that need the user's approval before its commands run.

use std::path::PathBuf;

use anyhow::Result;
use maestro_core::{Config, Context, UserCommand, fs};
use maestro_hosts::{Adapter, CommandFile, adapters};

use crate::amux::AMUX_FILE;
use crate::event::CommandEvent;
use crate::scripts::scripts_of;
use crate::sources::{parse_amux_file, parse_host_file};

pub struct ProjectFile {
    pub path: PathBuf,
    pub content: Vec<u8>,
}

impl ProjectFile {
    fn read(path: PathBuf) -> Result<Self> {
        let content = fs::read_optional(&path)?.unwrap_or_default();
        Ok(Self { path, content })
    }
}

/// Returns the project's files that hold settings or commands, and the scripts that those run.
pub fn files_to_trust(cx: &Context) -> Result<Vec<ProjectFile>> {
    let mut files = Vec::new();
    for (file, commands) in declaring_files(cx)? {
        files.push(file);
        for command in &commands {
            let event = CommandEvent::sample(cx, command.event, "Bash");
            for script in scripts_of(cx, command, &event) {
                if !files.iter().any(|known: &ProjectFile| known.path == script) {
                    files.push(ProjectFile::read(script)?);
                }
            }
        }
    }
    Ok(files)
}

fn declaring_files(cx: &Context) -> Result<Vec<(ProjectFile, Vec<UserCommand>)>> {
    let mut files = Vec::new();
    for host_file in adapters().flat_map(|adapter| adapter.command_files(cx)) {
        let CommandFile::Project(path) = host_file else {
            continue;
        };
        let file = ProjectFile::read(path)?;
        let commands = parse_host_file(&file.path, &file.content).commands;
        // Without commands for us, the file is only the host's.
        if !commands.is_empty() {
            files.push((file, commands));
        }
    }

    if let Some(path) = Config::project_file(&cx.checkout, Config::PROJECT_FILE) {
        let file = ProjectFile::read(path)?;
        let commands = Config::of_file(&file.path, &file.content).commands;
        files.push((file, commands));
    }

    if let Some(path) = Config::project_file(&cx.checkout, AMUX_FILE) {
        let file = ProjectFile::read(path)?;
        let commands = parse_amux_file(&file.path, &file.content).commands;
        files.push((file, commands));
    }
    Ok(files)
}
