//! Shows uncommitted work by author: as text, as a tree, and as a folder to run commands in.

pub(crate) mod blame;
pub(crate) mod branches;
mod environment;
pub(crate) mod file;
pub(crate) mod folder;
mod ignored;
pub(crate) mod patches;
pub(crate) mod placement;
mod python;
pub(crate) mod trial;

use std::path::{Path, PathBuf};

/// Returns the place in the view of a path in the checkout at `root`.
fn twin(path: &Path, root: &Path, view: &Path) -> Option<PathBuf> {
    Some(view.join(path.strip_prefix(root).ok()?))
}
