//! What a host is started with.

use std::path::Path;

/// What a session from a manifest may do without asking.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Access {
    ReadOnly,
    Interactive,
    AcceptEdits,
    Bypass,
}

/// A session that `maestro worker init` or `maestro orchestrator init` starts.
pub struct SessionLaunch<'a> {
    pub model: &'a str,
    pub access: Access,
    pub max_turns: Option<u64>,
    pub system_prompt: &'a str,
    pub opening_prompt: &'a str,
    /// The folder of the plugin to load.
    pub plugin: &'a Path,
    /// An id that the server has picked for the session.
    pub session: Option<&'a str>,
    /// What the user put after `--`. These go last, because one may take any number of values.
    pub user_arguments: &'a [String],
}

/// What only some sessions are started with.
#[derive(Default)]
pub struct SessionOptions<'a> {
    /// How hard the model is to reason, in the host's own word.
    pub effort: Option<&'a str>,
    /// The host's id of the session that goes on. It then gets no opening prompt.
    pub resumed: Option<&'a str>,
}

/// A run's headless worker, which gets no more permission than it needs.
pub struct WorkerLaunch<'a> {
    pub prompt: &'a str,
    pub model: Option<&'a str>,
    /// The root of the checkout that it may change. `None` for a worker that only reads.
    pub writable_checkout: Option<&'a Path>,
    /// Its output folder.
    pub out: &'a Path,
    /// The run's folder, with the other workers' results.
    pub run_folder: &'a Path,
    /// The folder of the plugin to load.
    pub plugin: &'a Path,
    /// The value of `runs.allow_tools`.
    pub allow_tools: &'a [String],
    pub max_turns: u64,
    pub budget_usd: f64,
}
