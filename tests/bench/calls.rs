//! What each hook costs on an everyday event, with eight live agents.

use std::process::Command;

use serde_json::{Value, json};

use crate::measure::{Case, case, compare, verdict};
use crate::support::server::Server;
use crate::support::{Session, TestRepo, plugins};

/// About 40 bytes a line.
pub fn source(lines: usize) -> String {
    (0..lines)
        .map(|number| format!("pub const VALUE_NUMBER_{number:05}: u32 = 0;\n"))
        .collect()
}

pub fn event(agent: &Session, hook: &str, fields: Value) -> (Command, String) {
    (agent.hook(hook), agent.payload(fields))
}

/// An Edit of one line that differs in every round, and the content that it leaves.
pub fn next_edit(repo: &TestRepo, file: &str, round: usize) -> (Value, String) {
    let content = repo.get(file);
    let old = content.lines().nth(250).unwrap();
    let new = format!("pub const EDITED: usize = {round};");
    (
        Session::call(
            "Edit",
            json!({ "file_path": repo.root.join(file), "old_string": old, "new_string": new }),
        ),
        content.replacen(old, &new, 1),
    )
}

pub fn team(repo: &TestRepo) -> Vec<Session<'_>> {
    repo.put("before.rs", source(530));
    repo.put("after.rs", source(530));
    repo.commit_all();
    (0..8)
        .map(|number| repo.agent(&format!("00000000-0000-4000-8000-00000000000{number}")))
        .collect()
}

/// The cases that run on every tool call. Each has an agent of its own.
pub fn per_call<'a>(repo: &'a TestRepo, team: &'a [Session]) -> Vec<Case<'a>> {
    let read = || Session::call("Read", json!({ "file_path": repo.root.join("notes.txt") }));
    let shell = |command: &'static str| {
        case(
            &format!("pre-tool, `{}`", command.replace('|', "\\|")),
            Some(1.8),
            move |_| {
                let call = Session::call("Bash", json!({ "command": command }));
                team[3].prompt("go on");
                event(&team[3], "pre-tool", call)
            },
        )
    };
    vec![
        case("pre-tool, Read", Some(1.5), move |_| {
            event(&team[0], "pre-tool", read())
        }),
        case("pre-tool, Edit of 20 kB", Some(1.8), move |round| {
            let (call, content) = next_edit(repo, "before.rs", round);
            team[1].perform(&call, || repo.put("before.rs", content));
            event(
                &team[1],
                "pre-tool",
                next_edit(repo, "before.rs", round + 1_000_000).0,
            )
        }),
        shell("cargo test"),
        shell("git status"),
        shell("ls | head"),
        case(
            "post-tool, Edit of 20 kB, version saved",
            Some(2.2),
            move |round| {
                let (mut call, content) = next_edit(repo, "after.rs", round);
                team[2].pre(&call);
                call["tool_response"] = json!({ "originalFile": repo.get("after.rs") });
                repo.put("after.rs", content);
                event(&team[2], "post-tool", call)
            },
        ),
        case("post-tool, Read", None, move |_| {
            event(&team[0], "post-tool", read())
        }),
        case("track-file", Some(1.8), move |_| {
            event(&team[4], "track-file", team[4].write_call("notes.txt", "x"))
        }),
        case("user-prompt", Some(1.5), move |_| {
            event(
                &team[5],
                "user-prompt",
                json!({ "prompt": "Fix the parser" }),
            )
        }),
        case("stop", Some(1.5), move |_| {
            team[6].prompt("go on");
            event(&team[6], "stop", json!({ "hook_event_name": "Stop" }))
        }),
    ]
}

