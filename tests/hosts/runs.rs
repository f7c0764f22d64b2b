//! Runs with the real Claude Code as conductor and as workers.

use maestro_core::process::Signal;
use serde_json::json;

use super::model::{Gate, Step, shell, write};
use super::{Running, claude, connect};
use crate::support::{Ran, Session, TestRepo, assert_has, wait_until};

const ORCHESTRATOR: &[&str] = &["maestro-orchestrator"];
const PROMPT: &str = "Analyze security vulnerabilities in login.py, auth.py, and session.py";

fn project() -> TestRepo {
    TestRepo::with(&[
        ("login.py", "1\n"),
        ("auth.py", "2\n"),
        ("session.py", "3\n"),
    ])
}

#[test]
fn one_prompt_starts_three_workers_whose_results_the_conductor_reads() {
    let repo = project();
    let (model, gate) = (connect(&repo), Gate::default());
    let read = |path: &str| Step::Tool("Read", json!({ "file_path": path }));
    let notes = repo.root.join(".maestro/runs/R1/workers/W1/out/notes.md");
    model.script(
        PROMPT,
        [
            read("{{W3}}"),
            Step::Say("waiting".into()),
            Step::Say("still waiting".into()),
            read("workers/W1/out/notes.md"),
            shell("cat {{W2}} | tr a-z A-Z"),
        ],
    );
    model.script(
        "Task W1",
        [
            shell("maestro progress 50 reading"),
            write(repo.root.join("login.py"), "x"),
            write(notes, "the notes"),
            Step::Say("login is weak".into()),
        ],
    );
    model.script("Task W2", [Step::Say("auth is fine".into())]);
    model.script(
        "Task W3",
        [Step::Wait(gate.clone()), Step::Say("sessions leak".into())],
    );
    // It may run nothing, so `stop` has to do the waiting, and reading must need no permission.
    let mut command = repo.command("claude");
    let conductor = Running::start(
        command
            .args(["-p", PROMPT, "--permission-mode", "default", "--plugin-dir"])
            .arg(crate::support::plugins().join(ORCHESTRATOR[0])),
    );
    wait_until("the first hold", || {
        model.seen(PROMPT).contains("Its workers stop if you do")
    });
    gate.open();
    conductor.finish();
    assert_has(
        &model.seen(PROMPT),
        &[
            "Started the run R1",
            "W3 is not done yet",
            "> sessions leak",
            "the notes",
            "AUTH IS FINE",
        ],
    );
    assert_eq!(
        (
            repo.run_states("R1").as_str(),
            repo.git(&["status", "--short"]).as_str()
        ),
        ("done: done done done", "")
    );
    assert_has(
        &repo.maestro(&["run", "logs", "R1", "W1"]).ok(),
        &["50% reading"],
    );
    assert_eq!(repo.logged("fault"), Vec::<serde_json::Value>::new());
}

#[test]
fn writing_workers_build_on_each_other_and_land() {
    let repo = project();
    let (model, prompt) = (
        connect(&repo),
        "parallel:\n1. add a note\n2. extend it after 1",
    );
    repo.configure("runs.check = 'grep -q second note.txt'");
    model.script(
        "parallel:",
        [shell("maestro run wait R1"), shell("maestro run land R1")],
    );
    model.script("Task W1", [write("note.txt".into(), "first\n")]);
    let edit =
        json!({ "file_path": "note.txt", "old_string": "first", "new_string": "first, second" });
    model.script(
        "Task W2",
        [
            Step::Tool("Read", json!({ "file_path": "note.txt" })),
            Step::Tool("Edit", edit),
        ],
    );
    Ran::of(&mut claude(&repo, prompt, ORCHESTRATOR), b"").ok();
    assert_has(&model.seen("parallel:"), &["Landed the work of W1, W2"]);
    assert_eq!(
        repo.sh("cat note.txt; git log -2 --format=%s; git branch"),
        "first, second\nextend it after 1\nadd a note\n* main\n"
    );
}

#[test]
fn a_worker_that_meets_an_error_or_is_denied_everything_is_not_done() {
    let repo = project();
    let model = connect(&repo);
    model.script("Task W1", [Step::Fail(400)]);
    model.script("Task W3", [shell("python3 -c 'print(1)'")]);
    let task = |id: &str, needs: &[&str]| json!({ "id": id, "prompt": "look", "needs": needs, "writes": true });
    repo.start_run(
        json!([
            task("W1", &[]),
            task("W2", &["W1"]),
            task("W3", &[]),
            task("W4", &[])
        ]),
        &[],
    );
    assert_has(
        &repo.maestro(&["run", "wait", "R1"]).stdout,
        &["400", "all its tool calls were denied"],
    );
    assert_eq!(repo.run_states("R1"), "failed: failed failed failed done");
}

#[test]
fn no_process_is_left_by_a_cancel_a_killed_conductor_or_a_killed_supervisor() {
    for victim in ["nobody", "conductor", "supervisor"] {
        let repo = project();
        let (model, gate) = (connect(&repo), Gate::default());
        repo.configure("runs.allow_tools = ['Bash']");
        model.script("parallel:", [Step::Wait(gate.clone())]);
        model.script("Task W1", [shell("echo x >> ~/first")]);
        model.script(
            "Task W2",
            [shell("echo half > half.txt; [ -e ~/busy ] || { nohup sleep 600 & touch ~/busy; sleep 600; }")],
        );
        let conductor = Running::start(&mut claude(
            &repo,
            "parallel:\n- add one\n- add two after 1",
            ORCHESTRATOR,
        ));
        wait_until("the second worker's command", || {
            repo.home.join("busy").exists()
        });
        let supervisor = repo.supervisor("R1").unwrap();
        match victim {
            "nobody" => drop(repo.maestro(&["run", "cancel", "R1"]).ok()),
            "conductor" => drop(conductor),
            _ => supervisor.signal(Signal::KILL),
        }
        wait_until("the supervisor's end", || !supervisor.is_running());
        if victim == "supervisor" {
            Session::new(&repo, "next")
                .start("startup")
                .told(&["R1 was interrupted", "maestro run resume R1"]);
        } else {
            assert_eq!(repo.git(&["show", "maestro/R1-W2:half.txt"]), "half\n");
        }
        assert_eq!(repo.worker_processes(), "", "{victim}");
        repo.sh("maestro run resume R1; maestro run wait R1; maestro run land R1");
        assert_eq!(
            repo.get(repo.home.join("first")) + &repo.get("half.txt"),
            "x\nhalf\n"
        );
        gate.open();
    }
}
