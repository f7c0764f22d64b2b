//! The shell's own commands, and small programs whose output names files.

use std::path::Path;

use super::{Args, CommandResult, Shell, Status, Stream};
use crate::unknown::{UNKNOWN, is_known};
use crate::world::FileKind;

/// Prints one line, or something unknown.
fn print_line(text: Option<&str>) -> CommandResult {
    match text {
        Some(text) => CommandResult::printing(Stream::text(format!("{text}\n"))),
        None => CommandResult::unknown(),
    }
}

pub(super) fn echo(_: &mut Shell, argv: &[String], _: &Stream) -> CommandResult {
    let option_count = argv[1..]
        .iter()
        .take_while(|word| is_echo_option(word))
        .count();
    let (options, words) = argv[1..].split_at(option_count);
    let has_option = |letter: char| options.iter().any(|option| option.contains(letter));

    let mut text = words.join(" ");
    if has_option('e') {
        text = unescape(&text);
    }
    if !has_option('n') {
        text.push('\n');
    }
    CommandResult {
        status: Status::Success,
        output: Stream::text(text),
    }
}

fn is_echo_option(word: &str) -> bool {
    let Some(letters) = word.strip_prefix('-') else {
        return false;
    };
    !letters.is_empty() && letters.chars().all(|c| "neE".contains(c))
}

/// Replaces the usual backslash escapes. Any other makes the text unknown.
fn unescape(text: &str) -> String {
    let mut parts = Vec::new();
    for part in text.split("\\\\") {
        let part = part
            .replace("\\n", "\n")
            .replace("\\t", "\t")
            .replace("\\0", "\0");
        parts.push(part.replace('\\', &UNKNOWN.to_string()));
    }
    parts.join("\\")
}

/// Follows a format whose only conversion is `%s`.
pub(super) fn printf(shell: &mut Shell, argv: &[String], _: &Stream) -> CommandResult {
    let args = Args::parse_leading(&argv[1..], "v");
    if let Some(name) = args.value("v") {
        shell.assign(&name, vec![Stream::Unknown]);
    }
    let Some((format, values)) = args.operands.split_first() else {
        return CommandResult::unknown();
    };
    if !shell.spend(format.len() * values.len() / 128) {
        return CommandResult::unknown();
    }

    let format = unescape(format);
    let literals: Vec<&str> = format.split("%s").collect();
    if literals.iter().any(|literal| literal.contains('%')) {
        return CommandResult::unknown();
    }

    // The format is used again for as long as there are values.
    let mut text = String::new();
    let mut values = values.iter().peekable();
    loop {
        text.push_str(literals[0]);
        for literal in &literals[1..] {
            text.push_str(values.next().map_or("", String::as_str));
            text.push_str(literal);
        }
        if literals.len() == 1 || values.peek().is_none() {
            break;
        }
    }
    CommandResult {
        status: Status::Success,
        output: Stream::text(text),
    }
}

pub(super) fn pwd(shell: &mut Shell, _: &[String], _: &Stream) -> CommandResult {
    print_line(shell.scope.cwd.as_deref().and_then(Path::to_str))
}

pub(super) fn exit(shell: &mut Shell, _: &[String], _: &Stream) -> CommandResult {
    shell.scope.has_exited = shell.is_surely_reached();
    CommandResult::silent()
}

pub(super) fn return_from_function(shell: &mut Shell, _: &[String], _: &Stream) -> CommandResult {
    if let Some(call) = shell.call_stack.last_mut() {
        call.may_have_returned = true;
    }
    CommandResult::silent()
}

pub(super) fn yes(_: &mut Shell, argv: &[String], _: &Stream) -> CommandResult {
    match argv.get(1).map(String::as_str) {
        None | Some("y" | "yes" | "a") => CommandResult::printing(Stream::Yes),
        Some(_) => CommandResult::unknown(),
    }
}

pub(super) fn set(shell: &mut Shell, argv: &[String], _: &Stream) -> CommandResult {
    let args = Args::parse(&argv[1..], "o");
    if argv.iter().any(|word| word == "+e") {
        shell.scope.exits_on_error = false;
    } else if args.has("e") {
        shell.scope.exits_on_error = true;
    }

    // Under `-u` an unset variable stops the script, so it is no longer taken as empty.
    if args.has("u") {
        shell.scope.stops_on_unset = true;
    }
    if args.operands_before_dashes.is_some() {
        shell.scope.arguments = args.operands.into_iter().map(Stream::text).collect();
    }
    CommandResult::silent_with(Status::Success)
}

pub(in crate::interpreter) fn names_set_by_read(arguments: &[String]) -> Vec<String> {
    Args::parse(arguments, "d n N p t u").operands
}

/// `read`, `mapfile` and `readarray`.
pub(super) fn read(shell: &mut Shell, argv: &[String], _: &Stream) -> CommandResult {
    let names = if argv[0] == "read" {
        names_set_by_read(&argv[1..])
    } else {
        Args::parse(&argv[1..], "d n").operands
    };
    for name in names {
        shell.assign(&name, vec![Stream::Unknown]);
    }
    CommandResult::silent()
}

