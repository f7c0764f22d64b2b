//! Patches for binary files.

use anyhow::{Context as _, Result};
use maestro_core::{Checkout, IoContext};

use crate::command::Git;

/// Returns what follows the header in git's patch between two contents. `None` is "no such file".
pub fn binary_patch(checkout: &Checkout, old: Option<&[u8]>, new: Option<&[u8]>) -> Result<String> {
    let folder = tempfile::tempdir()?;
    let mut diff = Git::new(
        &checkout.root,
        [
            "diff",
            "--no-index",
            "--binary",
            "--no-color",
            "--no-ext-diff",
            "--no-textconv",
        ],
    );
    for (name, content) in [("old", old), ("new", new)] {
        let Some(content) = content else {
            diff = diff.args(["/dev/null"]);
            continue;
        };
        let path = folder.path().join(name);
        std::fs::write(&path, content).at("write", &path)?;
        diff = diff.args([path]);
    }

    // Its exit code is 1 both for a difference and for a failure.
    let patch = String::from_utf8(diff.output()?.stdout)?;
    let (_, after_header) = patch
        .split_once("\nindex ")
        .context("git made no binary patch")?;
    let (objects, data) = after_header
        .split_once('\n')
        .context("git made no binary patch")?;

    // The mode there is that of the temporary files.
    let objects = objects.split(' ').next().unwrap_or_default();
    Ok(format!("index {objects}\n{data}"))
}
