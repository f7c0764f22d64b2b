//! Every plain setting: its key, its default, and what an untrusted project may do with it.

use std::time::Duration;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::records::agent::words;

words!(Granularity { Lines = "lines", File = "file" });

words!(RunStart { Auto = "auto", Explicit = "explicit", Off = "off" });

/// What happens to a write outside the checkout, from loosest to tightest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Serialize, Deserialize)]
#[serde(try_from = "Value", into = "Value")]
pub enum WorkspaceOnly {
    Off,
    Ask,
    Deny,
}

impl TryFrom<Value> for WorkspaceOnly {
    type Error = &'static str;

    fn try_from(value: Value) -> Result<Self, Self::Error> {
        match value {
            Value::Bool(false) => Ok(Self::Off),
            Value::Bool(true) => Ok(Self::Deny),
            value if value == "ask" => Ok(Self::Ask),
            _ => Err("expected \"ask\", true or false"),
        }
    }
}

impl From<WorkspaceOnly> for Value {
    fn from(setting: WorkspaceOnly) -> Self {
        match setting {
            WorkspaceOnly::Off => false.into(),
            WorkspaceOnly::Ask => "ask".into(),
            WorkspaceOnly::Deny => true.into(),
        }
    }
}

pub(super) enum Rejected {
    Unknown,
    Invalid(String),
    Untrusted,
}

// Each of these takes an untrusted value and the one in force, and gives what applies.

fn any<T>(new: T, _: &T) -> Option<T> {
    Some(new)
}

fn never<T: PartialEq>(new: T, old: &T) -> Option<T> {
    (new == *old).then_some(new)
}

fn higher<T: PartialOrd>(new: T, old: &T) -> Option<T> {
    (new >= *old).then_some(new)
}

fn lower<T: PartialOrd>(new: T, old: &T) -> Option<T> {
    (new <= *old).then_some(new)
}

fn lower_limit(new: Option<u64>, old: &Option<u64>) -> Option<Option<u64>> {
    (new.unwrap_or(u64::MAX) <= old.unwrap_or(u64::MAX)).then_some(new)
}

fn union<T: Clone + IntoIterator + Extend<T::Item>>(new: T, old: &T) -> Option<T> {
    let mut both = old.clone();
    both.extend(new);
    Some(both)
}

fn whole_files(new: Granularity, old: &Granularity) -> Option<Granularity> {
    (new == Granularity::File || new == *old).then_some(new)
}

fn rarer(new: RunStart, old: &RunStart) -> Option<RunStart> {
    (new as u8 >= *old as u8).then_some(new)
}

macro_rules! settings {
    ($($key:literal $field:ident: $type:ty = $default:expr, $untrusted:ident;)*) => {
        #[derive(Clone, Debug, PartialEq)]
        pub struct Settings { $(pub $field: $type,)* }

        impl Default for Settings {
            fn default() -> Self {
                Self { $($field: $default,)* }
            }
        }

        impl Settings {
            pub const KEYS: &[&str] = &[$($key,)*];

            pub(super) fn values(&self) -> Vec<(String, Value)> {
                vec![$(($key.to_owned(), serde_json::json!(self.$field)),)*]
            }

            pub(super) fn set(&mut self, key: &str, value: Value, trusted: bool) -> Result<(), Rejected> {
                match key {
                    $($key => {
                        let new: $type = typed(value)?;
                        self.$field = if trusted { new } else { $untrusted(new, &self.$field).ok_or(Rejected::Untrusted)? };
                    })*
                    _ => return Err(Rejected::Unknown),
                }
                Ok(())
            }
        }
    };
}

pub(super) fn typed<T: serde::de::DeserializeOwned>(value: Value) -> Result<T, Rejected> {
    serde_json::from_value(value).map_err(|error| {
        let cause = error
            .to_string()
            .replace("u64", "a whole number, 0 or more")
            .replace("a sequence", "a list");
        Rejected::Invalid(cause)
    })
}

settings! {
    "hooks.enabled" enabled: bool = true, higher;
    "hooks.timeout_ms" timeout_ms: u64 = 10, any;
    "hooks.cache_ttl_seconds" cache_ttl_seconds: u64 = 60, lower;
    "hooks.post_tool.async" post_tool_async: bool = true, lower;
    "coordination.lock_timeout_seconds" lock_timeout_seconds: u64 = 300, higher;
    "coordination.granularity" granularity: Granularity = Granularity::Lines, whole_files;
    "coordination.max_concurrent_agents" max_concurrent_agents: u64 = 5, lower;
    "coordination.progress_update_interval_ms" progress_update_interval_ms: u64 = 1000, any;
    "security.workspace_only" workspace_only: WorkspaceOnly = WorkspaceOnly::Ask, higher;
    "security.allow_paths" allow_paths: Vec<String> = Vec::new(), never;
    "security.allow_commands" allow_commands: Vec<String> = Vec::new(), never;
    "security.deny_commands" deny_commands: Vec<String> = Vec::new(), union;
    "security.blocked_prompts" blocked_prompts: Vec<String> = Vec::new(), union;
    "security.sensitive_file_warning" sensitive_file_warning: bool = true, higher;
    "security.max_file_bytes" max_file_bytes: u64 = 10_000_000, lower;
    "security.command_timeout_seconds" command_timeout_seconds: Option<u64> = None, lower_limit;
    "security.max_concurrent_operations" max_concurrent_operations: Option<u64> = None, lower_limit;
    "runs.start" runs_start: RunStart = RunStart::Auto, rarer;
    "runs.check" runs_check: Option<String> = None, never;
    "runs.host" runs_host: crate::Host = crate::Host::Claude, never;
    "runs.model" runs_model: Option<String> = None, never;
    "runs.allow_tools" runs_allow_tools: Vec<String> = Vec::new(), never;
    "runs.timeout_seconds" runs_timeout_seconds: u64 = 1800, lower;
    "runs.max_turns" runs_max_turns: u64 = 100, lower;
    "runs.max_cost_usd" runs_max_cost_usd: f64 = 5.0, lower;
    "runs.retries" runs_retries: u32 = 3, lower;
    "versions.skip_over_bytes" skip_over_bytes: u64 = 10_000_000, higher;
    "versions.keep_days" keep_days: u64 = 14, higher;
    "versions.max_total_bytes" max_total_bytes: u64 = 500_000_000, higher;
}

impl Settings {
    pub fn lock_timeout(&self) -> Duration {
        Duration::from_secs(self.lock_timeout_seconds)
    }
}
