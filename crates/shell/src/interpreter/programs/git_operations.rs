//! Reads the operations that a git subcommand performs from its arguments.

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

fn discard_all(source: &str) -> GitOp {
    let source = if is_known(source) { source } else { "HEAD" };
    GitOp::Discard {
        paths: vec![WHOLE_CHECKOUT.to_owned()],
        source: Some(source.to_owned()),
    }
}

pub(super) fn options_with_value(subcommand: &str) -> &'static str {
    match subcommand {
        "checkout" | "switch" => "b B c C orphan create force-create pathspec-from-file",
        "add" | "rm" => "pathspec-from-file",
        "restore" => "s source pathspec-from-file",
        "commit" => {
            "m F C c t message file author date fixup squash trailer reuse-message \
            pathspec-from-file"
        }
        "stash" => "m message pathspec-from-file",
        "clean" => "e exclude",
        "push" => "o repo push-option",
        _ => "",
    }
}

pub(super) fn operations(shell: &Shell, subcommand: &str, words: &[String]) -> Vec<GitOp> {
    let args = Args::parse(words, options_with_value(subcommand));
    // For `commit`, `-n` skips the hooks.
    let is_dry_run = args.has("n") && subcommand != "commit";
    if is_dry_run || args.has("p patch interactive abort continue skip quit") {
        return Vec::new();
    }

    match subcommand {
        "checkout" | "switch" => checkout(shell, subcommand, &args),
        "push" => push(&args),
        "branch" => branch(&args),
        "reset" if args.has("hard") => {
            let target = args.operands.first().map_or("HEAD", String::as_str);
            let move_branch = GitOp::DropCommits {
                branch: None,
                to: Some(target.to_owned()),
            };
            vec![discard_all(target), move_branch]
        }
        _ => Vec::from_iter(single_operation(shell, subcommand, &args)),
    }
}

fn single_operation(shell: &Shell, subcommand: &str, args: &Args) -> Option<GitOp> {
    let first = args.operands.first().map(String::as_str);
    let is_forced = args.has("f force");
    match subcommand {
        "stash" => stash(args),
        "restore" => restore(args),
        "clean" => clean(args),
        "add" | "stage" => add(args),
        "commit" => Some(commit(args)),
        "pull" | "rebase" | "merge" => autostash(subcommand, args),
        "update-ref" if args.has("d") => delete_ref(first?),
        "read-tree" if args.has("reset") && args.has("u") => Some(discard_all("HEAD")),
        // Without force, it refuses a checkout with uncommitted work.
        "filter-repo" if is_forced && !args.has("analyze") => Some(discard_all("HEAD")),
        "checkout-index" if is_forced && first.is_some() => Some(GitOp::Discard {
            paths: args.operands.clone(),
            source: None,
        }),
        "checkout-index" if is_forced && args.has("a all") => Some(GitOp::Discard {
            paths: vec![".".to_owned()],
            source: None,
        }),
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

fn clean(args: &Args) -> Option<GitOp> {
    if !args.has("f force") || args.has("X i") {
        return None;
    }

    let has_paths = !args.operands.is_empty();
    let paths = if has_paths {
        args.operands.clone()
    } else {
        vec![".".to_owned()]
    };
    Some(GitOp::Clean {
        paths,
        folders: args.has("d") || has_paths,
        except: args.values("e exclude"),
    })
}

fn add(args: &Args) -> Option<GitOp> {
    let names_nothing = args.operands.is_empty() && !args.has("A u all update");
    if names_nothing || args.has("N i intent-to-add") {
        return None;
    }
    Some(GitOp::Add {
        paths: or_whole_checkout(args.operands.clone()),
        untracked: !args.has("u update"),
    })
}

fn commit(args: &Args) -> GitOp {
    let staging = if args.has("a all") {
        Staging::All
    } else if args.operands.is_empty() {
        Staging::Index
    } else {
        Staging::Only(args.operands.clone())
    };
    GitOp::Commit {
        staging,
        runs_hooks: !args.has("n no-verify"),
    }
}

fn autostash(subcommand: &str, args: &Args) -> Option<GitOp> {
    if args.has("no-autostash") {
        return None;
    }

    let setting = if args.has("autostash") {
        None
    } else if subcommand == "rebase" || args.has("r rebase") {
        Some("rebase.autoStash")
    } else {
        Some("merge.autoStash")
    };
    Some(GitOp::Autostash { setting })
}

const CLEAR_STASH: GitOp = GitOp::Unstash {
    entry: None,
    applies: false,
    drops: true,
};

fn delete_ref(name: &str) -> Option<GitOp> {
    if name == "refs/stash" {
        return Some(CLEAR_STASH);
    }
    let branch = name.strip_prefix("refs/heads/")?;
    Some(GitOp::DropCommits {
        branch: Some(branch.to_owned()),
        to: None,
    })
}

/// `checkout` and `switch`.
fn checkout(shell: &Shell, subcommand: &str, args: &Args) -> Vec<GitOp> {
    let new_branch = args.value(NEW_BRANCH_OPTIONS);
    let is_path = |name: &String| {
        let is_no_ref_name = name.contains(['*', '?'])
            || name.starts_with(':')
            || name.ends_with('/')
            || name.contains("/.");
        // An earlier command of the line may have removed it.
        let is_there_now = shell
            .resolve_entry(name)
            .is_some_and(|path| shell.world.kind(&path).is_some());
        is_no_ref_name || args.has("ours theirs") || shell.kind_of(name).is_some() || is_there_now
    };
    let revision_count = if subcommand == "switch" || new_branch.is_some() {
        args.operands.len()
    } else if let Some(count) = args.operands_before_dashes {
        count
    } else if args.operands.first().is_none_or(is_path) {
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

    if let Some(target) = revision {
        let at_head = new_branch.is_some() && target == "HEAD";
        operations.push(GitOp::Switch { target, at_head });
    } else if let Some(target) = new_branch {
        operations.push(GitOp::Switch {
            target,
            at_head: !args.has("orphan"),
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
    if args.has("r remotes") {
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
    match &args.operands[..] {
        // A forced rename or copy overwrites the branch that is named last.
        [source, .., name] if args.has("M C") && source != name => vec![move_branch(name, source)],
        [.., name] if args.has("M C") => vec![move_branch(name, "HEAD")],
        [name, start, ..] if is_forced => vec![move_branch(name, start)],
        [name] if is_forced => vec![move_branch(name, "HEAD")],
        _ => Vec::new(),
    }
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
