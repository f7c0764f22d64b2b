//! Ignored is not the same as disposable.

use crate::support::{TestRepo, assert_contains, assert_lacks, row};

fn repo_with_ignored_files() -> TestRepo {
    let repo = TestRepo::with_files(&[
        (
            ".gitignore",
            ".env\ndata/\ntarget/\nnode_modules/\nplans/\n.claude/\n",
        ),
        ("notes.txt", "one\n"),
    ]);
    repo.write(".env", "KEY=1\n");
    repo.write("data/app.db", "rows\n");
    repo.write("target/debug/app", "built\n");
    repo.write("node_modules/x/index.js", "installed\n");
    repo
}

#[test]
fn what_no_build_makes_is_saved_and_comes_back() {
    for command in [
        "git clean -qfdx",
        "git clean -qfdX",
        "rm -rf .env data target",
        "rm .env data/app.db",
    ] {
        let _row = row(command);
        let repo = repo_with_ignored_files();
        let ada = repo.agent("ada");

        ada.sh(command)
            .warned_user(&[".env", "data/app.db", "maestro restore"]);
        assert!(!repo.root.join(".env").exists());
        repo.maestro(&["restore"]).success();

        assert_eq!(repo.sh("cat .env data/app.db"), "KEY=1\nrows\n");
        assert_lacks(
            &repo.maestro(&["history"]).success(),
            &["target", "node_modules"],
        );
    }
}

#[test]
fn build_output_and_spared_files_are_not_mentioned() {
    let repo = repo_with_ignored_files();
    let ada = repo.agent("ada");

    for command in [
        "rm -rf target/debug node_modules",
        "git clean -fdx -e .env -e data",
        "git clean -fd",
        "git clean -ndx",
    ] {
        let _row = row(command);
        ada.propose(command).silent();
    }
    assert_lacks(&repo.maestro(&["history"]).success(), &[".env"]);
}

#[test]
fn what_is_too_large_to_save_is_asked_about() {
    let repo = repo_with_ignored_files();
    repo.configure("versions.skip_over_bytes = 100");
    repo.write("data/app.db", "x".repeat(101));
    repo.write("target/big", "x".repeat(101));
    let ada = repo.agent("ada");

    ada.propose("rm -rf target").silent();
    ada.propose("rm -rf data")
        .asked(&["data/app.db", "too large to save"]);
    ada.propose("git clean -fdx").asked(&["data/app.db"]);
}

#[test]
fn anothers_ignored_file_or_checkout_is_protected() {
    let repo = repo_with_ignored_files();
    repo.sh("git worktree add -q .claude/worktrees/x -b x");
    let [ada, bo] = ["ada", "bo"].map(|name| repo.agent(name));
    ada.write("plans/next.md", "a plan\n").passed();
    ada.write("target/notes.md", "by hand\n").passed();

    bo.propose("rm -rf plans").denied(&["plans/next.md by a1"]);
    bo.propose("rm -rf target")
        .denied(&["target/notes.md by a1"]);
    ada.propose("rm -rf plans").silent();

    let cy = crate::support::Session::new(&repo, "cy").within(".claude/worktrees/x");
    cy.write("new.txt", "cy's\n").passed();
    ada.propose("git clean -ffdx").denied(&["a3"]);
    ada.propose("git clean -fdx").passed();
}

#[test]
fn a_workspace_gives_up_its_ignored_files_only_if_they_are_saved() {
    let repo = repo_with_ignored_files();
    repo.configure("versions.skip_over_bytes = 100");
    let folder = repo.sh("maestro workspace create x");
    let folder = std::path::Path::new(folder.trim());
    repo.write(folder.join(".env"), "KEY=2\n");
    repo.write(folder.join("data/big.db"), "x".repeat(101));

    let refusal = repo.maestro(&["workspace", "remove", "x"]).failure();
    assert_contains(&refusal, &["data/big.db", "--force"]);

    std::fs::remove_file(folder.join("data/big.db")).unwrap();
    assert_contains(
        &repo.sh("maestro workspace remove x"),
        &["Saved its ignored files .env"],
    );

    let history = repo.maestro(&["history", "--json"]).json();
    let version = history["versions"][0]["version"].as_str().unwrap();
    assert_eq!(
        repo.maestro(&["history", "--version", version]).success(),
        "KEY=2\n"
    );
}

#[test]
fn a_tracked_folder_is_no_build_output_whatever_its_name() {
    let repo = TestRepo::with_files(&[(".gitignore", ".env\n"), ("tools/build/run.sh", "true\n")]);
    repo.write("tools/build/.env", "KEY=1\n");

    repo.agent("ada")
        .sh("git clean -qfdx")
        .warned_user(&["tools/build/.env"]);
}
