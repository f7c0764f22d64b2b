//! Hosts whose plugins are JavaScript. A shim there starts our binaries with payloads in Claude
//! Code's format, and acts on their answers.
//!
//! The shim stays in the plugin. The host's own folder gets only a loader, which outlives a missing
//! or broken plugin.

use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use maestro_core::{Env, Error, Host, Role, fs, text};
use serde_json::json;

use crate::abilities::Abilities;
use crate::event::{Event, EventKind};
use crate::install::{Finding, Installation, is_outdated_file, read_verbatim, write_if_changed};
use crate::plugin::{self, PluginFile};
use crate::wire;

/// How the line of a loader starts that names the plugin's folder.
const PLUGIN_LINE: &str = "const PLUGIN = ";

/// The files by which one host loads us.
pub(crate) struct Shim {
    pub(crate) host: Host,
    pub(crate) abilities: &'static Abilities,
    /// The path of its code in the plugin, and that code.
    pub(crate) code: (&'static str, &'static str),
    /// The path of its hook file in the plugin.
    pub(crate) hooks_file: &'static str,
    /// The tools after which `track-file` runs.
    pub(crate) edit_tools: &'static str,
    /// The loader's code, with an empty `PLUGIN`.
    pub(crate) loader: &'static str,
    /// Finds the host's folder.
    pub(crate) home: fn(&Env) -> Option<PathBuf>,
    /// The loader's path in that folder.
    pub(crate) loader_path: &'static str,
}

impl Shim {
    pub(crate) fn plugin_files(&self, role: Role) -> Vec<PluginFile> {
        let entries = plugin::hook_entries(role, self.abilities);
        let hooks = wire::hook_groups(&entries, wire::event_name, self.edit_tools, |entry| {
            json!({
                "command": entry.path,
                "args": entry.arguments_under(self.host),
                "timeout": entry.timeout_or_default(),
            })
        });

        let (path, code) = self.code;
        vec![
            PluginFile::text(path, code),
            PluginFile::json(self.hooks_file, &hooks),
        ]
    }

    fn loader_for(&self, plugin: &Path) -> PluginFile {
        let line = format!("{PLUGIN_LINE}{};", json!(plugin.to_string_lossy()));
        let code = self.loader.replace(&format!("{PLUGIN_LINE}\"\";"), &line);
        PluginFile::text(self.loader_path, &code)
    }

    fn loader_file(&self, env: &Env) -> Result<PathBuf> {
        Ok((self.home)(env)
            .ok_or(Error::NoHome)?
            .join(self.loader_path))
    }

    /// The plugin that the loader in the host's folder names. `None` if there is no loader of ours.
    pub(crate) fn registered_plugin(&self, env: &Env) -> Option<PathBuf> {
        let code = read_verbatim(&self.loader_file(env).ok()?).ok()??;
        let value = code
            .lines()
            .find_map(|line| line.strip_prefix(PLUGIN_LINE))?;
        serde_json::from_str(value.trim_end_matches(';')).ok()
    }

    pub(crate) fn is_outdated(&self, env: &Env, plugin: &Path) -> bool {
        self.loader_file(env)
            .is_ok_and(|file| is_outdated_file(&file, &self.loader_for(plugin)))
    }

    pub(crate) fn register(&self, installation: &Installation) -> Result<()> {
        let env = &installation.cx.env;
        let path = self.loader_file(env)?;
        let name = self.abilities.display_name;
        ensure!(
            !fs::is_present(&path) || self.registered_plugin(env).is_some(),
            "{} is not ours; rename it, and try again",
            text::path(&path)
        );

        let loader = self.loader_for(&installation.worker_plugin());
        if write_if_changed(&path, loader.content.as_bytes(), loader.mode)? {
            let host = self.host;
            (installation.say)(&format!(
                "Every new `{host}` session now loads maestro-worker."
            ));
        } else {
            (installation.say)(&format!("{name} has the plugin already."));
        }
        Ok(())
    }

    pub(crate) fn unregister(&self, env: &Env) -> Result<()> {
        if self.registered_plugin(env).is_some() {
            fs::remove_optional(&self.loader_file(env)?)?;
        }
        Ok(())
    }

    pub(crate) fn check(&self, env: &Env) -> Option<Finding> {
        env.find_program(self.host.as_str())?;
        Some(match self.registered_plugin(env) {
            Some(plugin) => {
                Finding::of_installed_copy(self.host, &plugin, || self.is_outdated(env, &plugin))
            }
            None => Finding::not_installed(self.host),
        })
    }
}

/// Notes that a call has failed, if the shim says so. Such a call still has a result to add to.
pub(crate) fn read_failure(event: &mut Event) {
    if let EventKind::PostTool { failed, .. } = &mut event.kind {
        *failed |= *event.payload.get("is_error") == true;
    }
}
