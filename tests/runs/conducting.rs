//! What the agent that started a run sees and may do.

use serde_json::{Value, json};

use super::{open_gate, repo_with_fake_host, wait_until_at_gate};
use crate::support::{Session, TestRepo, row, wait_until};

/// Starts a run for ada, and waits until W1 is done and W2 is at the gate `go`.
fn start_half_done_run(repo: &TestRepo) {
    let second = "maestro progress 80 processing >&2; gate go; echo two";
    let tasks = json!([
        { "id": "W1", "prompt": "echo one" },
        { "id": "W2", "prompt": second, "writes": true },
    ]);
    repo.start_run(tasks, &["--agent", "ada"]);

    wait_until_at_gate(repo, "W2");
    wait_until("the first worker and the second's progress", || {
        let status = repo.maestro(&["run", "status", "R1", "--json"]).json();
        status["workers"][0]["state"] == "done" && status["workers"][1]["percent"] == 80
    });
}

fn finish_run(repo: &TestRepo) {
    open_gate(repo, "go");
    repo.maestro(&["run", "wait"]).success();
}

/// Ada, in a folder whose name needs quoting in every kind of quotes.
fn conductor_in_awkward_folder(repo: &TestRepo) -> Session<'_> {
    repo.write("it's $a \"b\"/.keep", "");
    let ada = Session::new(repo, "ada").within("it's $a \"b\"");
    ada.start("startup");
    ada
}

#[test]
fn the_conductor_gets_a_line_when_it_changes_and_no_more_often_than_set() {
    let repo = repo_with_fake_host();
    repo.configure("coordination.progress_update_interval_ms = 600000");
    let ada = repo.agent("ada");

    start_half_done_run(&repo);
    assert_eq!(
        ada.poll().context,
        "Maestro: R1 — W1 ✓ done; W2 80% processing"
    );

    finish_run(&repo);
    ada.poll().silent();

    repo.configure("coordination.progress_update_interval_ms = 0");
    ada.poll().notified(&["R1 — W1 ✓ done; W2 ✓ done"]);
    ada.poll().silent();
}

#[test]
fn the_output_of_an_unfinished_worker_is_denied() {
    let repo = repo_with_fake_host();
    let ada = conductor_in_awkward_folder(&repo);
    start_half_done_run(&repo);

    for command in [
        "cat {{W2}}",
        "cat ./workers/W2/out/x",
        "cat workers/*/out/result.md",
        "ls -R .maestro/runs/R1/workers",
        "git merge maestro/R1-W2",
    ] {
        let _row = row(command);
        ada.propose(command)
            .denied(&["done yet", "W2 80% processing", "maestro run wait R1"]);
    }
    ada.read("workers/W2/out/result.md")
        .denied(&["W2 is not done"]);
}

#[test]
fn text_that_only_mentions_an_output_is_left_alone() {
    let repo = repo_with_fake_host();
    let ada = conductor_in_awkward_folder(&repo);
    start_half_done_run(&repo);

    for command in [
        "echo workers",
        "echo 'see workers/W2/out' > ../x.md",
        "cat src/workers/W2/out",
        "cat <<EOF\n{{W2}}\nEOF",
        "echo {{name}} # {{W2}}",
    ] {
        let _row = row(command);
        assert_eq!(ada.propose(command).passed().input, Value::Null);
    }
    assert_eq!(
        ada.write("notes.md", "see {{W2}}").passed().input,
        Value::Null
    );
}

#[test]
fn a_finished_workers_output_can_be_read_while_others_run() {
    let repo = repo_with_fake_host();
    let ada = conductor_in_awkward_folder(&repo);
    start_half_done_run(&repo);

    let rewritten = ada.read("{{W1}}").passed().input;

    let result = ada.cwd.join(".maestro/runs/R1/workers/W1/out/result.md");
    assert_eq!(rewritten["file_path"], json!(result));
}

#[test]
fn outputs_in_a_command_are_rewritten_with_the_right_quotes() {
    let repo = repo_with_fake_host();
    let ada = conductor_in_awkward_folder(&repo);
    start_half_done_run(&repo);
    finish_run(&repo);
    let command = r#"cat {{W1}} '{{W2}}' "workers/W1/out/result.md" workers/*/out/result.md
                     echo "$(cat {{W2}})""#;

    let rewritten = ada.propose(command).passed().input;

    let output = repo.sh(rewritten["command"].as_str().unwrap());
    assert_eq!(output, "one\ntwo\none\none\ntwo\ntwo\n");
}

#[test]
fn results_count_as_seen_only_once_a_call_that_reads_them_has_passed() {
    for (command, is_held) in [("cat {{W2}}", false), ("cat {{W2}}; rm -rf /", true)] {
        let _row = row(command);
        let repo = repo_with_fake_host();
        let ada = repo.agent("ada");
        start_half_done_run(&repo);
        open_gate(&repo, "go");
        wait_until("the run", || repo.run_states("R1") == "done: done done");

        ada.propose(command);

        assert_eq!(ada.stop().reason.contains("R1 is done"), is_held);
    }
}

#[test]
fn stop_is_held_then_does_the_waiting_and_then_lets_go() {
    let repo = repo_with_fake_host();
    let ada = repo.agent("ada");
    start_half_done_run(&repo);

    ada.stop().blocked(&["maestro run wait R1"]);

    std::thread::scope(|scope| {
        scope.spawn(|| {
            ada.stop()
                .blocked(&["R1 is done", "> two", "maestro run land R1"])
        });
        open_gate(&repo, "go");
    });

    ada.stop().silent();
}

/// An agent with the environment that a run gives to its reading worker W1.
fn reading_worker(repo: &TestRepo) -> Session<'_> {
    let out = repo.root.join(".maestro/runs/R1/workers/W1/out");
    repo.set_env("MAESTRO_READ_ONLY", 1);
    repo.set_env("MAESTRO_WORKER", "W1");
    repo.set_env("MAESTRO_OUT", out.display());
    repo.agent("w")
}

#[test]
fn a_worker_is_named_after_its_task() {
    let repo = TestRepo::new();

    let _worker = reading_worker(&repo);

    assert_eq!(repo.agent_status("w")["name"], "W1");
}

#[test]
fn a_reading_worker_without_an_output_folder_may_write_nothing() {
    let repo = TestRepo::new();
    repo.set_env("MAESTRO_READ_ONLY", 1);

    repo.agent("w")
        .write("notes.txt", "x")
        .denied(&["only reads"]);
}

#[test]
fn a_reading_worker_may_write_only_its_outputs() {
    let repo = TestRepo::new();
    let worker = reading_worker(&repo);

    worker
        .write(".maestro/runs/R1/workers/W1/out/notes.md", "x")
        .silent();
    worker
        .propose("git log | head; grep -r x . > /tmp/found; maestro progress 5")
        .silent();

    worker.write("notes.txt", "x").denied(&["only reads"]);
    for command in [
        "python fix.py",
        "rm notes.txt",
        "git commit -am x",
        "git add notes.txt",
        "maestro restore",
    ] {
        let _row = row(command);
        worker.propose(command).denied(&["only reads"]);
    }
}
