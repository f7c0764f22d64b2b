//! Gives a view the checkout's ignored files, without letting them lead back to others' lines.

use std::fs::{File, Metadata};
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};

use anyhow::Result;
use maestro_core::generated::is_build_output;
use maestro_core::{Checkout, IoContext, fs};
use walkdir::{DirEntry, WalkDir};

use super::twin;
use super::virtualenv::make_twin;

/// Anything larger is linked, and not copied.
const MAX_FILES_COPIED: usize = 1000;
const MAX_BYTES_COPIED: u64 = 100_000_000;

/// Brings the checkout's ignored files and folders into the view, and returns those that it has
/// brought.
pub(super) fn bring_ignored_files(
    checkout: &Checkout,
    view: &Path,
    ignored: &[String],
) -> Result<Vec<String>> {
    let mut brought: Vec<String> = Vec::new();
    for name in ignored {
        let real = checkout.root.join(name);
        let in_view = view.join(name);

        // Git can list both a folder and what is in it.
        let is_covered = brought
            .last()
            .is_some_and(|folder| Path::new(name).starts_with(folder));
        if is_covered || !in_view.parent().is_some_and(Path::is_dir) {
            continue;
        }

        if real.ends_with("node_modules") && real.is_dir() {
            link_packages(&checkout.root, view, Path::new(name))?;
        } else if real.join("pyvenv.cfg").is_file() {
            make_twin(&checkout.root, view, name)?;
        } else if is_build_output(&real) {
            // It comes from everybody's lines, so a view makes its own.
            continue;
        } else if let Some(files) = list_if_small(&real) {
            copy_files(&files, &checkout.root, view)?;
            remove_stale_copies(&in_view, &real)?;
        } else if !in_view.is_dir() {
            link(&real, &in_view)?;
        }
        brought.push(name.clone());
    }
    Ok(brought)
}

/// Lists the files at or under `path` that are no build output, unless they are too many or too
/// large to copy.
fn list_if_small(path: &Path) -> Option<Vec<(PathBuf, Metadata)>> {
    let is_wanted =
        |entry: &DirEntry| !is_build_output(entry.path()) && entry.file_name() != ".git";
    let mut files = Vec::new();
    let mut bytes = 0;

    // What goes while we look, or cannot be read, a command could not use either.
    for entry in WalkDir::new(path)
        .follow_root_links(false)
        .into_iter()
        .filter_entry(is_wanted)
        .flatten()
    {
        if let Ok(metadata) = entry.metadata()
            && (metadata.is_file() || metadata.is_symlink())
        {
            bytes += metadata.len();
            files.push((entry.into_path(), metadata));
        }
        if files.len() > MAX_FILES_COPIED || bytes > MAX_BYTES_COPIED {
            return None;
        }
    }
    Some(files)
}

fn copy_files(files: &[(PathBuf, Metadata)], root: &Path, view: &Path) -> Result<()> {
    for (real, metadata) in files {
        let Some(copy) = twin(real, root, view) else {
            continue;
        };

        // Under a link, the copy would be the real file.
        for folder in copy
            .ancestors()
            .skip(1)
            .take_while(|folder| *folder != view)
        {
            if folder.is_symlink() {
                fs::remove_optional(folder)?;
            }
        }
        fs::create_parent(&copy)?;

        if metadata.is_symlink() {
            let target = fs::resolve(real);
            link(&twin(&target, root, view).unwrap_or(target), &copy)?;
        } else {
            copy_if_changed(real, metadata, &copy)?;
        }
    }
    Ok(())
}

/// Removes the files of a copied folder that the real one no longer has.
fn remove_stale_copies(copy: &Path, real: &Path) -> Result<()> {
    for (file, _) in list_if_small(copy).unwrap_or_default() {
        if file != copy && !fs::is_present(&real.join(file.strip_prefix(copy)?)) {
            remove(&file)?;
        }
    }
    Ok(())
}

fn copy_if_changed(real: &Path, metadata: &Metadata, copy: &Path) -> Result<()> {
    let modified = metadata.modified().at("read", real)?;
    let is_same = |other: Metadata| {
        other.is_file()
            && other.len() == metadata.len()
            && other.modified().is_ok_and(|time| time == modified)
    };
    if copy.symlink_metadata().is_ok_and(is_same) {
        return Ok(());
    }

    remove(copy)?;
    if fs::optional(std::fs::copy(real, copy))
        .at("copy", real)?
        .is_some()
    {
        File::open(copy)
            .and_then(|file| file.set_modified(modified))
            .at("write", copy)?;
    }
    Ok(())
}

/// Links each package in a folder of `node_modules`. The repository's own point to the view.
fn link_packages(root: &Path, view: &Path, folder: &Path) -> Result<()> {
    let view_folder = view.join(folder);
    if view_folder.is_symlink() {
        remove(&view_folder)?;
    }
    std::fs::create_dir_all(&view_folder).at("create", &view_folder)?;

    for old in fs::list(&view_folder)? {
        if old.is_symlink() && !fs::is_present(&root.join(folder).join(fs::base_name(&old))) {
            remove(&old)?;
        }
    }

    for real in fs::list(&root.join(folder))? {
        let name = fs::base_name(&real);
        let Ok(metadata) = real.symlink_metadata() else {
            continue;
        };
        let is_cache = name.starts_with('.') && (is_build_output(&real) || name == ".tmp");

        if (name.starts_with('@') || name == ".bin") && metadata.is_dir() {
            link_packages(root, view, &folder.join(name))?;
        } else if metadata.is_file() {
            copy_if_changed(&real, &metadata, &view_folder.join(name))?;
        } else if !is_cache {
            link(
                &own_package(&real, root, view).unwrap_or(real),
                &view_folder.join(name),
            )?;
        }
    }
    Ok(())
}

/// Returns the place in the view of a package that is a link to the repository's own sources.
fn own_package(package: &Path, root: &Path, view: &Path) -> Option<PathBuf> {
    if !package.is_symlink() {
        return None;
    }
    let target = fs::resolve(package);
    let inside = target.strip_prefix(root).ok()?;
    if inside.iter().any(|part| part == "node_modules") {
        return None;
    }
    Some(view.join(inside))
}

pub(super) fn link(target: &Path, path: &Path) -> Result<()> {
    if path.read_link().is_ok_and(|old| old == target) {
        return Ok(());
    }
    remove(path)?;
    Ok(symlink(target, path).at("link", path)?)
}

/// Removes whatever is at a path in a view. A link goes itself.
pub(super) fn remove(path: &Path) -> Result<()> {
    // Through a link above it, that would be a file of the checkout.
    if fs::resolve_parent(path) != path {
        return Ok(());
    }
    if path.is_dir() && !path.is_symlink() {
        return Ok(fs::remove_folder(path)?);
    }
    Ok(fs::remove_optional(path)?)
}
