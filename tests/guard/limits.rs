//! Permissions, resources and the prompt filter.

use serde_json::json;

use crate::support::{Session, TestRepo};

#[test]
fn an_edit_outside_is_asked_about_once_for_each_folder() {
    let repo = TestRepo::new();
    repo.put("../../notes/a", "");
    repo.sh("ln -s ../../notes link");
    let agent = repo.agent("solo");
    let call = agent.write_call("link/a", "x");
    agent.propose("echo x >> link/a").silent();
    agent
        .write("link/a", "x")
        .refused("ask", &["outside this checkout"]);
    agent.pre(&call).refused("ask", &[]);
    agent.post(&call);
    agent.write("link/b", "x").silent();
    agent.write("../../other/b", "x").refused("ask", &[]);
    agent.write("../../.claude/plans/plan.md", "x").silent();

    repo.configure("[security]\nworkspace_only = true\nallow_paths = ['~/other']");
    agent
        .propose("echo x >> link/a")
        .denied(&["workspace_only"]);
    agent.write("../../other/b", "x").silent();
    agent.propose("make > /tmp/log 2>/dev/null").silent();
}

#[test]
fn an_agent_in_a_linked_checkout_is_asked_before_it_writes_in_another() {
    let repo = TestRepo::new();
    repo.git(&["worktree", "add", "-q", "../side"]);
    let agent = Session::new(&repo, "solo").within("../side");
    agent
        .write("../app/notes.txt", "x")
        .refused("ask", &["another checkout"]);
    agent
        .propose("cp notes.txt ../app/")
        .refused("ask", &["another checkout"]);
}

#[test]
fn sensitive_files_earn_one_warning_and_our_own_a_question() {
    let repo = TestRepo::new();
    let agent = repo.agent("solo");
    agent
        .write(".env", "A=1")
        .told(&[".env is a sensitive file"]);
    agent.write(".env", "A=2").silent();
    agent.write(".env.example", "A=").silent();
    agent
        .propose("echo x >> ~/.ssh/config")
        .told(&["sensitive"]);
    agent
        .write(".maestro/hooks.toml", "")
        .refused("ask", &["own configuration"]);
    for command in [
        "rm -rf .git/maestro",
        "maestro trust --yes",
        "sh -c 'maestro allow 1'",
        "touch ~/.config/maestro/hooks.toml",
    ] {
        agent.propose(command).refused("ask", &[]);
    }
}

#[test]
fn size_time_and_slots_are_limited() {
    let repo = TestRepo::new();
    repo.configure(
        "[security]\nmax_file_bytes = 30\ncommand_timeout_seconds = 9\nmax_concurrent_operations = 1",
    );
    let (ada, bo) = (repo.agent("ada"), repo.agent("bo"));
    ada.write("big", &"x".repeat(31)).denied(&["31 bytes"]);
    let call = Session::shell_call("sleep 100");
    assert_eq!(
        ada.pre(&call).passed().input,
        json!({ "command": "sleep 100", "timeout": 9000 })
    );
    bo.write("new", "x").denied(&["in use, by a1"]);
    bo.read("notes.txt").silent();
    ada.kill();
    bo.write("new", "x").silent();
    bo.pre(&Session::call(
        "Bash",
        json!({ "command": "ls", "timeout": 500 }),
    ))
    .silent();
}

#[test]
fn a_credential_is_held_back_once_and_never_stored() {
    let repo = TestRepo::new();
    repo.configure("[security]\nblocked_prompts = ['drop\\s+table']");
    let (agent, token) = (repo.agent("solo"), format!("ghp_{}", "aB3dE5gH7".repeat(4)));
    agent
        .prompt(&format!("use {token}"))
        .refused("block", &["a GitHub token"]);
    agent.prompt(&format!("use {token}")).silent();
    agent
        .prompt("DROP  TABLE users")
        .refused("block", &["blocked_prompts"]);
    assert_eq!(repo.sh(&format!("grep -rl {token} .git || true")), "");
}

#[test]
fn a_guard_against_an_empty_variable_is_honoured_in_every_form() {
    let repo = TestRepo::new();
    let agent = repo.agent("ada");
    for command in [
        r#"[[ -n $OUT ]] && rm -rf "$OUT"/*"#,
        r#"test -z "$OUT" || rm -rf "$OUT"/*"#,
        r#"if [ -d "$OUT" ]; then rm -rf "$OUT"/*; fi"#,
        r#"if ! [ "$OUT" != "" ]; then exit 1; fi; rm -rf "$OUT"/*"#,
    ] {
        agent.propose(command).silent();
    }
    // Unquoted, the word vanishes and the test succeeds.
    agent
        .propose("[ -n $OUT ] && rm -rf $OUT/*")
        .denied(&["everything on this machine"]);
}

#[test]
fn roundabout_ways_to_discard_or_switch_are_judged_too() {
    let repo = TestRepo::new();
    let (ada, bo) = (repo.agent("ada"), repo.agent("bo"));
    ada.edit("src/lib.rs", "a", "b").silent();
    for command in [
        "git diff | git apply -R",
        "git diff src | patch -R -p1",
        "git -c rebase.autoStash=true pull --rebase",
        "gh pr checkout 12",
        "git bisect start HEAD old",
        "npx -y rimraf src",
        "uv run git stash",
        "[ -f src/lib.rs ] && echo x > src/lib.rs; git checkout .",
    ] {
        bo.propose(command).denied(&["src/lib.rs by a1"]);
    }
    for command in [
        "git diff notes.txt | git apply -R",
        "git diff | git apply -R --check",
        "gh pr view 12",
        "npx rimraf dist",
        "uv run pytest",
        "[ -f src/lib.rs ] || echo x > src/lib.rs",
        "if [[ ! -e src/lib.rs ]]; then echo x > src/lib.rs; fi",
        "GIT_INDEX_FILE=/tmp/index git add -A",
    ] {
        bo.propose(command).silent();
    }
    repo.put("notes.txt", "a person's\ntwo\n");
    bo.edit("notes.txt", "two", "2").silent();
    bo.propose("git checkout -- notes.txt")
        .refused("ask", &["notes.txt"]);
}
