//! Hosts whose plugins are JavaScript. A shim there starts our binaries with payloads in Claude
//! Code's format, and acts on their answers.
//!
//! The shim stays in the plugin. The host's own folder gets only a loader, which outlives a missing
//! or broken plugin.

use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use maestro_core::{Host, Role, fs, text};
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
    /// The loader's path in the host's folder.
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

    /// The plugin that the loader in the host's folder names. `None` if there is no loader of ours.
    pub(crate) fn registered_plugin(&self, home: &Path) -> Option<PathBuf> {
        let code = read_verbatim(&home.join(self.loader_path)).ok()??;
        let value = code
            .lines()
            .find_map(|line| line.strip_prefix(PLUGIN_LINE))?;
        serde_json::from_str(value.trim_end_matches(';')).ok()
    }

    pub(crate) fn is_outdated(&self, home: &Path, plugin: &Path) -> bool {
        is_outdated_file(&home.join(self.loader_path), &self.loader_for(plugin))
    }

    pub(crate) fn register(&self, home: &Path, installation: &Installation) -> Result<()> {
        let path = home.join(self.loader_path);
        let name = self.abilities.display_name;
        ensure!(
            !fs::is_present(&path) || self.registered_plugin(home).is_some(),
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

    pub(crate) fn unregister(&self, home: &Path) -> Result<()> {
        if self.registered_plugin(home).is_some() {
            fs::remove_optional(&home.join(self.loader_path))?;
        }
        Ok(())
    }

    pub(crate) fn check(&self, home: &Path) -> Finding {
        match self.registered_plugin(home) {
            Some(plugin) => {
                Finding::of_installed_copy(self.host, &plugin, || self.is_outdated(home, &plugin))
            }
            None => Finding::not_installed(self.host),
        }
    }
}

/// Notes that a call has failed, if the shim says so. Such a call still has a result to add to.
pub(crate) fn read_failure(event: &mut Event) {
    if let EventKind::PostTool { failed, .. } = &mut event.kind {
        *failed |= *event.payload.get("is_error") == true;
    }
}
