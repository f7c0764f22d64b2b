//! Programs that run other commands.

use super::{Args, CommandResult, Filter, Shell, Status, Stream};
use crate::syntax::is_name_char;
use crate::unknown::{UNKNOWN, is_known};

/// Runs a wrapper's command, which may start with assignments.
pub(super) fn run_wrapped(shell: &mut Shell, words: &[String], input: &Stream) -> CommandResult {
    let assignments: Vec<(&str, &str)> =
        words.iter().map_while(|word| as_assignment(word)).collect();
    let command = words[assignments.len()..].to_vec();
    if command.is_empty() || !shell.spend(words.len()) {
        return CommandResult::unknown();
    }

    shell.in_subshell(|shell| {
        for (name, value) in assignments {
            shell.assign(name, vec![Stream::text(value)]);
        }
        shell.nested(|shell| super::run(shell, command, input))
    })
}

/// Programs that name a git command and run it on another machine, or not at all.
const DO_NOT_RUN_GIT_HERE: &str = "adb apropos brew cheat devcontainer docker docker-compose \
    gcloud help incus info kubectl limactl lxc man multipass oc podman ssh tldr vagrant whatis";

/// Follows git through a wrapper that we do not know, as in `rtk git` and `mise exec -- git`.
pub(super) fn follow_git(shell: &mut Shell, argv: &[String], input: &Stream) {
    let Some(index) = argv.iter().position(|word| word == "git") else {
        return;
    };
    let starts_command = index == 1
        || ["--", "-c", "--command", "exec", "proxy", "run"].contains(&argv[index - 1].as_str())
        || argv[..index] == ["direnv", "exec", "."];
    if starts_command && !super::is_listed(&argv[0], DO_NOT_RUN_GIT_HERE) {
        run_wrapped(shell, &argv[index..], input);
    }
}

fn as_assignment(word: &str) -> Option<(&str, &str)> {
    word.split_once('=')
        .filter(|(name, _)| name.chars().all(is_name_char))
}

pub(super) fn env(shell: &mut Shell, argv: &[String], input: &Stream) -> CommandResult {
    let args = Args::parse_leading(&argv[1..], "u C unset chdir");
    shell.in_subshell(|shell| {
        if let Some(folder) = args.value("C chdir") {
            shell.scope.cwd = shell.resolve_target(&folder);
        }
        run_wrapped(shell, &args.operands, input)
    })
}

pub(super) fn command(shell: &mut Shell, argv: &[String], input: &Stream) -> CommandResult {
    let args = Args::parse_leading(&argv[1..], "");
    if args.has("v V") || args.operands.is_empty() {
        return CommandResult::unknown();
    }
    shell.nested(|shell| super::run(shell, args.operands, input))
}

/// `bash` and the other shells.
pub(super) fn shell(shell: &mut Shell, argv: &[String], input: &Stream) -> CommandResult {
    let args = Args::parse_leading(&argv[1..], "o O");
    if args.has("n") {
        return CommandResult::unknown();
    }

    // The script is the first operand (`-c`), a file that we do not read, or the input.
    let (source, arguments) = match args.operands.first() {
        Some(source) if args.has("c") => (source.clone(), args.operands_from(2)),
        Some(_) if !args.has("s") => (UNKNOWN.to_string(), [].as_slice()),
        _ => (shell.evaluate(input), args.operands_from(0)),
    };

    shell.in_subshell(|shell| {
        shell.scope.arguments = arguments
            .iter()
            .map(|word| Stream::text(word.as_str()))
            .collect();
        shell.scope.exits_on_error = args.has("e");
        if !args.has("c") {
            return shell.run_script(&source, &Stream::Unknown);
        }

        // `sh -c '...' name` makes `name` its `$0`.
        if let Some(name) = args.operands.get(1) {
            shell.assign("0", vec![Stream::text(name.as_str())]);
        }
        shell.run_script(&source, input)
    })
}

