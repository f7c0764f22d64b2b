//! The life of a pull request from an agent's own branch, through review and merge.

use super::{LIST, changed, changed_at, pushed_repo, sharing_the_list, teammate_pushes};
use crate::support::{Session, TestRepo, assert_contains};

/// Ada has pushed her line and `new.txt` on `feat`.
fn with_a_pull_request(repo: &TestRepo) -> [Session<'_>; 2] {
    let [ada, bo] = sharing_the_list(repo);
    ada.write("new.txt", "new\n").passed();
    ada.output_of("maestro branch feat && maestro commit -m a1 && git push -q origin feat");
    [ada, bo]
}

#[test]
fn lines_that_a_reviewer_changed_before_the_merge_give_way() {
    let repo = pushed_repo();
    let [ada, bo] = with_a_pull_request(&repo);
    teammate_pushes(
        &repo,
        "git merge -q --squash origin/feat >/dev/null; sed -i s/ADA/MATE/ list.txt; echo better \
         > new.txt",
    );

    bo.output_of("maestro sync");

    ada.poll().notified(&["committed to feat in list.txt"]);
    assert_eq!(changed(&repo.read(LIST)), "MATE BO");
    assert_eq!(repo.read("new.txt"), "better\n");
    assert_eq!(repo.blame(LIST), ["a2 BO"]);
    assert_eq!(changed_at(&repo, "feat"), "ADA");
}

#[test]
fn a_file_that_only_the_branch_has_counts_as_tracked() {
    let repo = pushed_repo();
    let [ada, _bo] = with_a_pull_request(&repo);
    ada.edit("new.txt", "new", "newer").passed();
    ada.write("scratch.txt", "x\n").passed();

    ada.follow(
        "git commit -am a2",
        "maestro commit -am a2 list.txt new.txt",
    );

    assert_eq!(
        repo.git(&["diff", "--name-only", "feat^", "feat"]),
        "new.txt\n"
    );
}

#[test]
fn a_commit_of_what_is_staged_does_not_pass_over_such_a_file() {
    let repo = pushed_repo();
    let [ada, _bo] = with_a_pull_request(&repo);
    ada.edit("src/lib.rs", "a", "b").passed();
    ada.output_of("git add src");
    ada.follow("git commit -m a2", "maestro commit -m a2 src/lib.rs");

    ada.edit("src/lib.rs", "b", "c").passed();
    ada.edit("new.txt", "new", "newer").passed();
    ada.output_of("git add src");
    let answer = ada.propose("git commit -m a3");

    assert_eq!(answer.instead(), None);
    answer.denied(&["maestro commit"]);
}

#[test]
fn discarded_lines_come_back_as_committed_ones() {
    let repo = pushed_repo();
    let [ada, _bo] = with_a_pull_request(&repo);
    ada.edit(LIST, "line07", "FIX").passed();

    ada.output_of("maestro branch --leave && maestro discard && maestro restore --undo");
    ada.output_of("maestro commit -m fix");

    assert_eq!(changed(&repo.read(LIST)), "ADA FIX BO");
    assert_eq!(changed_at(&repo, "main"), "FIX");
}

#[test]
fn plain_git_does_not_take_a_branchs_lines_to_the_checkouts_branch() {
    let repo = pushed_repo();
    let ada = repo.agent("ada");
    ada.edit(LIST, "line03", "ADA").passed();
    ada.output_of("maestro branch feat && maestro commit -m a1 && maestro branch --leave");
    ada.edit(LIST, "line07", "FIX").passed();

    ada.follow("git commit -am fix", "maestro commit -am fix");

    assert_eq!(changed_at(&repo, "main"), "FIX");
}

#[test]
fn a_branch_moves_on_after_the_one_below_it_was_squashed() {
    let repo = pushed_repo();
    let [ada, _bo] = with_a_pull_request(&repo);
    ada.edit(LIST, "ADA", "ADA2").passed();
    ada.output_of("maestro commit -m a2 && git push -q origin feat && maestro branch next");
    ada.edit(LIST, "line07", "NEXT").passed();
    ada.output_of("maestro commit -m next");
    teammate_pushes(&repo, "git merge -q --squash origin/feat >/dev/null");

    let output = ada.output_of("maestro sync && maestro branch next --base origin/main");

    assert_contains(&output, &["merged in"]);
    assert_eq!(
        repo.sh("git diff -U0 origin/main...next | grep '^[-+][^-+]'"),
        "-line07\n+NEXT\n"
    );
}

#[test]
fn a_sync_that_added_a_file_is_taken_back_whole() {
    let repo = pushed_repo();
    let [ada, _bo] = sharing_the_list(&repo);
    teammate_pushes(&repo, "echo x > added.txt");
    let before = repo.git(&["rev-parse", "HEAD"]);

    ada.output_of("maestro sync && maestro restore --undo");

    assert_eq!(repo.git(&["rev-parse", "HEAD"]), before);
    assert_eq!(repo.git_status(), " M list.txt\n");
}
