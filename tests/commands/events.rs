//! When commands run, where, and with what input.

use serde_json::{Value, json};

use super::on;
use crate::support::{Session, TestRepo, row, wait_until};

#[test]
fn a_command_gets_the_event_as_data_whatever_a_file_is_called() {
    let repo = TestRepo::new();
    repo.configure(&on(
        "post_tool",
        "cat > ~/in.tmp; printf %s \"$MAESTRO_FILE\" >> ~/file; mv ~/in.tmp ~/in",
        "matcher = 'Write|Edit'\npath = 'src/**/*.rs'",
    ));
    let ada = repo.agent("ada");

    // Neither matches.
    ada.write("other.rs", "x").silent();
    ada.read("src/lib.rs").silent();

    let name = "src/a b;$(touch pwned)'`x`.rs";
    let mut call = ada.write_call(name, "x");
    call["tool_response"] = json!({ "type": "create" });
    ada.call_tool(&call, || repo.write(name, "x")).silent();
    wait_until("the command", || repo.home.join("in").exists());

    let input: Value = serde_json::from_str(&repo.read_home("in")).unwrap();
    assert_eq!(input["session_id"], "ada");
    assert_eq!(input["agent"]["name"], "a1");
    assert_eq!(input["checkout"], json!(repo.root));
    assert_eq!(input["tool"]["result"]["type"], "create");
    assert_eq!(
        repo.read_home("file"),
        repo.root.join(name).to_str().unwrap()
    );
    assert!(!repo.root.join("pwned").exists());
}

#[test]
fn a_start_commands_output_reaches_the_agent() {
    let repo = TestRepo::new();
    repo.configure(&on("session_start", "echo \"welcome to $PWD\"", ""));
    let ada = Session::new(&repo, "ada").within("src");

    // The output of a slow command comes with a later event.
    let mut notices = ada.start("startup").context;
    wait_until("the welcome", || {
        notices += &ada.poll().context;
        !notices.is_empty()
    });

    assert_eq!(
        notices,
        format!("Maestro: welcome to {}", repo.root.display())
    );
}

#[test]
fn a_stop_command_runs_where_the_session_started_and_outlives_the_hook() {
    let repo = TestRepo::new();
    let command = "until [ -e ~/go ]; do sleep 0.05; done; pwd > ~/tmp; mv ~/tmp ~/stopped";
    repo.configure(&on("session_stop", command, ""));
    repo.git(&["worktree", "add", "-q", "../other"]);
    let ada = Session::new(&repo, "ada").within("src");
    ada.start("startup");

    ada.within("../other").end("other").silent();
    repo.write_home("go", "");

    wait_until("the command", || repo.home.join("stopped").exists());
    assert_eq!(
        repo.read_home("stopped").trim(),
        repo.root.to_str().unwrap()
    );
}

#[test]
fn session_commands_need_a_repository() {
    let folder = TestRepo::without_git();
    folder.configure(&on("session_start", "echo welcome", ""));

    let answer = Session::new(&folder, "bo").start("startup");

    answer.warned_user(&["session_start commands were not run", "is in none"]);
}

#[test]
fn a_full_context_is_warned_of_once_at_each_level() {
    let repo = TestRepo::new();
    let command = "echo $MAESTRO_CONTEXT_PERCENT >> ~/warned";
    repo.configure(&on("context_warning", command, ""));
    let path = repo.home.join("transcript.jsonl");
    let ada = repo.agent("ada").with(json!({
        "transcript_path": path,
        "context_window": { "context_window_size": 1000 },
    }));

    let mut transcript = String::new();
    for (tokens, expected_warnings) in [
        (700, 0),
        (810, 1),
        (850, 0),
        (950, 1),
        (990, 0),
        (200, 0),
        (800, 1),
    ] {
        let _row = row(tokens);
        let usage = json!({ "input_tokens": 10, "cache_read_input_tokens": tokens - 10 });
        let turn = json!({ "type": "assistant", "message": { "usage": usage } });
        transcript += &format!("{turn}\n{}\n", json!({ "type": "user" }));
        repo.write(&path, &transcript);

        let mut notices = String::new();
        for _ in 0..4 {
            notices += &ada.poll().context;
        }
        assert_eq!(
            notices.matches("context window is").count(),
            expected_warnings
        );
    }

    assert_eq!(repo.read_home("warned"), "81\n95\n80\n");
}
