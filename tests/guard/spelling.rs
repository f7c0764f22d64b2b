//! Other spellings of a command are judged like the plain one.

use serde_json::json;

use crate::support::{Session, TestRepo, row, tool_call};

/// Ada has changed `notes.txt`.
fn ada_and_bo(repo: &TestRepo) -> [Session<'_>; 2] {
    repo.sh(
        "git config alias.co checkout; git config alias.wipe '!git reset --hard'
        git config alias.again 'co -f'; git config alias.st status
        echo notes.txt > ~/theirs; echo src/lib.rs > ~/clean",
    );
    let [ada, bo] = ["ada", "bo"].map(|name| repo.agent(name));
    ada.edit("notes.txt", "two", "TWO").passed();
    [ada, bo]
}

#[test]
fn a_line_is_denied_exactly_if_real_git_then_loses_anothers_work() {
    let mut harmful = 0;
    let commands = [
        "git reset --har",
        "git reset --mix",
        "git checkout --forc",
        "git checkout --theirs notes.txt",
        "git checkout --ours src/lib.rs",
        "git checkout -m -- notes.txt",
        "git checkout-index -f notes.txt",
        "git checkout-index -f src/lib.rs",
        "git restore --stage notes.txt",
        "git restore --stage --work notes.txt",
        "git restore --pathspec-from-file=$HOME/theirs",
        "git restore --pathspec-from-file ~/clean",
        "git checkout --pathspec-from-file ~/theirs",
        "git rm -q --forc notes.txt",
        "git rm -q --cach notes.txt",
        "git --git-dir=.git reset --hard",
        "git co -- .",
        "git co -- src",
        "git again",
        "cd src && git wipe",
        "git -c alias.x=restore x notes.txt",
        "git st",
        "rm src/lib.rs && git checkout src/lib.rs",
        "builtin cd src && git checkout ../notes.txt",
        "builtin cd src && git checkout .",
    ];

    for command in commands {
        let _row = row(command);
        let repo = TestRepo::new();
        let [_ada, bo] = ada_and_bo(&repo);
        let answer = bo.propose(command);

        repo.sh(&format!("{command} || true"));

        if repo.sh("cat notes.txt || true").contains("TWO") {
            answer.silent();
        } else {
            answer.denied(&["notes.txt"]);
            harmful += 1;
        }
    }
    assert!((10..commands.len()).contains(&harmful));
}

#[test]
fn git_is_followed_through_other_tools() {
    let repo = TestRepo::new();
    let [_ada, bo] = ada_and_bo(&repo);

    for command in [
        "rtk git add -A",
        "mise exec -- git reset --hard",
        "git filter-repo --force --path docs",
        "pre-commit run",
    ] {
        let _row = row(command);
        bo.propose(command).denied(&["notes.txt"]);
    }
    for command in [
        "rtk git status",
        "man git reset --hard",
        "kubectl exec pod -- git reset --hard",
        "pre-commit run --files src/lib.rs",
        "pre-commit install",
    ] {
        let _row = row(command);
        bo.propose(command).silent();
    }
}

#[test]
fn a_monitor_is_a_shell_and_no_background_command_gets_a_time_limit() {
    let repo = TestRepo::new();
    repo.configure("security.command_timeout_seconds = 9");
    let [_ada, bo] = ada_and_bo(&repo);
    let put = |tool, input| bo.call_tool(&tool_call(tool, input), || ());

    put("Monitor", json!({ "command": "git reset --hard" })).denied(&["notes.txt"]);
    put("Monitor", json!({ "command": "tail -f log" })).silent();
    put("Monitor", json!({ "ws": { "url": "ws://localhost" } })).silent();
    put(
        "Bash",
        json!({ "command": "sleep 60", "run_in_background": true }),
    )
    .silent();
}
