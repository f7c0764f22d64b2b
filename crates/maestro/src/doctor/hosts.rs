//! Whether the hosts will call our hooks at all.

use maestro_core::{Checkout, Env, fs, text};
use serde_json::Value;

use super::Check;

pub(super) fn check(checkout: &Checkout, env: &Env) -> Vec<Check> {
    let Some(claude) = env.find_program("claude") else {
        return vec![Check::warn(
            "claude",
            "not on PATH",
            "To use it: npm install -g @anthropic-ai/claude-code",
        )];
    };
    let project =
        ["settings.json", "settings.local.json"].map(|name| checkout.root.join(".claude").join(name));
    for file in env.claude_home().map(|home| home.join("settings.json")).into_iter().chain(project) {
        let settings = fs::read_optional(&file)
            .ok()
            .flatten()
            .and_then(|bytes| serde_json::from_str::<Value>(&text::decode(&bytes).ok()?).ok());
        if settings.is_some_and(|settings| settings["disableAllHooks"] == true) {
            return vec![Check::fail(
                "claude",
                format!("{} sets disableAllHooks", file.display()),
                "Remove that setting.",
            )];
        }
    }
    vec![Check::ok("claude", format!("found at {}", claude.display()))]
}
