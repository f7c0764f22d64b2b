//! The user's own commands, as the configuration declares them.

use std::collections::BTreeMap;
use std::time::Duration;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::problem::{Rejected, convert, nearest, unknown_key};
use crate::named_enum::named_enum;
use crate::sys::text;

named_enum! {
    /// An event that a command can run on, as in `[[on.pre_tool]]`.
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
}

named_enum! {
    /// What follows when a command fails.
    OnError {
        Warn = "warn",
        Fail = "fail",
        Ignore = "ignore",
    }
}

impl On {
    /// Parses an event's name. The error says what the user should write.
    pub fn named(name: &str) -> Result<Self, String> {
        if let Ok(event) = name.parse() {
            return Ok(event);
        }

        if matches!(name, "agent_start" | "agent_stop") {
            let new_name = name.replace("agent", "session");
            return Err(format!("`{name}` is now called `{new_name}`; rename it"));
        }

        let suggestion = if name == "session_end" {
            Self::SessionStop.as_str()
        } else {
            let known = Self::ALL.iter().map(|event| event.as_str());
            nearest(&name.to_lowercase(), known).unwrap_or_default()
        };
        Err(format!(
            "unknown event `{name}`; did you mean `{suggestion}`?"
        ))
    }
}

/// Whose conventions a command was written for.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub enum Dialect {
    /// It gets JSON on stdin, and may answer.
    #[default]
    Maestro,
    /// It gets no input, and its output is no answer.
    Amux,
    /// `[[hooks.Stop.matchers]]`, whose matcher is a glob on the session id.
    CodexStop,
}

/// A shell command that the user wants run on an event.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct UserCommand {
    pub event: On,
    pub name: String,
    /// For `sh -c`.
    pub command: String,
    /// Limits it to some tools, or to some kinds of the event.
    pub matcher: Option<String>,
    /// Limits it to calls on files that match one of these.
    pub paths: Vec<String>,
    pub priority: i64,
    pub timeout: Duration,
    /// `None` leaves it to the event.
    pub is_async: Option<bool>,
    /// Its answer to a read-only call may be reused for a while.
    pub cache: bool,
    pub on_error: OnError,
    pub env: BTreeMap<String, String>,
    pub dialect: Dialect,
    /// The file and line that declare it.
    pub source: String,
    /// It is the project's, so the project's scripts that it names need trust too.
    pub of_project: bool,
}

impl UserCommand {
    /// The default priority. It is below every built-in guard, so that a refused call starts
    /// nothing.
    pub const PRIORITY: i64 = 50;

    /// The keys of its table.
    pub const FIELDS: [&str; 10] = [
        "command", "name", "matcher", "path", "priority", "timeout", "async", "cache", "on_error",
        "env",
    ];

    /// Names it for a reader: by its name, or else by its text.
    pub fn label(&self) -> String {
        let label = if self.name.is_empty() {
            &self.command
        } else {
            &self.name
        };
        text::excerpt(label, 60)
    }

    /// Reads one table of `[[on.EVENT]]` or `[[hooks.Stop.matchers]]`.
    pub(super) fn from_table(event: On, dialect: Dialect, table: Value) -> Result<Self, Rejected> {
        let mut command = Self {
            event,
            dialect,
            priority: Self::PRIORITY,
            timeout: Duration::from_secs(60),
            ..Self::default()
        };

        for (field, value) in convert::<BTreeMap<String, Value>>(table)? {
            let cause = match command.set(&field, value) {
                Ok(()) => continue,
                Err(Rejected::Invalid(cause)) => format!("`{field}`: {cause}"),
                Err(_) => unknown_key(&field, Self::FIELDS),
            };
            return Err(Rejected::Invalid(cause));
        }

        if command.command.is_empty() {
            return Err(Rejected::Invalid("it has no `command`".to_owned()));
        }
        Ok(command)
    }

    fn set(&mut self, field: &str, value: Value) -> Result<(), Rejected> {
        match field {
            "command" => self.command = convert(value)?,
            "name" => self.name = convert(value)?,
            "pattern" if self.dialect == Dialect::CodexStop => self.matcher = Some(convert(value)?),
            "matcher" => self.matcher = Some(convert(value)?),
            "path" | "paths" | "glob" if value.is_string() => self.paths = vec![convert(value)?],
            "path" | "paths" | "glob" => self.paths = convert(value)?,
            "priority" => self.priority = convert(value)?,
            "timeout" => self.timeout = parse_timeout(&value)?,
            "async" => self.is_async = Some(convert(value)?),
            "cache" => self.cache = convert(value)?,
            "on_error" => self.on_error = convert(value)?,
            "env" => self.env = convert(value)?,
            _ => return Err(Rejected::UnknownKey),
        }
        Ok(())
    }
}

fn parse_timeout(value: &Value) -> Result<Duration, Rejected> {
    let timeout = match value {
        Value::String(text) => parse_duration(text),
        seconds => parse_duration(&format!("{seconds}s")),
    };
    timeout.ok_or_else(|| {
        Rejected::Invalid("expected seconds, or a time such as \"1m30s\"".to_owned())
    })
}

/// Parses a duration as Go writes it: `200ms`, `1.5h` or `1m30s`. Zero is refused.
pub fn parse_duration(text: &str) -> Option<Duration> {
    let is_in_number = |c: char| c.is_ascii_digit() || c == '.';

    let mut rest = text.trim();
    let mut seconds = 0.0;
    while !rest.is_empty() {
        let (number, after_number) = rest.split_at(rest.find(|c| !is_in_number(c))?);
        let unit_length = after_number
            .find(is_in_number)
            .unwrap_or(after_number.len());
        let (unit, after_unit) = after_number.split_at(unit_length);

        seconds += number.parse::<f64>().ok()? * seconds_per(unit.trim())?;
        rest = after_unit;
    }
    Duration::try_from_secs_f64(seconds)
        .ok()
        .filter(|duration| !duration.is_zero())
}

fn seconds_per(unit: &str) -> Option<f64> {
    match unit {
        "ns" => Some(1e-9),
        "us" | "µs" => Some(1e-6),
        "ms" => Some(1e-3),
        "s" => Some(1.0),
        "m" => Some(60.0),
        "h" => Some(3600.0),
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn durations_read_as_go_writes_them() {
        for (text, milliseconds) in [("200ms", 200), ("1.5h", 5_400_000), ("1m30s", 90_000)] {
            assert_eq!(
                parse_duration(text),
                Some(Duration::from_millis(milliseconds)),
                "{text}"
            );
        }
    }

    #[test]
    fn a_duration_needs_a_unit_and_a_length() {
        for text in ["30", "0", "0s", "s", "1x", ""] {
            assert_eq!(parse_duration(text), None, "{text:?}");
        }
    }
}
