//! The operations of git's low-level subcommands.

use super::Args;
use super::git_operations::{CLEAR_STASH, discard_all, move_head};
use crate::effect::GitOp;

pub(super) fn plumbing_operation(subcommand: &str, args: &Args) -> Option<GitOp> {
    let operands: Vec<&str> = args.operands.iter().map(String::as_str).collect();
    let branch_of = |name: &str| name.strip_prefix("refs/heads/").map(str::to_owned);

    match (subcommand, &operands[..]) {
        ("update-ref", ["refs/stash", ..]) if args.has("d") => Some(CLEAR_STASH),
        ("update-ref", [name, ..]) if args.has("d") => Some(GitOp::DropCommits {
            branch: if *name == "HEAD" {
                None
            } else {
                Some(branch_of(name)?)
            },
            to: None,
        }),
        ("update-ref", ["HEAD", revision, ..]) => Some(move_head(revision)),
        ("update-ref", [name, revision, ..]) => Some(GitOp::DropCommits {
            branch: Some(branch_of(name)?),
            to: Some((*revision).to_owned()),
        }),
        ("symbolic-ref", ["HEAD", name]) => Some(GitOp::Switch {
            target: branch_of(name)?,
            at_head: false,
        }),
        ("read-tree", [.., tree]) if args.has("reset") && args.has("u") => Some(discard_all(tree)),
        ("read-tree", [_]) if args.has("m") && args.has("u") => Some(GitOp::DiscardStaged),
        ("checkout-index", _) => checkout_index(args),
        ("update-index", _) => update_index(args),
        _ => None,
    }
}

fn checkout_index(args: &Args) -> Option<GitOp> {
    if !args.has("f force") || args.has("temp prefix") {
        return None;
    }

    let mut paths = args.operands.clone();
    if args.has("a all") {
        paths.push(".".to_owned());
    }
    if paths.is_empty() {
        return None;
    }
    Some(GitOp::Discard {
        paths,
        source: None,
    })
}

fn update_index(args: &Args) -> Option<GitOp> {
    if let Some(entry) = args.value("cacheinfo") {
        let path = entry.splitn(3, ',').nth(2)?.to_owned();
        return Some(GitOp::StageObject { path });
    }

    let only_marks = "assume-unchanged no-assume-unchanged skip-worktree no-skip-worktree \
        fsmonitor-valid no-fsmonitor-valid unresolve";
    if args.operands.is_empty() || args.has(only_marks) || args.has("g again") {
        return None;
    }
    let paths = args.operands.clone();
    if args.has("force-remove") {
        return Some(GitOp::Untrack { paths });
    }
    Some(GitOp::Add {
        paths,
        untracked: args.has("add"),
    })
}
