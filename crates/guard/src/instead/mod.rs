//! Finds the line that does what a refused one was meant to do.
//!
//! One offending command at a time is replaced, and the result is judged like any other line. So an
//! agent is only ever given a line that passes.

mod adds;
mod adjusting;
mod branches;
mod committing;
mod discarding;
mod flow;
mod harmless;
mod index;
mod neighbours;
mod operations;
mod own_files;
mod selection;
mod stashing;
mod typed;

use std::path::Path;

use anyhow::Result;
use maestro_core::{Agent, Checkout, Context, text};
use maestro_hosts::Decision;
use maestro_shell::{Analysis, GitCall, Rewrite, Step};
use maestro_work::Machine;

use self::typed::{Line, Replaced};
use crate::assess::{Assessment, assess};
use crate::decide::losses::judge_losses;
use crate::decide::shared::objection_to;
use crate::risk::{Misdirected, Mistaken, Risk, StashCause, Undoing};

const MAX_REPLACEMENTS: usize = 8;

/// Returns a line that passes, and does to `me`'s own work what `line` was meant to do.
pub fn find_instead(cx: &Context, me: &Agent, cwd: &Path, line: &str) -> Result<Option<String>> {
    let mut line = line.to_owned();
    for replacements in 0..=MAX_REPLACEMENTS {
        let Ok(analysis) = maestro_shell::analyse(&line, cwd, &Machine(&cx.env)) else {
            return Ok(None);
        };
        let assessment = assess(cx, me, &analysis);
        if analysis.cut_short || !assessment.errors.is_empty() {
            return Ok(None);
        }

        // An amend goes first, because our own commit would hide it from the next round.
        let is_amend = |risk: &Risk| {
            matches!(
                risk,
                Risk::UndoCommit {
                    how: Undoing::Amend,
                    ..
                }
            )
        };
        let amend = assessment.risks.iter().position(is_amend);
        let Some(offending) = amend.or_else(|| assessment.risks.iter().position(is_refused)) else {
            let is_plain_text = text::plain_lines(&line) == line.trim_end_matches('\n');
            let is_of_use = replacements > 0 && is_plain_text && line.trim() != "true";
            return Ok(if is_of_use { Some(line) } else { None });
        };
        match replace(cx, me, &line, &analysis, &assessment, offending)? {
            Some(next) if next != line => line = next,
            _ => return Ok(None),
        }
    }
    Ok(None)
}

fn is_refused(risk: &Risk) -> bool {
    objection_to(risk).is_some() || judge_losses(std::slice::from_ref(risk)) != Decision::Pass
}

fn replace(
    cx: &Context,
    me: &Agent,
    text: &str,
    analysis: &Analysis,
    assessment: &Assessment,
    offending: usize,
) -> Result<Option<String>> {
    let step = assessment.risk_steps[offending];
    let elsewhere = context_elsewhere(cx, &analysis.steps[step])?;
    let mut line = Line {
        cx: elsewhere.as_ref().unwrap_or(cx),
        me,
        analysis,
        assessment,
        rewrite: Rewrite::of(text)?,
    };
    if let Risk::TakeTemporary { path, .. } = &assessment.risks[offending] {
        let replaced = neighbours::rename_temporary(&mut line, text, path);
        return Ok(replaced.and_then(|()| line.rewrite.finish()));
    }
    if let Some(script) = line.nested_script(step) {
        let Some(inner) = find_instead(cx, me, &script.folder, &script.text)? else {
            return Ok(None);
        };
        line.rewrite.replace(script.span, text::quote(&inner));
        return Ok(line.rewrite.finish());
    }

    // An agent with a branch of its own means that one, whatever else is wrong with the command.
    let misdirected = line
        .risks_of(step)
        .find(|risk| matches!(risk, Risk::Misdirected { .. }));
    let risk = misdirected.unwrap_or(&assessment.risks[offending]);

    let replaced = match &analysis.steps[step].words[..] {
        [program, ..] if program == "git" && line.git(step).is_none() => {
            adjusting::spell_plainly(&mut line, step)
        }
        [program, _, verb, ..] if program == "gh" && verb == "merge" => {
            adjusting::keep_branch(&mut line, step)
        }
        _ => replace_for_risk(&mut line, step, risk)?,
    };
    Ok(replaced.and_then(|()| line.rewrite.finish()))
}

/// Returns the context of a step that runs git in a submodule or in another linked checkout.
fn context_elsewhere(cx: &Context, step: &Step) -> Result<Option<Context>> {
    if let Some(call) = GitCall::of(step)
        && let Some(checkout) = Checkout::around(&call.folder)
        && checkout != cx.checkout
        && checkout.shares_store_with(&cx.checkout)
    {
        return Ok(Some(cx.at(&checkout.root)?));
    }
    Ok(None)
}

fn replace_for_risk(line: &mut Line, step: usize, risk: &Risk) -> Result<Replaced> {
    let replaced = match risk {
        Risk::Take { files, how, .. } if line.cx.checkout.has_operation_in_progress() => {
            operations::stage_own_part(line, step, files, *how)?
        }
        Risk::Kill { signal, .. } => neighbours::kill_own(line, step, signal.as_deref()),
        Risk::RemoveLock { path, .. } => neighbours::wait_for_lock(line, step, path),
        Risk::BlockedOperation { files, way_out } => {
            operations::clear_the_way(line, step, files, *way_out)?
        }
        Risk::UndoCommit {
            how: Undoing::Amend,
            ..
        } => adjusting::replace_amend(line, step)?,
        Risk::Stash {
            cause: StashCause::HookRunner(tool),
            ..
        } => adjusting::name_files_to_check(line, step, tool)?,
        Risk::Take { .. }
        | Risk::TakeSubmodule { .. }
        | Risk::BranchLines {
            what: Mistaken::Commit,
            ..
        }
        | Risk::Stash {
            cause: StashCause::CommitHook(_),
            ..
        }
        | Risk::Misdirected {
            what: Misdirected::Commit,
            ..
        } => committing::replace(line, step)?,
        Risk::Lose { .. }
        | Risk::BranchLines {
            what: Mistaken::Discard,
            ..
        } => discarding::replace(line, step)?,
        Risk::Stash {
            cause: StashCause::Command,
            ..
        }
        | Risk::BranchLines {
            what: Mistaken::Stash,
            ..
        } => stashing::replace(line, step)?,
        Risk::UndoCommit {
            how: Undoing::Squash,
            ..
        } => branches::replace_squash(line, step)?,
        Risk::Stash {
            cause: StashCause::Autostash | StashCause::Rebase,
            ..
        }
        | Risk::BranchLines {
            what: Mistaken::Pull,
            ..
        } => branches::replace_pull(line, step, None),
        Risk::TakeStash { .. } => stashing::replace_pop(line, step)?,
        Risk::Switch { .. } | Risk::CarryCommit(_) => branches::replace_switch(line, step)?,
        Risk::Misdirected { branch, what } => match what {
            Misdirected::Switch => branches::replace_switch(line, step)?,
            Misdirected::Pull => branches::replace_pull(line, step, Some(branch)),
            Misdirected::Push => branches::replace_push(line, step, branch)?,
            Misdirected::NewRef => branches::add_start(line, step, branch),
            Misdirected::PullRequest => branches::add_head(line, step, branch),
            _ => None,
        },
        _ => None,
    };
    Ok(replaced)
}
