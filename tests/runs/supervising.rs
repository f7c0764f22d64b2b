use serde_json::json;

use super::{reach, repo};
use crate::support::{assert_has, wait_until};

#[test]
fn workers_run_in_order_with_the_results_that_they_need() {
    let repo = repo();
    repo.set("MAESTRO_SESSION_ID", "conductors");
    repo.put("../plan.toml", "[[tasks]]\nid = 'W2'\nprompt = 'echo second'\nneeds = ['W1']\n[[tasks]]\nid = 'W1'\nprompt = 'echo first${MAESTRO_SESSION_ID:-}'\n");
    assert_eq!(repo.maestro(&["run", "start", "../plan.toml"]).ok(), "R1\n");
    assert_has(
        &repo.maestro(&["run", "wait", "R1"]).ok(),
        &["R1 is done, at a cost of $0.50", "> first\n", "> second"],
    );
    assert_has(
        &repo.get(".maestro/runs/R1/workers/W2/out/prompt"),
        &["The result of W1", "> first"],
    );
    assert_eq!(repo.git(&["status", "--short"]), "");
    repo.git(&["clean", "-fdx"]);
    repo.maestro(&["restore"]).ok();
    assert_eq!(
        repo.get(".maestro/runs/R1/workers/W1/out/result.md") + &repo.git(&["status", "--short"]),
        "first\n"
    );
}

#[test]
fn the_limit_on_workers_holds_across_runs() {
    let repo = repo();
    repo.configure("coordination.max_concurrent_agents = 2");
    repo.start_run(json!([{ "id": "A", "prompt": "gate go" }]), &[]);
    reach(&repo, "A");
    repo.start_run(
        json!([{ "id": "B", "prompt": "gate go" }, { "id": "C", "prompt": "gate go" }]),
        &[],
    );
    reach(&repo, "B");
    assert_eq!(repo.run_states("R2"), "running: running pending");
    repo.put(repo.home.join("go"), "");
    repo.maestro(&["run", "wait", "R2"]).ok();
}

#[test]
fn a_failure_fails_only_its_dependants_and_a_passing_one_is_retried() {
    let repo = repo();
    repo.configure("runs.timeout_seconds = 2");
    repo.start_run(json!([
        { "id": "W1", "prompt": "[ -e ~/mended ] || { echo API Error: 400; false; }" },
        { "id": "W2", "prompt": "true", "needs": ["W1"] },
        { "id": "W3", "prompt": "echo x >> ~/tries; [ $(wc -l < ~/tries) = 2 ] || { echo API Error: 529; false; }" },
        { "id": "W4", "prompt": "gate mended" },
    ]), &[]);
    let ran = repo.maestro(&["run", "wait", "R1"]);
    assert_has(
        &ran.stdout,
        &[
            "W1 ✗ failed: API Error: 400",
            "it needs W1",
            "runs.timeout_seconds",
        ],
    );
    ran.failure();
    assert_eq!(repo.run_states("R1"), "failed: failed failed done failed");
    repo.put(repo.home.join("mended"), "");
    repo.sh("maestro run resume R1; maestro run wait R1");
    assert_eq!(repo.get(repo.home.join("tries")), "x\nx\n");
}

#[test]
fn commands_on_a_workers_steps_can_finish_it_or_the_run() {
    let repo = repo();
    repo.configure(
        r#"
        [[on.worker_step]]
        command = """grep -q '"steps":2' && echo '{"action":"finish_worker"}'; true"""
        [[on.worker_stop]]
        command = """echo $MAESTRO_RUN $MAESTRO_WORKER >> ~/stopped; echo '{"action":"finish_run"}'"""
    "#,
    );
    repo.start_run(json!([{ "id": "W1", "prompt": "step; step; gate never" }, { "id": "W2", "prompt": "true", "needs": ["W1"] }]), &[]);
    repo.maestro(&["run", "wait", "R1"]).ok();
    assert_eq!(
        (
            repo.run_states("R1").as_str(),
            repo.get(repo.home.join("stopped")).as_str()
        ),
        ("done: done cancelled", "R1 W1\n")
    );
}

#[test]
fn a_run_ends_with_its_conductor_but_not_with_a_clear() {
    let repo = repo();
    let ada = repo.agent("ada");
    repo.start_run(
        json!([{ "id": "W1", "prompt": "echo half > half.txt; gate go; step; gate never", "writes": true }]),
        &["--agent", "ada"],
    );
    reach(&repo, "W1");
    ada.end("clear");
    let ada = ada.with(json!({ "session_id": "cleared" }));
    ada.start("clear");
    repo.put(repo.home.join("go"), "");
    wait_until("the step", || ada.look().context.contains("R1 — W1 1 step"));
    ada.end("other");
    repo.maestro(&["run", "wait", "R1"]).failure();
    assert_eq!(
        (
            repo.run_states("R1").as_str(),
            repo.git(&["show", "maestro/R1-W1:half.txt"]).as_str()
        ),
        ("cancelled: cancelled", "half\n")
    );
    assert_eq!(repo.worker_processes(), "");
}
