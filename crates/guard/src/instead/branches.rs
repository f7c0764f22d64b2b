//! What to run in place of a switch, a pull, a push or a new pull request.

use anyhow::Result;
use maestro_core::text::quote;
use maestro_git::{branches, config, refs};
use maestro_shell::{GitCall, Span};

use super::typed::{Line, Replaced, TypedGit};
use crate::assess::{revision_of_reset, source_of, steps_below_head};

/// The options of a pull that `maestro sync` honours, or that make no difference to its result.
const PULL_OPTIONS: &str = "r rebase no-rebase autostash no-autostash ff ff-only no-edit q quiet v \
    verbose p prune tags";
const NEW_BRANCH: &str = "b B c C create force-create";

pub(super) fn replace_switch(line: &mut Line, step: usize) -> Result<Replaced> {
    let checkout = &line.cx.checkout;
    let Some(git) = line.git(step) else {
        return Ok(None);
    };
    let args = &git.call.args;

    // A new name for everyone's branch was meant for the caller's own work.
    if let ("branch", [.., name]) = (git.call.subcommand.as_str(), &args.operands[..]) {
        if refs::branch_tip(&checkout.root, name)?.is_some() {
            return Ok(None);
        }
        line.replace_with_maestro(&git, &format!("branch {}", typed_word(line, &git, name)));
        return Ok(Some(()));
    }

    if !args.has_only(&format!("{NEW_BRANCH} q quiet no-track t track"))
        || !matches!(git.call.subcommand.as_str(), "checkout" | "switch")
    {
        return Ok(None);
    }

    let arguments = match (args.value(NEW_BRANCH), &args.operands[..]) {
        // Git would reset or refuse a branch that exists, and we would commit on top of it.
        (Some(name), _) if refs::branch_tip(&checkout.root, &name)?.is_some() => return Ok(None),
        // For an agent with its own branch, HEAD is another commit than it thinks.
        (Some(_), [base])
            if steps_below_head(base).is_some_and(|steps| steps > 0)
                && maestro_work::own_branch_name(line.cx, line.me)?.is_some() =>
        {
            return Ok(None);
        }
        (Some(name), [base]) if needs_base(line, base)? => {
            format!(
                "{} --base {}",
                typed_word(line, &git, &name),
                typed_word(line, &git, base)
            )
        }
        (Some(name), _) => typed_word(line, &git, &name),
        (None, [name]) if name == "-" => {
            if maestro_work::own_branch_name(line.cx, line.me)?.is_none() {
                return Ok(None);
            }
            "--leave".to_owned()
        }
        (None, [name]) => match join_existing(line, step, name)? {
            Some(arguments) => arguments,
            None => return Ok(None),
        },
        _ => return Ok(None),
    };
    line.replace_with_maestro(&git, &format!("branch {arguments}"));
    Ok(Some(()))
}

/// Whether `maestro branch` must be told where to start. By itself it starts from the caller's own
/// branch, or else from the checkout's, without others' unpushed commits.
fn needs_base(line: &Line, base: &str) -> Result<bool> {
    let mut start = maestro_work::own_branch_name(line.cx, line.me)?;
    if start.is_none() {
        start = refs::current_branch(&line.cx.checkout)?;
    }
    Ok(steps_below_head(base) != Some(0) && start.as_deref() != Some(base))
}

/// Returns the arguments by which `maestro branch` takes a branch, and never makes a new one.
fn join_existing(line: &Line, step: usize, name: &str) -> Result<Option<String>> {
    let checkout = &line.cx.checkout;
    if !branches::is_valid_name(checkout, name)? {
        return Ok(None);
    }

    let makes_it = |call: GitCall| {
        call.args
            .operands
            .iter()
            .any(|word| word == name || word.ends_with(&format!(":{name}")))
            && call.subcommand == "branch"
    };
    let is_made_earlier = line.analysis.steps[..step]
        .iter()
        .filter_map(GitCall::of)
        .any(makes_it);
    if is_made_earlier
        || refs::branch_tip(&checkout.root, name)?.is_some()
        || branches::pushed_tip(checkout, name)?.is_some()
    {
        return Ok(Some(quote(name).into_owned()));
    }

    // It is a tag or a commit, or else the line fetches it first.
    if refs::resolve_user_input(&checkout.root, name)?.is_some() {
        return Ok(None);
    }
    let remote = branches::remote_for(checkout, name)?;
    Ok(remote.map(|remote| {
        format!(
            "{} --base {}",
            quote(name),
            quote(&format!("{remote}/{name}"))
        )
    }))
}

/// Returns an argument as it was typed, so that an expansion in it stays one.
fn typed_word(line: &Line, git: &TypedGit, value: &str) -> String {
    let mut expansions = Vec::new();
    for index in git.subcommand + 1..git.command.words.len() {
        match git.command.word(index) {
            Some(word) if word == value => return quote(value).into_owned(),
            Some(_) => {}
            None => expansions.push(&git.command.word_spans[index]),
        }
    }

    match expansions[..] {
        [span] => line.rewrite.text(span).to_owned(),
        _ => quote(value).into_owned(),
    }
}

