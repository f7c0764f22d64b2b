//! The parts of the two plugins that are the same for every host.

mod table;

use maestro_core::Role;
use serde_json::{Value, json};

pub use self::table::WAKE_TIMEOUT;
pub(crate) use self::table::{HookEntry, Program, hook_entries};

/// The name under which hosts know our list of plugins.
pub const MARKETPLACE: &str = "maestro";
/// That list's file, from the folder that holds both plugins.
pub const MARKETPLACE_FILE: &str = ".claude-plugin/marketplace.json";

/// The skill that tells an agent how to work beside others.
pub(crate) const SKILL: &str = include_str!("../../plugin/maestro.md");

/// A generated file of a plugin.
pub struct PluginFile {
    /// From the plugin's folder.
    pub path: &'static str,
    pub content: String,
    pub mode: u32,
}

impl PluginFile {
    pub(crate) fn text(path: &'static str, content: &str) -> Self {
        Self {
            path,
            content: content.to_owned(),
            mode: 0o644,
        }
    }

    pub(crate) fn json(path: &'static str, value: &Value) -> Self {
        Self::text(path, &format!("{value:#}\n"))
    }
}

/// A plugin's name, which is also its folder's.
pub fn plugin_name(role: Role) -> String {
    format!("maestro-{role}")
}

/// How hosts name the plugin that `maestro install` registers.
pub(crate) fn plugin_id() -> String {
    format!("{}@{MARKETPLACE}", plugin_name(Role::Worker))
}

fn description(role: Role) -> &'static str {
    match role {
        Role::Worker => {
            "Keeps coding agents in one repository from losing or committing each other's work"
        }
        Role::Orchestrator => "All that maestro-worker does, and fans work out to parallel workers",
    }
}

/// The fields that every host's manifest has.
pub(crate) fn manifest(role: Role) -> Value {
    json!({
        "name": plugin_name(role),
        "version": env!("CARGO_PKG_VERSION"),
        "description": description(role),
        "author": { "name": "Maestro hooks" },
        "license": env!("CARGO_PKG_LICENSE"),
    })
}

/// Generates the list of both plugins, which lie in `folder` from the marketplace's root.
pub fn marketplace(folder: &str) -> String {
    let mut plugins = Vec::new();
    for &role in Role::ALL {
        plugins.push(json!({
            "name": plugin_name(role),
            "source": format!("{folder}/{}", plugin_name(role)),
            "description": description(role),
        }));
    }

    let marketplace = json!({
        "name": MARKETPLACE,
        "description": description(Role::Worker),
        "owner": { "name": "Maestro hooks" },
        "plugins": plugins,
    });
    format!("{marketplace:#}\n")
}

/// The script, the skills, and what all shims share.
pub(crate) fn shared_files(role: Role) -> Vec<PluginFile> {
    let check = PluginFile {
        mode: 0o755,
        ..PluginFile::text("hooks/check", include_str!("../../plugin/check"))
    };
    let skill = PluginFile::text("skills/maestro/SKILL.md", SKILL);
    let shim = PluginFile::text(
        "shims/hooks.mjs",
        include_str!("../../plugin/shims/hooks.mjs"),
    );

    let mut files = vec![check, skill, shim];
    if role == Role::Orchestrator {
        files.push(PluginFile::text(
            "skills/run/SKILL.md",
            include_str!("../../plugin/run.md"),
        ));
    }
    files
}
