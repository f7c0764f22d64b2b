//! The versions that the journal names.

use std::collections::HashMap;

use anyhow::{Result, bail, ensure};
use maestro_core::{Author, Blob, Context, Entry, Timestamp, text};

#[derive(Clone)]
pub struct Version {
    pub path: String,
    pub time: Timestamp,
    /// `None` for what a file held before its first known change.
    pub author: Option<Author>,
    /// `None` is a deletion.
    pub blob: Option<Blob>,
}

impl Version {
    /// Whether it can still be brought back.
    pub fn is_saved(&self, cx: &Context) -> bool {
        match &self.blob {
            Some(blob) => !blob.skipped && matches!(cx.store.has_object(&blob.object), Ok(true)),
            None => true,
        }
    }
}

/// Returns the versions in the journal entries that `wanted` picks, oldest first.
pub fn history(cx: &Context, wanted: impl Fn(&Entry) -> bool) -> Result<Vec<Version>> {
    let entries = cx
        .store
        .entries(usize::MAX, |entry| entry.author.is_some() && wanted(entry))?;

    let mut versions = Vec::new();
    let mut latest_by_file = HashMap::new();
    for entry in entries {
        let Some(path) = entry.path.clone() else {
            continue;
        };
        let previous =
            latest_by_file.insert((entry.checkout(), path.clone()), entry.version.clone());

        // What the change replaced is listed too, unless an earlier entry has named it.
        if entry.replaced.is_some() && previous.flatten() != entry.replaced {
            versions.push(Version {
                path: path.clone(),
                time: entry.time,
                author: None,
                blob: entry.replaced,
            });
        }
        versions.push(Version {
            path,
            time: entry.time,
            author: entry.author,
            blob: entry.version,
        });
    }
    Ok(versions)
}

/// Returns each path with the bytes that its versions take in the store, the largest first.
pub fn largest_histories(cx: &Context) -> Result<Vec<(String, u64)>> {
    let objects = cx.store.stored_objects()?.into_iter();
    let mut uncounted: HashMap<_, _> = objects.map(|stored| (stored.object, stored.size)).collect();

    let mut sizes: HashMap<String, u64> = HashMap::new();
    for version in history(cx, |_| true)? {
        if let Some(size) = version.blob.and_then(|blob| uncounted.remove(&blob.object)) {
            *sizes.entry(version.path).or_default() += size;
        }
    }

    let mut sizes = Vec::from_iter(sizes);
    sizes.sort_by_key(|(_, size)| std::cmp::Reverse(*size));
    Ok(sizes)
}

/// Returns the path and the content of the version whose name starts with `name`.
pub fn find_version(
    cx: &Context,
    wanted: impl Fn(&Entry) -> bool,
    name: &str,
) -> Result<(String, Blob)> {
    find_unique(cx, wanted, name, |left, right| left == right)
}

/// Like [`find_version`], for a content that several files may have had.
pub fn find_content(cx: &Context, wanted: impl Fn(&Entry) -> bool, name: &str) -> Result<Blob> {
    Ok(find_unique(cx, wanted, name, |left, right| left.1 == right.1)?.1)
}

fn find_unique(
    cx: &Context,
    wanted: impl Fn(&Entry) -> bool,
    name: &str,
    is_same: fn(&(String, Blob), &(String, Blob)) -> bool,
) -> Result<(String, Blob)> {
    let mut matches = Vec::new();
    for version in history(cx, wanted)? {
        if let Some(blob) = version.blob
            && !name.is_empty()
            && blob.version().starts_with(name)
        {
            matches.push((version.path, blob));
        }
    }

    let Some(latest) = matches.pop() else {
        bail!("there is no version `{name}` of that; `maestro history` lists them")
    };
    matches.retain(|other| !is_same(other, &latest));
    let (path, blob) = latest;
    if !matches.is_empty() {
        let other_paths = text::list(matches.iter().map(|(path, _)| path), 1);
        bail!(
            "`{name}` names a version of {path} and of {other_paths}; \
             give the path, and the version in full"
        );
    }

    ensure!(
        !blob.skipped,
        "version {name} of {path} was too large to save; see versions.skip_over_bytes"
    );
    ensure!(
        cx.store.has_object(&blob.object)?,
        "version {name} of {path} has been pruned; see versions.keep_days"
    );
    Ok((path, blob))
}
