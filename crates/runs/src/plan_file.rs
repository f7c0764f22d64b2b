//! Reads a plan that a person or an agent has written.

use anyhow::{Result, anyhow};
use maestro_core::{Plan, parse_toml, text};

/// Parses a plan in JSON or TOML, and checks that its tasks can be put in order.
pub fn parse_plan(bytes: &[u8]) -> Result<Plan> {
    let source = text::decode(bytes).map_err(anyhow::Error::msg)?;
    let plan: Plan = if source.trim_start().starts_with('{') {
        serde_json::from_str(&source)?
    } else {
        let document =
            parse_toml(&source).map_err(|(line, cause)| anyhow!("line {line}: {cause}"))?;
        serde_json::from_value(document)?
    };

    plan.ordered().map_err(anyhow::Error::msg)?;
    Ok(plan)
}
