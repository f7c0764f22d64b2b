//! The shell's own commands, and small programs whose output names files.

use std::path::Path;

use crate::FileKind;
use crate::interpreter::args::Args;
use crate::interpreter::stream::{Stream, UNKNOWN};
use crate::interpreter::{Ran, Shell};

fn line(text: Option<&str>) -> Ran {
    Ran::printing(text.map_or(Stream::Unknown, |text| Stream::text(format!("{text}\n"))))
}

pub(super) fn echo(_: &mut Shell, argv: &[String], _: &Stream) -> Ran {
    let is_option = |word: &&String| {
        word.strip_prefix('-').is_some_and(|letters| {
            !letters.is_empty() && letters.chars().all(|c| "neE".contains(c))
        })
    };
    let (options, words) = argv[1..].split_at(argv[1..].iter().take_while(is_option).count());
    let has = |letter: char| options.iter().any(|option| option.contains(letter));
    let text = if has('e') {
        unescape(&words.join(" "))
    } else {
        words.join(" ")
    };
    Ran {
        status: Some(true),
        output: Stream::text(if has('n') { text } else { text + "\n" }),
    }
}

fn unescape(text: &str) -> String {
    let part = |part: &str| {
        part.replace("\\n", "\n")
            .replace("\\t", "\t")
            .replace("\\0", "\0")
            .replace('\\', &UNKNOWN.to_string())
    };
    text.split("\\\\").map(part).collect::<Vec<_>>().join("\\")
}

pub(super) fn printf(shell: &mut Shell, argv: &[String], _: &Stream) -> Ran {
    let args = Args::leading(&argv[1..], "v");
    args.value("v")
        .into_iter()
        .for_each(|name| shell.assign(&name, vec![Stream::Unknown]));
    let Some((format, values)) = args
        .operands
        .split_first()
        .filter(|(format, values)| shell.spend(format.len() * values.len() / 128))
    else {
        return Ran::default();
    };
    let format = unescape(format);
    let parts: Vec<&str> = format.split("%s").collect();
    if parts.iter().any(|part| part.contains('%')) {
        return Ran::default();
    }
    let (mut text, mut values) = (String::new(), values.iter().peekable());
    loop {
        text.push_str(parts[0]);
        parts[1..]
            .iter()
            .for_each(|part| text.extend([values.next().map_or("", String::as_str), part]));
        if parts.len() == 1 || values.peek().is_none() {
            return Ran {
                status: Some(true),
                output: Stream::text(text),
            };
        }
    }
}

pub(super) fn pwd(shell: &mut Shell, _: &[String], _: &Stream) -> Ran {
    line(shell.scope.cwd.as_deref().and_then(Path::to_str))
}

pub(super) fn exit(shell: &mut Shell, _: &[String], _: &Stream) -> Ran {
    shell.scope.exited = !shell.scope.doubtful;
    Ran::silent(None)
}

pub(super) fn set(shell: &mut Shell, argv: &[String], _: &Stream) -> Ran {
    let args = Args::parse(&argv[1..], "o");
    shell.scope.exits_on_error |= args.has("e");
    shell.scope.exits_on_error &= !argv.iter().any(|word| word == "+e");
    // Under `-u` an unset variable stops the script, so it is no longer taken as empty.
    shell.scope.sourced |= args.has("u");
    if args.before_dashes.is_some() {
        shell.scope.arguments = args.operands.into_iter().map(Stream::text).collect();
    }
    Ran::silent(Some(true))
}

pub(crate) fn read_args(words: &[String]) -> Args {
    Args::parse(words, "d n N p t u")
}

pub(super) fn read(shell: &mut Shell, argv: &[String], _: &Stream) -> Ran {
    let names = if argv[0] == "read" {
        read_args(&argv[1..])
    } else {
        Args::parse(&argv[1..], "d n")
    };
    names
        .operands
        .iter()
        .for_each(|name| shell.assign(name, vec![Stream::Unknown]));
    Ran::silent(None)
}

pub(super) fn source(shell: &mut Shell, _: &[String], _: &Stream) -> Ran {
    (shell.scope.sourced, shell.analysis.opaque) = (true, true);
    Ran::default()
}

