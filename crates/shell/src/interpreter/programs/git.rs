//! `git`, and the programs that act on a repository for it.

use std::path::PathBuf;

use super::git_operations::{operations, options_with_value, or_whole_checkout};
use super::git_spelling::{add_listed_paths, expand_alias, spell_out};
use super::{Args, CommandResult, Shell, Stream, copying};
use crate::effect::{Effect, GitOp, Step};
use crate::unknown::is_known;

/// Subcommands that change neither the checkout's files nor its branches.
const READ_ONLY: [&str; 28] = [
    "blame",
    "cat-file",
    "check-ignore",
    "config",
    "describe",
    "diff",
    "diff-tree",
    "fetch",
    "for-each-ref",
    "grep",
    "help",
    "log",
    "ls-files",
    "ls-remote",
    "ls-tree",
    "merge-base",
    "name-rev",
    "reflog",
    "remote",
    "rev-list",
    "rev-parse",
    "shortlog",
    "show",
    "show-ref",
    "status",
    "symbolic-ref",
    "tag",
    "version",
];

const GLOBAL_OPTIONS_WITH_VALUE: &str = "C c git-dir work-tree namespace";

/// A step that runs git, taken apart.
pub struct GitCall {
    /// Where it runs, after any `-C`.
    pub folder: PathBuf,
    pub subcommand: String,
    pub args: Args,
    /// `args` do not say all that was typed: git itself has options such as `-c`, or an option was
    /// shortened.
    pub has_settings: bool,
}

impl GitCall {
    /// Returns `None` for any other step, and if the folder is not known.
    pub fn of(step: &Step) -> Option<Self> {
        let (program, words) = step.words.split_first()?;
        if program != "git" {
            return None;
        }
        let global = Args::parse_leading(words, GLOBAL_OPTIONS_WITH_VALUE);
        let (subcommand, words) = global.operands.split_first()?;

        let mut folder = step.folder.clone()?;
        for next in global.values("C") {
            folder = folder.join(next).components().collect();
        }
        if !is_known(&folder.to_string_lossy()) || global.has("git-dir work-tree") {
            return None;
        }

        let spelled_out = spell_out(subcommand, words);
        Some(Self {
            folder,
            args: Args::parse(&spelled_out, options_with_value(subcommand)),
            subcommand: subcommand.clone(),
            has_settings: !global.has_only("C P no-pager") || spelled_out != words,
        })
    }
}

pub(super) fn git(shell: &mut Shell, argv: &[String], input: &Stream) -> CommandResult {
    let global = Args::parse_leading(&argv[1..], GLOBAL_OPTIONS_WITH_VALUE);
    let Some(subcommand) = global.operands.first() else {
        return CommandResult::unknown();
    };

    // `-C` changes the folder for this command only.
    shell.in_subshell(|shell| {
        for folder in global.values("C work-tree") {
            shell.scope.cwd = shell.resolve_target(&folder);
        }

        // A view has the checkout's remotes.
        if subcommand == "push" && shell.scope.cwd.is_none() {
            shell.scope.cwd = shell.scope.viewed_folder.clone();
        }

        // With only `--git-dir`, the working tree is the current folder.
        let is_checkout_known = global.has("work-tree")
            || global
                .value("git-dir")
                .is_none_or(|folder| shell.resolve_target(&folder) == shell.resolve_target(".git"));
        match shell.scope.cwd.clone() {
            Some(folder) if is_checkout_known && is_known(subcommand) => {
                run_subcommand(shell, folder, &global, input)
            }
            _ => {
                shell.note_unknown_write();
                CommandResult::unknown()
            }
        }
    })
}

