//! `patch` and `git apply`.

use std::path::Path;

use super::git_options::read_options;
use super::{Args, CommandResult, Shell, Stream};
use crate::effect::{Effect, GitOp, WriteKind};
use crate::interpreter::files::Folders;
use crate::unified_diff::{FileDiff, parse_diff};
use crate::unknown::is_known;

pub(super) fn patch(shell: &mut Shell, argv: &[String], input: &Stream) -> CommandResult {
    let args = Args::parse(&argv[1..], "p strip i input d directory o output F fuzz");
    shell.mark_opaque();

    if args.has("dry-run o output") {
        return CommandResult::unknown();
    }

    shell.in_subshell(|shell| {
        if let Some(folder) = args.value("d directory") {
            shell.scope.cwd = shell.resolve_target(&folder);
        }
        let diff = match args.value("i input").or(args.operands.get(1).cloned()) {
            Some(name) => shell.content_of(&name),
            None => input.clone(),
        };
        apply_diff(shell, &diff, &args, None);
        CommandResult::unknown()
    })
}

/// `words` are those after `git apply`.
pub(super) fn git_apply(
    shell: &mut Shell,
    folder: &Path,
    words: &[String],
    input: &Stream,
) -> CommandResult {
    let args = read_options("apply", words);
    let only_looks = args.has("check stat numstat summary") && !args.has("apply");
    if only_looks {
        return CommandResult::unknown();
    }
    if args.has("cached") {
        if let Stream::Diff(folder, paths) = input
            && !args.has("R reverse")
        {
            let add = GitOp::Add {
                paths: paths.clone(),
                untracked: false,
            };
            shell.add_effect(Effect::Git(folder.clone(), add));
        }
        return CommandResult::unknown();
    }
    shell.mark_opaque();
    if args.has("directory include exclude") {
        return CommandResult::unknown();
    }

    if args.operands.is_empty() {
        apply_diff(shell, input, &args, Some(folder));
    }
    for name in &args.operands {
        let diff = if name == "-" {
            input.clone()
        } else {
            shell.content_of(name)
        };
        apply_diff(shell, &diff, &args, Some(folder));
    }
    CommandResult::unknown()
}

/// `git_folder` is where git runs, if it is git that applies the diff.
fn apply_diff(shell: &mut Shell, diff: &Stream, args: &Args, git_folder: Option<&Path>) {
    let is_reversed = args.has("R reverse");

    // Reversing `git diff` discards the changes that it shows.
    if let Stream::Diff(folder, paths) = diff {
        if is_reversed {
            let discard = GitOp::Discard {
                paths: paths.clone(),
                source: None,
            };
            shell.add_effect(Effect::Git(folder.clone(), discard));
        }
        return;
    }

    let text = shell.evaluate(diff);
    if !is_known(&text) {
        return;
    }
    let stripped_folders = match args.value("p strip") {
        Some(number) => number.parse().unwrap_or(1),
        None if git_folder.is_some() => 1,
        None => usize::MAX,
    };

    // The names in git's own diffs start at the root.
    let mut prefix = String::new();
    if let Some(folder) = git_folder
        && text.contains("diff --git ")
        && let Some(root) = shell.ask_git(folder, &["rev-parse", "--show-toplevel"])
    {
        prefix = root + "/";
    }

    for mut file in parse_diff(&text, stripped_folders) {
        if is_reversed {
            file.reverse();
        }
        // `patch FILE` changes that file, whatever the diff calls it.
        if git_folder.is_none()
            && let Some(name) = args.operands.first()
        {
            file.new_name = Some(name.clone());
        } else if git_folder.is_some()
            && file.new_name != file.old_name
            && file.new_name.is_some()
            && let Some(old_name) = &file.old_name
        {
            shell.remove(&format!("{prefix}{old_name}"), Folders::Keep);
        }
        apply_to_file(shell, &file, &prefix);
    }
}

fn apply_to_file(shell: &mut Shell, diff: &FileDiff, prefix: &str) {
    let Some(name) = diff.new_name.as_ref().or(diff.old_name.as_ref()) else {
        return;
    };
    let name = format!("{prefix}{name}");

    let mut old_text = String::new();
    if diff.old_name.is_some() {
        let content = shell.content_of(&name);
        old_text = shell.evaluate(&content);
    }

    match diff.apply(&old_text) {
        Some(_) if diff.new_name.is_none() => shell.remove(&name, Folders::Keep),
        Some(text) if is_known(&text) && diff.old_name.is_some() => {
            shell.write(&name, WriteKind::Content(text));
        }
        // It may fail, or fit in some looser way.
        _ => shell.write(&name, WriteKind::Scripted),
    }
}
