//! What a pathspec names, where git cannot be asked.

use std::path::Path;

use maestro_core::{RepoFile, fs};
use maestro_shell::GitCall;

/// Whether a pathspec is more than a plain path. `app/[id].tsx` is plain, if that file exists.
pub(crate) fn is_pattern(call: &GitCall, pathspec: &str) -> bool {
    pathspec.starts_with(':')
        || (pathspec.contains(['*', '?', '[']) && !call.folder.join(pathspec).exists())
}

/// Whether a pathspec such as `:!docs` leaves files out.
pub(crate) fn is_exclusion(pathspec: &str) -> bool {
    excluded_by(pathspec).is_some()
}

fn excluded_by(pathspec: &str) -> Option<&str> {
    if let Some((magic, path)) = pathspec.split_once(')')
        && magic.starts_with(":(")
        && magic.contains("exclude")
    {
        return Some(path);
    }
    pathspec.strip_prefix(":!").or(pathspec.strip_prefix(":^"))
}

/// Whether the pathspecs take in a file by its path, or by that of a folder above it.
pub(crate) fn covers(folder: &Path, pathspecs: &[String], file: &RepoFile) -> bool {
    let holds_file = |pathspec: &str| {
        let path = match pathspec.strip_prefix(":/") {
            Some(from_root) => file.checkout.root.join(from_root),
            None => fs::resolve(&folder.join(pathspec)),
        };
        file.absolute().starts_with(path)
    };

    let mut exclusions = pathspecs
        .iter()
        .filter_map(|pathspec| excluded_by(pathspec));
    pathspecs.iter().any(|pathspec| holds_file(pathspec)) && !exclusions.any(holds_file)
}
