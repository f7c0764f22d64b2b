//! The labelled commands in the case files.

use serde_json::Value;

use super::fixture;
use crate::support::{Decision, json_lines, read_project_file};

fn cases(file: &str) -> Vec<Value> {
    json_lines(&read_project_file(format!("tests/guard/{file}")))
}

/// Asserts that each command gets its labelled decision, and lists all that do not.
fn check_decisions(file: &str) {
    let repo = fixture();
    let agent = repo.agent("solo");

    let mut wrong = Vec::new();
    for case in cases(file) {
        let answer = agent.propose(case["command"].as_str().unwrap());
        if answer.decision != Decision::parse(case["expect"].as_str().unwrap()) {
            wrong.push(format!(
                "{case} got {:?} {}",
                answer.decision, answer.reason
            ));
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

/// Asserts that each command writes its labelled files, and lists all that do not.
fn check_writes(file: &str) {
    let repo = fixture();

    let mut wrong = Vec::new();
    for case in cases(file) {
        let command = case["command"].as_str().unwrap();
        let explained = repo.maestro(&["explain", "--json", "--", command]).json();
        if explained["writes"] != case["writes"] {
            wrong.push(format!("{case} got {}", explained["writes"]));
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

#[test]
fn sample_commands_get_the_labelled_decision() {
    check_decisions("commands.jsonl");
}

#[test]
fn fresh_commands_get_the_labelled_decision() {
    check_decisions("fresh-commands.jsonl");
}

#[test]
fn sample_commands_write_exactly_the_labelled_files() {
    check_writes("writes.jsonl");
}

#[test]
fn fresh_commands_write_exactly_the_labelled_files() {
    check_writes("fresh-writes.jsonl");
}
