//! The user's own commands, as the configuration declares them.

use std::collections::BTreeMap;
use std::time::Duration;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::nearest;
use super::settings::{Rejected, typed};
use crate::records::agent::words;

words!(
    /// An event that a command can run on.
    On {
        PreTool = "pre_tool",
        PostTool = "post_tool",
        UserPrompt = "user_prompt",
        Notification = "notification",
        Stop = "stop",
        SubagentStop = "subagent_stop",
        PreCompact = "pre_compact",
        SessionStart = "session_start",
        SessionStop = "session_stop",
        WorkspaceCreate = "workspace_create",
        WorkspaceRemove = "workspace_remove",
        ContextWarning = "context_warning",
        WorkerStep = "worker_step",
        WorkerStop = "worker_stop",
    }
);

words!(OnError { Warn = "warn", Fail = "fail", Ignore = "ignore" });

impl On {
    /// The event with this name; else what the user should write.
    pub fn named(name: &str) -> Result<Self, String> {
        name.parse().map_err(|_| match name {
            "agent_start" | "agent_stop" => {
                format!(
                    "`{name}` is now called `{}`; rename it",
                    name.replace("agent", "session")
                )
            }
            "session_end" => "unknown event `session_end`; did you mean `session_stop`?".to_owned(),
            _ => format!(
                "unknown event `{name}`; did you mean `{}`?",
                nearest(
                    &name.to_lowercase(),
                    Self::ALL.iter().map(|event| event.as_str())
                )
                .unwrap_or_default()
            ),
        })
    }
}

/// Whose conventions a command was written for.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub enum Dialect {
    #[default]
    Maestro,
    /// No input, and its output is no answer.
    Amux,
    /// `[[hooks.Stop.matchers]]`, whose matcher is a glob on the session id.
    CodexStop,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct UserCommand {
    pub event: On,
    pub name: String,
    /// For `sh -c`.
    pub command: String,
    pub matcher: Option<String>,
    pub paths: Vec<String>,
    pub priority: i64,
    pub timeout: Duration,
    /// `None` leaves it to the event.
    pub is_async: Option<bool>,
    pub cache: bool,
    pub on_error: OnError,
    pub env: BTreeMap<String, String>,
    pub dialect: Dialect,
    /// The file and line that declare it.
    pub source: String,
    /// It is the project's, so the project's scripts that it names need trust too.
    pub of_project: bool,
}

/// `200ms`, `1.5h` or `1m30s`, as Go writes them.
pub fn parse_duration(text: &str) -> Option<Duration> {
    let (mut rest, mut seconds) = (text.trim(), 0.0);
    while !rest.is_empty() {
        let is_digit = |c: char| c.is_ascii_digit() || c == '.';
        let (number, after) = rest.split_at(rest.find(|c| !is_digit(c))?);
        let (unit, after) = after.split_at(after.find(is_digit).unwrap_or(after.len()));
        let units = [
            ("ns", 1e-9),
            ("us", 1e-6),
            ("µs", 1e-6),
            ("ms", 1e-3),
            ("s", 1.0),
            ("m", 60.0),
            ("h", 3600.0),
        ];
        seconds +=
            number.parse::<f64>().ok()? * units.iter().find(|(name, _)| *name == unit.trim())?.1;
        rest = after;
    }
    Duration::try_from_secs_f64(seconds)
        .ok()
        .filter(|duration| !duration.is_zero())
}

impl UserCommand {
    /// Below every built-in guard, so that a refused call starts nothing.
    pub const PRIORITY: i64 = 50;
    pub const FIELDS: [&str; 10] = [
        "command", "name", "matcher", "path", "priority", "timeout", "async", "cache", "on_error",
        "env",
    ];

    pub fn label(&self) -> String {
        crate::text::excerpt(
            if self.name.is_empty() {
                &self.command
            } else {
                &self.name
            },
            60,
        )
    }

    /// One table of `[[on.EVENT]]` or `[[hooks.Stop.matchers]]`.
    pub(super) fn from_table(event: On, dialect: Dialect, table: Value) -> Result<Self, Rejected> {
        let mut command = Self {
            event,
            dialect,
            priority: Self::PRIORITY,
            timeout: Duration::from_secs(60),
            ..Self::default()
        };
        for (field, value) in typed::<BTreeMap<String, Value>>(table)? {
            command
                .set(&field, value)
                .map_err(|rejected| match rejected {
                    Rejected::Invalid(cause) => Rejected::Invalid(format!("`{field}`: {cause}")),
                    _ => Rejected::Invalid(format!(
                        "unknown key `{field}`; did you mean `{}`?",
                        nearest(&field, Self::FIELDS).unwrap_or_default()
                    )),
                })?;
        }
        if command.command.is_empty() {
            Err(Rejected::Invalid("it has no `command`".to_owned()))
        } else {
            Ok(command)
        }
    }

    fn set(&mut self, field: &str, value: Value) -> Result<(), Rejected> {
        match field {
            "command" => self.command = typed(value)?,
            "name" => self.name = typed(value)?,
            "pattern" if self.dialect == Dialect::CodexStop => self.matcher = Some(typed(value)?),
            "matcher" => self.matcher = Some(typed(value)?),
            "path" | "paths" | "glob" => {
                self.paths = typed(if value.is_string() {
                    vec![value].into()
                } else {
                    value
                })?
            }
            "priority" => self.priority = typed(value)?,
            "timeout" => {
                let timeout = parse_duration(
                    &value
                        .as_str()
                        .map_or_else(|| format!("{value}s"), str::to_owned),
                );
                self.timeout = timeout.ok_or_else(|| {
                    Rejected::Invalid("expected seconds, or a time such as \"1m30s\"".to_owned())
                })?;
            }
            "async" => self.is_async = Some(typed(value)?),
            "cache" => self.cache = typed(value)?,
            "on_error" => self.on_error = typed(value)?,
            "env" => self.env = typed(value)?,
            _ => return Err(Rejected::Unknown),
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn durations_read_as_go_writes_them() {
        let read = ["200ms", "1.5h", "1m30s", "30", "0", "0s", "s", "1x", ""]
            .map(|text| parse_duration(text).map(|time| time.as_millis()));
        assert_eq!(
            read,
            [
                Some(200),
                Some(5_400_000),
                Some(90_000),
                None,
                None,
                None,
                None,
                None,
                None
            ]
        );
    }
}
