//! Programs with sources and a destination.

use std::path::{Path, PathBuf};

use crate::interpreter::args::Args;
use crate::interpreter::expand::pattern;
use crate::interpreter::stream::Stream;
use crate::interpreter::{Ran, Shell};
use crate::{Effect, FileKind, How};

/// `mv`, `cp`, `install` and `ln`.
pub(super) fn copy(shell: &mut Shell, argv: &[String], _: &Stream) -> Ran {
    let program = argv[0].as_str();
    let mut args = Args::parse(
        &argv[1..],
        if program == "install" {
            "t m o g S target-directory mode"
        } else {
            "t S target-directory suffix"
        },
    );
    if program == "ln" && args.operands.len() == 1 && !args.has("t") {
        args.operands.push(".".into());
    }
    let folder = args.value("t target-directory");
    let destination = folder
        .clone()
        .or_else(|| args.operands.pop())
        .filter(|_| !(program == "install" && args.has("d")));
    let Some(destination) = destination else {
        return Ran::silent(None);
    };
    let as_file = args.has("T no-target-directory")
        || program == "ln" && args.has("n") && shell.kind_of(&destination) == Some(FileKind::Link);
    for source in &args.operands {
        let kind = shell.kind_of(source).filter(|_| program != "ln");
        let into = folder.is_some()
            || !as_file
                && (shell.is_folder(&destination)
                    || destination.ends_with('/') && kind != Some(FileKind::Folder));
        let name = Path::new(source)
            .file_name()
            .filter(|_| !source.ends_with("/."))
            .unwrap_or_default()
            .to_string_lossy();
        let to = if into {
            format!(
                "{destination}/{}",
                if args.has("parents") { source } else { &*name }
            )
        } else {
            destination.clone()
        };
        // `cp` writes through a link; the others replace it.
        let (Some(from), Some(to)) = (
            shell.entry(source),
            if program == "cp" {
                shell.target(&to)
            } else {
                shell.entry(&to)
            },
        ) else {
            shell.miss();
            continue;
        };
        let exists = shell.kind(&to).is_some();
        let spares = if program == "ln" {
            !args.has("f force")
        } else {
            args.has("n no-clobber")
        };
        if exists && spares && kind != Some(FileKind::Folder) || from == to {
            continue;
        }
        if kind != Some(FileKind::Folder) {
            if exists && args.has("b backup") {
                shell.write(
                    &format!(
                        "{}{}",
                        to.display(),
                        args.value("S suffix").unwrap_or("~".into())
                    ),
                    How::Overwrite,
                );
            }
            shell.write_at(to, How::Overwrite);
        } else if program == "mv" || args.has("r R a recursive archive") {
            shell.make(&to, Some(FileKind::Folder));
            shell.effect(Effect::CopyTree(from.clone(), to));
        }
        if program == "mv" {
            shell.make(&from, None);
            shell.effect(Effect::MoveAway(from));
        }
    }
    Ran::silent(None)
}

pub(super) fn rsync(shell: &mut Shell, argv: &[String], _: &Stream) -> Ran {
    let mut args = Args::parse(&argv[1..], "e f exclude include filter rsh");
    let is_remote = |name: &String| {
        name.split('/')
            .next()
            .is_some_and(|first| first.contains(':'))
    };
    let Some(destination) = args
        .operands
        .pop()
        .filter(|name| !is_remote(name) && !args.has("n dry-run list-only"))
    else {
        return Ran::default();
    };
    let spared: Vec<_> = args
        .values("exclude")
        .iter()
        .filter_map(|glob| pattern(glob.trim_matches('/')))
        .collect();
    let deletes = args
        .has("del delete delete-before delete-during delete-after delete-delay delete-excluded")
        && args.operands.len() == 1;
    shell.analysis.opaque = true;
    for source in args.operands.iter().filter(|source| !is_remote(source)) {
        let (Some(from), Some(to)) = (shell.target(source), shell.target(&destination)) else {
            continue;
        };
        let inside = |folder: &Path| folder.join(from.file_name().unwrap_or_default());
        if shell.kind(&from) != Some(FileKind::Folder) {
            shell.write_at(
                if shell.is_folder(&destination) || destination.ends_with('/') {
                    inside(&to)
                } else {
                    to
                },
                How::Overwrite,
            );
            continue;
        }
        let to = if source.ends_with('/') || source.ends_with('.') {
            to
        } else {
            inside(&to)
        };
        let mut folders = Vec::from_iter(deletes.then(PathBuf::new));
        while let Some(folder) = folders.pop() {
            for (name, kind) in shell
                .list(&to.join(&folder))
                .into_iter()
                .filter(|(name, _)| !spared.iter().any(|glob| glob.matches(name)))
            {
                let path = folder.join(name);
                if shell.kind(&from.join(&path)).is_none() {
                    shell.bulk = true;
                    shell.effect(Effect::Remove(to.join(path)));
                } else if kind == FileKind::Folder {
                    folders.push(path);
                }
            }
        }
        // With filters, which files it copies is left to the sweep.
        if !args.has("f exclude include filter") {
            shell.effect(Effect::CopyTree(from, to));
        }
    }
    Ran::default()
}
