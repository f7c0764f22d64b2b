//! What to run in place of `git stash`.

use anyhow::Result;
use maestro_core::StashOwner;
use maestro_git::stash;
use maestro_shell::{Effect, GitCall, GitOp, Outline};
use maestro_work::line_in_view;

use super::branches::replace_pull;
use super::typed::{Line, Replaced};
use crate::risk::FileAtRisk;

pub(super) fn replace(line: &mut Line, step: usize, files: &[FileAtRisk]) -> Result<Replaced> {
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
        None => stash_own_files(line, step, files),
    })
}

/// Git stashes whole files, so this works only where the caller shares none of them.
fn stash_own_files(line: &mut Line, step: usize, files: &[FileAtRisk]) -> Replaced {
    let git = line.git(step)?;
    let args = &git.call.args;
    let own: Vec<&FileAtRisk> = files
        .iter()
        .filter(|file| file.dirty.has_lines_of(line.me))
        .collect();
    if own.is_empty()
        || !own.iter().all(|file| file.is_own())
        || !args.has_only("u include-untracked m message q quiet k keep-index")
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
    let message = if is_save {
        args.operands.get(1).cloned()
    } else {
        args.value("m message")
    };
    if let Some(message) = message {
        arguments += &format!(" -m {}", maestro_core::text::quote(&message));
    }

    let names = git.name_files(own.iter().map(|file| &file.dirty))?;
    line.rewrite
        .replace(git.arguments(), format!("{arguments} --{names}"));
    Some(())
}

/// A stash that the same line pops again is there to get work out of the way of something.
fn replace_pair(line: &mut Line, push: usize, pop: usize) -> Replaced {
    let push_span = line.git(push)?.command.span;
    let pop_span = line.git(pop)?.command.span;
    let between = &line.analysis.steps[push + 1..pop];
    let subcommands: Vec<Option<String>> = between
        .iter()
        .map(|step| Some(GitCall::of(step)?.subcommand))
        .collect();
    let count = |names: &[&str]| {
        subcommands
            .iter()
            .flatten()
            .filter(|name| names.contains(&name.as_str()))
            .count()
    };

    // Our own commands need nothing out of their way.
    let visits_other_branch = count(&["checkout", "switch"]) > 1;
    if count(&["pull", "rebase", "merge", "checkout", "switch"]) > 0 && !visits_other_branch {
        for (step, name) in (push + 1..pop).zip(&subcommands) {
            if matches!(name.as_deref(), Some("pull" | "rebase" | "merge"))
                && maestro_work::own_branch_name(line.cx, line.me)
                    .ok()?
                    .is_none()
            {
                replace_pull(line, step, None)?;
            }
        }
        line.rewrite.remove(&push_span);
        line.rewrite.remove(&pop_span);
        return Some(());
    }

    // What is written or committed in a view does not last.
    let root = &line.cx.checkout.root;
    let writes_here = |effect: &Effect| match effect {
        Effect::Write(path, _) | Effect::Remove(path) => path.starts_with(root),
        _ => false,
    };
    if count(&[
        "commit",
        "push",
        "pull",
        "rebase",
        "merge",
        "cherry-pick",
        "branch",
    ]) > 0
        || between
            .iter()
            .flat_map(|step| &step.effects)
            .any(writes_here)
    {
        return None;
    }

    let inner = line.rewrite.between(&push_span, &pop_span)?;
    let GitOp::Stash { paths, .. } = line.operation(push)? else {
        return None;
    };
    let (commands, options) = if paths == &[":/"] {
        (line.rewrite.text(&inner), "--baseline ")
    } else {
        (line.rewrite.text(&(push_span.start..inner.end)), "")
    };
    Outline::of(commands)
        .ok()
        .filter(|outline| !outline.commands.is_empty())?;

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
