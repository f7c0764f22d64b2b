//! Other programs that change a git repository.

use super::git_operations::{discard_all, or_whole_checkout};
use super::{Args, CommandResult, Shell, Stream};
use crate::effect::{Effect, GitOp, Staging};

/// GitHub's CLI.
pub(super) fn gh(shell: &mut Shell, argv: &[String], _: &Stream) -> CommandResult {
    shell.mark_opaque();
    let args = Args::parse(&argv[1..], "R repo b body t subject F body-file");
    let words: Vec<&str> = args.operands.iter().map(String::as_str).collect();
    let Some(folder) = shell.scope.cwd.clone() else {
        return CommandResult::unknown();
    };

    let deletes_branch = args.has("d delete-branch")
        && args
            .value("delete-branch")
            .is_none_or(|value| value != "false");
    let target = match words[..] {
        ["pr", "checkout", number, ..] => Some(format!("pull/{number}/head")),
        // To delete the local branch, it first leaves it for the default one.
        ["pr", "merge", ..] if deletes_branch && !args.has("auto R repo") => {
            let listing = [
                "for-each-ref",
                "--format=%(refname:short)",
                "refs/heads/main",
                "refs/heads/master",
                "refs/heads/trunk",
            ];
            shell
                .ask_git(&folder, &listing)
                .and_then(|names| names.lines().next().map(str::to_owned))
        }
        _ => None,
    };

    if let Some(target) = target {
        let switch = GitOp::Switch {
            target,
            at_head: false,
        };
        shell.add_effect(Effect::Git(folder, switch));
    }
    CommandResult::unknown()
}

/// Jujutsu, for which all that is uncommitted in git is one change, new files included.
pub(super) fn jj(shell: &mut Shell, argv: &[String], _: &Stream) -> CommandResult {
    shell.mark_opaque();
    let args = Args::parse(&argv[1..], "f from t to into c changes-in m message r R");
    let Some(folder) = shell.scope.cwd.clone() else {
        return CommandResult::unknown();
    };
    if args.has("t to into c changes-in r R i interactive h help") {
        return CommandResult::unknown();
    }

    let paths = or_whole_checkout(args.operands_from(1).to_vec());
    let clean = GitOp::Clean {
        paths: paths.clone(),
        folders: true,
        except: Vec::new(),
    };
    let operations = match args.operands.first().map(String::as_str) {
        Some("restore") => {
            let source = Some("HEAD".to_owned());
            vec![GitOp::Discard { paths, source }, clean]
        }
        Some("abandon") if args.operands_from(1).iter().all(|word| word == "@") => {
            let clean = GitOp::Clean {
                paths: or_whole_checkout(Vec::new()),
                folders: true,
                except: Vec::new(),
            };
            vec![discard_all("HEAD"), clean]
        }
        Some("commit" | "squash") => {
            let add = GitOp::Add {
                paths,
                untracked: true,
            };
            let commit = GitOp::Commit {
                staging: Staging::Index,
                runs_hooks: false,
            };
            vec![add, commit]
        }
        _ => Vec::new(),
    };

    for operation in operations {
        shell.add_effect(Effect::Git(folder.clone(), operation));
    }
    CommandResult::unknown()
}
