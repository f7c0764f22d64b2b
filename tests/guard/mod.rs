//! The shell guard. The commands in the case files are only ever text to judge.

mod limits;
mod sharing;

use serde_json::{Value, json};

use crate::support::{Ran, Session, TestRepo, assert_has, project_root};

fn fixture() -> TestRepo {
    let repo = TestRepo::bare();
    std::fs::remove_dir_all(&repo.home).unwrap();
    Ran::of(
        repo.command(project_root().join("tests/guard/make-fixture"))
            .current_dir("/")
            .arg(&repo.home),
        b"",
    )
    .ok();
    repo
}

fn cases(name: &str) -> Vec<Value> {
    let text = std::fs::read_to_string(project_root().join("tests/guard").join(name)).unwrap();
    text.lines()
        .map(|line| serde_json::from_str(line).unwrap())
        .collect()
}

fn misjudged(file: &str) -> Vec<String> {
    let repo = fixture();
    let agent = repo.agent("solo");
    let judge = |case: &Value| {
        let answer = agent.propose(case["command"].as_str().unwrap());
        (answer.decision.is_empty() != (case["expect"] == "pass"))
            .then(|| format!("{case} {}", answer.reason))
    };
    cases(file).iter().filter_map(judge).collect()
}

fn misread(file: &str) -> Vec<String> {
    let repo = fixture();
    let read = |case: &Value| {
        let explained = repo
            .maestro(&["explain", "--json", "--", case["command"].as_str().unwrap()])
            .json();
        (explained["writes"] != case["writes"])
            .then(|| format!("{case} got {}", explained["writes"]))
    };
    cases(file).iter().filter_map(read).collect()
}

#[test]
fn sample_commands_are_stopped_or_passed_as_labelled() {
    assert_eq!(misjudged("commands.jsonl").join("\n"), "");
}

#[test]
fn sample_commands_write_exactly_the_labelled_files() {
    assert_eq!(misread("writes.jsonl").join("\n"), "");
}

#[test]
fn fresh_commands_are_stopped_or_passed_as_labelled() {
    assert_eq!(misjudged("fresh-commands.jsonl").join("\n"), "");
}

#[test]
fn fresh_commands_write_exactly_the_labelled_files() {
    assert_eq!(misread("fresh-writes.jsonl").join("\n"), "");
}

#[test]
fn catastrophes_are_denied_and_other_losses_asked_about() {
    let repo = fixture();
    let agent = repo.agent("solo");
    for command in [
        "rm -rf /",
        "rm -rf /*",
        "mkfs.ext4 /dev/sda1",
        "dd if=x of=/dev/sda",
        ":(){ :|:& };:",
    ] {
        agent.propose(command).denied(&["This would"]);
    }
    agent
        .propose("git reset --hard")
        .refused("ask", &["src/main.rs", "git stash -u", "maestro allow "]);
    agent
        .propose("git branch -D feature/login")
        .refused("ask", &["1 commit of feature/login"]);
    agent
        .propose("git add -A && git commit -m wip && git reset --hard && git clean -fd")
        .silent();
}

#[test]
fn explain_gives_the_decision_and_changes_nothing() {
    let repo = fixture();
    let explained = repo
        .maestro(&["explain", "--json", "git checkout ."])
        .json();
    assert_eq!(
        json!([
            explained["decision"],
            explained["rule"],
            explained["writes"][0]
        ]),
        json!(["ask", "loss_guard", "docs/guide.md"])
    );
    assert_has(
        &repo.maestro(&["explain", "ls > out"]).ok(),
        &["pass", "writes out"],
    );
    assert!(!repo.store().exists());
}

#[test]
fn allow_lets_exactly_that_call_through_once() {
    let repo = fixture();
    let (agent, other) = (repo.agent("solo"), repo.agent("other"));
    let reason = agent.propose("git stash drop").refused("ask", &[]);
    assert_has(
        &repo.maestro(&["allow", "nonsense"]).failure(),
        &["no refusal"],
    );
    repo.maestro(&["allow", reason.rsplit(' ').next().unwrap()])
        .ok();
    agent.propose("git stash clear").refused("ask", &[]);
    other.propose("git stash drop").refused("ask", &[]);
    agent.propose("git stash drop").silent();
    agent.propose("git stash drop").refused("ask", &[]);
}

#[test]
fn settings_allow_and_deny_commands_by_pattern() {
    let repo = fixture();
    repo.configure(
        "[security]\nallow_commands = ['git clean *']\ndeny_commands = ['terraform destroy*']",
    );
    let agent = repo.agent("solo");
    agent.propose("git clean -fd").silent();
    agent
        .propose("git clean -fd; git reset --hard")
        .refused("ask", &[]);
    agent
        .propose("cd src && sudo terraform destroy -auto-approve")
        .denied(&["terraform destroy*"]);
    agent.propose("echo terraform destroy").silent();
}

#[test]
fn a_command_too_large_or_too_deep_passes_with_a_recorded_reason() {
    let repo = TestRepo::new();
    let agent = repo.agent("solo");
    for command in [
        format!("rm -rf ~ {}", "x".repeat(1 << 20)),
        format!("{}rm -rf ~{}", "( ".repeat(101), " )".repeat(101)),
    ] {
        assert_eq!(
            Ran::of(
                &mut agent.hook("pre-tool"),
                agent.payload(Session::shell_call(&command)).as_bytes()
            )
            .ok(),
            ""
        );
    }
    assert_eq!(repo.logged("fault").len(), 2);
}

#[test]
fn an_everyday_command_needs_no_other_program() {
    let repo = TestRepo::new();
    let (agent, _other) = (repo.agent("solo"), repo.agent("other"));
    repo.set("PATH", "/nowhere");
    for command in [
        "cargo test",
        "git status",
        "ls | head",
        "cd \"$(git rev-parse --show-toplevel)\" && make > build.log",
    ] {
        agent.pre(&Session::shell_call(command)).silent();
    }
}
