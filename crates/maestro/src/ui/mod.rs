//! Printing and asking.

/// Prints a line, and returns from the caller if stdout is closed.
macro_rules! say {
    ($($argument:tt)*) => {{
        use std::io::Write as _;
        writeln!(anstream::stdout(), $($argument)*)?
    }};
}

/// Like `say!`, for a line that names one of our commands to run.
macro_rules! advise {
    ($($argument:tt)*) => {
        say!("{}", maestro_core::command_name::in_advice(&maestro_core::Env::capture(), &format!($($argument)*)))
    };
}

pub(crate) mod columns;
mod names;
pub(crate) mod style;

use std::fmt;
use std::io::Write;

use anyhow::Result;
use clap::Args;
use maestro_core::{Env, Timestamp, command_name, text};

pub(crate) use self::names::Names;

#[derive(Args, Clone, Copy)]
pub(crate) struct Format {
    /// Print JSON
    #[arg(long)]
    pub(crate) json: bool,
}

/// Formats a time in UTC, to the second.
pub(crate) fn clock(time: Timestamp) -> String {
    let to_the_second = "2000-01-01T00:00:00".len();
    format!("{}Z", &time.rfc3339()[..to_the_second])
}

/// Prints text on stderr, which leaves stdout to the result.
pub(crate) fn note(text: &str) {
    let text = command_name::in_advice(&Env::capture(), text);

    // With stderr closed there is nobody to tell.
    let _ = writeln!(anstream::stderr(), "{}", text::plain_lines(&text));
}

pub(crate) fn warn(text: &str) {
    note(&format!("warning: {text}"));
}

/// Asks a yes-or-no question. Anything but "yes" is no.
pub(crate) fn confirm(question: &str) -> Result<bool> {
    say!("{question} [y/N]");
    let mut answer = String::new();
    std::io::stdin().read_line(&mut answer)?;
    Ok(matches!(answer.trim().to_lowercase().as_str(), "y" | "yes"))
}

/// An error that ends the command with this code, and no message of ours.
#[derive(Debug)]
pub(crate) struct SilentExit(pub(crate) u8);

impl fmt::Display for SilentExit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "exit code {}", self.0)
    }
}

impl std::error::Error for SilentExit {}
