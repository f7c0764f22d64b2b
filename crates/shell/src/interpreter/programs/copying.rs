//! Programs with sources and a destination.

use std::path::{Path, PathBuf};

use glob::Pattern;

use super::{Args, CommandResult, Shell, Stream};
use crate::effect::{Effect, WriteKind};
use crate::interpreter::patterns::shell_pattern;
use crate::world::FileKind;

/// `mv`, `cp`, `install` and `ln`.
pub(super) fn copy(shell: &mut Shell, argv: &[String], _: &Stream) -> CommandResult {
    let program = argv[0].as_str();
    let options_with_value = if program == "install" {
        "t m o g S target-directory mode"
    } else {
        "t S target-directory suffix"
    };
    let mut args = Args::parse(&argv[1..], options_with_value);
    if program == "install" && args.has("d") {
        return CommandResult::silent();
    }
    if program == "ln" && args.operands.len() == 1 && !args.has("t") {
        args.operands.push(".".into());
    }

    let Some(destination) = args
        .value("t target-directory")
        .or_else(|| args.operands.pop())
    else {
        return CommandResult::silent();
    };
    let replaces_link =
        program == "ln" && args.has("n") && shell.kind_of(&destination) == Some(FileKind::Link);
    let copy = CopyCommand {
        program,
        args: &args,
        destination: &destination,
        destination_is_file: replaces_link || args.has("T no-target-directory"),
    };

    for source in &args.operands {
        copy.record(shell, source);
    }
    CommandResult::silent()
}

struct CopyCommand<'a> {
    program: &'a str,
    args: &'a Args,
    destination: &'a str,
    /// The destination is replaced even if it is a folder, or a link to one.
    destination_is_file: bool,
}

impl CopyCommand<'_> {
    /// Records what happens to one source.
    fn record(&self, shell: &mut Shell, source: &str) {
        let is_tree = self.program != "ln" && shell.kind_of(source) == Some(FileKind::Folder);
        let may_be_new_folder = self.destination.ends_with('/') && !is_tree;
        let goes_into_folder = self.args.value("t target-directory").is_some()
            || (!self.destination_is_file
                && (shell.is_folder(self.destination) || may_be_new_folder));
        let new_name = if goes_into_folder {
            self.name_in_destination(source)
        } else {
            self.destination.to_owned()
        };

        // `cp` writes through a link; the others replace it.
        let to = if self.program == "cp" {
            shell.resolve_target(&new_name)
        } else {
            shell.resolve_entry(&new_name)
        };
        let (Some(from), Some(to)) = (shell.resolve_entry(source), to) else {
            shell.note_unknown_write();
            return;
        };

        let exists = shell.kind_at(&to).is_some();
        if from == to || (exists && !is_tree && self.keeps_existing_files()) {
            return;
        }

        if !is_tree {
            if exists && self.args.has("b backup") {
                let suffix = self.args.value("S suffix").unwrap_or_else(|| "~".into());
                shell.write(&format!("{}{suffix}", to.display()), WriteKind::Overwrite);
            }
            shell.write_path(to, WriteKind::Overwrite);
        } else if self.program == "mv" || self.args.has("r R a recursive archive") {
            shell.note_created(&to, FileKind::Folder);
            shell.add_effect(Effect::CopyTree(from.clone(), to));
        }

        if self.program == "mv" {
            shell.note_removed(&from);
            shell.add_effect(Effect::MoveAway(from));
        }
    }

    fn name_in_destination(&self, source: &str) -> String {
        let name = if self.args.has("parents") {
            source.into()
        } else if source.ends_with("/.") {
            "".into()
        } else {
            Path::new(source)
                .file_name()
                .unwrap_or_default()
                .to_string_lossy()
        };
        format!("{}/{name}", self.destination)
    }

    fn keeps_existing_files(&self) -> bool {
        if self.program == "ln" {
            !self.args.has("f force")
        } else {
            self.args.has("n no-clobber")
        }
    }
}

const RSYNC_DELETE: &str =
    "del delete delete-before delete-during delete-after delete-delay delete-excluded";

pub(super) fn rsync(shell: &mut Shell, argv: &[String], _: &Stream) -> CommandResult {
    let args = Args::parse(&argv[1..], "e f exclude include filter rsh");
    let Some((destination, sources)) = args.operands.split_last() else {
        return CommandResult::unknown();
    };
    if is_remote(destination) || args.has("n dry-run list-only") {
        return CommandResult::unknown();
    }
    shell.mark_opaque();

    let mut excluded = Vec::new();
    for glob in args.values("exclude") {
        excluded.extend(shell_pattern(glob.trim_matches('/')));
    }

    for source in sources.iter().filter(|source| !is_remote(source)) {
        let Some(from) = shell.resolve_target(source) else {
            continue;
        };
        let Some(mut to) = shell.resolve_target(destination) else {
            continue;
        };
        let source_name = from.file_name().unwrap_or_default();

        if shell.kind_at(&from) != Some(FileKind::Folder) {
            if shell.is_folder(destination) || destination.ends_with('/') {
                to.push(source_name);
            }
            shell.write_path(to, WriteKind::Overwrite);
            continue;
        }

        // With a slash at its end, a folder stands for its content.
        if !source.ends_with(['/', '.']) {
            to.push(source_name);
        }
        if args.has(RSYNC_DELETE) && sources.len() == 1 {
            remove_extra_files(shell, &from, &to, &excluded);
        }
        // With filters, which files it copies is left to the sweep.
        if !args.has("f exclude include filter") {
            shell.add_effect(Effect::CopyTree(from, to));
        }
    }
    CommandResult::unknown()
}

fn is_remote(name: &str) -> bool {
    name.split('/')
        .next()
        .is_some_and(|first| first.contains(':'))
}

/// Removes what is under `to` but not under `from`, as `rsync --delete` does.
fn remove_extra_files(shell: &mut Shell, from: &Path, to: &Path, excluded: &[Pattern]) {
    let mut folders = vec![PathBuf::new()];
    while let Some(folder) = folders.pop() {
        for (name, kind) in shell.list(&to.join(&folder)) {
            if excluded.iter().any(|pattern| pattern.matches(&name)) {
                continue;
            }

            let path = folder.join(name);
            if shell.kind_at(&from.join(&path)).is_none() {
                shell.is_bulk = true;
                shell.add_effect(Effect::Remove(to.join(path)));
            } else if kind == FileKind::Folder {
                folders.push(path);
            }
        }
    }
}
