//! The real Codex, beside the real Claude Code.

mod install;
mod patcher;
pub(super) mod setup;

use serde_json::json;

use self::setup::{Daemon, codex, set_up};
use super::Running;
use crate::support::hosts::{WORKER, claude};
use crate::support::model::{DIRECT_MODEL, Gate, Step, edit, patch, read, say, shell, write};
use crate::support::server::{Server, manifest};
use crate::support::{TestRepo, assert_contains, run};

fn patch_notes(old: &str, new: &str) -> Step {
    patch(&format!("*** Update File: notes.txt\n@@\n-{old}\n+{new}"))
}

/// Claude Code and Codex each change a line of one file, try the other's line, and send a message.
fn share_a_file_with_claude(model_name: &str) {
    let repo = TestRepo::new();
    let model = set_up(&repo, model_name);
    let file = repo.root.join("notes.txt");
    let claude_gate = Gate::default();
    let codex_gate = Gate::default();
    model.script(
        "first job",
        [
            read(&file),
            edit(&file, "one", "claude"),
            claude_gate.step(),
            edit(&file, "codex", "mine"),
            edit(&file, "three", "3"),
            shell("maestro send a2 'hello from the first'"),
        ],
    );
    model.script(
        "second job",
        [
            patch_notes("claude", "mine"),
            patch_notes("five", "codex"),
            shell("git reset --hard"),
            shell(
                "~/.local/bin/maestro send a1 'hello from the second'; \
                 ~/.local/bin/maestro status; \
                 ~/.local/bin/maestro commit -m x",
            ),
            codex_gate.step(),
            shell("~/.codex/plugins/cache/maestro/maestro-worker/*/bin/maestro blame notes.txt"),
        ],
    );

    let first = Running::start(&mut claude(&repo, "first job", WORKER));
    claude_gate.wait_until_reached();
    let second = Running::start(&mut codex(&repo, "second job"));
    codex_gate.wait_until_reached();
    claude_gate.open();
    first.finish();
    codex_gate.open();
    second.finish();

    assert_contains(
        &model.seen("second job"),
        &[
            "notes.txt has uncommitted work by a1",
            "would discard other agents' uncommitted work",
            "> hello from the first",
            "a1  working  claude worker",
            "--add-dir",
            "If `maestro` is not on your PATH",
            "+codex",
        ],
    );
    assert_contains(
        &model.seen("first job"),
        &[
            "notes.txt has uncommitted work by a2",
            "> hello from the second",
        ],
    );
    assert_eq!(repo.blame("notes.txt"), ["a1 claude", "a1 3", "a2 codex"]);
    assert_eq!(repo.git_status(), " M notes.txt\n");
    repo.assert_no_faults();
}

#[test]
fn codex_and_claude_share_a_file_in_direct_mode() {
    share_a_file_with_claude(DIRECT_MODEL);
}

#[test]
fn codex_and_claude_share_a_file_in_code_mode() {
    share_a_file_with_claude("gpt-6.3-astra");
}

#[test]
fn an_ask_and_a_rewrite_do_not_fail_open_and_a_linked_checkout_is_protected() {
    let repo = TestRepo::new();
    let model = set_up(&repo, DIRECT_MODEL);
    repo.sh("git worktree add -q ../linked; echo draft > ../linked/draft.txt");
    repo.configure(
        r#"
[[on.pre_tool]]
command = """
grep -q typo || exit 0
echo '{"action":"replace","input":{"command":"echo right > out.txt"}}'"""
[[on.stop]]
command = "echo again >&2; exit 2"
"#,
    );
    let patch_through_shell = "\
cd src && apply_patch <<'EOF'
*** Begin Patch
*** Update File: lib.rs
*** Move to: moved.rs
@@
-mod a;
+mod b;
*** End Patch
EOF";
    model.script(
        "the job",
        [
            shell("git clean -f"),
            shell("echo typo > out.txt"),
            shell(patch_through_shell),
        ],
    );

    run(codex(&repo, "the job").current_dir(repo.root.join("../linked"))).success();

    let seen = model.seen("the job");
    assert_contains(
        &seen,
        &[
            "needs the user's approval",
            "maestro allow",
            "exactly so:\necho right > out.txt",
        ],
    );
    assert_eq!(seen.matches("Maestro: again").count(), 6);
    let status = repo.sh("cd ../linked; git status --short");
    assert_eq!(status, " D src/lib.rs\n?? draft.txt\n?? src/moved.rs\n");
    assert_eq!(repo.blame("../linked/src/moved.rs"), ["a1 mod b;"]);
}

