//! The repository's git hooks.

use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};

use anyhow::Result;
use maestro_core::{Checkout, CommitId, IoContext, fs};

use crate::command::Git;
use crate::identity::Identity;

/// Text in a hook's code, and the tool that it gives away.
const STASHING_TOOLS: [(&str, &str); 6] = [
    ("pre_commit", "pre-commit"),
    ("pre-commit run", "pre-commit"),
    ("prek", "prek"),
    ("lint-staged", "lint-staged"),
    ("lefthook", "lefthook"),
    ("git stash", "git stash"),
];

/// The folder in which git looks for hooks.
pub fn folder(checkout: &Checkout) -> Result<PathBuf> {
    folder_at(&checkout.root)
}

fn folder_at(root: &Path) -> Result<PathBuf> {
    // Git cannot name the folder itself if `core.hooksPath` is empty, as Gemini CLI sets it to turn
    // hooks off. Git then looks for them in `/`, and so do we.
    let hook = Git::new(root, ["rev-parse", "--git-path", "hooks/any"]).text()?;
    Ok(fs::resolve(&root.join(hook).with_file_name("")))
}

/// Keeps the events that have a hook: as a file, or in git's configuration.
pub fn existing<'a>(checkout: &Checkout, mut events: Vec<&'a str>) -> Result<Vec<&'a str>> {
    let folder = folder(checkout)?;
    let configured = Git::new(
        &checkout.root,
        ["config", "--get-regexp", r"^hook\..*\.event$"],
    )
    .none_on_exit_1()?
    .unwrap_or_default();

    events.retain(|event| {
        fs::is_executable(&folder.join(event))
            || configured.split_whitespace().any(|word| word == *event)
    });
    Ok(events)
}

/// Gives the repository at `root` those of the checkout's hook files that it lacks, and names them.
pub fn copy_missing(checkout: &Checkout, root: &Path) -> Result<Vec<String>> {
    let mut copies = Vec::new();
    copy_missing_files(&folder(checkout)?, &folder_at(root)?, &mut copies)?;
    Ok(copies
        .iter()
        .map(|copy| fs::name_from(root, copy))
        .collect())
}

fn copy_missing_files(from: &Path, to: &Path, copies: &mut Vec<PathBuf>) -> Result<()> {
    if !from.is_dir() {
        return Ok(());
    }

    for source in fs::list(from)? {
        let copy = to.join(fs::base_name(&source));
        if fs::is_present(&copy)
            || source
                .extension()
                .is_some_and(|extension| extension == "sample")
        {
            continue;
        }

        fs::create_parent(&copy)?;
        if source.is_symlink() {
            // A relative link keeps leading to the project's script, unless that is not committed.
            let target = std::fs::read_link(&source).at("read", &source)?;
            let target = if to.join(&target).exists() {
                target
            } else {
                fs::resolve(&source)
            };
            symlink(target, &copy).at("link", &copy)?;
        } else if source.is_dir() {
            copy_missing_files(&source, &copy, copies)?;
        } else {
            std::fs::copy(&source, &copy).at("copy", &source)?;
        }
        copies.push(copy);
    }
    Ok(())
}

/// Prepares to run an event's hooks at `root`, in the environment that `git commit` gives them.
pub fn as_in_commit(root: &Path, event: &str, author: &Identity) -> Git {
    let git = Git::with_optional_locks(root, ["hook", "run", "--ignore-missing", event, "--"]);
    author
        .set_as_author(git)
        .env("GIT_INDEX_FILE", ".git/index")
        .env("GIT_EDITOR", ":")
        .untimed()
}

/// Does what git does once a pull has moved HEAD away from `old_head`. Returns the hook's output.
pub fn after_pull(checkout: &Checkout, old_head: &CommitId) -> Result<String> {
    Git::new(
        &checkout.root,
        ["update-ref", "ORIG_HEAD", old_head.as_str()],
    )
    .run()?;
    let hook = ["hook", "run", "--ignore-missing", "post-merge", "--", "0"];
    let output = Git::with_optional_locks(&checkout.root, hook)
        .untimed()
        .output()?;
    Ok(String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned())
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
