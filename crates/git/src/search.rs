//! Finding files by their content or by patterns.

use std::path::Path;

use anyhow::Result;
use maestro_core::{Checkout, RepoFile, names};

use crate::command::Git;
use crate::config;
use crate::trees::TreeId;

/// Lists the files among `pathspecs` that have a word. Ignored ones are left out.
pub fn files_with_word(
    checkout: &Checkout,
    word: &str,
    pathspecs: &[String],
) -> Result<Vec<String>> {
    let listing = Git::new(
        &checkout.root,
        [
            "grep",
            "-zlwFI",
            "--untracked",
            "--no-recurse-submodules",
            "-e",
            word,
        ],
    )
    .pathspecs(pathspecs)
    .none_on_exit_1()?;
    Ok(listing
        .unwrap_or_default()
        .split_terminator('\0')
        .map(str::to_owned)
        .collect())
}

/// Lists the ignored files that a file of patterns, in the syntax of `.gitignore`, also matches.
pub fn ignored_files_matching(checkout: &Checkout, patterns: &Path) -> Result<Vec<String>> {
    let matching = Git::new(&checkout.root, ["ls-files", "-zoi", "--exclude-from"])
        .args([patterns])
        .bytes()?;
    let ignored = Git::new(&checkout.root, ["check-ignore", "-z", "--stdin"])
        .input(matching)
        .output()?;
    // Exit code 1 says that none is ignored.
    anyhow::ensure!(
        matches!(ignored.code(), Some(0 | 1)),
        "`git check-ignore` failed: {}",
        String::from_utf8_lossy(&ignored.stderr).trim()
    );
    Ok(names::from_bytes(&ignored.stdout)
        .split_terminator('\0')
        .map(str::to_owned)
        .collect())
}

/// Lists those of the files that have another filter in the working tree than in `tree`.
///
/// `scratch_index` is a file that no other process uses meanwhile.
pub fn files_with_other_filter(
    checkout: &Checkout,
    tree: &TreeId,
    paths: &[&str],
    scratch_index: &Path,
) -> Result<Vec<String>> {
    let in_scratch = |git: Git| git.env("GIT_INDEX_FILE", scratch_index);
    let check = || {
        let input = names::to_os(&(paths.join("\0") + "\0")).into_encoded_bytes();
        Git::new(&checkout.root, ["check-attr", "-z", "--stdin", "filter"]).input(input)
    };

    in_scratch(Git::new(
        &checkout.root,
        ["read-tree", "--no-recurse-submodules", tree.as_str()],
    ))
    .run()?;
    let in_tree = in_scratch(check().args(["--cached"])).fields()?;
    maestro_core::fs::remove_optional(scratch_index)?;
    let on_disk = check().fields()?;

    // Each answer is a path, the attribute and its value.
    let mut differing = Vec::new();
    for (left, right) in in_tree.chunks(3).zip(on_disk.chunks(3)) {
        if left != right {
            differing.push(left[0].clone());
        }
    }
    Ok(differing)
}

/// Whether git merges a file by a driver, which may join what a plain merge cannot.
pub fn has_merge_driver(file: &RepoFile) -> Result<bool> {
    let answer = Git::new(
        &file.checkout.root,
        ["check-attr", "-z", "merge", "--", &file.path],
    )
    .fields()?;
    match answer.last() {
        Some(driver) if driver == "union" => Ok(true),
        Some(driver) if driver != "unspecified" => {
            Ok(config::text(&file.checkout, &format!("merge.{driver}.driver"))?.is_some())
        }
        _ => Ok(false),
    }
}
