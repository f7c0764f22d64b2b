//! Shows uncommitted work by author: as text, as a tree, and as a folder to run commands in.

pub(crate) mod blame;
mod environment;
pub(crate) mod file;
pub(crate) mod folder;
mod ignored;
pub(crate) mod lost_lines;
pub(crate) mod own_branch;
pub(crate) mod patches;
pub(crate) mod placement;
mod python;
pub(crate) mod since_commit;
pub(crate) mod staging;
pub(crate) mod trial;

mod virtualenv;

use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

/// Replaces the checkout's root by the view's, wherever a text has it as a whole path or its start.
fn redirect_paths(text: &[u8], root: &Path, view: &Path) -> Vec<u8> {
    let root = root.as_os_str().as_bytes();
    let is_of_name = |byte: &u8| byte.is_ascii_alphanumeric() || b"._-".contains(byte);

    let mut redirected = Vec::new();
    let mut next = 0;
    for start in memchr::memmem::find_iter(text, root) {
        let end = start + root.len();
        if !text[..start].last().is_some_and(is_of_name) && !text.get(end).is_some_and(is_of_name) {
            redirected.extend(&text[next..start]);
            redirected.extend(view.as_os_str().as_bytes());
            next = end;
        }
    }
    redirected.extend(&text[next..]);
    redirected
}

/// Returns the place in the view of a path in the checkout at `root`.
fn twin(path: &Path, root: &Path, view: &Path) -> Option<PathBuf> {
    Some(view.join(path.strip_prefix(root).ok()?))
}
