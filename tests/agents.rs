//! Sessions, subagents, and both plugins at once.

use serde_json::json;

use crate::support::{Ran, Session, TestRepo};

#[test]
fn an_agent_is_known_even_if_the_plugin_came_in_mid_session() {
    let repo = TestRepo::new();
    let ada = Session::new(&repo, "ada");
    ada.write("new.txt", "x\n").silent();
    ada.prompt("  Fix the\nparser").silent();
    ada.read("notes.txt").silent();
    let expected = json!({
        "id": "ada", "name": "a1", "host": "claude", "role": "worker", "state": "working", "checkout": repo.root,
        "files": ["new.txt"], "parent": null, "task": "Fix the parser", "steps": 2, "activity": "Read notes.txt",
        "needs_user": null, "waits": [],
    });
    assert_eq!(repo.status("ada"), expected);
    ada.stop().silent();
    assert_eq!(repo.status("ada")["state"], "idle");
    ada.prompt("<task-notification>done</task-notification>")
        .silent();
    ada.kill();
    assert_eq!(
        (&repo.status("ada")["state"], &repo.status("ada")["task"]),
        (&json!("dead"), &json!("Fix the parser"))
    );
}

#[test]
fn siblings_block_each_other_and_their_work_passes_to_the_parent() {
    let repo = TestRepo::new();
    let (ada, bo) = (repo.agent("ada"), repo.agent("bo"));
    ada.write("parent.txt", "parent\n").silent();
    ada.pre(&Session::call(
        "Agent",
        json!({ "prompt": "Write the notes" }),
    ))
    .silent();
    let (first, second) = (ada.subagent("first"), ada.subagent("second"));
    first.write("parent.txt", "first\n").silent();
    second
        .write("parent.txt", "second\n")
        .denied(&["Write the notes"]);
    first.write("child.txt", "first\n").silent();
    first.stop().silent();
    assert_eq!(
        repo.status("ada")["files"],
        json!(["child.txt", "parent.txt"])
    );
    second.write("parent.txt", "second\n").passed();
    ada.write("parent.txt", "parent again\n").silent();
    bo.write("child.txt", "bo\n").denied(&["a1"]);
    ada.fire(
        "stop",
        json!({ "hook_event_name": "Stop", "background_tasks": [] }),
    )
    .silent();
    assert_eq!(repo.status("second")["state"], "ended");
}

#[test]
fn work_survives_compaction_clear_and_resume() {
    let repo = TestRepo::new();
    let (ada, bo) = (repo.agent("ada"), repo.agent("bo"));
    ada.write("new.txt", "ada\n").silent();
    ada.with(json!({ "agent_id": "summary", "agent_type": "" }))
        .stop()
        .silent();
    ada.start("compact");
    ada.end("clear").silent();
    let cleared = ada.with(json!({ "session_id": "cleared" }));
    cleared.start("clear").told(&["You are a1"]);
    bo.write("new.txt", "bo\n").denied(&["a1"]);
    cleared.end("other").silent();
    let resumed = Session::new(&repo, "cleared");
    resumed.start("resume");
    bo.write("new.txt", "bo\n").denied(&["a1"]);
    resumed.write("new.txt", "again\n").silent();
    assert!(repo.status("summary").is_null());
}

#[test]
fn both_plugins_together_act_as_the_orchestrator_alone() {
    for worker_first in [true, false] {
        let repo = TestRepo::new();
        let _bo = repo.agent("bo");
        let worker = Session::new(&repo, "ada");
        let mut orchestrator = worker.clone();
        orchestrator.plugin = "maestro-orchestrator";
        let both = if worker_first {
            [&worker, &orchestrator]
        } else {
            [&orchestrator, &worker]
        };
        assert_eq!(
            both.map(|plugin| plugin.start("startup").context.is_empty()),
            [false, true]
        );
        let call = worker.write_call("new.txt", "x\n");
        both.iter().for_each(|plugin| plugin.pre(&call).silent());
        repo.put("new.txt", "x\n");
        both.iter().for_each(|plugin| plugin.post(&call).silent());
        let status = repo.status("ada");
        assert_eq!(
            (&status["role"], &status["steps"], repo.logged("tool").len()),
            (&json!("orchestrator"), &json!(1), 1)
        );
    }
}

#[test]
fn track_file_reads_stdin_or_hook_input() {
    let repo = TestRepo::new();
    let ada = repo.agent("ada");
    ada.fire("track-file", ada.write_call("a.txt", "")).silent();
    assert_eq!(
        Ran::of(
            ada.hook("track-file")
                .env("HOOK_INPUT", ada.payload(ada.write_call("b.txt", ""))),
            b"ignored"
        )
        .ok(),
        ""
    );
    let tracked: Vec<_> = repo
        .logged("track")
        .iter()
        .map(|entry| json!([entry["agent"], entry["path"]]))
        .collect();
    assert_eq!(tracked, [json!(["ada", "a.txt"]), json!(["ada", "b.txt"])]);
}
