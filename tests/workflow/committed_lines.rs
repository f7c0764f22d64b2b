//! Git commands from an agent whose committed lines are still in the working tree.

use super::{
    LIST, changed, changed_at, pushed_repo, sharing_the_list, subjects, with_pull_request,
};
use crate::support::{assert_contains, assert_lacks, row};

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
fn a_new_session_takes_an_old_ones_uncommitted_work_only_by_adopting_it() {
    let repo = pushed_repo();
    let ada = with_pull_request(&repo);
    let bo = repo.agent("bo");
    ada.write("scratch.txt", "x\n").passed();
    ada.end("other");
    assert_contains(
        &bo.output_of("maestro branch first"),
        &["`maestro adopt a1`"],
    );
    bo.edit("new.txt", "new", "newer").passed();
    bo.edit(LIST, "line15", "BO").passed();

    assert_eq!(bo.propose("git commit -am x").instead(), None);
    assert_contains(
        &bo.error_of("maestro commit -am x"),
        &["`maestro adopt a1`"],
    );
    bo.output_of("maestro adopt a1 && maestro commit -m x list.txt new.txt");

    assert_eq!(changed_at(&repo, "first"), "ADA BO");
    assert_eq!(repo.git(&["show", "first:new.txt"]), "newer\n");
}

#[test]
fn a_new_branch_lacks_anothers_commit_that_was_pushed_only_for_review() {
    let repo = pushed_repo();
    let [ada, bo] = sharing_the_list(&repo);
    ada.output_of("maestro commit -m ada && maestro branch first");
    ada.output_of("git push -qu origin first");

    bo.follow("git checkout -b second", "maestro branch second");
    bo.output_of("maestro commit -m bo");

    assert_eq!(subjects(&repo, "origin/main..second"), "bo");
}

#[test]
fn a_removal_that_git_cannot_see_is_taken_back_too() {
    for (line, instead) in [
        ("git restore list.txt new.txt", " list.txt new.txt"),
        ("git checkout -- .", ""),
        ("git reset --hard", ""),
    ] {
        let _row = row(line);
        let repo = pushed_repo();
        let ada = with_pull_request(&repo);
        ada.edit(LIST, "ADA", "line03").passed();
        ada.sh("rm new.txt").passed();

        ada.propose("git stash")
            .denied(&["lacks the lines that you have committed"]);
        ada.follow(line, &format!("maestro discard --keep-committed{instead}"));

        assert_eq!(changed(&repo.read(LIST)), "ADA");
        assert_eq!(repo.read("new.txt"), "new\n");
    }
}

#[test]
fn a_new_session_goes_on_with_an_old_pull_request() {
    for has_left_work in [false, true] {
        let _row = row(has_left_work);
        let repo = pushed_repo();
        let ada = with_pull_request(&repo);
        let bo = repo.agent("bo");
        if has_left_work {
            ada.write("scratch.txt", "x\n").passed();
        }
        ada.end("other");
        bo.output_of("maestro branch first");
        bo.edit("new.txt", "new\n", "").passed();

        if has_left_work {
            assert_contains(
                &bo.error_of("maestro commit -m x"),
                &["new.txt", "maestro adopt"],
            );
            bo.output_of("maestro adopt a1");
        }
        bo.output_of("maestro commit -m x new.txt");

        assert_eq!(repo.git(&["show", "first:new.txt"]), "");
    }
}

#[test]
fn a_subagents_removal_of_committed_lines_is_its_parents() {
    let repo = pushed_repo();
    let ada = with_pull_request(&repo);
    let helper = ada.subagent("helper");
    helper.edit(LIST, "line10", "TRIAL").passed();
    helper.follow("git restore list.txt", "maestro discard list.txt");
    helper.sh("rm new.txt").passed();
    helper.stop();

    let output = ada.output_of("maestro commit -m review");

    assert_lacks(&output, &["Left out"]);
    assert_eq!(
        repo.git(&["diff", "--name-only", "main", "first"]),
        "list.txt\n"
    );
    assert_eq!(changed_at(&repo, "first"), "ADA");
}

