//! The author of each uncommitted line of a file.

use anyhow::Result;
use maestro_core::{Author, Context, RepoFile};
use maestro_lines::is_binary;

use crate::tracking::file::TrackedFile;
use crate::tracking::head::start_from_head;
use crate::tracking::sync;
use crate::tracking::texts::text_of_line;

pub struct BlamedLine {
    /// Counted from 1. A removed line has the number of the line now in its place.
    pub line: usize,
    pub removed: bool,
    pub author: Author,
    pub text: String,
}

/// Returns the file's added and removed lines, each with its author.
pub fn blame(cx: &Context, file: &RepoFile) -> Result<Vec<BlamedLine>> {
    let cx = cx.to_dry()?;
    let mut tracked = TrackedFile::open(&cx, file.clone())?;
    start_from_head(&mut tracked)?;
    sync(&mut tracked)?;
    let Some(texts) = tracked.load_texts_or_reset()? else {
        return Ok(Vec::new());
    };

    let base = texts.base_lines();
    let now = texts.now_lines();
    let mut blamed = Vec::new();
    for line in texts.weave.numbered() {
        let Some(claim) = line.kind.claim() else {
            continue;
        };
        let bytes = text_of_line(&line, &base, &now);
        let text = if is_binary(bytes) {
            "(binary)".into()
        } else {
            String::from_utf8_lossy(bytes)
        };
        blamed.push(BlamedLine {
            line: line.now + 1,
            removed: line.kind.is_removed(),
            author: tracked.record.work.claims[claim].author.clone(),
            text: text.trim_end_matches(['\r', '\n']).to_owned(),
        });
    }
    Ok(blamed)
}
