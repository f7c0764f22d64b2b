//! Real Claude Code clients in one checkout.

use serde_json::json;

use super::model::{Gate, Step, shell, write};
use super::{Running, WORKER, claude, connect};
use crate::support::{Ran, TestRepo, assert_has, project_root};

#[test]
fn both_plugins_pass_strict_validation() {
    let repo = TestRepo::new();
    connect(&repo);
    for plugin in ["maestro-worker", "maestro-orchestrator"] {
        Ran::of(
            repo.command("claude")
                .args(["plugin", "validate", "--strict"])
                .arg(project_root().join("plugins").join(plugin)),
            b"",
        )
        .ok();
    }
}

#[test]
fn the_second_client_is_denied_until_the_first_is_killed() {
    let repo = TestRepo::new();
    let (model, gate, file) = (connect(&repo), Gate::default(), repo.root.join("new.txt"));
    model.script(
        "first job",
        [write(file.clone(), "first\n"), Step::Wait(gate.clone())],
    );
    model.script("second job", [write(file.clone(), "second\n")]);
    model.script("third job", [write(file, "third\n")]);
    let first = Running::start(&mut claude(&repo, "first job", WORKER));
    gate.reached();
    Ran::of(&mut claude(&repo, "second job", WORKER), b"").ok();
    assert_has(
        &model.seen("second job"),
        &[
            "a1 (task: \"first job\") holds new.txt",
            "new.txt has uncommitted work by a1",
        ],
    );
    assert_eq!(repo.get("new.txt"), "first\n");
    assert!(!model.seen("first job").contains("Maestro: "));

    drop(first);
    Ran::of(&mut claude(&repo, "third job", WORKER), b"").ok();
    assert_has(&model.seen("third job"), &["left by a1"]);
    assert_eq!(
        (repo.get("new.txt").as_str(), repo.logged("fault")),
        ("third\n", vec![])
    );
    gate.open();
}

#[test]
fn sibling_subagents_block_each_other_but_not_their_parent() {
    let repo = TestRepo::new();
    let (model, file) = (connect(&repo), repo.root.join("new.txt"));
    let (elder, parent) = (Gate::default(), Gate::default());
    let delegate = |prompt: &str, background: bool| {
        Step::Tool(
            "Agent",
            json!({ "description": "help", "prompt": prompt, "subagent_type": "general-purpose", "run_in_background": background }),
        )
    };
    let steps = [
        delegate("elder job", true),
        Step::Wait(parent.clone()),
        delegate("younger job", false),
        write(file.clone(), "parent\n"),
    ];
    model.script("parent job", steps);
    model.script(
        "elder job",
        [write(file.clone(), "elder\n"), Step::Wait(elder.clone())],
    );
    model.script("younger job", [write(file, "younger\n")]);
    let client = Running::start(&mut claude(&repo, "parent job", WORKER));
    elder.reached();
    parent.open();
    crate::support::wait_until("the parent's write", || repo.get("new.txt") == "parent\n");
    elder.open();
    client.finish();
    assert_has(
        &model.seen("younger job"),
        &["uncommitted work by a2 (task: \"elder job\")"],
    );
    assert_eq!(repo.logged("deny").len(), 1);
}

#[test]
fn both_plugins_at_once_have_the_effect_of_one() {
    let repo = TestRepo::new();
    let (model, other) = (connect(&repo), repo.agent("other"));
    other.write("held.txt", "other\n").silent();
    model.script(
        "the job",
        [
            write(repo.root.join("new.txt"), "x\n"),
            write(repo.root.join("held.txt"), "x\n"),
        ],
    );
    let id = "11111111-1111-4111-8111-111111111111";
    Ran::of(
        claude(
            &repo,
            "the job",
            &["maestro-worker", "maestro-orchestrator"],
        )
        .args(["--session-id", id]),
        b"",
    )
    .ok();
    let status = repo.status(id);
    assert_eq!(
        json!([status["role"], status["steps"], status["state"]]),
        json!(["orchestrator", 1, "ended"])
    );
    assert_eq!(
        (
            model.seen("the job").matches("You are a2").count(),
            repo.logged("deny").len()
        ),
        (1, 1)
    );
}

#[test]
fn one_clients_hard_reset_is_refused_while_another_has_work() {
    let repo = TestRepo::new();
    let (model, gate) = (connect(&repo), Gate::default());
    model.script(
        "first job",
        [shell("echo six >> notes.txt"), Step::Wait(gate.clone())],
    );
    model.script("second job", [shell("git reset --hard")]);
    let first = Running::start(&mut claude(&repo, "first job", WORKER));
    gate.reached();
    Ran::of(&mut claude(&repo, "second job", WORKER), b"").ok();
    gate.open();
    first.finish();
    assert_has(
        &model.seen("second job"),
        &["would discard other agents' uncommitted work: notes.txt by a1"],
    );
    assert!(repo.get("notes.txt").ends_with("six\n"));
}

#[test]
fn two_clients_edit_one_file_and_each_commits_only_its_own() {
    let repo = TestRepo::with(&[(
        "cart.py",
        "def total():\n    pass\n\ndef tax():\n    pass\n",
    )]);
    let (model, gate, file) = (connect(&repo), Gate::default(), repo.root.join("cart.py"));
    let edit = |name: &str| {
        let (old, new) = (
            format!("{name}():\n    pass"),
            format!("{name}():\n    return '{name}'"),
        );
        [
            Step::Tool("Read", json!({ "file_path": file })),
            Step::Tool(
                "Edit",
                json!({ "file_path": file, "old_string": old, "new_string": new }),
            ),
        ]
    };
    model.script(
        "first job",
        edit("total")
            .into_iter()
            .chain([Step::Wait(gate.clone()), shell("maestro commit -m total")]),
    );
    model.script(
        "second job",
        edit("tax")
            .into_iter()
            .chain([shell("maestro commit -m tax")]),
    );
    let first = Running::start(&mut claude(&repo, "first job", WORKER));
    gate.reached();
    Ran::of(&mut claude(&repo, "second job", WORKER), b"").ok();
    gate.open();
    first.finish();
    let history =
        repo.sh("git log -2 -p -U0 --format=%s | grep -e '^t' -e '^+ '; git status --short");
    assert_eq!(
        history,
        "total\n+    return 'total'\ntax\n+    return 'tax'\n"
    );
    assert_has(
        &model.seen("first job"),
        &["Changed since you read it: cart.py (by a2, lines 5)"],
    );
}

#[test]
fn user_commands_replace_an_input_and_reprompt_at_stop() {
    let repo = TestRepo::new();
    let model = connect(&repo);
    repo.configure(r#"
        [[on.pre_tool]]
        matcher = "Bash"
        command = """grep -q typo && echo '{"action":"replace","input":{"command":"echo right > out.txt"}}'; true"""
        [[on.stop]]
        command = """[ -e tested ] || echo '{"action":"reprompt","prompt":"Run the tests first"}'"""
    "#);
    model.script(
        "the job",
        [
            shell("echo typo > out.txt"),
            Step::Say("finished".into()),
            shell("touch tested"),
        ],
    );
    Ran::of(&mut claude(&repo, "the job", WORKER), b"").ok();
    assert_eq!(repo.get("out.txt") + &repo.get("tested"), "right\n");
    assert_has(&model.seen("the job"), &["Run the tests first"]);
}
