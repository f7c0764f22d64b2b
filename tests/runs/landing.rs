use serde_json::json;

use super::repo;
use crate::support::{TestRepo, assert_has};

fn finish(repo: &TestRepo, scripts: [&str; 2]) {
    repo.start_run(json!([{ "id": "W1", "prompt": scripts[0], "writes": true }, { "id": "W2", "prompt": scripts[1], "writes": true }]), &[]);
    repo.maestro(&["run", "wait", "R1"]).ok();
}

const STATE: &str =
    "git for-each-ref; git ls-files -s; git status --short; git worktree list; cat notes.txt";

#[test]
fn landing_keeps_uncommitted_work_and_its_authors_even_in_the_same_file() {
    let repo = repo();
    repo.configure("runs.check = 'test -e new.txt && grep -q ONE notes.txt'");
    finish(
        &repo,
        ["perl -pi -e s/one/ONE/ notes.txt", "echo new > new.txt"],
    );
    let ada = repo.agent("ada");
    ada.edit("notes.txt", "five", "ada").passed();
    repo.sh("echo staged > src/lib.rs; git add -A");
    repo.maestro(&["run", "land", "R1"]).ok();
    assert_eq!(
        repo.sh("cat notes.txt new.txt; git status --short; git branch"),
        "ONE\ntwo\nthree\nfour\nada\nnew\nM  notes.txt\nM  src/lib.rs\n* main\n"
    );
    assert_eq!(
        (
            repo.blame("notes.txt"),
            repo.git(&["worktree", "list"]).lines().count()
        ),
        (vec!["a1 ada".to_owned()], 1)
    );
    assert_has(
        &repo.maestro(&["run", "land", "R1"]).failure(),
        &["landed already"],
    );
}

#[test]
fn a_conflict_or_a_failed_check_changes_nothing_and_names_workers_and_files() {
    for (second, config, local, parts) in [
        (
            "echo 2 > notes.txt",
            "",
            "true",
            ["W2 conflicts with W1 in notes.txt", "nothing has landed"],
        ),
        (
            "echo 2 > other.txt",
            "runs.check = 'echo it broke; false'",
            "true",
            [
                "work of W1, W2, which changes notes.txt, other.txt",
                "it broke",
            ],
        ),
        (
            "echo 2 > other.txt",
            "",
            "echo mine > notes.txt",
            [
                "uncommitted work in notes.txt conflicts",
                "nothing has landed",
            ],
        ),
        (
            "echo 2 > other.txt",
            "",
            "mkdir -p .maestro; echo \"runs.check = 'x'\" > .maestro/hooks.toml",
            ["runs.check", "maestro trust"],
        ),
    ] {
        let repo = repo();
        repo.configure(config);
        finish(&repo, ["echo 1 > notes.txt", second]);
        repo.sh(local);
        let before = repo.sh(STATE);
        assert_has(&repo.maestro(&["run", "land", "R1"]).failure(), &parts);
        assert_eq!(repo.sh(STATE), before);
    }
}

#[test]
fn what_the_set_up_wrote_stays_out_and_work_on_another_branch_comes_in() {
    let repo = repo();
    repo.put(".git/info/exclude", "data/\n");
    repo.put("data/db", "precious\n");
    repo.configure(
        "[[on.workspace_create]]\ncommand = 'ln -s \"$MAESTRO_PROJECT_ROOT/data\" .; pwd > local.cfg'",
    );
    finish(
        &repo,
        [
            "echo a > a",
            "git checkout -qb feature; echo b > b; git add b; git commit -qm b; echo c > c",
        ],
    );
    repo.maestro(&["run", "land", "R1"]).ok();
    assert_eq!(
        repo.sh("git ls-files; cat data/db; maestro workspace list --json"),
        "a\nb\nc\nnotes.txt\nsrc/lib.rs\nprecious\n{\"workspaces\":[]}\n"
    );
}

#[test]
fn nothing_lands_over_ignored_files_on_another_line_of_history_or_without_changes() {
    for (script, local, cause) in [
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
        let repo = repo();
        repo.put(".git/info/exclude", "kept\n");
        finish(&repo, [script, "true"]);
        repo.sh(local);
        assert_has(&repo.maestro(&["run", "land", "R1"]).failure(), &[cause]);
        assert_eq!(repo.sh("grep -rh . kept"), "mine\n");
    }
}

#[test]
fn a_run_goes_on_after_a_partial_landing_and_its_prompts_keep_their_meaning() {
    let repo = repo();
    repo.start_run(
        json!([
            { "id": "W1", "prompt": "echo 'api_key: String' > a", "writes": true },
            { "id": "W2", "prompt": "test -e ~/mended" },
            { "id": "W3", "prompt": "cp a b", "writes": true, "needs": ["W1", "W2"] },
        ]),
        &[],
    );
    repo.maestro(&["run", "wait"]).failure();
    assert_has(&repo.maestro(&["run", "land"]).failure(), &["--partial"]);
    repo.sh(
        "maestro run land --partial; touch ~/mended; maestro run resume; maestro run wait; maestro run land",
    );
    assert_eq!(repo.get("b"), "api_key: String\n");
}
