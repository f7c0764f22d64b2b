//! The real machine, for the shell reader.

use std::path::{Path, PathBuf};

use maestro_core::{Checkout, Env, fs};
use maestro_shell::{FileKind, World};

use crate::Git;

pub struct Machine<'a>(pub &'a Env);

fn kind_of(kind: std::fs::FileType) -> FileKind {
    match (kind.is_dir(), kind.is_symlink()) {
        (true, _) => FileKind::Folder,
        (_, true) => FileKind::Link,
        _ => FileKind::File,
    }
}

impl World for Machine<'_> {
    fn variable(&self, name: &str) -> Option<String> {
        self.0.named(name).map(str::to_owned)
    }

    fn kind(&self, path: &Path) -> Option<FileKind> {
        path.symlink_metadata()
            .ok()
            .map(|meta| kind_of(meta.file_type()))
    }

    fn list(&self, folder: &Path) -> Vec<(String, FileKind)> {
        let entries = std::fs::read_dir(folder).into_iter().flatten().flatten();
        let mut entries: Vec<_> = entries
            .filter_map(|entry| {
                Some((
                    entry.file_name().into_string().ok()?,
                    kind_of(entry.file_type().ok()?),
                ))
            })
            .collect();
        entries.sort_by(|a, b| a.0.cmp(&b.0));
        entries
    }

    fn resolve(&self, path: &Path) -> PathBuf {
        fs::resolve(path)
    }

    fn git_output(&self, folder: &Path, args: &[String]) -> Option<String> {
        // Everyday commands start with `cd "$(git rev-parse --show-toplevel)"`.
        if args == ["rev-parse", "--show-toplevel"] {
            return Some(format!("{}\n", Checkout::around(folder)?.root.to_str()?));
        }
        String::from_utf8(Git::new(folder, args).bytes().ok()?).ok()
    }
}
