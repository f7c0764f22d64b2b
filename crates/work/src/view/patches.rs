//! Each author's uncommitted changes, as patches.

use anyhow::Result;
use maestro_core::{Author, Context, RepoFile, text};
use maestro_git::FileMode;
use maestro_lines::{is_binary, unified_hunks};

use crate::tracking::content::{Content, bytes_of};
use crate::tracking::file::TrackedFile;
use crate::tracking::records::find_records;
use crate::tracking::sync;

/// One author's changes to one committed file.
pub struct Patch {
    pub file: RepoFile,
    pub author: Author,
    /// A unified diff.
    pub text: String,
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
                let changed = texts.content_with_only(work, &|other| other == index);
                patches.push(Patch {
                    file: file.clone(),
                    author: claim.author.clone(),
                    text: git_style_diff(&file.path, texts.base.as_ref(), changed.as_ref()),
                });
            }
        }
    }
    Ok(patches)
}

fn git_style_diff(path: &str, old: Option<&Content>, new: Option<&Content>) -> String {
    let shown_path = text::plain(path);
    let mut diff = format!("diff --git a/{shown_path} b/{shown_path}\n");

    let mode_of = |content: &Content| FileMode::of(&content.blob);
    match (old.map(mode_of), new.map(mode_of)) {
        (None, Some(mode)) => diff += &format!("new file mode {mode}\n"),
        (Some(mode), None) => diff += &format!("deleted file mode {mode}\n"),
        (Some(old), Some(new)) if old != new => {
            diff += &format!("old mode {old}\nnew mode {new}\n");
        }
        _ => {}
    }

    let old_name = side_name("a", path, old);
    let new_name = side_name("b", path, new);
    let old = bytes_of(old);
    let new = bytes_of(new);
    if old == new {
        return diff;
    }
    if is_binary(old) || is_binary(new) {
        return diff + &format!("Binary files {old_name} and {new_name} differ\n");
    }
    diff + &format!(
        "--- {}\n+++ {}\n{}",
        quote_name(&old_name),
        quote_name(&new_name),
        unified_hunks(old, new)
    )
}

fn side_name(side: &str, path: &str, content: Option<&Content>) -> String {
    match content {
        Some(_) => format!("{side}/{path}"),
        None => "/dev/null".to_owned(),
    }
}

/// Quotes a name that would otherwise break the header, in the way that `git apply` reads.
fn quote_name(name: &str) -> String {
    if !name.contains(|c: char| c.is_ascii_control() || c == '"' || c == '\\') {
        return name.to_owned();
    }

    let mut quoted = String::from('"');
    for c in name.chars() {
        match c {
            '"' | '\\' | '\n' | '\r' | '\t' => quoted.extend(c.escape_default()),
            _ if c.is_ascii_control() => quoted += &format!("\\{:03o}", u32::from(c)),
            _ => quoted.push(c),
        }
    }
    quoted + "\""
}
