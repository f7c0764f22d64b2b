//! Codex's payloads through the real hooks. `hosts::codex` has the real Codex.

use serde_json::{Value, json};

use crate::support::server::Server;
use crate::support::{
    Session, TestRepo, assert_contains, assert_lacks, row, run, shell_call, tool_call, wait_until,
};

fn start_codex<'a>(repo: &'a TestRepo, id: &str) -> Session<'a> {
    let mut session = Session::new(repo, id);
    session.args = vec!["--host", "codex"];
    session.start("startup");
    session
}

fn patch(body: &str) -> String {
    format!("*** Begin Patch\n{body}\n*** End Patch")
}

fn patch_call(body: &str) -> Value {
    tool_call("apply_patch", json!({ "command": patch(body) }))
}

fn patch_command(body: &str) -> String {
    format!("apply_patch <<'EOF'\n{}\nEOF", patch(body))
}

#[test]
fn every_kind_of_patch_meets_others_lines_also_inside_a_command() {
    let repo = TestRepo::new();
    let ada = repo.agent("ada");
    let bo = start_codex(&repo, "bo");
    ada.edit("notes.txt", "two", "ada").silent();

    for body in [
        "*** Delete File: notes.txt",
        "  *** Add File: notes.txt\n+x",
        "*** Update File: notes.txt\n*** Move to: b\n@@\n-one\n+1",
        "*** Add File: a\n+a\n*** Update File: notes.txt\n@@\n-ada\n+bo",
    ] {
        let _row = row(body);
        let reason = ["notes.txt has uncommitted work by a1"];
        bo.pre_tool(&patch_call(body)).denied(&reason);
        bo.propose(&format!("true; {}", patch_command(body)))
            .denied(&reason);
    }
}

#[test]
fn a_patch_beside_others_lines_passes() {
    let repo = TestRepo::new();
    let ada = repo.agent("ada");
    let bo = start_codex(&repo, "bo");
    ada.edit("notes.txt", "two", "ada").silent();

    let call = patch_call("*** Update File: notes.txt\n@@\n ada\n-three\n+3");

    bo.pre_tool(&call).notified(&["shared"]);
}

#[test]
fn a_patch_that_stops_halfway_is_attributed_tracked_and_unlocked() {
    let repo = TestRepo::new();
    let bo = start_codex(&repo, "bo");
    let body = "*** Add File: new.txt\n+new\n*** Update File: notes.txt\n@@\n-absent\n+x";

    bo.pre_tool(&patch_call(body)).silent();
    repo.write("new.txt", "new\n");
    bo.stop().silent();

    assert_eq!(repo.blame("new.txt"), ["a1 new"]);
    assert_eq!(repo.agent_status("bo")["files"], json!(["new.txt"]));
    let tracked = repo.journal("track");
    assert_eq!(tracked.len(), 1);
    assert_eq!(tracked[0]["path"], "new.txt");
}

#[test]
fn a_rewrite_is_a_deny_that_asks_for_the_new_command_once() {
    let repo = TestRepo::new();
    repo.write_script(
        repo.home.join("be-nice"),
        r#"sed -n 's/.*"command":"\([a-z ]*make\)".*/nice \1/p' |
           sed 's/.*/{"action":"replace","input":{"command":"&"}}/'"#,
    );
    repo.configure(
        "security.command_timeout_seconds = 5\n[[on.pre_tool]]\ncommand = 'sh ~/be-nice'",
    );
    let bo = start_codex(&repo, "bo");

    bo.propose("ls").silent();
    bo.propose("make").denied(&["exactly so:\nnice make"]);
    bo.propose("nice make").silent();
}

#[test]
fn advice_comes_with_the_path_of_maestro_and_a_plain_message_does_not() {
    const HINT: &str = "If `maestro` is not on your PATH";
    let repo = TestRepo::new();
    let ada = repo.agent("ada");
    let bo = start_codex(&repo, "bo");
    ada.edit("notes.txt", "two", "ada").silent();

    repo.sh("maestro send a2 'I ran `maestro status`' --agent a1");
    let message = bo.poll().context;
    assert_contains(&message, &["I ran"]);
    assert_lacks(&message, &[HINT]);

    let call = patch_call("*** Update File: notes.txt\n@@\n-five\n+5");
    bo.pre_tool(&call).notified(&["maestro commit", HINT]);
}

