//! Registering with Copilot CLI. That is two keys in its settings, the same as Claude Code's.

use std::path::PathBuf;

use anyhow::{Context as _, Result};
use maestro_core::{Context, Env, Error, Host, Role, fs, text};
use serde_json::Value;

use super::{Copilot, HOOKS_FILE};
use crate::adapter::Adapter;
use crate::install::{Finding, Installation, Receipt, read_verbatim};
use crate::plugin::{MARKETPLACE, plugin_id, plugin_name};
use crate::settings;

/// A project's settings that it reads.
const PROJECT_SETTINGS: [&str; 4] = [
    ".github/copilot/settings.json",
    ".github/copilot/settings.local.json",
    ".claude/settings.json",
    ".claude/settings.local.json",
];

fn settings_file(env: &Env) -> Result<PathBuf> {
    Ok(Copilot
        .home(env)
        .ok_or(Error::NoHome)?
        .join("settings.json"))
}

fn load_settings(env: &Env) -> Result<Value> {
    let file = settings_file(env)?;
    let source = read_verbatim(&file)?.unwrap_or_default();
    settings::parse_with_comments(&source).with_context(|| {
        format!(
            "{} is not a JSON object; correct it, and try again",
            text::path(&file)
        )
    })
}

pub(super) fn is_registered(env: &Env) -> bool {
    load_settings(env).is_ok_and(|settings| settings["enabledPlugins"][plugin_id()] == true)
}

/// The folder of both plugins, as the settings have it.
fn registered_folder(env: &Env) -> Option<PathBuf> {
    let settings = load_settings(env).ok()?;
    let source = &settings["extraKnownMarketplaces"][MARKETPLACE]["source"];
    source["path"].as_str().map(PathBuf::from)
}

pub(super) fn register(installation: &Installation) -> Result<()> {
    let env = &installation.cx.env;
    let file = settings_file(env)?;
    load_settings(env)?;

    // The plugin runs from its own folder, so an upgrade is in effect already.
    if is_registered(env) && registered_folder(env).as_deref() == Some(installation.plugins) {
        (installation.say)("Copilot CLI has the plugin already.");
    } else {
        fs::create_parent(&file)?;
        Receipt::open(env, Host::Copilot, &file)?;
        settings::edit_file(&file, |source| {
            settings::with_ours(source, installation.plugins)
        })?;
        (installation.say)("Every new `copilot` session now loads maestro-worker.");
    }

    if let Some(setting) = find_disabling_setting(installation.cx) {
        (installation.warn)(&format!("no hook will run here while {setting}"));
    }
    Ok(())
}

pub(super) fn unregister(env: &Env) -> Result<()> {
    let receipt = Receipt::load(env, Host::Copilot)?;
    if receipt.is_none() && !is_registered(env) {
        return Ok(());
    }

    let file = settings_file(env)?;
    if file.exists() {
        settings::edit_file(&file, settings::without_plugin)?;
    }

    let parse_without_empty_tables =
        |source: &str| settings::parse_with_comments(&settings::without_plugin(source).ok()?);
    match receipt {
        Some(receipt) => receipt.close(env, Host::Copilot, &file, parse_without_empty_tables),
        None => Ok(()),
    }
}

pub(super) fn check(cx: &Context) -> Option<Finding> {
    Copilot.find_program(&cx.env).ok()?;

    if !is_registered(&cx.env) {
        return Some(Finding::not_installed(Host::Copilot));
    }
    if let Some(setting) = find_disabling_setting(cx) {
        return Some(Finding::fail(setting, "Remove that setting."));
    }

    let plugins = registered_folder(&cx.env).unwrap_or_default();
    let plugin = plugins.join(plugin_name(Role::Worker));
    let is_outdated = || !plugin.join(HOOKS_FILE).exists();
    Some(Finding::of_installed_copy(
        Host::Copilot,
        &plugin,
        is_outdated,
    ))
}

fn find_disabling_setting(cx: &Context) -> Option<String> {
    let mut files = Vec::from_iter(settings_file(&cx.env));
    files.extend(PROJECT_SETTINGS.map(|name| cx.checkout.root.join(name)));
    settings::find_disabling_setting(&files)
}
