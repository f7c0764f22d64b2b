//! File system helpers, among them the one atomic writer.

use std::fs::{self, DirBuilder, File, OpenOptions, Permissions};
use std::io::{self, ErrorKind, Write};
use std::os::unix::fs::{DirBuilderExt, FileExt, OpenOptionsExt, PermissionsExt};
use std::path::{Component, Path, PathBuf};
use std::sync::atomic::{AtomicU32, Ordering};

use super::liveness::ProcessId;
use super::spelling;
use super::text;
use super::time::Timestamp;
use crate::error::{IoContext, Result};

/// The mode of a file that only its owner may read.
pub const PRIVATE: u32 = 0o600;

/// How many symbolic links one path may pass through, as on Linux.
const MAX_LINKS: u32 = 40;

/// Turns "no such file" into `None`.
pub fn optional<T>(result: io::Result<T>) -> io::Result<Option<T>> {
    match result {
        Ok(value) => Ok(Some(value)),
        Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => {
            Ok(None)
        }
        Err(error) => Err(error),
    }
}

/// Reads a file, if it exists.
pub fn read_optional(path: &Path) -> Result<Option<Vec<u8>>> {
    optional(fs::read(path)).at("read", path)
}

/// Reads a file as [`text::decode`] does, if it exists.
pub fn read_text(path: &Path) -> Result<Option<String>> {
    let Some(bytes) = read_optional(path)? else {
        return Ok(None);
    };
    let text = text::decode(&bytes)
        .map_err(io::Error::other)
        .at("read", path)?;
    Ok(Some(text))
}

/// Removes a file, if it exists.
pub fn remove_optional(path: &Path) -> Result<()> {
    optional(fs::remove_file(path)).at("remove", path)?;
    Ok(())
}

/// Removes a folder with all that is in it, if it exists.
pub fn remove_folder(path: &Path) -> Result<()> {
    optional(fs::remove_dir_all(path)).at("remove", path)?;
    Ok(())
}

/// Reads up to `length` bytes from `offset` on.
pub fn read_at(file: &File, offset: u64, length: u64) -> io::Result<Vec<u8>> {
    let mut bytes = vec![0; usize::try_from(length).map_err(io::Error::other)?];
    let read = file.read_at(&mut bytes, offset)?;
    bytes.truncate(read);
    Ok(bytes)
}

/// Reads up to `length` bytes from the end of a file.
pub fn read_tail(path: &Path, length: u64) -> io::Result<Vec<u8>> {
    let file = File::open(path)?;
    let size = file.metadata()?.len();
    read_at(&file, size.saturating_sub(length), length.min(size))
}

/// When a file's content was last written.
pub fn modified(path: &Path) -> io::Result<Timestamp> {
    Ok(Timestamp::from(path.metadata()?.modified()?))
}

/// A file's size in bytes. A missing file has none.
pub fn size(path: &Path) -> u64 {
    path.metadata().map_or(0, |metadata| metadata.len())
}

/// Lists a folder's entries, sorted. A missing folder has none.
pub fn list(folder: &Path) -> Result<Vec<PathBuf>> {
    let Some(entries) = optional(fs::read_dir(folder)).at("list", folder)? else {
        return Ok(Vec::new());
    };

    let mut paths = Vec::new();
    for entry in entries {
        paths.push(entry.at("list", folder)?.path());
    }
    paths.sort_unstable();
    Ok(paths)
}

/// Creates a folder, and those above it, that only its owner may enter.
pub fn create_private_dir(path: &Path) -> io::Result<()> {
    DirBuilder::new().recursive(true).mode(0o700).create(path)
}

/// Creates the folder that is to hold `path`.
pub fn create_parent(path: &Path) -> Result<()> {
    match path.parent() {
        Some(folder) => fs::create_dir_all(folder).at("create", folder),
        None => Ok(()),
    }
}

/// Opens a private file, and creates it and its folder if need be.
pub(crate) fn open_private(path: &Path, options: &mut OpenOptions) -> io::Result<File> {
    options.create(true).mode(PRIVATE);
    let opened = options.open(path);

    if let Err(error) = &opened
        && error.kind() == ErrorKind::NotFound
        && let Some(folder) = path.parent()
    {
        create_private_dir(folder)?;
        return options.open(path);
    }
    opened
}

/// Replaces `path` in one step: a reader, or a running program, sees the old file or the new one.
pub fn write_atomically(path: &Path, bytes: &[u8], mode: u32) -> Result<()> {
    replace_with(path, |temporary| {
        let mut file = open_private(temporary, OpenOptions::new().write(true).truncate(true))?;
        file.write_all(bytes)?;
        if mode != PRIVATE {
            file.set_permissions(Permissions::from_mode(mode))?;
        }
        Ok(())
    })
}

