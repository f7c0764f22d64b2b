//! Shell commands among other agents' work.

use serde_json::json;

use crate::support::{Session, TestRepo, row};

/// Ada has changed notes.txt and made ada.txt; Bo has changed src/lib.rs.
fn ada_and_bo(repo: &TestRepo) -> (Session<'_>, Session<'_>) {
    let ada = repo.agent("ada");
    let bo = repo.agent("bo");
    ada.edit("notes.txt", "two", "TWO").silent();
    ada.write("ada.txt", "ada\n").silent();
    bo.edit("src/lib.rs", "mod a;", "mod b;").silent();
    (ada, bo)
}

#[test]
fn commands_that_take_a_living_agents_work_are_denied() {
    let repo = TestRepo::new();
    repo.sh("git branch other; git branch -qu other");
    let (_ada, bo) = ada_and_bo(&repo);

    for (command, file, advice) in [
        ("git reset --hard", "notes.txt", "\nmaestro discard"),
        ("git checkout .", "notes.txt", "\nmaestro discard"),
        ("git clean -fd", "ada.txt", "maestro send"),
        ("rm ada.txt", "ada.txt", "maestro send"),
        ("git stash", "notes.txt", "\ngit stash push -- src/lib.rs"),
        (
            "git pull --rebase --autostash",
            "notes.txt",
            "\nmaestro sync --rebase",
        ),
        (
            "git pull --no-autostash --autostash",
            "notes.txt",
            "\nmaestro sync",
        ),
        (
            "git checkout -b new main",
            "notes.txt",
            "\nmaestro branch new",
        ),
        (
            "git switch -c new HEAD",
            "notes.txt",
            "\nmaestro branch new",
        ),
        (
            "git switch -c new other",
            "notes.txt",
            "\nmaestro branch new --base other",
        ),
        (
            "git stash save two words",
            "notes.txt",
            "\ngit stash push -m 'two words' -- src/lib.rs",
        ),
        ("git add -A", "ada.txt", "\ngit add -- src/lib.rs"),
        ("git commit -am x", "notes.txt", "\nmaestro commit -am x"),
        ("git switch other", "notes.txt", "\nmaestro branch other"),
        ("git checkout -b new", "notes.txt", "\nmaestro branch new"),
    ] {
        let _row = row(command);
        bo.propose(command).denied(&[file, "a1 (task", advice]);
    }
}

#[test]
fn a_pull_is_judged_as_git_is_set_up_to_do_it() {
    let repo = TestRepo::new();
    repo.sh("git branch other; git branch -qu other");
    repo.sh("git config pull.rebase True; git config rebase.autoStash true");
    let (_ada, bo) = ada_and_bo(&repo);

    bo.propose("git pull")
        .denied(&["stash", "notes.txt", "\nmaestro sync"]);
    bo.propose("git pull --rebase=false").silent();
    bo.propose("git pull --no-rebase").silent();
}

#[test]
fn commands_that_touch_only_the_callers_work_pass() {
    let repo = TestRepo::new();
    let (_ada, bo) = ada_and_bo(&repo);

    for command in [
        "git add src && git commit -m x",
        "git restore src",
        "git stash push src/lib.rs",
        "git commit -m x",
        "git pull",
    ] {
        let _row = row(command);
        bo.propose(command).silent();
    }
}

#[test]
fn a_commit_is_denied_if_it_takes_what_another_has_staged() {
    let repo = TestRepo::new();
    let (_ada, bo) = ada_and_bo(&repo);

    repo.git(&["add", "ada.txt"]);

    bo.propose("git commit -m x").denied(&["ada.txt"]);
    bo.propose("git commit -m x src/lib.rs").silent();
}

#[test]
fn roundabout_ways_to_discard_or_switch_are_denied_too() {
    let repo = TestRepo::new();
    let ada = repo.agent("ada");
    let bo = repo.agent("bo");
    ada.edit("src/lib.rs", "a", "b").silent();

    for command in [
        "git diff | git apply -R",
        "git diff src | patch -R -p1",
        "git -c rebase.autoStash=true pull --rebase",
        "gh pr checkout 12",
        "git bisect start HEAD old",
        "npx -y rimraf src",
        "uv run git stash",
        "[ -f src/lib.rs ] && echo x > src/lib.rs; git checkout .",
    ] {
        let _row = row(command);
        bo.propose(command).denied(&["src/lib.rs by a1"]);
    }
}

#[test]
fn harmless_commands_that_look_like_roundabout_ways_pass() {
    let repo = TestRepo::new();
    let ada = repo.agent("ada");
    let bo = repo.agent("bo");
    ada.edit("src/lib.rs", "a", "b").silent();

    for command in [
        "git diff notes.txt | git apply -R",
        "git diff | git apply -R --check",
        "gh pr view 12",
        "npx rimraf dist",
        "uv run pytest",
        "[ -f src/lib.rs ] || echo x > src/lib.rs",
        "if [[ ! -e src/lib.rs ]]; then echo x > src/lib.rs; fi",
        "GIT_INDEX_FILE=/tmp/index git add -A",
    ] {
        let _row = row(command);
        bo.propose(command).silent();
    }
}

