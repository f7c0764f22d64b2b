//! What a host can do.

use maestro_core::Var;

use crate::hook::Trigger;

/// The facts about a host that other code acts on. Ask this, and never which host it is.
#[derive(Debug)]
pub struct Abilities {
    /// Its name in a sentence, such as `Claude Code`.
    pub display_name: &'static str,
    /// Its name in a manifest's `agentTool`.
    pub manifest_name: &'static str,

    /// It can put a hook's question to the user. Otherwise an ask must become a deny.
    pub can_ask: bool,
    /// It runs a call with the input that a hook has changed. Otherwise the agent must be told to.
    pub can_rewrite: bool,
    /// It gives the agent the context that a hook adds before a tool call.
    pub takes_context_before_tool: bool,
    /// A hook in the background can start a turn of an idle agent.
    pub can_wake: bool,
    /// The agent's shell finds the programs in a plugin's `bin`.
    pub puts_plugin_on_path: bool,
    /// It skips hooks in silence until the user has trusted them.
    pub needs_hook_trust: bool,
    /// The most that one answer may add to the agent's context.
    pub max_context_bytes: usize,
    /// The events that it never sends.
    pub(crate) missing_triggers: &'static [Trigger],

    /// It ends a headless worker by itself after a number of turns.
    pub limits_worker_turns: bool,
    /// A headless worker's output shows the calls that a hook denied.
    pub shows_worker_denials: bool,

    /// How the names of its own variables start. An agent's shell has some that a hook lacks.
    pub variable_prefix: &'static str,
    /// The variable with the session's id in an agent's shell, if there is one.
    pub session_variable: Option<Var>,
    /// The variable with its own pid in a hook.
    pub pid_variable: Option<Var>,
    /// The variables by which a worker would pass for the session that started it.
    pub inherited_variables: &'static [&'static str],
}