pub(super) fn source(shell: &mut Shell, _: &[String], _: &Stream) -> CommandResult {
    shell.scope.has_unseen_variables = true;
    shell.mark_opaque();
    CommandResult::unknown()
}

/// `cd` and `pushd`.
pub(super) fn cd(shell: &mut Shell, argv: &[String], _: &Stream) -> CommandResult {
    let name = match Args::parse(&argv[1..], "")
        .operands
        .last()
        .map(String::as_str)
    {
        None => variable_text(shell, "HOME"),
        Some("-") => variable_text(shell, "OLDPWD"),
        Some("") => ".".to_owned(),
        Some(name) => name.to_owned(),
    };
    let folder = shell.resolve_target(&name);
    let is_in_copy = folder
        .as_ref()
        .is_some_and(|folder| shell.is_copied_folder(folder));
    let exists = is_in_copy || shell.is_folder(&name);

    // After an opaque program, a folder that is missing now may have been created by then.
    if folder.is_some() && !exists && !shell.analysis.opaque {
        return CommandResult::silent_with(Status::Failure);
    }

    let old_pwd = shell.lookup("PWD").unwrap_or_default();
    shell.assign("OLDPWD", old_pwd);
    let old_folder = std::mem::replace(&mut shell.scope.cwd, folder);
    if argv[0] == "pushd" {
        shell.scope.folder_stack.push(old_folder);
    }
    CommandResult::silent_with(if exists {
        Status::Success
    } else {
        Status::Unknown
    })
}

fn variable_text(shell: &mut Shell, name: &str) -> String {
    let items = shell.lookup(name).unwrap_or_default();
    shell.evaluate(&Stream::join(items))
}

pub(super) fn popd(shell: &mut Shell, _: &[String], _: &Stream) -> CommandResult {
    if let Some(folder) = shell.scope.folder_stack.pop() {
        shell.scope.cwd = folder;
    }
    CommandResult::unknown()
}

/// Prints a made-up name. Any will do: the file is new, so nothing can be lost there.
pub(super) fn mktemp(shell: &mut Shell, argv: &[String], _: &Stream) -> CommandResult {
    let name = format!("{UNNAMED}{}", shell.analysis.steps.len());
    let kind = if Args::parse(&argv[1..], "p").has("d directory") {
        FileKind::Folder
    } else {
        FileKind::File
    };
    if let Some(path) = shell.resolve_target(&name) {
        shell.note_created(&path, kind);
    }
    print_line(Some(&name))
}

/// How we begin the name that `mktemp` has yet to choose.
const UNNAMED: &str = "/tmp/mktemp.unnamed.";

/// Whether a path only stands for one that `mktemp` will make.
pub fn is_unnamed(path: &Path) -> bool {
    path.to_string_lossy().contains(UNNAMED)
}

pub(super) fn dirname(_: &mut Shell, argv: &[String], _: &Stream) -> CommandResult {
    let Some(path) = argv.get(1).filter(|path| is_known(path)) else {
        return CommandResult::unknown();
    };
    match Path::new(path).parent().and_then(Path::to_str) {
        Some("") => print_line(Some(".")),
        parent => print_line(parent),
    }
}

pub(super) fn basename(_: &mut Shell, argv: &[String], _: &Stream) -> CommandResult {
    let Some(name) = argv
        .get(1)
        .and_then(|path| Path::new(path).file_name()?.to_str())
    else {
        return CommandResult::unknown();
    };
    let suffix = argv.get(2).map_or("", String::as_str);
    print_line(Some(name.strip_suffix(suffix).unwrap_or(name)))
}

pub(super) fn realpath(shell: &mut Shell, argv: &[String], _: &Stream) -> CommandResult {
    let [_, name] = argv else {
        return CommandResult::unknown();
    };
    print_line(shell.resolve_target(name).as_deref().and_then(Path::to_str))
}

/// `test` and `[`.
pub(super) fn test(shell: &mut Shell, argv: &[String], _: &Stream) -> CommandResult {
    let mut words = &argv[1..];
    if argv[0] == "["
        && let Some((_closing_bracket, inside)) = words.split_last()
    {
        words = inside;
    }
    CommandResult::silent_with(evaluate_test(shell, words))
}

/// Evaluates the usual safety checks: for an empty word before `rm -rf "$DIR"/*`, and for a file
/// that exists before one is written. The result of any other test is unknown.
pub(in crate::interpreter) fn evaluate_test(shell: &Shell, words: &[String]) -> Status {
    let is_file =
        |name: &str| !shell.analysis.opaque && shell.kind_of(name) == Some(FileKind::File);
    let texts: Vec<&str> = words.iter().map(String::as_str).collect();
    match texts[..] {
        ["!", ..] if words.len() <= 4 => evaluate_test(shell, &words[1..]).negated(),
        [""] | ["-n" | "-d" | "-e" | "-f", ""] | ["", "!=", ""] => Status::Failure,
        ["-z", ""] | ["", "=" | "==", ""] => Status::Success,
        ["-e" | "-f", name] if is_file(name) => Status::Success,
        _ => Status::Unknown,
    }
}
