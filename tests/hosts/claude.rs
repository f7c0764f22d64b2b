//! Real Claude Code clients in one checkout.

use serde_json::json;

use super::Running;
use crate::support::hosts::{WORKER, claude, connect};
use crate::support::model::{Gate, Step, edit, read, say, shell, write};
use crate::support::{TestRepo, assert_contains, assert_lacks, project_root, run, wait_until};

#[test]
fn both_plugins_pass_strict_validation() {
    let repo = TestRepo::new();
    connect(&repo);

    for plugin in ["maestro-worker", "maestro-orchestrator"] {
        let mut command = repo.command("claude");
        command.args(["plugin", "validate", "--strict"]);
        run(command.arg(project_root().join("plugins").join(plugin))).success();
    }
}

#[test]
fn the_second_client_is_denied_until_the_first_is_killed() {
    let repo = TestRepo::new();
    let model = connect(&repo);
    let gate = Gate::default();
    let file = repo.root.join("new.txt");
    model.script("first job", [write(&file, "first\n"), gate.step()]);
    model.script("second job", [write(&file, "second\n")]);
    model.script("third job", [write(&file, "third\n")]);

    let mut first = Running::start(&mut claude(&repo, "first job", WORKER));
    gate.wait_until_reached();
    run(&mut claude(&repo, "second job", WORKER)).success();

    assert_contains(
        &model.seen("second job"),
        &[
            "a1 (task: \"first job\") holds new.txt",
            "new.txt has uncommitted work by a1",
        ],
    );
    assert_lacks(&model.seen("first job"), &["Maestro: "]);
    assert_eq!(repo.read("new.txt"), "first\n");

    first.kill();
    run(&mut claude(&repo, "third job", WORKER)).success();

    assert_contains(&model.seen("third job"), &["left by a1"]);
    assert_eq!(repo.read("new.txt"), "third\n");
    repo.assert_no_faults();
    gate.open();
}

#[test]
fn sibling_subagents_block_each_other_but_not_their_parent() {
    let repo = TestRepo::new();
    let model = connect(&repo);
    let file = repo.root.join("new.txt");
    let elder_gate = Gate::default();
    let parent_gate = Gate::default();
    let in_background = json!({
        "description": "help",
        "prompt": "elder job",
        "subagent_type": "general-purpose",
        "run_in_background": true,
    });
    let in_foreground = json!({
        "description": "help",
        "prompt": "younger job",
        "subagent_type": "general-purpose",
        "run_in_background": false,
    });
    model.script(
        "parent job",
        [
            Step::Tool("Agent", in_background),
            parent_gate.step(),
            Step::Tool("Agent", in_foreground),
            write(&file, "parent\n"),
        ],
    );
    model.script("elder job", [write(&file, "elder\n"), elder_gate.step()]);
    model.script("younger job", [write(&file, "younger\n")]);

    let client = Running::start(&mut claude(&repo, "parent job", WORKER));
    elder_gate.wait_until_reached();
    parent_gate.open();
    wait_until("the parent's write", || repo.read("new.txt") == "parent\n");
    elder_gate.open();
    client.finish();

    assert_contains(
        &model.seen("younger job"),
        &["uncommitted work by a2 (task: \"elder job\")"],
    );
    assert_eq!(repo.journal("deny").len(), 1);
}

#[test]
fn sibling_subagents_each_commit_their_own_file() {
    let repo = TestRepo::new();
    let model = connect(&repo);
    let parent_gate = Gate::default();

    let mut parent_steps = Vec::new();
    for name in ["elder", "younger"] {
        let task = json!({
            "description": "help",
            "prompt": format!("{name} job"),
            "subagent_type": "general-purpose",
            "run_in_background": true,
        });
        parent_steps.push(Step::Tool("Agent", task));

        // Neither commits before both commands are running.
        let command = format!(
            "touch ~/{name}; until [ -e ~/elder ] && [ -e ~/younger ]; do sleep 0.05; done; \
             maestro commit -m 'by {name}'"
        );
        model.script(
            &format!("{name} job"),
            [write(repo.root.join(name), "work\n"), shell(&command)],
        );
    }
    parent_steps.push(parent_gate.step());
    model.script("parent job", parent_steps);

    let client = Running::start(&mut claude(&repo, "parent job", WORKER));
    wait_until("both commits", || {
        repo.git(&["rev-list", "--count", "HEAD"]) == "3\n"
    });
    parent_gate.open();
    client.finish();

    for name in ["elder", "younger"] {
        let files = repo.sh(&format!("git log --grep 'by {name}' --format= --name-only"));
        assert_eq!(files, format!("{name}\n"));
    }
}

