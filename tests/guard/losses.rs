//! Shell commands of an agent that works alone.

use super::fixture;
use crate::support::{TestRepo, assert_contains, row, shell_call};

#[test]
fn catastrophes_are_denied() {
    let repo = fixture();
    let agent = repo.agent("solo");

    for command in [
        "rm -rf /",
        "rm -rf /*",
        "mkfs.ext4 /dev/sda1",
        "dd if=x of=/dev/sda",
        ":(){ :|:& };:",
    ] {
        let _row = row(command);
        agent.propose(command).denied(&["This would"]);
    }
}

#[test]
fn another_loss_is_asked_about_with_what_would_be_lost() {
    let repo = fixture();
    let agent = repo.agent("solo");

    agent
        .propose("git reset --hard")
        .asked(&["src/main.rs", "git stash -u", "maestro allow "]);
    agent
        .propose("git branch -D feature/login")
        .asked(&["1 commit of feature/login"]);
}

#[test]
fn what_the_same_line_has_committed_is_not_lost() {
    let repo = fixture();
    let command = "git add -A && git commit -m wip && git reset --hard && git clean -fd";

    repo.agent("solo").propose(command).silent();
}

#[test]
fn a_guard_against_an_empty_variable_is_honoured_in_every_form() {
    let repo = TestRepo::new();
    let agent = repo.agent("solo");

    for command in [
        r#"[[ -n $OUT ]] && rm -rf "$OUT"/*"#,
        r#"test -z "$OUT" || rm -rf "$OUT"/*"#,
        r#"if [ -d "$OUT" ]; then rm -rf "$OUT"/*; fi"#,
        r#"if ! [ "$OUT" != "" ]; then exit 1; fi; rm -rf "$OUT"/*"#,
    ] {
        let _row = row(command);
        agent.propose(command).silent();
    }
}

#[test]
fn an_unquoted_test_for_an_empty_variable_guards_nothing() {
    let repo = TestRepo::new();

    // The word vanishes, and `[ -n ]` succeeds.
    let answer = repo.agent("solo").propose("[ -n $OUT ] && rm -rf $OUT/*");

    answer.denied(&["everything on this machine"]);
}

#[test]
fn explain_gives_the_decision_and_changes_nothing() {
    let repo = fixture();

    let refusal = repo
        .maestro(&["explain", "--json", "git checkout ."])
        .json();
    let pass = repo.maestro(&["explain", "ls > out"]).success();

    assert_eq!(refusal["decision"], "ask");
    assert_eq!(refusal["rule"], "loss_guard");
    assert_eq!(refusal["writes"][0], "docs/guide.md");
    assert_contains(&pass, &["pass", "writes out"]);
    assert!(!repo.store_dir().exists());
}

#[test]
fn allow_lets_exactly_that_call_through_once() {
    let repo = fixture();
    let agent = repo.agent("solo");
    let other = repo.agent("other");
    let reason = agent.propose("git stash drop").asked(&[]);

    let id = reason.rsplit(' ').next().unwrap();
    repo.maestro(&["allow", id]).success();

    agent.propose("git stash clear").asked(&[]);
    other.propose("git stash drop").asked(&[]);
    agent.propose("git stash drop").silent();
    agent.propose("git stash drop").asked(&[]);
}

#[test]
fn allow_refuses_an_unknown_id() {
    let repo = fixture();
    repo.agent("solo").propose("git stash drop").asked(&[]);

    let error = repo.maestro(&["allow", "nonsense"]).failure();

    assert_contains(&error, &["no refusal"]);
}

#[test]
fn allow_commands_passes_only_the_matching_part_of_a_line() {
    let repo = fixture();
    repo.configure("security.allow_commands = ['git clean *']");
    let agent = repo.agent("solo");

    agent.propose("git clean -fd").silent();
    agent.propose("git clean -fd; git reset --hard").asked(&[]);
}

#[test]
fn deny_commands_matches_commands_and_not_their_arguments() {
    let repo = fixture();
    repo.configure("security.deny_commands = ['terraform destroy*']");
    let agent = repo.agent("solo");

    agent
        .propose("cd src && sudo terraform destroy -auto-approve")
        .denied(&["terraform destroy*"]);
    agent.propose("echo terraform destroy").silent();
}

#[test]
fn a_command_too_large_or_too_deep_passes_with_a_recorded_reason() {
    let too_large = format!("rm -rf ~ {}", "x".repeat(1 << 20));
    let too_deep = format!("{}rm -rf ~{}", "( ".repeat(101), " )".repeat(101));

    for (name, command) in [("too large", too_large), ("too deep", too_deep)] {
        let _row = row(name);
        let repo = TestRepo::new();

        let output = repo
            .agent("solo")
            .run_hook("pre-tool", shell_call(&command));

        assert_eq!(output.success(), "");
        assert_eq!(repo.journal("fault").len(), 1);
    }
}

#[test]
fn an_everyday_command_needs_no_other_program() {
    let repo = TestRepo::new();
    let agent = repo.agent("solo");
    let _other = repo.agent("other");
    repo.set_env("PATH", "/nowhere");

    for command in [
        "cargo test",
        "git status",
        "ls | head",
        "cd \"$(git rev-parse --show-toplevel)\" && make > build.log",
    ] {
        let _row = row(command);
        agent.pre_tool(&shell_call(command)).silent();
    }
}

#[test]
fn applying_one_stash_excuses_dropping_only_that_one() {
    let repo = TestRepo::new();
    repo.sh("echo 1 >> notes.txt; git stash -q; echo 2 >> src/lib.rs; git stash -q");
    let ada = repo.agent("ada");

    ada.propose("git stash apply && git stash drop").passed();
    ada.propose("git stash apply 'stash@{1}' && git stash drop")
        .asked(&["stash@{0}"]);
    ada.propose("git stash apply && git stash clear")
        .asked(&["stash@{1}"]);
}
