//! Reads the operations that a git subcommand performs from its arguments.

use std::path::Path;

use super::git_plumbing::plumbing_operation;
use super::{Args, Shell};
use crate::effect::{GitOp, Staging};
use crate::unknown::is_known;

/// The whole checkout, as a pathspec.
const WHOLE_CHECKOUT: &str = ":/";

/// The options of `checkout` and `switch` that name a new branch.
const NEW_BRANCH_OPTIONS: &str = "b B c C orphan create force-create";

pub(super) fn or_whole_checkout(paths: Vec<String>) -> Vec<String> {
    if paths.is_empty() {
        vec![WHOLE_CHECKOUT.to_owned()]
    } else {
        paths
    }
}

pub(super) fn discard_all(source: &str) -> GitOp {
    let source = if is_known(source) { source } else { "HEAD" };
    GitOp::Discard {
        paths: vec![WHOLE_CHECKOUT.to_owned()],
        source: Some(source.to_owned()),
    }
}

pub(super) fn move_head(revision: &str) -> GitOp {
    GitOp::DropCommits {
        branch: None,
        to: Some(revision.to_owned()),
    }
}

pub(super) fn operations(
    shell: &Shell,
    folder: &Path,
    subcommand: &str,
    args: &Args,
) -> Vec<GitOp> {
    // Which hunks it takes cannot be foreseen. A commit takes at least what is staged.
    let asks =
        args.has("p patch") || (args.has("i interactive") && matches!(subcommand, "add" | "clean"));
    if (asks && subcommand != "commit") || args.has("continue quit") {
        return Vec::new();
    }

    match subcommand {
        "rebase" | "am" if args.has("abort skip") => vec![discard_all("HEAD")],
        _ if args.has("abort skip") => vec![GitOp::DiscardStaged],
        "checkout" | "switch" => checkout(shell, folder, subcommand, args),
        "push" => push(args),
        "branch" => {
            let mut operations = branch(args);
            operations.extend(rename_of_current_branch(shell, folder, args));
            operations
        }
        "clean" => clean(args),
        "commit" => commit(args),
        "rebase" => rebase(args),
        "stash" if args.has("a all") => stash_all(args),
        "reset" => reset(args),
        _ => Vec::from_iter(
            single_operation(shell, subcommand, args)
                .or_else(|| plumbing_operation(subcommand, args)),
        ),
    }
}

fn single_operation(shell: &Shell, subcommand: &str, args: &Args) -> Option<GitOp> {
    let first = args.operands.first().map(String::as_str);
    let is_forced = args.has("f force");
    match subcommand {
        "stash" => stash(args),
        "restore" => restore(args),
        "add" | "stage" => add(args),
        "pull" | "merge" => autostash(subcommand, args),
        // Without force, it refuses a checkout with uncommitted work.
        "filter-repo" if is_forced && !args.has("analyze") => Some(discard_all("HEAD")),
        // With `--yes`, it overwrites uncommitted work without asking.
        "lfs" if first == Some("migrate") && args.has("y yes") => Some(discard_all("HEAD")),
        "rm" if !args.has("cached") && first.is_some() => Some(GitOp::Remove {
            paths: args.operands.clone(),
            force: is_forced,
        }),
        "rm" if first.is_some() => Some(GitOp::Untrack {
            paths: args.operands.clone(),
        }),
        // `bisect start BAD GOOD` checks out a commit between them.
        "bisect" if first == Some("start") => Some(GitOp::Switch {
            target: args.operands.get(2)?.clone(),
            at_head: false,
        }),
        "worktree" if first == Some("remove") => Some(GitOp::RemoveCheckout {
            path: shell
                .resolve_target(args.operands.get(1)?)
                .unwrap_or_default(),
            force: is_forced,
        }),
        _ => None,
    }
}

fn reset(args: &Args) -> Vec<GitOp> {
    let target = args.operands.first().map_or("HEAD", String::as_str);
    if args.has("hard") {
        vec![discard_all(target), move_head(target)]
    } else if args.has("merge") {
        vec![GitOp::DiscardStaged, move_head(target)]
    } else {
        Vec::new()
    }
}

fn rebase(args: &Args) -> Vec<GitOp> {
    let mut operations = Vec::from_iter(autostash("rebase", args));
    if let Some(onto) = args.value("onto")
        && let [upstream, ..] = &args.operands[..]
    {
        operations.push(GitOp::RebaseOnto {
            onto,
            upstream: upstream.clone(),
        });
    }
    operations
}

fn restore(args: &Args) -> Option<GitOp> {
    let is_staged = args.has("S staged");
    let touches_files = args.has("W worktree") || !is_staged;
    if args.operands.is_empty() || !touches_files {
        return None;
    }

    let mut source = args.value("s source");
    if source.is_none() && is_staged {
        source = Some("HEAD".to_owned());
    }
    Some(GitOp::Discard {
        paths: args.operands.clone(),
        source,
    })
}

