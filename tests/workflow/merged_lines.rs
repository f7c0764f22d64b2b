//! A sync brings in commits that meet the lines of an agent's branch.

use super::{LIST, changed, changed_at, pushed_repo, squash, teammate_pushes, with_pull_request};
use crate::support::{assert_contains, row};

#[test]
fn anothers_change_to_merged_lines_stays_wholly_its_own() {
    for (new, expected) in [("BO\n", "BO"), ("ADA and more\n", "ADA and more"), ("", "")] {
        for has_gone in [false, true] {
            let _row = row((new, has_gone));
            let repo = pushed_repo();
            let ada = with_pull_request(&repo);
            ada.output_of("maestro release");
            let bo = repo.agent("bo");
            if has_gone {
                ada.end("other");
            }
            bo.edit(LIST, "ADA\n", new).passed();
            squash(&repo, "first");
            bo.output_of("maestro sync");

            assert_eq!(
                repo.sh("maestro diff --agent a1 | grep -c '^[-+]' || true"),
                "0\n"
            );
            bo.output_of("maestro commit -m bo");

            assert_eq!(changed_at(&repo, "HEAD"), expected);
            assert_eq!(repo.git_status(), "");
        }
    }
}

#[test]
fn an_agent_does_not_commit_what_a_person_has_done_to_its_merged_lines() {
    for change in [
        "sed -i s/ADA/MINE/ list.txt",
        "sed -i /ADA/d list.txt",
        "chmod +x new.txt",
    ] {
        let _row = row(change);
        let repo = pushed_repo();
        let ada = with_pull_request(&repo);
        ada.stop();
        repo.wait_for_sweeps();
        repo.sh(change);
        squash(&repo, "first");
        repo.sh("maestro sync");

        ada.write("later.txt", "x\n").passed();
        ada.output_of("maestro branch --leave && maestro commit -am later");

        assert_eq!(
            repo.git(&["show", "--name-only", "--format="]),
            "later.txt\n"
        );
    }
}

#[test]
fn a_rename_is_not_committed_without_the_lines_that_the_file_is_merged_with() {
    for (path, content) in [("new.txt", "new"), (LIST, "ADA")] {
        let _row = row(path);
        let repo = pushed_repo();
        let ada = with_pull_request(&repo);
        let bo = repo.agent("bo");
        ada.end("other");
        bo.sh(&format!("mv {path} moved.txt")).passed();
        squash(&repo, "first");
        bo.output_of("maestro sync");

        assert_contains(
            &bo.error_of("maestro commit -m move"),
            &["maestro adopt a1"],
        );
        bo.output_of("maestro adopt a1 && maestro branch --leave && maestro commit -m move");

        assert_eq!(changed(&repo.git(&["show", "HEAD:moved.txt"])), content);
        assert_eq!(repo.git_status(), "");
    }
}

#[test]
fn a_conflict_with_an_open_pull_request_takes_none_of_its_other_lines() {
    let repo = pushed_repo();
    let ada = with_pull_request(&repo);
    ada.edit(LIST, "line15", "NEEDED").passed();
    ada.output_of("maestro commit -m more");
    teammate_pushes(&repo, "sed -i s/line03/MATE/ list.txt");

    assert_contains(
        &ada.error_of("maestro sync origin/main"),
        &["list.txt, lines 4: by a1"],
    );
    assert_eq!(changed(&repo.read(LIST)), "ADA NEEDED");

    ada.edit(LIST, "ADA", "MATE").passed();
    ada.output_of("maestro commit -m agree && maestro sync origin/main");
    ada.output_of("maestro branch first --base origin/main");
    ada.edit(LIST, "NEEDED", "BETTER").passed();
    ada.output_of("maestro commit -m better");

    assert_eq!(changed(&repo.read(LIST)), "MATE BETTER");
    assert_eq!(changed_at(&repo, "first"), "MATE BETTER");
}

#[test]
fn a_local_merge_of_an_agents_branch_is_a_sync() {
    let repo = pushed_repo();
    let ada = with_pull_request(&repo);

    ada.follow(
        "git checkout main && git merge first",
        "maestro branch main && maestro sync first --merge",
    );

    assert_eq!(changed_at(&repo, "main"), "ADA");
    assert_eq!(repo.git_status(), "");
}
