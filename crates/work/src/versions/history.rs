//! The versions that the journal names.

use std::collections::HashMap;

use anyhow::{Context as _, Result, ensure};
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
        self.blob
            .as_ref()
            .is_none_or(|blob| !blob.skipped && cx.store.object_path(&blob.object).exists())
    }
}

/// The versions of the files that `wanted` picks, oldest first.
pub fn history(cx: &Context, wanted: impl Fn(&Entry) -> bool) -> Result<Vec<Version>> {
    let (mut versions, mut latest) = (Vec::new(), HashMap::new());
    for entry in cx
        .store
        .entries(usize::MAX, |entry| entry.author.is_some() && wanted(entry))?
    {
        let Some(path) = entry.path else { continue };
        let before = latest.insert((entry.checkout, path.clone()), entry.version.clone());
        if entry.replaced.is_some() && before.as_ref() != Some(&entry.replaced) {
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

/// The path and content of the version whose name starts with `name`.
pub fn find_version(
    cx: &Context,
    wanted: impl Fn(&Entry) -> bool,
    name: &str,
) -> Result<(String, Blob)> {
    let named = history(cx, wanted)?
        .into_iter()
        .filter_map(|version| Some((version.path, version.blob?)));
    let mut found: Vec<(String, Blob)> = named
        .filter(|(_, blob)| !name.is_empty() && blob.version().starts_with(name))
        .collect();
    let (path, blob) = found.pop().with_context(|| {
        format!("there is no version `{name}` of that; `maestro history` lists them")
    })?;
    found.retain(|other| (&other.0, &other.1) != (&path, &blob));
    ensure!(
        found.is_empty(),
        "`{name}` names a version of {path} and of {}; give the path, and the version in full",
        text::list(found.iter().map(|other| &other.0), 1)
    );
    ensure!(
        !blob.skipped,
        "version {name} of {path} was too large to save; see versions.skip_over_bytes"
    );
    ensure!(
        cx.store.object_path(&blob.object).exists(),
        "version {name} of {path} has been pruned; see versions.keep_days"
    );
    Ok((path, blob))
}
