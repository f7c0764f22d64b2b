//! `maestro run land`.

use serde_json::json;

use super::repo_with_fake_host;
use crate::support::{TestRepo, assert_contains, row};

/// Runs two writing workers, each with its script, to their end.
fn run_workers(repo: &TestRepo, first: &str, second: &str) {
    let tasks = json!([
        { "id": "W1", "prompt": first, "writes": true },
        { "id": "W2", "prompt": second, "writes": true },
    ]);
    repo.start_run(tasks, &[]);
    repo.maestro(&["run", "wait", "R1"]).success();
}

/// Asserts that landing fails with these parts in its error, and changes nothing.
#[track_caller]
fn assert_landing_fails(repo: &TestRepo, parts: &[&str]) {
    const STATE: &str =
        "git for-each-ref; git ls-files -s; git status --short; git worktree list; cat notes.txt";
    let before = repo.sh(STATE);

    let error = repo.maestro(&["run", "land", "R1"]).failure();

    assert_contains(&error, parts);
    assert_eq!(repo.sh(STATE), before);
}

#[test]
fn landing_keeps_uncommitted_work_and_its_authors_even_in_the_same_file() {
    let repo = repo_with_fake_host();
    repo.configure("runs.check = 'test -e new.txt && grep -q ONE notes.txt'");
    run_workers(
        &repo,
        "perl -pi -e s/one/ONE/ notes.txt",
        "echo new > new.txt",
    );
    let ada = repo.agent("ada");
    ada.edit("notes.txt", "five", "ada").passed();
    repo.sh("echo staged > src/lib.rs; git add -A");

    repo.maestro(&["run", "land", "R1"]).success();

    assert_eq!(repo.read("notes.txt"), "ONE\ntwo\nthree\nfour\nada\n");
    assert_eq!(repo.read("new.txt"), "new\n");
    assert_eq!(repo.git_status(), "M  notes.txt\nM  src/lib.rs\n");
    assert_eq!(repo.blame("notes.txt"), ["a1 ada"]);
    assert_eq!(repo.git(&["branch"]), "* main\n");
    assert_eq!(repo.git(&["worktree", "list"]).lines().count(), 1);
}

#[test]
fn a_run_lands_only_once() {
    let repo = repo_with_fake_host();
    run_workers(&repo, "echo a > a", "echo b > b");

    repo.maestro(&["run", "land", "R1"]).success();

    assert_landing_fails(&repo, &["landed already"]);
}

#[test]
fn a_conflict_between_workers_names_both_and_the_file() {
    let repo = repo_with_fake_host();
    run_workers(&repo, "echo 1 > notes.txt", "echo 2 > notes.txt");

    assert_landing_fails(
        &repo,
        &["W2 conflicts with W1 in notes.txt", "nothing has landed"],
    );
}

#[test]
fn the_command_that_a_conflict_names_leads_on() {
    let repo = repo_with_fake_host();
    run_workers(&repo, "echo 1 > notes.txt", "echo 2 > notes.txt");
    let error = repo.maestro(&["run", "land", "R1"]).failure();
    assert_contains(&error, &["workspace R1-W2", "maestro run land R1"]);

    let merge = error.lines().find(|line| line.contains("git -C")).unwrap();
    let (git, _) = merge.split_once(" merge ").unwrap();
    repo.sh(&format!(
        "{merge} || true; {git} checkout --ours notes.txt; {git} commit -qam both"
    ));
    repo.maestro(&["run", "land", "R1"]).success();

    assert_eq!(repo.read("notes.txt"), "2\n");
}

#[test]
fn a_runs_diff_has_each_workers_own_changes() {
    let repo = repo_with_fake_host();
    let tasks = json!([
        { "id": "W1", "prompt": "echo a > a", "writes": true },
        { "id": "W2", "prompt": "echo $MAESTRO_PORT > b", "writes": true, "needs": ["W1"] },
    ]);
    repo.start_run(tasks, &[]);
    repo.maestro(&["run", "wait", "R1"]).success();

    let counts = |arguments: &str| {
        repo.sh(&format!(
            "maestro run diff {arguments} | git apply --numstat"
        ))
    };
    assert_eq!(counts(""), "1\t0\ta\n1\t0\tb\n");
    assert_eq!(counts("R1 W2"), "1\t0\tb\n");
    assert_contains(
        &repo.maestro(&["run", "diff", "R1", "W3"]).failure(),
        &["no worker `W3`"],
    );

    repo.maestro(&["run", "land", "R1"]).success();
    assert_contains(
        &repo.sh("maestro run diff --stat"),
        &["# W1", "1 file changed"],
    );
    assert!(repo.read("b").trim().parse::<u16>().is_ok());
}

