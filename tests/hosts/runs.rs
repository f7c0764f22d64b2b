//! Runs with the real Claude Code as conductor and as workers.

use maestro_core::ProcessId;
use maestro_core::process::Signal;
use serde_json::json;

use super::Running;
use crate::support::hosts::{claude, connect};
use crate::support::model::{Gate, Step, edit, read, say, shell, write};
use crate::support::{Session, TestRepo, assert_contains, plugins, run, wait_until};

const ORCHESTRATOR: &str = "maestro-orchestrator";

fn project() -> TestRepo {
    TestRepo::with_files(&[
        ("login.py", "1\n"),
        ("auth.py", "2\n"),
        ("session.py", "3\n"),
    ])
}

#[test]
fn one_prompt_starts_three_workers_whose_results_the_conductor_reads() {
    const PROMPT: &str = "Analyze security vulnerabilities in login.py, auth.py, and session.py";
    let repo = project();
    let model = connect(&repo);
    let gate = Gate::default();
    model.script(
        PROMPT,
        [
            read("{{W3}}"),
            say("waiting"),
            say("still waiting"),
            read("workers/W1/out/notes.md"),
            shell("cat {{W2}} | tr a-z A-Z"),
        ],
    );
    let notes = repo.root.join(".maestro/runs/R1/workers/W1/out/notes.md");
    model.script(
        "Task W1",
        [
            shell("maestro progress 50 reading"),
            write(repo.root.join("login.py"), "x"),
            write(notes, "the notes"),
            say("login is weak"),
        ],
    );
    model.script("Task W2", [say("auth is fine")]);
    model.script("Task W3", [gate.step(), say("sessions leak")]);

    // It may run nothing, so `stop` has to do the waiting, and reading must need no permission.
    let mut command = repo.command("claude");
    command.args(["-p", PROMPT, "--permission-mode", "default"]);
    command
        .arg("--plugin-dir")
        .arg(plugins().join(ORCHESTRATOR));
    let conductor = Running::start(&mut command);
    wait_until("the first hold", || {
        model.seen(PROMPT).contains("Its workers stop if you do")
    });
    gate.open();
    conductor.finish();

    assert_contains(
        &model.seen(PROMPT),
        &[
            "Started the run R1",
            "W3 is not done yet",
            "> sessions leak",
            "the notes",
            "AUTH IS FINE",
        ],
    );
    assert_eq!(repo.run_states("R1"), "done: done done done");
    assert_eq!(repo.git_status(), "");
    assert_contains(&repo.sh("maestro run logs R1 W1"), &["50% reading"]);
    repo.assert_no_faults();
}

#[test]
fn writing_workers_build_on_each_other_and_land() {
    let repo = project();
    let model = connect(&repo);
    repo.configure("runs.check = 'grep -q second note.txt'");
    model.script(
        "parallel:",
        [shell("maestro run wait R1"), shell("maestro run land R1")],
    );
    model.script("Task W1", [write("note.txt", "first\n")]);
    model.script(
        "Task W2",
        [read("note.txt"), edit("note.txt", "first", "first, second")],
    );

    let prompt = "parallel:\n1. add a note\n2. extend it after 1";
    run(&mut claude(&repo, prompt, &[ORCHESTRATOR])).success();

    assert_contains(&model.seen("parallel:"), &["Landed the work of W1, W2"]);
    assert_eq!(repo.read("note.txt"), "first, second\n");
    assert_eq!(
        repo.sh("git log -2 --format=%s"),
        "extend it after 1\nadd a note\n"
    );
    assert_eq!(repo.git(&["branch"]), "* main\n");
}

#[test]
fn a_worker_that_meets_an_error_or_is_denied_everything_is_not_done() {
    let repo = project();
    let model = connect(&repo);
    model.script("Task W1", [Step::Fail(400)]);
    model.script("Task W3", [shell("python3 -c 'print(1)'")]);
    let tasks = json!([
        { "id": "W1", "prompt": "look", "writes": true },
        { "id": "W2", "prompt": "look", "writes": true, "needs": ["W1"] },
        { "id": "W3", "prompt": "look", "writes": true },
        { "id": "W4", "prompt": "look", "writes": true },
    ]);

    repo.start_run(tasks, &[]);
    let results = repo.maestro(&["run", "wait", "R1"]).stdout;

    assert_contains(&results, &["400", "all its tool calls were denied"]);
    assert_eq!(repo.run_states("R1"), "failed: failed failed failed done");
}

