//! Gives a view a Python environment of its own, which uses the packages of the checkout's.
//!
//! Through a link, editable installs would lead back to the checkout, and an install in the view
//! would change everybody's environment.

use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::MetadataExt;
use std::path::Path;

use anyhow::Result;
use maestro_core::fs;

use super::ignored::{link, remove};
use super::redirect_paths;

/// A larger file in `bin` is a program of its own, and no script.
const MAX_SCRIPT_BYTES: u64 = 64 * 1024;
/// Python reads these files in the order of their names, and others may import from this one's
/// path.
const SHARED_PACKAGES: &str = "00-shared-packages.pth";

/// Makes the view's twin of the environment at `name`.
pub(super) fn make_twin(root: &Path, view: &Path, name: &str) -> Result<()> {
    let real = root.join(name);
    let twin = view.join(name);
    if twin.is_symlink() {
        remove(&twin)?;
    }
    let copy =
        |file: &Path| copy_redirected(file, &twin.join(file.strip_prefix(&real)?), root, view);

    copy(&real.join("pyvenv.cfg"))?;
    for program in fs::list(&real.join("bin"))? {
        let in_twin = twin.join("bin").join(fs::base_name(&program));
        fs::create_parent(&in_twin)?;
        if program.is_symlink() {
            link(&fs::resolve(&program), &in_twin)?;
        } else if program.is_file() && fs::size(&program) <= MAX_SCRIPT_BYTES {
            copy(&program)?;
        } else {
            link(&program, &in_twin)?;
        }
    }

    for library in fs::list(&real.join("lib"))? {
        let packages = library.join("site-packages");
        if !packages.is_dir() {
            continue;
        }
        let shared = twin
            .join(packages.strip_prefix(&real)?)
            .join(SHARED_PACKAGES);
        fs::write_atomically(&shared, packages.as_os_str().as_bytes(), 0o644)?;

        for file in fs::list(&packages)? {
            let is_finder = fs::base_name(&file).starts_with("__editable__") && file.is_file();
            if is_finder || file.extension().is_some_and(|extension| extension == "pth") {
                copy(&file)?;
            }
        }
    }
    if real.join("lib64").is_symlink() {
        link(Path::new("lib"), &twin.join("lib64"))?;
    }
    Ok(())
}

/// Copies a file, with each path into the checkout made one into the view.
fn copy_redirected(real: &Path, copy: &Path, root: &Path, view: &Path) -> Result<()> {
    let (Some(bytes), Ok(metadata)) = (fs::read_optional(real)?, real.metadata()) else {
        return Ok(());
    };
    let bytes = redirect_paths(&bytes, root, view);
    if copy.is_symlink() || fs::read_optional(copy)?.as_ref() != Some(&bytes) {
        fs::write_atomically(copy, &bytes, metadata.mode() & 0o777)?;
    }
    Ok(())
}