#[test]
fn both_plugins_at_once_have_the_effect_of_one() {
    let repo = TestRepo::new();
    let model = connect(&repo);
    let other = repo.agent("other");
    other.write("held.txt", "other\n").silent();
    model.script(
        "the job",
        [
            write(repo.root.join("new.txt"), "x\n"),
            write(repo.root.join("held.txt"), "x\n"),
        ],
    );

    let id = "11111111-1111-4111-8111-111111111111";
    let both = ["maestro-worker", "maestro-orchestrator"];
    run(claude(&repo, "the job", &both).args(["--session-id", id])).success();

    let status = repo.agent_status(id);
    assert_eq!(status["role"], "orchestrator");
    assert_eq!(status["steps"], 1);
    assert_eq!(status["state"], "ended");
    assert_eq!(model.seen("the job").matches("You are a2").count(), 1);
    assert_eq!(repo.journal("deny").len(), 1);
}

#[test]
fn one_clients_hard_reset_is_refused_while_another_has_work() {
    let repo = TestRepo::new();
    let model = connect(&repo);
    let gate = Gate::default();
    model.script("first job", [shell("echo six >> notes.txt"), gate.step()]);
    model.script("second job", [shell("git reset --hard")]);

    let first = Running::start(&mut claude(&repo, "first job", WORKER));
    gate.wait_until_reached();
    run(&mut claude(&repo, "second job", WORKER)).success();
    gate.open();
    first.finish();

    let refusal = "would discard other agents' uncommitted work: notes.txt by a1";
    assert_contains(&model.seen("second job"), &[refusal]);
    assert!(repo.read("notes.txt").ends_with("six\n"));
}

#[test]
fn two_clients_edit_one_file_and_each_commits_only_its_own() {
    let cart = "def total():\n    pass\n\ndef tax():\n    pass\n";
    let repo = TestRepo::with_files(&[("cart.py", cart)]);
    let model = connect(&repo);
    let gate = Gate::default();
    let file = repo.root.join("cart.py");
    model.script(
        "first job",
        [
            read(&file),
            edit(&file, "total():\n    pass", "total():\n    return 'total'"),
            gate.step(),
            shell("maestro commit -m total"),
        ],
    );
    model.script(
        "second job",
        [
            read(&file),
            edit(&file, "tax():\n    pass", "tax():\n    return 'tax'"),
            shell("maestro commit -m tax"),
        ],
    );

    let first = Running::start(&mut claude(&repo, "first job", WORKER));
    gate.wait_until_reached();
    run(&mut claude(&repo, "second job", WORKER)).success();
    gate.open();
    first.finish();

    let history = repo.sh("git log -2 -p -U0 --format=%s | grep -e '^t' -e '^+ '");
    assert_eq!(
        history,
        "total\n+    return 'total'\ntax\n+    return 'tax'\n"
    );
    assert_eq!(repo.git_status(), "");
    let notice = "Changed since you read it: cart.py (by a2, lines 5)";
    assert_contains(&model.seen("first job"), &[notice]);
}

#[test]
fn user_commands_replace_an_input_and_reprompt_at_stop() {
    let repo = TestRepo::new();
    let model = connect(&repo);
    repo.configure(
        r#"
[[on.pre_tool]]
matcher = "Bash"
command = """
grep -q typo || exit 0
echo '{"action":"replace","input":{"command":"echo right > out.txt"}}'"""
[[on.stop]]
command = """[ -e tested ] || echo '{"action":"reprompt","prompt":"Run the tests first"}'"""
"#,
    );
    model.script(
        "the job",
        [
            shell("echo typo > out.txt"),
            say("finished"),
            shell("touch tested"),
        ],
    );

    run(&mut claude(&repo, "the job", WORKER)).success();

    assert_eq!(repo.read("out.txt"), "right\n");
    assert_contains(&model.seen("the job"), &["Run the tests first"]);
    assert!(repo.root.join("tested").exists());
}