#[test]
fn discarding_ones_own_file_is_asked_about_if_a_person_has_lines_in_it() {
    let repo = TestRepo::new();
    let bo = repo.agent("bo");
    repo.write("notes.txt", "a person's\ntwo\n");
    bo.edit("notes.txt", "two", "2").silent();

    bo.propose("git checkout -- notes.txt")
        .asked(&["notes.txt"]);
}

#[test]
fn the_work_of_an_agent_that_has_gone_is_asked_about_or_pointed_out() {
    let repo = TestRepo::new();
    let (ada, bo) = ada_and_bo(&repo);

    ada.kill();

    bo.propose("git restore notes.txt")
        .asked(&["notes.txt", "left by a1"]);
    bo.propose("git add -A").notified(&["not yours", "ada.txt"]);
}

#[test]
fn shell_writes_respect_claims() {
    let repo = TestRepo::new();
    let (_ada, bo) = ada_and_bo(&repo);

    for command in [
        "echo x > notes.txt",
        "date | tee notes.txt",
        "sed -i s/TWO/b/ notes.txt",
        "mv notes.txt n",
        "cp src/lib.rs notes.txt",
    ] {
        let _row = row(command);
        bo.propose(command).denied(&["notes.txt", "a1"]);
    }
}

#[test]
fn shell_writes_make_the_writer_the_holder() {
    let repo = TestRepo::new();
    let (ada, bo) = ada_and_bo(&repo);

    bo.sh("echo made > made.txt; mv src lib").passed();

    let files = &repo.agent_status("bo")["files"];
    assert_eq!(files, &json!(["lib/lib.rs", "made.txt", "src/lib.rs"]));
    ada.write("made.txt", "x").denied(&["a2"]);
}

/// Bo has staged a line of notes.txt, and Ada has then changed another line of it.
fn staged_by_bo(repo: &TestRepo) -> (Session<'_>, Session<'_>) {
    let ada = repo.agent("ada");
    let bo = repo.agent("bo");
    bo.edit("notes.txt", "five", "FIVE").silent();
    bo.sh("git add notes.txt").silent();
    ada.edit("notes.txt", "one", "ONE").passed();
    (ada, bo)
}

#[test]
fn staging_and_committing_know_about_lines() {
    let repo = TestRepo::new();
    let (ada, bo) = staged_by_bo(&repo);

    bo.propose("git add notes.txt")
        .denied(&["notes.txt by a1", "maestro commit"]);
    bo.propose("git commit -m x").silent();
    ada.propose("git commit -m x").denied(&["notes.txt by a2"]);
}

#[test]
fn a_commit_whose_hook_would_stash_anothers_lines_is_denied() {
    let repo = TestRepo::new();
    let (_ada, bo) = staged_by_bo(&repo);

    repo.write_script(".git/hooks/pre-commit", "npx lint-staged");
    repo.fake_program("npx", "true");

    bo.propose("git commit -m x")
        .denied(&["lint-staged", "maestro commit"]);
}

#[test]
fn a_stash_belongs_to_its_maker_in_every_checkout() {
    let repo = TestRepo::new();
    repo.git(&["worktree", "add", "-q", "../side"]);
    let ada = repo.agent("ada");
    let bo = Session::new(&repo, "bo").within("../side");
    bo.start("startup");
    ada.edit("notes.txt", "two", "TWO").silent();

    ada.sh("git stash -q").silent();

    bo.propose("git stash pop").denied(&["made by a1"]);
    bo.propose("git stash clear").denied(&["made by a1"]);
    ada.sh("git stash apply -q").silent();
    ada.sh("git stash drop -q").silent();
}

#[test]
fn the_checkout_of_a_living_agent_cannot_be_removed() {
    let repo = TestRepo::new();
    repo.git(&["worktree", "add", "-q", "../side"]);
    let ada = repo.agent("ada");
    let bo = Session::new(&repo, "bo").within("../side");
    bo.start("startup");

    ada.propose("git worktree remove ../side").denied(&["a2"]);
    ada.propose("rm -rf ../side").denied(&["a2"]);
}

#[test]
fn an_agent_without_work_is_told_that_the_branch_changed() {
    let repo = TestRepo::new();
    repo.git(&["branch", "other"]);
    let ada = repo.agent("ada");
    let bo = repo.agent("bo");

    bo.sh("git switch -q other").silent();

    ada.poll().notified(&["from main to other"]);
}

#[test]
fn a_merge_can_always_be_finished_or_given_up() {
    let repo = TestRepo::new();
    repo.sh(
        "git switch -qc other; echo a > src/lib.rs; echo n > new; git add .; git commit -qm a
             git switch -q main; echo b > src/lib.rs; git commit -qam b",
    );
    let ada = repo.agent("ada");
    let bo = repo.agent("bo");
    ada.write("ada.txt", "ada\n").silent();

    bo.sh("git merge other || true").silent();

    for command in [
        "git merge --abort",
        "git reset --hard",
        "git checkout --theirs src/lib.rs",
    ] {
        let _row = row(command);
        bo.propose(command).silent();
    }
    ada.write("src/lib.rs", "ab\n").silent();
    bo.sh("git add src/lib.rs && git commit -q --no-edit")
        .silent();
}
