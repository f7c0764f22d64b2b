//! Any of the six real clients, set up and started in the same way.

use std::process::Command;

use maestro_core::Host;
use serde_json::json;

use super::Running;
use super::codex::setup as codex;
use crate::support::hosts::{claude, connect, hosts_dir};
use crate::support::model::{DIRECT_MODEL, Model, Step};
use crate::support::{Output, TestRepo, run};

/// Declares a module with one test for each of these hosts, which calls the function of that name.
macro_rules! on_hosts {
    ($test:ident: $($name:ident)+) => {
        mod $test {
            $(
                #[test]
                fn $name() {
                    super::$test(stringify!($name).parse().unwrap());
                }
            )+
        }
    };
}
pub(super) use on_hosts;

/// A repository whose user has installed our plugin in some hosts.
pub struct Team {
    pub repo: TestRepo,
    pub model: Model,
}

impl Team {
    pub fn new(hosts: &[Host]) -> Self {
        Self::in_repo(TestRepo::new(), hosts)
    }

    pub fn in_repo(repo: TestRepo, hosts: &[Host]) -> Self {
        // The plugin's path goes into shell lines, JSON and JavaScript.
        repo.set_env("XDG_DATA_HOME", repo.home.join("my data").display());
        // Codex runs a login shell, which sets the PATH anew.
        for profile in [".profile", ".zprofile"] {
            repo.write_home(profile, "PATH=$HOME/.local/bin:$PATH");
        }
        let team = Self {
            model: connect(&repo),
            repo,
        };

        for &host in hosts {
            team.configure(host);
            team.repo
                .maestro(&["install", "--host", host.as_str()])
                .success();
            if host == Host::Codex {
                codex::trust_hooks(&team.repo);
            }
        }
        team
    }

    /// Points a host at the scripted model.
    fn configure(&self, host: Host) {
        let Self { repo, model } = self;
        let url = model.url_for(host);
        match host {
            Host::Claude => {}
            Host::Codex => drop(codex::configure(repo, model, DIRECT_MODEL)),
            Host::Copilot => {
                repo.set_env("COPILOT_OFFLINE", true);
                repo.set_env("COPILOT_AUTO_UPDATE", false);
                repo.set_env("COPILOT_MODEL", "mock");
                repo.set_env("COPILOT_PROVIDER_BASE_URL", url);
                repo.set_env("COPILOT_PROVIDER_API_KEY", "dummy");
            }
            Host::OpenCode => {
                let provider = json!({
                    "npm": "@ai-sdk/openai-compatible",
                    "models": { "mock": {}, "gpt-5.5": {} },
                    "options": { "baseURL": url, "apiKey": "dummy" },
                });
                let config = json!({
                    "model": "mock/mock",
                    "enabled_providers": ["mock"],
                    "autoupdate": false,
                    "provider": { "mock": provider },
                });
                repo.set_env("OPENCODE_CONFIG_CONTENT", config);
                repo.set_env("OPENCODE_DISABLE_MODELS_FETCH", 1);
                repo.set_env("OPENCODE_DISABLE_LSP_DOWNLOAD", 1);
                repo.set_env("npm_config_offline", true);
            }
            Host::Gemini => {
                let settings = json!({
                    "security": { "auth": { "selectedType": "gemini-api-key" } },
                    "privacy": { "usageStatisticsEnabled": false },
                });
                repo.write_home(".gemini/settings.json", settings.to_string());
                repo.set_env("GEMINI_API_KEY", "dummy");
                repo.set_env("GOOGLE_GEMINI_BASE_URL", &model.url);
                repo.set_env("GEMINI_CLI_TRUST_WORKSPACE", true);
            }
            Host::Pi => {
                let provider = json!({
                    "baseUrl": url,
                    "apiKey": "dummy",
                    "api": "openai-completions",
                    "models": [{ "id": "mock" }],
                });
                let models = json!({ "providers": { "mock": provider } });
                repo.write_home(".pi/agent/models.json", models.to_string());
                repo.set_env("PI_OFFLINE", 1);
            }
        }
    }

    /// The command for one headless session, in which every tool is allowed.
    pub fn command(&self, host: Host, prompt: &str) -> Command {
        let mut command = self.repo.command(host.as_str());
        match host {
            Host::Claude => return claude(&self.repo, prompt, &[]),
            Host::Codex => command.args(["exec", "--sandbox", "danger-full-access", prompt]),
            Host::Copilot => {
                // It unpacks itself there.
                command.env("XDG_CACHE_HOME", hosts_dir().with_file_name("cache"));
                command.args(["--allow-all-tools", "-p", prompt])
            }
            // It puts quotes around an argument with a space.
            Host::OpenCode => command.args(["run", "--auto"]).args(prompt.split(' ')),
            Host::Gemini => command.args(["-m", "mock", "--yolo", "-p", prompt]),
            Host::Pi => command.args(["--model", "mock/mock", "-p", prompt]),
        };
        command
    }

    /// Runs a session through these steps, to its end.
    #[track_caller]
    pub fn run(&self, host: Host, job: &str, steps: impl IntoIterator<Item = Step>) -> Output {
        self.model.script(job, steps);
        let output = run(&mut self.command(host, job));
        assert_eq!(output.code, Some(0), "{output:?}");
        output
    }

    /// Starts a session on these steps.
    pub fn start(&self, host: Host, job: &str, steps: impl IntoIterator<Item = Step>) -> Running {
        self.model.script(job, steps);
        Running::start(self.command(host, job).stderr(std::process::Stdio::null()))
    }
}
