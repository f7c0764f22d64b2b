//! What other hooks cost on the same shell commands.

use std::process::Command;

use serde_json::Value;

use crate::measure::{Case, Sample, compare};
use crate::support::{self, TestRepo, project_root, run_with_input, shell_call};

const COMMANDS: [&str; 3] = ["cargo test", "git status", "ls | head"];

fn event(command: &str) -> Value {
    let mut call = shell_call(command);
    call["hook_event_name"] = "PreToolUse".into();
    call
}

/// Installs cc-safety-net, and returns the path of its script.
fn install_safety_net() -> String {
    let folder = project_root().join("target/rivals");
    let mut npm = Command::new("npm");
    npm.args(["install", "--no-audit", "--no-fund", "--ignore-scripts"]);
    npm.args(["cc-safety-net@2.4.5", "--prefix"]).arg(&folder);
    support::run(&mut npm).success();

    format!("{}/node_modules/.bin/cc-safety-net", folder.display())
}

/// Asks an interpreter for its own path, so that no version manager's script is timed with it.
fn real_path(interpreter: &str, args: [&str; 2]) -> String {
    let output = support::run(Command::new(interpreter).args(args)).success();
    output.trim().to_owned()
}

pub fn run() {
    let python = real_path("python3", ["-c", "import sys; print(sys.executable)"]);
    let node = real_path("node", ["-p", "process.execPath"]);
    let script = install_safety_net();
    let safety_net = [&script, "hook", "--claude-code"];
    let repo = TestRepo::new();
    let agent = repo.agent("ada");

    let dangerous = agent.payload(event("git reset --hard"));
    let output = run_with_input(repo.command(&node).args(safety_net), dangerous);
    assert!(
        output.stdout.contains("deny"),
        "cc-safety-net is not judging: {output:?}"
    );

    let event_of = |round: usize| event(COMMANDS[round % COMMANDS.len()]);
    let rival = |program: &str, args: &[&str], round: usize| {
        let mut command = repo.command(program);
        command.args(args);
        Sample {
            command,
            input: agent.payload(event_of(round)),
        }
    };
    let parse_in_python = ["-c", "import json, sys; json.load(sys.stdin)"];
    let parse_in_node = ["-e", "JSON.parse(require('fs').readFileSync(0))"];

    let cases = vec![
        Case::new("pre-tool", |round| {
            Sample::hook(&agent, "pre-tool", event_of(round))
        }),
        Case::new("Python, only parsing", |round| {
            rival(&python, &parse_in_python, round)
        }),
        Case::new("Node, only parsing", |round| {
            rival(&node, &parse_in_node, round)
        }),
        Case::new("cc-safety-net 2.4.5", |round| {
            rival(&node, &safety_net, round)
        }),
    ];
    compare(&repo, 90, cases);
}
