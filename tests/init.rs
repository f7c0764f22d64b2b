//! `maestro worker init`, with a script in the host's place.

use std::process::Stdio;

use maestro_core::ProcessId;
use maestro_core::process::Signal;
use serde_json::json;

use crate::support::server::{Server, manifest};
use crate::support::{Output, TestRepo, assert_contains, row, run, wait_until};

const INIT: [&str; 4] = ["worker", "init", "--manifest", "task.json"];

fn dry_run(repo: &TestRepo, manifest: &str) -> Output {
    repo.write("task.json", manifest);
    run(repo
        .command("maestro")
        .args(INIT)
        .args(["--dry-run", "--", "-p"]))
}

#[test]
fn the_hosts_command_has_the_task_and_the_projects_skills() {
    let repo = TestRepo::new();
    repo.write(".claude/skills/style/SKILL.md", "The project's style.");
    repo.write_home(".claude/skills/style/SKILL.md", "The user's style.");
    let mut manifest = manifest();
    manifest["skills"] = json!(["style", "absent"]);

    let output = dry_run(&repo, &manifest.to_string());

    assert_contains(&output.stderr, &["skill `absent`"]);
    assert_contains(
        &output.success(),
        &[
            "- It lists crème brûlée",
            "Task t1: Café menu",
            "The project's style.",
            "maestro-worker' --model sonnet --permission-mode acceptEdits",
            "' -p\n",
        ],
    );
}

#[test]
fn a_manifest_of_a_strict_server_saved_on_windows_reads_like_a_clean_one() {
    let repo = TestRepo::new();
    let clean = manifest();
    let saved = format!("\u{feff}{clean:#}")
        .replace('\n', "\r\n")
        .replace(r#""role": "worker""#, r#""mode": "execute", "context": {}"#);

    let expected = dry_run(&repo, &clean.to_string()).success();

    assert_eq!(dry_run(&repo, &saved).success(), expected);
}

#[test]
fn a_bad_manifest_gets_the_file_the_field_and_what_was_expected() {
    let repo = TestRepo::new();

    for (old, new, message) in [
        (
            "\"acceptEdits\"",
            "\"yes\"",
            "`session.permissionMode` is \"yes\"; expected one of acceptEdits",
        ),
        (
            "\"title\"",
            "\"name\"",
            "`tasks[0].title` is missing; expected some text",
        ),
        ("\"tasks\"", "\"jobs\"", "`tasks` is missing"),
        (
            "\"worker\"",
            "\"orchestrator\"",
            "run `maestro orchestrator init`",
        ),
        ("}]", "},]", "line 1 column"),
    ] {
        let _row = row(new);
        let broken = manifest().to_string().replace(old, new);
        assert_contains(&dry_run(&repo, &broken).failure(), &["task.json", message]);
    }
}

#[test]
fn a_missing_host_gets_the_command_that_installs_it() {
    let repo = TestRepo::new();
    repo.write("task.json", manifest().to_string());

    let mut command = repo.command(env!("CARGO_BIN_EXE_maestro"));
    let error = run(command.args(INIT).env("PATH", &repo.home)).failure();

    assert_contains(&error, &["npm install -g @anthropic-ai/claude-code"]);
}

#[test]
fn a_signal_reaches_the_host_and_the_session_is_not_completed() {
    let repo = TestRepo::new();
    let server = Server::start(&repo);
    repo.write("task.json", manifest().to_string());
    repo.write("said", "");
    repo.fake_program(
        "claude",
        "trap 'exit 7' TERM; maestro session complete > said; while :; do sleep 0.05; done",
    );
    let mut command = repo.command("maestro");
    let mut init = command.args(INIT).stdin(Stdio::null()).spawn().unwrap();
    wait_until("the host", || repo.read("said").contains("Skipped"));

    ProcessId::of(init.id()).signal(Signal::TERM);

    assert_eq!(init.wait().unwrap().code(), Some(7));
    server.expect_requests("running failed");
    assert_eq!(server.accepted()[1].body["exitCode"], 7);
}

#[test]
fn a_session_can_start_in_a_workspace_that_is_made_for_it() {
    let repo = TestRepo::new();
    repo.write("task.json", manifest().to_string());
    repo.fake_program("claude", "git branch --show-current");

    for attempt in ["a new workspace", "the same one again"] {
        let _row = row(attempt);
        let mut command = repo.command("maestro");
        let branch = run(command.args(INIT).args(["--workspace", "menu"])).success();
        assert_eq!(branch, "maestro/menu\n");
    }
}

#[test]
fn launch_config_wins_over_the_rest_of_the_session() {
    let repo = TestRepo::new();
    let mut manifest = manifest();
    manifest["session"]["permissionMode"] = json!("bypassPermissions");
    manifest["launchConfig"] = json!({ "model": "haiku", "accessMode": "safe" });
    let command = |manifest: &serde_json::Value| dry_run(&repo, &manifest.to_string());
    assert_contains(
        &command(&manifest).success(),
        &["--model haiku --permission-mode default"],
    );

    manifest["session"]["launchConfig"] =
        json!({ "model": "opus", "accessMode": "plan", "reasoningEffort": "high" });
    assert_contains(
        &command(&manifest).success(),
        &["--model opus --permission-mode plan --effort high"],
    );

    manifest["session"]["launchConfig"]["accessMode"] = json!("readonly");
    assert_contains(
        &command(&manifest).failure(),
        &["`launchConfig.accessMode`", "one of fullAccess"],
    );
}

#[test]
fn resuming_needs_a_session_but_no_manifest() {
    let repo = TestRepo::new();
    let resume = ["orchestrator", "resume", "--dry-run"];
    assert_contains(
        &repo.maestro(&resume).failure(),
        &["MAESTRO_CLAUDE_SESSION_ID"],
    );

    repo.set_env("MAESTRO_CLAUDE_SESSION_ID", "abc");

    assert_contains(
        &repo.maestro(&resume).success(),
        &["maestro-orchestrator' --permission-mode default --resume abc"],
    );
}
