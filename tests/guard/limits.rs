//! Permissions, resources and the prompt filter.

use serde_json::json;

use crate::support::{Session, TestRepo, row, shell_call, tool_call};

/// A repository whose `link` leads to a folder in the home.
fn repo_with_link_to_outside() -> TestRepo {
    let repo = TestRepo::new();
    repo.write_home("notes/a", "");
    repo.sh("ln -s ../../notes link");
    repo
}

#[test]
fn an_edit_outside_is_asked_about_once_for_each_folder() {
    let repo = repo_with_link_to_outside();
    let agent = repo.agent("solo");

    // The user says no, and the call never runs.
    agent.write("link/a", "x").asked(&["outside this checkout"]);

    // The user says yes.
    let call = agent.write_call("link/a", "x");
    agent.pre_tool(&call).asked(&[]);
    agent.post_tool(&call);

    agent.write("link/b", "x").silent();
    agent.write("../../other/b", "x").asked(&[]);
}

#[test]
fn a_commands_write_outside_and_the_hosts_own_files_pass() {
    let repo = repo_with_link_to_outside();
    let agent = repo.agent("solo");

    agent.propose("echo x >> link/a").silent();
    agent.write("../../.claude/plans/plan.md", "x").silent();
}

#[test]
fn workspace_only_denies_all_but_allowed_and_temporary_paths() {
    let repo = repo_with_link_to_outside();
    repo.configure("[security]\nworkspace_only = true\nallow_paths = ['~/other']");
    let agent = repo.agent("solo");

    agent
        .propose("echo x >> link/a")
        .denied(&["workspace_only"]);
    agent.write("../../other/b", "x").silent();
    agent.propose("make > /tmp/log 2>/dev/null").silent();
}

#[test]
fn an_agent_in_a_linked_checkout_is_asked_before_it_writes_in_another() {
    let repo = TestRepo::new();
    repo.git(&["worktree", "add", "-q", "../side"]);
    let agent = Session::new(&repo, "solo").within("../side");

    agent
        .write("../app/notes.txt", "x")
        .asked(&["another checkout"]);
    agent
        .propose("cp notes.txt ../app/")
        .asked(&["another checkout"]);
}

#[test]
fn a_sensitive_file_earns_one_warning() {
    let repo = TestRepo::new();
    let agent = repo.agent("solo");

    agent
        .write(".env", "A=1")
        .notified(&[".env is a sensitive file"]);
    agent.write(".env", "A=2").silent();
    agent.write(".env.example", "A=").silent();
    agent
        .propose("echo x >> ~/.ssh/config")
        .notified(&["sensitive"]);
}

#[test]
fn changing_our_own_files_or_decisions_is_asked_about() {
    let repo = TestRepo::new();
    let agent = repo.agent("solo");

    agent
        .write(".maestro/hooks.toml", "")
        .asked(&["own configuration"]);
    for command in [
        "rm -rf .git/maestro",
        "maestro trust --yes",
        "sh -c 'maestro allow 1'",
        "touch ~/.config/maestro/hooks.toml",
    ] {
        let _row = row(command);
        agent.propose(command).asked(&[]);
    }
}

#[test]
fn a_file_over_the_size_limit_is_denied() {
    let repo = TestRepo::new();
    repo.configure("security.max_file_bytes = 30");

    repo.agent("ada")
        .write("big", &"x".repeat(31))
        .denied(&["31 bytes"]);
}

#[test]
fn a_command_gets_the_time_limit_unless_its_own_is_shorter() {
    let repo = TestRepo::new();
    repo.configure("security.command_timeout_seconds = 9");
    let ada = repo.agent("ada");

    let rewritten = ada.propose("sleep 100").passed().input;
    assert_eq!(
        rewritten,
        json!({ "command": "sleep 100", "timeout": 9000 })
    );

    let quick = tool_call("Bash", json!({ "command": "ls", "timeout": 500 }));
    ada.pre_tool(&quick).silent();
}

#[test]
fn a_slot_is_taken_while_a_living_agents_call_runs() {
    let repo = TestRepo::new();
    repo.configure("security.max_concurrent_operations = 1");
    let ada = repo.agent("ada");
    let bo = repo.agent("bo");

    ada.pre_tool(&shell_call("sleep 100")).passed();
    bo.write("new", "x").denied(&["in use, by a1"]);
    bo.read("notes.txt").silent();

    ada.kill();
    bo.write("new", "x").silent();
}

#[test]
fn a_credential_is_held_back_once_and_never_stored() {
    let repo = TestRepo::new();
    let agent = repo.agent("solo");
    let token = format!("ghp_{}", "aB3dE5gH7".repeat(4));

    agent
        .prompt(&format!("use {token}"))
        .blocked(&["a GitHub token"]);
    agent.prompt(&format!("use {token}")).silent();

    assert_eq!(repo.sh(&format!("grep -rl {token} .git || true")), "");
}

#[test]
fn a_prompt_that_matches_a_blocked_pattern_is_held_back() {
    let repo = TestRepo::new();
    repo.configure(r"security.blocked_prompts = ['drop\s+table']");

    repo.agent("solo")
        .prompt("DROP  TABLE users")
        .blocked(&["blocked_prompts"]);
}
