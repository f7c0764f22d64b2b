//! Whose lines are whose, after others have been at the same file.

use super::{commit, committed};
use crate::support::{TestRepo, assert_contains, assert_lacks, row, shell_call, wait_until};

#[test]
fn a_second_authors_words_that_need_the_firsts_wait_for_them() {
    let repo = TestRepo::with_files(&[("cart.py", "def total(items):\n    pass\n")]);
    let ada = repo.agent("ada");
    ada.edit("cart.py", "items", "items, tax").silent();
    ada.stop();
    repo.agent("bo").edit("cart.py", "tax", "tax=0").passed();

    assert_contains(
        &commit(&repo, "bo", &[]).failure(),
        &["Let a1 commit first"],
    );
    commit(&repo, "ada", &[]).success();
    assert_contains(&committed(&repo, "cart.py"), &["(items, tax):"]);
    commit(&repo, "bo", &[]).success();
    assert_eq!(repo.git_status(), "");
}

#[test]
fn a_persons_words_that_no_sweep_has_seen_are_not_committed() {
    let repo = TestRepo::with_files(&[("a.py", "f(a)\ng(a)\n")]);
    let ada = repo.agent("ada");
    repo.wait_for_sweeps();
    repo.write("a.py", "f(a, person)\ng(a, person)\n");
    ada.edit("a.py", "person)", "person, ada)").passed();

    commit(&repo, "ada", &[]).success();

    assert_eq!(committed(&repo, "a.py"), "f(a, ada)\ng(a)\n");
}

#[test]
fn authors_survive_stash_pull_and_pop_whenever_a_sweep_comes() {
    let steps = [
        "git stash -q",
        "sed -i s/three/upstream/ notes.txt; git commit -qam pulled",
        "git stash pop -q",
    ];
    for sweeps_after in [&[][..], &[0], &[1], &[0, 1]] {
        let _row = row(sweeps_after);
        let repo = TestRepo::new();
        repo.agent("ada").edit("notes.txt", "one", "ada").silent();
        repo.agent("bo").edit("notes.txt", "five", "bo").passed();

        for (index, step) in steps.iter().enumerate() {
            repo.sh(step);
            if sweeps_after.contains(&index) {
                repo.maestro(&["diff"]).success();
            }
        }

        assert_eq!(repo.blame("notes.txt"), ["a1 ada", "a2 bo"]);
    }
}

#[test]
fn authors_survive_a_change_of_line_ends() {
    for autocrlf in ["input", "true", "false"] {
        let _row = row(autocrlf);
        let repo = TestRepo::new();
        repo.git(&["config", "core.autocrlf", autocrlf]);
        let ada = repo.agent("ada");
        ada.edit("notes.txt", "one", "ada").silent();
        ada.edit("notes.txt", "three\n", "").silent();
        repo.agent("bo").edit("notes.txt", "five", "bo").passed();
        repo.write("notes.txt", repo.read("notes.txt").replace('\n', "\r\n"));

        commit(&repo, "ada", &[]).success();

        assert_eq!(committed(&repo, "notes.txt"), "ada\ntwo\nfour\nfive\n");
    }
}

#[test]
fn lost_lines_come_back_with_the_files_new_line_ends() {
    let repo = TestRepo::with_files(&[("a", "one\ntwo\n")]);
    repo.sh(r"git config core.autocrlf input; printf 'one\r\ntwo\r\n' > a; git add a");
    repo.agent("ada").edit("a", "two", "ada").silent();
    repo.git(&["reset", "--hard"]);

    repo.maestro(&["restore"]).success();

    assert_eq!(repo.read("a"), "one\nada\n");
}

#[test]
fn protection_lasts_as_long_as_its_owners_command() {
    let repo = TestRepo::new();
    repo.configure("[coordination]\nlock_timeout_seconds = 3\n");
    let [ada, bo, cy] = ["ada", "bo", "cy"].map(|name| repo.agent(name));
    let long_test = shell_call("make test");
    ada.edit("notes.txt", "one", "ada").silent();
    ada.pre_tool(&long_test).passed();
    cy.edit("notes.txt", "five", "cy").passed();

    wait_until("a later claim to lapse", || {
        let answer = bo.propose("sed -i s/cy/bo/ notes.txt");
        answer.reason.is_empty()
    });

    bo.edit("notes.txt", "ada", "bo").denied(&["a1"]);
    ada.post_tool(&long_test);
    assert_lacks(&bo.edit("notes.txt", "ada", "bo").reason, &["a1"]);
}

#[test]
fn a_line_that_a_person_has_corrected_is_committed_as_it_was_with_a_warning() {
    let repo = TestRepo::new();
    repo.agent("ada")
        .edit("notes.txt", "one", "timeout=5000")
        .silent();
    repo.sh("sed -i s/5000/5/ notes.txt");

    let output = commit(&repo, "ada", &[]).success();

    assert_contains(&output, &["notes.txt are as you left them"]);
    assert_lacks(&output, &["maestro restore"]);
}

#[test]
fn two_agents_who_need_each_other_get_advice_that_works() {
    let repo = TestRepo::with_files(&[("a.py", "top\nmiddle\nend\n")]);
    let [ada, bo] = ["ada", "bo"].map(|name| repo.agent(name));
    ada.edit("a.py", "top\n", "top\nif a:\n    a1\n").passed();
    bo.edit("a.py", "end\n", "end\nif b:\n    b1\n").passed();
    ada.edit("a.py", "b1\n", "b1\n    a2\n").passed();
    bo.edit("a.py", "a1\n", "a1\n    b2\n").passed();

    assert_contains(
        &commit(&repo, "ada", &[]).failure(),
        &["Once a2 has stopped working, add `--with a2`"],
    );
    assert_contains(
        &commit(&repo, "ada", &["--with", "a2"]).failure(),
        &["a2 (task", "is working"],
    );

    bo.stop();
    commit(&repo, "ada", &["--with", "a2"]).success();
    bo.poll()
        .notified(&["a1 (task", "has committed lines of yours"]);
    assert_eq!(repo.git_status(), "");
}