/// Whether this process may write in a folder, or else create it.
pub fn is_writable(folder: &Path) -> bool {
    let nearest = folder.ancestors().find(|folder| folder.exists());
    nearest.is_some_and(|folder| rustix::fs::access(folder, rustix::fs::Access::WRITE_OK).is_ok())
}

/// Creates a folder of this user's alone in a place that all users share, and returns it.
pub fn create_own_dir(shared: &Path, name: &str) -> Result<PathBuf> {
    let user = rustix::process::geteuid().as_raw();
    let folder = shared.join(format!("{name}-{user}"));
    create_private_dir(&folder).at("create", &folder)?;

    let metadata = folder.symlink_metadata().at("read", &folder)?;
    if !metadata.is_dir() || std::os::unix::fs::MetadataExt::uid(&metadata) != user {
        return Err(io::Error::other("it is another user's; remove it")).at("use", &folder);
    }
    Ok(folder)
}

/// Like [`write_atomically`], for a private file that must also outlast a crash of the machine.
pub(crate) fn write_durably(path: &Path, bytes: &[u8]) -> Result<()> {
    replace_with(path, |temporary| {
        let mut file = open_private(temporary, OpenOptions::new().write(true).truncate(true))?;
        file.write_all(bytes)?;
        file.sync_all()
    })?;

    let folder = path.parent().unwrap_or(path);
    File::open(folder)
        .and_then(|folder| folder.sync_all())
        .at("write", folder)
}

/// Has `make` create a temporary file beside `path`, and renames that into place.
pub fn replace_with(path: &Path, make: impl FnOnce(&Path) -> io::Result<()>) -> Result<()> {
    static SERIAL: AtomicU32 = AtomicU32::new(0);
    let serial = SERIAL.fetch_add(1, Ordering::Relaxed);
    let temporary = path.with_file_name(format!(".maestro-{}-{serial}.tmp", std::process::id()));

    let result = make(&temporary).and_then(|()| fs::rename(&temporary, path));
    if result.is_err() {
        // The first error is the one to report.
        let _ = fs::remove_file(&temporary);
    }
    result.at("write", path)
}

/// Removes a temporary file of [`replace_with`] whose writer was killed.
///
/// Returns whether `path` is such a file at all, removed or not.
pub fn clear_temporary(path: &Path) -> bool {
    let Some(writer) = writer_of_temporary(path) else {
        return false;
    };
    if !writer.is_running() {
        // One that stays is only litter.
        let _ = fs::remove_file(path);
    }
    true
}

fn writer_of_temporary(path: &Path) -> Option<ProcessId> {
    let name = path.file_name()?.to_str()?;
    let (pid, _serial) = name
        .strip_prefix(".maestro-")?
        .strip_suffix(".tmp")?
        .split_once('-')?;
    Some(ProcessId::of(pid.parse().ok()?))
}

/// Whether `path` is a file that somebody may run.
pub fn is_executable(path: &Path) -> bool {
    let Ok(metadata) = fs::metadata(path) else {
        return false;
    };
    metadata.is_file() && metadata.permissions().mode() & 0o111 != 0
}

/// Whether anything is at `path`, even a dangling link.
pub fn is_present(path: &Path) -> bool {
    path.symlink_metadata().is_ok()
}

/// Names `path` for a reader in `root`: relative if it lies below, and else as it is.
pub fn name_from(root: &Path, path: &Path) -> String {
    let name = path.strip_prefix(root).unwrap_or(path);
    super::names::from_bytes(name.as_os_str().as_encoded_bytes())
}

/// The last part of a path. The root has an empty one.
pub fn base_name(path: &Path) -> String {
    path.file_name()
        .unwrap_or_default()
        .to_string_lossy()
        .into_owned()
}

/// Takes every `..` and symbolic link out of an absolute path, which need not exist. Where the
/// file system ignores case, the result has the spelling that is stored.
pub fn resolve(path: &Path) -> PathBuf {
    let mut links_left = MAX_LINKS;
    spelling::as_stored(resolve_from(PathBuf::from("/"), path, &mut links_left))
}

/// Like [`resolve`], but a link at the very end stays itself, as it does for `rm` and `mv`.
pub fn resolve_parent(path: &Path) -> PathBuf {
    match (path.parent(), path.file_name()) {
        (Some(parent), Some(name)) => spelling::as_stored(resolve(parent).join(name)),
        _ => resolve(path),
    }
}

fn resolve_from(mut resolved: PathBuf, path: &Path, links_left: &mut u32) -> PathBuf {
    for component in path.components() {
        match component {
            Component::RootDir | Component::Prefix(_) => resolved = PathBuf::from("/"),
            Component::CurDir => {}
            Component::ParentDir => {
                resolved.pop();
            }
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