#[test]
fn an_ask_is_a_deny() {
    let repo = TestRepo::new();
    let bo = start_codex(&repo, "bo");
    let body = format!("*** Add File: {}/outside.txt\n+x", repo.home.display());

    bo.pre_tool(&patch_call(&body))
        .denied(&["needs the user's approval"]);
}

#[test]
fn allowing_a_command_also_allows_the_patch_inside_it() {
    let repo = TestRepo::new();
    repo.configure("security.workspace_only = true");
    let bo = start_codex(&repo, "bo");
    let body = format!("*** Add File: {}/outside.txt\n+x", repo.home.display());
    let outer = shell_call(&patch_command(&body));

    let reason = bo.pre_tool(&outer).denied(&["maestro allow"]);
    let id = reason.rsplit(' ').next().unwrap();
    repo.maestro(&["allow", id]).success();

    bo.pre_tool(&outer).passed();
    let inside = bo.with(json!({ "parent_tool_use_id": outer["tool_use_id"] }));
    inside.pre_tool(&patch_call(&body)).passed();

    // The approval is used up.
    repo.configure("");
    bo.pre_tool(&patch_call(&body))
        .denied(&["needs the user's approval"]);
}

#[test]
fn sessions_of_one_process_stay_apart() {
    let repo = TestRepo::new();
    let first = start_codex(&repo, "first");
    let second = first.with(json!({ "session_id": "second" }));
    second.start("startup");

    first.write("notes.txt", "first\n").passed();
    second.write("notes.txt", "second\n").denied(&["a1"]);
    second.end("other");

    assert_eq!(repo.agent_status("first")["state"], "working");
}

#[test]
fn only_the_first_session_of_a_process_is_reported() {
    let repo = TestRepo::new();
    let server = Server::start(&repo);
    let first = start_codex(&repo, "first");

    let second = first.with(json!({ "session_id": "second" }));
    second.start("startup");
    second.track_file("theirs.txt");
    second.end("other");

    first.track_file("ours.txt");
    first.end("other");

    let third = first.with(json!({ "session_id": "third" }));
    third.start("startup");

    server.expect_requests("running ours.txt completed");
    let outcome = repo.maestro(&["session", "complete"]).success();
    assert_contains(&outcome, &["already been reported as ended"]);
}

fn stop_entry(pattern: &str, command: &str, timeout: u32) -> String {
    format!(
        "[[hooks.Stop.matchers]]\n\
         pattern = '{pattern}'\ncommand = '{command}'\ntimeout = {timeout}\n"
    )
}

#[test]
fn stop_commands_run_once_from_both_files_by_hook_or_by_notify() {
    let repo = TestRepo::new();
    let shared = "echo $CODEX_SESSION_ID ${CODEX_PROJECT_DIR##*/} ${CODEX_HOME##*/} \
                  $(cat | tr -cd ,) >> ~/ran";
    let users_file = [
        "model = 'x'\n[hooks.Stop]\n".to_owned(),
        stop_entry("b*", shared, 60),
        stop_entry("other", "echo other >> ~/ran", 90),
    ];
    let projects_file = [
        stop_entry("b*", shared, 90),
        stop_entry("*", "echo project >> ~/ran; exit 2", 90),
    ];
    repo.write_home(".codex/config.toml", users_file.concat());
    repo.write(".codex/config.toml", projects_file.concat());
    repo.write_home("ran", "");
    let commands_run = || repo.read_home("ran").lines().count();
    let bo = start_codex(&repo, "bo").within("src");

    let first_turn = bo.with(json!({ "turn_id": "1" }));
    first_turn.stop().warned_user(&["config.toml: not trusted"]);
    wait_until("the user's command", || commands_run() == 1);

    // The notification for the first turn repeats what the hook has seen.
    repo.maestro(&["trust", "--yes"]).success();
    for turn in ["1", "2"] {
        let notification = json!({
            "type": "agent-turn-complete",
            "thread-id": "bo",
            "turn-id": turn,
            "cwd": repo.root,
        });
        let output = run(bo.hook("stop").arg(notification.to_string()));
        assert_eq!(output.success(), "");
    }
    wait_until("both files' commands", || commands_run() == 3);

    assert_eq!(
        repo.read_home("ran"),
        "bo app .codex ,,,\nbo app .codex ,,,\nproject\n"
    );
}
