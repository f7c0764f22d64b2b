//! The `maestro` command.

#[macro_use]
mod output;

mod authorship;
mod caller;
mod cli;
mod config;
mod doctor;
mod guard;
mod hooks;
mod init;
mod install;
mod jobs;
mod log;
mod messages;
mod metrics;
mod release;
mod run;
mod session;
mod signals;
mod status;
mod trust;
mod versions;
mod workspace;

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
    if let Some(output::Exit(code)) = error.downcast_ref() {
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
    let _ = writeln!(anstream::stderr(), "{} {message}", output::bad("error:"));
    ExitCode::FAILURE
}
