//! An edit that an agent in another checkout has already made.

use anyhow::Result;
use maestro_core::{Agent, Context, text};
use maestro_lines::{Neighbours, diff, merge, split_lines};

use super::{Collision, Edit, find_other_author};
use crate::tracking::content::Content;

/// Unrelated changes often need the same one of these lines.
const IMPORTS: [&str; 7] = [
    "import ", "from ", "use ", "#include", "require", "using ", "mod ",
];

pub(super) fn check(cx: &Context, me: &Agent, edit: &Edit) -> Result<Option<Collision>> {
    let Some(before) = edit.before else {
        return Ok(None);
    };

    for checkout in edit.file.checkout.siblings() {
        let theirs = checkout.file(&edit.file.path);
        let Some(author) = find_other_author(cx, me, &theirs)? else {
            continue;
        };
        let Some(content) = Content::read(&theirs.absolute(), cx.config.settings.skip_over_bytes)?
        else {
            continue;
        };

        let has_edit = merge(before, edit.after, &content.bytes, Neighbours::Merge)
            .is_ok_and(|merged| merged == content.bytes);
        if has_edit && is_substantial(before, edit.after) {
            return Ok(Some(Collision {
                topic: format!("same fix {} {}", author.id, edit.file.path),
                text: format!(
                    "{} has made the same change to {} in the checkout {}. You may be doing one \
                     job twice: ask with `maestro send {} \"...\"`.",
                    author.label(),
                    text::plain(&edit.file.path),
                    text::path(&checkout.root),
                    author.name
                ),
            }));
        }
    }
    Ok(None)
}

/// Whether a change is more than imports, brackets and blanks.
fn is_substantial(before: &[u8], after: &[u8]) -> bool {
    let old = split_lines(before);
    let new = split_lines(after);
    let says_something = |line: &&[u8]| {
        let line = line.trim_ascii_start();
        line.iter().any(u8::is_ascii_alphanumeric)
            && !IMPORTS
                .iter()
                .any(|start| line.starts_with(start.as_bytes()))
    };

    diff(&old, &new).into_iter().any(|hunk| {
        old[hunk.old]
            .iter()
            .chain(&new[hunk.new])
            .any(says_something)
    })
}
