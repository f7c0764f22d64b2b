//! `maestro sync`.

use super::{LIST, changed, changed_at, pushed_repo, sharing_the_list, subjects, teammate_pushes};
use crate::support::{TestRepo, assert_contains, row};

const STATE: &str = "git rev-parse HEAD; git diff; git diff --cached; git status -s; maestro diff";

#[test]
fn everyones_lines_keep_their_authors_and_readers_are_told() {
    let repo = pushed_repo();
    teammate_pushes(
        &repo,
        "sed -i 's/line04/MATE/; s/line00/FIRST\\nSECOND/' list.txt; git mv src/lib.rs src/main.rs",
    );
    let [ada, bo] = sharing_the_list(&repo);
    repo.sh("sed -i s/line18/PERSON/ list.txt; echo s > staged.txt; git add staged.txt");
    bo.read("src/lib.rs").passed();
    let before = repo.sh(STATE);

    ada.output_of("maestro sync");

    assert_eq!(changed(&repo.read(LIST)), "FIRST SECOND ADA MATE BO PERSON");
    assert_eq!(repo.blame(LIST), ["a1 ADA", "a2 BO", "outside PERSON"]);
    assert_eq!(repo.git_status(), " M list.txt\nA  staged.txt\n");
    bo.poll().notified(&["src/lib.rs (by `maestro sync`"]);

    ada.output_of("maestro restore --undo");
    assert_eq!(repo.sh(STATE), before);
}

#[test]
fn local_commits_fare_as_under_git_pull() {
    for setting in [
        "pull.rebase true",
        "pull.rebase false",
        "branch.main.rebase true",
        "pull.ff true",
        "pull.ff only",
        "a.b c",
    ] {
        let _row = row(setting);
        let repo = pushed_repo();
        repo.sh(&format!(
            "git config {setting}; sed -i s/line08/LOCAL/ list.txt; git commit \
            -qam local; git mv src lib; git commit -qm moved"
        ));
        teammate_pushes(
            &repo,
            "sed -i s/line10/MATE/ list.txt; echo 'mod b;' >> src/lib.rs",
        );
        let shape = "git log --format='%T %an %p' | sed -E 's/ [0-9a-f]{7,}\\b/ parent/g' | sort";
        let by_git = repo.sh(&format!(
            "cp -a . ~/twin; cd ~/twin; git pull -q --no-edit &>/dev/null || echo refused; {shape}"
        ));
        let _agents = sharing_the_list(&repo);

        let by_us = repo.sh(&format!("maestro sync >/dev/null || echo refused; {shape}"));

        assert_eq!(by_us, by_git);
        assert_eq!(repo.blame(LIST), ["a1 ADA", "a2 BO"]);
    }
}

#[track_caller]
fn assert_refused(repo: &TestRepo, args: &str, parts: &[&str]) {
    let before = repo.sh(STATE);
    let args: Vec<&str> = args.split(' ').collect();

    assert_contains(&repo.maestro(&args).failure(), parts);
    assert_eq!(repo.sh(STATE), before);
}

#[test]
fn a_conflict_with_uncommitted_lines_changes_nothing_and_its_way_on_works() {
    let repo = pushed_repo();
    teammate_pushes(&repo, "sed -i s/line15/MATE/ list.txt; echo x > other");
    let [_ada, bo] = sharing_the_list(&repo);

    assert_refused(
        &repo,
        "sync",
        &["list.txt, lines 16: by a2\n", "maestro discard PATH"],
    );

    bo.output_of("maestro discard list.txt && maestro sync");
    assert_eq!(changed(&repo.read(LIST)), "ADA MATE");
}

