//! Programs that write, change or remove the files that they name.

use super::filters::{Filter, note_reads, through};
use crate::interpreter::args::Args;
use crate::interpreter::stream::Stream;
use crate::interpreter::{Ran, Shell};
use crate::{Effect, FileKind, How};

fn write_all(shell: &mut Shell, names: &[String], how: &How) -> Ran {
    names
        .iter()
        .filter(|name| *name != "-")
        .for_each(|name| shell.write(name, how.clone()));
    Ran::silent(None)
}

/// An in-place edit, which cannot create its file. `*` in a backup's suffix stands for the name.
fn edit_all(shell: &mut Shell, names: &[String], backup: Option<String>) -> Ran {
    for name in names {
        if shell
            .target(name)
            .is_some_and(|path| shell.kind(&path).is_none())
            && !shell.analysis.opaque
        {
            continue;
        }
        shell.write(name, How::InPlace);
        if let Some(suffix) = backup.as_ref().filter(|suffix| !suffix.is_empty()) {
            shell.write(
                &if suffix.contains('*') {
                    suffix.replace('*', name)
                } else {
                    format!("{name}{suffix}")
                },
                How::Overwrite,
            );
        }
    }
    Ran::silent(None)
}

pub(super) fn rm(shell: &mut Shell, argv: &[String], _: &Stream) -> Ran {
    let args = Args::parse(&argv[1..], "");
    for name in args.operands.iter().filter(|_| !args.has("help version")) {
        shell.remove(name, args.has("r R recursive"));
    }
    Ran::silent(None)
}

pub(super) fn shred(shell: &mut Shell, argv: &[String], _: &Stream) -> Ran {
    let args = Args::parse(&argv[1..], "n s iterations size");
    write_all(shell, &args.operands, &How::Overwrite);
    args.operands
        .iter()
        .filter(|_| args.has("u remove"))
        .for_each(|name| shell.remove(name, false));
    Ran::silent(None)
}

pub(super) fn tee(shell: &mut Shell, argv: &[String], input: &Stream) -> Ran {
    let args = Args::parse(&argv[1..], "");
    let how = if args.has("a append") {
        How::Append
    } else {
        shell.content(input)
    };
    write_all(shell, &args.operands, &how);
    Ran::printing(input.clone())
}

pub(super) fn sponge(shell: &mut Shell, argv: &[String], _: &Stream) -> Ran {
    write_all(shell, &Args::parse(&argv[1..], "").operands, &How::InPlace)
}

pub(super) fn sed(shell: &mut Shell, argv: &[String], _: &Stream) -> Ran {
    let mut args = Args::parse(&argv[1..], "e f l ?i expression file");
    // BSD's form, `-i ''`, leaves an empty operand.
    args.operands.retain(|operand| !operand.is_empty());
    let files = args
        .operands
        .get(usize::from(!args.has("e f expression file"))..)
        .unwrap_or_default();
    if args.has("i in-place") {
        return edit_all(shell, files, args.value("i in-place"));
    }
    note_reads(shell, files);
    Ran::default()
}

pub(super) fn perl(shell: &mut Shell, argv: &[String], _: &Stream) -> Ran {
    let args = Args::leading(&argv[1..], "e E I r ?i ?M ?m ?F");
    if !args.has("i") {
        shell.analysis.opaque = true;
        return Ran::default();
    }
    edit_all(
        shell,
        args.operands
            .get(usize::from(!args.has("e E"))..)
            .unwrap_or_default(),
        args.value("i"),
    )
}

pub(super) fn awk(shell: &mut Shell, argv: &[String], input: &Stream) -> Ran {
    let args = Args::leading(&argv[1..], "F v f i");
    let Some((program, files)) = args.operands.split_first() else {
        return Ran::default();
    };
    if args.value("i").is_some_and(|library| library == "inplace") {
        return edit_all(shell, files, None);
    }
    shell.analysis.opaque |= args.has("f") || program.contains('>') || program.contains("system");
    let compact = program.replace(' ', "");
    let field = compact
        .strip_prefix("{print$")
        .and_then(|rest| rest.strip_suffix('}')?.parse().ok());
    through(
        input,
        files,
        field
            .filter(|field| *field > 0 && !args.has("F"))
            .map(Filter::Field),
    )
}

pub(super) fn touch(shell: &mut Shell, argv: &[String], _: &Stream) -> Ran {
    write_all(
        shell,
        &Args::parse(&argv[1..], "d r t date reference").operands,
        &How::Append,
    )
}

pub(super) fn truncate(shell: &mut Shell, argv: &[String], _: &Stream) -> Ran {
    let args = Args::parse(&argv[1..], "s r size reference");
    let empties = args.value("s size").is_some_and(|size| size == "0");
    write_all(
        shell,
        &args.operands,
        &if empties {
            How::Content(String::new())
        } else {
            How::Overwrite
        },
    )
}

pub(super) fn mkdir(shell: &mut Shell, argv: &[String], _: &Stream) -> Ran {
    for name in Args::parse(&argv[1..], "m mode").operands {
        for folder in shell.target(&name).iter().flat_map(|path| path.ancestors()) {
            if shell.kind(folder).is_some() {
                break;
            }
            shell.make(folder, Some(FileKind::Folder));
        }
    }
    Ran::silent(None)
}

pub(super) fn dd(shell: &mut Shell, argv: &[String], _: &Stream) -> Ran {
    let keeps = argv
        .iter()
        .any(|word| word.starts_with("conv=") && word.contains("notrunc"));
    if let Some(name) = argv.iter().find_map(|word| word.strip_prefix("of=")) {
        shell.write(name, if keeps { How::InPlace } else { How::Output });
    }
    Ran::default()
}

pub(super) fn download(shell: &mut Shell, argv: &[String], _: &Stream) -> Ran {
    let (valued, output) = if argv[0] == "curl" {
        ("o H d X u A F w m output", "o output")
    } else {
        ("O o output-document", "O output-document")
    };
    let args = Args::parse(&argv[1..], valued);
    shell.analysis.opaque |= if argv[0] == "curl" {
        args.has("O remote-name")
    } else {
        !args.has(output)
    };
    write_all(shell, &args.values(output), &How::Output);
    Ran::default()
}

/// `mkfs` and its kin. An image file is fair game, and so is a look that changes nothing.
pub(super) fn format(shell: &mut Shell, argv: &[String], _: &Stream) -> Ran {
    let args = Args::parse(&argv[1..], "t L");
    let erases = match argv[0].as_str() {
        "wipefs" => args.has("a o all offset") && !args.has("n no-act"),
        "sgdisk" => args.has("Z z o zap zap-all clear"),
        "mke2fs" | "mkfs.ext2" | "mkfs.ext3" | "mkfs.ext4" => !args.has("n"),
        _ => true,
    };
    let devices = args
        .operands
        .iter()
        .filter(|name| erases && name.starts_with("/dev/") && !name.starts_with("/dev/shm/"));
    devices.for_each(|name| shell.effect(Effect::Device(name.into())));
    shell.analysis.opaque = true;
    Ran::default()
}

pub(super) fn apply_patch(shell: &mut Shell, argv: &[String], input: &Stream) -> Ran {
    let text = argv.get(1).cloned().unwrap_or_else(|| shell.glance(input));
    match shell.scope.cwd.clone().zip(crate::parse_patch(&text)) {
        Some((folder, files)) => shell.effect(Effect::Patch(folder, files)),
        None => shell.miss(),
    }
    Ran::default()
}
