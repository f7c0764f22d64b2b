//! Reads a plan that a person or an agent has written.

use anyhow::{Context as _, Result, anyhow, ensure};
use maestro_core::{Plan, parse_toml, text};
use serde_json::Value;

/// Parses a plan in JSON or TOML, and checks that its tasks can be put in order.
pub fn parse_plan(bytes: &[u8]) -> Result<Plan> {
    let source = text::decode(bytes).map_err(anyhow::Error::msg)?;
    if looks_like_json(&source) {
        return parse_json(&source);
    }

    let document = parse_toml(&source).map_err(|(line, cause)| anyhow!("line {line}: {cause}"))?;
    checked(serde_json::from_value(document)?)
}

/// Like [`parse_plan`], for a file that is named as JSON. If it is not valid TOML either, the error
/// is about JSON.
pub fn parse_json_plan(bytes: &[u8]) -> Result<Plan> {
    let source = text::decode(bytes).map_err(anyhow::Error::msg)?;
    if parse_toml(&source).is_ok() {
        return parse_plan(bytes);
    }
    parse_json(&source)
}

fn parse_json(source: &str) -> Result<Plan> {
    let document: Value = serde_json::from_str(source).context("it is not valid JSON")?;
    ensure!(
        document.is_object(),
        "a plan in JSON is an object: {{\"tasks\": [...]}}"
    );
    checked(serde_json::from_str(source)?)
}

fn checked(plan: Plan) -> Result<Plan> {
    plan.ordered().map_err(anyhow::Error::msg)?;
    Ok(plan)
}

/// Whether a text starts like JSON, even broken JSON, so that its error is not about TOML.
fn looks_like_json(source: &str) -> bool {
    let start: String = source
        .chars()
        .filter(|c| !c.is_whitespace())
        .take(8)
        .collect();
    ["{", "[{", "[]", "//", "/*", "```json", "\"tasks\":"]
        .iter()
        .any(|sign| start.starts_with(sign))
}
