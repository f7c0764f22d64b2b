//! Registering with Claude Code, through its own plugin commands.

use std::path::{Path, PathBuf};

use anyhow::{Context as _, Result};
use maestro_core::{Agent, Checkout, Context, Env, Error, Host, Process, Role, Var, text};
use serde_json::{Value, json};

use super::Claude;
use crate::adapter::Adapter;
use crate::install::{Finding, Installation, Receipt, read_verbatim, run_plugin_command};
use crate::plugin::{MARKETPLACE, plugin_id, plugin_name};
use crate::settings;
use crate::worker::items_of;

fn settings_file(env: &Env) -> Result<PathBuf> {
    Ok(Claude.home(env).ok_or(Error::NoHome)?.join("settings.json"))
}

fn load_settings(env: &Env) -> Result<Value> {
    let file = settings_file(env)?;
    let source = read_verbatim(&file)?.unwrap_or_default();
    settings::parse(&source).with_context(|| {
        format!(
            "{} is not a JSON object; correct it, and try again",
            text::path(&file)
        )
    })
}

fn edit_settings(env: &Env, change: impl FnOnce(&str) -> Result<String>) -> Result<()> {
    settings::edit_file(&settings_file(env)?, change)
}

fn plugin_command(env: &Env, args: &[&str]) -> Result<()> {
    run_plugin_command(Host::Claude, &Claude.find_program(env)?, args)
}

pub(super) fn is_registered(env: &Env) -> bool {
    load_settings(env).is_ok_and(|settings| settings["enabledPlugins"][plugin_id()] == true)
}

pub(super) fn register(installation: &Installation) -> Result<()> {
    let env = &installation.cx.env;
    let plugins = installation.plugins.to_string_lossy();
    let settings = load_settings(env)?;
    let marketplace = &settings["extraKnownMarketplaces"][MARKETPLACE];

    // A local marketplace's plugin runs from its own folder, so an upgrade is in effect already.
    if is_registered(env) && marketplace["source"]["path"] == *plugins {
        (installation.say)("Claude Code has the plugin already.");
    } else {
        Receipt::open(env, Host::Claude, &settings_file(env)?)?;
        if !marketplace.is_null() {
            plugin_command(env, &["marketplace", "remove", MARKETPLACE])?;
        }
        plugin_command(env, &["marketplace", "add", &plugins])?;
        plugin_command(env, &["install", &plugin_id()])?;
        (installation.say)("Every new `claude` session now loads maestro-worker.");
    }

    if let Some(setting) = find_disabling_setting(installation.cx) {
        (installation.warn)(&format!("no hook will run here while {setting}"));
    }
    Ok(())
}

pub(super) fn unregister(env: &Env) -> Result<()> {
    // Twice, because removing the plugin can restore the original file, which may have the line.
    remove_status_line(env)?;
    remove_plugin(env)?;
    remove_status_line(env)
}

fn remove_status_line(env: &Env) -> Result<()> {
    let settings = load_settings(env)?;
    if has_our_status_line(&settings) {
        edit_settings(env, |source| settings::without_key(source, "statusLine"))?;
    }
    Ok(())
}

/// Whether the status line runs `maestro statusline`, and nothing else.
fn has_our_status_line(settings: &Value) -> bool {
    let line = settings["statusLine"]["command"]
        .as_str()
        .unwrap_or_default();
    let Ok(outline) = maestro_shell::Outline::of(line) else {
        return false;
    };
    // The program's path may have a variable in it, so its end is read from the text.
    let program = line.split(" statusline").next().unwrap_or_default();
    let name = program.trim_matches([' ', '"', '\'']).rsplit('/').next();
    matches!(&outline.commands[..], [only] if only.word(1) == Some("statusline"))
        && matches!(name, Some("maestro" | "maestro-hooks"))
}

