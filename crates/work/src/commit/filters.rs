//! Git picks a file's filter, such as LFS, by the `.gitattributes` in the working tree. Those may
//! have lines that are not in the commit.

use std::collections::BTreeSet;
use std::path::Path;

use anyhow::{Result, ensure};
use maestro_core::{Context, FileRecord, text};
use maestro_git::{TreeId, search};

use super::plan::Plan;
use crate::changes::scratch_index;

/// Fails if uncommitted attributes have stored a file in a form that the tree cannot read.
pub(super) fn ensure_filters_are_committed(cx: &Context, plan: &Plan, tree: &TreeId) -> Result<()> {
    let mut paths = Vec::new();
    let mut folders = BTreeSet::new();
    for (path, _) in plan.entries.iter().filter(|(_, entry)| entry.is_some()) {
        paths.push(path.as_str());
        folders.extend(Path::new(path).ancestors().skip(1));
    }

    let mut changed_files = Vec::new();
    for folder in folders {
        let file = cx
            .checkout
            .file(&folder.join(".gitattributes").to_string_lossy());
        let record: FileRecord = cx.store.load(file.key())?.unwrap_or_default();
        if !record.work.claims.is_empty() {
            changed_files.push(file.path);
        }
    }
    if changed_files.is_empty() {
        return Ok(());
    }

    let affected = search::files_with_other_filter(&cx.checkout, tree, &paths, &scratch_index(cx))?;
    let attributes = text::list(changed_files, 4);
    ensure!(
        affected.is_empty(),
        "nothing was committed, because lines of {attributes} that are not in the commit change the \
         filter by which git stores {}. Name both files, with `--with AUTHOR` if `maestro blame` \
         shows the lines as another's. If they are on a branch, wait for that to be merged.",
        text::list(affected, 12)
    );
    Ok(())
}