#[test]
fn a_run_mixes_hosts_and_lands() {
    let repo = TestRepo::new();
    let model = set_up(&repo, DIRECT_MODEL);
    model.script(
        "Task W1",
        [
            shell("~/.local/bin/maestro progress 40 patching"),
            patch("*** Add File: codex.txt\n+codex"),
            // A report reaches us only through Codex's stream, where one can go missing.
            shell("~/.local/bin/maestro progress 40 patching"),
            say("patched"),
        ],
    );
    model.script("Task W2", [write("claude.txt", "claude\n")]);
    let tasks = json!([
        { "id": "W1", "prompt": "add", "writes": true, "host": "codex" },
        { "id": "W2", "prompt": "add", "writes": true, "needs": ["W1"] },
    ]);

    repo.start_run(tasks, &[]);
    let results = repo.maestro(&["run", "wait", "R1"]).success();
    let status = repo.maestro(&["run", "status", "R1", "--json"]).json();
    repo.maestro(&["run", "land", "R1"]).success();

    assert_contains(&results, &["> patched"]);
    assert_eq!(status["workers"][0]["percent"], 40);
    assert_eq!(repo.read("codex.txt"), "codex\n");
    assert_eq!(repo.read("claude.txt"), "claude\n");
}

#[test]
fn a_manifest_can_name_codex() {
    let repo = TestRepo::new();
    let model = set_up(&repo, DIRECT_MODEL);
    let server = Server::start(&repo);
    let mut manifest = manifest();
    manifest["agentTool"] = json!("codex");
    manifest["session"]["model"] = json!(DIRECT_MODEL);
    repo.write("../task.json", manifest.to_string());
    model.script("Write the menu", [patch("*** Add File: menu.txt\n+soup")]);

    repo.sh("maestro worker init --manifest ../task.json -- exec");

    server.expect_requests("running menu.txt completed");
    assert_contains(&model.seen("Write the menu"), &["crème brûlée"]);
}

#[test]
fn sessions_of_the_shared_daemon_stay_apart_and_none_takes_its_maestro_id() {
    let repo = TestRepo::new();
    let model = set_up(&repo, DIRECT_MODEL);
    let server = Server::start(&repo);
    let mut daemon = Daemon::start(&repo);

    let mut gates = Vec::new();
    for job in ["first job", "second job"] {
        let gate = Gate::default();
        let add_file = patch(&format!("*** Add File: new.txt\n+{job}"));
        model.script(job, [add_file, gate.step()]);

        let options =
            json!({ "cwd": repo.root, "sandbox": "workspace-write", "approvalPolicy": "never" });
        let thread = daemon.call("thread/start", options)["thread"]["id"].clone();
        let input = json!([{ "type": "text", "text": job }]);
        daemon.call("turn/start", json!({ "threadId": thread, "input": input }));

        gate.wait_until_reached();
        gates.push(gate);
    }

    let refusal = "new.txt has uncommitted work by a1 (task: \"first job\")";
    assert_contains(&model.seen("second job"), &[refusal]);
    assert_eq!(repo.read("new.txt"), "first job\n");
    assert_eq!(server.summary(), Vec::<String>::new());
    for gate in gates {
        gate.open();
    }
}
