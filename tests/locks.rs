//! Who gets a file, and when protection ends.

use serde_json::json;

use crate::support::{Session, TestRepo, wait_until};

#[test]
fn an_agent_that_works_alone_notices_nothing() {
    let repo = TestRepo::new();
    let ada = Session::new(&repo, "ada");
    for answer in [
        ada.start("startup"),
        ada.prompt("go"),
        ada.read("notes.txt"),
        ada.edit("notes.txt", "one", "1"),
        ada.write("notes.txt", "x\n"),
    ] {
        answer.silent();
    }
    ada.stop().silent();
    ada.end("other").silent();
    assert_eq!(
        repo.git(&["status", "--porcelain", "--ignored"]),
        " M notes.txt\n"
    );
    assert_eq!(
        std::os::unix::fs::MetadataExt::mode(&repo.store().metadata().unwrap()) & 0o777,
        0o700
    );
}

#[test]
fn of_many_racing_agents_exactly_one_gets_the_file() {
    let repo = TestRepo::new();
    let agents: Vec<Session> = (0..16)
        .map(|number| Session::new(&repo, &format!("racer{number}")))
        .collect();
    for file in ["notes.txt", "new.txt", "other.txt"] {
        let passed = std::thread::scope(|scope| {
            let racers: Vec<_> = agents
                .iter()
                .map(|agent| scope.spawn(|| agent.pre(&agent.write_call(file, "mine\n"))))
                .collect();
            racers
                .into_iter()
                .map(|racer| racer.join().unwrap())
                .filter(|answer| answer.decision.is_empty())
                .count()
        });
        assert_eq!(passed, 1, "{file}");
    }
}

#[test]
fn a_refusal_says_who_since_when_for_what_and_what_to_do() {
    let repo = TestRepo::new();
    repo.set("MAESTRO_COORDINATION__GRANULARITY", "file");
    let (ada, bo) = (repo.agent("ada"), repo.agent("bo"));
    ada.edit("notes.txt", "one", "1").silent();
    let parts = [
        "notes.txt",
        "a1",
        "the task of ada",
        "s ago",
        "maestro send a1",
    ];
    bo.write("notes.txt", "mine\n").denied(&parts);
    bo.edit("notes.txt", "five", "5").denied(&parts);
    let path = repo.root.join("notes.txt");
    bo.pre(&Session::call(
        "MultiEdit",
        json!({ "file_path": path, "edits": [{ "old_string": "five", "new_string": "5" }] }),
    ))
    .denied(&parts);
    bo.pre(&Session::call(
        "NotebookEdit",
        json!({ "notebook_path": path, "new_source": "x" }),
    ))
    .denied(&parts);
    assert_eq!(
        repo.status("bo")["waits"],
        json!([{ "path": "notes.txt", "holder": "ada" }])
    );
}

#[test]
fn protection_ends_and_the_denied_agent_is_told_once() {
    type Ending = fn(&TestRepo, &Session);
    let endings: [(Ending, bool); 6] = [
        (|repo, _| repo.commit_all(), false),
        (|_, ada| ada.edit("notes.txt", "ONE", "one").silent(), false),
        (|_, ada| ada.end("other").silent(), true),
        (|_, ada| ada.kill(), true),
        (
            |repo, _| {
                drop(
                    repo.maestro(&["release", "notes.txt", "--agent", "a1"])
                        .ok(),
                )
            },
            true,
        ),
        (|repo, _| drop(repo.git(&["checkout", "notes.txt"])), false),
    ];
    for (end, work_is_left) in endings {
        let repo = TestRepo::new();
        let (ada, bo) = (repo.agent("ada"), repo.agent("bo"));
        ada.edit("notes.txt", "one", "ONE").silent();
        bo.write("notes.txt", "mine\n").denied(&["a1"]);
        bo.look().silent();
        end(&repo, &ada);
        bo.look().told(&["notes.txt is free"]);
        let notice = bo.edit("notes.txt", "five", "5").passed().context;
        assert_eq!(
            notice.contains("has uncommitted work"),
            work_is_left,
            "{notice}"
        );
        bo.write("notes.txt", "mine\n").silent();
    }
}

#[test]
fn protection_lapses_with_time() {
    let repo = TestRepo::new();
    let (ada, bo) = (repo.agent("ada"), repo.agent("bo"));
    ada.edit("notes.txt", "one", "ONE").silent();
    bo.edit("notes.txt", "ONE", "1").denied(&["a1"]);
    repo.set("MAESTRO_COORDINATION__LOCK_TIMEOUT_SECONDS", 1);
    wait_until("the claim to lapse", || {
        bo.look().context.contains("is free")
    });
    bo.edit("notes.txt", "ONE", "1")
        .told(&["no longer protected"]);
}

#[test]
fn a_call_that_never_ran_leaves_nothing_held() {
    type Sequel = fn(&Session, &serde_json::Value);
    let sequels: [Sequel; 6] = [
        |ada, call| ada.batch(call).silent(),
        |ada, call| {
            ada.with(call.clone())
                .fire(
                    "post-tool",
                    json!({ "hook_event_name": "PostToolUseFailure" }),
                )
                .silent()
        },
        |ada, _| ada.prompt("never mind").silent(),
        |ada, _| ada.stop().silent(),
        |ada, _| ada.write("elsewhere.txt", "x").silent(),
        // Esc sends no event, but the transcript has the call's result.
        |ada, call| {
            std::fs::write(
                ada.cwd.join("../transcript"),
                json!({ "tool_use_id": call["tool_use_id"] }).to_string(),
            )
            .unwrap()
        },
    ];
    for sequel in sequels {
        let repo = TestRepo::new();
        let ada = Session::new(&repo, "ada")
            .with(json!({ "transcript_path": repo.root.join("../transcript") }));
        let (bo, call) = (repo.agent("bo"), ada.write_call("notes.txt", "ada\n"));
        ada.pre(&call).silent();
        bo.write("notes.txt", "bo\n")
            .denied(&["is being written by a2"]);
        sequel(&ada, &call);
        bo.write("notes.txt", "bo\n").passed();
    }
}

#[test]
fn a_newcomer_is_told_who_holds_what() {
    let repo = TestRepo::new();
    let ada = repo.agent("ada");
    ada.write("new.txt", "x\n").silent();
    Session::new(&repo, "bo")
        .start("startup")
        .told(&["You are a2", "a1 (task: \"the task of ada\") holds new.txt"]);
}