pub(super) fn cd(shell: &mut Shell, argv: &[String], _: &Stream) -> Ran {
    let variable = |shell: &mut Shell, name: &str| {
        shell.force(&Stream::join(shell.lookup(name).unwrap_or_default()))
    };
    let name = match Args::parse(&argv[1..], "").operands.pop() {
        None => variable(shell, "HOME"),
        Some(name) if name == "-" => variable(shell, "OLDPWD"),
        Some(name) if name.is_empty() => ".".to_owned(),
        Some(name) => name,
    };
    let (folder, exists) = (shell.target(&name), shell.is_folder(&name));
    // A folder that is missing now may have been made by a program earlier in the line.
    if folder.is_some() && !exists && !shell.analysis.opaque {
        return Ran::silent(Some(false));
    }
    let before = shell.lookup("PWD").unwrap_or_default();
    shell.assign("OLDPWD", before);
    let before = std::mem::replace(&mut shell.scope.cwd, folder);
    shell
        .scope
        .earlier_folders
        .extend((argv[0] == "pushd").then_some(before));
    Ran::silent(exists.then_some(true))
}

pub(super) fn popd(shell: &mut Shell, _: &[String], _: &Stream) -> Ran {
    if let Some(folder) = shell.scope.earlier_folders.pop() {
        shell.scope.cwd = folder;
    }
    Ran::default()
}

/// Any name will do: it is new, so nothing can be lost there.
pub(super) fn mktemp(shell: &mut Shell, argv: &[String], _: &Stream) -> Ran {
    let name = format!("/tmp/mktemp.unnamed.{}", shell.analysis.steps.len());
    let is_folder = Args::parse(&argv[1..], "p").has("d directory");
    shell.target(&name).into_iter().for_each(|path| {
        shell.make(
            &path,
            Some(if is_folder {
                FileKind::Folder
            } else {
                FileKind::File
            }),
        )
    });
    line(Some(&name))
}

pub(super) fn dirname(_: &mut Shell, argv: &[String], _: &Stream) -> Ran {
    let parent = argv
        .get(1)
        .filter(|path| crate::interpreter::stream::is_known(path))
        .and_then(|path| Path::new(path).parent()?.to_str());
    line(parent.map(|parent| if parent.is_empty() { "." } else { parent }))
}

pub(super) fn basename(_: &mut Shell, argv: &[String], _: &Stream) -> Ran {
    let name = argv
        .get(1)
        .and_then(|path| Path::new(path).file_name()?.to_str());
    line(name.map(|name| {
        argv.get(2)
            .and_then(|suffix| name.strip_suffix(suffix.as_str()))
            .unwrap_or(name)
    }))
}

pub(super) fn realpath(shell: &mut Shell, argv: &[String], _: &Stream) -> Ran {
    line(
        argv.get(1)
            .filter(|_| argv.len() == 2)
            .and_then(|path| shell.target(path))
            .as_deref()
            .and_then(Path::to_str),
    )
}

pub(super) fn test(shell: &mut Shell, argv: &[String], _: &Stream) -> Ran {
    let end = argv.len() - usize::from(argv[0] == "[" && argv.len() > 1);
    Ran::silent(verdict(shell, &argv[1..end]))
}

/// The result of the usual guards: against an empty word before `rm -rf "$DIR"/*`, and against a
/// file that is there before one is written.
pub(crate) fn verdict(shell: &Shell, words: &[String]) -> Option<bool> {
    match words.iter().map(String::as_str).collect::<Vec<_>>()[..] {
        ["!", ..] if words.len() <= 4 => verdict(shell, &words[1..]).map(|result| !result),
        [""] | ["-n" | "-d" | "-e" | "-f", ""] | ["", "!=", ""] => Some(false),
        ["-z", ""] | ["", "=" | "==", ""] => Some(true),
        ["-e" | "-f", name]
            if !shell.analysis.opaque && shell.kind_of(name) == Some(FileKind::File) =>
        {
            Some(true)
        }
        _ => None,
    }
}
