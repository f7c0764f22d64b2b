//! Answers the shell reader's questions from the real machine.

use std::path::{Path, PathBuf};

use maestro_core::{Checkout, Env, fs};
use maestro_git::Git;
use maestro_hosts::{Adapter, adapters};
use maestro_shell::{FileKind, World};

pub struct Machine<'a>(pub &'a Env);

fn file_kind(file_type: std::fs::FileType) -> FileKind {
    if file_type.is_dir() {
        FileKind::Folder
    } else if file_type.is_symlink() {
        FileKind::Link
    } else {
        FileKind::File
    }
}

impl World for Machine<'_> {
    fn variable(&self, name: &str) -> Option<String> {
        self.0.named(name).map(str::to_owned)
    }

    fn may_hide_variable(&self, name: &str) -> bool {
        adapters().any(|host| name.starts_with(host.abilities().variable_prefix))
    }

    fn kind(&self, path: &Path) -> Option<FileKind> {
        let metadata = path.symlink_metadata().ok()?;
        Some(file_kind(metadata.file_type()))
    }

    fn list(&self, folder: &Path) -> Vec<(String, FileKind)> {
        // What we cannot read, the command cannot read either.
        let Ok(listing) = std::fs::read_dir(folder) else {
            return Vec::new();
        };

        let mut entries = Vec::new();
        for entry in listing.flatten() {
            if let Ok(name) = entry.file_name().into_string()
                && let Ok(file_type) = entry.file_type()
            {
                entries.push((name, file_kind(file_type)));
            }
        }
        entries.sort_by(|a, b| a.0.cmp(&b.0));
        entries
    }

    fn read(&self, file: &Path) -> Option<String> {
        // Reading a pipe or a terminal would take the command's input, or wait for ever.
        if !file.is_file() {
            return None;
        }
        std::fs::read_to_string(file).ok()
    }

    fn resolve(&self, path: &Path) -> PathBuf {
        fs::resolve(path)
    }

    fn git_output(&self, folder: &Path, args: &[String]) -> Option<String> {
        // Everyday commands start with `cd "$(git rev-parse --show-toplevel)"`, so that is answered
        // without starting git.
        if args == ["rev-parse", "--show-toplevel"] {
            let checkout = Checkout::around(folder)?;
            return Some(format!("{}\n", checkout.root.to_str()?));
        }

        // To the shell reader, `None` is "unknown", not "empty".
        let output = Git::new(folder, args).bytes().ok()?;
        String::from_utf8(output).ok()
    }
}