/// Replaces a pull, a rebase or a merge. `own_branch` is the one that the caller means, if it has
/// one.
pub(super) fn replace_pull(line: &mut Line, step: usize, own_branch: Option<&str>) -> Replaced {
    let git = line.git(step)?;
    let args = &git.call.args;
    if !args.has_only(PULL_OPTIONS) {
        return None;
    }

    // `maestro sync` only fast-forwards where git's settings name no other way.
    let is_set = |name: &str| {
        config::text(&line.cx.checkout, name)
            .is_ok_and(|value| value.is_some_and(|value| value != "only"))
    };
    if args.has("ff-only") && (is_set("pull.rebase") || is_set("pull.ff")) {
        return None;
    }

    let subcommand = git.call.subcommand.as_str();
    let (remote, source) = match (subcommand, &args.operands[..]) {
        ("pull" | "rebase", []) => (None, None),
        ("pull", [remote]) if remote == "origin" => (None, None),
        ("pull", [remote, branch]) if !branch.contains(':') => {
            (Some(remote), Some(format!("{remote}/{branch}")))
        }
        ("rebase" | "merge", [revision]) => (None, Some(revision.clone())),
        _ => return None,
    };
    let declines_rebase =
        args.has("no-rebase") || args.value("rebase").is_some_and(|value| value == "false");
    let rebases = subcommand == "rebase" || (args.has("r rebase") && !declines_rebase);
    let mode = if rebases {
        " --rebase"
    } else if declines_rebase || (subcommand == "merge" && !args.has("ff-only")) {
        " --merge"
    } else {
        ""
    };

    let is_own_remote =
        |branch: &str| remote.is_some_and(|remote| source == Some(format!("{remote}/{branch}")));
    match (own_branch, &source) {
        (Some(branch), Some(source)) if !is_own_remote(branch) => {
            if !rebases {
                return None;
            }
            if let Some(remote) = remote {
                line.rewrite.insert(
                    git.command.span.start,
                    format!("git fetch {} && ", quote(remote)),
                );
            }
            line.replace_with_maestro(
                &git,
                &format!("branch {} --base {}", quote(branch), quote(source)),
            );
        }
        (None, Some(source)) => {
            line.replace_with_maestro(&git, &format!("sync {}{mode}", quote(source)));
        }
        _ => line.replace_with_maestro(&git, &format!("sync{mode}")),
    }
    Some(())
}

pub(super) fn replace_push(line: &mut Line, step: usize, branch: &str) -> Result<Replaced> {
    let Some(git) = line.git(step) else {
        return Ok(None);
    };
    let args = &git.call.args;

    if args.operands.len() < 2 {
        let mut missing = if args.has("u set-upstream") {
            String::new()
        } else {
            " -u".to_owned()
        };
        if args.operands.is_empty() {
            let Some(remote) = branches::remote_for(&line.cx.checkout, branch)? else {
                return Ok(None);
            };
            missing += &format!(" {}", quote(&remote));
        }
        line.rewrite
            .insert(git.end(), format!("{missing} {}", quote(branch)));
        return Ok(Some(()));
    }

    for (word, span) in git
        .command
        .words
        .iter()
        .zip(&git.command.word_spans)
        .skip(git.subcommand + 1)
    {
        match word {
            Some(refspec) if matches!(source_of(refspec), "HEAD" | "@") => {
                line.rewrite.replace(
                    span.clone(),
                    quote(&refspec.replacen(source_of(refspec), branch, 1)),
                );
            }
            None if span.end == git.end() && expands_to_head(line, &git, span)? => {
                line.rewrite.replace(span.clone(), quote(branch));
            }
            _ => {}
        }
    }
    Ok(Some(()))
}

/// Whether the last word of a push stands for the current branch, as `$(git branch --show-current)`
/// does, or a variable that holds its name.
fn expands_to_head(line: &Line, git: &TypedGit, word: &Span) -> Result<bool> {
    let typed = line.rewrite.text(word);
    let asks_for_it = typed.contains("--show-current") || typed.contains(" HEAD");
    let current = refs::current_branch(&line.cx.checkout)?;
    Ok(!typed.contains(':') && (asks_for_it || git.call.args.operands.last() == current.as_ref()))
}

/// Has a tag or a new branch start at the caller's own branch.
pub(super) fn add_start(line: &mut Line, step: usize, branch: &str) -> Replaced {
    let git = line.git(step)?;
    let Some(start) = git.call.args.operands.get(1) else {
        line.rewrite
            .insert(git.end(), format!(" {}", quote(branch)));
        return Some(());
    };

    let words = &git.command.words;
    let index = words
        .iter()
        .rposition(|word| word.as_ref() == Some(start))?;
    let revision = match steps_below_head(start)? {
        0 => branch.to_owned(),
        steps => format!("{branch}~{steps}"),
    };
    line.rewrite
        .replace(git.command.word_spans[index].clone(), quote(&revision));
    Some(())
}

pub(super) fn add_head(line: &mut Line, step: usize, branch: &str) -> Replaced {
    let command = line.rewrite.command_at(&line.analysis.spans[step])?;
    let create = command
        .words
        .iter()
        .position(|word| word.as_deref() == Some("create"))?;
    line.rewrite.insert(
        command.word_spans[create].end,
        format!(" --head {}", quote(branch)),
    );
    Some(())
}

/// Makes a soft reset go to where the branch left its base, and not to where that is now.
pub(super) fn replace_squash(line: &mut Line, step: usize) -> Result<Replaced> {
    let Some(git) = line.git(step) else {
        return Ok(None);
    };
    let Some(revision) = revision_of_reset(&git.call) else {
        return Ok(None);
    };

    let checkout = &line.cx.checkout;
    let head = refs::head(checkout)?;
    let base = refs::resolve_user_input(&checkout.root, revision)?;
    let (Some(head), Some(base)) = (head, base) else {
        return Ok(None);
    };
    let Some(fork) = refs::merge_base(checkout, &head, &base)? else {
        return Ok(None);
    };

    line.rewrite
        .replace(git.arguments(), format!(" --soft {}", fork.short()));
    Ok(Some(()))
}
