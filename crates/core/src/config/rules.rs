//! The settings that pick and order a hook's rules.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use super::problem::{Rejected, convert};
use super::trust::TrustLevel;

/// The sections under `hooks`: one for each hook binary.
pub(super) const SECTIONS: [&str; 7] = [
    "pre_tool",
    "post_tool",
    "user_prompt",
    "session_start",
    "session_end",
    "stop",
    "track_file",
];

/// Which of one hook's rules run, and in what order.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct RuleSettings {
    /// `None` enables all.
    pub enabled: Option<Vec<String>>,
    pub disabled: Vec<String>,
    pub priority_override: BTreeMap<String, i64>,
}

impl RuleSettings {
    pub(super) const FIELDS: [&str; 3] = ["enabled", "disabled", "priority_override"];

    /// Whether `enabled` names the rule, or is unset.
    pub(super) fn enables(&self, rule: &str) -> bool {
        self.enabled
            .as_ref()
            .is_none_or(|names| names.iter().any(|name| name == rule))
    }

    /// Whether `disabled` names the rule.
    pub fn disables(&self, rule: &str) -> bool {
        self.disabled.iter().any(|name| name == rule)
    }

    /// Sets a field. `path` is the rest of the key after the section.
    pub(super) fn set(
        &mut self,
        path: &[&str],
        value: Value,
        trust: TrustLevel,
    ) -> Result<(), Rejected> {
        let is_trusted = trust == TrustLevel::Trusted;
        match path {
            ["priority_override", rule] => {
                self.priority_override
                    .insert((*rule).to_owned(), convert(value)?);
            }
            ["priority_override"] => self.priority_override.append(&mut convert(value)?),
            ["disabled"] if is_trusted || value == json!([]) => self.disabled = convert(value)?,
            ["enabled"] if is_trusted => self.enabled = Some(convert(value)?),
            ["enabled" | "disabled"] => return Err(Rejected::Untrusted),
            _ => return Err(Rejected::UnknownKey),
        }
        Ok(())
    }
}
