//! The real pre-commit, which stashes unstaged changes while it runs.

use crate::support::{TestRepo, assert_has};

const CONFIG: &str = "repos:
- repo: local
  hooks:
  - {id: tidy, name: tidy, language: system, files: notes, entry: 'sh -c ''grep -q bo \"$REAL\" && perl -pi -e s/ugly/neat/ notes.txt'''}
";

#[test]
fn pre_commit_checks_the_callers_lines_and_never_hides_anothers() {
    let repo = TestRepo::with(&[
        ("notes.txt", "one\ntwo\nthree\n"),
        (".pre-commit-config.yaml", CONFIG),
    ]);
    super::connect(&repo);
    repo.set("REAL", repo.root.join("notes.txt").display());
    repo.sh("pre-commit install");
    let (ada, bo) = (repo.agent("ada"), repo.agent("bo"));
    ada.edit("notes.txt", "one", "ugly").silent();
    bo.edit("notes.txt", "three", "bo").passed();
    ada.write("new.txt", "new\n").passed();
    ada.propose("git add new.txt && git commit -m new")
        .denied(&["pre-commit", "maestro commit"]);
    let commit = || repo.maestro(&["commit", "-m", "ada", "--agent", "ada"]);
    assert_has(
        &commit().failure(),
        &[
            "files were modified by this hook",
            "fix to notes.txt is in the working tree",
        ],
    );
    assert_has(&commit().ok(), &["Passed"]);
    assert_eq!(
        repo.git(&["show", "HEAD:notes.txt"]) + &repo.get("notes.txt"),
        "neat\ntwo\nthree\nneat\ntwo\nbo\n"
    );
}
