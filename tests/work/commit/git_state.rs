//! States of a repository in which a commit must stop, or leave something out.

use super::{commit, committed};
use crate::support::{TestRepo, assert_contains, assert_lacks, row};

#[test]
fn unresolved_conflicts_stop_a_commit() {
    let repo = TestRepo::new();
    repo.sh("echo stashed > notes.txt; git stash -q; echo main > notes.txt; git commit -qam main");
    repo.agent("ada").sh("git stash pop || true").passed();

    assert_contains(
        &commit(&repo, "ada", &["."]).failure(),
        &["conflicts in notes.txt"],
    );
}

#[test]
fn a_commit_that_git_cannot_make_says_why_and_changes_nothing() {
    let rows = [
        ("touch .git/index.lock", "index.lock"),
        (
            "printf '#!/bin/sh\\necho frozen >&2; exit 1' > .git/hooks/reference-transaction
             chmod +x .git/hooks/*",
            "frozen",
        ),
    ];
    for (setup, cause) in rows {
        let _row = row(setup);
        let repo = TestRepo::new();
        repo.agent("ada").write("new.txt", "new\n").silent();
        repo.sh(setup);

        assert_contains(&commit(&repo, "ada", &[]).failure(), &[cause]);
        assert_eq!(repo.git_status(), "?? new.txt\n");
    }
}

#[test]
fn all_work_that_is_left_out_is_named() {
    let repo = TestRepo::with_files(&[
        (".gitignore", "*.env\n"),
        ("marked", "a\n"),
        ("gone", "a\n"),
    ]);
    repo.sh("git clone -q . ../library
git -c protocol.file.allow=always submodule -q add ../library sub; git commit -qm sub
git update-index --skip-worktree marked");
    let ada = repo.agent("ada");
    for path in ["local.env", "marked", "gone", "sub/new", "taken"] {
        ada.write(path, "ada\n").passed();
    }
    repo.git(&["checkout", "gone"]);

    let output = commit(&repo, "ada", &[]).success();

    assert_contains(
        &output,
        &[
            "ignores them: changes in local.env",
            "assume-unchanged: changes in marked",
            "submodule: changes in sub/new",
            "working tree: changes in gone",
        ],
    );
    assert_eq!(repo.sh("git show --format= --name-only"), "taken\n");
}

#[test]
fn only_the_callers_own_staged_removals_are_committed() {
    let repo = TestRepo::new();
    repo.agent("bo").sh("git rm -q --cached notes.txt").passed();

    repo.agent("ada")
        .sh("git rm -qr --cached src && maestro commit -m untrack")
        .passed();

    assert_eq!(repo.sh("git ls-tree -r --name-only HEAD"), "notes.txt\n");
    assert_eq!(repo.read("src/lib.rs"), "mod a;\n");
}

#[test]
fn a_commit_that_may_be_anothers_is_not_amended() {
    let repo = TestRepo::new();
    repo.agent("ada").write("adas", "a\n").silent();
    repo.agent("bo").write("bos", "b\n").passed();
    assert_contains(
        &commit(&repo, "bo", &["--amend"]).failure(),
        &["is not known who made"],
    );

    commit(&repo, "ada", &[]).success();

    assert_contains(&commit(&repo, "bo", &["--amend"]).failure(), &["is a1's"]);
    assert_eq!(committed(&repo, "adas"), "a\n");
}

#[test]
fn a_dry_run_lists_the_files_and_commits_nothing() {
    let repo = TestRepo::new();
    repo.agent("ada").write("adas", "a\n").silent();
    repo.agent("bo").write("bos", "b\n").passed();

    let output = commit(&repo, "ada", &["--dry-run"]).success();

    assert_contains(&output, &["adas"]);
    assert_lacks(&output, &["bos"]);
    assert_eq!(repo.git_status(), "?? adas\n?? bos\n");
}

#[test]
fn git_applies_the_diff_of_any_kind_of_file() {
    let repo = TestRepo::with_files(&[("binary", "\0old"), ("windows", "a\r\n\r\nb\r\n")]);
    repo.agent("ada")
        .sh(
            r#"printf '\0new' > binary; printf '\0\1' > 'new binary'; : > empty
printf 'a\r\n\r\nB\t\033' > windows; printf 'caf\351\n' > 'né "w"'"#,
        )
        .passed();

    repo.sh("maestro diff --agent a1 > ../patch; git clone -q . ../copy
git -C ../copy apply ../patch; diff -r -x .git . ../copy");
}

#[test]
fn a_file_of_a_nested_repository_is_not_taken_for_the_outer_ones() {
    let repo = TestRepo::new();
    repo.sh("git init -q nested; echo inner > nested/notes.txt");

    assert_contains(
        &repo.maestro(&["blame", "nested/notes.txt"]).failure(),
        &["another repository"],
    );
}

#[test]
fn a_file_in_the_place_of_anothers_removed_folder_waits_for_that_removal() {
    let repo = TestRepo::new();
    repo.agent("bo").sh("rm -r src").passed();
    repo.agent("ada").write("src", "a file now\n").passed();

    assert_contains(
        &commit(&repo, "ada", &[]).failure(),
        &["also remove src/lib.rs"],
    );
}

#[test]
fn a_mistyped_path_is_refused_and_a_removed_one_is_not() {
    let repo = TestRepo::new();
    repo.agent("ada")
        .sh("rm -r src; echo six >> notes.txt")
        .passed();

    assert_contains(
        &commit(&repo, "ada", &["src", "ntoes.txt"]).failure(),
        &["ntoes.txt"],
    );
    commit(&repo, "ada", &["src", "notes.txt"]).success();
    assert_eq!(repo.git_status(), "");
}

#[test]
fn a_large_files_new_mode_is_not_committed_with_anothers_content() {
    let repo = TestRepo::with_files(&[("large", "0123456789\n")]);
    repo.configure("[versions]\nskip_over_bytes = 8\n");
    repo.agent("bo")
        .write("large", "by bo, and large\n")
        .passed();
    repo.agent("ada").sh("touch large; chmod +x large").passed();

    let output = commit(&repo, "ada", &[]);

    assert!(matches!(output.code, Some(0 | 1)), "{output:?}");
    assert_eq!(committed(&repo, "large"), "0123456789\n");
}

#[test]
fn a_workspaces_detached_commits_are_not_lost_under_reftable() {
    let repo = TestRepo::without_git();
    if !super::has_git(&repo, [2, 45]) {
        return;
    }
    repo.sh("git init -q -b main --ref-format=reftable; git commit -qm first --allow-empty");
    repo.sh("cd \"$(maestro workspace create x)\"
             git switch -q --detach; echo x > x; git add x; git commit -qm detached");

    let error = repo.maestro(&["workspace", "remove", "x"]).failure();

    assert_contains(&error, &["1 unmerged commit"]);
}

#[test]
fn a_filter_that_only_anothers_attributes_ask_for_stops_the_commit() {
    let repo = TestRepo::new();
    repo.git(&["config", "filter.shout.clean", "tr a-z A-Z"]);
    let [ada, bo] = ["ada", "bo"].map(|name| repo.agent(name));
    bo.write(".gitattributes", "*.loud filter=shout\n").passed();
    bo.stop();
    ada.write("a.loud", "quiet\n").passed();
    ada.write("plain", "quiet\n").passed();

    assert_contains(
        &commit(&repo, "ada", &[]).failure(),
        &[".gitattributes", "a.loud"],
    );
    commit(&repo, "ada", &["plain"]).success();
    commit(&repo, "ada", &["--with", "bo", ".gitattributes", "a.loud"]).success();

    assert_eq!(committed(&repo, "a.loud"), "QUIET\n");
}
