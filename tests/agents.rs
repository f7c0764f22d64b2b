//! Sessions, subagents, and both plugins at once.

use serde_json::json;

use crate::support::{Session, TestRepo, row, run_with_input, tool_call};

#[test]
fn an_agent_is_known_even_if_the_plugin_came_in_mid_session() {
    let repo = TestRepo::new();
    let ada = Session::new(&repo, "ada");

    ada.write("new.txt", "x\n").silent();
    ada.prompt("  Fix the\nparser").silent();
    ada.read("notes.txt").silent();

    let expected = json!({
        "id": "ada",
        "name": "a1",
        "host": "claude",
        "role": "worker",
        "state": "working",
        "checkout": repo.root,
        "files": ["new.txt"],
        "branch": null,
        "on_branch": [],
        "servers": [],
        "parent": null,
        "task": "Fix the parser",
        "steps": 2,
        "activity": "Read notes.txt",
        "needs_user": null,
        "waits": [],
    });
    assert_eq!(repo.agent_status("ada"), expected);
}

#[test]
fn an_agent_is_idle_after_its_turn_and_dead_without_its_host() {
    let repo = TestRepo::new();
    let ada = repo.agent("ada");

    ada.stop().silent();
    assert_eq!(repo.agent_status("ada")["state"], "idle");

    ada.kill();
    assert_eq!(repo.agent_status("ada")["state"], "dead");
}

#[test]
fn a_hosts_own_notification_does_not_become_the_task() {
    let repo = TestRepo::new();
    let ada = repo.agent("ada");

    ada.prompt("<task-notification>done</task-notification>")
        .silent();

    assert_eq!(repo.agent_status("ada")["task"], "the task of ada");
}

#[test]
fn a_subagent_may_overwrite_its_parent_but_not_its_sibling() {
    let repo = TestRepo::new();
    let ada = repo.agent("ada");
    ada.write("parent.txt", "parent\n").silent();

    let delegation = tool_call("Agent", json!({ "prompt": "Write the notes" }));
    ada.pre_tool(&delegation).silent();
    let first = ada.subagent("first");
    let second = ada.subagent("second");

    first.write("parent.txt", "first\n").silent();
    second
        .write("parent.txt", "second\n")
        .denied(&["Write the notes"]);
}

#[test]
fn a_subagents_work_passes_to_its_parent_when_it_stops() {
    let repo = TestRepo::new();
    let ada = repo.agent("ada");
    let bo = repo.agent("bo");
    ada.write("parent.txt", "parent\n").silent();
    let first = ada.subagent("first");
    let second = ada.subagent("second");
    first.write("parent.txt", "first\n").silent();
    first.write("child.txt", "first\n").silent();

    first.stop().silent();

    let files = &repo.agent_status("ada")["files"];
    assert_eq!(files, &json!(["child.txt", "parent.txt"]));
    second.write("parent.txt", "second\n").passed();
    ada.write("parent.txt", "parent again\n").silent();
    bo.write("child.txt", "bo\n").denied(&["a1"]);
}

#[test]
fn a_subagent_ends_when_its_parent_stops_with_nothing_in_the_background() {
    let repo = TestRepo::new();
    let ada = repo.agent("ada");
    ada.subagent("helper").write("new.txt", "x\n").silent();

    let stop = json!({ "hook_event_name": "Stop", "background_tasks": [] });
    ada.send("stop", stop).silent();

    assert_eq!(repo.agent_status("helper")["state"], "ended");
}

#[test]
fn work_survives_compaction_clear_and_resume() {
    let repo = TestRepo::new();
    let ada = repo.agent("ada");
    let bo = repo.agent("bo");
    ada.write("new.txt", "ada\n").silent();

    // Compaction runs a nameless subagent, which is not one of the team.
    let summariser = ada.with(json!({ "agent_id": "summary", "agent_type": "" }));
    summariser.stop().silent();
    ada.start("compact");
    assert!(repo.agent_status("summary").is_null());

    ada.end("clear").silent();
    let cleared = ada.with(json!({ "session_id": "cleared" }));
    cleared.start("clear").notified(&["You are a1"]);
    bo.write("new.txt", "bo\n").denied(&["a1"]);

    cleared.end("other").silent();
    let resumed = Session::new(&repo, "cleared");
    resumed.start("resume");
    bo.write("new.txt", "bo\n").denied(&["a1"]);
    resumed.write("new.txt", "again\n").silent();
}

#[test]
fn both_plugins_together_act_as_the_orchestrator_alone() {
    for order in [
        ["maestro-worker", "maestro-orchestrator"],
        ["maestro-orchestrator", "maestro-worker"],
    ] {
        let _row = row(order);
        let repo = TestRepo::new();
        let _bo = repo.agent("bo");
        let mut first = Session::new(&repo, "ada");
        let mut second = first.clone();
        first.plugin = order[0];
        second.plugin = order[1];

        assert_ne!(first.start("startup").context, "");
        assert_eq!(second.start("startup").context, "");

        let call = first.write_call("new.txt", "x\n");
        first.pre_tool(&call).silent();
        second.pre_tool(&call).silent();
        repo.write("new.txt", "x\n");
        first.post_tool(&call).silent();
        second.post_tool(&call).silent();

        let status = repo.agent_status("ada");
        assert_eq!(status["role"], "orchestrator");
        assert_eq!(status["steps"], 1);
        assert_eq!(repo.journal("tool").len(), 1);
    }
}

#[test]
fn track_file_reads_stdin_or_hook_input() {
    let repo = TestRepo::new();
    let ada = repo.agent("ada");

    ada.track_file("a.txt");
    let mut hook = ada.hook("track-file");
    hook.env("HOOK_INPUT", ada.payload(ada.write_call("b.txt", "")));
    assert_eq!(run_with_input(&mut hook, "ignored").success(), "");

    let mut tracked = Vec::new();
    for entry in repo.journal("track") {
        tracked.push(json!([entry["agent"], entry["path"]]));
    }
    assert_eq!(tracked, [json!(["ada", "a.txt"]), json!(["ada", "b.txt"])]);
}
