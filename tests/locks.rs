//! Who gets a file, and when protection ends.

use std::os::unix::fs::MetadataExt;

use serde_json::json;

use crate::support::{Decision, Session, TestRepo, in_parallel, row, tool_call, wait_until};

#[test]
fn an_agent_that_works_alone_notices_nothing() {
    let repo = TestRepo::new();
    let ada = Session::new(&repo, "ada");

    ada.start("startup").silent();
    ada.prompt("go").silent();
    ada.read("notes.txt").silent();
    ada.edit("notes.txt", "one", "1").silent();
    ada.write("notes.txt", "x\n").silent();
    ada.stop().silent();
    ada.end("other").silent();

    let status = repo.git(&["status", "--porcelain", "--ignored"]);
    assert_eq!(status, " M notes.txt\n");
}

#[test]
fn only_its_owner_can_read_the_store() {
    let repo = TestRepo::new();

    repo.agent("ada");

    assert_eq!(repo.store_dir().metadata().unwrap().mode() & 0o777, 0o700);
}

#[test]
fn of_many_racing_agents_exactly_one_gets_the_file() {
    let repo = TestRepo::new();
    let mut agents = Vec::new();
    for number in 0..16 {
        agents.push(Session::new(&repo, &format!("racer{number}")));
    }

    for file in ["notes.txt", "new.txt", "other.txt"] {
        let _row = row(file);
        let mut answers = in_parallel(&agents, |agent| {
            agent.pre_tool(&agent.write_call(file, "mine\n"))
        });

        answers.retain(|answer| answer.decision == Decision::Pass);
        assert_eq!(answers.len(), 1);
    }
}

#[test]
fn a_refusal_says_who_since_when_for_what_and_what_to_do() {
    let repo = TestRepo::new();
    repo.set_env("MAESTRO_COORDINATION__GRANULARITY", "file");
    let ada = repo.agent("ada");
    let bo = repo.agent("bo");
    ada.edit("notes.txt", "one", "1").silent();
    let path = repo.root.join("notes.txt");
    let edits = json!([{ "old_string": "five", "new_string": "5" }]);
    let multi_edit = tool_call("MultiEdit", json!({ "file_path": path, "edits": edits }));
    let notebook_edit = tool_call(
        "NotebookEdit",
        json!({ "notebook_path": path, "new_source": "x" }),
    );

    let parts = [
        "notes.txt",
        "a1",
        "the task of ada",
        "s ago",
        "maestro send a1",
    ];
    bo.write("notes.txt", "mine\n").denied(&parts);
    bo.edit("notes.txt", "five", "5").denied(&parts);
    bo.pre_tool(&multi_edit).denied(&parts);
    bo.pre_tool(&notebook_edit).denied(&parts);

    let waits = &repo.agent_status("bo")["waits"];
    assert_eq!(waits, &json!([{ "path": "notes.txt", "holder": "ada" }]));
}

#[derive(Clone, Copy, Debug)]
enum Ending {
    Committed,
    EditedBack,
    Discarded,
    SessionEnded,
    HostKilled,
    Released,
}

#[test]
fn protection_ends_and_the_denied_agent_is_told_once() {
    for (ending, is_work_left) in [
        (Ending::Committed, false),
        (Ending::EditedBack, false),
        (Ending::Discarded, false),
        (Ending::SessionEnded, true),
        (Ending::HostKilled, true),
        (Ending::Released, true),
    ] {
        let _row = row(ending);
        let repo = TestRepo::new();
        let ada = repo.agent("ada");
        let bo = repo.agent("bo");
        ada.edit("notes.txt", "one", "ONE").silent();
        bo.write("notes.txt", "mine\n").denied(&["a1"]);
        bo.poll().silent();

        match ending {
            Ending::Committed => repo.commit_all(),
            Ending::EditedBack => ada.edit("notes.txt", "ONE", "one").silent(),
            Ending::Discarded => {
                repo.sh("git checkout notes.txt");
            }
            Ending::SessionEnded => ada.end("other").silent(),
            Ending::HostKilled => ada.kill(),
            Ending::Released => {
                repo.sh("maestro release notes.txt --agent a1");
            }
        }

        bo.poll().notified(&["notes.txt is free"]);
        let notice = bo.edit("notes.txt", "five", "5").passed().context;
        assert_eq!(
            notice.contains("has uncommitted work"),
            is_work_left,
            "{notice}"
        );
        bo.write("notes.txt", "mine\n").silent();
    }
}

