//! The trait that every host implements.

use std::path::{Path, PathBuf};

use std::time::Duration;

use anyhow::Result;
use enum_dispatch::enum_dispatch;
use maestro_core::{CallId, Context, Env, Error, Host, HostProcess, ProcessId, Role};
use serde_json::Value;

use crate::abilities::Abilities;
use crate::answer::Answer;
use crate::event::{Action, Event, Field, Payload, ToolCall};
use crate::hook::Hook;
use crate::install::{Finding, Installation};
use crate::plugin::PluginFile;

/// How full an agent's context window is, in tokens.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct ContextUse {
    pub used: u64,
    pub window: u64,
}

/// A host's own configuration file, in which the user may declare commands for us to run.
pub enum CommandFile {
    User(PathBuf),
    /// Its commands need the user's trust.
    Project(PathBuf),
}

impl CommandFile {
    pub fn path(&self) -> &Path {
        match self {
            Self::User(path) | Self::Project(path) => path,
        }
    }
}

/// All that the product knows of one host. A method with a body is one that most hosts leave as it
/// is.
#[enum_dispatch]
pub trait Adapter {
    // The host itself.

    fn host(&self) -> Host;

    fn abilities(&self) -> &'static Abilities;

    /// The folder with its settings.
    fn home(&self, env: &Env) -> Option<PathBuf>;

    /// Finds its program.
    fn find_program(&self, env: &Env) -> maestro_core::Result<PathBuf> {
        env.find_program(self.host().as_str())
            .ok_or(Error::NoHost(self.host()))
    }

    /// Says how one of its processes relates to its sessions.
    fn classify_process(&self, _process: ProcessId) -> HostProcess {
        HostProcess::OneSession
    }

    /// If this command runs in its sandbox, says how the user can let it write to the store.
    fn explain_sandbox(&self, _cx: &Context) -> Option<String> {
        None
    }

    /// If this command runs in its sandbox, says how the user can grant it something.
    fn explain_grant(&self, _env: &Env, _grant: Grant) -> Option<String> {
        None
    }

    // Payloads and answers.

    /// Whether a payload has fields that only this host sends.
    fn recognises(&self, _payload: &Payload, _env: &Env) -> bool {
        false
    }

    /// Reads a payload. `None` is an event that is known and needs nothing.
    ///
    /// `default_cwd` stands in for a missing working folder.
    fn parse_event(
        &self,
        payload: Payload,
        hook: Hook,
        default_cwd: fn() -> PathBuf,
    ) -> Result<Option<Event>>;

    /// Reads the end of a turn that it reports in a command-line argument, without using hooks.
    fn parse_notification(
        &self,
        _argument: &Value,
        _default_cwd: fn() -> PathBuf,
    ) -> Result<Option<Event>> {
        Ok(None)
    }

    /// Whether it would put a question about this event to the user. If not, an ask must be a deny.
    fn can_ask(&self, _event: &Event) -> bool {
        false
    }

    /// Whether it gives the agent the context in the answer to this event of a tool call.
    fn takes_context(&self, _event: &Event) -> bool {
        true
    }

    /// Whether the agent goes on if we refuse this end of its turn.
    fn can_hold_turn(&self, _event: &Event) -> bool {
        true
    }

    /// Writes an answer. `None` prints nothing, which lets the event pass.
    fn render(&self, event: &Event, answer: Answer) -> Option<Value>;

    /// Whether this session would take a turn if a hook in the background woke it.
    fn is_wakeable(&self, _env: &Env, _process: ProcessId) -> bool {
        false
    }

    // Tools.

    /// Says what a call of one of its tools does.
    fn parse_action(&self, tool: &str, input: &Value, cwd: &Path) -> Result<Action>;

    /// The other names by which a user's matcher may mean a tool, so that one serves every host.
    fn tool_aliases(&self, _tool: &str) -> &'static [&'static str] {
        &[]
    }

    /// Says what a field of a call's input holds. `None` for a file's content and all else.
    fn classify_field(&self, call: &ToolCall, name: &str) -> Option<Field>;

    /// Writes a call's input as its agent would type it.
    fn spell_out(&self, call: &ToolCall) -> String {
        call.input.to_string()
    }

    /// Gives a shell call's input a time limit. `None` if it has one as short, or none can be set.
    fn with_time_limit(&self, _call: &ToolCall, _limit: Duration) -> Option<Value> {
        None
    }

    // Transcripts.

    /// Reads how full the context window is from the end of a transcript.
    fn context_use(&self, _transcript_tail: &[u8], _event: &Event) -> Option<ContextUse> {
        None
    }

    /// Whether the end of a transcript shows that a call is over.
    fn shows_result(&self, _transcript_tail: &[u8], _call: &CallId) -> bool {
        false
    }

    // The user's commands.

    /// Its own files that may declare commands for the end of a turn, the user's first.
    fn command_files(&self, _cx: &Context) -> Vec<CommandFile> {
        Vec::new()
    }

    /// The variables that scripts written for it expect on an event without a tool.
    fn command_variables(&self, _cx: &Context, _event: &Event) -> Vec<(&'static str, String)> {
        Vec::new()
    }

    // Installing.

    /// Generates its manifest and hook file for a plugin.
    fn plugin_files(&self, role: Role) -> Vec<PluginFile>;

    /// Whether its settings enable our plugin.
    fn is_registered(&self, env: &Env) -> bool;

    /// Whether it runs a copy of the plugin that differs from `files` in the plugin's `folder`.
    fn has_outdated_copy(&self, _env: &Env, _folder: &Path, _files: &[String]) -> bool {
        false
    }

    /// Makes it load the worker plugin.
    fn register(&self, installation: &Installation) -> Result<()>;

    /// Takes the plugin out, and leaves its settings as they were before.
    fn unregister(&self, env: &Env) -> Result<()>;

    /// Lists the allow rules for these subcommands of ours that its settings lack.
    ///
    /// `None` if it has no such rules.
    fn missing_allow_rules(
        &self,
        _env: &Env,
        _subcommands: &[&str],
    ) -> Result<Option<Vec<String>>> {
        Ok(None)
    }

    /// Adds rules that [`Self::missing_allow_rules`] has listed.
    fn add_allow_rules(&self, _env: &Env, _rules: &[String]) -> Result<()> {
        Ok(())
    }

    /// Checks whether it will call our hooks. `None` if it is not on this machine.
    fn check(&self, cx: &Context) -> Option<Finding>;
}

/// What a command needs, and a host's sandbox withholds.
#[derive(Clone, Copy, Debug)]
pub enum Grant<'a> {
    /// To write under this folder.
    Write(&'a std::path::Path),
    /// To run outside the sandbox, for each command that starts with these words.
    Exemption(&'a str),
}
