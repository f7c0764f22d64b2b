//! The `maestro` command.

#[macro_use]
mod ui;

mod caller;
mod cli;
mod commands;
mod install;
mod jobs;
mod signals;

use std::io::{ErrorKind, Write};
use std::process::ExitCode;

use clap::Parser;

fn main() -> ExitCode {
    let result = if jobs::Internal::is_called() {
        jobs::Internal::parse().run()
    } else {
        cli::Cli::parse().run()
    };
    let Err(error) = result else {
        return ExitCode::SUCCESS;
    };
    if let Some(ui::output::Exit(code)) = error.downcast_ref() {
        return ExitCode::from(*code);
    }
    // Whoever reads our output, such as `head`, has seen enough.
    if error
        .downcast_ref::<std::io::Error>()
        .is_some_and(|error| error.kind() == ErrorKind::BrokenPipe)
    {
        return ExitCode::SUCCESS;
    }
    let message = maestro_core::text::plain_lines(&format!("{error:#}"));
    // With stderr closed, the exit code is all that is left.
    let _ = writeln!(
        anstream::stderr(),
        "{} {message}",
        ui::output::bad("error:")
    );
    ExitCode::FAILURE
}
