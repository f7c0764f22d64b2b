//! Brings what a git hook has fixed in the view to the working tree.

use std::path::Path;

use anyhow::{Result, bail, ensure};
use maestro_core::{Agent, Context, text};
use maestro_git::{FileMode, Git, TreeId, trees};
use maestro_lines::{Neighbours, merge, merge_words};

use crate::tracking::committed::read_optional_entry;
use crate::tracking::content::Content;
use crate::tracking::file::TrackedFile;
use crate::tracking::rewrite::rewrite;

/// Makes the changes that a hook made in the view of `tree` in the checkout too.
pub(super) fn copy_fixes_back(
    cx: &Context,
    agent: &Agent,
    view: &Path,
    tree: &TreeId,
    output: &mut String,
) -> Result<()> {
    let author = agent.as_author();
    let diff = Git::new(
        view,
        [
            "diff",
            "--name-only",
            "--no-renames",
            "--ignore-submodules",
            "-z",
        ],
    );
    for path in diff.args([tree.as_str()]).fields()? {
        let file = cx.checkout.file(&path);
        let fixed = Content::read(&view.join(maestro_core::names::to_os(&path)), u64::MAX)?;
        let entry = trees::entry_in_tree(&file, tree)?;
        let unfixed = read_optional_entry(&file, entry.as_ref(), fixed.as_ref())?;

        let plan = |tracked: &mut TrackedFile| {
            let content = merge_fix(unfixed.as_ref(), fixed.as_ref(), tracked.content.as_ref())?;
            Ok((content, ()))
        };
        let line = match rewrite(cx, &file, &author, plan, |_, ()| {}) {
            Ok(()) => format!("The hook's fix to {path} is in the working tree.\n"),
            Err(error) => {
                format!("The hook's fix to {path} is not in the working tree: {error:#}.\n")
            }
        };
        output.push_str(&line);
    }
    Ok(())
}

/// Returns the `current` file with the change from `unfixed` to `fixed` in it.
fn merge_fix(
    unfixed: Option<&Content>,
    fixed: Option<&Content>,
    current: Option<&Content>,
) -> Result<Option<Content>> {
    let (Some(unfixed), Some(fixed), Some(current)) = (unfixed, fixed, current) else {
        ensure!(
            unfixed.map(|content| &content.bytes) == current.map(|content| &content.bytes),
            "it holds other changes"
        );
        return Ok(fixed.cloned());
    };

    let hook_changed_mode = FileMode::of(&fixed.blob) != FileMode::of(&unfixed.blob);
    let mode = if hook_changed_mode {
        fixed.blob.mode
    } else {
        current.blob.mode
    };
    match merge(
        &unfixed.bytes,
        &current.bytes,
        &fixed.bytes,
        Neighbours::Merge,
    ) {
        Ok(bytes) => Ok(Some(Content::new(bytes, mode))),
        Err(conflict) => match merge_words(&unfixed.bytes, &current.bytes, &fixed.bytes) {
            Some(bytes) => Ok(Some(Content::new(bytes, mode))),
            None => bail!(
                "lines {} hold other changes; run the same tool on the file there",
                text::ranges(&conflict.our_lines)
            ),
        },
    }
}
