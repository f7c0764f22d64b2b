//! Layered configuration. Loading never fails: what is wrong becomes a [`Problem`], and defaults
//! apply.

mod commands;
mod document;
mod glob;
mod load;
mod problem;
mod rules;
mod settings;
mod trust;

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde_json::{Value, json};

pub use self::commands::{Dialect, On, OnError, UserCommand, parse_duration};
pub use self::document::parse_toml;
pub use self::glob::Glob;
use self::load::Loader;
pub use self::problem::{Problem, nearest};
pub use self::rules::RuleSettings;
pub use self::settings::{Granularity, RunStart, Settings, WorkspaceOnly};
pub use self::trust::Trust;
use self::trust::TrustLevel;
use crate::checkout::Checkout;
use crate::sys::env::{Env, Var};

/// Stands in [`Config::withheld`] for every key of a file that cannot be parsed.
const EVERY_KEY: &str = "*";

/// The configuration in force.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Config {
    pub settings: Settings,
    /// By section, such as `pre_tool`.
    pub rules: BTreeMap<String, RuleSettings>,
    /// Where each key that is not at its default was set.
    pub sources: BTreeMap<String, String>,
    pub commands: Vec<UserCommand>,
    pub problems: Vec<Problem>,
    /// Keys that a file sets, and that do not apply because it is not trusted.
    pub withheld: Vec<String>,
}

impl Config {
    /// The project's own file, from a checkout's root.
    pub const PROJECT_FILE: &str = ".maestro/hooks.toml";

    /// Reads the user's files, the project's, the one that `--config` or `MAESTRO_CONFIG` names,
    /// and the environment. A later one wins.
    pub fn load(checkout: &Checkout, env: &Env, explicit_file: Option<&Path>) -> Self {
        let mut loader = Loader::default();
        for file in Self::user_files(env) {
            loader.read_user_file(&file);
        }
        if let Some(file) = Self::project_file(checkout, Self::PROJECT_FILE) {
            loader.read_project_file(&file, &Trust::new(checkout, env));
        }
        if let Some(file) = explicit_file
            .map(Path::to_owned)
            .or_else(|| env.path(Var::Config))
        {
            loader.read_explicit_file(&file);
        }
        loader.read_variables(env);
        loader.finish()
    }

    /// Reads what a file would declare if it were trusted.
    pub fn of_file(file: &Path, content: &[u8]) -> Self {
        let mut loader = Loader::default();
        loader.apply_file(file, content, TrustLevel::Trusted, |_key| true);
        loader.finish()
    }

    /// Like [`Self::of_file`], for one key of a file whose other keys are another program's.
    pub fn of_key(file: &Path, content: &[u8], wanted: &str) -> Self {
        let mut loader = Loader::default();
        loader.apply_file(file, content, TrustLevel::Trusted, |key| {
            key.starts_with(wanted)
        });
        loader.finish()
    }

    /// The user's own files, in the order in which they are read.
    pub fn user_files(env: &Env) -> Vec<PathBuf> {
        match env.config_home() {
            Some(home) => vec![
                home.join("maos/hooks.toml"),
                home.join("maestro/hooks.toml"),
            ],
            None => Vec::new(),
        }
    }

    /// Finds one of the project's files.
    ///
    /// A linked checkout or submodule that lacks it uses the main checkout's, which may be
    /// uncommitted.
    pub fn project_file(checkout: &Checkout, name: &str) -> Option<PathBuf> {
        let own = checkout.root.join(name);
        if own.is_file() {
            return Some(own);
        }

        let main_root = checkout.project_root();
        let main = main_root.join(name);
        if main_root != checkout.root && main.is_file() {
            Some(main)
        } else {
            None
        }
    }

    /// Whether a rule that `enabled` picks among is switched on.
    pub fn runs_rule(&self, section: &str, rule: &str) -> bool {
        self.rules
            .get(section)
            .is_none_or(|rules| rules.enables(rule) && !rules.disables(rule))
    }

    /// Whether a file may set this key, and is ignored because it is untrusted or broken.
    pub fn is_withheld(&self, key: &str) -> bool {
        self.withheld
            .iter()
            .any(|withheld| withheld == key || withheld == EVERY_KEY)
    }

    /// Lists an event's commands, in running order.
    pub fn commands_on(&self, event: On) -> Vec<UserCommand> {
        let mut commands = self.commands.clone();
        commands.retain(|command| command.event == event);
        commands.sort_by_cached_key(|command| Reverse(command.priority));
        commands
    }

    /// Lists every key with the value in force.
    pub fn values(&self) -> Vec<(String, Value)> {
        let mut values = self.settings.values();
        for (section, rules) in &self.rules {
            if let Some(enabled) = &rules.enabled {
                values.push((format!("hooks.{section}.enabled"), json!(enabled)));
            }
            values.push((format!("hooks.{section}.disabled"), json!(rules.disabled)));
            for (rule, priority) in &rules.priority_override {
                values.push((
                    format!("hooks.{section}.priority_override.{rule}"),
                    json!(priority),
                ));
            }
        }
        values
    }
}
