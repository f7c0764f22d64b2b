//! The file system as earlier commands of the same line have left it.

use std::path::{Path, PathBuf};

use super::Shell;
use crate::interpreter::stream::is_known;
use crate::{Effect, FileKind, How};

/// Names under `/dev` that stand for disks.
const DISKS: [&str; 13] = [
    "sd", "hd", "vd", "xvd", "nvme", "mmcblk", "disk", "rdisk", "mapper/", "dm-", "md", "loop",
    "root",
];

pub(crate) fn is_disk(path: &Path) -> bool {
    path.to_str()
        .and_then(|path| path.strip_prefix("/dev/"))
        .is_some_and(|name| DISKS.iter().any(|disk| name.starts_with(disk)))
}

impl Shell<'_> {
    fn absolute(&self, name: &str) -> Option<PathBuf> {
        if name.is_empty() || name.len() > 4096 || !is_known(name) {
            return None;
        }
        if name.starts_with('/') {
            Some(name.into())
        } else {
            Some(self.scope.cwd.as_ref()?.join(name))
        }
    }

    /// The file that opening `name` reaches.
    pub(crate) fn target(&self, name: &str) -> Option<PathBuf> {
        let path = self.absolute(name)?;
        // Resolving `/dev/stdout` would give our own output.
        Some(if path.starts_with("/dev") || path.starts_with("/proc") {
            path
        } else {
            self.world.resolve(&path)
        })
    }

    /// The entry that removing or renaming `name` reaches: a link itself, unless a slash follows it.
    pub(crate) fn entry(&self, name: &str) -> Option<PathBuf> {
        let path = self.absolute(name)?;
        match (path.parent(), path.file_name()) {
            (Some(parent), Some(last))
                if !name.ends_with('/') && !name.ends_with("/.") && name != "." =>
            {
                Some(self.world.resolve(parent).join(last))
            }
            _ => self.target(name),
        }
    }

    pub(crate) fn kind(&self, path: &Path) -> Option<FileKind> {
        match self.made.get(path) {
            Some(kind) => *kind,
            None if path
                .ancestors()
                .any(|above| self.made.get(above) == Some(&None)) =>
            {
                None
            }
            None => self.world.kind(path),
        }
    }

    pub(crate) fn kind_of(&self, name: &str) -> Option<FileKind> {
        self.kind(&self.entry(name)?)
    }

    pub(crate) fn list(&mut self, folder: &Path) -> Vec<(String, FileKind)> {
        let mut entries = if self.spend(2) {
            self.world.list(folder)
        } else {
            Vec::new()
        };
        self.spend(entries.len());
        entries.retain(|(name, _)| {
            self.made.is_empty() || self.made.get(&folder.join(name)) != Some(&None)
        });
        entries
    }

    /// Runs something whose effects count, but which later commands do not yet see.
    pub(crate) fn aside<T>(&mut self, run: impl FnOnce(&mut Self) -> T) -> T {
        let made = self.made.clone();
        self.spend(made.len());
        let result = run(self);
        self.made = made;
        result
    }

    pub(crate) fn make(&mut self, path: &Path, kind: Option<FileKind>) {
        self.made.insert(path.to_owned(), kind);
    }

    pub(crate) fn write(&mut self, name: &str, how: How) {
        match self.target(name) {
            Some(path) => self.write_at(path, how),
            None if name.starts_with("/dev/fd/") => {}
            None => self.miss(),
        }
    }

    pub(crate) fn write_at(&mut self, path: PathBuf, how: How) {
        let is_special = ["/dev", "/proc", "/sys"]
            .iter()
            .any(|folder| path.starts_with(folder))
            && !path.starts_with("/dev/shm");
        if is_disk(&path) {
            self.effect(Effect::Device(path));
        } else if !is_special && self.kind(&path) != Some(FileKind::Folder) {
            self.make(&path, Some(FileKind::File));
            self.effect(Effect::Write(path, how));
        }
    }

    /// A folder goes only if `recursive`.
    pub(crate) fn remove(&mut self, name: &str, recursive: bool) {
        if name.is_empty() {
            return;
        }
        let Some(path) = self.entry(name) else {
            return self.miss();
        };
        if recursive || self.kind(&path) != Some(FileKind::Folder) {
            self.make(&path, None);
            self.effect(Effect::Remove(path));
        }
    }
}
