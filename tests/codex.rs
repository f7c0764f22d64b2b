//! Codex's payloads through the real hooks. `hosts::codex` has the real Codex.

use serde_json::{Value, json};

use crate::support::server::Server;
use crate::support::{Ran, Session, TestRepo, assert_has, wait_until};

fn codex<'a>(repo: &'a TestRepo, id: &str) -> Session<'a> {
    let mut session = Session::new(repo, id);
    session.args = vec!["--host", "codex"];
    session.start("startup");
    session
}

fn patch(body: &str) -> String {
    format!("*** Begin Patch\n{body}\n*** End Patch")
}

fn call(body: &str) -> Value {
    Session::call("apply_patch", json!({ "command": patch(body) }))
}

#[test]
fn every_kind_of_patch_meets_others_lines_also_inside_a_command() {
    let repo = TestRepo::new();
    let (ada, bo) = (repo.agent("ada"), codex(&repo, "bo"));
    ada.edit("notes.txt", "two", "ada").silent();
    for body in [
        "*** Delete File: notes.txt",
        "  *** Add File: notes.txt\n+x",
        "*** Update File: notes.txt\n*** Move to: b\n@@\n-one\n+1",
        "*** Add File: a\n+a\n*** Update File: notes.txt\n@@\n-ada\n+bo",
    ] {
        bo.pre(&call(body))
            .denied(&["notes.txt has uncommitted work by a1"]);
        bo.propose(&format!("true; apply_patch <<'EOF'\n{}\nEOF", patch(body)))
            .denied(&["notes.txt has uncommitted work by a1"]);
    }
    bo.pre(&call("*** Update File: notes.txt\n@@\n ada\n-three\n+3"))
        .told(&["shared"]);
}

#[test]
fn a_patch_that_stops_halfway_is_attributed_tracked_and_unlocked() {
    let repo = TestRepo::new();
    let bo = codex(&repo, "bo");
    bo.pre(&call(
        "*** Add File: new.txt\n+new\n*** Update File: notes.txt\n@@\n-absent\n+x",
    ))
    .silent();
    repo.put("new.txt", "new\n");
    bo.stop().silent();
    assert_eq!(
        (repo.blame("new.txt"), &repo.status("bo")["files"]),
        (vec!["a1 new".to_owned()], &json!(["new.txt"]))
    );
    assert_eq!(
        repo.logged("track")
            .iter()
            .map(|entry| &entry["path"])
            .collect::<Vec<_>>(),
        ["new.txt"]
    );
}

#[test]
fn an_ask_is_a_deny_that_the_user_can_lift_and_a_correction_is_made_once() {
    let repo = TestRepo::new();
    repo.configure(r#"
        security.command_timeout_seconds = 5
        [[on.pre_tool]]
        command = """sed -n 's/.*"command":"\\([a-z ]*make\\)".*/{"action":"replace","input":{"command":"nice \\1"}}/p'"""
    "#);
    let bo = codex(&repo, "bo");
    bo.propose("ls").silent();
    bo.propose("make").denied(&["exactly so:\nnice make"]);
    bo.propose("nice make").silent();
    let body = format!(
        "*** Add File: {}\n+x",
        repo.home.join("outside.txt").display()
    );
    let outer = Session::shell_call(&format!("apply_patch <<'EOF'\n{}\nEOF", patch(&body)));
    repo.configure("security.workspace_only = true");
    let reason = bo.pre(&outer).denied(&["maestro allow"]);
    repo.maestro(&["allow", reason.rsplit(' ').next().unwrap()])
        .ok();
    bo.pre(&outer).passed();
    bo.with(json!({ "parent_tool_use_id": outer["tool_use_id"] }))
        .pre(&call(&body))
        .passed();
    repo.configure("");
    bo.pre(&call(&body)).denied(&["needs the user's approval"]);
}

#[test]
fn sessions_of_one_process_stay_apart_and_only_the_first_is_reported() {
    let repo = TestRepo::new();
    let server = Server::start(&repo, false, "s1");
    let first = codex(&repo, "first");
    let second = first.with(json!({ "session_id": "second" }));
    second.start("startup");
    first.write("notes.txt", "first\n").passed();
    second.write("notes.txt", "second\n").denied(&["a1"]);
    second.track("theirs.txt");
    second.end("other");
    first.track("ours.txt");
    assert_eq!(repo.status("first")["state"], "working");
    first.end("other");
    first
        .with(json!({ "session_id": "third" }))
        .start("startup");
    server.has_seen("running ours.txt completed");
    assert_has(
        &repo.maestro(&["session", "complete"]).ok(),
        &["already been reported as ended"],
    );
}

#[test]
fn stop_commands_run_once_from_both_files_by_hook_or_by_notify() {
    let repo = TestRepo::new();
    let entry = |pattern: &str, command: &str, timeout: u32| {
        format!(
            "[[hooks.Stop.matchers]]\npattern = '{pattern}'\ncommand = '{command}'\ntimeout = {timeout}\n"
        )
    };
    let shared = "echo $CODEX_SESSION_ID ${CODEX_PROJECT_DIR##*/} ${CODEX_HOME##*/} $(cat | tr -cd ,) >> ~/ran";
    repo.put(
        repo.home.join(".codex/config.toml"),
        format!(
            "model = 'x'\n[hooks.Stop]\n{}{}",
            entry("b*", shared, 1),
            entry("other", "echo other >> ~/ran", 9)
        ),
    );
    repo.put(
        ".codex/config.toml",
        entry("b*", shared, 9) + &entry("*", "echo project >> ~/ran; exit 2", 9),
    );
    let bo = codex(&repo, "bo").within("src");
    let ran = |lines: usize| {
        wait_until("the commands", || {
            repo.sh("cat ~/ran || true").lines().count() == lines
        })
    };
    assert_has(
        &bo.with(json!({ "turn_id": "1" })).stop().passed().for_user,
        &["config.toml: not trusted"],
    );
    ran(1);
    repo.maestro(&["trust", "--yes"]).ok();
    for turn in ["1", "2"] {
        let json = json!({ "type": "agent-turn-complete", "thread-id": "bo", "turn-id": turn, "cwd": repo.root });
        assert_eq!(Ran::of(bo.hook("stop").arg(json.to_string()), b"").ok(), "");
    }
    ran(3);
    assert_eq!(
        repo.get(repo.home.join("ran")),
        "bo app .codex ,,,\nbo app .codex ,,,\nproject\n"
    );
}
