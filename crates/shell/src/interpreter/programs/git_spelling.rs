//! Other ways to spell a git command: shortened options, aliases, and paths in a file.

use std::path::Path;

use super::{Args, Shell};

/// Git's everyday subcommands. No alias can hide one, so git need not be asked about them.
const BUILT_IN: &str = "add am apply archive bisect branch checkout checkout-index cherry-pick \
    clean clone commit init merge mv notes pull push read-tree rebase reset restore revert rm show \
    stage stash submodule switch update-index update-ref worktree";

/// The long options that decide what a subcommand can harm.
fn telling_options(subcommand: &str) -> &'static str {
    match subcommand {
        "add" | "stage" => "all update dry-run intent-to-add patch pathspec-from-file",
        "branch" => "delete force remotes",
        "checkout" => "force merge orphan ours patch pathspec-from-file theirs",
        "checkout-index" => "all force",
        "clean" => "dry-run exclude force interactive",
        "commit" => "all amend dry-run file include message no-verify patch pathspec-from-file",
        "merge" | "rebase" => "abort autostash continue no-autostash quit",
        "pull" => "autostash dry-run no-autostash rebase",
        "push" => "all delete dry-run force force-with-lease mirror tags",
        "read-tree" => "dry-run reset",
        "reset" => "hard keep merge mixed patch soft",
        "restore" => "patch pathspec-from-file source staged worktree",
        "rm" => "cached dry-run force pathspec-from-file",
        "stash" => "all include-untracked message patch pathspec-from-file",
        "switch" => "create discard-changes force force-create orphan",
        "worktree" => "force",
        _ => "",
    }
}

/// Spells out shortened options, such as `--har`. Git takes any start of a name that is unique.
pub(super) fn spell_out(subcommand: &str, words: &[String]) -> Vec<String> {
    let options_end = words
        .iter()
        .position(|word| word == "--")
        .unwrap_or(words.len());
    let mut words = words.to_vec();

    for word in &mut words[..options_end] {
        let Some(option) = word.strip_prefix("--") else {
            continue;
        };
        let (start, value) = option.split_at(option.find('=').unwrap_or(option.len()));
        let names: Vec<&str> = telling_options(subcommand)
            .split(' ')
            .filter(|name| name.starts_with(start))
            .collect();
        if let [name] = names[..]
            && !start.is_empty()
        {
            *word = format!("--{name}{value}");
        }
    }
    words
}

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
    if BUILT_IN.split(' ').any(|built_in| built_in == name) {
        return None;
    }

    let key = format!("alias.{name}");
    let given = settings
        .iter()
        .rev()
        .find_map(|setting| setting.strip_prefix(&key)?.strip_prefix('='));
    let alias = match given {
        Some(alias) => alias.to_owned(),
        None => shell
            .world
            .git_output(folder, &["config".to_owned(), "--get".to_owned(), key])?,
    };

    match alias.trim().strip_prefix('!') {
        Some(script) => Some(format!("cd \"$(git rev-parse --show-toplevel)\"; {script}")),
        None => Some(format!("git {}", alias.trim())),
    }
}
