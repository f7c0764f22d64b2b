//! `git`: where it runs, and what its subcommand does.

use std::path::{Path, PathBuf};

use super::git_operations::{operations, or_whole_checkout};
use super::git_options::{read_options, spell_out};
use super::git_spelling::{add_listed_paths, expand_alias};
use super::git_submodules::{follow_into_submodules, submodule};
use super::{Args, CommandResult, Shell, Stream, copying, patching};
use crate::effect::{Effect, GitOp, Step};
use crate::unknown::is_known;
use crate::world::FileKind;

/// Subcommands that change neither the checkout's files nor its branches.
const READ_ONLY: [&str; 27] = [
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
    "tag",
    "version",
];

const GLOBAL_OPTIONS_WITH_VALUE: &str = "C c git-dir work-tree namespace config-env attr-source";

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
    /// Returns its step's words, with no option shortened.
    pub fn spelled_out(&self, step: &Step) -> Vec<String> {
        spell_out(&self.subcommand, &step.words)
    }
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
        let names_another_checkout = global.value("git-dir").is_some_and(|name| name != ".git")
            || global.value("work-tree").is_some_and(|name| name != ".");
        if !is_known(&folder.to_string_lossy()) || names_another_checkout {
            return None;
        }

        let spelled_out = spell_out(subcommand, words);
        Some(Self {
            folder,
            args: read_options(subcommand, words),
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
    let mut args = read_options(subcommand, words);
    if args.has("p patch") && only_agrees(shell, input) {
        // With every hunk agreed to, it does what it would without asking.
        args.remove("p patch");
        args.operands = or_whole_checkout(args.operands);
    }

    if is_listing(subcommand, words) {
        return CommandResult::printing(Stream::Git(folder, global.operands.clone()));
    }
    // We never ask for a diff, but what it covers matters to a program that applies it in reverse.
    if subcommand == "diff" {
        let mut paths = args.operands;
        let revision_count = args.operands_before_dashes.unwrap_or(paths.len());
        let mut revisions = paths[..revision_count].to_vec();
        revisions.retain(|word| shell.kind_of(word).is_none());
        // A diff between two commits has no uncommitted work.
        if revisions.len() > 1 || revisions.iter().any(|word| word.contains("..")) {
            return CommandResult::unknown();
        }

        paths.retain(|path| shell.kind_of(path).is_some());
        return CommandResult::printing(Stream::Diff(folder, or_whole_checkout(paths)));
    }
    if is_read_only(subcommand, &args) {
        return CommandResult::unknown();
    }
    if subcommand == "apply" {
        return patching::git_apply(shell, &folder, words, input);
    }
    if subcommand == "mv" {
        // A submodule's files are not this checkout's, and git also edits `.gitmodules`.
        let is_submodule = |name: &String| shell.kind_of(&format!("{name}/.git")).is_some();
        if args.operands.first().is_some_and(is_submodule) {
            shell.mark_opaque();
            return CommandResult::unknown();
        }

        // Without force, git moves nothing onto a file that exists.
        let target = args.operands.last().and_then(|name| shell.kind_of(name));
        if target == Some(FileKind::File) && !args.has("f force") {
            return CommandResult::unknown();
        }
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

    if !matches!(subcommand, "add" | "branch" | "push") {
        shell.mark_opaque();
    }
    if subcommand == "submodule" {
        submodule(shell, &folder, &args, words);
    }

    let mut operations = operations(shell, &folder, subcommand, &args);
    if subcommand == "rebase" && edits_todo_list(shell, &args, &settings) {
        let upstream = args.operands.first().cloned();
        operations.push(GitOp::EditCommits { upstream });
    }
    if uses_another_index(shell) {
        operations.retain(|operation| !matches!(operation, GitOp::Add { .. }));
    }

    // A message may be anything, but an operand that is unknown could be any file or branch.
    let takes_message = matches!(subcommand, "commit" | "stash");
    if !takes_message && !operations.is_empty() && !words.iter().all(|word| is_known(word)) {
        shell.note_unknown_write();
    }

    add_operations(shell, &folder, &args, &settings, operations);
    CommandResult::unknown()
}

/// `settings` are the values of git's own `-c`.
fn add_operations(
    shell: &mut Shell,
    folder: &Path,
    args: &Args,
    settings: &[String],
    operations: Vec<GitOp>,
) {
    let forces_autostash = settings
        .iter()
        .any(|setting| setting.to_lowercase().ends_with(".autostash=true"));
    for mut operation in operations {
        if forces_autostash && let GitOp::Autostash { setting } = &mut operation {
            *setting = None;
        }
        shell.add_effect(Effect::Git(folder.to_owned(), operation.clone()));
        follow_into_submodules(shell, folder, args, settings, &operation);
    }
}

/// Whether an input answers each question with yes.
fn only_agrees(shell: &mut Shell, input: &Stream) -> bool {
    let answers = shell.evaluate_cheaply(input);
    let is_yes = |answer: &str| answer == "y" || answer == "a";
    matches!(input, Stream::Yes) || (!answers.is_empty() && answers.lines().all(is_yes))
}

fn is_read_only(subcommand: &str, args: &Args) -> bool {
    match subcommand {
        _ if READ_ONLY.contains(&subcommand) || args.has("h help dry-run") => true,
        "add" | "stage" | "clean" | "mv" | "push" | "read-tree" | "rm" => args.has("n"),
        "commit" => args.has("short porcelain long z null"),
        "symbolic-ref" => args.operands.len() < 2,
        _ => false,
    }
}

/// Whether an interactive rebase has an editor that may change its list of commits.
fn edits_todo_list(shell: &mut Shell, args: &Args, settings: &[String]) -> bool {
    if !args.has("i interactive") {
        return false;
    }

    // Only what the line itself sets is a script. The user's own editor just fails.
    let mut editor = None;
    for (variable, setting) in [
        ("GIT_EDITOR", "core.editor="),
        ("GIT_SEQUENCE_EDITOR", "sequence.editor="),
    ] {
        if let Some(value) = shell.scope.variables.get(variable).cloned() {
            editor = Some(shell.evaluate_cheaply(&Stream::Joined(value)));
        } else if let Some(value) = settings
            .iter()
            .find_map(|given| given.strip_prefix(setting))
        {
            editor = Some(value.to_owned());
        }
    }
    editor
        .is_some_and(|editor| is_known(&editor) && !["true", ":", "cat"].contains(&editor.as_str()))
}

/// Only what the line itself sets counts. A variable that we cannot see is hardly this one.
fn uses_another_index(shell: &mut Shell) -> bool {
    let Some(file) = shell.scope.variables.get("GIT_INDEX_FILE").cloned() else {
        return false;
    };
    !shell.evaluate_cheaply(&Stream::Joined(file)).is_empty()
}

/// Whether the command only prints names, so that it is safe for us to run in order to learn them.
fn is_listing(subcommand: &str, words: &[String]) -> bool {
    let args = Args::parse(words, "e format sort");
    let safe_options = match subcommand {
        "grep" if args.has("l name-only files-with-matches") => {
            "l name-only files-with-matches e E F P i w I z untracked"
        }
        "diff" if args.has("name-only") => {
            "name-only z cached staged diff-filter relative no-renames"
        }
        "ls-files" => {
            "c d m o i z cached deleted modified others ignored exclude-standard directory"
        }
        "status" if args.has("s short porcelain") => "s short porcelain",
        "merge-base" => "fork-point",
        "for-each-ref" => "format sort merged no-merged",
        "rev-parse" => "show-toplevel abbrev-ref short verify git-dir git-common-dir git-path",
        "branch" if args.operands.is_empty() || args.has("list merged no-merged") => {
            "a r all list merged no-merged format show-current sort"
        }
        _ => return false,
    };
    args.has_only(safe_options) && words.iter().all(|word| is_known(word))
}
