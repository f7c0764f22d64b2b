//! Programs that run other commands.

use crate::interpreter::args::Args;
use crate::interpreter::stream::{Stream, UNKNOWN};
use crate::interpreter::{Ran, Shell};
use crate::syntax::in_name;

/// Runs a wrapper's command, which may start with assignments.
pub(super) fn inner(shell: &mut Shell, words: &[String], input: &Stream) -> Ran {
    let assignments: Vec<(&str, &str)> = words
        .iter()
        .map_while(|word| {
            word.split_once('=')
                .filter(|(name, _)| name.chars().all(in_name))
        })
        .collect();
    let command = words[assignments.len()..].to_vec();
    if command.is_empty() || !shell.spend(words.len()) {
        return Ran::default();
    }
    shell.subshell(|shell| {
        assignments
            .iter()
            .for_each(|(name, value)| shell.assign(name, vec![Stream::text(*value)]));
        shell.deeper(|shell| super::run(shell, command, input))
    })
}

pub(super) fn env(shell: &mut Shell, argv: &[String], input: &Stream) -> Ran {
    let args = Args::leading(&argv[1..], "u C unset chdir");
    shell.subshell(|shell| {
        if let Some(folder) = args.value("C chdir") {
            shell.scope.cwd = shell.target(&folder);
        }
        inner(shell, &args.operands, input)
    })
}

pub(super) fn command(shell: &mut Shell, argv: &[String], input: &Stream) -> Ran {
    let args = Args::leading(&argv[1..], "");
    if args.has("v V") || args.operands.is_empty() {
        Ran::default()
    } else {
        shell.deeper(|shell| super::run(shell, args.operands, input))
    }
}

pub(super) fn shell(shell: &mut Shell, argv: &[String], input: &Stream) -> Ran {
    let args = Args::leading(&argv[1..], "o O");
    let (source, arguments) = match args.operands.split_first() {
        _ if args.has("n") => return Ran::default(),
        Some((source, rest)) if args.has("c") => {
            (source.clone(), rest.get(1..).unwrap_or_default())
        }
        Some(_) if !args.has("s") => (UNKNOWN.to_string(), &[][..]),
        _ => (shell.force(input), &args.operands[..]),
    };
    shell.subshell(|shell| {
        shell.scope.arguments = arguments
            .iter()
            .map(|word| Stream::text(word.as_str()))
            .collect();
        shell.scope.exits_on_error = args.has("e");
        // `sh -c '...' name` makes `name` its `$0`.
        args.operands
            .get(1)
            .filter(|_| args.has("c"))
            .into_iter()
            .for_each(|name| shell.assign("0", vec![Stream::text(name.as_str())]));
        shell.script(
            &source,
            if args.has("c") {
                input
            } else {
                &Stream::Unknown
            },
        )
    })
}

pub(super) fn eval(shell: &mut Shell, argv: &[String], input: &Stream) -> Ran {
    let source = argv[1..].join(" ");
    shell.scope.sourced |= source.contains(UNKNOWN);
    shell.script(&source, input)
}

/// A trap's command runs later, with variables that may not be set yet.
pub(super) fn trap(shell: &mut Shell, argv: &[String], _: &Stream) -> Ran {
    if let Some(source) = argv.get(1).filter(|source| !source.starts_with('-')) {
        shell.subshell(|shell| {
            shell.scope.sourced = true;
            shell.aside(|shell| shell.script(source, &Stream::Unknown))
        });
    }
    Ran::silent(Some(true))
}

/// Whether running this could have an effect that depends on its operands.
pub(super) fn heeds_operands(command: &[String]) -> bool {
    let only_reads = |name: &str| {
        matches!(name, "sed" | "awk")
            && !command
                .iter()
                .any(|word| word.starts_with('-') && word.contains('i'))
    };
    command
        .first()
        .is_some_and(|name| super::needs_arguments(name) && !only_reads(name))
}

pub(super) fn xargs(shell: &mut Shell, argv: &[String], input: &Stream) -> Ran {
    let args = Args::leading(
        &argv[1..],
        "a d E I L n P s ?i arg-file delimiter max-args max-procs",
    );
    if !heeds_operands(&args.operands) {
        return Ran::printing(
            inner(shell, &args.operands, &Stream::Unknown)
                .output
                .filtered(super::Filter::Unknown),
        );
    }
    let text = shell.force(if args.has("a arg-file") {
        &Stream::Unknown
    } else {
        input
    });
    let placeholder = args
        .value("I i replace")
        .or_else(|| args.has("i replace").then(|| "{}".to_owned()));
    let items: Vec<String> = match () {
        () if args.has("0 null") => text.split_terminator('\0').map(str::to_owned).collect(),
        () if placeholder.is_some() || args.has("d delimiter") => text
            .lines()
            .map(|line| line.trim_start().to_owned())
            .collect(),
        () => text.split_whitespace().map(str::to_owned).collect(),
    };
    shell.bulk = true;
    match placeholder.filter(|placeholder| !placeholder.is_empty()) {
        Some(placeholder) => each(shell, &args.operands, &placeholder, &items),
        None => {
            let size = args
                .value("n max-args")
                .and_then(|size| size.parse().ok())
                .unwrap_or(usize::MAX);
            items.chunks(size.max(1)).for_each(|batch| {
                drop(inner(
                    shell,
                    &[&args.operands, batch].concat(),
                    &Stream::Unknown,
                ))
            });
        }
    }
    Ran::default()
}

/// Runs a command once for each item, which takes the placeholder's place.
pub(super) fn each(shell: &mut Shell, command: &[String], placeholder: &str, items: &[String]) {
    let size: usize = command.iter().map(String::len).sum();
    for item in items {
        if shell.spend(size * item.len() / 4096) {
            inner(
                shell,
                &command
                    .iter()
                    .map(|word| word.replace(placeholder, item))
                    .collect::<Vec<_>>(),
                &Stream::Unknown,
            );
        }
    }
}

/// `uv run COMMAND` and the like, which may also install things on the way.
pub(super) fn project_runner(shell: &mut Shell, argv: &[String], input: &Stream) -> Ran {
    shell.analysis.opaque = true;
    let verb = if matches!(argv[0].as_str(), "bundle" | "pnpm") {
        "exec"
    } else {
        "run"
    };
    match argv.get(1).is_some_and(|word| word == verb) {
        true => inner(
            shell,
            &Args::leading(&argv[2..], "p with python project directory group extra").operands,
            input,
        ),
        false => Ran::default(),
    }
}
