//! What becomes of lines after they have been pushed for review.

use super::{
    LIST, changed, changed_at, open_pull_request, pushed_repo, squash, teammate_pushes,
    with_pull_request,
};
use crate::support::{assert_contains, row};

#[test]
fn lines_that_a_person_has_taken_along_stay_on_the_branch() {
    for visit in [
        "git stash -qu; git switch -q first; maestro status; git switch -q main",
        "git switch -qf first; git switch -q main",
        "git switch -qc mine; git add -A; git commit -qm all; maestro status; git switch -q main",
        "git reset -q --hard; git clean -qf",
    ] {
        let _row = row(visit);
        let repo = pushed_repo();
        let ada = with_pull_request(&repo);
        repo.sh(visit);

        for (old, new) in [("line10", "TEN"), ("line17", "MORE")] {
            ada.edit(LIST, old, new).passed();
            ada.output_of("maestro commit -m more");
        }

        assert_eq!(changed_at(&repo, "first"), "ADA TEN MORE");
        assert_eq!(repo.git(&["show", "first:new.txt"]), "new\n");
    }
}

#[test]
fn lost_lines_come_back_with_their_merge() {
    let repo = pushed_repo();
    let ada = with_pull_request(&repo);
    repo.sh("git reset -q --hard");
    ada.edit(LIST, "line10", "TEN").passed();
    squash(&repo, "first");

    ada.output_of("maestro sync");

    assert_eq!(changed(&repo.read(LIST)), "ADA TEN");
}

#[test]
fn what_an_agent_takes_out_after_the_merge_stays_out() {
    let repo = pushed_repo();
    let ada = with_pull_request(&repo);
    squash(&repo, "first");
    ada.sh("mv new.txt moved.txt").passed();
    ada.edit(LIST, "ADA", "line03").passed();

    repo.sh("maestro sync");
    open_pull_request(&ada, "second");

    assert_eq!(
        repo.git(&["diff", "--name-status", "--no-renames", "main", "second"]),
        "M\tlist.txt\nA\tmoved.txt\nD\tnew.txt\n"
    );
    assert_eq!(changed_at(&repo, "second"), "");
}

#[test]
fn a_stacked_branchs_lines_reach_no_other_when_the_one_below_is_merged() {
    for merged in [&["first"][..], &["first", "second"]] {
        let _row = row(merged);
        let repo = pushed_repo();
        let ada = with_pull_request(&repo);
        ada.edit(LIST, "ADA", "ADA2").passed();
        ada.write("new.txt", "new\nnewer\n").passed();
        open_pull_request(&ada, "second");
        for name in merged {
            squash(&repo, name);
        }

        ada.output_of("maestro sync origin/main");
        ada.write("third.txt", "x\n").passed();
        ada.output_of("maestro branch third --base origin/main && maestro commit -m third");

        assert_eq!(
            repo.git(&["diff", "--name-only", "main", "third"]),
            "third.txt\n"
        );
        assert_eq!(changed(&repo.read(LIST)), "ADA2");
        assert_eq!(repo.read("new.txt"), "new\nnewer\n");
    }
}

#[test]
fn the_way_on_from_a_reviewers_change_works() {
    let repo = pushed_repo();
    let ada = with_pull_request(&repo);
    teammate_pushes(
        &repo,
        "git switch -q first; sed -i s/ADA/REVIEWED/ list.txt",
    );
    ada.output_of("maestro sync");
    ada.edit(LIST, "ADA", "WANTED").passed();
    assert_contains(
        &ada.error_of("maestro commit -m x"),
        &["first make yours as"],
    );

    ada.edit(LIST, "WANTED", "REVIEWED").passed();
    assert_contains(
        &ada.error_of("maestro commit -m x"),
        &["no commit is needed"],
    );
    ada.edit(LIST, "REVIEWED", "WANTED").passed();
    ada.output_of("maestro commit -m wanted");

    assert_eq!(changed_at(&repo, "first"), "WANTED");
}

#[test]
fn an_agent_that_is_resumed_learns_that_its_branch_is_merged() {
    let repo = pushed_repo();
    let ada = with_pull_request(&repo);
    ada.end("other");
    squash(&repo, "first");
    repo.sh("maestro sync");

    let told = ada.start("resume").context + &ada.prompt("go on").context;

    assert_contains(&told, &["first is merged"]);
}
