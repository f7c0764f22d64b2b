//! The files of both plugins, and where they go.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use maestro_core::{Env, Error, IoContext, Role, fs, process};
use maestro_hosts::{
    Hook, MARKETPLACE_FILE, plugin_files, plugin_name, retire_plugin, write_if_changed,
};

const EXECUTABLE: u32 = 0o755;

/// Returns the folder of the plugins that `maestro install` registers.
pub(super) fn installed_dir(env: &Env) -> Result<PathBuf> {
    Ok(env.data_dir().ok_or(Error::NoHome)?.join("plugins"))
}

/// Returns the folder with a copy of the plugins for each release that has started a session.
fn copies_dir(env: &Env) -> Result<PathBuf> {
    Ok(env.data_dir().ok_or(Error::NoHome)?.join("copies"))
}

/// Returns the plugin that lies beside the one which this program is in, if there is one.
fn plugin_beside_us(role: Role) -> Result<Option<PathBuf>> {
    // This program is then `PLUGINS/PLUGIN/bin/maestro`.
    let maestro = process::maestro_path()?;
    let plugin = maestro
        .ancestors()
        .nth(3)
        .map(|plugins| plugins.join(plugin_name(role)));
    Ok(plugin.filter(|plugin| plugin.join("bin/pre-tool").exists()))
}

/// Returns the plugin for a session that we start. The installed ones are left to `maestro
/// install`.
pub(crate) fn plugin_path(env: &Env, role: Role) -> Result<PathBuf> {
    match plugin_beside_us(role)? {
        Some(plugin) => Ok(plugin),
        None => Ok(this_releases_copy(env)?.join(plugin_name(role))),
    }
}

/// Like [`plugin_path`], and lays the plugin out if need be.
pub(crate) fn ensure_plugin(env: &Env, role: Role) -> Result<PathBuf> {
    if plugin_beside_us(role)?.is_none() {
        lay_out(&this_releases_copy(env)?)?;
    }
    plugin_path(env, role)
}

fn this_releases_copy(env: &Env) -> Result<PathBuf> {
    Ok(copies_dir(env)?.join(env!("CARGO_PKG_VERSION")))
}

/// Finds a hook that came with this program: under its cargo name, or in a plugin under its short
/// one.
pub(crate) fn hook_binary(hook: Hook) -> Result<PathBuf> {
    let maestro = process::maestro_path()?;
    let name = hook.binary();
    let in_worker_plugin = format!("../../{}/bin/{name}", plugin_name(Role::Worker));

    let candidates = [&format!("maestro-hook-{name}"), name, &in_worker_plugin];
    let mut paths = candidates
        .iter()
        .map(|candidate| maestro.with_file_name(candidate));
    paths.find(|path| fs::is_executable(path)).with_context(|| {
        format!(
            "the hook `{name}` is missing beside {}; \
             run `maestro-hooks install` from the npm package, or `make install` in a clone",
            maestro.display()
        )
    })
}

/// Returns each program of a plugin: its path in the plugin, and where it is copied from.
fn binaries(role: Role) -> Result<Vec<(String, PathBuf)>> {
    let mut binaries = vec![("bin/maestro".to_owned(), process::maestro_path()?)];
    for hook in Hook::ALL {
        if hook.serves(role) {
            binaries.push((format!("bin/{}", hook.binary()), hook_binary(hook)?));
        }
    }
    Ok(binaries)
}

/// Lists every file of a plugin, from its folder.
pub(super) fn file_names(role: Role) -> Result<Vec<String>> {
    let mut names: Vec<String> = binaries(role)?.into_iter().map(|(name, _)| name).collect();
    names.extend(plugin_files(role).iter().map(|file| file.path.to_owned()));
    Ok(names)
}

/// Replaces every plugin that we have laid out with hooks that do nothing.
pub(super) fn retire_all(env: &Env) -> Result<()> {
    let mut folders = fs::list(&copies_dir(env)?)?;
    folders.push(installed_dir(env)?);

    for folder in folders {
        for &role in Role::ALL {
            let plugin = folder.join(plugin_name(role));
            if plugin.is_dir() {
                retire_plugin(&plugin)?;
            }
        }
        if let Some(marketplace_folder) = folder.join(MARKETPLACE_FILE).parent() {
            fs::remove_folder(marketplace_folder)?;
        }
    }
    Ok(())
}

/// Writes both plugins under `dir`, and returns whether anything had to change.
pub(super) fn lay_out(dir: &Path) -> Result<bool> {
    let mut has_changed = false;
    for &role in Role::ALL {
        let plugin = dir.join(plugin_name(role));

        // Binaries come first, so that a hook file never names one that is not there.
        for (name, source) in binaries(role)? {
            let content = std::fs::read(&source).at("read", &source)?;
            has_changed |= write_if_changed(&plugin.join(name), &content, EXECUTABLE)?;
        }
        for file in plugin_files(role) {
            has_changed |=
                write_if_changed(&plugin.join(file.path), file.content.as_bytes(), file.mode)?;
        }
    }
    Ok(has_changed)
}
