//! The real pre-commit, which stashes unstaged changes while it runs.

use crate::support::hosts::connect;
use crate::support::{TestRepo, assert_contains};

/// The hook tidies only if bo's line is still in the shared checkout, at `$REAL`.
const CONFIG: &str = r#"repos:
- repo: local
  hooks:
  - id: tidy
    name: tidy
    language: system
    files: notes
    entry: sh -c 'grep -q bo "$REAL" && perl -pi -e s/ugly/neat/ notes.txt'
"#;

#[test]
#[ignore = "needs pre-commit: run by `make test-tools`"]
fn pre_commit_checks_the_callers_lines_and_never_hides_anothers() {
    let repo = TestRepo::with_files(&[
        ("notes.txt", "one\ntwo\nthree\n"),
        (".pre-commit-config.yaml", CONFIG),
    ]);
    connect(&repo);
    repo.set_env("REAL", repo.root.join("notes.txt").display());
    repo.sh("pre-commit install");
    let ada = repo.agent("ada");
    let bo = repo.agent("bo");
    ada.edit("notes.txt", "one", "ugly").silent();
    bo.edit("notes.txt", "three", "bo").passed();
    ada.write("new.txt", "new\n").passed();

    ada.propose("git add new.txt && git commit -m new")
        .denied(&["pre-commit", "maestro commit"]);

    let commit = || repo.maestro(&["commit", "-m", "ada", "--agent", "ada"]);
    assert_contains(
        &commit().failure(),
        &[
            "files were modified by this hook",
            "fix to notes.txt is in the working tree",
        ],
    );
    assert_contains(&commit().success(), &["Passed"]);

    assert_eq!(repo.git(&["show", "HEAD:notes.txt"]), "neat\ntwo\nthree\n");
    assert_eq!(repo.read("notes.txt"), "neat\ntwo\nbo\n");
}
