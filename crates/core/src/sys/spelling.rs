//! One name for a file, on a file system that takes several spellings for it.

use std::path::{Path, PathBuf};

/// Spells the part of a path that exists as the file system has stored it. The path has no links,
/// but perhaps at its very end.
pub(super) fn as_stored(path: PathBuf) -> PathBuf {
    let is_there = |part: &&Path| {
        part.symlink_metadata()
            .is_ok_and(|metadata| !metadata.is_symlink())
    };
    let Some(existing) = path.ancestors().find(is_there) else {
        return path;
    };
    let Some(mut stored) = respell(existing) else {
        return path;
    };

    stored.extend(path.iter().skip(existing.iter().count()));
    compose(stored)
}

/// There, `realpath` gives the stored names.
#[cfg(target_os = "macos")]
fn respell(existing: &Path) -> Option<PathBuf> {
    existing.canonicalize().ok()
}

/// Returns `None` on the usual file system, which tells upper from lower case.
#[cfg(not(target_os = "macos"))]
fn respell(existing: &Path) -> Option<PathBuf> {
    if !ignores_case(existing) {
        return None;
    }

    let mut stored = PathBuf::from("/");
    for name in existing.iter().skip(1) {
        let entries = std::fs::read_dir(&stored).into_iter().flatten().flatten();
        let mut alike: Vec<_> = entries.map(|entry| entry.file_name()).collect();
        let folded = name.to_string_lossy().to_lowercase();
        alike.retain(|other| other.to_string_lossy().to_lowercase() == folded);

        // A folder that has several is on another file system, which tells them apart.
        match &alike[..] {
            [only] => stored.push(only),
            _ => stored.push(name),
        }
    }
    Some(stored)
}

/// Whether the last name with a letter is found in the other case too. That costs one system call.
#[cfg(not(target_os = "macos"))]
fn ignores_case(existing: &Path) -> bool {
    for path in existing.ancestors() {
        let Some(name) = path.file_name() else { break };
        for other_case in [name.to_ascii_uppercase(), name.to_ascii_lowercase()] {
            if other_case != name {
                return path.with_file_name(other_case).symlink_metadata().is_ok();
            }
        }
    }
    false
}

/// Joins accents to their letters, as git does on macOS. Its file systems take either form.
#[cfg(target_os = "macos")]
fn compose(path: PathBuf) -> PathBuf {
    use unicode_normalization::UnicodeNormalization;

    match path.to_str() {
        Some(text) if !text.is_ascii() => PathBuf::from(text.nfc().collect::<String>()),
        _ => path,
    }
}

#[cfg(not(target_os = "macos"))]
fn compose(path: PathBuf) -> PathBuf {
    path
}

#[cfg(test)]
mod tests {
    use super::*;

    /// `TMPDIR` picks the file system.
    #[test]
    fn two_spellings_have_one_name_exactly_if_they_are_one_file() {
        let folder = tempfile::tempdir().unwrap();
        let root = folder.path().canonicalize().unwrap();
        std::fs::create_dir(root.join("Docs")).unwrap();
        std::fs::write(root.join("Docs/ReadMe.md"), "").unwrap();
        let ignores_case = root.join("DOCS").exists();

        for (typed, stored) in [
            ("docs/README.MD", "Docs/ReadMe.md"),
            ("DOCS/New/a", "Docs/New/a"),
        ] {
            let expected = if ignores_case { stored } else { typed };
            assert_eq!(as_stored(root.join(typed)), root.join(expected));
            assert_eq!(as_stored(root.join(stored)), root.join(stored));
        }
    }
}