fn clean(args: &Args) -> Vec<GitOp> {
    if !args.has("f force") {
        return Vec::new();
    }

    let has_paths = !args.operands.is_empty();
    let paths = if has_paths {
        args.operands.clone()
    } else {
        vec![".".to_owned()]
    };
    let folders = args.has("d") || has_paths;
    let except = args.values("e exclude");
    let ignored = args.has("x X");
    let unignored = !args.has("X");

    let mut operations = Vec::new();
    if unignored {
        operations.push(GitOp::Clean {
            paths: paths.clone(),
            folders,
            except: except.clone(),
        });
    }
    if ignored {
        operations.push(GitOp::CleanIgnored {
            paths: paths.clone(),
            folders,
            // With `-X` these patterns add to what is ignored, and so spare nothing.
            except: if unignored { except } else { Vec::new() },
        });
    }
    if folders && args.count("f force") > 1 {
        operations.push(GitOp::CleanCheckouts {
            paths,
            ignored,
            unignored,
        });
    }
    operations
}

fn add(args: &Args) -> Option<GitOp> {
    let names_nothing =
        args.operands.is_empty() && !args.has("A u all update renormalize no-ignore-removal");
    if names_nothing || args.has("N intent-to-add refresh") {
        return None;
    }
    Some(GitOp::Add {
        paths: or_whole_checkout(args.operands.clone()),
        untracked: !args.has("u update renormalize"),
    })
}

fn commit(args: &Args) -> Vec<GitOp> {
    let mut operations = Vec::new();
    let paths = args.operands.clone();

    let staging = if args.has("p patch interactive") {
        Staging::Index
    } else if args.has("a all") {
        Staging::All
    } else if args.has("i include") {
        operations.push(GitOp::Add {
            paths,
            untracked: false,
        });
        Staging::Index
    } else if !paths.is_empty() {
        Staging::Only(paths)
    } else if args.has("o only") {
        // As in `--amend --only`, which changes nothing but the message.
        Staging::Only(vec![NO_FILES.to_owned()])
    } else {
        Staging::Index
    };

    operations.push(GitOp::Commit {
        staging,
        runs_hooks: !args.has("n no-verify"),
    });
    operations
}

fn autostash(subcommand: &str, args: &Args) -> Option<GitOp> {
    if args.has("no-autostash") {
        return None;
    }

    let declines_rebase =
        args.has("no-rebase") || args.value("rebase").is_some_and(|value| value == "false");
    let setting = if args.has("autostash") {
        None
    } else if subcommand == "merge" || declines_rebase {
        Some("merge.autoStash")
    } else if subcommand == "rebase" || args.has("r rebase") {
        Some("rebase.autoStash")
    } else {
        // Git's settings say which of the two it does.
        Some("pull.autoStash")
    };
    Some(GitOp::Autostash { setting })
}

/// A pathspec that matches nothing.
const NO_FILES: &str = ":(exclude,top)*";

pub(super) const CLEAR_STASH: GitOp = GitOp::Unstash {
    entry: None,
    applies: false,
    drops: true,
};

/// Whether `git checkout` takes its first operand for a path. A revision of that name wins.
fn is_path(shell: &Shell, folder: &Path, name: &str) -> bool {
    let is_no_ref_name = name.contains(['*', '?'])
        || name.starts_with([':', '.'])
        || name.ends_with('/')
        || name.contains("/.");
    if is_no_ref_name || !is_known(name) {
        return is_no_ref_name;
    }

    let revision = format!("{name}^{{commit}}");
    if shell
        .ask_git(folder, &["rev-parse", "-q", "--verify", &revision])
        .is_some()
    {
        return false;
    }
    shell.kind_of(name).is_some()
        || shell
            .ask_git(folder, &["ls-files", "--", name])
            .is_some_and(|files| !files.is_empty())
}

/// `checkout` and `switch`.
fn checkout(shell: &Shell, folder: &Path, subcommand: &str, args: &Args) -> Vec<GitOp> {
    let new_branch = args.value(NEW_BRANCH_OPTIONS);

    let revision_count = if subcommand == "switch" || new_branch.is_some() {
        args.operands.len()
    } else if let Some(count) = args.operands_before_dashes {
        count
    } else if args.has("2 3 ours theirs")
        || args
            .operands
            .first()
            .is_none_or(|name| is_path(shell, folder, name))
    {
        0
    } else {
        1
    };
    let (revisions, paths) = args.operands.split_at(revision_count);
    let revision = revisions.first().cloned();

    if !paths.is_empty() {
        // Also with `--ours` or `-m`, git overwrites each named file that is not in conflict.
        return vec![GitOp::Discard {
            paths: paths.to_vec(),
            source: revision,
        }];
    }

    let mut operations = Vec::new();
    if args.has("f force discard-changes") {
        operations.push(discard_all("HEAD"));
    }
    if args.has("B C force-create") {
        operations.push(GitOp::DropCommits {
            branch: new_branch.clone(),
            to: Some(revision.as_deref().unwrap_or("HEAD").to_owned()),
        });
    }

    if args.has("d detach") {
        let commit = revision.unwrap_or_else(|| "HEAD".to_owned());
        operations.push(GitOp::Switch {
            target: format!("{commit}^0"),
            at_head: false,
        });
        return operations;
    }

    // A new branch with a start point is a switch to that, and then to the branch.
    if let Some(target) = revision
        && (new_branch.is_none() || target != "HEAD")
    {
        operations.push(GitOp::Switch {
            target,
            at_head: false,
        });
    }
    if let Some(target) = new_branch {
        operations.push(GitOp::Switch {
            target,
            at_head: !args.has("orphan"),
        });
    }
    operations
}

