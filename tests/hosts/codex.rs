//! The real Codex, beside the real Claude Code.

use std::io::{BufRead, BufReader, Write};
use std::process::{Command, Stdio};

use serde_json::{Value, json};

use super::model::{DIRECT, Gate, Model, Step, patch, shell, write};
use super::{Running, WORKER, claude, connect};
use crate::support::server::{Server, manifest};
use crate::support::{Ran, TestRepo, assert_has};

const CONFIG: &str = ".codex/config.toml";

/// Aims Codex at the scripted model, as a user's own configuration would.
fn configure(repo: &TestRepo, model: &Model, name: &str) -> String {
    let config = format!(
        "# mine\nmodel = {name:?}\nmodel_provider = \"mock\"\n\n[model_providers.mock]\nname = \"mock\"\nwire_api = \"responses\"\nbase_url = \"{}/v1\"\nenv_key = \"MOCK_API_KEY\"\n\
         request_max_retries = 0\nstream_max_retries = 0\n\n[analytics]\nenabled = false\n\n[projects.{:?}]\ntrust_level = \"trusted\"\n",
        model.url, repo.root
    );
    repo.put(repo.home.join(CONFIG), &config);
    repo.set("MOCK_API_KEY", "dummy");
    config
}

/// Starts the process that interactive sessions share, and returns a way to call its methods.
fn daemon(repo: &TestRepo) -> impl FnMut(&str, Value) -> Value {
    let mut server = Running(
        repo.command("codex")
            .arg("app-server")
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::null())
            .spawn()
            .unwrap(),
    );
    let mut lines = BufReader::new(server.0.stdout.take().unwrap()).lines();
    let mut ask = move |method: &str, params: Value| {
        let server = &mut server;
        writeln!(
            server.0.stdin.as_ref().unwrap(),
            "{}",
            json!({ "id": method, "method": method, "params": params })
        )
        .unwrap();
        let answer = lines
            .by_ref()
            .map(|line| serde_json::from_str::<Value>(&line.unwrap()).unwrap())
            .find(|line| line["id"] == method)
            .unwrap();
        assert!(answer["error"].is_null(), "{answer}");
        answer["result"].clone()
    };
    ask(
        "initialize",
        json!({ "clientInfo": { "name": "test", "version": "1" } }),
    );
    ask
}

/// The user's step.
fn trust(repo: &TestRepo) {
    let mut ask = daemon(repo);
    let hooks = ask("hooks/list", json!({ "cwds": [repo.root] }))["data"][0]["hooks"].clone();
    let state: serde_json::Map<_, _> = hooks
        .as_array()
        .unwrap()
        .iter()
        .map(|hook| {
            (
                hook["key"].as_str().unwrap().to_owned(),
                json!({ "trusted_hash": hook["currentHash"] }),
            )
        })
        .collect();
    ask(
        "config/batchWrite",
        json!({ "edits": [{ "keyPath": "hooks.state", "value": state, "mergeStrategy": "upsert" }] }),
    );
}

fn set_up(repo: &TestRepo, name: &str) -> Model {
    let model = connect(repo);
    configure(repo, &model, name);
    repo.maestro(&["install", "--host", "codex"]).ok();
    trust(repo);
    model
}

fn codex(repo: &TestRepo, prompt: &str) -> Command {
    let mut command = repo.command("codex");
    command
        .args(["exec", "--sandbox", "workspace-write", "--json", prompt])
        .stderr(Stdio::null());
    command
}

