//! A file's past changes, as the journal has them.

use anyhow::Result;
use maestro_core::{Blob, Context, Entry, RepoFile, Timestamp};
use maestro_lines::{Lines, dropped_lines, split_lines};

use super::content::{Content, bytes_of};

/// Lists the journal's changes to a file that have an author, the oldest first.
pub(crate) fn changes_since(cx: &Context, file: &RepoFile, since: Timestamp) -> Result<Vec<Entry>> {
    let mut entries = cx.store.entries_since(since)?;
    entries.retain(|entry| {
        entry.path.as_ref() == Some(&file.path)
            && entry.checkout() == Some(file.checkout.checkout_id())
            && entry.author.is_some()
    });
    Ok(entries)
}

/// A file before and after one change. `None` is "no such file".
pub(crate) struct Versions {
    pub(crate) before: Option<Content>,
    pub(crate) after: Option<Content>,
}

impl Versions {
    /// Returns `None` if one of them has been pruned.
    pub(crate) fn load(cx: &Context, before: Option<&Blob>, after: Option<&Blob>) -> Option<Self> {
        Some(Self {
            before: Content::load_optional(&cx.store, before).ok()?,
            after: Content::load_optional(&cx.store, after).ok()?,
        })
    }

    pub(crate) fn of_entry(cx: &Context, entry: &Entry) -> Option<Self> {
        Self::load(cx, entry.replaced.as_ref(), entry.version.as_ref())
    }

    /// For each line of `text`, finds whether the change has dropped it.
    pub(crate) fn dropped_lines(&self, text: &Lines) -> Vec<bool> {
        let before = split_lines(bytes_of(self.before.as_ref()));
        let after = split_lines(bytes_of(self.after.as_ref()));
        dropped_lines(text, &before, &after)
    }
}
