//! Configuring, trusting and starting the real Codex.

use std::io::{BufRead, BufReader, Write};
use std::process::{ChildStdout, Command, Stdio};

use serde_json::{Value, json};

use crate::hosts::Running;
use crate::support::TestRepo;
use crate::support::hosts::connect;
use crate::support::model::Model;

/// Codex's configuration, below the home.
pub const CONFIG_FILE: &str = ".codex/config.toml";

/// Points Codex at the scripted model, as a user's own configuration would. Returns the file.
pub fn configure(repo: &TestRepo, model: &Model, model_name: &str) -> String {
    let url = &model.url;
    let root = &repo.root;
    let config = format!(
        r#"# mine
model = {model_name:?}
model_provider = "mock"

[model_providers.mock]
name = "mock"
wire_api = "responses"
base_url = "{url}/v1"
env_key = "MOCK_API_KEY"
request_max_retries = 0
stream_max_retries = 0

[analytics]
enabled = false

[projects.{root:?}]
trust_level = "trusted"
"#
    );

    repo.write_home(CONFIG_FILE, &config);
    repo.set_env("MOCK_API_KEY", "dummy");
    config
}

/// Configures Codex, installs our plugin, and trusts it.
pub fn set_up(repo: &TestRepo, model_name: &str) -> Model {
    let model = connect(repo);
    configure(repo, &model, model_name);
    repo.maestro(&["install", "--host", "codex"]).success();
    trust_hooks(repo);
    model
}

/// The command for one headless session.
pub fn codex(repo: &TestRepo, prompt: &str) -> Command {
    let mut command = repo.command("codex");
    command.args(["exec", "--sandbox", "workspace-write", "--json", prompt]);
    command.stderr(Stdio::null());
    command
}

/// Does what the user does in Codex's review of new hooks.
pub fn trust_hooks(repo: &TestRepo) {
    let mut daemon = Daemon::start(repo);
    let list = daemon.call("hooks/list", json!({ "cwds": [repo.root] }));

    let mut state = json!({});
    for hook in list["data"][0]["hooks"].as_array().unwrap() {
        let key = hook["key"].as_str().unwrap();
        state[key] = json!({ "trusted_hash": hook["currentHash"] });
    }

    let edit = json!({ "keyPath": "hooks.state", "value": state, "mergeStrategy": "upsert" });
    daemon.call("config/batchWrite", json!({ "edits": [edit] }));
}

/// The process that interactive sessions share.
pub struct Daemon {
    process: Running,
    output: BufReader<ChildStdout>,
}

impl Daemon {
    pub fn start(repo: &TestRepo) -> Self {
        let mut command = repo.command("codex");
        command.arg("app-server");
        command
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::null());
        let mut process = Running(command.spawn().unwrap());
        let output = BufReader::new(process.0.stdout.take().unwrap());

        let mut daemon = Self { process, output };
        let client = json!({ "name": "test", "version": "1" });
        daemon.call("initialize", json!({ "clientInfo": client }));
        daemon
    }

    /// Calls a method, which must succeed, and returns its result.
    pub fn call(&mut self, method: &str, params: Value) -> Value {
        let request = json!({ "id": method, "method": method, "params": params });
        writeln!(self.process.0.stdin.as_ref().unwrap(), "{request}").unwrap();

        for line in (&mut self.output).lines() {
            let message: Value = serde_json::from_str(&line.unwrap()).unwrap();
            if message["id"] == method {
                assert!(message["error"].is_null(), "{message}");
                return message["result"].clone();
            }
        }
        panic!("Codex did not answer {method}");
    }
}
