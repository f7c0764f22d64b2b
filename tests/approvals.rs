//! Edits that wait for the user's approval, and sessions that are cleared, under the hosts that tell
//! us little of either.

use serde_json::json;

use crate::support::{Session, TestRepo, tool_call, wait_until};

fn session_under<'a>(repo: &'a TestRepo, host: &'static str) -> Session<'a> {
    let mut session = Session::new(repo, host);
    session.args = vec!["--host", host];
    session.start("startup");
    session
}

#[test]
fn an_edit_that_is_approved_late_does_not_undo_what_another_has_written_since() {
    let repo = TestRepo::new();
    repo.configure("[coordination]\nlock_timeout_seconds = 1");
    let slow = session_under(&repo, "opencode");
    let other = repo.agent("other");
    let call = tool_call(
        "edit",
        json!({ "filePath": "notes.txt", "oldString": "one", "newString": "1" }),
    );
    repo.wait_for_sweeps();
    slow.pre_tool(&call).passed();
    wait_until("the lock to lapse", || {
        other.edit("notes.txt", "five", "5").decision == crate::support::Decision::Pass
    });

    repo.write("notes.txt", "1\ntwo\nthree\nfour\nfive\n");
    slow.post_tool(&call).notified(&["back as they were"]);

    assert_eq!(repo.blame("notes.txt"), ["a1 1", "a2 5"]);
}

#[test]
fn what_a_person_saves_before_approving_an_edit_stays_the_persons() {
    let repo = TestRepo::new();
    let agent = session_under(&repo, "gemini");
    let input = json!({ "file_path": "notes.txt", "old_string": "one", "new_string": "1" });

    let call = tool_call("replace", input);
    agent
        .call_tool(&call, || {
            repo.write("notes.txt", "1\ntwo\nthree\nfour\nfive\nsix\n");
        })
        .passed();

    assert_eq!(repo.blame("notes.txt"), ["a1 1", "outside six"]);
}

#[test]
fn work_survives_a_clear_that_copilot_does_not_announce() {
    let repo = TestRepo::new();
    let before = session_under(&repo, "copilot");
    let call = tool_call("Write", json!({ "path": "new.txt", "file_text": "x\n" }));
    before
        .call_tool(&call, || repo.write("new.txt", "x\n"))
        .passed();
    before.end("user_exit");

    let mut elsewhere = Session::new(&repo, "another terminal");
    elsewhere.args = before.args.clone();
    elsewhere.start("new");
    before.with(json!({ "session_id": "after" })).start("new");

    assert_eq!(repo.agent_status("after")["files"], json!(["new.txt"]));
    assert_eq!(repo.agent_status("another terminal")["files"], json!([]));
}
