//! Uncommitted lines by author.

use anyhow::Result;
use maestro_core::{Author, Context, RepoFile};

use crate::diff::{is_binary, lines};
use crate::protection::holdings::records;
use crate::tracking::content::{Content, bytes, git_mode};
use crate::tracking::tracked::Tracked;
use crate::weave::{owner, remover};

pub struct Blamed {
    /// From 1; for a removed line, that of the line now in its place.
    pub line: usize,
    pub removed: bool,
    pub author: Author,
    pub text: String,
}

pub fn blame(cx: &Context, file: &RepoFile) -> Result<Vec<Blamed>> {
    Tracked::update(cx, file, |tracked| {
        if !tracked.is_known() {
            tracked.start_from_head()?;
            tracked.catch_up()?;
            tracked.settle()?;
        } else {
            tracked.refresh()?;
        }
        let Some(texts) = tracked.texts()? else {
            return Ok(Vec::new());
        };
        let (base, now) = (
            lines(bytes(texts.base.as_ref())),
            lines(bytes(texts.now.as_ref())),
        );
        let blamed = texts.weave.placed().filter_map(|placed| {
            let author = tracked.record.work.claims[owner(placed.line)?]
                .author
                .clone();
            let removed = remover(placed.line).is_some();
            let text = if removed {
                base[placed.base]
            } else {
                now[placed.now]
            };
            let text = if is_binary(text) {
                "(binary)".into()
            } else {
                String::from_utf8_lossy(text)
            };
            Some(Blamed {
                line: placed.now + 1,
                removed,
                author,
                text: text.trim_end_matches(['\r', '\n']).to_owned(),
            })
        });
        Ok(blamed.collect())
    })
}

/// One author's changes to one committed file.
pub struct Patch {
    pub file: RepoFile,
    pub author: Author,
    /// A unified diff.
    pub text: String,
}

/// The patches of the files and authors that `wanted` picks, in all checkouts.
pub fn patches(cx: &Context, wanted: impl Fn(&RepoFile, &Author) -> bool) -> Result<Vec<Patch>> {
    let mut found = Vec::new();
    for (file, record) in records(cx, |record| !record.work.claims.is_empty())? {
        if file.is_run_output()
            || !record
                .work
                .claims
                .iter()
                .any(|claim| wanted(&file, &claim.author))
        {
            continue;
        }
        found.extend(Tracked::update(cx, &file, |tracked| {
            tracked.refresh()?;
            let Some(texts) = tracked.texts()? else {
                return Ok(Vec::new());
            };
            let work = &tracked.record.work;
            let claims = work
                .claims
                .iter()
                .enumerate()
                .filter(|(_, claim)| wanted(&file, &claim.author));
            let patches = claims.map(|(index, claim)| Patch {
                text: unified(
                    &file.path,
                    texts.base.as_ref(),
                    texts.share(work, &|other| other == index).as_ref(),
                ),
                file: file.clone(),
                author: claim.author.clone(),
            });
            Ok(patches.collect())
        })?);
    }
    Ok(found)
}

fn unified(path: &str, old: Option<&Content>, new: Option<&Content>) -> String {
    let name = |side: &str, content: Option<&Content>| {
        content.map_or("/dev/null".to_owned(), |_| format!("{side}/{path}"))
    };
    let (from, to) = (name("a", old), name("b", new));
    let modes = match [old, new].map(|content| git_mode(content.map(|content| &content.blob))) {
        [None, Some(mode)] => format!("new file mode {mode}\n"),
        [Some(mode), None] => format!("deleted file mode {mode}\n"),
        [Some(old), Some(new)] if old != new => format!("old mode {old}\nnew mode {new}\n"),
        _ => String::new(),
    };
    let body = if bytes(old) == bytes(new) {
        String::new()
    } else if is_binary(bytes(old)) || is_binary(bytes(new)) {
        format!("Binary files {from} and {to} differ\n")
    } else {
        let [old, new] = [old, new].map(|content| String::from_utf8_lossy(bytes(content)));
        diffy::DiffOptions::new()
            .set_original_filename(from)
            .set_modified_filename(to)
            .create_patch(&old, &new)
            .to_string()
    };
    format!(
        "diff --git a/{} b/{0}\n{modes}{body}",
        maestro_core::text::plain(path)
    )
}
