//! Registering with Codex. Trusting the hooks stays the user's step.

use std::path::{Path, PathBuf};

use anyhow::{Context as _, Result};
use maestro_core::{Env, Error, Host, Role, fs, parse_toml, text};
use serde_json::Value;
use toml_edit::DocumentMut;

use super::{Codex, stop_table};
use crate::adapter::Adapter;
use crate::install::{Installation, Receipt, read_verbatim, rewrite, run_plugin_command};
use crate::plugin::{MARKETPLACE, plugin_id, plugin_name};

pub(super) const TRUST_STEP: &str = "Start `codex`, and trust them under \"Hooks need review\" \
                                     or in /hooks. It asks again after every upgrade.";

pub(super) fn settings_file(env: &Env) -> Result<PathBuf> {
    Ok(Codex.home(env).ok_or(Error::NoHome)?.join("config.toml"))
}

fn parse_settings(source: &str) -> Option<Value> {
    parse_toml(&text::decode(source.as_bytes()).ok()?).ok()
}

/// Reads one of Codex's files. One that it cannot use either has no settings.
pub(super) fn read_settings(file: &Path) -> Value {
    match read_verbatim(file) {
        Ok(Some(source)) => parse_settings(&source).unwrap_or_default(),
        Ok(None) | Err(_) => Value::Null,
    }
}

/// Parses a file for editing.
pub(super) fn parse_document(file: &Path, source: &str) -> Result<DocumentMut> {
    source.parse().with_context(|| {
        format!(
            "{} is not valid TOML; correct it, and try again",
            text::path(file)
        )
    })
}

fn plugin_command(env: &Env, args: &[&str]) -> Result<()> {
    run_plugin_command(Host::Codex, &Codex.find_program(env)?, args)
}

pub(super) fn is_registered(env: &Env) -> bool {
    settings_file(env)
        .is_ok_and(|file| read_settings(&file)["plugins"][plugin_id()]["enabled"] == true)
}

/// The folder in which Codex keeps a copy of the plugin for each version.
fn copies_folder(env: &Env) -> PathBuf {
    let cache = Codex.home(env).unwrap_or_default().join("plugins/cache");
    cache.join(MARKETPLACE).join(plugin_name(Role::Worker))
}

pub(super) fn has_outdated_copy(env: &Env, folder: &Path, files: &[String]) -> bool {
    let copy = copies_folder(env).join(env!("CARGO_PKG_VERSION"));

    let read = |path: PathBuf| std::fs::read(path).ok();
    files
        .iter()
        .any(|file| read(copy.join(file)) != read(folder.join(file)))
}

pub(super) fn register(installation: &Installation) -> Result<()> {
    stop_table::move_to_our_files(installation)?;

    let env = &installation.cx.env;
    let file = settings_file(env)?;
    let plugins = installation.plugins.to_string_lossy();
    let settings = read_settings(&file);
    let known_source = &settings["marketplaces"][MARKETPLACE]["source"];
    let has_marketplace = *known_source == *plugins;

    let worker_plugin = installation.worker_plugin();
    let is_current = !has_outdated_copy(env, &worker_plugin, installation.worker_files);
    if is_registered(env) && has_marketplace && is_current {
        (installation.say)("Codex has the plugin already.");
    } else {
        fs::create_private_dir(file.parent().unwrap_or(&file))?;
        Receipt::open(env, Host::Codex, &file)?;
        if !has_marketplace {
            if !known_source.is_null() {
                plugin_command(env, &["marketplace", "remove", MARKETPLACE])?;
            }
            plugin_command(env, &["marketplace", "add", &plugins])?;
        }
        plugin_command(env, &["add", &plugin_id()])?;
        (installation.say)("Codex now has maestro-worker.");
    }

    (installation.say)(&format!(
        "One step is yours: Codex skips hooks in silence until you trust them. {TRUST_STEP}"
    ));
    Ok(())
}

/// Codex's own `plugin remove` would delete its copy, and an open session then reports each hook as
/// failed. It does so too if the copy's files change, so that stays as it is.
pub(super) fn unregister(env: &Env) -> Result<()> {
    remove_setting(env, "plugins", &plugin_id())?;
    remove_setting(env, "marketplaces", MARKETPLACE)?;

    match Receipt::load(env, Host::Codex)? {
        Some(receipt) => receipt.close(env, Host::Codex, &settings_file(env)?, parse_settings),
        None => Ok(()),
    }
}

/// Removes a key from a table.
fn remove_setting(env: &Env, table: &str, key: &str) -> Result<()> {
    let file = settings_file(env)?;
    if read_settings(&file)[table][key].is_null() {
        return Ok(());
    }

    let mut document = parse_document(&file, &read_verbatim(&file)?.unwrap_or_default())?;
    if let Some(table) = document[table].as_table_like_mut() {
        table.remove(key);
    }
    rewrite(&file, &document.to_string())
}
