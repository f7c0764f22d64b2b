//! What hosts share in registering a plugin, and in leaving their settings as they were.

use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use anyhow::{Result, bail, ensure};
use maestro_core::process::{self, Limits};
use maestro_core::{Context, Env, Error, Host, Role, fs, text};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::hook::Hook;
use crate::plugin::{PluginFile, plugin_name};

/// One `maestro install`.
pub struct Installation<'a> {
    pub cx: &'a Context,
    /// The folder that holds both plugins.
    pub plugins: &'a Path,
    /// Every file of the worker plugin, from its folder.
    pub worker_files: &'a [String],
    /// Tells the user what has been done.
    pub say: &'a dyn Fn(&str),
    /// Warns the user.
    pub warn: &'a dyn Fn(&str),
}

impl Installation<'_> {
    /// The folder of the plugin that hosts are to load.
    pub fn worker_plugin(&self) -> PathBuf {
        self.plugins.join(plugin_name(Role::Worker))
    }
}

/// How bad a finding is.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Severity {
    Ok,
    Warn,
    Fail,
}

/// The result of one check of `maestro doctor`.
#[derive(Debug)]
pub struct Finding {
    pub severity: Severity,
    pub text: String,
    pub remedy: Option<String>,
}

impl Finding {
    pub fn ok(text: impl Into<String>) -> Self {
        Self {
            severity: Severity::Ok,
            text: text.into(),
            remedy: None,
        }
    }

    pub fn warn(text: impl Into<String>, remedy: impl Into<String>) -> Self {
        Self {
            severity: Severity::Warn,
            text: text.into(),
            remedy: Some(remedy.into()),
        }
    }

    pub fn fail(text: impl Into<String>, remedy: impl Into<String>) -> Self {
        Self {
            severity: Severity::Fail,
            ..Self::warn(text, remedy)
        }
    }

    pub(crate) fn not_installed(host: Host) -> Self {
        Self::warn(
            "the plugin is not installed, so its agents are not protected",
            install_step(host),
        )
    }

    /// Judges what we have installed in a host, which leads to the `plugin` in this folder.
    pub(crate) fn of_installed_copy(
        host: Host,
        plugin: &Path,
        is_outdated: impl Fn() -> bool,
    ) -> Self {
        let has_binary = |hook: &Hook| fs::is_executable(&plugin.join("bin").join(hook.binary()));
        if !Hook::ALL.iter().all(has_binary) {
            let text = format!("its plugin in {} lacks the hooks", text::path(plugin));
            Self::fail(text, install_step(host))
        } else if is_outdated() {
            Self::fail(
                "its plugin has been changed, or is of another release",
                install_step(host),
            )
        } else {
            Self::ok("the plugin is installed")
        }
    }
}

fn install_step(host: Host) -> String {
    format!("Run `maestro install --host {host}`.")
}

/// Runs one of a host's own `plugin` commands, away from any project's settings.
pub(crate) fn run_plugin_command(host: Host, program: &Path, args: &[&str]) -> Result<()> {
    let mut command = Command::new(program);
    command.arg("plugin").args(args).current_dir("/");
    let limits = Limits {
        timeout: Some(Duration::from_secs(120)),
        output: 1 << 16,
    };
    let output = process::run(&mut command, &[], limits)?;

    let printed = [output.stdout.as_slice(), &output.stderr].concat();
    ensure!(
        output.success(),
        "`{host} plugin {}` failed: {}",
        args.join(" "),
        String::from_utf8_lossy(&printed).trim()
    );
    Ok(())
}

/// Reads a file of the user's as it is, with any byte order mark and its own line ends.
pub(crate) fn read_verbatim(file: &Path) -> Result<Option<String>> {
    let Some(bytes) = fs::read_optional(file)? else {
        return Ok(None);
    };

    // The text is written back, so no byte may be lost.
    match String::from_utf8(bytes) {
        Ok(content) => Ok(Some(content)),
        Err(_) => bail!("{} is not valid UTF-8; save it as UTF-8", text::path(file)),
    }
}

/// Replaces a file of the user's, and keeps its mode and any link that leads to it.
pub(crate) fn rewrite(file: &Path, text: &str) -> Result<()> {
    let mode = file.metadata().map_or(fs::PRIVATE, |metadata| {
        metadata.permissions().mode() & 0o777
    });
    Ok(fs::write_atomically(
        &fs::resolve(file),
        text.as_bytes(),
        mode,
    )?)
}