#[test]
fn a_named_file_of_another_branch_is_not_left_out_in_silence() {
    let repo = pushed_repo();
    let ada = with_pull_request(&repo);
    ada.output_of("maestro branch second --base main");

    assert_contains(
        &ada.error_of("maestro commit -m x new.txt"),
        &["committed them to another branch"],
    );
    ada.output_of("maestro discard new.txt && git show first:new.txt > new.txt");
    ada.output_of("maestro commit -m x new.txt");

    assert_eq!(
        repo.git(&["diff", "--name-only", "main", "second"]),
        "new.txt\n"
    );
}

#[test]
fn a_file_that_was_taken_from_the_branch_can_be_changed_at_once() {
    let repo = pushed_repo();
    let ada = with_pull_request(&repo);
    ada.output_of("maestro discard list.txt");
    ada.output_of("git checkout first -- list.txt");
    ada.edit(LIST, "ADA", "BETTER").passed();

    ada.output_of("maestro commit -m better");

    assert_eq!(changed_at(&repo, "first"), "BETTER");
}

#[test]
fn a_new_branch_for_everyone_does_not_take_anothers_commit_along() {
    let repo = pushed_repo();
    let [ada, bo] = sharing_the_list(&repo);
    ada.output_of("maestro commit -m ada");

    bo.propose("git branch -m main trunk").passed();
    bo.propose("git checkout -B main").passed();
    bo.propose("git checkout -b second main")
        .denied(&["also has the commit"]);
    bo.follow("git checkout -b second", "maestro branch second");

    assert_eq!(subjects(&repo, "origin/main..second"), "");
}

#[test]
fn a_stacked_branchs_lines_do_not_reach_the_one_below() {
    let repo = pushed_repo();
    let ada = with_pull_request(&repo);
    ada.write("new.txt", "new\nupper\nother\n").passed();
    ada.output_of("maestro branch second && maestro commit -m upper && maestro branch first");
    ada.edit("new.txt", "upper", "changed").passed();

    assert_contains(
        &ada.error_of("maestro commit -m x"),
        &["that you committed to second"],
    );
}

#[test]
fn joining_a_branch_takes_no_other_branch_of_its_former_agent() {
    let repo = pushed_repo();
    let ada = with_pull_request(&repo);
    let bo = repo.agent("bo");
    ada.write("other.txt", "x\n").passed();
    ada.output_of("maestro branch second --base main && maestro commit -m other");
    ada.end("other");

    assert_contains(
        &bo.output_of("maestro branch first"),
        &["`maestro adopt a1`"],
    );
    assert_contains(&bo.output_of("maestro discard"), &["no uncommitted lines"]);
}

#[test]
fn a_resumed_session_keeps_the_branch_that_another_has_joined() {
    let repo = pushed_repo();
    let ada = with_pull_request(&repo);
    let bo = repo.agent("bo");
    ada.end("other");
    bo.output_of("maestro branch first");

    ada.start("resume");

    assert_eq!(ada.output_of("maestro branch"), "first\n");
}

#[test]
fn an_add_of_a_folder_takes_the_removal_of_a_file_that_only_the_branch_has() {
    let repo = pushed_repo();
    let ada = repo.agent("ada");
    ada.write("src/new.rs", "x\n").passed();
    ada.output_of("maestro branch first && maestro commit -m new");
    ada.sh("rm src/new.rs").passed();
    ada.write("src/lib.rs", "mod b;\n").passed();
    ada.write("scratch.txt", "x\n").passed();

    ada.output_of(
        ada.propose("git add -u src && git commit -m x")
            .instead()
            .unwrap(),
    );

    assert_eq!(
        repo.git(&["diff", "--name-only", "main", "first"]),
        "src/lib.rs\n"
    );
}
