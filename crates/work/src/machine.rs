//! Answers the shell reader's questions from the real machine.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use maestro_core::process::{self, Limits};
use maestro_core::{Checkout, Env, fs, names};
use maestro_git::{Git, index};
use maestro_hosts::{Adapter, adapters};
use maestro_shell::{FileKind, World};

const MAX_BYTES_READ: u64 = 10_000_000;
const SEARCH_TIMEOUT: Duration = Duration::from_secs(2);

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
        let metadata = std::fs::symlink_metadata(names::to_os(path.to_str()?)).ok()?;
        Some(file_kind(metadata.file_type()))
    }

    fn list(&self, folder: &Path) -> Vec<(String, FileKind)> {
        // What we cannot read, the command cannot read either.
        let Ok(listing) = std::fs::read_dir(folder) else {
            return Vec::new();
        };

        let mut entries = Vec::new();
        for entry in listing.flatten() {
            if let Ok(file_type) = entry.file_type() {
                let name = names::from_bytes(entry.file_name().as_encoded_bytes());
                entries.push((name, file_kind(file_type)));
            }
        }
        entries.sort_unstable_by(|a, b| a.0.cmp(&b.0));
        entries
    }

    fn read(&self, file: &Path) -> Option<String> {
        // Reading a pipe or a terminal would take the command's input, or wait for ever.
        if !file.is_file() || fs::size(file) > MAX_BYTES_READ {
            return None;
        }
        std::fs::read_to_string(file).ok()
    }

    fn listing_output(&self, folder: &Path, command: &[String]) -> Option<String> {
        let (program, arguments) = command.split_first()?;
        let mut search = Command::new(program);
        // That file could name a program for `rg` to start.
        search
            .args(arguments)
            .current_dir(folder)
            .env_remove("RIPGREP_CONFIG_PATH");

        let limits = Limits {
            timeout: Some(SEARCH_TIMEOUT),
            output: 1 << 20,
        };
        let output = process::run(&mut search, &[], limits).ok()?;
        if output.code().is_none() || output.stdout.len() >= limits.output {
            return None;
        }
        String::from_utf8(output.stdout).ok()
    }

    fn submodules(&self, folder: &Path) -> Vec<PathBuf> {
        let Some(checkout) = Checkout::around(folder) else {
            return Vec::new();
        };
        // If git cannot list them, it cannot run the command in them either.
        let submodules = index::submodule_checkouts(&checkout).unwrap_or_default();
        submodules
            .into_iter()
            .map(|submodule| submodule.root)
            .collect()
    }

    fn resolve(&self, path: &Path) -> PathBuf {
        fs::resolve(path)
    }

    fn resolve_parent(&self, path: &Path) -> PathBuf {
        fs::resolve_parent(path)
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
