//! What each hook costs on an everyday event, with eight live agents.

use serde_json::{Value, json};

use crate::measure::{Case, Sample, compare, verdict};
use crate::support::server::{Failure, Server};
use crate::support::{Session, TestRepo, plugins, shell_call, tool_call};

/// Added to a round's number for an edit that is only proposed, so that it differs from the file.
const NEVER_WRITTEN: usize = 1_000_000;

/// Source code of about 40 bytes a line.
pub fn source(lines: usize) -> String {
    let mut source = String::new();
    for number in 0..lines {
        source += &format!("pub const VALUE_NUMBER_{number:05}: u32 = 0;\n");
    }
    source
}

/// An Edit of one line that differs in every round, and the content that it leaves.
pub fn next_edit(repo: &TestRepo, file: &str, round: usize) -> (Value, String) {
    let content = repo.read(file);
    let old = content.lines().nth(250).unwrap();
    let new = format!("pub const EDITED: usize = {round};");

    let input = json!({ "file_path": repo.root.join(file), "old_string": old, "new_string": new });
    (tool_call("Edit", input), content.replacen(old, &new, 1))
}

/// Commits the files that the cases edit, and starts eight agents.
pub fn start_team(repo: &TestRepo) -> Vec<Session<'_>> {
    repo.write("before.rs", source(530));
    repo.write("after.rs", source(530));
    repo.commit_all();

    let mut team = Vec::new();
    for number in 0..8 {
        team.push(repo.agent(&format!("00000000-0000-4000-8000-00000000000{number}")));
    }
    team
}

fn read_sample(repo: &TestRepo, agent: &Session, hook: &str) -> Sample {
    let call = tool_call("Read", json!({ "file_path": repo.root.join("notes.txt") }));
    Sample::hook(agent, hook, call)
}

/// `pre-tool` before an edit of a file that the agent has just edited.
fn before_edit_sample(repo: &TestRepo, agent: &Session, file: &str, round: usize) -> Sample {
    let (call, content) = next_edit(repo, file, round);
    agent.call_tool(&call, || repo.write(file, content));

    let (call, _content) = next_edit(repo, file, round + NEVER_WRITTEN);
    Sample::hook(agent, "pre-tool", call)
}

fn after_edit_sample(repo: &TestRepo, agent: &Session, round: usize) -> Sample {
    let (mut call, content) = next_edit(repo, "after.rs", round);
    agent.pre_tool(&call);
    call["tool_response"] = json!({ "originalFile": repo.read("after.rs") });
    repo.write("after.rs", content);
    Sample::hook(agent, "post-tool", call)
}

fn track_file_sample(agent: &Session) -> Sample {
    Sample::hook(agent, "track-file", agent.write_call("notes.txt", "x"))
}

/// A hook's event, early in a new turn.
fn new_turn_sample(agent: &Session, hook: &str, fields: Value) -> Sample {
    agent.prompt("go on");
    Sample::hook(agent, hook, fields)
}

/// The cases that run on every tool call. Each kind has an agent of its own.
pub fn per_call_cases<'a>(repo: &'a TestRepo, team: &'a [Session]) -> Vec<Case<'a>> {
    let before_read = move |_| read_sample(repo, &team[0], "pre-tool");
    let after_read = move |_| read_sample(repo, &team[0], "post-tool");
    let before_edit = move |round| before_edit_sample(repo, &team[1], "before.rs", round);
    let after_edit = move |round| after_edit_sample(repo, &team[2], round);
    let shell = |command| move |_| new_turn_sample(&team[3], "pre-tool", shell_call(command));
    let track_file = move |_| track_file_sample(&team[4]);
    let prompt = move |_| {
        Sample::hook(
            &team[5],
            "user-prompt",
            json!({ "prompt": "Fix the parser" }),
        )
    };
    let stop = move |_| new_turn_sample(&team[6], "stop", json!({ "hook_event_name": "Stop" }));

    vec![
        Case::new("pre-tool, Read", before_read).target(1.5),
        Case::new("pre-tool, Edit of 20 kB", before_edit).target(1.8),
        Case::new("pre-tool, `cargo test`", shell("cargo test")).target(1.6),
        Case::new("pre-tool, `git status`", shell("git status")).target(1.6),
        Case::new("pre-tool, `ls \\| head`", shell("ls | head")).target(1.6),
        Case::new("post-tool, Edit of 20 kB, version saved", after_edit).target(2.0),
        Case::new("post-tool, Read", after_read),
        Case::new("track-file", track_file).target(1.5),
        Case::new("user-prompt", prompt).target(3.0),
        Case::new("stop", stop).target(3.0),
    ]
}

