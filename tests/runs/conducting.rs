use serde_json::json;

use super::{lab, reach};
use crate::support::{Lab, Session, assert_has, wait_until};

fn start(lab: &Lab) {
    let tasks = json!([{ "id": "W1", "prompt": "echo one" }, { "id": "W2", "prompt": "maestro progress 80 processing >&2; gate go; echo two", "writes": true }]);
    lab.start_run(tasks, &["--agent", "ada"]);
    reach(lab, "W2");
    wait_until("the first worker", || {
        lab.run_states("R1") == "running: done running"
    });
}

#[test]
fn the_conductor_gets_a_line_when_it_changes_and_no_more_often_than_set() {
    let lab = lab();
    lab.configure("coordination.progress_update_interval_ms = 600000");
    let ada = lab.agent("ada");
    start(&lab);
    assert_eq!(
        ada.look().context,
        "Maestro: R1 — W1 ✓ done; W2 80% processing"
    );
    lab.put(lab.home.join("go"), "");
    lab.maestro(&["run", "wait"]).ok();
    ada.look().silent();
    lab.configure("coordination.progress_update_interval_ms = 0");
    ada.look().told(&["R1 — W1 ✓ done; W2 ✓ done"]);
    ada.look().silent();
}

#[test]
fn outputs_are_gated_and_then_rewritten_with_the_right_quotes() {
    let lab = lab();
    lab.put("it's $a \"b\"/.keep", "");
    let ada = Session::new(&lab, "ada").within("it's $a \"b\"");
    ada.start("startup");
    start(&lab);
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
    lab.put(lab.home.join("go"), "");
    lab.maestro(&["run", "wait"]).ok();
    let input = ada
        .propose(
            r#"cat {{W1}} '{{W2}}' "workers/W1/out/result.md" workers/*/out/result.md; echo "$(cat {{W2}})""#,
        )
        .passed()
        .input;
    assert_eq!(
        lab.sh(input["command"].as_str().unwrap()),
        "one\ntwo\none\none\ntwo\ntwo\n"
    );
}

#[test]
fn stop_is_held_then_does_the_waiting_and_then_lets_go() {
    let lab = lab();
    let ada = lab.agent("ada");
    start(&lab);
    ada.stop().refused("block", &["maestro run wait R1"]);
    std::thread::scope(|scope| {
        scope.spawn(|| {
            assert_has(
                &ada.stop().reason,
                &["R1 is done", "> two", "maestro run land R1"],
            )
        });
        lab.put(lab.home.join("go"), "");
    });
    ada.stop().silent();
}

#[test]
fn a_reading_worker_may_write_only_its_outputs() {
    let lab = Lab::new();
    let out = lab.repo.join(".maestro/runs/R1/workers/W1/out");
    [
        ("READ_ONLY", "1"),
        ("WORKER", "W1"),
        ("OUT", out.to_str().unwrap()),
    ]
    .iter()
    .for_each(|(name, value)| lab.set(&format!("MAESTRO_{name}"), value));
    let worker = lab.agent("w");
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
    assert_eq!(lab.status("w")["name"], "W1");
}
