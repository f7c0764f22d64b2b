//! Our extension for Gemini CLI. It needs a folder of its own, because the name of its hook file is
//! fixed, and is Claude Code's too.
//!
//! We write that folder ourselves: `gemini extensions install` would also mark the current folder
//! as trusted.

use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use maestro_core::{Context, Env, Error, Host, Role, fs, text};
use serde_json::{Value, json};

use super::{ABILITIES, Gemini, event_name};
use crate::adapter::Adapter;
use crate::install::{Finding, Installation, is_outdated_file, read_verbatim, write_if_changed};
use crate::plugin::{self, PluginFile, SKILL, plugin_name};
use crate::{settings, wire};

const MANIFEST_FILE: &str = "gemini-extension.json";
/// In this file, `gemini extensions link` names the extension's folder.
const LINK_FILE: &str = ".gemini-extension-install.json";
const HOOKS_FILE: &str = "hooks/hooks.json";

/// Generates the hook file. `plugin` is the shell's word for the folder with `bin`.
fn hooks_file(role: Role, plugin: &str) -> Value {
    let entries = plugin::hook_entries(role, &ABILITIES);
    wire::hook_groups(&entries, event_name, "^(write_file|replace)$", |entry| {
        json!({
            "type": "command",
            "name": format!("maestro-{}", fs::base_name(Path::new(&entry.path))),
            "command": entry.line_that_cannot_fail(plugin, Host::Gemini),
            "timeout": entry.timeout_or_default() * 1000,
        })
    })
}

/// The extension as a folder of the plugin, for `gemini extensions link`.
pub(super) fn plugin_files(role: Role) -> Vec<PluginFile> {
    let hooks = hooks_file(role, "\"${extensionPath}/..\"");
    vec![
        PluginFile::json("gemini/gemini-extension.json", &plugin::manifest(role)),
        PluginFile::json("gemini/hooks/hooks.json", &hooks),
    ]
}

/// The extension as we install it, for the worker plugin in this folder. Its manifest comes last.
fn installed_files(plugin: &Path) -> [PluginFile; 3] {
    let hooks = hooks_file(Role::Worker, &text::quote(&plugin.to_string_lossy()));
    let mut manifest = plugin::manifest(Role::Worker);
    manifest["maestroPlugin"] = json!(plugin.to_string_lossy());
    [
        PluginFile::json(HOOKS_FILE, &hooks),
        PluginFile::text("skills/maestro/SKILL.md", SKILL),
        PluginFile::json(MANIFEST_FILE, &manifest),
    ]
}

fn installed_folder(env: &Env) -> Result<PathBuf> {
    let home = Gemini.home(env).ok_or(Error::NoHome)?;
    Ok(home.join("extensions").join(plugin_name(Role::Worker)))
}

fn read_json(file: &Path) -> Option<Value> {
    settings::parse_with_comments(&read_verbatim(file).ok()??)
}

/// The plugin that an extension of ours leads to: one that we have written, or the user has linked.
fn registered_plugin(env: &Env) -> Option<PathBuf> {
    let folder = installed_folder(env).ok()?;
    if let Some(link) = read_json(&folder.join(LINK_FILE)) {
        return Some(Path::new(link["source"].as_str()?).parent()?.to_owned());
    }
    let manifest = read_json(&folder.join(MANIFEST_FILE))?;
    manifest["maestroPlugin"].as_str().map(PathBuf::from)
}

pub(super) fn is_registered(env: &Env) -> bool {
    registered_plugin(env).is_some()
}

pub(super) fn is_outdated(env: &Env, plugin: &Path) -> bool {
    let folder = installed_folder(env).unwrap_or_default();
    installed_files(plugin)
        .iter()
        .any(|file| is_outdated_file(&folder.join(file.path), file))
}

pub(super) fn register(installation: &Installation) -> Result<()> {
    let folder = installed_folder(&installation.cx.env)?;
    ensure!(
        is_registered(&installation.cx.env) || !folder.join(MANIFEST_FILE).exists(),
        "{} is not ours; move it away, and try again",
        text::path(&folder)
    );

    fs::remove_optional(&folder.join(LINK_FILE))?;
    let mut has_changed = false;
    for file in installed_files(&installation.worker_plugin()) {
        has_changed |=
            write_if_changed(&folder.join(file.path), file.content.as_bytes(), file.mode)?;
    }

    (installation.say)(if has_changed {
        "Every new `gemini` session now loads maestro-worker."
    } else {
        "Gemini CLI has the plugin already."
    });
    if let Some(setting) = find_disabling_setting(installation.cx) {
        (installation.warn)(&format!("no hook will run here while {setting}"));
    }
    Ok(())
}

pub(super) fn unregister(env: &Env) -> Result<()> {
    if is_registered(env) {
        fs::remove_folder(&installed_folder(env)?)?;
    }
    Ok(())
}

pub(super) fn check(cx: &Context) -> Option<Finding> {
    Gemini.find_program(&cx.env).ok()?;
    let Some(plugin) = registered_plugin(&cx.env) else {
        return Some(Finding::not_installed(Host::Gemini));
    };
    if let Some(setting) = find_disabling_setting(cx) {
        return Some(Finding::fail(setting, "Remove that setting."));
    }

    let is_linked = installed_folder(&cx.env).ok()?.join(LINK_FILE).exists();
    let is_outdated_copy = || !is_linked && is_outdated(&cx.env, &plugin);
    Some(Finding::of_installed_copy(
        Host::Gemini,
        &plugin,
        is_outdated_copy,
    ))
}

/// Describes a setting, the user's or this project's, that keeps our hooks from running.
fn find_disabling_setting(cx: &Context) -> Option<String> {
    let home = Gemini.home(&cx.env)?;
    for folder in [&home, &cx.checkout.root.join(".gemini")] {
        let file = folder.join("settings.json");
        let hooks = &read_json(&file).unwrap_or_default()["hooksConfig"];
        if hooks["enabled"] == false {
            return Some(format!(
                "{} sets hooksConfig.enabled to false",
                text::path(&file)
            ));
        }

        let mut disabled = hooks["disabled"].as_array().into_iter().flatten();
        if disabled.any(|name| {
            name.as_str()
                .is_some_and(|name| name.starts_with("maestro-"))
        }) {
            return Some(format!(
                "{} has ours in hooksConfig.disabled",
                text::path(&file)
            ));
        }
    }

    // The last rule that covers this folder counts, and one with `!` disables the extension.
    let file = home.join("extensions/extension-enablement.json");
    let enablement = read_json(&file)?;
    let rules = enablement[plugin_name(Role::Worker)]["overrides"].as_array()?;
    let covers_checkout = |rule: &&str| cx.checkout.root.starts_with(rule.trim_matches(['!', '*']));
    let last_rule = rules
        .iter()
        .filter_map(Value::as_str)
        .rfind(covers_checkout)?;
    if last_rule.starts_with('!') {
        return Some(format!("{} disables the plugin", text::path(&file)));
    }
    None
}
