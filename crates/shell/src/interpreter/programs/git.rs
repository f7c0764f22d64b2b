//! Git's subcommands.

use crate::interpreter::args::Args;
use crate::interpreter::stream::{Stream, is_known};
use crate::interpreter::{Ran, Shell};
use crate::{Effect, GitOp, Staging};

const READ_ONLY: &str = "blame cat-file check-ignore describe diff diff-tree fetch for-each-ref grep help log ls-files ls-remote ls-tree \
                         merge-base name-rev reflog remote rev-list rev-parse shortlog show show-ref status symbolic-ref tag version config";

/// The whole checkout, as a pathspec.
const EVERYTHING: &str = ":/";

pub(super) fn git(shell: &mut Shell, argv: &[String], input: &Stream) -> Ran {
    let global = Args::leading(&argv[1..], "C c git-dir work-tree namespace");
    let Some((subcommand, words)) = global.operands.split_first() else {
        return Ran::default();
    };
    shell.subshell(|shell| {
        for folder in global.values("C work-tree") {
            shell.scope.cwd = shell.target(&folder);
        }
        let is_known_place = !global.has("git-dir") || global.has("work-tree");
        let Some(folder) = shell
            .scope
            .cwd
            .clone()
            .filter(|_| is_known_place && is_known(subcommand))
        else {
            shell.miss();
            return Ran::default();
        };
        // A diff is never asked for, but what it covers matters to a program that applies it in reverse.
        if subcommand == "diff" && !is_listing(subcommand, words) {
            let args = Args::parse(words, "");
            let paths = args
                .operands
                .iter()
                .filter(|path| shell.kind_of(path).is_some())
                .cloned()
                .collect();
            return Ran::printing(Stream::Diff(folder, or_everything(paths)));
        }
        if subcommand == "apply" && !Args::parse(words, "").has("cached check stat") {
            return patch(shell, &global.operands, input);
        }
        if is_listing(subcommand, words) {
            return Ran::printing(Stream::Git(folder, global.operands.clone()));
        }
        if READ_ONLY.split(' ').any(|name| name == subcommand)
            || Args::parse(words, "m").has("help dry-run")
        {
            return Ran::default();
        }
        if subcommand == "mv" && !Args::parse(words, "").has("n") {
            return super::copying::copy(shell, &global.operands, input);
        }
        shell.analysis.opaque |= !matches!(subcommand.as_str(), "add" | "branch" | "push" | "mv");
        let mut operations = operations(shell, subcommand, words);
        if shell
            .lookup("GIT_INDEX_FILE")
            .is_some_and(|file| !shell.glance(&Stream::join(file)).is_empty())
        {
            operations.retain(|one| !matches!(one, GitOp::Add { .. }));
        }
        if global
            .values("c")
            .iter()
            .any(|setting| setting.to_lowercase().ends_with(".autostash=true"))
        {
            operations
                .iter_mut()
                .filter(|one| matches!(one, GitOp::Autostash { .. }))
                .for_each(|one| *one = GitOp::Autostash { setting: None });
        }
        // A message may be anything, but an operand that is unknown could be any file or branch.
        if !matches!(subcommand.as_str(), "commit" | "stash")
            && !words.iter().all(|word| is_known(word))
            && !operations.is_empty()
        {
            shell.miss();
        }
        operations
            .into_iter()
            .for_each(|operation| shell.effect(Effect::Git(folder.clone(), operation)));
        Ran::default()
    })
}

/// `patch` and `git apply`.
pub(super) fn patch(shell: &mut Shell, argv: &[String], input: &Stream) -> Ran {
    let args = Args::parse(&argv[1..], "p");
    shell.analysis.opaque = true;
    if let Stream::Diff(folder, paths) = input
        && args.has("R reverse")
        && !args.has("dry-run")
    {
        shell.effect(Effect::Git(
            folder.clone(),
            GitOp::Discard {
                paths: paths.clone(),
                source: None,
            },
        ));
    }
    Ran::default()
}

/// GitHub's CLI.
pub(super) fn gh(shell: &mut Shell, argv: &[String], _: &Stream) -> Ran {
    shell.analysis.opaque = true;
    if let ([_, noun, verb, number, ..], Some(folder)) = (argv, shell.scope.cwd.clone())
        && [noun, verb] == ["pr", "checkout"]
        && !number.starts_with('-')
    {
        shell.effect(Effect::Git(
            folder,
            GitOp::Switch {
                target: format!("pull/{number}/head"),
                at_head: false,
            },
        ));
    }
    Ran::default()
}

