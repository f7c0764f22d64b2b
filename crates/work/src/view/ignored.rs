//! Gives a view the checkout's ignored files, without letting them lead back to others' lines.

use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};

use anyhow::Result;
use maestro_core::{Checkout, IoContext, fs};
use maestro_git::status;

/// Links the checkout's ignored files and folders into the view, and returns their names.
pub(super) fn link_ignored_files(checkout: &Checkout, view: &Path) -> Result<Vec<String>> {
    let mut linked = Vec::new();
    for name in status::list_ignored(checkout)? {
        let real = checkout.root.join(&name);
        let link = view.join(&name);
        // Python's compiled files are those of the shared sources.
        if !link.parent().is_some_and(Path::is_dir)
            || fs::is_present(&link)
            || link.ends_with("__pycache__")
        {
            continue;
        }

        if real.ends_with("node_modules") && real.is_dir() {
            link_packages(&checkout.root, view, Path::new(&name))?;
        } else {
            symlink(&real, &link).at("link", &link)?;
        }
        linked.push(name);
    }
    Ok(linked)
}

/// Links each package in a folder of `node_modules`. The repository's own lead into the view.
fn link_packages(root: &Path, view: &Path, folder: &Path) -> Result<()> {
    let view_folder = view.join(folder);
    std::fs::create_dir(&view_folder).at("create", &view_folder)?;

    for real in fs::list(&root.join(folder))? {
        let name = fs::base_name(&real);
        if (name.starts_with('@') || name == ".bin") && real.is_dir() {
            link_packages(root, view, &folder.join(name))?;
            continue;
        }

        let is_installed = |path: &PathBuf| {
            path.strip_prefix(view)
                .is_ok_and(|path| path.iter().any(|part| part == "node_modules"))
        };
        let own_package = twin(&fs::resolve(&real), root, view).filter(|twin| !is_installed(twin));
        let link = view_folder.join(name);
        symlink(own_package.unwrap_or(real), &link).at("link", &link)?;
    }
    Ok(())
}

/// Returns the place in the view of a path in the checkout.
pub(super) fn twin(path: &Path, root: &Path, view: &Path) -> Option<PathBuf> {
    Some(view.join(path.strip_prefix(root).ok()?))
}
