//! The user's own commands.

use serde_json::{Value, json};

use crate::support::{Session, TestRepo, assert_has, wait_until};

fn on(event: &str, command: &str, more: &str) -> String {
    format!("[[on.{event}]]\ncommand = '''{command}'''\n{more}\n")
}

fn says(answer: Value) -> String {
    format!("echo '{answer}' ")
}

#[test]
fn a_command_gets_the_event_as_data_whatever_a_file_is_called() {
    let repo = TestRepo::new();
    repo.configure(&on(
        "post_tool",
        "cat > ~/in.tmp; printf %s \"$MAESTRO_FILE\" > ~/file; mv ~/in.tmp ~/in",
        "matcher = 'Write|Edit'\npath = 'src/**/*.rs'",
    ));
    let (ada, name) = (repo.agent("ada"), "src/a b;$(touch pwned)'`x`.rs");
    ada.write("other.rs", "x").silent();
    ada.read("src/lib.rs").silent();
    let mut call = ada.write_call(name, "x");
    call["tool_response"] = json!({ "type": "create" });
    ada.perform(&call, || repo.put(name, "x")).silent();
    wait_until("the command", || repo.home.join("in").exists());
    let input: Value = serde_json::from_str(&repo.get(repo.home.join("in"))).unwrap();
    assert_eq!(
        json!([
            input["session_id"],
            input["agent"]["name"],
            input["checkout"],
            input["tool"]["result"]["type"]
        ]),
        json!(["ada", "a1", repo.root, "create"])
    );
    assert_eq!(
        (
            repo.get(repo.home.join("file")),
            repo.root.join("pwned").exists()
        ),
        (repo.root.join(name).display().to_string(), false)
    );
}

#[test]
fn answers_refuse_replace_and_reprompt_and_the_guards_judge_a_replacement() {
    let repo = TestRepo::new();
    let (ada, bo) = (repo.agent("ada"), repo.agent("bo"));
    bo.write("bo.txt", "bo\n").silent();
    let replace =
        |command: &str| says(json!({ "action": "replace", "input": { "command": command } }));
    let before = |command: &str| {
        repo.configure(&on("pre_tool", command, "matcher = 'Ba.*'"));
        ada.propose("ls")
    };
    before("echo no >&2; exit 2").denied(&["Maestro: no\n"]);
    before(&format!(
        "echo checking; {}",
        says(json!({ "action": "halt", "reason": "not now" }))
    ))
    .denied(&["not now"]);
    before(&says(
        json!({ "hookSpecificOutput": { "permissionDecision": "ask", "permissionDecisionReason": "sure?" } }),
    ))
    .refused("ask", &["sure?"]);
    before(&says(json!({ "action": "continue" }))).silent();
    assert_eq!(
        before(&replace("ls -l")).passed().input,
        json!({ "command": "ls -l" })
    );
    before(&replace("git clean -f")).denied(&["bo.txt by a2"]);
    assert_has(
        &before(&says(json!({ "action": "reprompt", "prompt": "x" })))
            .passed()
            .for_user,
        &["pre_tool cannot honour"],
    );
    repo.configure(&on(
        "stop",
        &says(json!({ "action": "reprompt", "prompt": "run the tests" })),
        "",
    ));
    assert_eq!(
        (0..9)
            .filter(|_| ada.stop().reason.contains("run the tests"))
            .count(),
        6
    );
}

