//! Building a [`Config`] from files and variables, layer by layer.

use std::fmt::Display;
use std::path::Path;

use serde_json::{Value, json};

use super::commands::{Dialect, On, UserCommand};
use super::problem::{Problem, Rejected, unknown_key};
use super::rules::{RuleSettings, SECTIONS};
use super::settings::Settings;
use super::trust::{Trust, TrustLevel};
use super::{Config, EVERY_KEY, document};
use crate::sys::env::Env;
use crate::sys::{fs, text};

#[derive(Default)]
pub(super) struct Loader {
    config: Config,
}

impl Loader {
    pub(super) fn finish(self) -> Config {
        self.config
    }

    pub(super) fn read_user_file(&mut self, file: &Path) {
        if let Some(content) = self.read(file) {
            self.apply_file(file, &content, TrustLevel::Trusted, |_key| true);
        }
    }

    pub(super) fn read_project_file(&mut self, file: &Path, trust: &Trust) {
        let Some(content) = self.read(file) else {
            return;
        };
        let level = if trust.covers(file, &content) {
            TrustLevel::Trusted
        } else {
            TrustLevel::Untrusted
        };

        let first_new = self.config.commands.len();
        self.apply_file(file, &content, level, |_key| true);
        for command in &mut self.config.commands[first_new..] {
            command.of_project = true;
        }
    }

    pub(super) fn read_explicit_file(&mut self, file: &Path) {
        if !file.exists() {
            let cause = "no such file; correct MAESTRO_CONFIG or --config";
            self.add_problem(file.display(), cause);
        }
        self.read_user_file(file);
    }

    /// Applies the variables of the form `MAESTRO_SECTION__KEY`.
    pub(super) fn read_variables(&mut self, env: &Env) {
        for (name, text) in env.iter() {
            let Some(key) = name.strip_prefix("MAESTRO_") else {
                continue;
            };
            if text.is_empty() || !key.contains("__") {
                continue;
            }

            let key = key.to_ascii_lowercase().replace("__", ".");
            let value = match document::parse_value(text) {
                Value::String(words) if self.is_list(&key) => {
                    words.split(',').map(str::trim).collect()
                }
                value => value,
            };
            if let Err(rejected) = self.set(name, &key, value, TrustLevel::Trusted) {
                self.add_rejection(name, &key, rejected);
            }
        }
    }

    fn is_list(&self, key: &str) -> bool {
        let parts: Vec<&str> = key.split('.').collect();
        if let [_, _, "enabled" | "disabled"] = parts[..] {
            return true;
        }
        self.config
            .settings
            .values()
            .iter()
            .any(|(known, value)| known == key && value.is_array())
    }

    fn read(&mut self, file: &Path) -> Option<Vec<u8>> {
        match fs::read_optional(file) {
            Ok(content) => content,
            Err(error) => {
                self.add_problem(file.display(), error);
                None
            }
        }
    }

    pub(super) fn apply_file(
        &mut self,
        file: &Path,
        content: &[u8],
        trust: TrustLevel,
        is_wanted: impl Fn(&str) -> bool,
    ) {
        let items = match parse_file(file, content) {
            Ok(items) => items,
            Err(Problem { source, cause }) => {
                self.config.withheld.push(EVERY_KEY.to_owned());
                self.add_problem(
                    source,
                    format!("{cause}; the file is ignored until it is corrected"),
                );
                return;
            }
        };

        let mut withheld = Vec::new();
        for item in items.into_iter().filter(|item| is_wanted(&item.key)) {
            let source = format!("{}:{}", file.display(), item.line);
            match self.set(&source, &item.key, item.value, trust) {
                Ok(()) => {}
                Err(Rejected::Untrusted) => withheld.push(item.key),
                Err(rejected) => self.add_rejection(&source, &item.key, rejected),
            }
        }

        withheld.dedup();
        if !withheld.is_empty() {
            self.add_rejection(
                file.display(),
                &text::list(&withheld, 6),
                Rejected::Untrusted,
            );
            self.config.withheld.append(&mut withheld);
        }
    }

    fn set(
        &mut self,
        source: &str,
        key: &str,
        value: Value,
        trust: TrustLevel,
    ) -> Result<(), Rejected> {
        let parts: Vec<&str> = key.split('.').collect();
        match parts[..] {
            ["on", _] | ["hooks", "Stop", "matchers"] if value == json!([]) => {}
            ["on", event] => {
                let event = On::named(event).map_err(Rejected::Invalid)?;
                let command = UserCommand::from_table(event, Dialect::Maestro, value)?;
                self.add_command(command, source, trust)?;
            }
            ["hooks", "Stop", "matchers"] => {
                let command = UserCommand::from_table(On::Stop, Dialect::CodexStop, value)?;
                self.add_command(command, source, trust)?;
            }
            ["on", event, ..] => {
                let remedy = format!("write `[[on.{event}]]`, with double brackets");
                return Err(Rejected::Invalid(remedy));
            }
            ["hooks", section, ..]
                if SECTIONS.contains(&section) && !Settings::KEYS.contains(&key) =>
            {
                let rules = self.config.rules.entry(section.to_owned()).or_default();
                rules.set(&parts[2..], value, trust)?;
            }
            _ => self.config.settings.set(key, value, trust)?,
        }

        self.config
            .sources
            .insert(key.to_owned(), source.to_owned());
        Ok(())
    }