pub fn run() {
    let repo = TestRepo::new();
    let team = start_team(&repo);
    let start = |_| Sample::hook(&team[7], "session-start", json!({ "source": "resume" }));
    let end = |_| new_turn_sample(&team[7], "session-end", json!({ "reason": "other" }));

    let mut cases = per_call_cases(&repo, &team);
    cases.push(Case::new("session-start", start).every(10));
    cases.push(Case::new("session-end", end).every(10));
    compare(&repo, 500, cases);
    repo.assert_no_faults();

    println!("\n| Binary | MB | Target |\n|---|---|---|");
    for name in ["pre-tool", "post-tool", "track-file", "stop", "user-prompt"] {
        let binary = plugins().join("maestro-worker/bin").join(name);
        let megabytes = binary.metadata().unwrap().len() as f64 / 1e6;
        println!("| {name} | {megabytes:.2} | {} |", verdict(megabytes, 4.0));
    }
}

/// The hooks with each feature at work.
pub fn features() {
    let repo = TestRepo::new();
    repo.write("shared.rs", source(2000));
    let team = start_team(&repo);
    team[0].edit("shared.rs", "01900", "theirs");
    let shared_edit = |round| before_edit_sample(&repo, &team[1], "shared.rs", round);

    let with_server = TestRepo::new();
    Server::start(&with_server);
    let reporting = with_server.agent("ada");
    let server_up = |_| track_file_sample(&reporting);

    let with_hanging_server = TestRepo::new();
    Server::start(&with_hanging_server).fail_next(&[Failure::Hang; 100]);
    let waiting = with_hanging_server.agent("ada");
    let server_hangs = |_| track_file_sample(&waiting);

    repo.fake_program("claude", "sleep 600");
    repo.start_run(json!([{ "id": "W1", "prompt": "x" }]), &["--agent", "a3"]);
    let event = json!({ "worker": "W1", "event": "step", "detail": "Read a.rs" });
    repo.write(
        ".maestro/runs/R1/events.jsonl",
        format!("{event}\n").repeat(100_000),
    );
    let conducting = |_| {
        let mut sample = Sample::hook(&team[2], "post-tool", tool_call("Glob", json!({})));
        let interval = "MAESTRO_COORDINATION__PROGRESS_UPDATE_INTERVAL_MS";
        sample.command.env(interval, "0");
        sample
    };

    let status_line = |_| {
        let mut command = repo.command(plugins().join("maestro-worker/bin/maestro"));
        command.arg("statusline");
        Sample {
            command,
            input: "{}".to_owned(),
        }
    };

    let cases = vec![
        Case::new(
            "pre-tool, Edit of a shared file of 2,000 lines",
            shared_edit,
        ),
        Case::new("track-file, server up", server_up).target(2.5),
        Case::new("track-file, server hangs", server_hangs).target(2.5),
        Case::new("post-tool, conducting a run of 100,000 events", conducting).target(2.5),
        Case::new("maestro statusline", status_line),
    ];
    compare(&repo, 300, cases);

    repo.maestro(&["run", "cancel", "R1"]).success();
    with_server.kill_background_jobs();
    with_hanging_server.kill_background_jobs();
}

/// A file and a payload of the usual size, and of ten and a hundred times that.
pub fn growth() {
    let repo = &TestRepo::new();

    let mut cases = Vec::new();
    for (lines, size) in [(530, "20 kB"), (5300, "200 kB"), (53_000, "2000 kB")] {
        let agent = repo.agent(&lines.to_string());
        let content = move |round: usize| format!("{}// {round}\n", source(lines));

        let proposer = agent.clone();
        let before = move |round| {
            let call = proposer.write_call(&format!("{lines}.rs"), &content(round + NEVER_WRITTEN));
            Sample::hook(&proposer, "pre-tool", call)
        };
        let after = move |round| {
            let file = format!("{lines}.rs");
            let call = agent.write_call(&file, &content(round));
            agent.pre_tool(&call);
            repo.write(file, content(round));
            Sample::hook(&agent, "post-tool", call)
        };

        cases.push(Case::new(&format!("pre-tool, Write of {size}"), before));
        cases.push(Case::new(&format!("post-tool, Write of {size}"), after));
    }
    compare(repo, 60, cases);
}
