//! What to run in place of `git checkout --`, `git restore`, `git reset --hard` and `git clean`.

use anyhow::Result;
use maestro_core::text;
use maestro_git::{history, refs};
use maestro_shell::GitOp;
use maestro_work::DirtyFile;

use super::own_files::{OnBranch, list_own_files};
use super::typed::{Line, Replaced, TypedGit};
use crate::assess::{covers, is_pattern};
use crate::risk::{FileAtRisk, Risk, Scope};

pub(super) fn replace(line: &mut Line, step: usize) -> Result<Replaced> {
    let Some(git) = line.git(step) else {
        return Ok(None);
    };
    let is_loss = |risk: &&Risk| matches!(risk, Risk::Lose { .. });
    let Some(&Risk::Lose {
        ref files, scope, ..
    }) = line.risks_of(step).find(is_loss)
    else {
        return Ok(None);
    };
    let source = match line.operation(step) {
        Some(GitOp::Discard { source, .. })
            if matches!(
                git.call.subcommand.as_str(),
                "checkout" | "restore" | "reset"
            ) =>
        {
            source.as_deref()
        }
        Some(GitOp::Clean { .. }) => None,
        _ => return Ok(None),
    };
    if git.call.subcommand == "checkout" && git.call.args.has("f force") {
        return Ok(None);
    }

    // A reset that only goes forward is a discard and a pull.
    let mut then_sync = String::new();
    if let Some(source) = source
        && source != "HEAD"
    {
        if git.call.subcommand != "reset" || !is_ahead_of_head(line, source)? {
            return Ok(None);
        }
        then_sync = format!(" && {} sync {}", git.maestro(), text::quote(source));
    }

    // The files at risk are those of now, and git would keep what the line stages or commits.
    if line.has_run(step, &["add", "commit"]) || (scope != Scope::Named && line.writes_in(0..step))
    {
        return Ok(None);
    }

    // Without a source, git keeps what is staged, and a discard would not.
    let is_staged = |file: &FileAtRisk| file.dirty.staged && file.dirty.has_lines_of(line.me);
    if source.is_none() && files.iter().any(is_staged) {
        return Ok(None);
    }

    let paths = match line.operation(step) {
        Some(GitOp::Discard { paths, .. }) => paths.as_slice(),
        _ => &[],
    };
    let Some(arguments) = arguments_of_discard(line, &git, paths, files, scope)? else {
        return Ok(None);
    };
    line.replace_with_maestro(&git, &format!("discard{arguments}{then_sync}"));
    Ok(Some(()))
}

/// Returns what makes a discard take the caller's part of `files`, and its changes in `paths`
/// that git cannot see. Each word stands after a space.
fn arguments_of_discard(
    line: &Line,
    git: &TypedGit,
    paths: &[String],
    files: &[FileAtRisk],
    scope: Scope,
) -> Result<Option<String>> {
    let is_clean = git.call.subcommand == "clean";
    let own_files = list_own_files(line)?;

    let mut taken = Vec::new();
    for own in &own_files {
        let is_at_risk = files
            .iter()
            .any(|file| file.dirty.file == own.file && file.dirty.has_lines_of(line.me));

        // What is only on the caller's branch is tracked for the caller, whatever git says.
        if is_clean && own.is_tracked {
            continue;
        }
        if is_at_risk || (own.is_change_hidden() && covers(&git.call.folder, paths, &own.file)) {
            taken.push(own);
        } else if own.is_change_hidden() && paths.iter().any(|path| is_pattern(&git.call, path)) {
            return Ok(None);
        }
    }

    // A discard refuses what it cannot save first.
    let size_limit = line.cx.config.settings.skip_over_bytes;
    if taken.is_empty()
        || taken
            .iter()
            .any(|own| maestro_core::fs::size(&own.file.absolute()) > size_limit)
    {
        return Ok(None);
    }

    // Once the caller has left its branch, going back means going back to HEAD.
    let has_committed_lines = taken.iter().any(|own| own.on_branch != OnBranch::No)
        && maestro_work::own_branch_name(line.cx, line.me)?.is_some();
    let option = if has_committed_lines {
        " --keep-committed"
    } else {
        ""
    };
    let is_taken = |dirty: &DirtyFile| taken.iter().any(|own| own.file == dirty.file);
    if scope == Scope::WholeCheckout && line.own_files()?.iter().all(is_taken) {
        return Ok(Some(option.to_owned()));
    }
    let names = git.name_files(taken.iter().map(|own| &own.file));
    Ok(names.map(|names| format!("{option}{names}")))
}

fn is_ahead_of_head(line: &Line, revision: &str) -> Result<bool> {
    let checkout = &line.cx.checkout;
    match (
        refs::resolve_user_input(&checkout.root, revision)?,
        refs::head(checkout)?,
    ) {
        (Some(target), Some(head)) => history::contains(checkout, &target, &head),
        _ => Ok(false),
    }
}
