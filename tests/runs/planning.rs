use serde_json::{Value, json};

use crate::support::{Session, TestRepo, assert_has, project_root};

const FILES: &str = "login.py auth.py session.py README.md src/api.rs src/db.rs src/cli.rs web/app.js docs/guide.md docs/api.md";

fn project() -> TestRepo {
    TestRepo::with(
        &FILES
            .split(' ')
            .map(|name| (name, "x\n"))
            .collect::<Vec<_>>(),
    )
}

fn tasks(repo: &TestRepo, prompt: &str) -> Vec<Value> {
    serde_json::from_str::<Value>(&repo.maestro(&["run", "plan", prompt, "--json"]).stdout).unwrap()
        ["tasks"]
        .as_array()
        .unwrap()
        .clone()
}

#[test]
fn every_labelled_prompt_starts_as_many_workers_as_it_should() {
    let repo = project();
    let cases = ["samples", "fresh"]
        .map(|name| {
            std::fs::read_to_string(project_root().join(format!("tests/prompts/{name}.jsonl")))
                .unwrap()
        })
        .concat();
    let cases = cases
        .lines()
        .map(|line| serde_json::from_str::<Value>(line).unwrap());
    let wrong: Vec<String> = cases
        .filter(|case| case["workers"] != tasks(&repo, case["prompt"].as_str().unwrap()).len())
        .map(|case| case.to_string())
        .collect();
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

#[test]
fn each_task_has_its_own_part_of_the_prompt() {
    let repo = project();
    assert_eq!(
        tasks(
            &repo,
            "Audit `login.py`, auth.py, and session.py for secrets."
        )[1],
        json!({ "id": "W2", "prompt": "Audit auth.py for secrets.", "needs": [], "writes": false })
    );
    let listed = tasks(
        &repo,
        "parallel:\n- review docs\n- retry after 3 failures\n- update README.md after 1 and 2",
    );
    assert_eq!(
        json!(
            listed
                .iter()
                .map(|task| [&task["writes"], &task["needs"]])
                .collect::<Vec<_>>()
        ),
        json!([[false, []], [true, []], [true, ["W1", "W2"]]])
    );
}

#[test]
fn only_an_orchestrators_prompt_that_passes_starts_a_run() {
    let (repo, prompt) = (project(), "Review login.py, auth.py and session.py");
    repo.fake_host("claude", "true");
    repo.agent("worker").prompt(prompt).silent();
    let mut conductor = Session::new(&repo, "conductor");
    conductor.plugin = "maestro-orchestrator";
    repo.configure("security.blocked_prompts = ['login']");
    conductor.prompt(prompt).refused("block", &[]);
    repo.configure("runs.start = 'explicit'");
    conductor.prompt(prompt).silent();
    assert_has(
        &conductor
            .prompt("parallel:\n- a after 2\n- b after 1")
            .for_user,
        &["no run was started", "cycle"],
    );
    repo.configure("");
    let answer = conductor.prompt(prompt);
    assert_has(
        &answer.for_user,
        &[
            "Started the run R1",
            "maestro run cancel R1",
            "W3 (reads): Review session.py",
        ],
    );
    answer.told(&["R1", "{{W1}}", "workers/W1/out/"]);
    repo.maestro(&["run", "wait"]).ok();
    repo.set("MAESTRO_WORKER", "W1");
    conductor.prompt(prompt).silent();
}

#[test]
fn a_bad_plan_is_refused_with_the_cause() {
    let repo = TestRepo::new();
    let task = |id: &str, needs: &[&str]| json!({ "id": id, "prompt": "x", "needs": needs });
    for (tasks, cause) in [
        (vec![task("A", &["B"]), task("B", &["A"])], "cycle"),
        (vec![task("A", &["C"])], "C, which is an unknown task"),
        (vec![task("A", &[]), task("A", &[])], "repeated"),
        (vec![task("../A", &[])], "the id"),
        (
            vec![json!({ "id": "A", "prompt": "x", "need": ["B"] })],
            "unknown field `need`",
        ),
        (
            (0..101)
                .map(|number| task(&format!("W{number}"), &[]))
                .collect(),
            "100 is the most",
        ),
    ] {
        repo.put("plan.json", json!({ "tasks": tasks }).to_string());
        assert_has(
            &repo.maestro(&["run", "start", "plan.json"]).failure(),
            &["plan.json", cause],
        );
    }
    repo.put(
        "plan.toml",
        "\u{feff}[[tasks]]\r\nid = 'A'\r\nprompt = \r\n",
    );
    assert_has(
        &repo.maestro(&["run", "start", "plan.toml"]).failure(),
        &["plan.toml", "line 3"],
    );
}
