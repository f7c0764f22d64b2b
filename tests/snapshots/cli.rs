//! The output of the commands.

use serde_json::json;

use super::Transcript;
use crate::runs::repo_with_fake_host;
use crate::support::{Session, TestRepo};

/// Ada and Bo each have a line in notes.txt. Ada also has a new file, and Bo waits for it.
fn two_agents_at_work(repo: &TestRepo) -> [Session<'_>; 2] {
    let ada = repo.agent("ada");
    let bo = repo.agent("bo");
    repo.wait_for_sweeps();

    ada.edit("notes.txt", "two", "TWO").passed();
    ada.write("new.txt", "new\n").passed();
    bo.edit("notes.txt", "five", "FIVE").passed();
    bo.write("new.txt", "mine\n").denied(&[]);
    [ada, bo]
}

#[test]
fn help() {
    let repo = TestRepo::new();
    let mut transcript = Transcript::new(&repo);

    transcript.run("maestro --help");
    transcript.run("maestro commit --help");
    transcript.run("maestro comit");

    transcript.assert_snapshot("help");
}

#[test]
fn an_empty_repository() {
    let repo = TestRepo::new();
    let mut transcript = Transcript::new(&repo);

    for command in [
        "status",
        "status --json",
        "statusline",
        "log",
        "diff",
        "history",
        "restore",
        "workspace list",
        "run status",
        "hooks failures",
    ] {
        transcript.run(&format!("maestro {command}"));
    }

    transcript.assert_snapshot("empty_repository");
}

#[test]
fn looking_at_work() {
    let repo = TestRepo::new();
    let _agents = two_agents_at_work(&repo);
    let mut transcript = Transcript::new(&repo);

    transcript.run("maestro status");
    transcript.run("maestro status --json");
    transcript.run("maestro statusline");
    transcript.run("maestro diff --all");
    transcript.run("maestro diff --agent a2");
    transcript.run("maestro blame notes.txt");
    transcript.run("maestro blame notes.txt --json");
    transcript.run("maestro log new.txt");
    transcript.run("maestro explain --agent a2 'git checkout .'");

    transcript.assert_snapshot("looking_at_work");
}

#[test]
fn committing() {
    let repo = TestRepo::new();
    let [ada, bo] = two_agents_at_work(&repo);
    ada.edit("src/lib.rs", "mod a;\n", "mod a;\nopen\nclose\n")
        .passed();
    bo.edit("src/lib.rs", "open\n", "open\nbody\n").passed();
    let mut transcript = Transcript::new(&repo);

    transcript.run("maestro commit -m 'Add a body'");
    transcript.run("maestro commit -m 'Add a body' --agent a2");
    transcript.run("maestro commit -m 'Add a block' --agent a1");
    transcript.run("maestro commit -m 'Add a block' --agent a1");
    transcript.run("maestro commit -m 'Add a body' --agent a2");

    transcript.assert_snapshot("committing");
}

#[test]
fn restoring() {
    let repo = TestRepo::new();
    let _agents = two_agents_at_work(&repo);
    repo.sh("git reset -q --hard; git clean -qf");
    let mut transcript = Transcript::new(&repo);

    transcript.run("maestro restore --agent a1");
    transcript.run("maestro restore --agent a1");
    transcript.run("maestro restore --agent a2");
    transcript.run("maestro restore --undo --agent a2");
    transcript.run("maestro restore notes.txt --version 0000");

    transcript.assert_snapshot("restoring");
}

#[test]
fn handing_work_over() {
    let repo = TestRepo::new();
    let [ada, _bo] = two_agents_at_work(&repo);
    let mut transcript = Transcript::new(&repo);

    transcript.run("maestro send a1 'Please release new.txt' --agent a2");
    transcript.run("maestro inbox --agent a2");
    transcript.run("maestro inbox --agent a1");
    transcript.run("maestro release new.txt --agent a1");
    transcript.run("maestro adopt a1 --agent a2");
    ada.kill();
    transcript.run("maestro adopt a1 --agent a2");

    transcript.assert_snapshot("handing_work_over");
}

#[test]
fn workspaces() {
    let repo = TestRepo::new();
    let mut transcript = Transcript::new(&repo);

    transcript.run("maestro workspace create parser");
    transcript.run("maestro workspace create parser");
    repo.sh("touch $(git worktree list | tail -1 | cut -d' ' -f1)/draft.txt");
    transcript.run("maestro workspace list");
    transcript.run("maestro workspace remove parser");
    transcript.run("maestro workspace remove parser --force");
    transcript.run("maestro workspace remove parser");

    transcript.assert_snapshot("workspaces");
}

#[test]
fn runs() {
    let repo = repo_with_fake_host();
    let tasks = json!([
        { "id": "W1", "prompt": "echo x > x; echo wrote x", "writes": true },
        { "id": "W2", "prompt": "echo it broke; false" },
    ]);
    repo.write("../plan.json", json!({ "tasks": tasks }).to_string());
    let mut transcript = Transcript::new(&repo);

    transcript.run("maestro run plan 'Fix the parser'");
    transcript.run("maestro run plan $'parallel:\\n- add a test\\n- review it after 1'");
    transcript.run("maestro run start ../plan.json");
    transcript.run("maestro run wait R1");
    transcript.run("maestro run land R1");
    transcript.run("maestro run land R1 --partial");
    transcript.run("maestro run cancel R2");

    transcript.assert_snapshot("runs");
}

#[test]
fn configuration() {
    let repo = TestRepo::new();
    repo.configure("coordination.granularity = 'file'\nhooks.timeout = 5");
    repo.write(".maestro/hooks.toml", "[[on.stop]]\ncommand = 'make test'");
    let mut transcript = Transcript::new(&repo);

    transcript.run("maestro config");
    transcript.run("maestro trust");
    transcript.run("maestro trust --yes");
    transcript.run("maestro hooks list");

    transcript.assert_snapshot("configuration");
}
