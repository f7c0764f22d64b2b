//! Which file Gemini CLI takes for a path that the model has typed.

use std::collections::VecDeque;
use std::path::{Path, PathBuf};

use maestro_core::{Checkout, fs, generated};

use crate::tools::decode_url;

/// Gemini CLI searches 50 folders that git does not ignore. We do not ask git, so we search more.
const MAX_FOLDERS_SEARCHED: usize = 2000;

/// The file that a path names.
pub(super) fn resolve(typed: &str, cwd: &Path) -> PathBuf {
    fs::resolve(&cwd.join(decode_url(without_at_sign(typed, cwd))))
}

/// The files that an edit may take. For a path that leads nowhere, it searches the project.
pub(super) fn candidates(typed: &str, cwd: &Path) -> Vec<PathBuf> {
    let direct = resolve(typed, cwd);
    if direct.exists() || Path::new(typed).is_absolute() {
        return vec![direct];
    }

    let found = search(without_at_sign(typed, cwd), cwd);
    if found.is_empty() {
        vec![direct]
    } else {
        found
    }
}

/// Drops a leading `@`, unless a file or folder has it in its name.
fn without_at_sign<'a>(typed: &'a str, cwd: &Path) -> &'a str {
    let first_part = typed.split('/').next().unwrap_or_default();
    match typed.strip_prefix('@') {
        Some(rest) if !cwd.join(first_part).exists() => rest.trim_start_matches('/'),
        _ => typed,
    }
}

/// Whether a folder is a linked checkout, which a project that holds one ignores.
fn is_other_checkout(folder: &Path) -> bool {
    folder.join(".git").is_file() && Checkout::discover(folder).is_linked()
}

/// Finds the files whose paths end in `suffix`, in the nearest folders first.
fn search(suffix: &str, root: &Path) -> Vec<PathBuf> {
    let name = fs::base_name(Path::new(suffix));
    let mut found = Vec::new();
    let mut folders = VecDeque::from([root.to_owned()]);

    for _ in 0..MAX_FOLDERS_SEARCHED {
        let Some(folder) = folders.pop_front() else {
            break;
        };
        // It cannot edit a file in a folder that cannot be read.
        for entry in std::fs::read_dir(folder).into_iter().flatten().flatten() {
            let path = entry.path();
            if entry.file_type().is_ok_and(|kind| kind.is_dir()) {
                if !path.ends_with(".git")
                    && !generated::is_in_unmistakable_folder(&path)
                    && !is_other_checkout(&path)
                {
                    folders.push_back(path);
                }
            } else if path.ends_with(&name) && path.to_string_lossy().ends_with(suffix) {
                found.push(fs::resolve(&path));
            }
        }
    }
    found
}
