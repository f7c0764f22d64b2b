//! The seven hook binaries, and the host events that start them.

use maestro_core::Role;

/// One of our hook binaries.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Hook {
    SessionStart,
    UserPrompt,
    PreTool,
    PostTool,
    TrackFile,
    Stop,
    SessionEnd,
}

/// A point in a session at which a host can call a hook. Each host has its own name for it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Trigger {
    SessionStart,
    SubagentStart,
    Prompt,
    PreTool,
    PostTool,
    ToolFailure,
    ToolBatch,
    Stop,
    SubagentStop,
    StopFailure,
    Notification,
    Interrupt,
    PermissionRequest,
    PreCompact,
    SessionEnd,
}

impl Hook {
    pub const ALL: [Self; 7] = [
        Self::SessionStart,
        Self::UserPrompt,
        Self::PreTool,
        Self::PostTool,
        Self::TrackFile,
        Self::Stop,
        Self::SessionEnd,
    ];

    /// Its name in a plugin's `bin`.
    pub const fn binary(self) -> &'static str {
        match self {
            Self::SessionStart => "session-start",
            Self::UserPrompt => "user-prompt",
            Self::PreTool => "pre-tool",
            Self::PostTool => "post-tool",
            Self::TrackFile => "track-file",
            Self::Stop => "stop",
            Self::SessionEnd => "session-end",
        }
    }

    /// Its section under `hooks` in the configuration.
    pub fn section(self) -> String {
        self.binary().replace('-', "_")
    }

    /// Whether the plugin for this role has it.
    pub fn serves(self, role: Role) -> bool {
        self != Self::TrackFile || role == Role::Worker
    }

    /// The events that it handles, the usual one first.
    pub(crate) fn triggers(self) -> &'static [Trigger] {
        match self {
            Self::SessionStart => &[Trigger::SessionStart, Trigger::SubagentStart],
            Self::UserPrompt => &[Trigger::Prompt],
            Self::PreTool => &[Trigger::PreTool],
            Self::PostTool => &[Trigger::PostTool, Trigger::ToolFailure, Trigger::ToolBatch],
            Self::TrackFile => &[Trigger::PostTool],
            Self::Stop => &[
                Trigger::Stop,
                Trigger::SubagentStop,
                Trigger::StopFailure,
                Trigger::Notification,
                Trigger::Interrupt,
                Trigger::PermissionRequest,
                Trigger::PreCompact,
            ],
            Self::SessionEnd => &[Trigger::SessionEnd],
        }
    }

    /// How many seconds a host is to give it. `None` leaves time for the user's own commands.
    pub fn timeout_seconds(self) -> Option<u64> {
        match self {
            Self::SessionStart => Some(5),
            Self::TrackFile => Some(2),
            Self::SessionEnd => Some(3),
            Self::UserPrompt | Self::PreTool | Self::PostTool | Self::Stop => None,
        }
    }
}
