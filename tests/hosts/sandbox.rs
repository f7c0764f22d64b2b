//! Agents' commands in the real Claude Code's Bash sandbox.

use serde_json::{Value, json};

use crate::support::hosts::{WORKER, claude, connect};
use crate::support::model::{Step, shell, write};
use crate::support::{TestRepo, assert_contains, assert_lacks, run};

/// Runs a session in the sandbox, and returns what the model has seen.
fn run_sandboxed(repo: &TestRepo, mut sandbox: Value, steps: Vec<Step>) -> String {
    let model = connect(repo);
    model.script("the job", steps);
    sandbox["enabled"] = json!(true);
    sandbox["allowUnsandboxedCommands"] = json!(false);

    let settings = json!({ "sandbox": sandbox }).to_string();
    run(claude(repo, "the job", WORKER).args(["--settings", &settings])).success();
    model.seen("the job")
}

#[test]
#[ignore = "needs bubblewrap and socat: run by `make test-tools`"]
fn commit_with_a_git_hook_try_and_the_rest_work() {
    let repo = TestRepo::new();
    repo.write_script(
        ".git/hooks/pre-commit",
        "test ! -e hers.txt && echo hook-saw-$(cat mine.txt)",
    );
    let ada = repo.agent("ada");
    ada.write("hers.txt", "ada\n").passed();

    let seen = run_sandboxed(
        &repo,
        json!({}),
        vec![
            write(repo.root.join("mine.txt"), "mine\n"),
            shell("touch ~/escaped || echo home-is-$((1 + 1))-closed"),
            shell("maestro try -- sh -c 'test ! -e hers.txt && echo tried-$(cat mine.txt)'"),
            shell("maestro commit -m mine"),
            write(repo.root.join("more.txt"), "more\n"),
            shell(
                "maestro discard && maestro restore --undo && maestro send a1 hello && maestro \
                 status && maestro diff",
            ),
            shell("maestro branch topic && maestro commit -m more"),
        ],
    );

    assert_contains(&seen, &["home-is-2-closed", "tried-mine", "hook-saw-mine"]);
    assert_lacks(&seen, &["error:"]);
    assert_eq!(
        repo.git(&["show", "--name-only", "--format=%s"]),
        "mine\n\nmine.txt\n"
    );
    assert_eq!(
        repo.git(&["show", "--name-only", "--format=%s", "topic"]),
        "more\n\nmore.txt\n"
    );
    ada.poll().notified(&["hello"]);
}

#[test]
#[ignore = "needs bubblewrap and socat: run by `make test-tools`"]
fn its_placeholders_are_nobodys_work() {
    let repo = TestRepo::new();

    // The first command has the second one's sweep meet them.
    let seen = run_sandboxed(
        &repo,
        json!({}),
        vec![
            shell("sh -c 'ls -A'; make --no-such-option"),
            shell("git status --short; maestro history; sleep 1"),
        ],
    );
    repo.wait_for_sweeps();
    repo.maestro(&["restore"]);

    assert_contains(&seen, &["?? .bashrc"]);
    assert_eq!(repo.git_status(), "");
    assert_lacks(&repo.maestro(&["log"]).success(), &[".bashrc"]);
}

#[test]
#[ignore = "needs bubblewrap and socat: run by `make test-tools`"]
fn what_cannot_work_there_names_the_setting_with_which_it_does() {
    let plan = r#"{"tasks": [{"id": "W1", "prompt": "say hello"}]}"#;
    let steps = || {
        vec![
            shell("maestro run start plan.json"),
            shell("maestro workspace create side"),
        ]
    };

    let repo = TestRepo::with_files(&[("plan.json", plan)]);
    let seen = run_sandboxed(&repo, json!({}), steps());
    assert_contains(
        &seen,
        &[
            "no worker was started",
            "excludedCommands",
            "maestro run start *",
            "maestro workspace create *",
        ],
    );
    assert_lacks(&repo.maestro(&["run", "status"]).stdout, &["R1"]);

    let repo = TestRepo::with_files(&[("plan.json", plan)]);
    let granted =
        json!({ "excludedCommands": ["maestro run start *", "maestro workspace create *"] });
    run_sandboxed(&repo, granted, steps());
    assert_contains(&repo.maestro(&["run", "wait", "R1"]).stdout, &["done"]);
    assert_contains(&repo.maestro(&["workspace", "list"]).success(), &["side"]);
}
