//! Python and Node, whose inline scripts often edit files.

use super::{Args, CommandResult, Shell, Stream};
use crate::effect::WriteKind;
use crate::inline_script::{Language, written_files};

/// Whether it is `python`, with or without a version.
pub(super) fn is_python(name: &str) -> bool {
    name.strip_prefix("python")
        .is_some_and(|version| version.chars().all(|c| c.is_ascii_digit() || c == '.'))
}

pub(super) fn python(shell: &mut Shell, argv: &[String], input: &Stream) -> CommandResult {
    let args = Args::parse_leading(&argv[1..], "c m W X");
    if args.has("m") {
        shell.mark_opaque();
        return CommandResult::unknown();
    }
    note_writes(shell, Language::Python, args.value("c"), &args, input)
}

pub(super) fn node(shell: &mut Shell, argv: &[String], input: &Stream) -> CommandResult {
    let args = Args::parse_leading(&argv[1..], "e eval r require input-type");
    note_writes(
        shell,
        Language::JavaScript,
        args.value("e eval"),
        &args,
        input,
    )
}

fn note_writes(
    shell: &mut Shell,
    language: Language,
    script_option: Option<String>,
    args: &Args,
    input: &Stream,
) -> CommandResult {
    // Any script may also write files that it does not name.
    shell.mark_opaque();

    let reads_stdin = args.operands.first().is_none_or(|file| file == "-");
    let script = match script_option {
        Some(script) => script,
        None if reads_stdin => shell.evaluate_cheaply(input),
        None => return CommandResult::unknown(),
    };
    for name in written_files(&script, language) {
        shell.write(&name, WriteKind::Scripted);
    }
    CommandResult::unknown()
}