pub(super) fn eval(shell: &mut Shell, argv: &[String], input: &Stream) -> CommandResult {
    let source = argv[1..].join(" ");
    if !is_known(&source) {
        shell.scope.has_unseen_variables = true;
    }
    shell.run_script(&source, input)
}

/// Follows a trap's command. It runs later, with variables that may not be set yet.
pub(super) fn trap(shell: &mut Shell, argv: &[String], _: &Stream) -> CommandResult {
    if let Some(source) = argv.get(1)
        && !source.starts_with('-')
    {
        shell.in_subshell(|shell| {
            shell.scope.has_unseen_variables = true;
            shell.deferred(|shell| shell.run_script(source, &Stream::Unknown))
        });
    }
    CommandResult::silent_with(Status::Success)
}

/// Whether the command could have an effect that depends on further operands.
pub(super) fn depends_on_operands(command: &[String]) -> bool {
    let Some(program) = command.first() else {
        return false;
    };
    if program == "sed" || program == "awk" {
        let may_be_in_place_option = |word: &String| word.starts_with('-') && word.contains('i');
        return command.iter().any(may_be_in_place_option);
    }
    super::needs_expanded_arguments(program)
}

pub(super) fn xargs(shell: &mut Shell, argv: &[String], input: &Stream) -> CommandResult {
    let args = Args::parse_leading(
        &argv[1..],
        "a d E I L n P s ?i arg-file delimiter max-args max-procs",
    );
    let command = &args.operands;
    if !depends_on_operands(command) {
        let output = run_wrapped(shell, command, &Stream::Unknown).output;
        return CommandResult::printing(output.filtered(Filter::Unknown));
    }

    let mut placeholder = args.value("I i replace");
    if placeholder.is_none() && args.has("i replace") {
        placeholder = Some("{}".to_owned());
    }

    let text = shell.evaluate(if args.has("a arg-file") {
        &Stream::Unknown
    } else {
        input
    });
    let items: Vec<String> = if args.has("0 null") {
        text.split_terminator('\0').map(str::to_owned).collect()
    } else if placeholder.is_some() || args.has("d delimiter") {
        text.lines()
            .map(|line| line.trim_start().to_owned())
            .collect()
    } else {
        text.split_whitespace().map(str::to_owned).collect()
    };

    shell.is_bulk = true;
    if let Some(placeholder) = placeholder
        && !placeholder.is_empty()
    {
        run_for_each(shell, command, &placeholder, &items);
    } else {
        let batch_size = args
            .value("n max-args")
            .and_then(|size| size.parse().ok())
            .unwrap_or(usize::MAX);
        for batch in items.chunks(batch_size.max(1)) {
            run_wrapped(shell, &[command, batch].concat(), &Stream::Unknown);
        }
    }
    CommandResult::unknown()
}

/// Runs a command once for each item, which takes the placeholder's place.
pub(super) fn run_for_each(
    shell: &mut Shell,
    command: &[String],
    placeholder: &str,
    items: &[String],
) {
    let command_size: usize = command.iter().map(String::len).sum();
    for item in items {
        if !shell.spend(command_size * item.len() / 4096) {
            return;
        }
        let words: Vec<String> = command
            .iter()
            .map(|word| word.replace(placeholder, item))
            .collect();
        run_wrapped(shell, &words, &Stream::Unknown);
    }
}

/// `uv run COMMAND` and the like, which may also install things on the way.
pub(super) fn project_runner(shell: &mut Shell, argv: &[String], input: &Stream) -> CommandResult {
    shell.mark_opaque();

    let verb = match argv[0].as_str() {
        "bundle" | "pnpm" => "exec",
        _ => "run",
    };
    if argv.get(1).is_none_or(|word| word != verb) {
        return CommandResult::unknown();
    }
    let args = Args::parse_leading(&argv[2..], "p with python project directory group extra");
    run_wrapped(shell, &args.operands, input)
}
