//! Colours. They are dropped for pipes and under `NO_COLOR`.

use std::fmt::Display;

use anstyle::{AnsiColor, Style};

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

pub(crate) fn warning(text: impl Display) -> String {
    paint(AnsiColor::Yellow.on_default(), text)
}

pub(crate) fn bad(text: impl Display) -> String {
    paint(AnsiColor::Red.on_default().bold(), text)
}

/// Gives one line of a diff its colour.
pub(crate) fn diff_line(line: &str) -> String {
    match line.chars().next() {
        Some('+') => good(line),
        Some('-') => paint(AnsiColor::Red.on_default(), line),
        Some('@') => dim(line),
        _ => line.to_owned(),
    }
}
