//! `maestro worker init`, with a script in the host's place.

use std::process::Stdio;

use maestro_core::ProcessId;
use maestro_core::process::Signal;
use serde_json::json;

use crate::support::server::{Server, manifest};
use crate::support::{Ran, TestRepo, assert_has, wait_until};

fn dry_run(repo: &TestRepo, content: &str) -> Ran {
    repo.put("task.json", content);
    repo.maestro(&[
        "worker",
        "init",
        "--manifest",
        "task.json",
        "--dry-run",
        "--",
        "-p",
    ])
}

#[test]
fn a_manifest_as_people_save_it_reads_like_a_clean_one() {
    let repo = TestRepo::new();
    repo.put(".claude/skills/style/SKILL.md", "The project's style.");
    repo.put(
        repo.home.join(".claude/skills/style/SKILL.md"),
        "The user's style.",
    );
    let mut clean = manifest();
    clean["skills"] = json!(["style", "absent"]);
    let ran = dry_run(&repo, &clean.to_string());
    assert_has(&ran.stderr, &["skill `absent`"]);
    assert_has(
        &ran.stdout,
        &[
            "- It lists crème brûlée",
            "Task t1: Café menu",
            "The project's style.",
            "maestro-worker' --model sonnet --permission-mode acceptEdits",
            "' -p\n",
        ],
    );
    let today = format!("\u{feff}{clean:#}").replace('\n', "\r\n").replace(
        "\"role\": \"worker\"",
        "\"mode\": \"execute\", \"context\": {}",
    );
    assert_eq!(dry_run(&repo, &today).ok(), ran.stdout);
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
        assert_has(
            &dry_run(&repo, &manifest().to_string().replace(old, new)).failure(),
            &["task.json", message],
        );
    }
    repo.put("task.json", manifest().to_string());
    let mut init = repo.command(env!("CARGO_BIN_EXE_maestro"));
    assert_has(
        &Ran::of(
            init.args(["worker", "init", "--manifest", "task.json"])
                .env("PATH", &repo.home),
            b"",
        )
        .failure(),
        &["npm install -g @anthropic-ai/claude-code"],
    );
}

#[test]
fn a_signal_reaches_the_host_and_the_session_is_not_completed() {
    let repo = TestRepo::new();
    let server = Server::start(&repo, false, "s1");
    repo.put("task.json", manifest().to_string());
    repo.fake_host(
        "claude",
        "trap 'exit 7' TERM; maestro session complete > said; while :; do sleep 0.05; done",
    );
    let mut init = repo
        .command("maestro")
        .args(["worker", "init", "--manifest", "task.json"])
        .stdin(Stdio::null())
        .spawn()
        .unwrap();
    wait_until("the host", || {
        std::fs::read_to_string(repo.root.join("said")).is_ok_and(|said| said.contains("Skipped"))
    });
    ProcessId::of(init.id()).signal(Signal::TERM);
    assert_eq!(init.wait().unwrap().code(), Some(7));
    server.has_seen("running failed");
    assert_eq!(server.request(1).body["exitCode"], 7);
}

#[test]
fn a_session_can_start_in_a_workspace_that_is_made_for_it() {
    let repo = TestRepo::new();
    repo.put("task.json", manifest().to_string());
    repo.fake_host("claude", "git branch --show-current");
    for _ in 0..2 {
        assert_eq!(
            repo.maestro(&[
                "worker",
                "init",
                "--manifest",
                "task.json",
                "--workspace",
                "menu"
            ])
            .ok(),
            "maestro/menu\n"
        );
    }
}
