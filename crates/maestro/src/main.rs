//! The `maestro` command. It parses arguments, calls a library, and prints.

#[macro_use]
mod ui;

mod caller;
mod cli;
mod commands;
mod help;
mod install;
mod jobs;
mod other_program;
mod sandbox;
mod signals;

use std::io::{self, ErrorKind, Write};
use std::process::ExitCode;

use clap::{CommandFactory, FromArgMatches, Parser};
use maestro_core::{Env, command_name, text};

use self::cli::Cli;
use self::jobs::InternalCommand;
use self::ui::{SilentExit, style};

fn main() -> ExitCode {
    let result = if InternalCommand::is_called() {
        InternalCommand::parse().run()
    } else {
        let matches = help::with_groups(Cli::command()).try_get_matches();
        match matches.and_then(|matches| Cli::from_arg_matches(&matches)) {
            Ok(cli) => cli.run(),
            Err(error) => other_program::handle_usage_error(&error, &Cli::command()),
        }
    };
    let Err(error) = result else {
        return ExitCode::SUCCESS;
    };

    if let Some(SilentExit(code)) = error.downcast_ref() {
        return ExitCode::from(*code);
    }
    // Whoever reads our output, such as `head`, has seen enough.
    if error
        .downcast_ref::<io::Error>()
        .is_some_and(|error| error.kind() == ErrorKind::BrokenPipe)
    {
        return ExitCode::SUCCESS;
    }

    let env = Env::capture();
    let message = text::plain_lines(&sandbox::with_remedy(&env, &error));
    let message = command_name::in_advice(&env, &message);
    // With stderr closed, the exit code is all that is left.
    let _ = writeln!(anstream::stderr(), "{} {message}", style::bad("error:"));
    ExitCode::FAILURE
}
