//! Saves ignored files before a command removes them. Sweeps never look at those.

use std::path::{Path, PathBuf};

use anyhow::Result;
use maestro_core::generated::is_generated;
use maestro_core::{Author, Checkout, Context, Entry, EntryKind, FileRecord, RepoFile, fs};
use maestro_git::status;
use walkdir::WalkDir;

use super::disk::sync_with_disk;
use super::file::TrackedFile;
use super::records::find_records;
use super::status::DirtyFile;

/// The most that is saved for one command.
const MAX_FILES: usize = 1000;
const MAX_BYTES: u64 = 100_000_000;

/// What lies among ignored files, and no build would make again.
#[derive(Default)]
pub struct IgnoredFiles {
    pub saved: Vec<DirtyFile>,
    /// Files and folders that have not been saved.
    pub too_large: Vec<PathBuf>,
    /// Checkouts that lie there. Their files have not been looked at.
    pub checkouts: Vec<Checkout>,
}

/// Saves the files at or under some ignored paths of a checkout, but for generated ones.
pub fn save_ignored(cx: &Context, checkout: &Checkout, paths: &[PathBuf]) -> Result<IgnoredFiles> {
    let mut ignored = IgnoredFiles::default();
    if paths.is_empty() {
        return Ok(ignored);
    }

    let mut files = Vec::new();
    let mut bytes = 0;
    for path in paths {
        if is_in_generated_folder(checkout, path)? {
            continue;
        }

        let found = list_files(path, &mut ignored.checkouts);
        let size: u64 = found.iter().map(|(_, size)| size).sum();
        if files.len() + found.len() > MAX_FILES || bytes + size > MAX_BYTES {
            ignored.too_large.push(path.clone());
            continue;
        }

        bytes += size;
        for (path, size) in found {
            if size > cx.config.settings.skip_over_bytes {
                ignored.too_large.push(path);
            } else {
                files.extend(checkout.locate(&path).filter(|file| !file.is_internal()));
            }
        }
    }

    // What an agent has written by hand is work, even in a folder of build output.
    let is_handwritten = |record: &FileRecord| {
        record.work.has_agent_claim() && record.work.now.is_some() && !record.work.output
    };
    for (file, _) in find_records(cx, is_handwritten)? {
        let is_among = paths.iter().any(|path| file.absolute().starts_with(path));
        if is_among && file.checkout == *checkout && !files.contains(&file) {
            files.push(file);
        }
    }

    for file in files {
        ignored.saved.push(save_file(cx, file)?);
    }
    Ok(ignored)
}

/// Whether an ignored path is generated, or a folder above it is. A tracked folder never is,
/// whatever its name.
fn is_in_generated_folder(checkout: &Checkout, path: &Path) -> Result<bool> {
    for folder in path
        .ancestors()
        .take_while(|folder| *folder != checkout.root)
    {
        let name = fs::name_from(&checkout.root, folder);
        if is_generated(folder) && (folder == path || status::is_ignored(&checkout.file(&name))?) {
            return Ok(true);
        }
    }
    Ok(false)
}

/// Lists the files at or under a path with their sizes, and stops once they are too many.
fn list_files(path: &Path, checkouts: &mut Vec<Checkout>) -> Vec<(PathBuf, u64)> {
    let mut files = Vec::new();
    let mut walk = WalkDir::new(path).follow_root_links(false).into_iter();

    while files.len() <= MAX_FILES
        && let Some(entry) = walk.next()
    {
        // What we cannot read, a command of the same user cannot remove.
        let Ok(entry) = entry else { continue };
        let path = entry.path();

        if !entry.file_type().is_dir() {
            let is_content = entry.file_type().is_file() || entry.file_type().is_symlink();
            if is_content && !is_generated(path) {
                let size = entry.metadata().map_or(0, |metadata| metadata.len());
                files.push((entry.into_path(), size));
            }
        } else if path.join(".git").exists() {
            checkouts.extend(Checkout::around(path).filter(|nested| nested.root == path));
            walk.skip_current_dir();
        } else if is_generated(path) {
            walk.skip_current_dir();
        }
    }
    files
}

fn save_file(cx: &Context, file: RepoFile) -> Result<DirtyFile> {
    let claims = TrackedFile::update(cx, &file, |tracked| {
        sync_with_disk(tracked)?;

        // The journal must name the version, since the file's whole checkout may go.
        let work = &mut tracked.record.work;
        if !work.is_only_copy && work.claims.is_empty() {
            let mut entry = Entry::new(EntryKind::Found, None).file(&file);
            entry.author = Some(Author::Outside);
            entry.version.clone_from(&work.now);
            tracked.pending.entries.push(entry);
        }

        work.ignored = true;
        work.is_only_copy = true;
        Ok(work.claims.clone())
    })?;
    Ok(DirtyFile::ignored(file, claims))
}