/// `git stash --all`, which also takes the ignored files out of the working tree.
fn stash_all(args: &Args) -> Vec<GitOp> {
    let mut operations = Vec::from_iter(stash(args));
    if let Some(GitOp::Stash { paths, .. }) = operations.first() {
        operations.push(GitOp::CleanIgnored {
            paths: paths.clone(),
            folders: true,
            except: Vec::new(),
        });
    }
    operations
}

fn stash(args: &Args) -> Option<GitOp> {
    let has_verb = !args.operands.is_empty() && args.operands_before_dashes != Some(0);
    let verb = if has_verb {
        args.operands[0].as_str()
    } else {
        "push"
    };
    let operands = if has_verb {
        args.operands_from(1)
    } else {
        &args.operands
    };
    let untracked = args.has("u a include-untracked all");

    match verb {
        "push" | "save" if args.has("S staged") => Some(GitOp::StashStaged),
        "push" => Some(GitOp::Stash {
            paths: or_whole_checkout(operands.to_vec()),
            untracked,
        }),
        "save" => Some(GitOp::Stash {
            paths: vec![WHOLE_CHECKOUT.to_owned()],
            untracked,
        }),
        "pop" | "apply" | "drop" => {
            let name = operands.last().map_or("0", String::as_str);
            let index = name.trim_start_matches("stash@{").trim_end_matches('}');
            Some(GitOp::Unstash {
                entry: Some(index.parse().ok()?),
                applies: verb != "drop",
                drops: verb != "apply",
            })
        }
        "clear" => Some(CLEAR_STASH),
        _ => None,
    }
}

fn branch(args: &Args) -> Vec<GitOp> {
    if args.has("r remotes l list show-current u set-upstream-to unset-upstream") {
        return Vec::new();
    }
    let move_branch = |name: &str, to: &str| GitOp::DropCommits {
        branch: Some(name.to_owned()),
        to: Some(to.to_owned()),
    };
    let delete_branch = |name: &String| GitOp::DropCommits {
        branch: Some(name.clone()),
        to: None,
    };

    let is_forced = args.has("f force");
    if args.has("D") || (args.has("d delete") && is_forced) {
        return args.operands.iter().map(delete_branch).collect();
    }
    // A forced rename or copy overwrites the branch that is named last.
    let overwrites = args.has("M C") || (is_forced && args.has("m move c copy"));
    match &args.operands[..] {
        [source, .., name] if overwrites => vec![move_branch(name, source)],
        [name] if overwrites => vec![move_branch(name, "HEAD")],
        [name, start, ..] if is_forced => vec![move_branch(name, start)],
        [name] if is_forced => vec![move_branch(name, "HEAD")],
        _ => Vec::new(),
    }
}

/// To rename the branch that is checked out takes everyone there to a new one.
fn rename_of_current_branch(shell: &Shell, folder: &Path, args: &Args) -> Option<GitOp> {
    if !args.has("m M move") {
        return None;
    }

    let target = match &args.operands[..] {
        [name] => name,
        [old, name] if shell.ask_git(folder, &["branch", "--show-current"])? == *old => name,
        _ => return None,
    };
    Some(GitOp::Switch {
        target: target.clone(),
        at_head: true,
    })
}

fn push(args: &Args) -> Vec<GitOp> {
    let remote = args.operands.first();
    let refspecs = args.operands_from(1);
    let is_forced = args.has("f force force-with-lease mirror");

    let mut operations = Vec::new();
    if refspecs.is_empty() && is_forced && !args.has("tags") {
        let mut branches = Vec::new();
        if args.has("all mirror branches") {
            branches.push("*".to_owned());
        }
        operations.push(GitOp::ForcePush {
            remote: remote.cloned(),
            branches,
            deletes: false,
        });
    }

    for refspec in refspecs {
        let deletes = args.has("d delete") || refspec.trim_start_matches('+').starts_with(':');
        if !is_forced && !deletes && !refspec.starts_with('+') {
            continue;
        }

        let destination = refspec.rsplit(':').next().unwrap_or(refspec);
        let branches = match destination
            .trim_start_matches('+')
            .trim_start_matches("refs/heads/")
        {
            "HEAD" | "@" => Vec::new(),
            name => vec![name.to_owned()],
        };
        operations.push(GitOp::ForcePush {
            remote: remote.cloned(),
            branches,
            deletes,
        });
    }
    operations
}
