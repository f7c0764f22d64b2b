//! Layered configuration. Loading never fails: what is wrong becomes a [`Problem`], and defaults apply.

mod commands;
mod document;
mod settings;
mod trust;

use std::collections::BTreeMap;
use std::fmt;
use std::path::{Path, PathBuf};

use serde_json::{Value, json};

pub use self::commands::{Dialect, On, OnError, UserCommand, parse_duration};
pub use self::document::parse_toml;
pub use self::settings::{Granularity, RunStart, Settings, WorkspaceOnly};
use self::settings::{Rejected, typed};
pub use self::trust::Trust;
use crate::{Checkout, Env, Var, fs, text};

const SECTIONS: [&str; 7] = [
    "pre_tool",
    "post_tool",
    "user_prompt",
    "session_start",
    "session_end",
    "stop",
    "track_file",
];

/// Something that the user must be told about their configuration.
#[derive(Clone, Debug, PartialEq)]
pub struct Problem {
    /// A file with its line, or a variable.
    pub source: String,
    pub cause: String,
}

impl fmt::Display for Problem {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "{}: {}",
            text::plain(&self.source),
            text::excerpt(&self.cause, 600)
        )
    }
}

/// Which of one hook's rules run, and in what order.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct RuleSettings {
    pub enabled: Option<Vec<String>>,
    pub disabled: Vec<String>,
    pub priority_override: BTreeMap<String, i64>,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Config {
    pub settings: Settings,
    /// By section, such as `pre_tool`.
    pub rules: BTreeMap<String, RuleSettings>,
    /// Where each key that is not at its default was set.
    pub sources: BTreeMap<String, String>,
    pub commands: Vec<UserCommand>,
    pub problems: Vec<Problem>,
    /// Keys that a file sets in vain, for want of trust; `*` if a whole file is ignored.
    pub withheld: Vec<String>,
}

/// The candidate that `word` is most likely a slip for.
pub fn nearest<'a>(word: &str, candidates: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let last = |key: &'a str| key.rsplit('.').next().unwrap_or(key);
    let name = word.rsplit('.').next().unwrap_or(word);
    // A right name in the wrong section is near, too.
    candidates
        .into_iter()
        .min_by_key(|key| 3 * strsim::levenshtein(name, last(key)) + strsim::levenshtein(word, key))
}

impl Config {
    pub const PROJECT_FILE: &str = ".maestro/hooks.toml";

    /// `explicit` is the file given by `--config`.
    pub fn load(checkout: &Checkout, env: &Env, explicit: Option<&Path>) -> Self {
        let mut config = Self::default();
        for file in Self::user_files(env) {
            config.read(&file, |_| true);
        }
        if let Some(file) = Self::project_file(checkout, Self::PROJECT_FILE) {
            let own = config.commands.len();
            config.read(&file, |content| {
                Trust::new(checkout, env).covers(&file, content)
            });
            config.commands[own..]
                .iter_mut()
                .for_each(|command| command.of_project = true);
        }
        if let Some(file) = explicit
            .map(Path::to_owned)
            .or_else(|| env.path(Var::Config))
        {
            if !file.exists() {
                config.complain(
                    file.display(),
                    "no such file; correct MAESTRO_CONFIG or --config".to_owned(),
                );
            }
            config.read(&file, |_| true);
        }
        for (name, value) in env.iter().filter(|(_, value)| !value.is_empty()) {
            if let Some(key) = name
                .strip_prefix("MAESTRO_")
                .filter(|key| key.contains("__"))
            {
                config.apply_variable(name, &key.to_ascii_lowercase().replace("__", "."), value);
            }
        }
        config
    }

    /// What a file would declare if it were trusted.
    pub fn of_file(file: &Path, content: &[u8]) -> Self {
        let mut config = Self::default();
        config.apply_file(file, content, true);
        config
    }

    pub fn user_files(env: &Env) -> Vec<PathBuf> {
        env.config_home()
            .iter()
            .flat_map(|home| ["maos/hooks.toml", "maestro/hooks.toml"].map(|name| home.join(name)))
            .collect()
    }

    /// A linked checkout or submodule without the file uses the main checkout's, which may be uncommitted.
    pub fn project_file(checkout: &Checkout, name: &str) -> Option<PathBuf> {
        let main = Some(checkout.project_root()).filter(|main| *main != checkout.root);
        [checkout.root.as_path()]
            .into_iter()
            .chain(main)
            .map(|root| root.join(name))
            .find(|file| file.is_file())
    }

