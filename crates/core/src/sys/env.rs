//! The one place that reads the environment.

use std::path::PathBuf;

macro_rules! variables {
    ($($variant:ident = $name:literal,)*) => {
        /// Every variable that we read by name.
        #[derive(Clone, Copy, Debug)]
        pub enum Var { $($variant,)* }

        impl Var {
            pub const fn name(self) -> &'static str {
                match self { $(Self::$variant => $name,)* }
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
    ReadOnly = "MAESTRO_READ_ONLY",
    HookInput = "HOOK_INPUT",
    ClaudeProgram = "CLAUDE_CODE_EXECPATH",
    ClaudeConfigDir = "CLAUDE_CONFIG_DIR",
    ClaudeEntrypoint = "CLAUDE_CODE_ENTRYPOINT",
    ClaudePid = "CLAUDE_PID",
    ClaudeProjectDir = "CLAUDE_PROJECT_DIR",
    ClaudeSession = "CLAUDE_CODE_SESSION_ID",
    CodexHome = "CODEX_HOME",
    CodexThread = "CODEX_THREAD_ID",
    ConfigHome = "XDG_CONFIG_HOME",
    DataHome = "XDG_DATA_HOME",
    StateHome = "XDG_STATE_HOME",
    Home = "HOME",
    Path = "PATH",
    TempDir = "TMPDIR",
}

/// A snapshot of the environment. An empty variable counts as unset.
#[derive(Clone, Debug, Default)]
pub struct Env(Vec<(String, String)>);

impl Env {
    pub fn capture() -> Self {
        #[expect(clippy::disallowed_methods, reason = "this is the one reader")]
        let all = std::env::vars_os();
        all.filter_map(|(name, value)| Some((name.into_string().ok()?, value.into_string().ok()?)))
            .collect()
    }

    pub fn get(&self, var: Var) -> Option<&str> {
        self.named(var.name()).filter(|value| !value.is_empty())
    }

    pub fn named(&self, name: &str) -> Option<&str> {
        self.iter()
            .find(|(key, _)| *key == name)
            .map(|(_, value)| value)
    }

    pub fn iter(&self) -> impl Iterator<Item = (&str, &str)> {
        self.0
            .iter()
            .map(|(name, value)| (name.as_str(), value.as_str()))
    }

    pub fn is_on(&self, var: Var) -> bool {
        let off = |value: &str| {
            ["0", "false", "no", "off"]
                .iter()
                .any(|word| value.eq_ignore_ascii_case(word))
        };
        self.get(var).is_some_and(|value| !off(value))
    }

    pub fn path(&self, var: Var) -> Option<PathBuf> {
        self.get(var).map(PathBuf::from)
    }

    pub(crate) fn config_home(&self) -> Option<PathBuf> {
        self.folder(Var::ConfigHome, ".config")
    }

    /// Our folder for state that belongs to no repository.
    pub fn state_dir(&self) -> Option<PathBuf> {
        Some(self.folder(Var::StateHome, ".local/state")?.join("maestro"))
    }

    /// Where `maestro install` puts the plugins.
    pub fn data_dir(&self) -> Option<PathBuf> {
        Some(self.folder(Var::DataHome, ".local/share")?.join("maestro"))
    }

    /// The same, with one variable set.
    pub fn with(mut self, name: &str, value: &str) -> Self {
        self.0.insert(0, (name.to_owned(), value.to_owned()));
        self
    }

    /// The store of all folders outside any repository, and of the reports to a server.
    pub fn spare_store_dir(&self) -> Option<PathBuf> {
        Some(self.state_dir()?.join("store"))
    }

    pub fn claude_home(&self) -> Option<PathBuf> {
        self.folder(Var::ClaudeConfigDir, ".claude")
    }

    pub fn codex_home(&self) -> Option<PathBuf> {
        self.folder(Var::CodexHome, ".codex")
    }

    pub fn temp_dir(&self) -> PathBuf {
        self.path(Var::TempDir).unwrap_or_else(|| "/tmp".into())
    }

    /// Where a shell would find `program`.
    pub fn find_program(&self, program: &str) -> Option<PathBuf> {
        let folders = std::env::split_paths(self.get(Var::Path)?);
        folders
            .map(|folder| folder.join(program))
            .find(|path| crate::fs::is_executable(path))
    }

    pub fn host_program(&self, host: crate::Host) -> crate::Result<PathBuf> {
        // The Claude Code that we run under need not be on its own PATH.
        let running = || {
            let program = self.path(Var::ClaudeProgram).or_else(|| {
                std::fs::read_link(format!("/proc/{}/exe", self.get(Var::ClaudePid)?)).ok()
            });
            program.filter(|path| {
                host == crate::Host::Claude && path.to_string_lossy().contains("claude")
            })
        };
        self.find_program(host.as_str())
            .or_else(running)
            .ok_or(crate::Error::NoHost(host))
    }

    fn folder(&self, var: Var, under_home: &str) -> Option<PathBuf> {
        self.path(var)
            .filter(|path| path.is_absolute())
            .or_else(|| Some(self.path(Var::Home)?.join(under_home)))
    }
}

impl FromIterator<(String, String)> for Env {
    fn from_iter<T: IntoIterator<Item = (String, String)>>(pairs: T) -> Self {
        Self(pairs.into_iter().collect())
    }
}
