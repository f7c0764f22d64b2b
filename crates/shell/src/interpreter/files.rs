//! The file system as earlier commands of the same line have left it.

use std::path::{Path, PathBuf};

use super::{Shell, Stream};
use crate::effect::{Effect, WriteKind};
use crate::unknown::is_known;
use crate::world::FileKind;

pub(super) const MAX_PATH_LENGTH: usize = 4096;

/// Prefixes of the names under `/dev` that stand for disks.
const DISKS: [&str; 13] = [
    "sd", "hd", "vd", "xvd", "nvme", "mmcblk", "disk", "rdisk", "mapper/", "dm-", "md", "loop",
    "root",
];

fn is_disk(path: &Path) -> bool {
    let Some(name) = path.to_str().and_then(|path| path.strip_prefix("/dev/")) else {
        return false;
    };
    DISKS.iter().any(|disk| name.starts_with(disk))
}

/// Whether the path is a device or a kernel interface, and not a file with content.
fn is_special(path: &Path) -> bool {
    let is_in_system_folder = ["/dev", "/proc", "/sys"]
        .iter()
        .any(|folder| path.starts_with(folder));
    is_in_system_folder && !path.starts_with("/dev/shm")
}

/// What a removal does when it meets a folder.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Folders {
    Remove,
    Keep,
}

impl Shell<'_> {
    pub(super) fn absolute(&self, name: &str) -> Option<PathBuf> {
        if name.is_empty() || name.len() > MAX_PATH_LENGTH || !is_known(name) {
            return None;
        }
        if name.starts_with('/') {
            return Some(name.into());
        }
        Some(self.scope.cwd.as_ref()?.join(name))
    }

    /// Returns the file that opening `name` reaches, or `None` if that cannot be known.
    pub(super) fn resolve_target(&self, name: &str) -> Option<PathBuf> {
        let path = self.absolute(name)?;
        // Resolving `/dev/stdout` would give our own output.
        if path.starts_with("/dev") || path.starts_with("/proc") {
            return Some(path);
        }
        Some(self.world.resolve(&path))
    }

    /// Returns the entry that removing or renaming `name` reaches: a link itself, unless a slash
    /// follows it.
    pub(super) fn resolve_entry(&self, name: &str) -> Option<PathBuf> {
        let path = self.absolute(name)?;
        let follows_link = name.ends_with('/') || name.ends_with("/.") || name == ".";
        if !follows_link && path.file_name().is_some() {
            return Some(self.world.resolve_parent(&path));
        }
        self.resolve_target(name)
    }

    /// Returns what is at `path` by now.
    pub(super) fn kind_at(&self, path: &Path) -> Option<FileKind> {
        if let Some(kind) = self.changed_files.get(path) {
            return *kind;
        }
        if path.ancestors().any(|folder| self.was_removed(folder)) {
            return None;
        }
        self.world.kind(path)
    }

    fn was_removed(&self, path: &Path) -> bool {
        self.changed_files.get(path).is_some_and(Option::is_none)
    }

    pub(super) fn kind_of(&self, name: &str) -> Option<FileKind> {
        self.kind_at(&self.resolve_entry(name)?)
    }

    /// Returns what a file holds by now.
    pub(super) fn content_of(&self, name: &str) -> Stream {
        let Some(path) = self.resolve_target(name) else {
            return Stream::Unknown;
        };
        if self.changed_files.contains_key(&path) {
            return self.written_streams.get(&path).cloned().unwrap_or_default();
        }
        Stream::File(path)
    }

    /// Whether `name` is a folder, or a link to one.
    pub(super) fn is_folder(&self, name: &str) -> bool {
        self.resolve_target(name)
            .is_some_and(|path| self.kind_at(&path) == Some(FileKind::Folder))
    }

    /// Whether an earlier command has copied or moved a tree that brings a folder to `path`.
    pub(super) fn is_copied_folder(&self, path: &Path) -> bool {
        if self.changed_files.is_empty() {
            return false;
        }
        for effect in self.analysis.steps.iter().flat_map(|step| &step.effects) {
            if let Effect::CopyTree(from, to) = effect
                && let Ok(inner) = path.strip_prefix(to)
                && !self.was_removed(to)
                && self.world.kind(&from.join(inner)) == Some(FileKind::Folder)
            {
                return true;
            }
        }
        false
    }

    pub(super) fn list(&mut self, folder: &Path) -> Vec<(String, FileKind)> {
        if !self.spend(2) {
            return Vec::new();
        }
        let mut entries = self.world.list(folder);
        self.spend(entries.len());

        if !self.changed_files.is_empty() {
            entries.retain(|(name, _)| !self.was_removed(&folder.join(name)));
        }
        entries
    }

    /// Runs something whose effects count, but which later commands do not see yet.
    pub(super) fn deferred<T>(&mut self, run: impl FnOnce(&mut Self) -> T) -> T {
        let changed_files = self.changed_files.clone();
        self.spend(changed_files.len());
        let result = run(self);
        self.changed_files = changed_files;
        result
    }

    pub(super) fn note_created(&mut self, path: &Path, kind: FileKind) {
        self.written_streams.remove(path);
        self.changed_files.insert(path.to_owned(), Some(kind));
    }

    pub(super) fn note_removed(&mut self, path: &Path) {
        self.written_streams.remove(path);
        self.changed_files.insert(path.to_owned(), None);
    }

    pub(super) fn write(&mut self, name: &str, kind: WriteKind) {
        match self.resolve_target(name) {
            Some(path) => self.write_path(path, kind),
            None if name.starts_with("/dev/fd/") => {}
            None => self.note_unknown_write(),
        }
    }

    pub(super) fn write_path(&mut self, path: PathBuf, kind: WriteKind) {
        if is_disk(&path) {
            self.add_effect(Effect::Device(path));
        } else if !is_special(&path) && self.kind_at(&path) != Some(FileKind::Folder) {
            self.note_created(&path, FileKind::File);
            self.add_effect(Effect::Write(path, kind));
        }
    }

    pub(super) fn remove(&mut self, name: &str, folders: Folders) {
        if name.is_empty() {
            return;
        }
        let Some(path) = self.resolve_entry(name) else {
            self.note_unknown_write();
            return;
        };

        if folders == Folders::Remove || self.kind_at(&path) != Some(FileKind::Folder) {
            self.note_removed(&path);
            self.add_effect(Effect::Remove(path));
        }
    }
}
