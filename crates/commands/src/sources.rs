//! Gathers commands from the configuration, from amux's file, and from the hosts' own files.

use std::cmp::Reverse;
use std::path::Path;

use maestro_core::{Config, Context, Dialect, Host, Problem, Trust, UserCommand, fs};
use maestro_hosts::{Adapter, CommandFile, adapter};

use crate::amux::{self, AMUX_FILE};

/// The commands that may run.
#[derive(Default)]
pub struct CommandList {
    pub commands: Vec<UserCommand>,
    /// What is wrong with the files that are not part of the configuration.
    pub problems: Vec<Problem>,
}

impl CommandList {
    /// Returns the configuration's commands alone.
    pub fn from_config(cx: &Context) -> Self {
        Self {
            commands: cx.config.commands.clone(),
            problems: Vec::new(),
        }
    }

    /// Returns the commands of the configuration and of amux's file, in running order.
    ///
    /// Only session and workspace events call this, so that other hooks link no YAML parser.
    pub fn with_amux_file(cx: &Context) -> Self {
        let mut list = Self::from_config(cx);
        if let Some(path) = Config::project_file(&cx.checkout, AMUX_FILE) {
            list.add_file(cx, &CommandFile::Project(path), parse_amux_file);
        }
        list.commands
            .sort_by_cached_key(|command| Reverse(command.priority));
        list
    }

    /// Returns the commands of the configuration and of these hosts' own files.
    ///
    /// A project's Stop command takes the place of the user's with the same pattern and command.
    pub fn with_host_files(cx: &Context, hosts: &[Host]) -> Self {
        let mut list = Self::from_config(cx);
        for host in hosts {
            for file in adapter(*host).command_files(cx) {
                list.add_file(cx, &file, parse_host_file);
            }
        }

        let mut commands = std::mem::take(&mut list.commands);
        commands.sort_by_cached_key(|command| usize::from(command.of_project));
        for command in commands {
            list.commands
                .retain(|earlier| !is_same_stop_command(earlier, &command));
            list.commands.push(command);
        }
        list
    }

    /// Returns the commands of every source, in running order.
    pub fn all(cx: &Context) -> Self {
        let mut list = Self::with_host_files(cx, Host::ALL);
        let mut amux = Self::with_amux_file(cx);
        amux.commands
            .retain(|command| command.dialect == Dialect::Amux);

        list.commands.extend(amux.commands);
        list.problems.extend(amux.problems);
        list.commands
            .sort_by_cached_key(|command| Reverse(command.priority));
        list
    }

    /// Adds a file's commands, unless it is the project's and is not trusted.
    fn add_file(&mut self, cx: &Context, file: &CommandFile, parse: fn(&Path, &[u8]) -> Self) {
        let path = file.path();
        let problem = |cause: String| Problem {
            source: path.display().to_string(),
            cause,
        };
        let content = match fs::read_optional(path) {
            Ok(content) => content.unwrap_or_default(),
            Err(error) => {
                self.problems.push(problem(error.to_string()));
                return;
            }
        };

        let declared = parse(path, &content);
        self.problems.extend(declared.problems);
        if declared.commands.is_empty() {
            return;
        }

        let of_project = matches!(file, CommandFile::Project(_));
        if of_project && !Trust::new(&cx.checkout, &cx.env).covers(path, &content) {
            let cause =
                "not trusted, so its commands are skipped; review the file and run `maestro trust`";
            self.problems.push(problem(cause.to_owned()));
            return;
        }
        for command in declared.commands {
            self.commands.push(UserCommand {
                of_project,
                ..command
            });
        }
    }
}

fn is_same_stop_command(a: &UserCommand, b: &UserCommand) -> bool {
    let is_same_pattern =
        a.matcher.as_deref().unwrap_or("*") == b.matcher.as_deref().unwrap_or("*");
    a.dialect == Dialect::CodexStop
        && b.dialect == Dialect::CodexStop
        && a.command == b.command
        && is_same_pattern
}

/// Returns what amux's file declares, whether it is trusted or not.
pub(crate) fn parse_amux_file(file: &Path, content: &[u8]) -> CommandList {
    let mut list = CommandList::default();
    for result in amux::parse(file, content) {
        match result {
            Ok(command) => list.commands.push(command),
            Err(problem) => list.problems.push(problem),
        }
    }
    list
}

/// Returns the `[[hooks.Stop.matchers]]` of a host's file, whether it is trusted or not.
pub(crate) fn parse_host_file(file: &Path, content: &[u8]) -> CommandList {
    // A file without them is the host's business alone, even if it is not valid.
    if !String::from_utf8_lossy(content).contains("matchers") {
        return CommandList::default();
    }
    let config = Config::of_key(file, content, "hooks.Stop.matchers");
    CommandList {
        commands: config.commands,
        problems: config.problems,
    }
}
