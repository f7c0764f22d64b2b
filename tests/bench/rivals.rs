//! What other hooks cost on the same shell commands.

use std::process::Command;

use crate::calls::event;
use crate::measure::{case, compare};
use crate::support::{Ran, Session, TestRepo, project_root};

const COMMANDS: [&str; 3] = ["cargo test", "git status", "ls | head"];

pub fn run() {
    let folder = project_root().join("target/rivals");
    Ran::of(
        Command::new("npm")
            .args([
                "install",
                "--no-audit",
                "--no-fund",
                "--ignore-scripts",
                "cc-safety-net@2.4.5",
                "--prefix",
            ])
            .arg(&folder),
        b"",
    )
    .ok();
    let repo = &TestRepo::new();
    let agent = &repo.agent("ada");
    let payload = |round: usize| {
        let mut call = Session::shell_call(COMMANDS[round % COMMANDS.len()]);
        call["hook_event_name"] = "PreToolUse".into();
        call
    };
    // The interpreters themselves, without a version manager's script in front.
    let find = |program: &str, args: [&str; 2]| {
        Ran::of(Command::new(program).args(args), b"")
            .ok()
            .trim()
            .to_owned()
    };
    let (python, node) = (
        find("python3", ["-c", "import sys; print(sys.executable)"]),
        find("node", ["-p", "process.execPath"]),
    );
    let net = folder
        .join("node_modules/.bin/cc-safety-net")
        .display()
        .to_string();
    let rival = |name: &str, line: Vec<String>| {
        case(name, None, move |round| {
            let mut command = repo.command(&line[0]);
            command.args(&line[1..]);
            (command, agent.payload(payload(round)))
        })
    };
    let words = |words: &[&str]| {
        words
            .iter()
            .map(|word| (*word).to_owned())
            .collect::<Vec<_>>()
    };
    let refused = Ran::of(
        repo.command(&node).args([&net, "hook", "--claude-code"]),
        agent
            .with(payload(0))
            .payload(Session::shell_call("git reset --hard"))
            .as_bytes(),
    );
    assert!(
        refused.stdout.contains("deny"),
        "cc-safety-net is not judging: {refused:?}"
    );
    compare(
        repo,
        90,
        vec![
            case("pre-tool", None, |round| {
                event(agent, "pre-tool", payload(round))
            }),
            rival(
                "Python, only parsing",
                words(&[&python, "-c", "import json, sys; json.load(sys.stdin)"]),
            ),
            rival(
                "Node, only parsing",
                words(&[&node, "-e", "JSON.parse(require('fs').readFileSync(0))"]),
            ),
            rival(
                "cc-safety-net 2.4.5",
                words(&[&node, &net, "hook", "--claude-code"]),
            ),
        ],
    );
}
