//! Every plain setting: its key, its default, and what an untrusted project may do with it.

use std::time::Duration;

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::problem::{Rejected, convert};
use super::trust::TrustLevel;
use crate::host::Host;
use crate::named_enum::named_enum;

named_enum! {
    /// What a claim protects: its lines, or its whole file.
    Granularity {
        Lines = "lines",
        File = "file",
    }
}

named_enum! {
    /// Which prompts start a run, from most to fewest.
    RunStart {
        Auto = "auto",
        Explicit = "explicit",
        Off = "off",
    }
}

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

/// What an untrusted file may do with a setting.
///
/// Each function takes the file's value and the one in force, and returns the one that applies.
mod untrusted {
    use super::{Granularity, Rejected, RunStart};

    type Allowed<T> = Result<T, Rejected>;

    pub(super) fn may_set<T>(new: T, _old: &T) -> Allowed<T> {
        Ok(new)
    }

    pub(super) fn may_not_change<T: PartialEq>(new: T, old: &T) -> Allowed<T> {
        if new == *old {
            Ok(new)
        } else {
            Err(Rejected::Untrusted)
        }
    }

    pub(super) fn may_raise<T: PartialOrd>(new: T, old: &T) -> Allowed<T> {
        if new >= *old {
            Ok(new)
        } else {
            Err(Rejected::Untrusted)
        }
    }

    pub(super) fn may_lower<T: PartialOrd>(new: T, old: &T) -> Allowed<T> {
        if new <= *old {
            Ok(new)
        } else {
            Err(Rejected::Untrusted)
        }
    }

    /// Like [`may_lower`], where both `None` and 0 are no limit.
    pub(super) fn may_limit(new: Option<u64>, old: &Option<u64>) -> Allowed<Option<u64>> {
        let as_number = |limit: Option<u64>| match limit {
            None | Some(0) => u64::MAX,
            Some(limit) => limit,
        };
        may_lower(as_number(new), &as_number(*old))?;
        Ok(new)
    }

    pub(super) fn may_add(new: Vec<String>, old: &[String]) -> Allowed<Vec<String>> {
        Ok([old, &new].concat())
    }

    pub(super) fn may_widen(new: Granularity, old: &Granularity) -> Allowed<Granularity> {
        may_raise(new as u8, &(*old as u8))?;
        Ok(new)
    }

    pub(super) fn may_start_fewer(new: RunStart, old: &RunStart) -> Allowed<RunStart> {
        may_raise(new as u8, &(*old as u8))?;
        Ok(new)
    }
}

/// Declares [`Settings`]. A row is: key, field, type, default, and a function of [`untrusted`].
macro_rules! settings {
    ($($key:literal $field:ident: $type:ty = $default:expr, $untrusted:ident;)*) => {
        /// The value of every plain key. `docs/config.md` says what each does.
        #[derive(Clone, Debug, PartialEq)]
        pub struct Settings {
            $(#[doc = $key] pub $field: $type,)*
        }

        impl Default for Settings {
            fn default() -> Self {
                Self { $($field: $default,)* }
            }
        }

        impl Settings {
            /// Every key, in the order of the manual.
            pub const KEYS: &[&str] = &[$($key,)*];

            pub(super) fn values(&self) -> Vec<(String, Value)> {
                vec![$(($key.to_owned(), json!(self.$field)),)*]
            }

            pub(super) fn set(
                &mut self,
                key: &str,
                value: Value,
                trust: TrustLevel,
            ) -> Result<(), Rejected> {
                match key {
                    $($key => {
                        let new: $type = convert(value)?;
                        self.$field = match trust {
                            TrustLevel::Trusted => new,
                            TrustLevel::Untrusted => untrusted::$untrusted(new, &self.$field)?,
                        };
                    })*
                    _ => return Err(Rejected::UnknownKey),
                }
                Ok(())
            }
        }
    };
}

settings! {
    "hooks.enabled" enabled: bool = true, may_raise;
    "hooks.timeout_ms" timeout_ms: u64 = 10, may_set;
    "hooks.cache_ttl_seconds" cache_ttl_seconds: u64 = 60, may_lower;
    "hooks.post_tool.async" post_tool_async: bool = true, may_lower;

    "coordination.lock_timeout_seconds" lock_timeout_seconds: u64 = 300, may_raise;
    "coordination.granularity" granularity: Granularity = Granularity::Lines, may_widen;
    "coordination.max_concurrent_agents" max_concurrent_agents: u64 = 5, may_lower;
    "coordination.progress_update_interval_ms" progress_update_interval_ms: u64 = 1000, may_set;

    "security.workspace_only" workspace_only: WorkspaceOnly = WorkspaceOnly::Ask, may_raise;
    "security.allow_paths" allow_paths: Vec<String> = Vec::new(), may_not_change;
    "security.allow_commands" allow_commands: Vec<String> = Vec::new(), may_not_change;
    "security.deny_commands" deny_commands: Vec<String> = Vec::new(), may_add;
    "security.blocked_prompts" blocked_prompts: Vec<String> = Vec::new(), may_add;
    "security.sensitive_file_warning" sensitive_file_warning: bool = true, may_raise;
    "security.max_file_bytes" max_file_bytes: u64 = 10_000_000, may_lower;
    "security.command_timeout_seconds" command_timeout_seconds: Option<u64> = None, may_limit;
    "security.max_concurrent_operations" max_concurrent_operations: Option<u64> = None, may_limit;

    "commit.check" commit_check: Option<String> = None, may_not_change;
    "commit.trailer" commit_trailer: Option<String> = None, may_set;
    "runs.start" runs_start: RunStart = RunStart::Auto, may_start_fewer;
    "runs.check" runs_check: Option<String> = None, may_not_change;
    "runs.host" runs_host: Host = Host::default(), may_not_change;
    "runs.model" runs_model: Option<String> = None, may_not_change;
    "runs.allow_tools" runs_allow_tools: Vec<String> = Vec::new(), may_not_change;
    "runs.timeout_seconds" runs_timeout_seconds: u64 = 1800, may_lower;
    "runs.max_turns" runs_max_turns: u64 = 100, may_lower;
    "runs.max_cost_usd" runs_max_cost_usd: f64 = 5.0, may_lower;
    "runs.retries" runs_retries: u32 = 3, may_lower;

    "versions.skip_over_bytes" skip_over_bytes: u64 = 10_000_000, may_raise;
    "versions.keep_days" keep_days: u64 = 14, may_raise;
    "versions.max_total_bytes" max_total_bytes: u64 = 500_000_000, may_raise;
}

impl Settings {
    /// How long a lock, and the protection of a claim, last at most.
    pub fn lock_timeout(&self) -> Duration {
        Duration::from_secs(self.lock_timeout_seconds)
    }
}