#[test]
fn codex_and_claude_share_a_file_in_direct_and_in_code_mode() {
    for name in [DIRECT, "gpt-6.3-astra"] {
        let repo = TestRepo::new();
        let (model, file) = (set_up(&repo, name), repo.root.join("notes.txt"));
        let (claudes, codexs) = (Gate::default(), Gate::default());
        let edit = |old: &str, new: &str| {
            Step::Tool(
                "Edit",
                json!({ "file_path": file, "old_string": old, "new_string": new }),
            )
        };
        let update = |old: &str, new: &str| {
            patch(&format!("*** Update File: notes.txt\n@@\n-{old}\n+{new}"))
        };
        let read = Step::Tool("Read", json!({ "file_path": file }));
        model.script(
            "first job",
            [
                read,
                edit("one", "claude"),
                Step::Wait(claudes.clone()),
                edit("codex", "mine"),
                edit("three", "3"),
                shell("maestro send a2 'hello from the first'"),
            ],
        );
        let ours = "~/.codex/plugins/cache/maestro/maestro-worker/*/bin/maestro";
        model.script("second job", [
            update("claude", "mine"),
            update("five", "codex"),
            shell("git reset --hard"),
            shell("~/.local/bin/maestro send a1 'hello from the second'; ~/.local/bin/maestro status; ~/.local/bin/maestro commit -m x"),
            Step::Wait(codexs.clone()),
            shell(&format!("{ours} blame notes.txt")),
        ]);
        let first = Running::start(&mut claude(&repo, "first job", WORKER));
        claudes.reached();
        let second = Running::start(&mut codex(&repo, "second job"));
        codexs.reached();
        claudes.open();
        first.finish();
        codexs.open();
        second.finish();
        assert_has(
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
        assert_has(
            &model.seen("first job"),
            &[
                "notes.txt has uncommitted work by a2",
                "> hello from the second",
            ],
        );
        assert_eq!(
            (repo.blame("notes.txt"), repo.git(&["status", "--short"])),
            (
                ["a1 claude", "a1 3", "a2 codex"]
                    .map(str::to_owned)
                    .to_vec(),
                " M notes.txt\n".to_owned()
            )
        );
        assert_eq!(repo.logged("fault"), Vec::<Value>::new());
    }
}

#[test]
fn an_ask_and_a_rewrite_do_not_fail_open_and_a_linked_checkout_is_protected() {
    let repo = TestRepo::new();
    let model = set_up(&repo, DIRECT);
    repo.sh("git worktree add -q ../linked; echo draft > ../linked/draft.txt");
    repo.configure(r#"
        [[on.pre_tool]]
        command = """grep -q typo && echo '{"action":"replace","input":{"command":"echo right > out.txt"}}'; true"""
        [[on.stop]]
        command = "echo again >&2; exit 2"
    "#);
    let through_shell = "cd src && apply_patch <<'EOF'\n*** Begin Patch\n*** Update File: lib.rs\n*** Move to: moved.rs\n@@\n-mod a;\n+mod b;\n*** End Patch\nEOF";
    model.script(
        "the job",
        [
            shell("git clean -f"),
            shell("echo typo > out.txt"),
            shell(through_shell),
        ],
    );
    Ran::of(
        codex(&repo, "the job").current_dir(repo.root.join("../linked")),
        b"",
    )
    .ok();
    let seen = model.seen("the job");
    assert_has(
        &seen,
        &[
            "needs the user's approval",
            "maestro allow",
            "exactly so:\necho right > out.txt",
        ],
    );
    assert_eq!(seen.matches("Maestro: again").count(), 6);
    assert_eq!(
        repo.sh("cd ../linked; git status --short"),
        " D src/lib.rs\n?? draft.txt\n?? src/moved.rs\n"
    );
    assert_eq!(repo.blame("../linked/src/moved.rs"), ["a1 mod b;"]);
}

#[test]
fn a_run_mixes_hosts_and_lands() {
    let repo = TestRepo::new();
    let model = set_up(&repo, DIRECT);
    model.script(
        "Task W1",
        [
            shell("~/.local/bin/maestro progress 40 patching"),
            patch("*** Add File: codex.txt\n+codex"),
            Step::Say("patched".into()),
        ],
    );
    model.script("Task W2", [write("claude.txt".into(), "claude\n")]);
    repo.start_run(json!([{ "id": "W1", "prompt": "add", "writes": true, "host": "codex" }, { "id": "W2", "prompt": "add", "writes": true, "needs": ["W1"] }]), &[]);
    assert_has(&repo.maestro(&["run", "wait", "R1"]).ok(), &["> patched"]);
    assert_eq!(
        repo.maestro(&["run", "status", "R1", "--json"]).json()["workers"][0]["percent"],
        40
    );
    repo.maestro(&["run", "land", "R1"]).ok();
    assert_eq!(
        repo.get("codex.txt") + &repo.get("claude.txt"),
        "codex\nclaude\n"
    );
}

#[test]
fn a_manifest_can_name_codex() {
    let repo = TestRepo::new();
    let (model, server) = (set_up(&repo, DIRECT), Server::start(&repo, false, "s1"));
    let mut manifest = manifest();
    (manifest["agentTool"], manifest["session"]["model"]) = (json!("codex"), json!(DIRECT));
    repo.put("../task.json", manifest.to_string());
    model.script("Write the menu", [patch("*** Add File: menu.txt\n+soup")]);
    repo.maestro(&["worker", "init", "--manifest", "../task.json", "--", "exec"])
        .ok();
    server.has_seen("running menu.txt completed");
    assert_has(&model.seen("Write the menu"), &["crème brûlée"]);
}

#[test]
fn install_moves_the_old_table_and_leaves_trust_to_the_user() {
    let repo = TestRepo::new();
    let model = connect(&repo);
    let clean = configure(&repo, &model, DIRECT);
    let notify = format!(
        "notify = [{:?}]\n",
        crate::support::plugins().join("maestro-worker/bin/stop")
    );
    let table = "\n[hooks.Stop]\n[[hooks.Stop.matchers]]\npattern = \"*\"\ncommand = \"cat >> ~/stops; echo >> ~/stops\"\n";
    repo.put(repo.home.join(CONFIG), format!("{notify}{clean}{table}"));
    assert_has(
        &repo.maestro(&["doctor"]).stdout,
        &["[hooks.Stop] table", "maestro install --host codex"],
    );
    assert_has(
        &repo.maestro(&["install", "--host", "codex"]).ok(),
        &["Moved [hooks.Stop]", "Hooks need review"],
    );
    assert_has(&repo.sh("cat ~/.codex/config.toml.backup-*"), &[table]);
    assert_has(
        &repo.maestro(&["install", "--host", "codex"]).ok(),
        &["has the plugin already"],
    );
    repo.maestro(&["uninstall"]).ok();
    assert_eq!(repo.get(repo.home.join(CONFIG)), format!("{notify}{clean}"));
    repo.maestro(&["install", "--host", "codex"]).ok();
    assert_has(&repo.maestro(&["doctor"]).stdout, &["untrusted"]);
    trust(&repo);
    assert_has(&repo.maestro(&["doctor"]).ok(), &["its hooks are trusted"]);
    Ran::of(&mut codex(&repo, "say hello"), b"").ok();
    crate::support::wait_until("the Stop command", || {
        repo.sh("cat ~/stops || true").ends_with('\n')
    });
    assert_eq!(
        repo.get(repo.home.join("stops"))
            .matches("\"hook_event_name\":\"Stop\"")
            .count(),
        1
    );
    repo.sh("for binary in ~/.codex/plugins/cache/maestro/*/*/bin/stop; do echo upgraded >> $binary; done");
    assert_has(&repo.maestro(&["doctor"]).stdout, &["untrusted"]);
}

#[test]
fn sessions_of_the_shared_daemon_stay_apart_and_none_takes_its_maestro_id() {
    let repo = TestRepo::new();
    let (model, server) = (
        set_up(&repo, DIRECT),
        Server::start(&repo, false, "first-terminal"),
    );
    let mut ask = daemon(&repo);
    let gates = ["first job", "second job"].map(|job| {
        let gate = Gate::default();
        model.script(
            job,
            [
                patch(&format!("*** Add File: new.txt\n+{job}")),
                Step::Wait(gate.clone()),
            ],
        );
        let thread = ask(
            "thread/start",
            json!({ "cwd": repo.root, "sandbox": "workspace-write", "approvalPolicy": "never" }),
        )["thread"]["id"]
            .clone();
        ask(
            "turn/start",
            json!({ "threadId": thread, "input": [{ "type": "text", "text": job }] }),
        );
        gate.reached();
        gate
    });
    assert_has(
        &model.seen("second job"),
        &["new.txt has uncommitted work by a1 (task: \"first job\")"],
    );
    assert_eq!(
        (
            repo.get("new.txt").as_str(),
            server.accepted.lock().unwrap().len()
        ),
        ("first job\n", 0)
    );
    gates.iter().for_each(Gate::open);
}
