//! What a pathspec names, where git cannot be asked.

use std::path::Path;

use maestro_core::{RepoFile, fs};
use maestro_shell::GitCall;

/// Whether a pathspec is more than a plain path. `app/[id].tsx` is plain, if that file exists.
pub(crate) fn is_pattern(call: &GitCall, pathspec: &str) -> bool {
    pathspec.starts_with(':')
        || (pathspec.contains(['*', '?', '[']) && !call.folder.join(pathspec).exists())
}

/// Whether one of the pathspecs is the file's path, or that of a folder above it.
pub(crate) fn covers(folder: &Path, pathspecs: &[String], file: &RepoFile) -> bool {
    pathspecs.iter().any(|pathspec| {
        let path = match pathspec.strip_prefix(":/") {
            Some(from_root) => file.checkout.root.join(from_root),
            None => fs::resolve(&folder.join(pathspec)),
        };
        file.absolute().starts_with(path)
    })
}