#[test]
fn a_worker_that_is_done_shows_what_it_was_denied_and_names_its_commit() {
    let repo = project();
    let model = connect(&repo);
    model.script(
        "Task W1",
        [
            shell("touch made"),
            shell("python3 -c 'print(1)'"),
            say("Made it.\nCommit subject: Add a marker file"),
        ],
    );

    repo.start_run(
        json!([{ "id": "W1", "prompt": "do it", "writes": true }]),
        &[],
    );
    let results = repo.maestro(&["run", "wait", "R1"]).success();

    assert_contains(
        &results,
        &["done, 1 call denied", "was denied: Bash python3 -c"],
    );
    let status = repo.maestro(&["run", "status", "R1", "--json"]).json();
    assert_eq!(
        status["workers"][0]["denied"],
        json!(["Bash python3 -c 'print(1)'"])
    );
    assert_eq!(
        repo.sh("git log -1 --format=%s maestro/R1-W1"),
        "Add a marker file\n"
    );
}

/// A run whose first worker is done, and whose second has started processes that never end.
struct BusyRun {
    conductor: Running,
    supervisor: ProcessId,
    gate: Gate,
}

impl BusyRun {
    fn start(repo: &TestRepo) -> Self {
        let model = connect(repo);
        let gate = Gate::default();
        repo.configure("runs.allow_tools = ['Bash']");
        let busy_once = "echo half > half.txt; \
                         [ -e ~/busy ] || { nohup sleep 600 & touch ~/busy; sleep 600; }";
        model.script("parallel:", [gate.step()]);
        model.script("Task W1", [shell("echo x >> ~/first")]);
        model.script("Task W2", [shell(busy_once)]);

        let prompt = "parallel:\n- add one\n- add two after 1";
        let conductor = Running::start(&mut claude(repo, prompt, &[ORCHESTRATOR]));
        wait_until("the second worker", || repo.home.join("busy").exists());

        Self {
            conductor,
            supervisor: repo.supervisor("R1").unwrap(),
            gate,
        }
    }

    fn wait_for_the_supervisors_end(&self) {
        wait_until("the supervisor's end", || !self.supervisor.is_running());
    }

    /// Asserts that no process is left, and that the run lands without repeating its first worker.
    #[track_caller]
    fn assert_clean_and_resumable(self, repo: &TestRepo) {
        assert_eq!(repo.worker_processes(), "");

        repo.sh("maestro run resume R1; maestro run wait R1; maestro run land R1");
        assert_eq!(repo.read_home("first"), "x\n");
        assert_eq!(repo.read("half.txt"), "half\n");
        self.gate.open();
    }
}

#[test]
fn a_cancel_saves_the_work_and_leaves_no_process() {
    let repo = project();
    let run = BusyRun::start(&repo);

    repo.maestro(&["run", "cancel", "R1"]).success();
    run.wait_for_the_supervisors_end();

    assert_eq!(repo.git(&["show", "maestro/R1-W2:half.txt"]), "half\n");
    run.assert_clean_and_resumable(&repo);
}

#[test]
fn a_killed_conductors_run_saves_the_work_and_leaves_no_process() {
    let repo = project();
    let mut run = BusyRun::start(&repo);

    run.conductor.kill();
    run.wait_for_the_supervisors_end();

    assert_eq!(repo.git(&["show", "maestro/R1-W2:half.txt"]), "half\n");
    run.assert_clean_and_resumable(&repo);
}

#[test]
fn the_next_session_cleans_up_after_a_killed_supervisor() {
    let repo = project();
    let run = BusyRun::start(&repo);

    run.supervisor.signal(Signal::KILL);
    run.wait_for_the_supervisors_end();

    let briefing = Session::new(&repo, "next").start("startup");
    briefing.notified(&["R1 was interrupted", "maestro run resume R1"]);
    run.assert_clean_and_resumable(&repo);
}