#[test]
fn a_list_runs_by_priority_and_follows_on_error() {
    let repo = TestRepo::new();
    let step = |name: &str, more: &str| {
        on(
            "stop",
            &format!("echo {name} >> ~/order; exit 1"),
            &format!("name = '{name}'\n{more}"),
        )
    };
    repo.configure(
        &[
            step("b", ""),
            step("c", "on_error = 'fail'"),
            step("d", ""),
            step("a", "on_error = 'ignore'\npriority = 200"),
        ]
        .concat(),
    );
    let told = repo.agent("ada").stop().passed().for_user;
    assert_eq!(
        told,
        "Maestro: the stop command `b` exited with 1\nMaestro: the stop command `c` exited with 1"
    );
    assert_eq!(repo.get(repo.home.join("order")), "a\nb\nc\n");
    assert_eq!(repo.maestro(&["hooks", "failures"]).ok().lines().count(), 3);
    assert_has(
        &repo
            .maestro(&["hooks", "list"])
            .ok()
            .split_whitespace()
            .collect::<Vec<_>>()
            .join(" "),
        &["stop 200 a", "hooks.toml:13 100 unread_messages built in"],
    );
    assert_has(
        &repo.maestro(&["hooks", "test", "stop"]).failure(),
        &["2 commands did not succeed"],
    );
}

#[test]
fn a_timeout_leaves_no_grandchild() {
    let repo = TestRepo::new();
    repo.configure(&on(
        "user_prompt",
        "sh -c 'echo $$ > ~/pid; exec sleep 600' & yes",
        "timeout = '1s'",
    ));
    assert_has(
        &Session::new(&repo, "ada").prompt("go").passed().for_user,
        &["was ended after 1s"],
    );
    let grandchild =
        maestro_core::ProcessId::of(repo.get(repo.home.join("pid")).trim().parse().unwrap());
    wait_until("the grandchild to be gone", || !grandchild.is_running());
}

#[test]
fn only_read_only_tools_are_cached() {
    let repo = TestRepo::new();
    repo.configure(&on(
        "pre_tool",
        "echo $MAESTRO_TOOL >> ~/ran",
        "cache = true",
    ));
    let ada = repo.agent("ada");
    for _ in 0..2 {
        ada.read("notes.txt").silent();
        ada.propose("ls").silent();
    }
    repo.set("MAESTRO_HOOKS__CACHE_TTL_SECONDS", 0);
    ada.read("notes.txt").silent();
    assert_eq!(repo.get(repo.home.join("ran")), "Read\nBash\nBash\nRead\n");
}

#[test]
fn a_clones_commands_and_scripts_run_only_as_they_were_trusted() {
    let repo = TestRepo::with(&[
        (
            ".maestro/hooks.toml",
            &on("pre_tool", "cd 'my tools' && sh check.sh ../notes.txt", ""),
        ),
        (
            ".amux/hooks.yaml",
            "hooks:\n  session_start:\n    - command: echo amux >> ~/ran\n",
        ),
        ("my tools/check.sh", "echo checked >> ~/ran"),
        ("notes.txt", ""),
    ]);
    let ada = Session::new(&repo, "ada");
    assert_has(
        &ada.start("startup").for_user,
        &[
            "hooks.toml: not trusted",
            "hooks.yaml: not trusted",
            "maestro trust",
        ],
    );
    ada.look().silent();
    repo.maestro(&["trust"]).failure();
    assert!(!repo.home.join("ran").exists());
    assert_has(
        &repo.maestro(&["trust", "--yes"]).ok(),
        &["echo amux", "echo checked"],
    );
    repo.put("notes.txt", "data may change");
    ada.look().silent();
    repo.put("my tools/check.sh", "echo changed >> ~/ran");
    assert_has(
        &ada.look().for_user,
        &["check.sh is not trusted as it is now"],
    );
    assert_eq!(repo.get(repo.home.join("ran")), "checked\n");
}

