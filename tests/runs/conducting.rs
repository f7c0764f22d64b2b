use serde_json::json;

use super::{reach, repo};
use crate::support::{Session, TestRepo, assert_has, wait_until};

fn start(repo: &TestRepo) {
    let tasks = json!([{ "id": "W1", "prompt": "echo one" }, { "id": "W2", "prompt": "maestro progress 80 processing >&2; gate go; echo two", "writes": true }]);
    repo.start_run(tasks, &["--agent", "ada"]);
    reach(repo, "W2");
    wait_until("the first worker", || {
        repo.run_states("R1") == "running: done running"
    });
}

#[test]
fn the_conductor_gets_a_line_when_it_changes_and_no_more_often_than_set() {
    let repo = repo();
    repo.configure("coordination.progress_update_interval_ms = 600000");
    let ada = repo.agent("ada");
    start(&repo);
    assert_eq!(
        ada.look().context,
        "Maestro: R1 — W1 ✓ done; W2 80% processing"
    );
    repo.put(repo.home.join("go"), "");
    repo.maestro(&["run", "wait"]).ok();
    ada.look().silent();
    repo.configure("coordination.progress_update_interval_ms = 0");
    ada.look().told(&["R1 — W1 ✓ done; W2 ✓ done"]);
    ada.look().silent();
}

#[test]
fn outputs_are_gated_and_then_rewritten_with_the_right_quotes() {
    let repo = repo();
    repo.put("it's $a \"b\"/.keep", "");
    let ada = Session::new(&repo, "ada").within("it's $a \"b\"");
    ada.start("startup");
    start(&repo);
    for command in [
        "cat {{W2}}",
        "cat ./workers/W2/out/x",
        "cat workers/*/out/result.md",
        "ls -R .maestro/runs/R1/workers",
        "git merge maestro/R1-W2",
    ] {
        ada.propose(command)
            .denied(&["done yet", "W2 80% processing", "maestro run wait R1"]);
    }
    ada.read("workers/W2/out/result.md")
        .denied(&["W2 is not done"]);
    for command in [
        "echo workers",
        "echo 'see workers/W2/out' > ../x.md",
        "cat src/workers/W2/out",
        "cat <<EOF\n{{W2}}\nEOF",
        "echo {{name}} # {{W2}}",
    ] {
        assert_eq!(ada.propose(command).passed().input, json!(null));
    }
    assert_eq!(
        ada.write("notes.md", "see {{W2}}").passed().input,
        json!(null)
    );
    assert_eq!(
        ada.read("{{W1}}").passed().input["file_path"],
        json!(ada.cwd.join(".maestro/runs/R1/workers/W1/out/result.md"))
    );
    repo.put(repo.home.join("go"), "");
    repo.maestro(&["run", "wait"]).ok();
    let input = ada
        .propose(
            r#"cat {{W1}} '{{W2}}' "workers/W1/out/result.md" workers/*/out/result.md; echo "$(cat {{W2}})""#,
        )
        .passed()
        .input;
    assert_eq!(
        repo.sh(input["command"].as_str().unwrap()),
        "one\ntwo\none\none\ntwo\ntwo\n"
    );
}

#[test]
fn stop_is_held_then_does_the_waiting_and_then_lets_go() {
    let repo = repo();
    let ada = repo.agent("ada");
    start(&repo);
    ada.stop().refused("block", &["maestro run wait R1"]);
    std::thread::scope(|scope| {
        scope.spawn(|| {
            assert_has(
                &ada.stop().reason,
                &["R1 is done", "> two", "maestro run land R1"],
            )
        });
        repo.put(repo.home.join("go"), "");
    });
    ada.stop().silent();
}

#[test]
fn a_reading_worker_may_write_only_its_outputs() {
    let repo = TestRepo::new();
    let out = repo.root.join(".maestro/runs/R1/workers/W1/out");
    [
        ("READ_ONLY", "1"),
        ("WORKER", "W1"),
        ("OUT", out.to_str().unwrap()),
    ]
    .iter()
    .for_each(|(name, value)| repo.set(&format!("MAESTRO_{name}"), value));
    let worker = repo.agent("w");
    worker
        .write(".maestro/runs/R1/workers/W1/out/notes.md", "x")
        .silent();
    worker
        .propose("git log | head; grep -r x . > /tmp/found; maestro progress 5")
        .silent();
    worker.write("notes.txt", "x").denied(&["only reads"]);
    [
        "python fix.py",
        "rm notes.txt",
        "git commit -am x",
        "git add notes.txt",
        "maestro restore",
    ]
    .iter()
    .for_each(|command| drop(worker.propose(command).denied(&["only reads"])));
    assert_eq!(repo.status("w")["name"], "W1");
}