/// `global` has git's own options. Its operands are the subcommand and the words after that.
fn run_subcommand(
    shell: &mut Shell,
    folder: PathBuf,
    global: &Args,
    input: &Stream,
) -> CommandResult {
    let subcommand = global.operands[0].as_str();
    let mut words = spell_out(subcommand, global.operands_from(1));
    add_listed_paths(shell, &mut words);
    let words = words.as_slice();
    let args = Args::parse(words, "");

    if is_listing(subcommand, words) {
        return CommandResult::printing(Stream::Git(folder, global.operands.clone()));
    }
    // We never ask for a diff, but what it covers matters to a program that applies it in reverse.
    if subcommand == "diff" {
        let mut paths = args.operands;
        paths.retain(|path| shell.kind_of(path).is_some());
        return CommandResult::printing(Stream::Diff(folder, or_whole_checkout(paths)));
    }
    if subcommand == "apply" && !args.has("cached check stat") {
        return patch(shell, &global.operands, input);
    }
    if READ_ONLY.contains(&subcommand) || Args::parse(words, "m").has("help dry-run") {
        return CommandResult::unknown();
    }
    if subcommand == "mv" && !args.has("n") {
        return copying::copy(shell, &global.operands, input);
    }

    let settings = global.values("c");
    if let Some(script) = expand_alias(shell, &folder, subcommand, &settings) {
        shell.scope.arguments = words
            .iter()
            .map(|word| Stream::text(word.as_str()))
            .collect();
        return shell.run_script(&format!("{script} \"$@\""), input);
    }

    if !matches!(subcommand, "add" | "branch" | "push" | "mv") {
        shell.mark_opaque();
    }
    let mut operations = operations(shell, subcommand, words);
    if uses_another_index(shell) {
        operations.retain(|operation| !matches!(operation, GitOp::Add { .. }));
    }

    // A message may be anything, but an operand that is unknown could be any file or branch.
    let takes_message = matches!(subcommand, "commit" | "stash");
    if !takes_message && !operations.is_empty() && !words.iter().all(|word| is_known(word)) {
        shell.note_unknown_write();
    }

    let forces_autostash = settings
        .iter()
        .any(|setting| setting.to_lowercase().ends_with(".autostash=true"));
    for mut operation in operations {
        if forces_autostash && let GitOp::Autostash { setting } = &mut operation {
            *setting = None;
        }
        shell.add_effect(Effect::Git(folder.clone(), operation));
    }
    CommandResult::unknown()
}

fn uses_another_index(shell: &mut Shell) -> bool {
    let Some(file) = shell.lookup("GIT_INDEX_FILE") else {
        return false;
    };
    !shell.evaluate_cheaply(&Stream::join(file)).is_empty()
}

/// Whether the command only prints names, so that it is safe for us to run in order to learn them.
fn is_listing(subcommand: &str, words: &[String]) -> bool {
    let args = Args::parse(words, "format sort");
    let safe_options = match subcommand {
        "diff" if args.has("name-only") => {
            "name-only z cached staged diff-filter relative no-renames"
        }
        "ls-files" => {
            "c d m o i z cached deleted modified others ignored exclude-standard directory"
        }
        "status" if args.has("s short porcelain") => "s short porcelain",
        "for-each-ref" => "format sort merged no-merged",
        "rev-parse" => "show-toplevel abbrev-ref short verify git-dir",
        "branch" if args.operands.is_empty() || args.has("list merged no-merged") => {
            "a r all list merged no-merged format show-current sort"
        }
        _ => return false,
    };
    args.has_only(safe_options) && words.iter().all(|word| is_known(word))
}

/// `patch` and `git apply`. Reversing `git diff` discards the changes that it shows.
pub(super) fn patch(shell: &mut Shell, argv: &[String], input: &Stream) -> CommandResult {
    let args = Args::parse(&argv[1..], "p");
    shell.mark_opaque();

    if let Stream::Diff(folder, paths) = input
        && args.has("R reverse")
        && !args.has("dry-run")
    {
        let discard = GitOp::Discard {
            paths: paths.clone(),
            source: None,
        };
        shell.add_effect(Effect::Git(folder.clone(), discard));
    }
    CommandResult::unknown()
}

/// GitHub's CLI, of which `gh pr checkout` switches branches.
pub(super) fn gh(shell: &mut Shell, argv: &[String], _: &Stream) -> CommandResult {
    shell.mark_opaque();

    if let [_, noun, verb, number, ..] = argv
        && noun == "pr"
        && verb == "checkout"
        && !number.starts_with('-')
        && let Some(folder) = shell.scope.cwd.clone()
    {
        let switch = GitOp::Switch {
            target: format!("pull/{number}/head"),
            at_head: false,
        };
        shell.add_effect(Effect::Git(folder, switch));
    }
    CommandResult::unknown()
}