#[test]
fn the_amux_file_reads_the_same_however_it_is_saved() {
    let yaml = "# set-up\ntemplates: {}\nshared: &shared {timeout: 1m30s, env: {N: 1, AMUX_WORKSPACE_NAME: mine}}\nhooks:\n  session_stop:\n  agent_start: [{command: x}]\n  workspace_create:\n    - <<: *shared\n      name: é\n      command: echo $N $AMUX_WORKSPACE_NAME $AMUX_EVENT > made\n      script: unused\n    - {script: my tools/more, timeout: 30, on_error: odd, other: 1}\n";
    for saved in [
        yaml.to_owned(),
        format!("\u{feff}{}", yaml.replace('\n', "\r\n")),
    ] {
        let repo = TestRepo::new();
        repo.put(".amux/hooks.yaml", saved);
        repo.put("my tools/more", "#!/bin/sh\necho script >> made\n");
        repo.sh("chmod +x 'my tools/more'; maestro trust --yes");
        let ran = repo.maestro(&["workspace", "create", "w"]);
        assert_has(
            &ran.stderr,
            &["hooks.yaml:6: `agent_start` is now called `session_start`"],
        );
        assert_eq!(
            repo.get(format!("{}/made", ran.ok().trim())),
            "1 mine workspace_create\nscript\n"
        );
    }
    let repo = TestRepo::new();
    for (saved, message) in [
        ("", ""),
        ("hooks:\n", ""),
        ("# none\n", ""),
        ("hooks:\n  session_start:\n    - [\n", "hooks.yaml:3"),
        (
            "hooks:\n  session_start:\n    - name: x\n",
            "hooks.yaml:3: this hook needs",
        ),
    ] {
        repo.put(".amux/hooks.yaml", saved);
        let problems = repo.maestro(&["hooks", "list", "--json"]).json()["problems"].clone();
        assert!(
            problems[0]
                .as_str()
                .map_or(message.is_empty(), |problem| !message.is_empty()
                    && problem.contains(message)),
            "{problems}"
        );
    }
}

#[test]
fn session_commands_run_where_it_started_and_outlive_the_hook() {
    let config = on("session_start", "echo \"welcome to $PWD\"", "")
        + &on(
            "session_stop",
            "until [ -e ~/go ]; do sleep 0.05; done; pwd > ~/tmp; mv ~/tmp ~/stopped",
            "",
        );
    let repo = TestRepo::new();
    repo.configure(&config);
    repo.git(&["worktree", "add", "-q", "../other"]);
    let ada = Session::new(&repo, "ada").within("src");
    let mut told = ada.start("startup").context;
    wait_until("the welcome", || {
        told += &ada.look().context;
        told == format!("Maestro: welcome to {}", repo.root.display())
    });
    ada.within("../other").end("other").silent();
    repo.put(repo.home.join("go"), "");
    wait_until("the command", || repo.home.join("stopped").exists());
    assert_eq!(
        repo.get(repo.home.join("stopped")).trim(),
        repo.root.to_str().unwrap()
    );
    let bare = TestRepo::bare();
    bare.configure(&config);
    assert_has(
        &Session::new(&bare, "bo").start("startup").passed().for_user,
        &["session_start commands were not run", "is in none"],
    );
}

#[test]
fn a_full_context_is_warned_of_once_at_each_level() {
    let repo = TestRepo::new();
    repo.configure(&on(
        "context_warning",
        "echo $MAESTRO_CONTEXT_PERCENT >> ~/warned",
        "",
    ));
    let path = repo.home.join("transcript.jsonl");
    let ada = repo.agent("ada").with(
        json!({ "transcript_path": path, "context_window": { "context_window_size": 1000 } }),
    );
    let mut transcript = String::new();
    let told: Vec<usize> = [700, 810, 850, 950, 990, 200, 800]
        .iter()
        .map(|tokens| {
            let usage = json!({ "input_tokens": 10, "cache_read_input_tokens": tokens - 10 });
            transcript += &format!(
                "{}\n{{\"type\":\"user\"}}\n",
                json!({ "type": "assistant", "message": { "usage": usage } })
            );
            repo.put(&path, &transcript);
            (0..4)
                .filter(|_| ada.look().context.contains("context window is"))
                .count()
        })
        .collect();
    assert_eq!(
        (told, repo.get(repo.home.join("warned"))),
        (vec![0, 1, 0, 1, 0, 0, 1], "81\n95\n80\n".to_owned())
    );
}
