//! Hosts that load Claude Code's plugins by themselves.

use serde_json::{Value, json};

use crate::support::{TestRepo, assert_contains, assert_lacks, row, run_with_input};

const TIME: &str = "2026-01-01T00:00:00Z";

fn send(repo: &TestRepo, hook: &str, payload: &Value) -> String {
    let output = run_with_input(&mut repo.command(hook), payload.to_string());
    assert_eq!(output.stderr, "");
    output.success()
}

fn call(repo: &TestRepo, tool: &str, input: Value) -> Value {
    json!({
        "hook_event_name": "PreToolUse",
        "session_id": "s",
        "cwd": repo.root,
        "timestamp": TIME,
        "tool_name": tool,
        "tool_input": input,
        "tool_use_id": "1",
    })
}

#[test]
fn the_user_is_told_once_and_status_and_doctor_go_on_saying_it() {
    for name in ["Qwen Code", "VS Code", "Cursor", "an unknown host"] {
        let _row = row(name);
        let repo = TestRepo::new();
        let input = json!({ "command": "ls" });
        let payload = match name {
            "Qwen Code" => call(&repo, "run_shell_command", input),
            "VS Code" => call(&repo, "run_in_terminal", input),
            "Cursor" => json!({
                "hook_event_name": "preToolUse",
                "conversation_id": "s",
                "cursor_version": "2.4.0",
                "workspace_roots": [repo.root],
                "tool_name": "Shell",
                "tool_input": input,
            }),
            _ => call(&repo, "Execute", input),
        };

        let first: Value = serde_json::from_str(&send(&repo, "pre-tool", &payload)).unwrap();
        let second = send(&repo, "pre-tool", &payload);

        assert_contains(
            first["systemMessage"].as_str().unwrap(),
            &[name, "protects nothing"],
        );
        assert_eq!(second, "");
        assert_contains(
            &repo.maestro(&["status"]).success(),
            &["No agent", name, "not protected"],
        );
        assert_contains(&repo.maestro(&["doctor"]).stdout, &[name, "not protected"]);
    }
}

#[test]
fn a_host_is_named_as_soon_as_it_shows_which_it_is() {
    let repo = TestRepo::new();
    let start = json!({ "hook_event_name": "SessionStart", "session_id": "s", "timestamp": TIME });

    assert_contains(&send(&repo, "session-start", &start), &["an unknown host"]);
    assert_eq!(
        send(&repo, "pre-tool", &call(&repo, "create_file", json!({}))),
        ""
    );

    let status = repo.maestro(&["status"]).success();
    assert_contains(&status, &["VS Code"]);
    assert_lacks(&status, &["unknown"]);
}

#[test]
fn claude_code_stays_protected_if_it_adds_a_time() {
    let repo = TestRepo::new();
    let other = repo.agent("other");
    other.edit("notes.txt", "one", "theirs").passed();
    repo.set_env("CLAUDE_PID", std::process::id());

    let answer = send(
        &repo,
        "pre-tool",
        &call(&repo, "Bash", json!({ "command": "git stash" })),
    );

    assert_contains(&answer, &["\"deny\""]);
}

#[test]
fn copilot_is_recognised_where_a_projects_settings_start_the_hooks() {
    let repo = TestRepo::new();
    let other = repo.agent("other");
    other.edit("notes.txt", "one", "theirs").passed();
    let patch = "*** Begin Patch\n*** Update File: notes.txt\n@@\n-theirs\n+x\n*** End Patch\n";

    for input in [
        json!({ "path": "notes.txt", "old_str": "theirs", "new_str": "x" }),
        json!(patch),
    ] {
        let mut payload = call(&repo, "Edit", input);
        payload["tool_use_id"].take();

        assert_contains(
            &send(&repo, "pre-tool", &payload),
            &["has uncommitted work by a1"],
        );
    }
    assert_eq!(repo.agent_status("s")["host"], "copilot");
}
