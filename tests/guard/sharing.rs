//! Shell commands among other agents' work.

use crate::support::{Session, TestRepo};

/// Ada has changed notes.txt and made ada.txt; Bo has changed src/lib.rs.
fn pair(repo: &TestRepo) -> (Session<'_>, Session<'_>) {
    let (ada, bo) = (repo.agent("ada"), repo.agent("bo"));
    ada.edit("notes.txt", "two", "TWO").silent();
    ada.write("ada.txt", "ada\n").silent();
    bo.edit("src/lib.rs", "mod a;", "mod b;").silent();
    (ada, bo)
}

#[test]
fn commands_that_take_a_living_agents_work_are_denied() {
    let repo = TestRepo::new();
    repo.git(&["branch", "other"]);
    let (_ada, bo) = pair(&repo);
    for (command, file, advice) in [
        ("git reset --hard", "notes.txt", "git restore -- src/lib.rs"),
        ("git checkout .", "notes.txt", "git restore -- src/lib.rs"),
        ("git clean -fd", "ada.txt", "maestro diff"),
        ("rm ada.txt", "ada.txt", "maestro diff"),
        ("git stash", "notes.txt", "git stash push -u -- src/lib.rs"),
        (
            "git pull --rebase --autostash",
            "notes.txt",
            "--no-autostash",
        ),
        ("git add -A", "ada.txt", "git add -- src/lib.rs"),
        ("git commit -am x", "notes.txt", "maestro commit"),
        ("git switch other", "notes.txt", "maestro workspace create"),
    ] {
        bo.propose(command).denied(&[file, "a1 (task", advice]);
    }
    for command in [
        "git add src && git commit -m x",
        "git restore src",
        "git stash push src/lib.rs",
        "git commit -m x",
        "git checkout -b new",
        "git pull",
    ] {
        bo.propose(command).silent();
    }
    repo.git(&["add", "ada.txt"]);
    bo.propose("git commit -m x").denied(&["ada.txt"]);
    bo.propose("git commit -m x src/lib.rs").silent();
}

#[test]
fn the_work_of_an_agent_that_has_gone_is_asked_about_or_pointed_out() {
    let repo = TestRepo::new();
    let (ada, bo) = pair(&repo);
    ada.kill();
    bo.propose("git restore notes.txt")
        .refused("ask", &["notes.txt", "left by a1"]);
    bo.propose("git add -A").told(&["not yours", "ada.txt"]);
}

#[test]
fn shell_writes_respect_claims_and_make_the_writer_the_holder() {
    let repo = TestRepo::new();
    let (ada, bo) = pair(&repo);
    for command in [
        "echo x > notes.txt",
        "date | tee notes.txt",
        "sed -i s/a/b/ notes.txt",
        "mv notes.txt n",
        "cp src/lib.rs notes.txt",
    ] {
        bo.propose(command).denied(&["notes.txt", "a1"]);
    }
    bo.sh("echo made > made.txt; mv src lib").passed();
    assert_eq!(
        repo.status("bo")["files"],
        serde_json::json!(["lib/lib.rs", "made.txt", "src/lib.rs"])
    );
    ada.write("made.txt", "x").denied(&["a2"]);
}

#[test]
fn staging_and_committing_know_about_lines() {
    let repo = TestRepo::new();
    let (ada, bo) = (repo.agent("ada"), repo.agent("bo"));
    bo.edit("notes.txt", "five", "FIVE").silent();
    bo.sh("git add notes.txt").silent();
    ada.edit("notes.txt", "one", "ONE").passed();
    bo.propose("git add notes.txt")
        .denied(&["notes.txt by a1", "maestro commit"]);
    bo.propose("git commit -m x").silent();
    ada.propose("git commit -m x").denied(&["notes.txt by a2"]);
    repo.sh("printf '#!/bin/sh\\nnpx lint-staged\\n' > .git/hooks/pre-commit; chmod +x .git/hooks/pre-commit");
    bo.propose("git commit -m x")
        .denied(&["lint-staged", "maestro commit"]);
}

#[test]
fn a_stash_belongs_to_its_maker_in_every_checkout() {
    let repo = TestRepo::new();
    repo.git(&["worktree", "add", "-q", "../side"]);
    let (ada, bo) = (
        repo.agent("ada"),
        Session::new(&repo, "bo").within("../side"),
    );
    bo.start("startup");
    ada.edit("notes.txt", "two", "TWO").silent();
    ada.sh("git stash -q").silent();
    bo.propose("git stash pop").denied(&["made by a1"]);
    bo.propose("git stash clear").denied(&["made by a1"]);
    ada.propose("git worktree remove ../side").denied(&["a2"]);
    ada.propose("rm -rf ../side").denied(&["a2"]);
    ada.sh("git stash apply -q").silent();
    ada.sh("git stash drop -q").silent();
}

#[test]
fn an_agent_without_work_is_told_that_the_branch_changed() {
    let repo = TestRepo::new();
    repo.git(&["branch", "other"]);
    let (ada, bo) = (repo.agent("ada"), repo.agent("bo"));
    bo.sh("git switch -q other").silent();
    ada.look().told(&["from main to other"]);
}

#[test]
fn a_merge_can_always_be_finished_or_given_up() {
    let repo = TestRepo::new();
    repo.sh("git switch -qc other; echo a > src/lib.rs; echo n > new; git add .; git commit -qm a; git switch -q main; echo b > src/lib.rs; git commit -qam b");
    let (ada, bo) = (repo.agent("ada"), repo.agent("bo"));
    ada.write("ada.txt", "ada\n").silent();
    bo.sh("git merge other || true").silent();
    for command in [
        "git merge --abort",
        "git reset --hard",
        "git checkout --theirs src/lib.rs",
    ] {
        bo.propose(command).silent();
    }
    ada.write("src/lib.rs", "ab\n").silent();
    bo.sh("git add src/lib.rs && git commit -q --no-edit")
        .silent();
}
