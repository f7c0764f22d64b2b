//! The commands that the Maestro server's plugin calls as hooks.

use serde_json::json;

use crate::support::server::{Failure, Server};
use crate::support::{Output, TestRepo, assert_contains, row, run, run_with_input, wait_until};

fn dispatch(repo: &TestRepo, event: &str) -> Output {
    run_with_input(
        repo.command("maestro").args(["hook", "dispatch", event]),
        r#"{"prompt":"hi"}"#,
    )
}

#[test]
fn a_dispatch_prints_the_reply_and_exits_with_its_code() {
    let repo = TestRepo::new();
    let server = Server::spawning(&repo);
    server.reply_once(
        "UserPromptSubmit",
        json!({ "exitCode": 0, "stdout": "Mind the tests." }),
    );
    server.reply_once(
        "Stop",
        json!({ "exitCode": 2, "stdout": "", "reason": "Once more." }),
    );

    assert_eq!(
        dispatch(&repo, "UserPromptSubmit").success(),
        "Mind the tests."
    );
    let stop = dispatch(&repo, "Stop");

    assert_eq!((stop.code, stop.stderr.as_str()), (Some(2), "Once more.\n"));
    assert_eq!(
        server.dispatched()[0].body,
        json!({ "sessionId": "spawned", "event": "UserPromptSubmit", "payload": { "prompt": "hi" } })
    );
}

#[test]
fn offline_or_after_a_failure_the_hook_commands_say_nothing() {
    let repo = TestRepo::new();
    let assert_silent = |command: &str| {
        let _row = row(command);
        let output = run(repo.command("maestro").args(command.split(' ')));
        assert_eq!(
            (output.code, output.stdout + &output.stderr),
            (Some(0), String::new())
        );
    };

    for command in [
        "hook dispatch Stop",
        "session needs-input",
        "session resume-working",
    ] {
        assert_silent(command);
    }
    assert!(!repo.store_dir().exists());

    let server = Server::spawning(&repo);
    for status in [400, 404, 500, 200] {
        server.fail_next(&[Failure::Status(status)]);
        assert_silent("hook dispatch Stop");
    }
}

#[test]
fn a_hook_command_that_is_misused_blocks_nothing() {
    let repo = TestRepo::new();

    for command in [
        "hook dispatch",
        "hook later",
        "session needs-input --new",
        "session complete x",
        "track-file",
    ] {
        let _row = row(command);
        assert_eq!(
            run(repo.command("maestro").args(command.split(' '))).code,
            Some(1)
        );
    }

    let mut unknown = repo.command("maestro");
    assert_eq!(run(unknown.args(["spell", "cast"])).code, Some(2));
    assert_eq!(
        run(unknown.env("CLAUDE_PLUGIN_ROOT", "/plugin")).code,
        Some(1)
    );
}

#[test]
fn a_server_that_hangs_is_not_waited_for_again_until_it_answers() {
    let repo = TestRepo::new();
    let server = Server::spawning(&repo);
    server.fail_next(&[Failure::Hang]);
    server.reply_once(
        "Stop",
        json!({ "exitCode": 2, "stdout": "", "reason": "Heard." }),
    );

    dispatch(&repo, "PreToolUse").success();

    // Had it been waited for, this would have been held.
    dispatch(&repo, "Stop").success();
    assert_contains(
        &repo.maestro(&["log"]).success(),
        &["rules are skipped until it answers"],
    );
    wait_until("the rules to apply again", || {
        server.reply_once(
            "UserPromptSubmit",
            json!({ "exitCode": 0, "stdout": "Back." }),
        );
        dispatch(&repo, "UserPromptSubmit").success() == "Back."
    });
}

#[test]
fn waiting_and_working_reach_the_server_once_each() {
    let repo = TestRepo::new();
    let server = Server::spawning(&repo);

    repo.sh("maestro session resume-working
             maestro session needs-input --message 'Which one?' --source notification
             maestro session resume-working");

    server.expect_requests("working needs-input working");
    let waiting = &server.accepted()[1].body["needsInput"];
    assert_eq!(
        (&waiting["message"], &waiting["source"]),
        (&json!("Which one?"), &json!("notification"))
    );
}
