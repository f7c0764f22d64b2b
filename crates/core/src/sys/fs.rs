//! File system helpers, among them the one atomic writer.

use std::fs::{self, DirBuilder, File, OpenOptions, Permissions};
use std::io::{self, ErrorKind, Write};
use std::os::unix::fs::{DirBuilderExt, FileExt, OpenOptionsExt, PermissionsExt};
use std::path::{Component, Path, PathBuf};

use crate::{IoContext, Result};

pub const PRIVATE: u32 = 0o600;

/// Turns "no such file" into `None`.
pub fn optional<T>(result: io::Result<T>) -> io::Result<Option<T>> {
    match result {
        Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => {
            Ok(None)
        }
        other => other.map(Some),
    }
}

pub fn read_optional(path: &Path) -> Result<Option<Vec<u8>>> {
    optional(fs::read(path)).at("read", path)
}

pub fn remove_optional(path: &Path) -> Result<()> {
    optional(fs::remove_file(path)).at("remove", path).map(drop)
}

/// Up to `length` bytes from `offset` on.
pub fn read_at(file: &File, offset: u64, length: u64) -> io::Result<Vec<u8>> {
    let mut bytes = vec![0; usize::try_from(length).map_err(io::Error::other)?];
    let read = file.read_at(&mut bytes, offset)?;
    bytes.truncate(read);
    Ok(bytes)
}

pub fn read_tail(path: &Path, length: u64) -> io::Result<Vec<u8>> {
    let file = File::open(path)?;
    let size = file.metadata()?.len();
    read_at(&file, size.saturating_sub(length), length.min(size))
}

/// The entries of a folder, sorted; none if it is missing.
pub fn list(folder: &Path) -> Result<Vec<PathBuf>> {
    let entries = optional(fs::read_dir(folder)).at("list", folder)?;
    let mut paths: Vec<PathBuf> = entries
        .into_iter()
        .flatten()
        .flatten()
        .map(|entry| entry.path())
        .collect();
    paths.sort();
    Ok(paths)
}

pub fn create_private_dir(path: &Path) -> io::Result<()> {
    DirBuilder::new().recursive(true).mode(0o700).create(path)
}

/// Opens a private file, making its folder if that is missing.
pub(crate) fn open_private(path: &Path, options: &mut OpenOptions) -> io::Result<File> {
    options.create(true).mode(PRIVATE);
    match (options.open(path), path.parent()) {
        (Err(error), Some(folder)) if error.kind() == ErrorKind::NotFound => {
            create_private_dir(folder)?;
            options.open(path)
        }
        (result, _) => result,
    }
}

/// Replaces `path` in one step: a reader, or a running program, sees the old file or the new one.
pub fn write_atomically(path: &Path, bytes: &[u8], mode: u32) -> Result<()> {
    replace_with(path, |temporary| {
        let mut file = open_private(temporary, OpenOptions::new().write(true).truncate(true))?;
        file.write_all(bytes)?;
        if mode == PRIVATE {
            Ok(())
        } else {
            file.set_permissions(Permissions::from_mode(mode))
        }
    })
}

/// Has `make` create something beside `path`, and renames it into place.
pub fn replace_with(path: &Path, make: impl FnOnce(&Path) -> io::Result<()>) -> Result<()> {
    use std::sync::atomic::{AtomicU32, Ordering};
    static SERIAL: AtomicU32 = AtomicU32::new(0);
    let name = format!(
        ".maestro-{}-{}.tmp",
        std::process::id(),
        SERIAL.fetch_add(1, Ordering::Relaxed)
    );
    let temporary = path.with_file_name(name);
    let result = make(&temporary).and_then(|()| fs::rename(&temporary, path));
    if result.is_err() {
        // The first error is the one to report.
        let _ = fs::remove_file(&temporary);
    }
    result.at("write", path)
}

/// Whether this is a file on its way into place. If its writer has been killed, it is removed.
pub fn clear_temporary(path: &Path) -> bool {
    let writer = path.file_name().and_then(|name| {
        name.to_str()?
            .strip_prefix(".maestro-")?
            .strip_suffix(".tmp")?
            .split_once('-')?
            .0
            .parse()
            .ok()
    });
    if writer.is_some_and(|pid| !crate::ProcessId::of(pid).is_running()) {
        // One that stays is only litter.
        let _ = fs::remove_file(path);
    }
    writer.is_some()
}

pub fn is_executable(path: &Path) -> bool {
    fs::metadata(path).is_ok_and(|meta| meta.is_file() && meta.permissions().mode() & 0o111 != 0)
}

/// The one name of an absolute path, which need not exist: no `..` and no symbolic link.
pub fn resolve(path: &Path) -> PathBuf {
    let mut links_left = 40;
    resolve_from(PathBuf::from("/"), path, &mut links_left)
}

/// Like [`resolve`], but a link at the very end stays itself, as it does for `rm` and `mv`.
pub fn resolve_parent(path: &Path) -> PathBuf {
    match (path.parent(), path.file_name()) {
        (Some(parent), Some(name)) => resolve(parent).join(name),
        _ => resolve(path),
    }
}

fn resolve_from(mut resolved: PathBuf, path: &Path, links_left: &mut u32) -> PathBuf {
    for component in path.components() {
        match component {
            Component::RootDir | Component::Prefix(_) => resolved = PathBuf::from("/"),
            Component::CurDir => {}
            Component::ParentDir => drop(resolved.pop()),
            Component::Normal(name) => {
                resolved.push(name);
                if *links_left > 0
                    && let Ok(target) = fs::read_link(&resolved)
                {
                    *links_left -= 1;
                    resolved.pop();
                    resolved = resolve_from(resolved, &target, links_left);
                }
            }
        }
    }
    resolved
}
