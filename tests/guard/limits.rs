//! Permissions, resources and the prompt filter.

use serde_json::json;

use crate::support::{Answer, Session, TestRepo, row, shell_call, tool_call};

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

#[test]
fn a_replacement_that_would_grow_to_gigabytes_is_denied_with_little_memory() {
    let repo = TestRepo::with_files(&[("many", &"a".repeat(1_000_000))]);
    let ada = repo.agent("ada");
    let input = json!({
        "file_path": repo.root.join("many"),
        "old_string": "a",
        "new_string": "b".repeat(10_000),
        "replace_all": true,
    });
    repo.write_home("payload", ada.payload(tool_call("Edit", input)));

    let answer =
        repo.sh("[ $(uname) != Linux ] || ulimit -v 500000; \"$(dirname \"$(command -v maestro)\")/pre-tool\" <~/payload");

    Answer::parse(&answer).denied(&["10000000000 bytes"]);
}

#[test]
fn a_patch_that_moves_a_fifo_is_answered() {
    let repo = TestRepo::new();
    repo.sh("mkfifo pipe");
    let patch =
        "*** Begin Patch\n*** Update File: pipe\n*** Move to: moved\n@@\n-a\n+b\n*** End Patch";

    repo.agent("ada")
        .propose(&format!("apply_patch <<'EOF'\n{patch}\nEOF"))
        .passed();
}

#[test]
fn only_a_command_that_may_write_causes_a_sweep() {
    let repo = TestRepo::new();
    let may_write = |command: &str| {
        let explained = repo.maestro(&["explain", "--", command]).stdout;
        explained.contains("may write files")
    };

    for command in [
        "gh pr view 12 --json title | jq .title",
        "gh api repos/a/b/pulls",
        "docker ps",
        "pnpm why left-pad",
        "gofmt -l .",
        "xxd -l 64 notes.txt",
        "terraform --version",
    ] {
        assert!(!may_write(command), "{command}");
    }
    for command in [
        "gh run download 12",
        "gh repo clone a/b",
        "docker run x",
        "pnpm install",
        "gofmt -l -w .",
        "yq -Pi .a=1 a.yml",
        "xxd -r dump notes.txt",
        "./deploy --help",
    ] {
        assert!(may_write(command), "{command}");
    }
}
