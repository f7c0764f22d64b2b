//! A merge, rebase or cherry-pick under way belongs to its starter.

use crate::support::{TestRepo, assert_contains, row};

/// `topic` and `main` have each changed the same line.
fn diverged() -> TestRepo {
    let repo = TestRepo::new();
    repo.sh(
        "git checkout -qb topic; sed -i s/two/topic/ notes.txt; git commit -qam topic
        git checkout -q main; sed -i s/two/main/ notes.txt; git commit -qam main",
    );
    repo
}

#[test]
fn only_its_starter_ends_it() {
    for operation in ["merge", "rebase", "cherry-pick"] {
        let _row = row(operation);
        let repo = diverged();
        let [ada, bo] = ["ada", "bo"].map(|name| repo.agent(name));
        ada.error_of(&format!("git {operation} topic"));
        // A failed attempt to start another one changes nothing.
        assert_ne!(
            bo.attempt(&format!("git {operation} topic")).1.code,
            Some(0)
        );
        bo.write("b.txt", "b\n").passed();
        let abort = format!("git {operation} --abort");

        for command in [&abort, "git add b.txt && git commit -m mine", "git reset"] {
            bo.propose(command)
                .denied(&["a1 (task", "in the middle of"]);
        }
        bo.propose("git reset b.txt").silent();

        ada.output_of(&abort);
        bo.output_of("git add b.txt && git commit -qm mine");
    }
}

#[test]
fn a_persons_merge_is_not_taken_for_an_earlier_one_of_an_agent() {
    let repo = diverged();
    let [ada, bo] = ["ada", "bo"].map(|name| repo.agent(name));
    ada.error_of("git merge topic");

    repo.sh("git merge --abort; git merge topic || true");

    bo.propose("git merge --abort").silent();
}

#[test]
fn what_an_aborted_rebase_has_reset_can_be_brought_back() {
    let repo = diverged();
    let [ada, bo] = ["ada", "bo"].map(|name| repo.agent(name));
    ada.error_of("git rebase topic");
    bo.edit("src/lib.rs", "mod a;", "mod b;").passed();

    ada.output_of("git rebase --abort");
    bo.output_of("maestro restore");

    assert_contains(&repo.read("src/lib.rs"), &["mod b;"]);
}
