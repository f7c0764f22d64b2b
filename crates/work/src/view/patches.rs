//! Each author's uncommitted changes, as patches.

use anyhow::Result;
use maestro_core::names;
use maestro_core::{Author, Context, RepoFile};
use maestro_git::{FileMode, binary_patch};
use maestro_lines::{is_binary, unified_hunks};

use super::file::FileView;
use super::own_branch::apply_all;
use crate::tracking::content::{Content, bytes_of, is_same_content, is_too_large};
use crate::tracking::file::TrackedFile;
use crate::tracking::records::find_records;
use crate::tracking::sync;

/// One author's changes to one committed file.
pub struct Patch {
    pub file: RepoFile,
    pub author: Author,
    /// A unified diff, for reading.
    pub text: String,
    /// The same for `git apply`, in the file's own encoding, and with any binary content.
    pub bytes: Vec<u8>,
    /// The author's own branch, if exactly these changes are committed there.
    pub branch: Option<String>,
}

/// Returns the patches of the files and authors that `wanted` picks, in all checkouts.
pub fn patches(cx: &Context, wanted: impl Fn(&RepoFile, &Author) -> bool) -> Result<Vec<Patch>> {
    let cx = cx.to_dry()?;
    let mut patches = Vec::new();
    for (file, record) in find_records(&cx, |record| !record.work.claims.is_empty())? {
        let has_wanted_claim = record
            .work
            .claims
            .iter()
            .any(|claim| wanted(&file, &claim.author));
        if !has_wanted_claim || file.is_run_output() {
            continue;
        }

        let mut tracked = TrackedFile::open(&cx, file.clone())?;
        sync(&mut tracked)?;
        let Some(texts) = tracked.load_texts_or_reset()? else {
            continue;
        };

        let work = &tracked.record.work;
        for (index, claim) in work.claims.iter().enumerate() {
            if wanted(&file, &claim.author) {
                let changed = FileView::new(&cx, work, &texts, &|other| other == index)?.content;
                let mut patch =
                    Patch::new(&file, &claim.author, texts.base.as_ref(), changed.as_ref())?;
                patch.branch = branch_with(
                    &cx,
                    &file,
                    &claim.author,
                    texts.base.as_ref(),
                    changed.as_ref(),
                )?;
                patches.push(patch);
            }
        }
    }
    Ok(patches)
}

/// Returns the branch to which an author has committed exactly the change from `base` to `view`.
fn branch_with(
    cx: &Context,
    file: &RepoFile,
    author: &Author,
    base: Option<&Content>,
    view: Option<&Content>,
) -> Result<Option<String>> {
    let Author::Agent(agent) = author else {
        return Ok(None);
    };
    let record = super::own_branch::load_in(cx, agent, file.checkout.checkout_id())?;
    let Some(last) = record.changes_to(&file.path).next_back() else {
        return Ok(None);
    };

    let committed = apply_all(cx, record.changes_to(&file.path), base)?;
    Ok(if is_same_content(committed.as_ref(), view) {
        Some(last.branch.clone())
    } else {
        None
    })
}

impl Patch {
    fn new(
        file: &RepoFile,
        author: &Author,
        old: Option<&Content>,
        new: Option<&Content>,
    ) -> Result<Self> {
        let header = header(&file.path, old, new);
        let old_name = side_name("a", &file.path, old);
        let new_name = side_name("b", &file.path, new);
        let [old_bytes, new_bytes] = [bytes_of(old), bytes_of(new)];

        let mut readable = header.clone().into_bytes();
        let mut exact = None;
        if old_bytes == new_bytes {
            // Only the mode has changed, or the file is empty.
        } else if is_binary(old_bytes) || is_binary(new_bytes) {
            readable.extend(format!("Binary files {old_name} and {new_name} differ\n").as_bytes());
            if !is_too_large(old) && !is_too_large(new) {
                let body = binary_patch(
                    &file.checkout,
                    old.map(|_| old_bytes),
                    new.map(|_| new_bytes),
                )?;
                exact = Some((header + &body).into_bytes());
            }
        } else {
            readable.extend(
                format!(
                    "--- {}\n+++ {}\n",
                    quote_name(&old_name),
                    quote_name(&new_name)
                )
                .as_bytes(),
            );
            readable.extend(unified_hunks(old_bytes, new_bytes));
        }

        Ok(Self {
            file: file.clone(),
            author: author.clone(),
            text: String::from_utf8_lossy(&readable).into_owned(),
            bytes: exact.unwrap_or(readable),
            branch: None,
        })
    }
}

fn header(path: &str, old: Option<&Content>, new: Option<&Content>) -> String {
    let mut diff = format!(
        "diff --git {} {}\n",
        quote_name(&format!("a/{path}")),
        quote_name(&format!("b/{path}"))
    );

    let mode_of = |content: &Content| FileMode::of(&content.blob);
    match (old.map(mode_of), new.map(mode_of)) {
        (None, Some(mode)) => diff += &format!("new file mode {mode}\n"),
        (Some(mode), None) => diff += &format!("deleted file mode {mode}\n"),
        (Some(old), Some(new)) if old != new => {
            diff += &format!("old mode {old}\nnew mode {new}\n");
        }
        _ => {}
    }

    diff
}

fn side_name(side: &str, path: &str, content: Option<&Content>) -> String {
    match content {
        Some(_) => format!("{side}/{path}"),
        None => "/dev/null".to_owned(),
    }
}

/// Quotes a name that would otherwise break the header, in the way that `git apply` reads.
fn quote_name(name: &str) -> String {
    let needs_escape = |c: char| c.is_ascii_control() || names::byte_of(c).is_some();
    if !name.contains(needs_escape) && !name.contains(['"', '\\']) {
        return name.to_owned();
    }

    let mut quoted = String::from('"');
    for c in name.chars() {
        match c {
            '"' | '\\' | '\n' | '\r' | '\t' => quoted.extend(c.escape_default()),
            _ if needs_escape(c) => {
                quoted += &format!("\\{:03o}", names::byte_of(c).unwrap_or(c as u8));
            }
            _ => quoted.push(c),
        }
    }
    quoted + "\""
}
