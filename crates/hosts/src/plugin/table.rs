//! The one table of what a host starts on which event. Every host's hook file is made from it.

use std::time::Duration;

use maestro_core::{Host, Role, Var};

use serde_json::json;

use crate::abilities::Abilities;
use crate::hook::{Hook, Trigger};

/// How long a hook waits in the background for a message to an idle agent.
pub const WAKE_TIMEOUT: Duration = Duration::from_secs(86_400);

const PLUGIN_IS_GONE: &str =
    "Maestro protects nothing in this session: its plugin is gone. Install it again.";

/// What a host starts.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Program {
    Hook(Hook),
    /// `stop --wake`, which waits in the background for a message.
    Waker,
    /// The script that tells the user if the binaries are missing.
    Check,
}

/// One row of the table.
pub(crate) struct HookEntry {
    pub(crate) trigger: Trigger,
    pub(crate) program: Program,
    /// From the plugin's folder.
    pub(crate) path: String,
    pub(crate) arguments: Vec<&'static str>,
    pub(crate) timeout_seconds: Option<u64>,
}

/// Lists the rows that apply to one plugin under a host with these abilities.
pub(crate) fn hook_entries(role: Role, abilities: &Abilities) -> Vec<HookEntry> {
    let mut entries = Vec::new();
    for hook in Hook::ALL.into_iter().filter(|hook| hook.serves(role)) {
        for &trigger in hook.triggers() {
            entries.push(HookEntry {
                trigger,
                program: Program::Hook(hook),
                path: format!("bin/{}", hook.binary()),
                arguments: vec!["--role", role.as_str()],
                timeout_seconds: hook.timeout_seconds(),
            });
        }
    }

    entries.push(HookEntry {
        trigger: Trigger::SessionStart,
        program: Program::Check,
        path: "hooks/check".to_owned(),
        arguments: Vec::new(),
        timeout_seconds: Hook::SessionStart.timeout_seconds(),
    });
    if abilities.can_wake {
        entries.push(HookEntry {
            trigger: Trigger::Stop,
            program: Program::Waker,
            path: format!("bin/{}", Hook::Stop.binary()),
            arguments: vec!["--wake"],
            timeout_seconds: Some(WAKE_TIMEOUT.as_secs()),
        });
    }

    entries.retain(|entry| !abilities.missing_triggers.contains(&entry.trigger));
    entries
}

impl HookEntry {
    /// Its arguments, with the host named.
    pub(crate) fn arguments_under(&self, host: Host) -> Vec<&'static str> {
        let mut arguments = self.arguments.clone();
        arguments.extend(["--host", host.as_str()]);
        arguments
    }

    /// Its timeout in seconds, for a host whose default is too short for the user's commands, or
    /// that has none.
    pub(crate) fn timeout_or_default(&self) -> u64 {
        match self.timeout_seconds {
            Some(seconds) => seconds,
            None if self.program == Program::Hook(Hook::Stop) => 600,
            None => 90,
        }
    }

    /// A shell line that starts it, for a host that denies the call if a hook is missing or crashes.
    ///
    /// `plugin` is the shell's word for the plugin's folder.
    pub(crate) fn line_that_cannot_fail(&self, plugin: &str, host: Host) -> String {
        let program = format!("{plugin}/{}", self.path);
        let arguments = self.arguments_under(host).join(" ");
        let pid = Var::ClientPid.name();
        let if_missing = match self.program {
            Program::Check => format!(
                "{{ echo '{}'; exit 0; }}",
                json!({ "systemMessage": PLUGIN_IS_GONE })
            ),
            Program::Hook(_) | Program::Waker => "exit 0".to_owned(),
        };

        // On a timeout the host signals only the shell, and then waits for the hook's output to end.
        // So the hook is a background job, which the shell can kill. Such a job would read
        // /dev/null, and gets the payload through descriptor 3. The shell's parent is the host.
        format!(
            "test -x {program} || {if_missing}; exec 3<&0; {pid}=$PPID {program} {arguments} <&3 3<&- & \
             trap 'kill -9 $!' TERM; wait; exit 0"
        )
    }
}