    /// Whether one of the rules that `enabled` picks among is switched on.
    pub fn runs_rule(&self, section: &str, rule: &str) -> bool {
        let names = |rules: &Vec<String>| rules.iter().any(|name| name == rule);
        self.rules
            .get(section)
            .is_none_or(|rules| !names(&rules.disabled) && rules.enabled.as_ref().is_none_or(names))
    }

    /// An event's commands, in running order.
    pub fn commands_on(&self, event: On) -> Vec<UserCommand> {
        let mut commands: Vec<UserCommand> = self
            .commands
            .iter()
            .filter(|command| command.event == event)
            .cloned()
            .collect();
        commands.sort_by_key(|command| std::cmp::Reverse(command.priority));
        commands
    }

    /// Every key with the value in force.
    pub fn values(&self) -> Vec<(String, Value)> {
        let mut values = self.settings.values();
        for (section, rules) in &self.rules {
            values.extend(
                rules
                    .enabled
                    .iter()
                    .map(|names| (format!("hooks.{section}.enabled"), json!(names))),
            );
            values.push((format!("hooks.{section}.disabled"), json!(rules.disabled)));
            let priorities = rules.priority_override.iter();
            values.extend(priorities.map(|(rule, to)| {
                (
                    format!("hooks.{section}.priority_override.{rule}"),
                    json!(to),
                )
            }));
        }
        values
    }

    fn complain(&mut self, source: impl fmt::Display, cause: String) {
        self.problems.push(Problem {
            source: source.to_string(),
            cause,
        });
    }

    fn read(&mut self, file: &Path, is_trusted: impl FnOnce(&[u8]) -> bool) {
        match fs::read_optional(file) {
            Ok(None) => {}
            Ok(Some(content)) => self.apply_file(file, &content, is_trusted(&content)),
            Err(error) => self.complain(file.display(), error.to_string()),
        }
    }

    fn apply_file(&mut self, file: &Path, content: &[u8], trusted: bool) {
        let name = file.display();
        let parsed = text::decode(content).map_err(|cause| (name.to_string(), cause));
        let parsed = parsed.and_then(|source| {
            document::parse(&source).map_err(|(line, cause)| (format!("{name}:{line}"), cause))
        });
        let items = match parsed {
            Ok(items) => items,
            Err((source, cause)) => {
                self.withheld.push("*".to_owned());
                return self.complain(
                    source,
                    format!("{cause}; the file is ignored until it is corrected"),
                );
            }
        };
        let mut withheld = Vec::new();
        for item in items {
            if !self.apply(
                &format!("{name}:{}", item.line),
                &item.key,
                item.value,
                trusted,
            ) {
                withheld.push(item.key);
            }
        }
        withheld.dedup();
        if !withheld.is_empty() {
            let keys = text::list(&withheld, 6);
            self.withheld.append(&mut withheld);
            self.complain(
                name,
                format!(
                    "not trusted, so this does not apply: {keys}; review the file and run `maestro trust`"
                ),
            );
        }
    }

    fn apply_variable(&mut self, name: &str, key: &str, text: &str) {
        let is_list = self
            .settings
            .values()
            .iter()
            .any(|(known, value)| known == key && value.is_array())
            || key.matches('.').count() == 2 && key.ends_with("abled");
        let value = match document::parse_value(text) {
            Value::String(words) if is_list => words.split(',').map(str::trim).collect(),
            value => value,
        };
        self.apply(name, key, value, true);
    }

    /// False if the value needs a trust that it lacks.
    fn apply(&mut self, source: &str, key: &str, value: Value, trusted: bool) -> bool {
        match self.set(source, key, value, trusted) {
            Ok(()) => drop(self.sources.insert(key.to_owned(), source.to_owned())),
            Err(Rejected::Untrusted) => return false,
            Err(Rejected::Invalid(cause)) => {
                self.complain(source, format!("`{key}` is ignored: {cause}"))
            }
            Err(Rejected::Unknown) => {
                let fields = ["enabled", "disabled", "priority_override"];
                let rule_keys: Vec<String> = SECTIONS
                    .iter()
                    .flat_map(|hook| fields.map(|field| format!("hooks.{hook}.{field}")))
                    .collect();
                let known = Settings::KEYS
                    .iter()
                    .copied()
                    .chain(rule_keys.iter().map(String::as_str));
                self.complain(
                    source,
                    format!(
                        "unknown key `{key}`; did you mean `{}`?",
                        nearest(key, known).unwrap_or_default()
                    ),
                );
            }
        }
        true
    }

