//! What a command can answer.

use serde_json::{Value, json};

use super::on;
use crate::support::{Answer, TestRepo};

/// A command that prints this answer.
fn printing(answer: Value) -> String {
    format!("echo '{answer}' ")
}

fn replacing_with(command: &str) -> String {
    printing(json!({ "action": "replace", "input": { "command": command } }))
}

/// The answer to a harmless shell call, when this user command runs before it.
fn answer_after(repo: &TestRepo, command: &str) -> Answer {
    repo.configure(&on("pre_tool", command, "matcher = 'Ba.*'"));
    repo.agent("ada").propose("ls")
}

#[test]
fn exit_2_denies_with_the_commands_stderr() {
    answer_after(&TestRepo::new(), "echo no >&2; exit 2").denied(&["Maestro: no\n"]);
}

#[test]
fn halt_denies_even_after_other_output() {
    let halt = printing(json!({ "action": "halt", "reason": "not now" }));

    answer_after(&TestRepo::new(), &format!("echo checking; {halt}")).denied(&["not now"]);
}

#[test]
fn an_answer_in_claude_codes_own_form_is_honoured() {
    let decision = json!({ "permissionDecision": "ask", "permissionDecisionReason": "sure?" });
    let command = printing(json!({ "hookSpecificOutput": decision }));

    answer_after(&TestRepo::new(), &command).asked(&["sure?"]);
}

#[test]
fn continue_passes_in_silence() {
    let command = printing(json!({ "action": "continue" }));

    answer_after(&TestRepo::new(), &command).silent();
}

#[test]
fn replace_rewrites_the_input() {
    let answer = answer_after(&TestRepo::new(), &replacing_with("ls -l"));

    assert_eq!(answer.passed().input, json!({ "command": "ls -l" }));
}

#[test]
fn a_replacement_that_changes_nothing_does_not_undo_a_later_one() {
    let repo = TestRepo::new();
    let commands = ["ls", "ls -l"].map(|line| on("pre_tool", &replacing_with(line), ""));
    repo.configure(&commands.concat());

    let answer = repo
        .agent("ada")
        .pre_tool(&crate::support::shell_call("ls"));

    assert_eq!(answer.passed().input, json!({ "command": "ls -l" }));
}

#[test]
fn an_answer_may_follow_a_log_in_json() {
    let command = r#"echo '{"level":"info"}'; echo '{"action":"halt"}'"#;

    answer_after(&TestRepo::new(), command).denied(&[]);
}

#[test]
fn the_guards_judge_a_replacement() {
    let repo = TestRepo::new();
    let bo = repo.agent("bo");
    bo.write("bo.txt", "bo\n").silent();

    answer_after(&repo, &replacing_with("git clean -f")).denied(&["bo.txt by a1"]);
}

#[test]
fn an_action_that_the_event_cannot_honour_is_pointed_out() {
    let command = printing(json!({ "action": "reprompt", "prompt": "x" }));

    answer_after(&TestRepo::new(), &command).warned_user(&["pre_tool cannot honour"]);
}

#[test]
fn reprompts_are_limited() {
    let repo = TestRepo::new();
    let command = printing(json!({ "action": "reprompt", "prompt": "run the tests" }));
    repo.configure(&on("stop", &command, ""));
    let ada = repo.agent("ada");

    let mut reprompts = 0;
    for _ in 0..9 {
        if ada.stop().reason.contains("run the tests") {
            reprompts += 1;
        }
    }

    assert_eq!(reprompts, 6);
}
