//! `security_filter`: prompts that should not reach the model.

use anyhow::Result;
use maestro_core::{secrets, text};
use maestro_protocol::{Invocation, Verdict};
use regex_lite::RegexBuilder;

use crate::{UserPrompt, typed};

fn matches(pattern: &str, prompt: &str) -> bool {
    let as_regex = RegexBuilder::new(pattern)
        .case_insensitive(true)
        .build()
        .is_ok_and(|regex| regex.is_match(prompt));
    !pattern.is_empty()
        && (as_regex
            || text::fits(
                &format!("*{}*", pattern.to_lowercase()),
                &prompt.to_lowercase(),
            ))
}

pub(crate) fn filter(_: &mut UserPrompt, invocation: &mut Invocation) -> Result<Verdict> {
    let (cx, prompt) = (invocation.cx, typed(invocation).unwrap_or_default());
    if let Some(pattern) = cx
        .config
        .settings
        .blocked_prompts
        .iter()
        .find(|pattern| matches(pattern, prompt))
    {
        return Ok(Verdict::Deny(format!(
            "This prompt matches `{}` in security.blocked_prompts.",
            text::plain(pattern)
        )));
    }
    let Some(kind) = secrets::find(prompt) else {
        return Ok(Verdict::Pass);
    };
    if !cx.store.lock()?.first_telling(
        &invocation.agent.id,
        &format!("held back {}", prompt.trim()),
    )? {
        return Ok(Verdict::Pass);
    }
    Ok(Verdict::Deny(format!(
        "This prompt was held back because it contains {kind}. Take it out, or send the same prompt again to let it through."
    )))
}