    fn add_command(
        &mut self,
        mut command: UserCommand,
        source: &str,
        trust: TrustLevel,
    ) -> Result<(), Rejected> {
        if trust == TrustLevel::Untrusted {
            return Err(Rejected::Untrusted);
        }
        command.source = source.to_owned();
        self.config.commands.push(command);
        Ok(())
    }

    fn add_rejection(&mut self, source: impl Display, key: &str, rejected: Rejected) {
        let cause = match rejected {
            Rejected::Invalid(cause) => format!("`{key}` is ignored: {cause}"),
            Rejected::UnknownKey => unknown_key(key, known_keys().iter().map(String::as_str)),
            Rejected::Untrusted => format!(
                "not trusted, so this does not apply: {key}; \
                 review the file and run `maestro trust`"
            ),
        };
        self.add_problem(source, cause);
    }

    fn add_problem(&mut self, source: impl Display, cause: impl Display) {
        self.config.problems.push(Problem {
            source: source.to_string(),
            cause: cause.to_string(),
        });
    }
}

fn parse_file(file: &Path, content: &[u8]) -> Result<Vec<document::Item>, Problem> {
    let name = file.display();
    let text = text::decode(content).map_err(|cause| Problem {
        source: name.to_string(),
        cause,
    })?;
    document::parse(&text).map_err(|(line, cause)| Problem {
        source: format!("{name}:{line}"),
        cause,
    })
}

fn known_keys() -> Vec<String> {
    let mut keys: Vec<String> = Settings::KEYS.iter().map(ToString::to_string).collect();
    for section in SECTIONS {
        for field in RuleSettings::FIELDS {
            keys.push(format!("hooks.{section}.{field}"));
        }
    }
    keys
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::config::settings::WorkspaceOnly;

    fn read(source: &str, trust: TrustLevel) -> Config {
        let mut loader = Loader::default();
        loader.apply_file(Path::new("f"), source.as_bytes(), trust, |_key| true);
        loader.finish()
    }

    fn problems(config: &Config) -> Vec<String> {
        config.problems.iter().map(Problem::to_string).collect()
    }

    #[test]
    fn a_bom_and_crlf_change_nothing() {
        let clean = "[coordination]\nlock_timeout_seconds = 1_000\n\
                     [hooks.stop]\npriority_override = { a = 3 }\n";
        let from_windows = format!("\u{feff}{}", clean.replace('\n', "\r\n"));

        let config = read(clean, TrustLevel::Trusted);

        assert_eq!(config.settings.lock_timeout_seconds, 1000);
        assert_eq!(read(&from_windows, TrustLevel::Trusted), config);
    }

    #[test]
    fn an_untrusted_file_tightens_and_cannot_loosen() {
        let source = "[hooks]\nenabled = false\npre_tool.disabled = ['x']\n\
                      [security]\nworkspace_only = true";

        let config = read(source, TrustLevel::Untrusted);

        assert_eq!(
            config.settings,
            Settings {
                workspace_only: WorkspaceOnly::Deny,
                ..Settings::default()
            }
        );
        assert_eq!(config.rules["pre_tool"], RuleSettings::default());
        let expected = "f: not trusted, so this does not apply: hooks.enabled, \
                        hooks.pre_tool.disabled; review the file and run `maestro trust`";
        assert_eq!(problems(&config), [expected]);
    }

    #[test]
    fn mistakes_are_named_with_their_line() {
        let source = "[coordination]\nlock_timout_seconds = 3\nmax_file_bytes = 1\n\
                      max_concurrent_agents = 'x'";

        let config = read(source, TrustLevel::Trusted);

        assert_eq!(config.settings, Settings::default());
        let expected = [
            "f:2: unknown key `coordination.lock_timout_seconds`; \
             did you mean `coordination.lock_timeout_seconds`?",
            "f:3: unknown key `coordination.max_file_bytes`; \
             did you mean `security.max_file_bytes`?",
            "f:4: `coordination.max_concurrent_agents` is ignored: \
             invalid type: string \"x\", expected a whole number, 0 or more",
        ];
        assert_eq!(problems(&config), expected);
    }

    #[test]
    fn a_file_with_a_syntax_error_is_ignored_whole() {
        let config = read("[hooks]\nenabled = false\n[oops", TrustLevel::Trusted);

        assert_eq!(config.settings, Settings::default());
    }
}
