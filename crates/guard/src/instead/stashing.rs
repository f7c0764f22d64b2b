//! What to run in place of `git stash`.

use anyhow::Result;
use maestro_core::{StashOwner, text};
use maestro_git::stash;
use maestro_shell::{Effect, GitCall, GitOp, Outline, Step};
use maestro_work::line_in_view;

use super::branches::replace_pull;
use super::harmless;
use super::own_files::{OnBranch, OwnFile, list_own_files};
use super::typed::{Line, Replaced};
use crate::risk::{FileAtRisk, Risk};

const PULLS: [&str; 3] = ["pull", "rebase", "merge"];

pub(super) fn replace(line: &mut Line, step: usize) -> Result<Replaced> {
    let stashed = line.risks_of(step).find_map(|risk| match risk {
        Risk::Stash { files, .. } => Some(files.as_slice()),
        _ => None,
    });
    let files = stashed.unwrap_or_default();
    let is_pop = |step: &usize| {
        matches!(
            line.operation(*step),
            Some(GitOp::Unstash {
                entry: Some(0),
                applies: true,
                ..
            })
        )
    };
    Ok(match (step + 1..line.analysis.steps.len()).find(is_pop) {
        Some(pop) => replace_pair(line, step, pop),
        None => stash_own_files(line, step, files, &list_own_files(line)?),
    })
}

fn stash_own_files(
    line: &mut Line,
    step: usize,
    files: &[FileAtRisk],
    own_files: &[OwnFile],
) -> Replaced {
    // Git would also stash the lines that the caller has committed to its branch.
    let mut files: Vec<&FileAtRisk> = files.iter().collect();
    for own in own_files {
        match own.on_branch {
            OnBranch::No => {}
            OnBranch::Unchanged => files.retain(|file| file.dirty.file != own.file),
            OnBranch::Changed | OnBranch::ChangeHidden => return None,
        }
    }
    let git = line.git(step)?;
    let args = &git.call.args;
    let names = line.name_unshared_files(&git, files)?;
    if !args.has_only("u include-untracked m message q quiet k keep-index")
        || line.has_run(step, &["add"])
    {
        return None;
    }

    let mut arguments = " push".to_owned();
    for (names, flag) in [
        ("u include-untracked", " -u"),
        ("q quiet", " -q"),
        ("k keep-index", " -k"),
    ] {
        if args.has(names) {
            arguments += flag;
        }
    }
    let is_save = args.operands.first().is_some_and(|verb| verb == "save");
    let message = if is_save && args.operands.len() > 1 {
        Some(args.operands_from(1).join(" "))
    } else {
        args.value("m message")
    };
    if let Some(message) = message {
        arguments += &format!(" -m {}", text::quote(&message));
    }

    line.rewrite
        .replace(git.arguments(), format!("{arguments} --{names}"));
    Some(())
}

/// A stash that the same line pops again is there to get work out of the way of something.
fn replace_pair(line: &mut Line, push: usize, pop: usize) -> Replaced {
    if line.git(push)?.call.args.has("k keep-index S staged") {
        return None;
    }

    let between = &line.analysis.steps[push + 1..pop];
    let is_switch = |step: &usize| {
        let mut effects = line.analysis.steps[*step].effects.iter();
        effects.any(|effect| matches!(effect, Effect::Git(_, GitOp::Switch { .. })))
    };
    let switches = (push + 1..pop).filter(is_switch).count();
    let pulls = count_git_calls(between, &PULLS);

    // With two switches and no pull, it visits another branch and comes back.
    if pulls == 0 && switches != 1 {
        run_in_view(line, push, pop)
    } else if switches < 2 && between.iter().all(leaves_work_alone) {
        drop_pair(line, push, pop)
    } else {
        None
    }
}