#[test]
fn a_command_through_monitor_is_judged() {
    let repo = TestRepo::new();
    let model = connect(&repo);
    let ada = repo.agent("ada");
    ada.edit("notes.txt", "two", "TWO").passed();
    let input =
        json!({ "command": "git reset --hard", "description": "Reset", "timeout_ms": 5000 });
    model.script("watch", [Step::Tool("Monitor", input)]);

    run(&mut claude(&repo, "watch", WORKER)).success();

    assert_contains(
        &model.seen("watch"),
        &["would discard other agents' uncommitted work"],
    );
    assert_contains(&repo.read("notes.txt"), &["TWO"]);
}

#[test]
fn a_loose_edit_is_foreseen_exactly() {
    let text = "say “hi” now\nit’s ‘here’\nplain\nlast\n";
    let edits = [
        ("say \"hi\" now\nit's", "say \"hi\" (\"ho\") now\nit's not"),
        ("it's 'here'", "it's 'there', \"ok\""),
        ("plain", ""),
    ];

    for (old, new) in edits {
        for text in [text.to_owned(), text.replace('\n', "\r\n")] {
            let _row = crate::support::row((&text, old));
            let repo = TestRepo::with_files(&[("f", &text)]);
            let model = connect(&repo);
            let file = repo.root.join("f");
            model.script("job", [read(&file), edit(&file, old, new)]);

            run(&mut claude(&repo, "job", &[])).success();

            let replacement = maestro_hosts::Replacement {
                old: old.to_owned(),
                new: new.to_owned(),
                all: false,
            };
            let foreseen =
                maestro_hosts::Change::Replace(vec![replacement]).result(text.as_bytes());
            assert_eq!(
                String::from_utf8(foreseen.unwrap()).unwrap(),
                repo.read("f")
            );
        }
    }
}

#[test]
fn exit_worktree_does_not_remove_a_checkout_in_which_another_works() {
    let repo = TestRepo::new();
    let model = connect(&repo);
    let gate = Gate::default();
    model.script(
        "job",
        [
            Step::Tool("EnterWorktree", json!({ "name": "x" })),
            gate.step(),
            Step::Tool(
                "ExitWorktree",
                json!({ "action": "remove", "discard_changes": true }),
            ),
        ],
    );

    let client = Running::start(&mut claude(&repo, "job", WORKER));
    gate.wait_until_reached();
    let ada = crate::support::Session::new(&repo, "ada").within(".claude/worktrees/x");
    ada.write("new.txt", "ada's\n").passed();
    gate.open();
    client.finish();

    assert_contains(
        &model.seen("job"),
        &["would remove", "in which other agents work"],
    );
    assert_eq!(repo.read(".claude/worktrees/x/new.txt"), "ada's\n");
}

#[test]
fn an_agent_whose_lines_a_rewind_has_taken_is_told_and_gets_them_back() {
    const SESSION: &str = "11111111-1111-4111-8111-111111111111";
    let repo = TestRepo::new();
    let model = connect(&repo);
    repo.set_env("CLAUDE_CODE_ENABLE_SDK_FILE_CHECKPOINTING", 1);
    let file = repo.root.join("notes.txt");
    model.script("job", [read(&file), edit(&file, "one", "ONE")]);
    run(claude(&repo, "job", WORKER).args(["--session-id", SESSION])).success();
    let ada = repo.agent("ada");
    ada.edit("notes.txt", "five", "FIVE").passed();

    let transcript = repo.sh(&format!("cat ~/.claude/projects/*/{SESSION}.jsonl"));
    let entries = crate::support::json_lines(&transcript);
    let prompt = entries
        .iter()
        .find(|entry| entry["type"] == "user")
        .unwrap();
    let mut rewind = repo.command("claude");
    rewind.args([
        "-p",
        "--resume",
        SESSION,
        "--rewind-files",
        prompt["uuid"].as_str().unwrap(),
    ]);
    run(&mut rewind).success();

    ada.poll().notified(&["vanished from notes.txt"]);
    ada.output_of("maestro restore --last");
    assert_eq!(repo.read("notes.txt"), "one\ntwo\nthree\nfour\nFIVE\n");
}