    fn set(
        &mut self,
        source: &str,
        key: &str,
        value: Value,
        trusted: bool,
    ) -> Result<(), Rejected> {
        let parts: Vec<&str> = key.split('.').collect();
        match parts[..] {
            ["on", _] | ["hooks", "Stop", "matchers"] if value == json!([]) => Ok(()),
            ["on", _] | ["hooks", "Stop", "matchers"] => {
                let (event, dialect) = match parts[..] {
                    ["on", event] => (
                        On::named(event).map_err(Rejected::Invalid)?,
                        Dialect::Maestro,
                    ),
                    _ => (On::Stop, Dialect::CodexStop),
                };
                let command = UserCommand {
                    source: source.to_owned(),
                    ..UserCommand::from_table(event, dialect, value)?
                };
                trusted
                    .then(|| self.commands.push(command))
                    .ok_or(Rejected::Untrusted)
            }
            ["on", event, ..] => Err(Rejected::Invalid(format!(
                "write `[[on.{event}]]`, with double brackets"
            ))),
            ["hooks", section, ref field @ ..]
                if SECTIONS.contains(&section) && !Settings::KEYS.contains(&key) =>
            {
                self.rules
                    .entry(section.to_owned())
                    .or_default()
                    .set(field, value, trusted)
            }
            _ => self.settings.set(key, value, trusted),
        }
    }
}

impl RuleSettings {
    fn set(&mut self, field: &[&str], value: Value, trusted: bool) -> Result<(), Rejected> {
        match field {
            ["priority_override", rule] => self
                .priority_override
                .extend([((*rule).to_owned(), typed(value)?)]),
            ["priority_override"] => self.priority_override.append(&mut typed(value)?),
            ["disabled"] if trusted || value == json!([]) => self.disabled = typed(value)?,
            ["enabled"] if trusted => self.enabled = Some(typed(value)?),
            ["enabled" | "disabled"] => return Err(Rejected::Untrusted),
            _ => return Err(Rejected::Unknown),
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(source: &str, trusted: bool) -> Config {
        let mut config = Config::default();
        config.apply_file(Path::new("f"), source.as_bytes(), trusted);
        config
    }

    fn problems(config: &Config) -> Vec<String> {
        config.problems.iter().map(Problem::to_string).collect()
    }

    #[test]
    fn a_bom_and_crlf_change_nothing() {
        let clean = "[coordination]\nlock_timeout_seconds = 1_000\n[hooks.stop]\npriority_override = { a = 3 }\n";
        assert_eq!(read(clean, true).settings.lock_timeout_seconds, 1000);
        assert_eq!(
            read(&format!("\u{feff}{}", clean.replace('\n', "\r\n")), true),
            read(clean, true)
        );
    }

    #[test]
    fn an_untrusted_file_tightens_and_cannot_loosen() {
        let config = read(
            "[hooks]\nenabled = false\npre_tool.disabled = ['x']\n[security]\nworkspace_only = true",
            false,
        );
        assert_eq!(
            config.settings,
            Settings {
                workspace_only: WorkspaceOnly::Deny,
                ..Settings::default()
            }
        );
        assert_eq!(config.rules["pre_tool"], RuleSettings::default());
        let expected = "f: not trusted, so this does not apply: hooks.enabled, hooks.pre_tool.disabled; \
                        review the file and run `maestro trust`";
        assert_eq!(problems(&config), [expected]);
    }

    #[test]
    fn mistakes_are_named_with_their_line() {
        let config = read(
            "[coordination]\nlock_timout_seconds = 3\nmax_file_bytes = 1\nmax_concurrent_agents = 'x'",
            true,
        );
        assert_eq!(config.settings, Settings::default());
        let expected = [
            "f:2: unknown key `coordination.lock_timout_seconds`; did you mean `coordination.lock_timeout_seconds`?",
            "f:3: unknown key `coordination.max_file_bytes`; did you mean `security.max_file_bytes`?",
            "f:4: `coordination.max_concurrent_agents` is ignored: invalid type: string \"x\", expected a whole number, 0 or more",
        ];
        assert_eq!(problems(&config), expected);
        assert_eq!(
            read("[hooks]\nenabled = false\n[oops", true).settings,
            Settings::default()
        );
    }
}
