//! Workspaces, and conflicts between checkouts.

use std::path::PathBuf;

use maestro_core::ProcessId;
use maestro_core::process::Signal;
use serde_json::json;

use crate::support::{Session, TestRepo, assert_has, wait_until};

fn create(repo: &TestRepo, name: &str) -> PathBuf {
    repo.maestro(&["workspace", "create", name])
        .ok()
        .strip_suffix('\n')
        .unwrap()
        .into()
}

fn traces(repo: &TestRepo) -> String {
    repo.sh(
        "git branch --list 'maestro/*'; git worktree list | tail -n +2; find ~/.local/state -name notes.txt",
    )
}

#[test]
fn a_workspace_is_set_up_listed_and_removed_only_when_nothing_is_lost() {
    let repo = TestRepo::with(&[("notes.txt", "one\n"), (".gitignore", ".env\n")]);
    repo.set("XDG_STATE_HOME", repo.home.join("my state").display());
    repo.put(".env", "KEY=1\n");
    repo.configure(
        r#"
        [[on.workspace_create]]
        command = 'echo noise; cp "$AMUX_PROJECT_ROOT/.env" .'
        [[on.workspace_remove]]
        command = 'echo "$MAESTRO_WORKSPACE_NAME $AMUX_WORKSPACE_BASE_BRANCH $(cat .env)" > ~/removed'
    "#,
    );
    let path = create(&repo, "parser");
    assert_eq!(repo.get(path.join(".env")), "KEY=1\n");
    let ada = Session::new(&repo, "ada").within(&path);
    ada.write("new.txt", "new\n").silent();
    let listed = &repo.maestro(&["workspace", "list", "--json"]).json()["workspaces"][0];
    assert_eq!(
        json!([
            listed["branch"],
            listed["agents"],
            listed["uncommitted"],
            listed["ahead"]
        ]),
        json!(["maestro/parser", ["a1"], ["new.txt"], 0])
    );
    let remove = |more: &[&str]| repo.maestro(&[&["workspace", "remove", "parser"], more].concat());
    assert_has(&remove(&["--force"]).failure(), &["a1 still works"]);
    ada.sh("maestro commit -m new && echo more > more.txt")
        .silent();
    ada.end("other");
    assert_has(&remove(&[]).failure(), &["uncommitted work in more.txt"]);
    assert_has(
        &remove(&["--force"]).ok(),
        &["saved on the branch maestro/parser"],
    );
    assert_eq!(
        repo.sh("git show maestro/parser:new.txt maestro/parser:more.txt; cat ~/removed"),
        "new\nmore\nparser main KEY=1\n"
    );
    repo.sh(&format!(
        "cd '{}'; git commit -q --allow-empty -m x",
        create(&repo, "parser").display()
    ));
    repo.sh(&format!(
        "cd '{}'; echo x > x; git add x; git commit -qm x",
        path.display()
    ));
    assert_has(&remove(&[]).failure(), &["2 unmerged commits"]);
    repo.git(&["merge", "-q", "maestro/parser-2"]);
    assert_eq!(
        (remove(&[]).ok().as_str(), path.exists()),
        ("Removed parser.\n", false)
    );
}

#[test]
fn a_failed_interrupted_or_killed_create_leaves_nothing() {
    let repo = TestRepo::new();
    for name in ["../up", "a b", ".hidden", "x.lock", ""] {
        assert_has(
            &repo.maestro(&["workspace", "create", name]).failure(),
            &["cannot name a workspace"],
        );
    }
    repo.configure(
        "[[on.workspace_create]]\ncommand = 'echo broken >&2; exit 3'\non_error = 'fail'",
    );
    assert_has(
        &repo.maestro(&["workspace", "create", "w"]).failure(),
        &["exited with 3: broken"],
    );
    assert_eq!(traces(&repo), "");
    repo.configure(
        "[[on.workspace_create]]\ncommand = 'touch ~/busy; while [ -e notes.txt ]; do sleep 0.05; done'",
    );
    for signal in [Signal::TERM, Signal::KILL] {
        let mut child = repo
            .command("maestro")
            .args(["workspace", "create", "w"])
            .stderr(std::process::Stdio::null())
            .spawn()
            .unwrap();
        wait_until("the set-up", || {
            std::fs::remove_file(repo.home.join("busy")).is_ok()
        });
        ProcessId::of(child.id()).signal(signal);
        assert!(!child.wait().unwrap().success());
        if signal == Signal::KILL {
            assert_has(
                &repo.maestro(&["workspace", "list"]).ok(),
                &["no workspace"],
            );
        }
        assert_eq!(traces(&repo), "");
    }
}

#[test]
fn creates_run_at_once_and_one_name_has_one_winner() {
    let repo = &TestRepo::new();
    let made = std::thread::scope(|scope| {
        let all = ["a", "b", "c", "d", "d", "d"].map(|name| {
            scope.spawn(move || repo.maestro(&["workspace", "create", name]).code == Some(0))
        });
        all.map(|one| usize::from(one.join().unwrap()))
            .iter()
            .sum::<usize>()
    });
    assert_eq!(
        (made, repo.git(&["worktree", "list"]).lines().count()),
        (4, 5)
    );
}

#[test]
fn only_an_edit_that_would_conflict_is_told_and_only_once() {
    for commits in [false, true] {
        let repo = TestRepo::new();
        let (ada, bo) = (
            repo.agent("ada"),
            Session::new(&repo, "bo").within(create(&repo, "w")),
        );
        ada.edit("notes.txt", "two", "ada").silent();
        ada.write("new.txt", "ada\n").silent();
        if commits {
            ada.sh("maestro commit -m ada").silent();
        }
        bo.edit("notes.txt", "five", "5").silent();
        assert_eq!(
            repo.maestro(&["status", "--json"]).json()["conflicts"],
            json!([])
        );
        bo.edit("notes.txt", "two", "bo").told(&[
            "notes.txt will conflict",
            "a1 (task: \"the task of ada\") has changed lines 2 too",
        ]);
        bo.edit("notes.txt", "bo", "bo again").silent();
        bo.write("new.txt", "bo\n").told(&["a1", "created it too"]);
        assert_has(
            &repo.maestro(&["status"]).ok(),
            &[
                "conflict new.txt: a1",
                "conflict notes.txt, lines 2: a1",
                "a2 in w",
            ],
        );
    }
}

#[test]
fn a_workspace_follows_a_repository_that_has_moved() {
    let repo = TestRepo::new();
    create(&repo, "w");
    assert_has(
        &repo.sh(
            "cd ..; mv app moved; cd moved; maestro workspace list; maestro workspace remove w",
        ),
        &["0 ahead of main", "Removed w."],
    );
}

#[test]
fn a_submodules_only_commits_keep_a_workspace_from_being_removed() {
    let repo = TestRepo::new();
    repo.sh("git config --global protocol.file.allow always; git clone -q . ../library; git submodule -q add ../library vendor; git commit -qm vendor");
    repo.sh("cd \"$(maestro workspace create w)\"; git submodule -q update --init; git -C vendor commit -q --allow-empty -m only; git commit -qam bump");
    assert_has(
        &repo
            .maestro(&["workspace", "remove", "w", "--force"])
            .failure(),
        &["the submodule vendor", "push them first"],
    );
}
