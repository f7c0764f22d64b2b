//! What git does inside submodules.

use std::path::{Path, PathBuf};

use super::git_operations::discard_all;
use super::{Args, Shell, Stream};
use crate::effect::{Effect, GitOp};

/// `git submodule`. `words` are those after that.
pub(super) fn submodule(shell: &mut Shell, folder: &Path, args: &Args, words: &[String]) {
    let paths = args.operands_from(1);
    match args.operands.first().map(String::as_str) {
        Some("foreach") => {
            let start = words.iter().position(|word| word == "foreach");
            let script = Args::parse_leading(&words[start.map_or(0, |index| index + 1)..], "");
            run_in_each(shell, folder, &script.operands.join(" "));
        }
        Some("update") if args.has("f force") => {
            for root in named_submodules(shell, folder, paths) {
                shell.add_effect(Effect::Git(root, discard_all("HEAD")));
            }
        }
        Some("deinit") if args.has("f force") && (args.has("all") || !paths.is_empty()) => {
            for root in named_submodules(shell, folder, paths) {
                shell.add_effect(Effect::Remove(root));
            }
        }
        _ => {}
    }
}

/// Adds what an operation on the project around them does to its submodules.
pub(super) fn follow_into_submodules(
    shell: &mut Shell,
    folder: &Path,
    args: &Args,
    settings: &[String],
    operation: &GitOp,
) {
    match operation {
        GitOp::Remove { paths, force: true } => {
            for root in named_submodules(shell, folder, paths) {
                shell.add_effect(Effect::Remove(root));
            }
        }
        GitOp::Discard { paths, .. } => {
            let submodules = named_submodules(shell, folder, paths);
            if !submodules.is_empty() && recurses(shell, folder, args, settings) {
                for root in submodules {
                    shell.add_effect(Effect::Git(root, discard_all("HEAD")));
                }
            }
        }
        _ => {}
    }
}

fn recurses(shell: &Shell, folder: &Path, args: &Args, settings: &[String]) -> bool {
    if args.has("recurse-submodules no-recurse-submodules") {
        return args.has("recurse-submodules");
    }
    if let Some(value) = settings
        .iter()
        .find_map(|setting| setting.strip_prefix("submodule.recurse="))
    {
        return value != "false";
    }
    shell
        .ask_git(folder, &["config", "--bool", "submodule.recurse"])
        .is_some_and(|value| value == "true")
}

/// Lists the submodules at or under some paths. No paths means all of them.
fn named_submodules(shell: &Shell, folder: &Path, paths: &[String]) -> Vec<PathBuf> {
    let mut roots = shell.world.submodules(folder);
    if !paths.is_empty() {
        roots.retain(|root| {
            paths.iter().any(|path| {
                path == ":/" || root.starts_with(shell.world.resolve(&folder.join(path)))
            })
        });
    }
    roots
}

fn run_in_each(shell: &mut Shell, folder: &Path, script: &str) {
    for root in shell.world.submodules(folder) {
        shell.in_subshell(|shell| {
            shell.scope.cwd = Some(root);
            shell.scope.has_unseen_variables = true;
            shell.run_script(script, &Stream::Unknown)
        });
    }
}
