//! One file has one name, wherever it lies and however it is reached.

use serde_json::json;

use crate::support::{Session, TestRepo, row};

#[test]
fn every_spelling_of_a_path_meets_the_same_claim() {
    let repo = TestRepo::new();
    let ada = repo.agent("ada");
    let bo = repo.agent("bo");
    ada.write("src/é [x] *.rs", "ada\n").silent();
    repo.sh("ln -s src link; ln -s 'src/é [x] *.rs' alias; ln -s app ../door");

    for path in [
        "link/é [x] *.rs",
        "alias",
        "src/../src/./é [x] *.rs",
        "../door/src/é [x] *.rs",
    ] {
        let _row = row(path);
        bo.write(path, "bo\n").denied(&["src/é [x] *.rs"]);
    }

    bo.within("src").write("é [x] *.rs", "bo\n").denied(&["a1"]);
    bo.within("../door").write("alias", "bo\n").denied(&["a1"]);
    let outsider = Session::new(&repo, "outsider").within("..");
    outsider.write("app/alias", "x\n").denied(&["a1"]);
}

#[test]
fn a_submodule_is_seen_from_inside_and_from_above() {
    let repo = TestRepo::new();
    repo.sh("git clone -q . ../library
             git -c protocol.file.allow=always submodule -q add ../library vendor
             git commit -qm vendor");
    let above = repo.agent("above");
    let inside = Session::new(&repo, "inside").within("vendor");

    above.edit("vendor/notes.txt", "one", "1").silent();
    inside.write("notes.txt", "x\n").denied(&["a1"]);

    repo.sh("git -C vendor commit -qam change");
    inside.write("notes.txt", "x\n").passed();
    above
        .write("notes.txt", "the outer file is another\n")
        .silent();
}

#[test]
fn protection_needs_neither_a_commit_nor_a_repository() {
    for (name, repo) in [
        ("no commit", TestRepo::with_files(&[])),
        ("no repository", TestRepo::without_git()),
    ] {
        let _row = row(name);
        let ada = repo.agent("ada");
        let bo = repo.agent("bo");

        ada.write("src/new.txt", "ada\n").silent();

        bo.within("src").write("new.txt", "bo\n").denied(&["a1"]);
        assert_eq!(repo.agent_status("ada")["files"], json!(["src/new.txt"]));
    }
}

#[test]
fn claims_follow_a_repository_that_is_moved() {
    let repo = TestRepo::new();
    let ada = repo.agent("ada");
    let bo = repo.agent("bo");
    ada.write("new.txt", "ada\n").silent();

    repo.wait_for_sweeps();
    repo.sh("cd ..; mv app moved; mkdir app");

    bo.within("../moved")
        .write("new.txt", "bo\n")
        .denied(&["a1"]);
}
