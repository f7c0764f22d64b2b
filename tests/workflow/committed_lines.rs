//! Git commands from an agent whose committed lines are still in the working tree.

use super::{
    LIST, changed, changed_at, pushed_repo, sharing_the_list, subjects, with_pull_request,
};
use crate::support::{assert_contains, row};

#[test]
fn a_discard_goes_back_to_the_agents_own_commit() {
    let repo = pushed_repo();
    let ada = with_pull_request(&repo);
    let bo = repo.agent("bo");
    bo.edit(LIST, "line15", "BO").passed();

    ada.edit(LIST, "ADA", "DEBUG").passed();
    ada.follow(
        "git restore list.txt",
        "maestro discard --keep-committed list.txt",
    );
    assert_eq!(changed(&repo.read(LIST)), "ADA BO");

    ada.edit(LIST, "line10", "DEBUG").passed();
    ada.sh("rm new.txt").passed();
    ada.follow("git reset --hard", "maestro discard --keep-committed");
    assert_eq!(changed(&repo.read(LIST)), "ADA BO");
    assert_eq!(repo.read("new.txt"), "new\n");
    assert_contains(
        &ada.error_of("maestro commit -am x"),
        &["no uncommitted lines"],
    );

    ada.output_of("maestro undo");
    assert_eq!(changed(&repo.read(LIST)), "BO");
    assert_eq!(repo.git_status(), " M list.txt\n");
}

#[test]
fn a_change_that_the_index_cannot_show_is_neither_taken_nor_dropped_by_a_guess() {
    for change in ["sed -i s/ADA/line03/ list.txt", "mv new.txt moved.txt"] {
        let _row = row(change);
        let repo = pushed_repo();
        let ada = with_pull_request(&repo);
        ada.sh(change).passed();
        ada.write("src/lib.rs", "mod b;\n").passed();
        ada.output_of("git add src");

        let answer = ada.propose("git commit -m x");
        assert_eq!(answer.instead(), None);
        answer.denied(&["Your commits go to first"]);

        ada.output_of(
            ada.propose("git add src && git commit -m x")
                .instead()
                .unwrap(),
        );
        assert_eq!(
            repo.git(&["show", "--name-only", "--format=", "first"]),
            "src/lib.rs\n"
        );
    }
}

#[test]
fn a_stash_leaves_the_committed_lines() {
    let repo = pushed_repo();
    let ada = with_pull_request(&repo);
    let bo = repo.agent("bo");
    bo.write("src/lib.rs", "mod bo;\n").passed();
    ada.write("scratch.txt", "x\n").passed();

    ada.follow("git stash -u", "git stash push -u -- scratch.txt");

    assert_eq!(changed(&repo.read(LIST)), "ADA");
}

#[test]
fn a_new_session_is_told_how_to_go_on_with_an_old_pull_request() {
    let repo = pushed_repo();
    let ada = with_pull_request(&repo);
    let bo = repo.agent("bo");
    ada.end("other");
    bo.output_of("maestro branch first");
    bo.edit("new.txt", "new", "newer").passed();
    bo.edit(LIST, "line15", "BO").passed();

    assert_eq!(bo.propose("git commit -am x").instead(), None);
    assert_contains(
        &bo.error_of("maestro commit -am x"),
        &["`maestro adopt a1`"],
    );
    bo.output_of("maestro adopt a1 && maestro commit -am x");

    assert_eq!(changed_at(&repo, "first"), "ADA BO");
    assert_eq!(repo.git(&["show", "first:new.txt"]), "newer\n");
}

#[test]
fn a_new_branch_lacks_anothers_commit_that_was_pushed_only_for_review() {
    let repo = pushed_repo();
    let [ada, bo] = sharing_the_list(&repo);
    ada.output_of("maestro commit -m ada && maestro branch first");
    ada.output_of("git push -qu origin first");

    bo.output_of("maestro branch second && maestro commit -m bo");

    assert_eq!(subjects(&repo, "origin/main..second"), "bo");
}