fn remove_plugin(env: &Env) -> Result<()> {
    let settings = load_settings(env)?;
    if Claude.find_program(env).is_ok() {
        if !settings["enabledPlugins"][plugin_id()].is_null() {
            plugin_command(env, &["uninstall", &plugin_id()])?;
        }
        if !settings["extraKnownMarketplaces"][MARKETPLACE].is_null() {
            plugin_command(env, &["marketplace", "remove", MARKETPLACE])?;
        }
    }

    // This also takes out what a host that is gone no longer can.
    let Some(receipt) = Receipt::load(env, Host::Claude)? else {
        return Ok(());
    };
    edit_settings(env, |source| settings::without_ours(source, &receipt.rules))?;

    let parse_without_empty_tables = |source: &str| {
        let mut settings = settings::parse(&settings::without_ours(source, &[]).ok()?)?;
        if has_our_status_line(&settings) {
            settings.as_object_mut()?.remove("statusLine");
        }
        Some(settings)
    };
    receipt.close(
        env,
        Host::Claude,
        &settings_file(env)?,
        parse_without_empty_tables,
    )
}

pub(super) fn missing_allow_rules(env: &Env, subcommands: &[&str]) -> Result<Vec<String>> {
    let settings = load_settings(env)?;
    let allowed = items_of(&settings["permissions"]["allow"]);

    let rules = subcommands
        .iter()
        .map(|subcommand| format!("Bash(maestro {subcommand} *)"));
    Ok(rules
        .filter(|rule| !allowed.contains(&json!(rule)))
        .collect())
}

pub(super) fn add_allow_rules(env: &Env, rules: &[String]) -> Result<()> {
    let mut receipt = Receipt::open(env, Host::Claude, &settings_file(env)?)?;
    receipt.rules.extend_from_slice(rules);
    receipt.save(env, Host::Claude)?;

    edit_settings(env, |source| settings::with_allow_rules(source, rules))
}

pub(super) fn check(cx: &Context) -> Option<Finding> {
    cx.env.find_program("claude")?;

    Some(if let Some(setting) = find_disabling_setting(cx) {
        Finding::fail(setting, "Remove that setting.")
    } else if is_in_unprotected_session(cx) {
        Finding::fail(
            "the session that runs this command has not called our hooks here, so it is not \
             protected",
            "Run `maestro install`, and start a new session without --bare.",
        )
    } else if is_registered(&cx.env) && has_replaceable_name(&cx.env) {
        Finding::warn(
            "the installed plugin is of an older release, which the Maestro server's CLI unloads \
             from its sessions",
            "Run `maestro install`.",
        )
    } else if is_registered(&cx.env) {
        Finding::ok("the plugin is installed")
    } else {
        Finding::warn(
            "the plugin loads only with --plugin-dir",
            "Run `maestro install`.",
        )
    })
}

/// Whether an agent runs this command in its own project, and the store has never heard of it.
fn is_in_unprotected_session(cx: &Context) -> bool {
    let Some(session) = cx.env.get(Var::ClaudeSession) else {
        return false;
    };
    let host = cx
        .env
        .get(Var::ClaudePid)
        .and_then(|pid| pid.parse::<u32>().ok());

    // An agent is known only in the repository where its session runs.
    let host_folder = host.and_then(|pid| Process::find(pid)?.folder());
    let is_elsewhere = host_folder
        .is_some_and(|folder| !Checkout::discover(&folder).shares_store_with(&cx.checkout));
    !is_elsewhere && matches!(cx.store.load::<Agent>(session), Ok(None))
}

/// Whether the installed plugin has a name under which the server's CLI would unload it.
fn has_replaceable_name(env: &Env) -> bool {
    installed_plugin_name(env).is_some_and(|name| name != super::LOADED_NAME)
}

fn installed_plugin_name(env: &Env) -> Option<String> {
    let settings = load_settings(env).ok()?;
    let plugins = settings["extraKnownMarketplaces"][MARKETPLACE]["source"]["path"].as_str()?;
    let plugin = Path::new(plugins).join(plugin_name(Role::Worker));

    let Ok(Some(source)) = read_verbatim(&plugin.join(".claude-plugin/plugin.json")) else {
        return None;
    };
    settings::parse(&source)?["name"]
        .as_str()
        .map(str::to_owned)
}

/// Describes a setting, the user's or this project's, that keeps our hooks from running.
fn find_disabling_setting(cx: &Context) -> Option<String> {
    let mut files = Vec::from_iter(settings_file(&cx.env));
    for name in ["settings.json", "settings.local.json"] {
        files.push(cx.checkout.root.join(".claude").join(name));
    }

    settings::find_disabling_setting(&files)
}
