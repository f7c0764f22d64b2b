//! Starting, limiting, retrying and ending workers.

use serde_json::json;

use super::{open_gate, repo_with_fake_host, wait_until_at_gate};
use crate::support::{assert_contains, wait_until};

#[test]
fn workers_run_in_order_with_the_results_that_they_need() {
    let repo = repo_with_fake_host();
    // A worker must not inherit this.
    repo.set_env("MAESTRO_SESSION_ID", "conductors");
    let plan = "[[tasks]]\nid = 'W2'\nprompt = 'echo second'\nneeds = ['W1']\n\
                [[tasks]]\nid = 'W1'\nprompt = 'echo first${MAESTRO_SESSION_ID:-}'\n";
    repo.write("../plan.toml", plan);

    let id = repo.maestro(&["run", "start", "../plan.toml"]).success();
    let results = repo.maestro(&["run", "wait", "R1"]).success();

    assert_eq!(id, "R1\n");
    assert_contains(
        &results,
        &["R1 is done, at a cost of $0.50", "> first\n", "> second"],
    );
    let prompt = repo.read(".maestro/runs/R1/workers/W2/out/prompt");
    assert_contains(&prompt, &["The result of W1", "> first"]);
}

#[test]
fn outputs_are_hidden_from_git_and_come_back_after_a_clean() {
    let repo = repo_with_fake_host();
    repo.start_run(json!([{ "id": "W1", "prompt": "echo first" }]), &[]);
    repo.maestro(&["run", "wait", "R1"]).success();
    assert_eq!(repo.git_status(), "");

    repo.git(&["clean", "-fdx"]);
    repo.maestro(&["restore"]).success();

    assert_eq!(
        repo.read(".maestro/runs/R1/workers/W1/out/result.md"),
        "first\n"
    );
    assert_eq!(repo.git_status(), "");
}

#[test]
fn the_limit_on_workers_holds_across_runs() {
    let repo = repo_with_fake_host();
    repo.configure("coordination.max_concurrent_agents = 2");
    let task = |id: &str| json!({ "id": id, "prompt": "gate go" });

    repo.start_run(json!([task("A")]), &[]);
    wait_until_at_gate(&repo, "A");
    repo.start_run(json!([task("B"), task("C")]), &[]);
    wait_until_at_gate(&repo, "B");
    assert_eq!(repo.run_states("R2"), "running: running pending");

    open_gate(&repo, "go");
    repo.maestro(&["run", "wait", "R2"]).success();
}

#[test]
fn a_failure_fails_only_its_dependants_and_a_resume_runs_only_those() {
    let repo = repo_with_fake_host();
    let tasks = json!([
        { "id": "W1", "prompt": "[ -e ~/mended ] || { echo API Error: 400; false; }" },
        { "id": "W2", "prompt": "true", "needs": ["W1"] },
        { "id": "W3", "prompt": "echo x >> ~/tries" },
    ]);
    repo.start_run(tasks, &[]);

    let output = repo.maestro(&["run", "wait", "R1"]);
    assert_contains(
        &output.stdout,
        &["W1 ✗ failed: API Error: 400", "it needs W1"],
    );
    output.failure();
    assert_eq!(repo.run_states("R1"), "failed: failed failed done");

    repo.write_home("mended", "");
    repo.sh("maestro run resume R1; maestro run wait R1");
    assert_eq!(repo.read_home("tries"), "x\n");
}

#[test]
fn a_temporary_api_error_is_retried() {
    let repo = repo_with_fake_host();
    let script = "echo x >> ~/tries; [ $(wc -l < ~/tries) = 2 ] || { echo API Error: 529; false; }";
    repo.start_run(json!([{ "id": "W1", "prompt": script }]), &[]);

    repo.maestro(&["run", "wait", "R1"]).success();

    assert_eq!(repo.read_home("tries"), "x\nx\n");
}

#[test]
fn a_worker_that_takes_too_long_fails_and_can_be_resumed() {
    let repo = repo_with_fake_host();
    repo.configure("runs.timeout_seconds = 1");
    repo.start_run(json!([{ "id": "W1", "prompt": "gate go" }]), &[]);

    let output = repo.maestro(&["run", "wait", "R1"]);
    assert_contains(&output.stdout, &["runs.timeout_seconds"]);
    assert_eq!(repo.run_states("R1"), "failed: failed");

    repo.configure("");
    open_gate(&repo, "go");
    repo.sh("maestro run resume R1; maestro run wait R1");
}

#[test]
fn commands_on_a_workers_steps_can_finish_it_or_the_run() {
    let repo = repo_with_fake_host();
    repo.configure(
        r#"
[[on.worker_step]]
command = """grep -q '"steps":2' && echo '{"action":"finish_worker"}'; true"""
[[on.worker_stop]]
command = """echo $MAESTRO_RUN $MAESTRO_WORKER >> ~/stopped; echo '{"action":"finish_run"}'"""
"#,
    );
    let tasks = json!([
        { "id": "W1", "prompt": "step; step; gate never" },
        { "id": "W2", "prompt": "true", "needs": ["W1"] },
    ]);
    repo.start_run(tasks, &[]);

    repo.maestro(&["run", "wait", "R1"]).success();

    assert_eq!(repo.run_states("R1"), "done: done cancelled");
    assert_eq!(repo.read_home("stopped"), "R1 W1\n");
}

#[test]
fn a_run_ends_with_its_conductor_but_not_with_a_clear() {
    let repo = repo_with_fake_host();
    let ada = repo.agent("ada");
    let script = "echo half > half.txt; gate go; step; gate never";
    let tasks = json!([{ "id": "W1", "prompt": script, "writes": true }]);
    repo.start_run(tasks, &["--agent", "ada"]);
    wait_until_at_gate(&repo, "W1");

    ada.end("clear");
    let ada = ada.with(json!({ "session_id": "cleared" }));
    ada.start("clear");
    open_gate(&repo, "go");
    wait_until("the step", || ada.poll().context.contains("R1 — W1 1 step"));

    ada.end("other");
    repo.maestro(&["run", "wait", "R1"]).failure();
    assert_eq!(repo.run_states("R1"), "cancelled: cancelled");
    assert_eq!(repo.git(&["show", "maestro/R1-W1:half.txt"]), "half\n");
    assert_eq!(repo.worker_processes(), "");
}