/// What an install has done to one host.
#[derive(Default, Serialize, Deserialize)]
pub(crate) struct Receipt {
    /// The settings file before it. `None` if there was none.
    original: Option<String>,
    /// The allow rules that it added.
    pub(crate) rules: Vec<String>,
}

impl Receipt {
    fn path(env: &Env, host: Host) -> Result<PathBuf> {
        let folder = env.state_dir().ok_or(Error::NoHome)?;
        Ok(folder.join(format!("installed-{host}.json")))
    }

    /// Reads the receipt. A damaged one counts as none, so that it cannot block an uninstall.
    pub(crate) fn load(env: &Env, host: Host) -> Result<Option<Self>> {
        let Some(bytes) = fs::read_optional(&Self::path(env, host)?)? else {
            return Ok(None);
        };
        Ok(serde_json::from_slice(&bytes).ok())
    }

    /// Makes sure that there is a receipt. Call it before any change to `settings_file`.
    pub(crate) fn open(env: &Env, host: Host, settings_file: &Path) -> Result<Self> {
        if let Some(receipt) = Self::load(env, host)? {
            return Ok(receipt);
        }

        let receipt = Self {
            original: read_verbatim(settings_file)?,
            rules: Vec::new(),
        };
        receipt.save(env, host)?;
        Ok(receipt)
    }

    pub(crate) fn save(&self, env: &Env, host: Host) -> Result<()> {
        let json = serde_json::to_vec(self)?;
        Ok(fs::write_atomically(
            &Self::path(env, host)?,
            &json,
            fs::PRIVATE,
        )?)
    }

    /// Removes the receipt. If the settings mean what they did before, they get their old bytes
    /// back.
    pub(crate) fn close(
        self,
        env: &Env,
        host: Host,
        settings_file: &Path,
        parse: impl Fn(&str) -> Option<Value>,
    ) -> Result<()> {
        let before = parse(self.original.as_deref().unwrap_or_default());
        let now = parse(&read_verbatim(settings_file)?.unwrap_or_default());
        if now.is_some() && now == before {
            match &self.original {
                Some(original) => rewrite(settings_file, original)?,
                None => fs::remove_optional(settings_file)?,
            }
        }

        Ok(fs::remove_optional(&Self::path(env, host)?)?)
    }
}

/// Replaces a plugin with hooks that do nothing. A session that is open goes on calling them, and
/// would report each one that is missing as an error.
pub fn retire_plugin(plugin: &Path) -> Result<()> {
    const SILENT_HOOK: &str = "#!/bin/sh\n# Maestro was uninstalled. This can go once its sessions have ended.\ncat >/dev/null\n";

    let mut kept = vec![plugin.join("hooks/check")];
    kept.extend(Hook::ALL.map(|hook| plugin.join("bin").join(hook.binary())));
    for path in &kept {
        write_if_changed(path, SILENT_HOOK.as_bytes(), 0o755)?;
    }

    for folder in [plugin, &plugin.join("bin"), &plugin.join("hooks")] {
        for path in fs::list(folder)? {
            if kept.iter().any(|kept| kept.starts_with(&path)) {
                continue;
            }
            if path.is_dir() {
                fs::remove_folder(&path)?;
            } else {
                fs::remove_optional(&path)?;
            }
        }
    }
    Ok(())
}

/// Whether a file that we have installed is missing, or differs from this release's.
pub(crate) fn is_outdated_file(path: &Path, file: &PluginFile) -> bool {
    !std::fs::read(path).is_ok_and(|content| content == file.content.as_bytes())
}

/// Writes a file unless it is already right, and returns whether it did. The file is replaced in
/// one step, so running agents are safe.
pub fn write_if_changed(path: &Path, content: &[u8], mode: u32) -> Result<bool> {
    let has_content = fs::read_optional(path)?.is_some_and(|old| old == content);
    if has_content && fs::is_executable(path) == (mode & 0o100 != 0) {
        return Ok(false);
    }

    fs::create_parent(path)?;
    fs::write_atomically(path, content, mode)?;
    Ok(true)
}