#[test]
fn a_worker_that_changes_a_submodule_is_not_done() {
    let repo = repo_with_fake_host();
    repo.sh("git clone -q . ~/library
         git -c protocol.file.allow=always submodule -q add ~/library sub; git commit -qm sub");

    repo.start_run(
        json!([{ "id": "W1", "prompt": "echo x > sub/new.txt", "writes": true }]),
        &[],
    );

    assert_contains(
        &repo.maestro(&["run", "wait", "R1"]).stdout,
        &["changed the submodule sub"],
    );
    assert_eq!(repo.run_states("R1"), "failed: failed");
}

#[test]
fn a_broken_plan_in_json_gets_an_error_about_json() {
    let repo = repo_with_fake_host();
    for (name, plan) in [
        ("plan", "{\"tasks\": [}"),
        ("plan", "[{\"id\": \"W1\"}]"),
        ("plan", "// mine\n{}"),
        ("plan.json", "tasks: []"),
    ] {
        let _row = row(plan);
        repo.write(name, plan);
        assert_contains(&repo.maestro(&["run", "start", name]).failure(), &["JSON"]);
    }
}

#[test]
fn a_failed_check_names_the_workers_and_their_files() {
    let repo = repo_with_fake_host();
    repo.configure("runs.check = 'echo it broke; false'");
    run_workers(&repo, "echo 1 > notes.txt", "echo 2 > other.txt");

    assert_landing_fails(
        &repo,
        &[
            "work of W1, W2, which changes notes.txt, other.txt",
            "it broke",
        ],
    );
}

#[test]
fn a_conflict_with_uncommitted_work_names_the_file() {
    let repo = repo_with_fake_host();
    run_workers(&repo, "echo 1 > notes.txt", "echo 2 > other.txt");
    repo.write("notes.txt", "mine\n");

    assert_landing_fails(
        &repo,
        &[
            "uncommitted work conflicts",
            "notes.txt, lines 1",
            "nothing has landed",
        ],
    );
}

#[test]
fn a_check_that_is_not_trusted_is_not_skipped() {
    let repo = repo_with_fake_host();
    run_workers(&repo, "echo 1 > notes.txt", "echo 2 > other.txt");
    repo.write(".maestro/hooks.toml", "runs.check = 'x'\n");

    assert_landing_fails(&repo, &["runs.check", "maestro trust"]);
}

#[test]
fn what_the_set_up_wrote_stays_out_and_work_on_another_branch_comes_in() {
    let repo = repo_with_fake_host();
    repo.write(".git/info/exclude", "data/\n");
    repo.write("data/db", "precious\n");
    repo.configure(
        "[[on.workspace_create]]\n\
         command = 'ln -s \"$MAESTRO_PROJECT_ROOT/data\" .; pwd > local.cfg'",
    );
    let on_a_branch =
        "git checkout -qb feature; echo b > b; git add b; git commit -qm b; echo c > c";
    run_workers(&repo, "echo a > a", on_a_branch);

    repo.maestro(&["run", "land", "R1"]).success();

    assert_eq!(repo.git(&["ls-files"]), "a\nb\nc\nnotes.txt\nsrc/lib.rs\n");
    assert_eq!(repo.read("data/db"), "precious\n");
    let list = repo.maestro(&["workspace", "list", "--json"]).success();
    assert_eq!(list, "{\"workspaces\":[]}\n");
}

#[test]
fn nothing_lands_over_ignored_files_on_another_line_of_history_or_without_changes() {
    for (worker_script, local_script, cause) in [
        (
            "echo theirs > kept; git add -f kept",
            "echo mine > kept",
            "would overwrite kept",
        ),
        (
            "echo theirs > kept; git add -f kept",
            "mkdir kept; echo mine > kept/file",
            "nothing has landed",
        ),
        (
            "echo x > x",
            "echo mine > kept; git commit -q --amend -m other",
            "not on this branch",
        ),
        (
            "echo theirs > kept",
            "echo mine > kept",
            "changed nothing that git tracks",
        ),
    ] {
        let _row = row(cause);
        let repo = repo_with_fake_host();
        repo.write(".git/info/exclude", "kept\n");
        run_workers(&repo, worker_script, "true");
        repo.sh(local_script);

        let error = repo.maestro(&["run", "land", "R1"]).failure();

        assert_contains(&error, &[cause]);
        assert_eq!(repo.sh("grep -rh . kept"), "mine\n");
    }
}

#[test]
fn a_run_goes_on_after_a_partial_landing_and_its_prompts_keep_their_meaning() {
    let repo = repo_with_fake_host();
    // The first prompt looks as if it held a secret, and must not be masked.
    let tasks = json!([
        { "id": "W1", "prompt": "echo 'api_key: String' > a", "writes": true },
        { "id": "W2", "prompt": "test -e ~/mended" },
        { "id": "W3", "prompt": "cp a b", "writes": true, "needs": ["W1", "W2"] },
    ]);
    repo.start_run(tasks, &[]);
    repo.maestro(&["run", "wait"]).failure();

    assert_contains(&repo.maestro(&["run", "land"]).failure(), &["--partial"]);
    repo.maestro(&["run", "land", "--partial"]).success();

    repo.write_home("mended", "");
    repo.sh("maestro run resume; maestro run wait; maestro run land");
    assert_eq!(repo.read("b"), "api_key: String\n");
}
