//! Locks, hooks and identity, which all checkouts share.

use super::{apart, judge};
use crate::support::{TestRepo, row, wait_until};

#[test]
fn a_lock_is_removed_only_when_no_git_holds_it() {
    let repo = TestRepo::new();
    repo.sh("mkfifo ~/gate");
    repo.write_script(".git/hooks/pre-commit", "touch ~/waiting; cat ~/gate");
    let [ada, bo] = ["ada", "bo"].map(|name| repo.agent(name));
    ada.edit("notes.txt", "two", "TWO").passed();
    let command = "rm -f .git/index.lock && git status -s";

    let refusal = std::thread::scope(|scope| {
        scope.spawn(|| ada.run_unhooked("git commit -qm two notes.txt").success());
        wait_until("the hook to run", || repo.home.join("waiting").exists());
        let refusal = judge(&bo, command);
        repo.sh("echo > ~/gate");
        refusal
    });

    assert_eq!(bo.output_of(refusal.instead().unwrap()), "");
    refusal.denied(&["index.lock is not stale", "git commit", "for a1"]);
    repo.write(".git/index.lock", "");
    judge(&bo, command).silent();
}

#[test]
fn hooks_and_identity_are_asked_about_only_beside_another_agent() {
    let repo = TestRepo::new();
    repo.sh("git config user.email same@example.com");
    let [ada, bo] = apart(&repo);
    let changes = [
        "git config user.name Bot",
        "git config --global user.email bot@example.com",
        "git config --unset user.email",
        "git config core.hooksPath /dev/null",
        "pre-commit install",
        "rm -rf ~/projects/app/.git/hooks",
    ];

    for command in changes {
        let _row = row(command);
        judge(&bo, command).asked(&["for every checkout, and so for a1"]);
    }
    for command in [
        "git config user.name",
        "git config --get user.name Bot",
        "git config user.email same@example.com",
        "git config --worktree user.name Bot",
        "git config core.pager cat",
        "mkdir fixture && cd fixture && git init -q && git config user.name Test",
        "pre-commit install --help",
        "git -c user.name=Bot status",
    ] {
        let _row = row(command);
        judge(&bo, command).silent();
    }

    ada.end("other");
    judge(&bo, changes[0]).silent();
}