#[test]
fn a_conflict_between_commits_changes_nothing_and_its_way_on_works() {
    let repo = pushed_repo();
    teammate_pushes(&repo, "sed -i s/line03/MATE/ list.txt");
    let [ada, _bo] = sharing_the_list(&repo);
    ada.output_of("maestro commit -m ada");

    assert_refused(
        &repo,
        "sync --rebase",
        &[
            "by a1 conflicts with origin/main in list.txt (lines 4)",
            "--merge",
        ],
    );

    ada.edit(LIST, "ADA", "MATE").passed();
    ada.output_of("maestro commit -m yield && maestro sync --merge");
    assert_eq!(repo.blame(LIST), ["a2 BO"]);
}

#[test]
fn no_untracked_or_ignored_file_is_overwritten() {
    for (local, cause) in [
        ("echo mine > kept", "kept, the whole file"),
        (
            "echo mine > kept; echo kept > .git/info/exclude",
            "would overwrite kept",
        ),
        (
            "mkdir kept; echo mine > kept/a; echo kept > .git/info/exclude",
            "would overwrite kept",
        ),
        (
            "echo mine > folder; echo folder > .git/info/exclude",
            "would overwrite folder/a",
        ),
        ("mkdir kept; echo mine > kept/a", "kept"),
    ] {
        let _row = row(local);
        let repo = pushed_repo();
        teammate_pushes(
            &repo,
            "echo theirs > kept; mkdir folder; echo theirs > folder/a",
        );
        repo.sh(local);

        assert_refused(&repo, "sync", &[cause]);
        assert_eq!(repo.sh("grep -rh mine --exclude-dir=.git ."), "mine\n");
    }
}

#[test]
fn a_merged_branchs_lines_become_committed_ones_also_if_they_were_changed_since() {
    let repo = pushed_repo();
    let [ada, bo] = sharing_the_list(&repo);
    bo.edit(LIST, "line04", "NEXT").passed();
    ada.write("new.txt", "new\n").passed();
    ada.output_of("maestro branch feat-a && maestro commit -m a1 && git push -q origin feat-a");
    teammate_pushes(&repo, "git merge -q --squash origin/feat-a >/dev/null");
    ada.edit(LIST, "ADA", "ADA2").passed();

    ada.output_of("maestro branch --leave && maestro sync");

    assert_eq!(repo.blame(LIST), ["a1 ADA2", "a2 NEXT", "a2 BO"]);
    assert_eq!(repo.git_status(), " M list.txt\n");
    ada.output_of("maestro commit -m a2");
    assert_eq!(
        [changed_at(&repo, "main"), subjects(&repo, "origin/main..")],
        ["ADA2", "a2"]
    );
}

#[test]
fn a_pull_that_git_refuses_is_answered_with_sync() {
    let repo = pushed_repo();
    teammate_pushes(&repo, "sed -i s/line10/MATE/ list.txt");
    let [ada, _bo] = sharing_the_list(&repo);

    ada.attempt("git pull").0.notified(&["`maestro sync`"]);
}

#[test]
fn any_name_of_a_remote_branch_is_fetched() {
    let repo = pushed_repo();
    repo.sh("git remote set-head origin main");

    for (number, name) in ["origin", "@{u}", "remotes/origin/main"].iter().enumerate() {
        teammate_pushes(&repo, &format!("echo {number} > theirs"));
        repo.maestro(&["sync", name]).success();
        assert_eq!(repo.read("theirs"), format!("{number}\n"));
    }
}

#[test]
fn a_conflict_over_a_folder_changes_nothing() {
    let repo = pushed_repo();
    repo.sh("mkdir a; seq 10 > a/1; seq 50 60 > a/2; git add a; git commit -qm a; git push -q");
    teammate_pushes(&repo, "mkdir b c; git mv a/1 b; git mv a/2 c");
    repo.sh("echo new > a/new; git add a; git commit -qm new; git fetch -q");
    repo.sh("! git merge-tree --write-tree HEAD origin/main");

    assert_refused(&repo, "sync --merge", &["conflict"]);
    assert_refused(&repo, "sync --rebase", &["conflict"]);
}
