//! The repository's git hooks.

use std::path::PathBuf;

use anyhow::Result;
use maestro_core::{Checkout, fs};

use crate::command::Git;

/// Text in a hook's code, and the tool that it gives away.
const STASHING_TOOLS: [(&str, &str); 5] = [
    ("pre_commit", "pre-commit"),
    ("pre-commit run", "pre-commit"),
    ("prek", "prek"),
    ("lint-staged", "lint-staged"),
    ("git stash", "git stash"),
];

/// The folder in which git looks for hooks.
pub fn folder(checkout: &Checkout) -> Result<PathBuf> {
    let folder = Git::new(&checkout.root, ["rev-parse", "--path-format=absolute"])
        .args(["--git-path", "hooks"])
        .text()?;
    Ok(PathBuf::from(folder))
}

/// Names the tool in the pre-commit hook that stashes unstaged changes while it runs, if any.
pub fn stashing_tool(checkout: &Checkout) -> Result<Option<&'static str>> {
    let hook = folder(checkout)?.join("pre-commit");
    if !fs::is_executable(&hook) {
        return Ok(None);
    }

    // Husky's hook only calls the project's own script.
    let mut script = String::new();
    for path in [hook, checkout.root.join(".husky/pre-commit")] {
        script += &String::from_utf8_lossy(&fs::read_optional(&path)?.unwrap_or_default());
    }
    let code: Vec<&str> = script
        .lines()
        .filter(|line| !line.trim_start().starts_with('#'))
        .collect();

    for (sign, tool) in STASHING_TOOLS {
        if code.iter().any(|line| line.contains(sign)) {
            return Ok(Some(tool));
        }
    }
    Ok(None)
}
