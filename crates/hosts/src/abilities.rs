//! What a host can do.

use maestro_core::Var;

use crate::hook::Trigger;

/// The facts about a host that other code acts on. Ask this, and never which host it is.
#[derive(Debug)]
pub struct Abilities {
    /// Its name in a sentence, such as `Claude Code`.
    pub display_name: &'static str,

    /// It runs a call with the input that a hook has changed. Otherwise the agent must be told to.
    pub can_rewrite: bool,
    /// A hook in the background can start a turn of an idle agent.
    pub can_wake: bool,
    /// The agent's shell finds the programs in a plugin's `bin`.
    pub puts_plugin_on_path: bool,
    /// The agent's shell has the same PATH as a hook.
    pub keeps_path: bool,
    /// On `/clear` it ends a session and starts another, and does not say why.
    pub hides_clear: bool,
    /// It skips hooks in silence until the user has trusted them.
    pub needs_hook_trust: bool,
    /// It shows the user a hook's warning. Otherwise the agent must pass that on.
    pub shows_warnings: bool,
    /// The most that one answer may add to the agent's context.
    pub max_context_bytes: usize,
    /// The events that it never sends, or that we do not ask for.
    pub(crate) missing_triggers: &'static [Trigger],

    /// It gives each call an id. Otherwise a call is known by its input.
    pub gives_call_ids: bool,
    /// An agent's write can still be running when its next call is announced.
    pub writes_in_parallel: bool,
    /// An event follows every call, also one that was declined or interrupted.
    pub reports_every_call: bool,
    /// It may run a formatter on a file before it reports the edit as done.
    pub formats_edits: bool,
    /// It makes an edit even if the file has changed while the user was asked to approve that.
    pub edits_after_approval: bool,

    /// How the names of its own variables start. An agent's shell has some that a hook lacks.
    pub variable_prefix: &'static str,
    /// The variable with the session's id in an agent's shell, if there is one.
    pub session_variable: Option<Var>,
    /// In a subagent's shell, that variable names neither the subagent nor its session.
    pub hides_subagents_from_shell: bool,
    /// The variable with its own pid in a hook.
    pub pid_variable: Option<Var>,
    /// The variables by which a worker would pass for the session that started it.
    pub inherited_variables: &'static [&'static str],
}