#[test]
fn protection_lapses_with_time() {
    let repo = TestRepo::new();
    let ada = repo.agent("ada");
    let bo = repo.agent("bo");
    ada.edit("notes.txt", "one", "ONE").silent();
    bo.edit("notes.txt", "ONE", "1").denied(&["a1"]);

    repo.set_env("MAESTRO_COORDINATION__LOCK_TIMEOUT_SECONDS", 1);
    wait_until("the claim to lapse", || {
        bo.poll().context.contains("is free")
    });

    bo.edit("notes.txt", "ONE", "1")
        .notified(&["no longer protected"]);
}

/// What shows that a call will never run.
#[derive(Clone, Copy, Debug)]
enum Sign {
    BatchEnded,
    CallFailed,
    NewPrompt,
    TurnEnded,
    NextCall,
    /// Esc sends no event, but the transcript has the call's result.
    ResultInTranscript,
}

#[test]
fn a_call_that_never_ran_leaves_nothing_held() {
    for sign in [
        Sign::BatchEnded,
        Sign::CallFailed,
        Sign::NewPrompt,
        Sign::TurnEnded,
        Sign::NextCall,
        Sign::ResultInTranscript,
    ] {
        let _row = row(sign);
        let repo = TestRepo::new();
        let transcript = repo.home.join("transcript");
        let ada = Session::new(&repo, "ada").with(json!({ "transcript_path": transcript }));
        let bo = repo.agent("bo");
        let call = ada.write_call("notes.txt", "ada\n");
        ada.pre_tool(&call).silent();
        bo.write("notes.txt", "bo\n")
            .denied(&["is being written by a2"]);

        match sign {
            Sign::BatchEnded => ada.end_batch(&call).silent(),
            Sign::CallFailed => {
                let failure = json!({ "hook_event_name": "PostToolUseFailure" });
                ada.with(call).send("post-tool", failure).silent();
            }
            Sign::NewPrompt => ada.prompt("never mind").silent(),
            Sign::TurnEnded => ada.stop().silent(),
            Sign::NextCall => ada.write("elsewhere.txt", "x").silent(),
            Sign::ResultInTranscript => {
                let result = json!({ "tool_use_id": call["tool_use_id"] });
                repo.write(transcript, result.to_string());
            }
        }

        bo.write("notes.txt", "bo\n").passed();
    }
}

#[test]
fn a_newcomer_is_told_who_holds_what() {
    let repo = TestRepo::new();
    let ada = repo.agent("ada");
    ada.write("new.txt", "x\n").silent();

    let briefing = Session::new(&repo, "bo").start("startup");

    briefing.notified(&["You are a2", "a1 (task: \"the task of ada\") holds new.txt"]);
}

#[test]
fn lines_that_a_loose_edit_takes_unforeseen_are_put_back() {
    let repo = TestRepo::new();
    let other = repo.agent("other");
    other.edit("notes.txt", "one", "theirs").passed();
    let mut loose = crate::support::Session::new(&repo, "loose");
    loose.args = vec!["--host", "opencode"];
    let input = serde_json::json!({ "filePath": "notes.txt", "oldString": "unlike any line", "newString": "x" });

    let answer = loose.call_tool(&crate::support::tool_call("edit", input), || {
        repo.write("notes.txt", "x\ntwo\nthree\nfour\nx\n");
    });

    answer.notified(&["Your last call changed protected lines of a1"]);
    assert_eq!(repo.blame("notes.txt"), ["a1 theirs", "a2 x"]);
}

#[test]
fn a_file_stays_locked_until_the_last_of_an_agents_parallel_calls_has_ended() {
    let repo = TestRepo::new();
    let other = repo.agent("other");
    other.edit("notes.txt", "one", "theirs").passed();
    let mut parallel = crate::support::Session::new(&repo, "parallel");
    parallel.args = vec!["--host", "pi"];
    let command =
        serde_json::json!({ "command": "node -e \"fs.writeFileSync('notes.txt', text)\"" });
    let script = crate::support::tool_call("bash", command);
    let edits = serde_json::json!({ "path": "notes.txt", "edits": [{ "oldText": "five", "newText": "5" }] });

    parallel.pre_tool(&script).passed();
    let edit = crate::support::tool_call("edit", edits);
    parallel
        .call_tool(&edit, || {
            repo.write("notes.txt", "theirs\ntwo\nthree\nfour\n5\n");
        })
        .passed();
    other
        .edit("notes.txt", "three", "3")
        .denied(&["is being written by a2"]);
    repo.write("notes.txt", "taken\ntwo\nthree\nfour\n5\n");
    parallel.post_tool(&script).notified(&["back as they were"]);

    other.edit("notes.txt", "three", "3").passed();
    assert_eq!(repo.blame("notes.txt"), ["a1 theirs", "a1 3", "a2 5"]);
}
