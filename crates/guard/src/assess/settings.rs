//! Commands that change git's hooks or identity for every checkout.

use std::path::Path;

use anyhow::Result;
use maestro_core::{Checkout, text};
use maestro_git::{config, hooks};
use maestro_shell::{Effect, GitCall, Step};

use super::Assessor;
use crate::risk::{Risk, SharedSetting};

const IDENTITY_KEYS: [&str; 6] = [
    "user.name",
    "user.email",
    "user.signingkey",
    "author.name",
    "author.email",
    "commit.gpgsign",
];

pub(super) fn assess(assessor: &mut Assessor, step: &Step) -> Result<()> {
    let Some((checkout, setting)) = find_change(assessor, step)? else {
        return Ok(());
    };
    let Some(cx) = maestro_work::existing_context_of(assessor.cx, &checkout)? else {
        return Ok(());
    };

    let mut others = cx.store.living()?;
    others.retain(|agent| agent.session() != assessor.me.session() && agent.parent.is_none());
    if !others.is_empty() {
        let names = text::list(others.iter().map(maestro_core::Agent::label), 3);
        assessor.add_risk(Risk::ChangeSetting {
            setting,
            others: names,
        });
    }
    Ok(())
}

/// Returns what a step changes, and a checkout of the repository whose agents feel that.
fn find_change(assessor: &Assessor, step: &Step) -> Result<Option<(Checkout, SharedSetting)>> {
    for effect in &step.effects {
        if let Effect::Write(path, _) | Effect::Remove(path) | Effect::MoveAway(path) = effect
            && is_hook(path)
        {
            return Ok(Checkout::around(path).map(|checkout| (checkout, SharedSetting::Hooks)));
        }
    }

    // The line may have made a repository of its own, which we cannot see yet.
    if assessor.earlier.has_made_repository && !step.words.iter().any(|word| word == "--global") {
        return Ok(None);
    }

    if let Some(call) = GitCall::of(step) {
        return find_config_change(assessor, &call);
    }
    if let (Some(folder), [program, operands @ ..]) = (&step.folder, &step.words[..])
        && program == "chmod"
        && let Some(hook) = operands
            .iter()
            .map(|name| folder.join(name))
            .find(|path| is_hook(path))
    {
        return Ok(Checkout::around(&hook).map(|checkout| (checkout, SharedSetting::Hooks)));
    }

    let words: Vec<&str> = step.words.iter().map(String::as_str).collect();
    let [tool, verb, ..] = &words[..] else {
        return Ok(None);
    };
    let is_hook_runner = matches!(*tool, "pre-commit" | "prek" | "lefthook" | "husky");
    let changes_hooks = matches!(*verb, "install" | "init" | "uninstall");
    if !is_hook_runner || !changes_hooks {
        return Ok(None);
    }

    let Some(folder) = &step.folder else {
        return Ok(None);
    };
    let Some(checkout) = Checkout::around(folder) else {
        return Ok(None);
    };

    // To install the same tool again changes nothing.
    let is_installed = hooks::stashing_tool(&checkout)? == Some(*tool)
        || hooks::folder(&checkout)?
            .iter()
            .any(|part| part == format!(".{tool}").as_str());
    if (*verb != "uninstall" && is_installed) || words.contains(&"--help") || words.contains(&"-h")
    {
        return Ok(None);
    }
    Ok(Some((checkout, SharedSetting::Hooks)))
}

/// Whether a path is a repository's folder of hooks, or a hook in it.
fn is_hook(path: &Path) -> bool {
    let is_in_folder = path
        .parent()
        .is_some_and(|folder| folder.ends_with(".git/hooks"));
    path.ends_with(".git/hooks") || (is_in_folder && path.extension().is_none())
}

fn find_config_change(
    assessor: &Assessor,
    call: &GitCall,
) -> Result<Option<(Checkout, SharedSetting)>> {
    let args = &call.args;
    if call.subcommand != "config" || args.has("worktree f file get get-all get-regexp l list") {
        return Ok(None);
    }

    let words: Vec<&str> = args.operands.iter().map(String::as_str).collect();
    let (key, value) = match words[..] {
        ["get", ..] => return Ok(None),
        ["user"] if args.has("remove-section") => ("user.name", None),
        ["unset", key, ..] => (key, None),
        [key, ..] if args.has("unset unset-all") => (key, None),
        ["set", key, value, ..] | [key, value, ..] => (key, Some(value)),
        _ => return Ok(None),
    };
    let setting = match key.to_lowercase() {
        key if key == "core.hookspath" || key.starts_with("hook.") => SharedSetting::Hooks,
        key if IDENTITY_KEYS.contains(&key.as_str()) => SharedSetting::Identity,
        _ => return Ok(None),
    };

    let checkout = match Checkout::around(&call.folder) {
        _ if args.has("global system") => assessor.cx.checkout.clone(),
        Some(checkout) => checkout,
        None => return Ok(None),
    };
    if config::text(&checkout, key)?.as_deref() == value {
        return Ok(None);
    }
    Ok(Some((checkout, setting)))
}
