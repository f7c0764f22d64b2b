//! From a prompt or a plan file to tasks.

use serde_json::{Value, json};

use crate::support::{Session, TestRepo, assert_contains, json_lines, read_project_file, row};

const FILES: [&str; 10] = [
    "login.py",
    "auth.py",
    "session.py",
    "README.md",
    "src/api.rs",
    "src/db.rs",
    "src/cli.rs",
    "web/app.js",
    "docs/guide.md",
    "docs/api.md",
];
const PARALLEL_PROMPT: &str = "Review login.py, auth.py and session.py";

/// A repository with the files that the labelled prompts name, and a host that does nothing.
fn project() -> TestRepo {
    let repo = TestRepo::with_files(&FILES.map(|name| (name, "x\n")));
    repo.fake_program("claude", "true");
    repo
}

fn orchestrator(repo: &TestRepo) -> Session<'_> {
    let mut session = Session::new(repo, "conductor");
    session.plugin = "maestro-orchestrator";
    session
}

fn planned_tasks(repo: &TestRepo, prompt: &str) -> Vec<Value> {
    let output = repo.maestro(&["run", "plan", prompt, "--json"]);
    let plan: Value = serde_json::from_str(&output.stdout).unwrap();
    plan["tasks"].as_array().unwrap().clone()
}

#[test]
fn every_labelled_prompt_starts_as_many_workers_as_it_should() {
    let repo = project();
    let mut cases = json_lines(&read_project_file("tests/prompts/samples.jsonl"));
    cases.extend(json_lines(&read_project_file("tests/prompts/fresh.jsonl")));

    let mut wrong = Vec::new();
    for case in cases {
        let workers = planned_tasks(&repo, case["prompt"].as_str().unwrap()).len();
        if case["workers"] != workers {
            wrong.push(format!("{case} got {workers}"));
        }
    }

    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

#[test]
fn each_task_has_its_own_part_of_the_prompt() {
    let prompt = "Audit `login.py`, auth.py, and session.py for secrets.";

    let tasks = planned_tasks(&project(), prompt);

    let expected = json!({
        "id": "W2",
        "prompt": "Audit auth.py for secrets.",
        "needs": [],
        "writes": false,
    });
    assert_eq!(tasks[1], expected);
}

#[test]
fn a_listed_task_says_whether_it_writes_and_what_it_waits_for() {
    let prompt = "parallel:\n\
                  - review docs\n\
                  - retry after 3 failures\n\
                  - update README.md after 1 and 2";

    let mut found = Vec::new();
    for task in planned_tasks(&project(), prompt) {
        found.push(json!([task["writes"], task["needs"]]));
    }

    assert_eq!(
        json!(found),
        json!([[false, []], [true, []], [true, ["W1", "W2"]]])
    );
}

#[test]
fn an_orchestrators_prompt_starts_a_run() {
    let repo = project();

    let conductor = orchestrator(&repo);

    let answer = conductor.prompt(PARALLEL_PROMPT);

    assert_contains(
        &answer.for_user,
        &[
            "Started the run R1",
            "maestro run cancel R1",
            "W3 (reads): Review session.py",
        ],
    );
    answer.notified(&["R1", "{{W1}}", "workers/W1/out/"]);
    repo.maestro(&["run", "wait"]).success();
}

#[test]
fn the_worker_plugin_starts_no_run() {
    project().agent("worker").prompt(PARALLEL_PROMPT).silent();
}

#[test]
fn a_runs_own_worker_starts_no_run() {
    let repo = project();
    repo.set_env("MAESTRO_WORKER", "W1");

    orchestrator(&repo).prompt(PARALLEL_PROMPT).silent();
}

#[test]
fn a_prompt_that_is_held_back_starts_no_run() {
    let repo = project();
    repo.configure("security.blocked_prompts = ['login']");

    orchestrator(&repo).prompt(PARALLEL_PROMPT).blocked(&[]);

    assert_eq!(
        repo.maestro(&["status", "--json"]).json()["runs"],
        json!([])
    );
}

#[test]
fn with_explicit_starts_a_plain_prompt_starts_no_run() {
    let repo = project();
    repo.configure("runs.start = 'explicit'");

    orchestrator(&repo).prompt(PARALLEL_PROMPT).silent();
}

#[test]
fn a_list_with_a_cycle_starts_no_run_and_the_user_is_told() {
    let repo = project();
    repo.configure("runs.start = 'explicit'");

    let answer = orchestrator(&repo).prompt("parallel:\n- a after 2\n- b after 1");

    answer.warned_user(&["no run was started", "cycle"]);
}

#[test]
fn a_bad_plan_is_refused_with_the_cause() {
    let repo = TestRepo::new();
    let task = |id: &str, needs: &[&str]| json!({ "id": id, "prompt": "x", "needs": needs });
    let misspelt = json!({ "id": "A", "prompt": "x", "need": ["B"] });
    let mut too_many = Vec::new();
    for number in 0..101 {
        too_many.push(task(&format!("W{number}"), &[]));
    }

    for (tasks, cause) in [
        (vec![task("A", &["B"]), task("B", &["A"])], "cycle"),
        (vec![task("A", &["C"])], "C, which is an unknown task"),
        (vec![task("A", &[]), task("A", &[])], "repeated"),
        (vec![task("../A", &[])], "the id"),
        (vec![misspelt], "unknown field `need`"),
        (too_many, "100 is the most"),
    ] {
        let _row = row(cause);
        repo.write("plan.json", json!({ "tasks": tasks }).to_string());

        let error = repo.maestro(&["run", "start", "plan.json"]).failure();

        assert_contains(&error, &["plan.json", cause]);
    }
}

#[test]
fn a_syntax_error_in_a_plan_saved_on_windows_has_its_line() {
    let repo = TestRepo::new();
    repo.write(
        "plan.toml",
        "\u{feff}[[tasks]]\r\nid = 'A'\r\nprompt = \r\n",
    );

    let error = repo.maestro(&["run", "start", "plan.toml"]).failure();

    assert_contains(&error, &["plan.toml", "line 3"]);
}

#[test]
fn a_review_against_a_branch_is_one_job() {
    let repo = crate::support::TestRepo::with_files(&[("a.py", ""), ("b.py", ""), ("c.py", "")]);
    repo.git(&["branch", "login-form"]);

    for (ending, starts) in [
        ("against main", false),
        ("on the login-form branch", false),
        ("against OWASP", true),
    ] {
        let prompt = format!("Review a.py, b.py and c.py {ending}");
        let plan = repo.maestro(&["run", "plan", "--json", &prompt]).json();
        assert_eq!(plan["starts"], starts, "{prompt}");
    }
}
