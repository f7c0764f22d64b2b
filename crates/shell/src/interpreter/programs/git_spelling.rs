//! Other ways to spell a git command: aliases, and paths in a file.

use std::path::Path;

use super::{Args, Shell};

/// Git's everyday subcommands. No alias can hide one, so git need not be asked about them.
const BUILT_IN: &str = "add am apply archive bisect branch checkout checkout-index cherry-pick \
    clean clone commit init merge mv notes pull push read-tree rebase reset restore revert rm show \
    stage stash submodule switch update-index update-ref worktree";

/// Adds the paths of `--pathspec-from-file` to the words, if that file can be read.
pub(super) fn add_listed_paths(shell: &Shell, words: &mut Vec<String>) {
    let args = Args::parse(words, "pathspec-from-file");
    let Some(list) = args
        .value("pathspec-from-file")
        .and_then(|name| shell.resolve_target(&name))
        .and_then(|path| shell.world.read(&path))
    else {
        return;
    };

    if args.operands_before_dashes.is_none() {
        words.push("--".to_owned());
    }
    if args.has("pathspec-file-nul") {
        words.extend(list.split_terminator('\0').map(str::to_owned));
    } else {
        words.extend(list.lines().map(str::to_owned));
    }
}

/// Returns the shell script that an alias stands for, without its arguments.
///
/// `settings` are the values of git's own `-c`.
pub(super) fn expand_alias(
    shell: &Shell,
    folder: &Path,
    name: &str,
    settings: &[String],
) -> Option<String> {
    if super::is_listed(name, BUILT_IN) {
        return None;
    }

    let key = format!("alias.{name}");
    let given = settings
        .iter()
        .rev()
        .find_map(|setting| setting.strip_prefix(&key)?.strip_prefix('='));
    let alias = match given {
        Some(alias) => alias.to_owned(),
        None => shell.ask_git(folder, &["config", "--get", &key])?,
    };

    match alias.trim().strip_prefix('!') {
        Some(script) => Some(format!("cd \"$(git rev-parse --show-toplevel)\"; {script}")),
        None => Some(format!("git {}", alias.trim())),
    }
}
