//! Untracked data in bulk, which git was not told to ignore. Saving it would fill the store and
//! push out real history, so a scan leaves it alone. A file that a tool call names is still saved.

use std::collections::{BTreeSet, HashMap};
use std::path::Path;

use anyhow::Result;
use maestro_core::{Checkout, Context, Entry, EntryKind, Settings, Sweeps, fs, text};

/// More untracked files than this are generated ones.
const MAX_FILES: usize = 5000;
/// Untracked files may take one part in so many of `versions.max_total_bytes`.
const PARTS_OF_STORE: u64 = 5;
/// A file of this size may well be written by hand, so it is saved whatever the limit on bytes.
const SMALL_FILE_BYTES: u64 = 20_000;
const MAX_NAMES_KEPT: usize = 20;

/// The folders and single files that are bulk, by their paths from the checkout's root.
#[derive(Debug, Default, PartialEq)]
pub(super) struct Bulk {
    /// Each ends with a slash.
    folders: Vec<String>,
    files: BTreeSet<String>,
}

impl Bulk {
    /// Finds the bulk among all untracked files, saved or not, so that each scan finds the same.
    pub(super) fn find(root: &Path, untracked: &[&str], settings: &Settings) -> Self {
        let size_of = |path: &str| {
            let size = fs::size(&root.join(path));
            // A larger file is never saved, and so takes no room.
            if size > settings.skip_over_bytes {
                0
            } else {
                size
            }
        };
        Self::among(
            untracked,
            size_of,
            MAX_FILES,
            settings.max_total_bytes / PARTS_OF_STORE,
        )
    }

    /// Takes the crowded folders, and of the other files the largest, until the rest is within the
    /// limits.
    fn among(
        paths: &[&str],
        size_of: impl Fn(&str) -> u64,
        max_files: usize,
        max_bytes: u64,
    ) -> Self {
        let mut bulk = Self {
            folders: crowded_folders(paths, max_files),
            files: BTreeSet::new(),
        };

        let others = paths.iter().filter(|path| !bulk.has(path));
        let mut others: Vec<(u64, &str)> = others.map(|path| (size_of(path), *path)).collect();
        others.sort_unstable();

        let mut bytes = 0;
        for (index, (size, path)) in others.into_iter().enumerate() {
            bytes += size;
            if index >= max_files || (bytes > max_bytes && size > SMALL_FILE_BYTES) {
                bulk.files.insert(path.to_owned());
            }
        }
        bulk
    }

    /// Returns the folder or the single file of the bulk that has this path.
    pub(super) fn part_with(&self, path: &str) -> Option<&str> {
        let folder = self.folders.iter().find(|folder| path.starts_with(*folder));
        folder.or_else(|| self.files.get(path)).map(String::as_str)
    }

    fn has(&self, path: &str) -> bool {
        self.part_with(path).is_some()
    }

    /// Names its folders. A single file stands for its folder, unless it lies in the root.
    fn names(&self) -> Vec<String> {
        let mut names = self.folders.clone();
        for path in &self.files {
            names.push(folders_above(path).last().unwrap_or(path).to_owned());
        }

        names.sort_unstable();
        names.dedup();
        names.truncate(MAX_NAMES_KEPT);
        names
    }

    /// Records it as all the bulk of a checkout.
    pub(super) fn record(&self, cx: &Context, checkout: &Checkout) -> Result<()> {
        let names = self.names();
        let has_new_names = cx
            .store
            .update(checkout.checkout_id(), |sweeps: &mut Sweeps| {
                let has_new_names = names.iter().any(|name| !sweeps.unsaved.contains(name));
                sweeps.is_unsaved_untold =
                    !names.is_empty() && (has_new_names || sweeps.is_unsaved_untold);
                sweeps.unsaved.clone_from(&names);
                has_new_names
            })?;

        if has_new_names {
            cx.store
                .record(&Entry::new(EntryKind::Skip, None).detail(&describe_unsaved(&names)))?;
        }
        Ok(())
    }
}

/// Returns what the user has not yet been told about the bulk in this checkout, once.
pub fn take_unsaved_warning(cx: &Context) -> Result<Option<String>> {
    Ok(cx
        .store
        .update(cx.checkout.checkout_id(), |sweeps: &mut Sweeps| {
            if std::mem::take(&mut sweeps.is_unsaved_untold) {
                Some(describe_unsaved(&sweeps.unsaved))
            } else {
                None
            }
        })?)
}

/// Says what is not being saved, and what to do about it.
pub fn describe_unsaved(names: &[String]) -> String {
    format!(
        "Not all of {} is being saved, because it has too much untracked data. \
         Add it to .gitignore, or to git.",
        text::list(names, 4)
    )
}

/// Returns the innermost folders with too many files, not counting those of a crowded one inside.
fn crowded_folders(paths: &[&str], max_files: usize) -> Vec<String> {
    if paths.len() <= max_files {
        return Vec::new();
    }

    let mut counts: HashMap<&str, usize> = HashMap::new();
    for neighbours in paths.chunk_by(|a, b| folders_above(a).last() == folders_above(b).last()) {
        for folder in folders_above(neighbours[0]) {
            *counts.entry(folder).or_default() += neighbours.len();
        }
    }

    let mut candidates: Vec<&str> = counts
        .keys()
        .copied()
        .filter(|folder| counts[folder] > max_files)
        .collect();
    candidates.sort_unstable_by_key(|folder| std::cmp::Reverse((folder.len(), *folder)));

    let mut crowded = Vec::new();
    for folder in candidates {
        let count = counts[folder];
        if count > max_files {
            crowded.push(folder.to_owned());
            for above in folders_above(folder) {
                counts.entry(above).and_modify(|rest| *rest -= count);
            }
        }
    }
    crowded
}

/// For `a/b/c`, returns `a/` and `a/b/`.
fn folders_above(path: &str) -> impl DoubleEndedIterator<Item = &str> {
    path.match_indices('/').map(|(slash, _)| &path[..=slash])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_innermost_crowded_folder_is_bulk() {
        let paths = [
            "src/a.rs",
            "src/gen/1/x",
            "src/gen/1/y",
            "src/gen/2/x",
            "src/gen/2/y",
            "z",
        ];

        let bulk = Bulk::among(&paths, |_| 1, 3, 100);

        assert_eq!(bulk.names(), ["src/gen/"]);
        assert!(!bulk.has("src/a.rs"));
    }

    #[test]
    fn what_is_not_bulk_is_within_the_limits_and_is_the_smallest() {
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..500 {
            let mut sizes = HashMap::new();
            for number in 0..random.usize(..40) {
                let folders: String = (0..random.usize(..3))
                    .map(|_| format!("{}/", random.u8(..2)))
                    .collect();
                sizes.insert(
                    format!("{folders}f{number}"),
                    SMALL_FILE_BYTES + random.u64(1..100_000),
                );
            }
            let paths: Vec<&str> = sizes.keys().map(String::as_str).collect();

            let bulk = Bulk::among(&paths, |path| sizes[path], 10, 500_000);

            let kept: Vec<u64> = paths
                .iter()
                .filter(|path| !bulk.has(path))
                .map(|path| sizes[*path])
                .collect();
            assert!(kept.len() <= 10 && kept.iter().sum::<u64>() <= 500_000);
            assert!(
                bulk.files
                    .iter()
                    .all(|path| kept.iter().all(|size| *size <= sizes[path]))
            );
        }
    }
}