/// Whether a step neither reads nor changes the work that a stash would have hidden from it.
fn leaves_work_alone(step: &Step) -> bool {
    let Some(call) = GitCall::of(step) else {
        return harmless::does_no_work(step);
    };

    let discards = |effect: &Effect| matches!(effect, Effect::Git(_, GitOp::Discard { .. }));
    let subcommand = call.subcommand.as_str();
    let is_harmless = [
        "branch", "checkout", "fetch", "log", "push", "status", "switch",
    ]
    .contains(&subcommand);
    (is_harmless || PULLS.contains(&subcommand)) && !step.effects.iter().any(discards)
}

fn count_git_calls(steps: &[Step], subcommands: &[&str]) -> usize {
    steps
        .iter()
        .filter_map(GitCall::of)
        .filter(|call| subcommands.contains(&call.subcommand.as_str()))
        .count()
}

/// Our own pull and branch need nothing out of their way.
fn drop_pair(line: &mut Line, push: usize, pop: usize) -> Replaced {
    // The pull of an agent with a branch of its own is replaced in a later round.
    if maestro_work::own_branch_name(line.cx, line.me)
        .ok()?
        .is_none()
    {
        for step in push + 1..pop {
            if count_git_calls(&line.analysis.steps[step..=step], &PULLS) > 0 {
                replace_pull(line, step, None)?;
            }
        }
    }

    for step in [push, pop] {
        let span = line.git(step)?.command.span;
        line.rewrite.remove(&span);
    }
    Some(())
}

fn run_in_view(line: &mut Line, push: usize, pop: usize) -> Replaced {
    // What is written or committed in a view does not last.
    let between = &line.analysis.steps[push + 1..pop];
    let writes_here = |effect: &Effect| match effect {
        Effect::Write(path, _) | Effect::Remove(path) => path.starts_with(&line.cx.checkout.root),
        _ => false,
    };
    let lasting_calls = count_git_calls(between, &PULLS)
        + count_git_calls(
            between,
            &[
                "commit",
                "push",
                "cherry-pick",
                "branch",
                "tag",
                "reset",
                "revert",
            ],
        );
    let is_followed = pop + 1 < line.analysis.steps.len();
    let changes_folder = line.analysis.steps[push].folder != line.analysis.steps[pop].folder;
    if lasting_calls > 0
        || line.rewrite.sets_variable()
        || line.analysis.defines_function
        || (is_followed && changes_folder)
        || between
            .iter()
            .flat_map(|step| &step.effects)
            .any(writes_here)
    {
        return None;
    }

    let push_span = line.git(push)?.command.span;
    let pop_span = line.git(pop)?.command.span;
    let inner = line.rewrite.between(&push_span, &pop_span)?;
    let GitOp::Stash { paths, .. } = line.operation(push)? else {
        return None;
    };
    let (commands, options) = if paths == &[":/"] {
        (line.rewrite.text(&inner), "--baseline ")
    } else {
        (line.rewrite.text(&(push_span.start..inner.end)), "")
    };
    // The text between the two may be half of an `if` or a loop.
    let is_script = Outline::of(commands).is_ok_and(|outline| !outline.commands.is_empty());
    if !is_script {
        return None;
    }

    let end = line.rewrite.with_pipes(&pop_span).end;
    line.rewrite
        .replace(push_span.start..end, line_in_view(commands, options));
    Some(())
}

/// An agent that pops the newest entry means its own newest one.
pub(super) fn replace_pop(line: &mut Line, step: usize) -> Result<Replaced> {
    let Some(git) = line
        .git(step)
        .filter(|git| git.call.args.operands.len() == 1)
    else {
        return Ok(None);
    };
    if !matches!(
        line.operation(step),
        Some(GitOp::Unstash { entry: Some(0), .. })
    ) {
        return Ok(None);
    }

    for (number, commit) in stash::list(&line.cx.checkout)?.iter().enumerate() {
        if line
            .cx
            .store
            .load::<StashOwner>(commit)?
            .is_some_and(|owner| owner.agent == line.me.id)
        {
            line.rewrite
                .insert(git.end(), format!(" 'stash@{{{number}}}'"));
            return Ok(Some(()));
        }
    }
    Ok(None)
}
