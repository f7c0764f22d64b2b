//! `security_filter`: prompts that should not reach the model.

use anyhow::Result;
use maestro_core::{Context, Glob, secrets, text};
use maestro_protocol::chain::{Outcome, Request};
use regex_lite::RegexBuilder;

pub(crate) fn filter(request: &Request) -> Result<Outcome> {
    let cx = request.cx;
    let prompt = request.event.user_prompt().unwrap_or_default();

    for pattern in &cx.config.settings.blocked_prompts {
        if occurs_in(pattern, prompt) {
            return Ok(Outcome::deny(format!(
                "This prompt matches `{}` in security.blocked_prompts.",
                text::plain(pattern)
            )));
        }
    }

    // A prompt with a secret is held back once. Sending it again says that it is meant.
    if let Some(kind) = secrets::find(prompt)
        && cx
            .store
            .lock()?
            .mark_once(&request.agent.id, &format!("held back {}", prompt.trim()))?
    {
        return Ok(Outcome::deny(format!(
            "This prompt was held back because it contains {kind}. \
             Take it out, or send the same prompt again to let it through."
        )));
    }
    Ok(Outcome::pass())
}

/// Whether [`filter`] refuses a prompt, at least the first time.
pub(crate) fn may_refuse(cx: &Context, prompt: &str) -> bool {
    let mut patterns = cx.config.settings.blocked_prompts.iter();
    cx.config.runs_rule("user_prompt", "security_filter")
        && (patterns.any(|pattern| occurs_in(pattern, prompt)) || secrets::find(prompt).is_some())
}

/// Whether the pattern is found in the prompt, in any case, as a regular expression or as a glob.
fn occurs_in(pattern: &str, prompt: &str) -> bool {
    if pattern.is_empty() {
        return false;
    }
    let regex = RegexBuilder::new(pattern).case_insensitive(true).build();
    if regex.is_ok_and(|regex| regex.is_match(prompt)) {
        return true;
    }
    Glob::for_text(&format!("*{}*", pattern.to_lowercase())).matches(&prompt.to_lowercase())
}

#[cfg(test)]
mod tests {
    use super::occurs_in;

    #[test]
    fn a_blocked_pattern_is_a_regular_expression_or_a_glob() {
        let prompt = "Please DROP the users table (c++)";
        for (pattern, expected) in [
            ("drop .* table", true),
            ("drop*table", true),
            ("(c++", true),
            ("truncate", false),
            ("", false),
        ] {
            assert_eq!(occurs_in(pattern, prompt), expected, "{pattern}");
        }
    }
}
