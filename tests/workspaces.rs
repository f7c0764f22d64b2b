//! Workspaces, and conflicts between checkouts.

use std::path::PathBuf;

use maestro_core::ProcessId;
use maestro_core::process::Signal;
use serde_json::json;

use crate::support::{Lab, Session, assert_has, wait_until};

fn create(lab: &Lab, name: &str) -> PathBuf {
    lab.maestro(&["workspace", "create", name])
        .ok()
        .strip_suffix('\n')
        .unwrap()
        .into()
}

fn traces(lab: &Lab) -> String {
    lab.sh(
        "git branch --list 'maestro/*'; git worktree list | tail -n +2; find ~/.local/state -name notes.txt",
    )
}

#[test]
fn a_workspace_is_set_up_listed_and_removed_only_when_nothing_is_lost() {
    let lab = Lab::with(&[("notes.txt", "one\n"), (".gitignore", ".env\n")]);
    lab.set("XDG_STATE_HOME", lab.home.join("my state").display());
    lab.put(".env", "KEY=1\n");
    lab.configure(
        r#"
        [[on.workspace_create]]
        command = 'echo noise; cp "$AMUX_PROJECT_ROOT/.env" .'
        [[on.workspace_remove]]
        command = 'echo "$MAESTRO_WORKSPACE_NAME $AMUX_WORKSPACE_BASE_BRANCH $(cat .env)" > ~/removed'
    "#,
    );
    let path = create(&lab, "parser");
    assert_eq!(lab.get(path.join(".env")), "KEY=1\n");
    let ada = Session::new(&lab, "ada").within(&path);
    ada.write("new.txt", "new\n").silent();
    let listed = &lab.maestro(&["workspace", "list", "--json"]).json()["workspaces"][0];
    assert_eq!(
        json!([
            listed["branch"],
            listed["agents"],
            listed["uncommitted"],
            listed["ahead"]
        ]),
        json!(["maestro/parser", ["a1"], ["new.txt"], 0])
    );
    let remove = |more: &[&str]| lab.maestro(&[&["workspace", "remove", "parser"], more].concat());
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
        lab.sh("git show maestro/parser:new.txt maestro/parser:more.txt; cat ~/removed"),
        "new\nmore\nparser main KEY=1\n"
    );
    lab.sh(&format!(
        "cd '{}'; git commit -q --allow-empty -m x",
        create(&lab, "parser").display()
    ));
    lab.sh(&format!(
        "cd '{}'; echo x > x; git add x; git commit -qm x",
        path.display()
    ));
    assert_has(&remove(&[]).failure(), &["2 unmerged commits"]);
    lab.git(&["merge", "-q", "maestro/parser-2"]);
    assert_eq!(
        (remove(&[]).ok().as_str(), path.exists()),
        ("Removed parser.\n", false)
    );
}

#[test]
fn a_failed_interrupted_or_killed_create_leaves_nothing() {
    let lab = Lab::new();
    for name in ["../up", "a b", ".hidden", "x.lock", ""] {
        assert_has(
            &lab.maestro(&["workspace", "create", name]).failure(),
            &["cannot name a workspace"],
        );
    }
    lab.configure(
        "[[on.workspace_create]]\ncommand = 'echo broken >&2; exit 3'\non_error = 'fail'",
    );
    assert_has(
        &lab.maestro(&["workspace", "create", "w"]).failure(),
        &["exited with 3: broken"],
    );
    assert_eq!(traces(&lab), "");
    lab.configure(
        "[[on.workspace_create]]\ncommand = 'touch ~/busy; while [ -e notes.txt ]; do sleep 0.05; done'",
    );
    for signal in [Signal::TERM, Signal::KILL] {
        let mut child = lab
            .command("maestro")
            .args(["workspace", "create", "w"])
            .stderr(std::process::Stdio::null())
            .spawn()
            .unwrap();
        wait_until("the set-up", || {
            std::fs::remove_file(lab.home.join("busy")).is_ok()
        });
        ProcessId::of(child.id()).signal(signal);
        assert!(!child.wait().unwrap().success());
        if signal == Signal::KILL {
            assert_has(&lab.maestro(&["workspace", "list"]).ok(), &["no workspace"]);
        }
        assert_eq!(traces(&lab), "");
    }
}

#[test]
fn creates_run_at_once_and_one_name_has_one_winner() {
    let lab = &Lab::new();
    let made = std::thread::scope(|scope| {
        let all = ["a", "b", "c", "d", "d", "d"].map(|name| {
            scope.spawn(move || lab.maestro(&["workspace", "create", name]).code == Some(0))
        });
        all.map(|one| usize::from(one.join().unwrap()))
            .iter()
            .sum::<usize>()
    });
    assert_eq!(
        (made, lab.git(&["worktree", "list"]).lines().count()),
        (4, 5)
    );
}

#[test]
fn only_an_edit_that_would_conflict_is_told_and_only_once() {
    for commits in [false, true] {
        let lab = Lab::new();
        let (ada, bo) = (
            lab.agent("ada"),
            Session::new(&lab, "bo").within(create(&lab, "w")),
        );
        ada.edit("notes.txt", "two", "ada").silent();
        ada.write("new.txt", "ada\n").silent();
        if commits {
            ada.sh("maestro commit -m ada").silent();
        }
        bo.edit("notes.txt", "five", "5").silent();
        assert_eq!(
            lab.maestro(&["status", "--json"]).json()["conflicts"],
            json!([])
        );
        bo.edit("notes.txt", "two", "bo").told(&[
            "notes.txt will conflict",
            "a1 (task: \"the task of ada\") has changed lines 2 too",
        ]);
        bo.edit("notes.txt", "bo", "bo again").silent();
        bo.write("new.txt", "bo\n").told(&["a1", "created it too"]);
        assert_has(
            &lab.maestro(&["status"]).ok(),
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
    let lab = Lab::new();
    create(&lab, "w");
    assert_has(
        &lab.sh(
            "cd ..; mv app moved; cd moved; maestro workspace list; maestro workspace remove w",
        ),
        &["0 ahead of main", "Removed w."],
    );
}

#[test]
fn a_submodules_only_commits_keep_a_workspace_from_being_removed() {
    let lab = Lab::new();
    lab.sh("git config --global protocol.file.allow always; git clone -q . ../library; git submodule -q add ../library vendor; git commit -qm vendor");
    lab.sh("cd \"$(maestro workspace create w)\"; git submodule -q update --init; git -C vendor commit -q --allow-empty -m only; git commit -qam bump");
    assert_has(
        &lab.maestro(&["workspace", "remove", "w", "--force"])
            .failure(),
        &["the submodule vendor", "push them first"],
    );
}
