//! Git picks a file's filter, such as LFS, by the `.gitattributes` in the working tree. Those may
//! have lines that are not in the commit.

use std::collections::BTreeSet;
use std::path::Path;

use anyhow::{Result, ensure};
use maestro_core::{Agent, Context, FileRecord, text};
use maestro_git::{TreeId, search};

use super::plan::Plan;
use crate::changes::scratch_index;

/// Fails if another's uncommitted attributes have stored a file in a form that the tree cannot read.
pub(super) fn ensure_own_filters(
    cx: &Context,
    me: &Agent,
    plan: &Plan,
    tree: &TreeId,
) -> Result<()> {
    let mut paths = Vec::new();
    let mut folders = BTreeSet::new();
    for (path, _) in plan.entries.iter().filter(|(_, entry)| entry.is_some()) {
        paths.push(path.as_str());
        folders.extend(Path::new(path).ancestors().skip(1));
    }

    let mut foreign_files = Vec::new();
    for folder in folders {
        let file = cx
            .checkout
            .file(&folder.join(".gitattributes").to_string_lossy());
        let record: FileRecord = cx.store.load(file.key())?.unwrap_or_default();
        if record
            .work
            .claims
            .iter()
            .any(|claim| !me.may_be(&claim.author))
        {
            foreign_files.push(file.path);
        }
    }
    if foreign_files.is_empty() {
        return Ok(());
    }

    let affected = search::filtered_otherwise(&cx.checkout, tree, &paths, &scratch_index(cx))?;
    let attributes = text::list(foreign_files, 4);
    ensure!(
        affected.is_empty(),
        "nothing was committed, because another's lines in {attributes} change the filter by which \
         git stores {}. To commit those lines too, add `--with AUTHOR` and name both files; \
         `maestro blame` says whose they are. To commit the rest, name those files.",
        text::list(affected, 12)
    );
    Ok(())
}
