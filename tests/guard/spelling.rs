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
    repo.sh("git diff > ~/theirs.diff");
    let beside = "--- a/notes.txt\n+++ b/notes.txt\n@@ -4,2 +4,2 @@\n four\n-five\n+5\n";
    repo.write_home("beside.diff", beside);
    [ada, bo]
}

#[test]
#[ignore = "needs patch: run by `make test-tools`"]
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
        "grep -rl TWO . --exclude-dir=.git | xargs sed -i s/TWO/2/",
        "grep -l mod src/* | xargs sed -i s/mod/use/",
        "sed -i s/TWO/2/ $(git grep -l TWO)",
        "grep -lZ one *.txt | xargs -0 sed -i s/five/5/",
        "xargs rm < ~/theirs",
        "cat ~/clean | xargs rm",
        "git diff > ~/new.diff && git apply -R ~/new.diff",
        "git apply -R ~/theirs.diff",
        "cd src && git apply --check -R ~/theirs.diff",
        "patch -R -p1 < ~/theirs.diff",
        "patch -R notes.txt < ~/theirs.diff",
        "yes | git checkout -p",
        "git apply ~/beside.diff",
        "git apply <<'EOF'\n--- a/notes.txt\n+++ b/notes.txt\n@@ -1,3 +1,3 @@\n one\n-TWO\n+2\n \
         three\nEOF\ntrue",
        "yes n | git checkout -p",
        "set -e; if [ ! -f notes.txt ]; then exit 1; fi; git reset --hard",
        "f() { test -f notes.txt && return; exit 1; }; f; git reset --hard",
        "cp -r . ~/copy; cd ~/copy/src; git checkout -- ..",
        "git diff HEAD HEAD | git apply -R",
        "git ls-files | sort -r | head -1 | xargs rm",
        "git ls-files | sort -r | tail -1 | xargs rm",
        "git reset --hard --mixed",
        "git checkout -f --no-force",
    ];

    for command in commands {
        let _row = row(command);
        let repo = TestRepo::new();
        let [_ada, bo] = ada_and_bo(&repo);
        let answer = bo.propose(command);

        repo.sh(&format!("{command} || true"));

        if repo.sh("cat notes.txt || true").contains("TWO") {
            answer.passed();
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
        "git lfs migrate import --yes --include=*.txt",
        "mise exec -- git reset --hard",
        "git filter-repo --force --path docs",
        "git diff | git apply --cached",
        "jj restore",
        "jj abandon",
        "jj commit -m all",
        "npx lint-staged",
        "uvx pre-commit run",
        "python3 -m pre_commit run",
        "nix develop -c git reset --hard",
        "printf 'y\\n' | git add -p",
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
        "jj log",
        "jj restore src",
        "lefthook run pre-commit",
        "gh pr merge 7 --squash --delete-branch",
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

#[test]
fn an_alias_or_a_wrapper_gets_the_same_way_out_as_the_plain_command() {
    let repo = TestRepo::new();
    let [_ada, bo] = ada_and_bo(&repo);

    bo.edit("notes.txt", "five", "FIVE").passed();
    bo.follow("git co -- notes.txt", "maestro discard notes.txt");

    bo.edit("notes.txt", "five", "FIVE").passed();
    bo.follow(
        "rtk git commit -am 'my words'",
        "maestro commit -am 'my words'",
    );
    assert_eq!(
        repo.sh("git show HEAD:notes.txt"),
        "one\ntwo\nthree\nfour\nFIVE\n"
    );
}

#[test]
fn tools_that_stash_or_switch_on_the_side_are_told_how_not_to() {
    let repo = TestRepo::new();
    repo.sh("git checkout -qb feature");
    for tool in ["gh", "pre-commit"] {
        repo.fake_program(tool, "true");
    }
    let [ada, bo] = ada_and_bo(&repo);
    bo.write("mine.txt", "mine\n").passed();

    bo.follow("gh pr merge -d --squash", "gh pr merge --squash");
    bo.follow("pre-commit run", "pre-commit run --files mine.txt");

    // Lefthook hides only the rest of a file that is partly staged.
    ada.output_of("git add notes.txt");
    ada.edit("notes.txt", "four", "FOUR").passed();
    bo.propose("lefthook run pre-commit").denied(&["notes.txt"]);
}

#[test]
fn emptying_the_root_is_asked_about_even_if_all_is_committed() {
    let repo = TestRepo::new();
    let ada = repo.agent("ada");

    ada.propose("rm -rf *").asked(&["remove everything in"]);
    ada.propose("rm -rf src/*").silent();
}

#[test]
fn a_file_that_the_caller_has_deleted_is_no_branch_to_switch_to() {
    let repo = TestRepo::new();
    let [_ada, bo] = ada_and_bo(&repo);

    bo.output_of("rm src/lib.rs");
    bo.sh("git checkout src/lib.rs").silent();
}

#[test]
fn a_stash_whose_changes_are_back_may_be_dropped() {
    let repo = TestRepo::new();
    repo.sh("git config diff.noprefix true; git config diff.context 0");
    let ada = repo.agent("ada");

    ada.output_of("sed -i s/two/mine/ notes.txt && git stash -q");
    ada.propose("git stash drop").asked(&["stash@{0}"]);
    ada.output_of("git stash apply -q");
    ada.propose("git stash drop").silent();

    ada.output_of("sed -i s/mine/other/ notes.txt && git commit -qam other");
    ada.error_of("git stash pop");
    ada.write("notes.txt", "resolved\n").passed();
    ada.propose("git stash drop").silent();

    repo.sh("git reset -q --hard");
    ada.propose("git stash drop").asked(&["stash@{0}"]);
}

#[test]
fn what_the_same_line_has_backed_up_is_not_asked_about() {
    let repo = TestRepo::new();
    repo.sh("git commit -q --allow-empty -m unpushed");
    let ada = repo.agent("ada");
    ada.propose("git switch -c old && git switch main && git reset --hard HEAD~1")
        .silent();
    ada.edit("notes.txt", "two", "TWO").passed();

    ada.propose("git diff > ~/p.diff && git checkout .")
        .silent();
    ada.propose("cp -r . ~/copy && git reset --hard").silent();
    ada.propose("git diff --stat > ~/p.diff && git checkout .")
        .asked(&["notes.txt"]);
    repo.agent("bo")
        .propose("git diff > ~/p.diff && git checkout .")
        .denied(&["notes.txt"]);
}
