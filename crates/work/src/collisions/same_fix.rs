//! An edit that an agent in another checkout has already made.

use std::collections::BTreeSet;

use anyhow::Result;
use maestro_core::{Agent, Context, FileRecord, RepoFile, text};
use maestro_lines::{Neighbours, diff, merge, split_lines};

use super::{Collision, Edit, find_other_author};
use crate::tracking::content::Content;

const MAX_CHECKOUTS: usize = 24;

/// Unrelated changes often need the same one of these lines.
const IMPORTS: [&str; 7] = [
    "import ", "from ", "use ", "#include", "require", "using ", "mod ",
];

pub(super) fn check(cx: &Context, me: &Agent, edit: &Edit) -> Result<Option<Collision>> {
    let Some(before) = edit.before else {
        return Ok(None);
    };

    let has_edit = |text: &[u8]| {
        merge(before, edit.after, text, Neighbours::Merge).is_ok_and(|merged| merged == text)
    };

    for checkout in edit
        .file
        .checkout
        .siblings()
        .into_iter()
        .take(MAX_CHECKOUTS)
    {
        let theirs = checkout.file(&edit.file.path);
        let Some(author) = find_other_author(cx, me, &theirs)? else {
            continue;
        };
        let Some(content) = Content::read(&theirs.absolute(), cx.config.settings.skip_over_bytes)?
        else {
            continue;
        };

        if has_edit(&content.bytes)
            && is_part_of(
                &changed_lines(before, edit.after),
                &changed_lines(&starting_text(cx, &theirs)?, &content.bytes),
            )
        {
            return Ok(Some(Collision {
                topic: format!("same fix {} {}", author.id, edit.file.path),
                text: format!(
                    "{} has made the same change to {} in the checkout {}. You may be doing one \
                     job twice.",
                    author.label(),
                    text::plain(&edit.file.path),
                    text::path(&checkout.root)
                ),
            }));
        }
    }
    Ok(None)
}

/// Returns what a file held before its current work, or else before its last commit.
fn starting_text(cx: &Context, file: &RepoFile) -> Result<Vec<u8>> {
    let record: FileRecord = cx.store.load(file.key())?.unwrap_or_default();
    let work = match record.former {
        Some(committed) if record.work.claims.is_empty() => committed,
        _ => record.work,
    };
    let base = Content::load_optional(&cx.store, work.base.as_ref())?;
    Ok(base.map(|content| content.bytes).unwrap_or_default())
}

/// Whether their work has made all of our changes, and those are not none.
fn is_part_of(ours: &BTreeSet<Vec<u8>>, theirs: &BTreeSet<Vec<u8>>) -> bool {
    !ours.is_empty() && ours.is_subset(theirs)
}

/// Returns the lines that a change adds or removes, each after its sign, but for imports, brackets
/// and blanks.
fn changed_lines(before: &[u8], after: &[u8]) -> BTreeSet<Vec<u8>> {
    let old = split_lines(before);
    let new = split_lines(after);
    let says_something = |line: &[u8]| {
        let line = line.trim_ascii_start();
        line.iter().any(u8::is_ascii_alphanumeric)
            && !IMPORTS
                .iter()
                .any(|start| line.starts_with(start.as_bytes()))
    };

    let mut lines = BTreeSet::new();
    for hunk in diff(&old, &new) {
        for &line in &old[hunk.old] {
            if says_something(line) {
                lines.insert([b"-", line].concat());
            }
        }
        for &line in &new[hunk.new] {
            if says_something(line) {
                lines.insert([b"+", line].concat());
            }
        }
    }
    lines
}
