//! Registering with Claude Code, through its own plugin commands.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use maestro_core::{Env, Error, Host, text};
use maestro_protocol::MARKETPLACE;
use serde_json::{Value, json};

use super::settings::{read, rewrite};
use super::{Receipt, manage, plugin_id};

/// They only look or speak. None changes a file, spends money or lifts protection.
const HARMLESS: [&str; 15] = [
    "status",
    "log",
    "diff",
    "blame",
    "history",
    "explain",
    "inbox",
    "send",
    "progress",
    "workspace list",
    "hooks list",
    "run plan",
    "run status",
    "run wait",
    "run logs",
];

fn file(env: &Env) -> Result<PathBuf> {
    Ok(env
        .claude_home()
        .ok_or(Error::NoHome)?
        .join("settings.json"))
}

fn parse(text: &str) -> Option<Value> {
    let text = text.trim_start_matches('\u{feff}');
    if text.trim().is_empty() {
        Some(json!({}))
    } else {
        serde_json::from_str(text).ok().filter(Value::is_object)
    }
}

fn settings(env: &Env) -> Result<Value> {
    let file = file(env)?;
    parse(&read(&file)?.unwrap_or_default()).with_context(|| {
        format!(
            "{} is not a JSON object; correct it, and try again",
            text::path(&file)
        )
    })
}

pub(crate) fn is_registered(env: &Env) -> bool {
    settings(env).is_ok_and(|settings| settings["enabledPlugins"][plugin_id()] == true)
}

/// A setting, the user's or this project's, that keeps our hooks from running.
pub(crate) fn hindrance(cx: &maestro_core::Context) -> Option<String> {
    let project = ["settings.json", "settings.local.json"]
        .map(|name| cx.checkout.root.join(".claude").join(name));
    file(&cx.env).into_iter().chain(project).find_map(|file| {
        let settings = parse(&read(&file).ok()??)?;
        let deed = if settings["disableAllHooks"] == true {
            Some("sets disableAllHooks")
        } else {
            (settings["enabledPlugins"][plugin_id()] == false).then_some("disables the plugin")
        };
        Some(format!("{} {}", text::path(&file), deed?))
    })
}

pub(super) fn register(env: &Env, dir: &Path) -> Result<()> {
    let (known, dir) = (
        settings(env)?["extraKnownMarketplaces"][MARKETPLACE].clone(),
        dir.to_string_lossy(),
    );
    // A local marketplace's plugin runs from its own folder, so an upgrade needs no more than laying it out.
    if is_registered(env) && known["source"]["path"] == *dir {
        say!("Claude Code has the plugin already.");
        return Ok(());
    }
    Receipt::open(env, Host::Claude, &file(env)?)?;
    if !known.is_null() {
        manage(env, Host::Claude, &["marketplace", "remove", MARKETPLACE])?;
    }
    manage(env, Host::Claude, &["marketplace", "add", &dir])?;
    manage(env, Host::Claude, &["install", &plugin_id()])?;
    say!("Every new `claude` session now loads maestro-worker.");
    Ok(())
}

pub(super) fn missing_rules(env: &Env) -> Result<Vec<String>> {
    let allowed = settings(env)?["permissions"]["allow"]
        .as_array()
        .cloned()
        .unwrap_or_default();
    Ok(HARMLESS
        .iter()
        .map(|command| format!("Bash(maestro {command} *)"))
        .filter(|rule| !allowed.contains(&json!(rule)))
        .collect())
}

pub(super) fn add_rules(env: &Env, rules: &[String]) -> Result<()> {
    let (mut receipt, mut settings) = (
        Receipt::open(env, Host::Claude, &file(env)?)?,
        settings(env)?,
    );
    receipt.rules.extend_from_slice(rules);
    receipt.save(env, Host::Claude)?;
    let allowed = settings["permissions"]["allow"]
        .as_array()
        .cloned()
        .unwrap_or_default();
    anyhow::ensure!(
        settings["permissions"].is_object() || settings["permissions"].is_null(),
        "`permissions` in {} is not an object; correct it",
        text::path(&file(env)?)
    );
    settings["permissions"]["allow"] = allowed
        .into_iter()
        .chain(rules.iter().map(|rule| json!(rule)))
        .collect();
    rewrite(&file(env)?, &format!("{settings:#}\n"))
}

/// Without the empty lists and tables that the host, or we, leave behind.
fn pruned(mut settings: Value) -> Value {
    for (parent, key) in [
        ("/permissions", "allow"),
        ("", "permissions"),
        ("", "enabledPlugins"),
        ("", "extraKnownMarketplaces"),
    ] {
        if let Some(Value::Object(fields)) = settings.pointer_mut(parent) {
            fields.retain(|name, value| name != key || *value != json!({}) && *value != json!([]));
        }
    }
    settings
}

pub(super) fn unregister(env: &Env) -> Result<()> {
    let (known, file) = (settings(env)?, file(env)?);
    let has_host = env.host_program(Host::Claude).is_ok();
    if has_host && !known["enabledPlugins"][plugin_id()].is_null() {
        manage(env, Host::Claude, &["uninstall", &plugin_id()])?;
    }
    if has_host && !known["extraKnownMarketplaces"][MARKETPLACE].is_null() {
        manage(env, Host::Claude, &["marketplace", "remove", MARKETPLACE])?;
    }
    let Some(receipt) = Receipt::load(env, Host::Claude)? else {
        return Ok(());
    };
    let mut settings = settings(env)?;
    // What a host that is gone can no longer take out.
    for (table, key) in [
        ("/enabledPlugins", plugin_id().as_str()),
        ("/extraKnownMarketplaces", MARKETPLACE),
    ] {
        settings
            .pointer_mut(table)
            .and_then(Value::as_object_mut)
            .and_then(|table| table.remove(key));
    }
    if let Some(Value::Array(allowed)) = settings.pointer_mut("/permissions/allow") {
        allowed.retain(|rule| !receipt.rules.iter().any(|ours| rule == ours));
    }
    rewrite(&file, &format!("{:#}\n", pruned(settings)))?;
    receipt.close(env, Host::Claude, &file, |text| parse(text).map(pruned))
}
