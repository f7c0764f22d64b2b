//! The hosts' names. All else that differs by host is in the `hosts` crate.

use crate::named_enum::named_enum;

named_enum! {
    /// A program that calls the hooks.
    Host {
        Claude = "claude",
        Codex = "codex",
        Copilot = "copilot",
        OpenCode = "opencode",
        Gemini = "gemini",
        Pi = "pi",
    }
}

impl Host {
    /// Its name on npm.
    pub const fn package(self) -> &'static str {
        match self {
            Self::Claude => "@anthropic-ai/claude-code",
            Self::Codex => "@openai/codex",
            Self::Copilot => "@github/copilot",
            Self::OpenCode => "opencode-ai",
            Self::Gemini => "@google/gemini-cli",
            Self::Pi => "@earendil-works/pi-coding-agent",
        }
    }
}
