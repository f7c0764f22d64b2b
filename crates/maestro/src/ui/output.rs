//! Printing. Colour is dropped for pipes and under `NO_COLOR`.

use std::fmt::Display;

use anstyle::{AnsiColor, Style};
pub(crate) use maestro_core::text::path as shown;

/// Prints a line, and returns from the caller if stdout is closed.
macro_rules! say {
    ($($argument:tt)*) => {{
        use std::io::Write as _;
        writeln!(anstream::stdout(), $($argument)*)?
    }};
}

fn paint(style: Style, text: impl Display) -> String {
    format!("{style}{text}{style:#}")
}

pub(crate) fn bold(text: impl Display) -> String {
    paint(Style::new().bold(), text)
}

pub(crate) fn dim(text: impl Display) -> String {
    paint(Style::new().dimmed(), text)
}

pub(crate) fn good(text: impl Display) -> String {
    paint(AnsiColor::Green.on_default(), text)
}

pub(crate) fn warn(text: impl Display) -> String {
    paint(AnsiColor::Yellow.on_default(), text)
}

pub(crate) fn bad(text: impl Display) -> String {
    paint(AnsiColor::Red.on_default().bold(), text)
}

/// One line of a diff, in its colour.
pub(crate) fn diff_line(line: &str) -> String {
    match line.as_bytes().first() {
        Some(b'+') => good(line),
        Some(b'-') => paint(AnsiColor::Red.on_default(), line),
        Some(b'@') => dim(line),
        _ => line.to_owned(),
    }
}

/// To the second.
pub(crate) fn clock(time: maestro_core::Timestamp) -> String {
    time.rfc3339()[..19].to_owned() + "Z"
}

/// A warning, on stderr.
pub(crate) fn caution(text: &str) {
    aside(&format!("warning: {text}"));
}

/// Text on stderr, which leaves stdout to the result.
pub(crate) fn aside(text: &str) {
    use std::io::Write;
    // With stderr closed there is nobody to warn.
    let _ = writeln!(
        anstream::stderr(),
        "{}",
        maestro_core::text::plain_lines(text)
    );
}

/// Ends the command with this code, and no message of ours.
#[derive(Debug)]
pub(crate) struct Exit(pub(crate) u8);

impl Display for Exit {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "exit code {}", self.0)
    }
}

impl std::error::Error for Exit {}

/// Asks a yes-or-no question. Anything but "yes" is no.
pub(crate) fn confirm(question: &str) -> anyhow::Result<bool> {
    say!("{question} [y/N]");
    let mut answer = String::new();
    std::io::stdin().read_line(&mut answer)?;
    Ok(matches!(answer.trim().to_lowercase().as_str(), "y" | "yes"))
}
