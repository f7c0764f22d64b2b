//! Other programs are called `maestro` too. This tells them from ours, and words advice so that it
//! reaches ours.

use std::borrow::Cow;
use std::path::{Path, PathBuf};

use crate::sys::env::{Env, Var};
use crate::sys::{fs, process, text};

const NAME: &str = "maestro";

/// Whether a `maestro` is one of ours, of any release. Ours always has a hook beside it.
fn is_ours(program: &Path) -> bool {
    let program = fs::resolve(program);
    let has_beside = |name: &str| program.with_file_name(name).exists();
    has_beside("pre-tool")
        || has_beside("maestro-hook-pre-tool")
        || process::maestro_path().is_ok_and(|ours| ours == program)
}

/// Returns the first `maestro` on the PATH that is another program.
pub fn find_other(env: &Env) -> Option<PathBuf> {
    std::env::split_paths(env.get(Var::Path)?)
        .map(|folder| folder.join(NAME))
        .find(|program| fs::is_executable(program) && !is_ours(program))
}

/// Returns the other program that a bare `maestro` would run, if it would not run ours.
pub fn find_shadowing(env: &Env) -> Option<PathBuf> {
    env.find_program(NAME).filter(|program| !is_ours(program))
}

/// Returns our full path as a shell word, if a bare `maestro` would run another program.
pub fn needed_path(env: &Env) -> Option<String> {
    find_shadowing(env)?;
    Some(text::plain(&text::quote(
        &process::maestro_path().ok()?.to_string_lossy(),
    )))
}

/// Gives our full path, where that is needed, in each command that a text has in backquotes.
pub fn in_advice<'a>(env: &Env, advice: &'a str) -> Cow<'a, str> {
    if advice.contains("`maestro ")
        && let Some(path) = needed_path(env)
    {
        return Cow::Owned(replace_in_advice(advice, &path));
    }
    Cow::Borrowed(advice)
}

/// Gives our full path, where that is needed, in each command of a shell line.
pub fn in_line<'a>(env: &Env, line: &'a str) -> Cow<'a, str> {
    if line.contains("maestro ")
        && let Some(path) = needed_path(env)
    {
        return Cow::Owned(replace_in_line(line, &path));
    }
    Cow::Borrowed(line)
}

fn replace_in_advice(advice: &str, path: &str) -> String {
    let mut replaced = String::new();
    for line in advice.split_inclusive('\n') {
        // What another agent or a file says stays as it is.
        if line.starts_with('>') {
            replaced += line;
        } else {
            replaced += &line.replace("`maestro ", &format!("`{path} "));
        }
    }
    replaced
}

/// Replaces the name where a command starts. Quoted text, such as a commit's message, stays, and so
/// does all from a here-document on.
fn replace_in_line(line: &str, path: &str) -> String {
    let mut replaced = String::new();
    let mut open_quote = None;
    let mut is_command_start = true;
    let mut is_escaped = false;
    let mut has_here_document = false;
    let mut rest = line;

    while let Some(next) = rest.chars().next() {
        if is_command_start && rest.starts_with("maestro ") {
            replaced += path;
            rest = &rest[NAME.len()..];
            is_command_start = false;
            continue;
        }

        let is_plain = open_quote.is_none() && !is_escaped;
        has_here_document |= is_plain && rest.starts_with("<<");
        if is_plain && next == '\n' && has_here_document {
            break;
        }

        if is_plain && (next == '\'' || next == '"') {
            open_quote = Some(next);
        } else if open_quote == Some(next) && !is_escaped {
            open_quote = None;
        }
        is_escaped = next == '\\' && !is_escaped && open_quote != Some('\'');
        is_command_start =
            is_plain && (";&|({\n".contains(next) || (is_command_start && next == ' '));

        replaced.push(next);
        rest = &rest[next.len_utf8()..];
    }
    replaced + rest
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_commands_of_a_line_get_the_path() {
        for (line, expected) in [
            ("maestro commit -m x", "P commit -m x"),
            (
                "cd a && maestro sync; (maestro status)",
                "cd a && P sync; (P status)",
            ),
            (
                "maestro commit -m 'a; maestro b' && maestro sync",
                "P commit -m 'a; maestro b' && P sync",
            ),
            (
                r#"maestro commit -m "\"; maestro b""#,
                r#"P commit -m "\"; maestro b""#,
            ),
            ("git add maestro notes", "git add maestro notes"),
            (
                "maestro commit -F - <<E\nmaestro is new\nE",
                "P commit -F - <<E\nmaestro is new\nE",
            ),
        ] {
            assert_eq!(replace_in_line(line, "P"), expected);
        }
    }

    #[test]
    fn a_quoted_message_keeps_its_words() {
        let advice = "Run `maestro inbox`.\n> I ran `maestro task list`";

        assert_eq!(
            replace_in_advice(advice, "P"),
            "Run `P inbox`.\n> I ran `maestro task list`"
        );
    }
}