/// Whether it only prints names, so that it is safe for us to run in order to learn them.
fn is_listing(subcommand: &str, words: &[String]) -> bool {
    let args = Args::parse(words, "format sort");
    let harmless = match subcommand {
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
    args.has_only(harmless) && words.iter().all(|word| is_known(word))
}

fn or_everything(paths: Vec<String>) -> Vec<String> {
    if paths.is_empty() {
        vec![EVERYTHING.to_owned()]
    } else {
        paths
    }
}

fn discard_all(source: &str) -> GitOp {
    GitOp::Discard {
        paths: vec![EVERYTHING.to_owned()],
        source: Some(if is_known(source) { source } else { "HEAD" }.to_owned()),
    }
}

fn operations(shell: &Shell, subcommand: &str, words: &[String]) -> Vec<GitOp> {
    let args = Args::parse(
        words,
        match subcommand {
            "checkout" | "switch" => "b B c C orphan create force-create",
            "restore" => "s source",
            "commit" => "m F C c t message file author date fixup squash trailer reuse-message",
            "stash" => "m message",
            "clean" => "e exclude",
            "push" => "o repo push-option",
            _ => "",
        },
    );
    let first = args.operands.first().cloned();
    let (paths, forced) = (args.operands.clone(), args.has("f force"));
    let is_dry = args.has("n") && subcommand != "commit";
    let one = match subcommand {
        _ if is_dry || args.has("p patch interactive abort continue skip quit") => {
            return Vec::new();
        }
        "checkout" | "switch" => return checkout(shell, subcommand, &args),
        "stash" => return stash(&args),
        "push" => return push(&args),
        "branch" => return branch(&args),
        "reset" if args.has("hard") => {
            let to = first.unwrap_or_else(|| "HEAD".to_owned());
            return vec![
                discard_all(&to),
                GitOp::DropCommits {
                    branch: None,
                    to: Some(to),
                },
            ];
        }
        "bisect" if first.as_deref() == Some("start") && paths.len() > 2 => GitOp::Switch {
            target: paths[2].clone(),
            at_head: false,
        },
        "read-tree" if args.has("reset") && args.has("u") => discard_all("HEAD"),
        "checkout-index" if forced && args.has("a all") => GitOp::Discard {
            paths: vec![".".to_owned()],
            source: None,
        },
        "restore" if !paths.is_empty() && (args.has("W worktree") || !args.has("S staged")) => {
            GitOp::Discard {
                paths,
                source: args
                    .value("s source")
                    .or_else(|| args.has("S staged").then(|| "HEAD".to_owned())),
            }
        }
        "rm" if !args.has("cached") && !paths.is_empty() => GitOp::Remove {
            paths,
            force: forced,
        },
        "clean" if forced && !args.has("X i") => {
            let folders = args.has("d") || !paths.is_empty();
            GitOp::Clean {
                paths: if paths.is_empty() {
                    vec![".".to_owned()]
                } else {
                    paths
                },
                folders,
                except: args.values("e exclude"),
            }
        }
        "add" | "stage"
            if !args.has("N i intent-to-add")
                && (!paths.is_empty() || args.has("A u all update")) =>
        {
            GitOp::Add {
                paths: or_everything(paths),
                untracked: !args.has("u update"),
            }
        }
        "commit" => {
            let staging = if args.has("a all") {
                Staging::All
            } else if paths.is_empty() {
                Staging::Index
            } else {
                Staging::Only(paths)
            };
            GitOp::Commit {
                staging,
                runs_hooks: !args.has("n no-verify"),
            }
        }
        "pull" | "rebase" | "merge" if !args.has("no-autostash") => {
            let setting = if subcommand == "rebase" || args.has("r rebase") {
                "rebase.autoStash"
            } else {
                "merge.autoStash"
            };
            GitOp::Autostash {
                setting: (!args.has("autostash")).then_some(setting),
            }
        }
        "update-ref" if args.has("d") && first.as_deref() == Some("refs/stash") => GitOp::Unstash {
            entry: None,
            applies: false,
            drops: true,
        },
        "update-ref" if args.has("d") => {
            match first
                .as_deref()
                .and_then(|name| name.strip_prefix("refs/heads/"))
            {
                Some(name) => GitOp::DropCommits {
                    branch: Some(name.to_owned()),
                    to: None,
                },
                None => return Vec::new(),
            }
        }
        "worktree" if first.as_deref() == Some("remove") && paths.len() > 1 => {
            GitOp::RemoveCheckout {
                path: shell.target(&paths[1]).unwrap_or_default(),
                force: forced,
            }
        }
        _ => return Vec::new(),
    };
    vec![one]
}

fn checkout(shell: &Shell, subcommand: &str, args: &Args) -> Vec<GitOp> {
    let created = args.value("b B c C orphan create force-create");
    let is_path = |name: &String| {
        shell.kind_of(name).is_some() || name.contains(['*', '?']) || name.starts_with(':')
    };
    let names = match args.before_dashes {
        _ if subcommand == "switch" || created.is_some() => args.operands.len(),
        Some(count) => count,
        None => usize::from(args.operands.first().is_some_and(|first| !is_path(first))),
    };
    let (names, paths) = args.operands.split_at(names);
    let start = names.first().cloned();
    if !paths.is_empty() {
        // Taking one side of a conflict is part of finishing a merge.
        return Vec::from_iter((!args.has("ours theirs m merge")).then(|| GitOp::Discard {
            paths: paths.to_vec(),
            source: start,
        }));
    }
    let mut operations = Vec::from_iter(
        args.has("f force discard-changes")
            .then(|| discard_all("HEAD")),
    );
    if args.has("B C force-create") {
        operations.push(GitOp::DropCommits {
            branch: created.clone(),
            to: Some(start.clone().unwrap_or_else(|| "HEAD".to_owned())),
        });
    }
    operations.extend(match (created, start) {
        (Some(name), None) => Some(GitOp::Switch {
            target: name,
            at_head: !args.has("orphan"),
        }),
        (Some(_), Some(start)) => Some(GitOp::Switch {
            at_head: start == "HEAD",
            target: start,
        }),
        (None, start) => start.map(|target| GitOp::Switch {
            target,
            at_head: false,
        }),
    });
    operations
}

fn stash(args: &Args) -> Vec<GitOp> {
    let verb = args
        .operands
        .first()
        .filter(|_| args.before_dashes != Some(0))
        .map_or("push", String::as_str);
    let rest = args
        .operands
        .get(usize::from(args.before_dashes != Some(0))..)
        .unwrap_or_default();
    let entry = rest.last().map_or(Some(0), |name| {
        name.trim_start_matches("stash@{")
            .trim_end_matches('}')
            .parse()
            .ok()
    });
    let untracked = args.has("u a include-untracked all");
    Vec::from_iter(match verb {
        "push" => Some(GitOp::Stash {
            paths: or_everything(rest.to_vec()),
            untracked,
        }),
        "save" => Some(GitOp::Stash {
            paths: or_everything(Vec::new()),
            untracked,
        }),
        "pop" | "apply" | "drop" => entry.map(|entry| GitOp::Unstash {
            entry: Some(entry),
            applies: verb != "drop",
            drops: verb != "apply",
        }),
        "clear" => Some(GitOp::Unstash {
            entry: None,
            applies: false,
            drops: true,
        }),
        _ => None,
    })
}

fn branch(args: &Args) -> Vec<GitOp> {
    let drop_commits = |name: &String, to: Option<&str>| GitOp::DropCommits {
        branch: Some(name.clone()),
        to: to.map(str::to_owned),
    };
    match &args.operands[..] {
        _ if args.has("r remotes") => Vec::new(),
        names if args.has("D") || args.has("d delete") && args.has("f force") => {
            names.iter().map(|name| drop_commits(name, None)).collect()
        }
        [.., name] if args.has("M C") => vec![drop_commits(
            name,
            Some(
                args.operands
                    .first()
                    .filter(|first| *first != name)
                    .map_or("HEAD", String::as_str),
            ),
        )],
        [name, start @ ..] if args.has("f force") => {
            vec![drop_commits(
                name,
                Some(start.first().map_or("HEAD", String::as_str)),
            )]
        }
        _ => Vec::new(),
    }
}

fn push(args: &Args) -> Vec<GitOp> {
    let (remote, refspecs) = (
        args.operands.first(),
        args.operands.get(1..).unwrap_or_default(),
    );
    let forced = args.has("f force force-with-lease mirror");
    let force_push = |branches: Vec<String>, deletes: bool| GitOp::ForcePush {
        remote: remote.cloned(),
        branches,
        deletes,
    };
    if refspecs.is_empty() {
        let branches = Vec::from_iter(args.has("all mirror branches").then(|| "*".to_owned()));
        return Vec::from_iter((forced && !args.has("tags")).then(|| force_push(branches, false)));
    }
    let one = |refspec: &String| {
        let deletes = args.has("d delete") || refspec.trim_start_matches('+').starts_with(':');
        let name = refspec
            .rsplit(':')
            .next()?
            .trim_start_matches('+')
            .trim_start_matches("refs/heads/");
        let branches = Vec::from_iter((!matches!(name, "HEAD" | "@")).then(|| name.to_owned()));
        (forced || deletes || refspec.starts_with('+')).then(|| force_push(branches, deletes))
    };
    refspecs.iter().filter_map(one).collect()
}