pub fn run() {
    let repo = TestRepo::new();
    let team = team(&repo);
    let mut cases = per_call(&repo, &team);
    let start = case("session-start", None, |_| {
        event(&team[7], "session-start", json!({ "source": "resume" }))
    });
    let end = case("session-end", None, |_| {
        team[7].prompt("go on");
        event(&team[7], "session-end", json!({ "reason": "other" }))
    });
    cases.extend([start, end].map(|case| Case { every: 10, ..case }));
    compare(&repo, 500, cases);
    assert_eq!(repo.logged("fault"), Vec::<Value>::new());
    println!("\n| Binary | MB | Target |\n|---|---|---|");
    for name in ["pre-tool", "post-tool", "track-file", "stop", "user-prompt"] {
        let bytes = std::fs::read(plugins().join("maestro-worker/bin").join(name)).unwrap();
        println!(
            "| {name} | {:.2} | {} |",
            bytes.len() as f64 / 1e6,
            verdict(bytes.len() as f64 / 1e6, 3.0)
        );
    }
}

/// The hooks with each feature at work.
pub fn features() {
    let (repo, up, hanging) = (TestRepo::new(), TestRepo::new(), TestRepo::new());
    repo.put("shared.rs", source(2000));
    let team = team(&repo);
    team[0].edit("shared.rs", "01900", "theirs");
    Server::start(&up, false, "s1");
    Server::start(&hanging, false, "s1")
        .mishaps
        .lock()
        .unwrap()
        .extend([0; 100]);
    let (reporting, waiting) = (up.agent("ada"), hanging.agent("ada"));
    repo.fake_host("claude", "sleep 600");
    repo.start_run(json!([{ "id": "W1", "prompt": "x" }]), &["--agent", "a3"]);
    repo.put(
        ".maestro/runs/R1/events.jsonl",
        "{\"worker\":\"W1\",\"event\":\"step\",\"detail\":\"Read a.rs\"}\n".repeat(100_000),
    );
    let (repo, team) = (&repo, &team);
    let cases = vec![
        case(
            "pre-tool, Edit of a shared file of 2,000 lines",
            None,
            |round| {
                let (call, content) = next_edit(repo, "shared.rs", round);
                team[1].perform(&call, || repo.put("shared.rs", content));
                event(
                    &team[1],
                    "pre-tool",
                    next_edit(repo, "shared.rs", round + 1_000_000).0,
                )
            },
        ),
        case("track-file, server up", Some(2.5), |_| {
            event(
                &reporting,
                "track-file",
                reporting.write_call("notes.txt", "x"),
            )
        }),
        case("track-file, server hangs", Some(2.5), |_| {
            event(&waiting, "track-file", waiting.write_call("notes.txt", "x"))
        }),
        case(
            "post-tool, conducting a run of 100,000 events",
            Some(2.5),
            |_| {
                let (mut command, input) =
                    event(&team[2], "post-tool", Session::call("Glob", json!({})));
                command.env("MAESTRO_COORDINATION__PROGRESS_UPDATE_INTERVAL_MS", "0");
                (command, input)
            },
        ),
        case("maestro statusline", None, |_| {
            let mut command = repo.command(plugins().join("maestro-worker/bin/maestro"));
            command.arg("statusline");
            (command, "{}".to_owned())
        }),
    ];
    compare(repo, 300, cases);
    repo.maestro(&["run", "cancel", "R1"]).ok();
    [&up, &hanging]
        .iter()
        .for_each(|repo| repo.kill_background_jobs());
}

/// A file and a payload of the usual size, and of ten and a hundred times that.
pub fn growth() {
    let repo = &TestRepo::new();
    let agents = [530, 5300, 53_000].map(|lines| (lines, repo.agent(&lines.to_string())));
    let cases = agents.iter().flat_map(|(lines, agent)| {
        let lines = *lines;
        let name = |hook: &str| format!("{hook}, Write of {} kB", lines / 53 * 2);
        let call = move |round: usize| {
            let content = format!("{}// {round}\n", source(lines));
            (agent.write_call(&format!("{lines}.rs"), &content), content)
        };
        let after = case(&name("post-tool"), None, move |round| {
            let (call, content) = call(round);
            agent.pre(&call);
            repo.put(format!("{lines}.rs"), content);
            event(agent, "post-tool", call)
        });
        [
            case(&name("pre-tool"), None, move |round| {
                event(agent, "pre-tool", call(round + 1_000_000).0)
            }),
            after,
        ]
    });
    compare(repo, 60, cases.collect());
}
