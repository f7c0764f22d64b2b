//! The real Claude Code, in a session of a Maestro server.

use std::path::PathBuf;

use serde_json::{Map, json};

use crate::support::hosts::{claude, connect};
use crate::support::model::{say, shell, write};
use crate::support::server::{Server, manifest};
use crate::support::{TestRepo, assert_contains, assert_lacks, plugins, row, run};

const EVENTS: [&str; 6] = [
    "SessionStart",
    "UserPromptSubmit",
    "PreToolUse",
    "PostToolUse",
    "Stop",
    "SessionEnd",
];

/// Writes a plugin like the one that the server's CLI loads: named as ours, with bare commands.
fn upstream_plugin(repo: &TestRepo) -> PathBuf {
    let mut hooks = Map::new();
    for event in EVENTS {
        let mut commands = vec![format!("maestro hook dispatch {event}")];
        let report = match event {
            "SessionStart" => Some("register"),
            "UserPromptSubmit" => Some("resume-working"),
            "Stop" => Some("needs-input"),
            "SessionEnd" => Some("complete"),
            _ => None,
        };
        commands.extend(report.map(|report| format!("maestro session {report}")));
        let handlers: Vec<_> = commands
            .iter()
            .map(|command| json!({ "type": "command", "command": command }))
            .collect();
        hooks.insert(event.to_owned(), json!([{ "hooks": handlers }]));
    }

    repo.write_home(
        "upstream/maestro-worker/hooks/hooks.json",
        json!({ "hooks": hooks }).to_string(),
    );
    repo.write_home(
        "upstream/maestro-worker/.claude-plugin/plugin.json",
        r#"{"name": "maestro-worker"}"#,
    );
    repo.home.join("upstream/maestro-worker")
}

fn server_with_rules(repo: &TestRepo) -> Server {
    let server = Server::spawning(repo);
    server.reply_once(
        "UserPromptSubmit",
        json!({ "exitCode": 0, "stdout": "Mind the spell." }),
    );
    server.reply_once(
        "Stop",
        json!({ "exitCode": 2, "stdout": "", "reason": "Go round again." }),
    );
    server
}

/// The events that were dispatched before the end, which a busy machine may cut short.
fn dispatched_events(server: &Server) -> String {
    let requests = server.dispatched();
    let events = requests
        .iter()
        .map(|request| request.body["event"].as_str().unwrap());
    events
        .filter(|event| *event != "SessionEnd")
        .collect::<Vec<_>>()
        .join(" ")
}

#[test]
fn a_session_of_its_cli_is_protected_whichever_maestro_comes_first() {
    for is_ours_first in [true, false] {
        let _row = row(is_ours_first);
        let repo = TestRepo::new();
        let model = connect(&repo);
        repo.maestro(&["install"]).success();
        let ada = repo.agent("ada");
        ada.write("hers.txt", "ada\n").passed();

        let server = server_with_rules(&repo);
        repo.fake_program("maestro", r#"[ "$1" != whoami ] || echo I am the other"#);
        if is_ours_first {
            repo.prepend_to_path(&plugins().join("maestro-worker/bin"));
        }
        let steps = [
            write(repo.root.join("mine.txt"), "mine\n"),
            shell("git add -A && git commit -m all"),
            shell("maestro whoami"),
            say("Done."),
            say("Done again."),
        ];
        model.script("the job", steps);

        run(claude(&repo, "the job", &[])
            .arg("--plugin-dir")
            .arg(upstream_plugin(&repo)))
        .success();

        let seen = model.seen("the job");
        assert_contains(&seen, &["Run this instead", "I am the other"]);
        assert_contains(&repo.git_status(), &["?? hers.txt"]);
        if is_ours_first {
            assert_contains(&seen, &["Mind the spell.", "Go round again."]);
            assert_eq!(
                dispatched_events(&server)
                    .matches("UserPromptSubmit")
                    .count(),
                1
            );
        } else {
            assert_contains(&seen, &["/maestro-worker/bin/maestro commit"]);
            assert_eq!(dispatched_events(&server), "");
        }
    }
}

#[test]
fn under_our_init_each_event_is_dispatched_once_and_the_task_is_begun() {
    for has_upstream_plugin in [false, true] {
        let _row = row(has_upstream_plugin);
        let repo = TestRepo::new();
        let model = connect(&repo);
        repo.maestro(&["install"]).success();
        let server = server_with_rules(&repo);
        model.script(
            "Write the menu",
            [
                write(repo.root.join("menu.txt"), "soup\n"),
                say("Done."),
                say("Done again."),
            ],
        );
        repo.write("../task.json", manifest().to_string());

        let mut init = repo.command("maestro");
        init.args(["worker", "init", "--manifest", "../task.json", "--", "-p"]);
        if has_upstream_plugin {
            init.arg("--plugin-dir").arg(upstream_plugin(&repo));
        }
        run(&mut init).success();

        assert_contains(
            &model.seen("Write the menu"),
            &["Mind the spell.", "Go round again."],
        );
        assert_eq!(
            dispatched_events(&server),
            "SessionStart UserPromptSubmit PreToolUse PostToolUse Stop Stop"
        );
        let summary = server.summary().join(" ");
        assert!(
            summary.starts_with("working in_progress task-session")
                && summary.ends_with("completed"),
            "{summary}"
        );
        repo.assert_no_faults();
    }
}

#[test]
fn a_resumed_session_has_its_history_and_begins_no_task_again() {
    let repo = TestRepo::new();
    let model = connect(&repo);
    let server = Server::spawning(&repo);
    model.script(
        "Write the menu",
        [
            say("The soup is on it."),
            write(repo.root.join("menu.txt"), "soup\n"),
        ],
    );
    repo.write("../task.json", manifest().to_string());
    repo.set_env("MAESTRO_MANIFEST_PATH", "../task.json");
    repo.set_env(
        "MAESTRO_CLAUDE_SESSION_ID",
        "00000000-0000-4000-8000-000000000001",
    );
    repo.maestro(&["worker", "init", "--", "-p"]).success();
    let earlier = server.summary().len();

    repo.maestro(&["worker", "resume", "--", "-p", "Go on"])
        .success();

    assert_eq!(repo.read("menu.txt"), "soup\n");
    let summary = server.summary()[earlier..].join(" ");
    assert!(
        summary.starts_with("working") && summary.ends_with("completed"),
        "{summary}"
    );
    assert_lacks(&summary, &["in_progress"]);
}

#[test]
fn doctor_notices_a_session_without_our_plugin_and_an_install_that_would_be_unloaded() {
    let repo = TestRepo::new();
    let model = connect(&repo);
    model.script("look", [shell("maestro doctor")]);
    run(&mut claude(&repo, "look", &[])).success();
    assert_contains(&model.seen("look"), &["has not called our hooks"]);

    repo.maestro(&["install"]).success();
    let manifest = ".local/share/maestro/plugins/maestro-worker/.claude-plugin/plugin.json";
    repo.write_home(
        manifest,
        repo.read_home(manifest)
            .replace("maestro-hooks", "maestro-worker"),
    );
    assert_contains(
        &repo.maestro(&["doctor"]).stdout,
        &["unloads from its sessions"],
    );

    repo.maestro(&["install"]).success();
    assert_contains(
        &repo.maestro(&["doctor"]).stdout,
        &["the plugin is installed"],
    );
}
