//! The one place that reads the environment.

use std::path::PathBuf;

use super::fs;

macro_rules! variables {
    ($($variant:ident = $name:literal,)*) => {
        /// Every variable that we read by name.
        #[derive(Clone, Copy, Debug)]
        pub enum Var {
            $(#[doc = $name] $variant,)*
        }

        impl Var {
            /// Its name in the environment.
            pub const fn name(self) -> &'static str {
                match self {
                    $(Self::$variant => $name,)*
                }
            }
        }
    };
}

variables! {
    Agent = "MAESTRO_AGENT",
    Config = "MAESTRO_CONFIG",
    Debug = "MAESTRO_DEBUG",
    Disable = "MAESTRO_DISABLE",
    HostPid = "MAESTRO_HOST_PID",
    ClientPid = "MAESTRO_CLIENT_PID",
    HandedOver = "MAESTRO_HANDED_OVER",
    ApiUrl = "MAESTRO_API_URL",
    ServerUrl = "MAESTRO_SERVER_URL",
    Token = "MAESTRO_AUTH_TOKEN",
    Session = "MAESTRO_SESSION_ID",
    Project = "MAESTRO_PROJECT_ID",
    Tasks = "MAESTRO_TASK_IDS",
    Mode = "MAESTRO_MODE",
    Manifest = "MAESTRO_MANIFEST_PATH",
    IncludeManifest = "MAESTRO_INCLUDE_MANIFEST",
    HookTimeout = "MAESTRO_HOOK_TIMEOUT",
    HostSession = "MAESTRO_CLAUDE_SESSION_ID",
    Run = "MAESTRO_RUN",
    Worker = "MAESTRO_WORKER",
    Out = "MAESTRO_OUT",
    Port = "MAESTRO_PORT",
    ReadOnly = "MAESTRO_READ_ONLY",
    HookInput = "HOOK_INPUT",
    ClaudeProgram = "CLAUDE_CODE_EXECPATH",
    ClaudeConfigDir = "CLAUDE_CONFIG_DIR",
    ClaudeEntrypoint = "CLAUDE_CODE_ENTRYPOINT",
    ClaudePid = "CLAUDE_PID",
    ClaudeProjectDir = "CLAUDE_PROJECT_DIR",
    ClaudeSession = "CLAUDE_CODE_SESSION_ID",
    ClaudeSandbox = "SANDBOX_RUNTIME",
    PluginRoot = "CLAUDE_PLUGIN_ROOT",
    CodexHome = "CODEX_HOME",
    CodexThread = "CODEX_THREAD_ID",
    CopilotHome = "COPILOT_HOME",
    CopilotProjectDir = "COPILOT_PROJECT_DIR",
    CopilotSession = "COPILOT_AGENT_SESSION_ID",
    GeminiHome = "GEMINI_CLI_HOME",
    OpenCodeSession = "MAESTRO_OPENCODE_SESSION_ID",
    PiHome = "PI_CODING_AGENT_DIR",
    PiSession = "PI_SESSION_ID",
    ConfigHome = "XDG_CONFIG_HOME",
    DataHome = "XDG_DATA_HOME",
    StateHome = "XDG_STATE_HOME",
    Home = "HOME",
    Path = "PATH",
    TempDir = "TMPDIR",
}

/// A snapshot of the environment.
#[derive(Clone, Debug, Default)]
pub struct Env(Vec<(String, String)>);

impl Env {
    /// Reads this process's environment. Variables that are not UTF-8 are left out.
    pub fn capture() -> Self {
        #[expect(clippy::disallowed_methods, reason = "this is the one reader")]
        let variables = std::env::vars_os();
        variables
            .filter_map(|(name, value)| Some((name.into_string().ok()?, value.into_string().ok()?)))
            .collect()
    }

    /// A variable's value. An empty one counts as unset.
    pub fn get(&self, var: Var) -> Option<&str> {
        self.named(var.name()).filter(|value| !value.is_empty())
    }

    /// The value of any variable, also an empty one.
    pub fn named(&self, name: &str) -> Option<&str> {
        let (_, value) = self.iter().find(|(key, _)| *key == name)?;
        Some(value)
    }

    /// Every name with its value.
    pub fn iter(&self) -> impl Iterator<Item = (&str, &str)> {
        self.0
            .iter()
            .map(|(name, value)| (name.as_str(), value.as_str()))
    }

    /// Whether a variable is set, and to something other than `0`, `false`, `no` or `off`.
    pub fn is_on(&self, var: Var) -> bool {
        let Some(value) = self.get(var) else {
            return false;
        };
        !["0", "false", "no", "off"]
            .iter()
            .any(|off| value.eq_ignore_ascii_case(off))
    }

    /// A variable's value, as a path.
    pub fn path(&self, var: Var) -> Option<PathBuf> {
        self.get(var).map(PathBuf::from)
    }

    /// Sets one variable.
    pub fn with(mut self, name: &str, value: &str) -> Self {
        self.0.insert(0, (name.to_owned(), value.to_owned()));
        self
    }

    /// The absolute folder that `var` names, or else `default` under the home folder.
    pub fn folder(&self, var: Var, default: &str) -> Option<PathBuf> {
        match self.path(var) {
            Some(path) if path.is_absolute() => Some(path),
            _ => Some(self.path(Var::Home)?.join(default)),
        }
    }

    pub(crate) fn config_home(&self) -> Option<PathBuf> {
        self.folder(Var::ConfigHome, ".config")
    }

    /// Our folder for state that belongs to no repository.
    pub fn state_dir(&self) -> Option<PathBuf> {
        Some(self.folder(Var::StateHome, ".local/state")?.join("maestro"))
    }

    /// The folder in which `maestro install` puts the plugins.
    pub fn data_dir(&self) -> Option<PathBuf> {
        Some(self.folder(Var::DataHome, ".local/share")?.join("maestro"))
    }

    /// The store of all folders outside any repository, and of the reports to a server.
    pub fn user_store_dir(&self) -> Option<PathBuf> {
        Some(self.state_dir()?.join("store"))
    }

    /// The folder for temporary files.
    pub fn temp_dir(&self) -> PathBuf {
        self.path(Var::TempDir)
            .unwrap_or_else(|| PathBuf::from("/tmp"))
    }

    /// Finds a program on the PATH.
    pub fn find_program(&self, program: &str) -> Option<PathBuf> {
        std::env::split_paths(self.get(Var::Path)?)
            .map(|folder| folder.join(program))
            .find(|path| fs::is_executable(path))
    }
}

impl FromIterator<(String, String)> for Env {
    fn from_iter<T: IntoIterator<Item = (String, String)>>(pairs: T) -> Self {
        Self(pairs.into_iter().collect())
    }
}
