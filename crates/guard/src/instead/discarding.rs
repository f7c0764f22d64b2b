//! What to run in place of `git checkout --`, `git restore`, `git reset --hard` and `git clean`.

use anyhow::Result;
use maestro_core::text;
use maestro_git::{history, refs};
use maestro_shell::GitOp;

use super::own_files::list_own_files;
use super::typed::{Line, Replaced};
use crate::risk::{FileAtRisk, Scope};

pub(super) fn replace(
    line: &mut Line,
    step: usize,
    files: &[FileAtRisk],
    scope: Scope,
) -> Result<Replaced> {
    let Some(git) = line.git(step) else {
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

    let mut own: Vec<_> = files.iter().map(|file| &file.dirty).collect();
    own.retain(|dirty| dirty.has_lines_of(line.me));

    // A file that only the caller's branch has is untracked for git, but not for the caller. A
    // discard would remove it, and not put it back as it was committed.
    let is_clean = git.call.subcommand == "clean";
    for on_branch in list_own_files(line)?.iter().filter(|own| own.is_tracked) {
        if on_branch.is_changed_on_own_branch && !is_clean && scope != Scope::Named {
            return Ok(None);
        }
        own.retain(|dirty| !dirty.untracked || dirty.file != on_branch.file);
    }
    // Without a source, git keeps what is staged, and a discard would not.
    if own.is_empty() || (source.is_none() && own.iter().any(|dirty| dirty.staged)) {
        return Ok(None);
    }
    // A discard refuses what it cannot save first.
    let size_limit = line.cx.config.settings.skip_over_bytes;
    if own
        .iter()
        .any(|dirty| maestro_core::fs::size(&dirty.file.absolute()) > size_limit)
    {
        return Ok(None);
    }

    let is_all = scope == Scope::WholeCheckout && own.len() == line.own_files()?.len();
    let names = if is_all {
        Some(String::new())
    } else {
        git.name_files(own.iter().map(|dirty| &dirty.file))
    };
    let Some(names) = names else { return Ok(None) };

    line.replace_with_maestro(&git, &format!("discard{names}{then_sync}"));
    Ok(Some(()))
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
