//! A hook's answer, read as a host reads it, and assertions on it.

use serde_json::Value;

use super::assert_contains;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Decision {
    #[default]
    Pass,
    Ask,
    Deny,
    /// A prompt or a stop is held back.
    Block,
}

impl Decision {
    #[track_caller]
    pub fn parse(word: &str) -> Self {
        match word {
            "pass" => Self::Pass,
            "ask" => Self::Ask,
            "deny" => Self::Deny,
            "block" => Self::Block,
            _ => panic!("`{word}` is not a decision"),
        }
    }
}

/// What the hooks answered to one event or one tool call.
#[derive(Debug, Default, PartialEq)]
pub struct Answer {
    pub decision: Decision,
    pub reason: String,
    /// The notices for the agent.
    pub context: String,
    pub for_user: String,
    /// The tool's rewritten input, or null.
    pub input: Value,
}

impl Answer {
    #[track_caller]
    pub fn parse(stdout: &str) -> Self {
        if stdout.is_empty() {
            return Self::default();
        }

        let json: Value = serde_json::from_str(stdout).unwrap();
        let specific = &json["hookSpecificOutput"];
        let text = |value: &Value| value.as_str().unwrap_or_default().to_owned();

        let mut answer = Self {
            context: text(&specific["additionalContext"]),
            for_user: text(&json["systemMessage"]),
            input: specific["updatedInput"].clone(),
            ..Self::default()
        };
        if let Some(word) = specific["permissionDecision"].as_str() {
            answer.decision = Decision::parse(word);
            answer.reason = text(&specific["permissionDecisionReason"]);
        } else if let Some(word) = json["decision"].as_str() {
            answer.decision = Decision::parse(word);
            answer.reason = text(&json["reason"]);
        }
        answer
    }

    /// Adds the notices of a later event of the same call.
    pub(super) fn followed_by(mut self, later: Self) -> Self {
        self.context += &later.context;
        self.for_user += &later.for_user;
        self
    }

    /// The line that a refusal says to run.
    pub fn instead(&self) -> Option<&str> {
        self.reason.split_once(super::INSTEAD).map(|(_, line)| line)
    }

    /// Asserts a pass with no notice and no rewrite.
    #[track_caller]
    pub fn silent(self) {
        assert_eq!(self, Self::default());
    }

    #[track_caller]
    pub fn passed(self) -> Self {
        assert_eq!(self.decision, Decision::Pass, "{}", self.reason);
        self
    }

    /// Asserts a pass, with these parts in the notices for the agent.
    #[track_caller]
    pub fn notified(self, parts: &[&str]) {
        assert_contains(&self.passed().context, parts);
    }

    /// Asserts a pass, with these parts in the notices for the user.
    #[track_caller]
    pub fn warned_user(self, parts: &[&str]) {
        assert_contains(&self.passed().for_user, parts);
    }

    /// Asserts an ask whose reason has these parts, and returns the reason.
    #[track_caller]
    pub fn asked(self, parts: &[&str]) -> String {
        self.refused(Decision::Ask, parts)
    }

    /// Asserts a deny whose reason has these parts, and returns the reason.
    #[track_caller]
    pub fn denied(self, parts: &[&str]) -> String {
        self.refused(Decision::Deny, parts)
    }

    /// Asserts a block whose reason has these parts, and returns the reason.
    #[track_caller]
    pub fn blocked(self, parts: &[&str]) -> String {
        self.refused(Decision::Block, parts)
    }

    #[track_caller]
    fn refused(self, decision: Decision, parts: &[&str]) -> String {
        assert_eq!(self.decision, decision, "{self:?}");
        assert_contains(&self.reason, parts);
        self.reason
    }
}
