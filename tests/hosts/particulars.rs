//! What is particular to one of the hosts that we do not start ourselves.

use std::process::Stdio;

use maestro_core::Host;
use serde_json::json;

use super::Running;
use super::clients::{Team, on_hosts};
use crate::support::model::{Gate, Step, delegate, edit, patch, say, shell, write};
use crate::support::{TestRepo, assert_contains, assert_lacks, run, wait_for, wait_until};

fn a_path_is_read_as_the_host_reads_it(host: Host) {
    let team = Team::new(&[host]);
    let Team { repo, model } = &team;
    let other = repo.agent("other");
    other.edit("src/lib.rs", "mod a;", "mod theirs;").passed();
    let url = format!("file://{}/src/%6cib.rs", repo.root.display());
    let spellings = match host {
        Host::Copilot => vec!["./src/../src/lib.rs", "~/projects/app/src/lib.rs"],
        Host::Gemini => vec!["lib.rs", "@src/lib.rs", "src/%6cib.rs"],
        _ => vec!["@src/lib.rs", "~/projects/app/src/lib.rs", &url],
    };

    let mut steps: Vec<Step> = spellings
        .iter()
        .map(|path| edit(path, "theirs", "taken"))
        .collect();
    steps.push(edit(spellings[0], "\n", "\nmod mine;\n"));
    team.run(host, "the job", steps);

    let refusals = model
        .seen("the job")
        .matches("src/lib.rs has uncommitted work by a1")
        .count();
    assert_eq!(refusals, spellings.len());
    assert_eq!(repo.blame("src/lib.rs"), ["a1 mod theirs;", "a2 mod mine;"]);
}
on_hosts!(a_path_is_read_as_the_host_reads_it: copilot gemini pi);

fn a_command_is_judged_in_the_folder_that_its_call_names(host: Host) {
    let team = Team::new(&[host]);
    let other = team.repo.agent("other");
    other.edit("src/lib.rs", "mod a;", "mod theirs;").passed();
    let command = "git checkout -- lib.rs";
    let call = match host {
        Host::Gemini => Step::Tool(
            "run_shell_command",
            json!({ "command": command, "dir_path": "src" }),
        ),
        _ => Step::Tool(
            "bash",
            json!({ "command": command, "workdir": "src", "description": "run" }),
        ),
    };

    team.run(host, "the job", [call]);

    assert_contains(
        &team.model.seen("the job"),
        &["would discard other agents' uncommitted work"],
    );
    assert_eq!(team.repo.read("src/lib.rs"), "mod theirs;\n");
}
on_hosts!(a_command_is_judged_in_the_folder_that_its_call_names: opencode gemini);

fn a_subagent_commits_its_own_work_and_not_its_parents(host: Host) {
    let team = Team::new(&[host]);
    let Team { repo, model } = &team;
    let helpers_file = repo.root.join("helper.txt");
    model.script(
        "the errand",
        [
            write(helpers_file, "x\n"),
            shell("maestro commit -m errand"),
        ],
    );

    team.run(
        host,
        "the job",
        [edit("notes.txt", "one", "1"), delegate("the errand")],
    );

    assert_eq!(
        repo.git(&["show", "--name-only", "--format=%s"]),
        "errand\n\nhelper.txt\n"
    );
    assert_eq!(repo.blame("notes.txt"), ["a1 1"]);
    let agents = &repo.maestro(&["status", "--json"]).json()["agents"];
    assert_eq!(agents[1]["parent"], agents[0]["id"]);
    assert_eq!(
        [&agents[1]["task"], &agents[1]["state"]],
        ["the errand", "ended"]
    );
    repo.assert_no_faults();
}
on_hosts!(a_subagent_commits_its_own_work_and_not_its_parents: copilot opencode);

#[test]
fn gemini_inside_claude_code_does_not_commit_as_the_outer_agent() {
    let team = Team::new(&[Host::Claude, Host::Gemini]);
    let Team { repo, model } = &team;
    model.script(
        "the errand",
        [write("inner.txt", "x\n"), shell("maestro commit -m inner")],
    );

    let steps = [
        write(repo.root.join("outer.txt"), "x\n"),
        shell("gemini -m mock --yolo -p 'the errand' < /dev/null"),
    ];
    team.run(Host::Claude, "the job", steps);

    assert_eq!(
        repo.git(&["show", "--name-only", "--format=%s"]),
        "inner\n\ninner.txt\n"
    );
}

#[test]
fn a_patch_is_judged_in_opencode() {
    let team = Team::new(&[Host::OpenCode]);
    let other = team.repo.agent("other");
    other.edit("notes.txt", "one", "theirs").passed();
    let replace = |old: &str, new: &str| {
        let Step::Tool(name, text) =
            patch(&format!("*** Update File: notes.txt\n@@\n-{old}\n+{new}"))
        else {
            unreachable!()
        };
        Step::Tool(name, json!({ "patchText": text }))
    };
    team.model.script(
        "the job",
        [replace("theirs", "taken"), replace("five", "mine")],
    );

    run(team
        .command(Host::OpenCode, "the job")
        .args(["-m", "mock/gpt-5.5"]))
    .success();

    assert_eq!(team.repo.blame("notes.txt"), ["a1 theirs", "a2 mine"]);
}

#[test]
fn opencodes_formatter_leaves_others_lines_theirs() {
    let config = json!({ "formatter": { "spaces": {
        "command": ["perl", "-pi", "-e", "s/ *= */ = /", "$FILE"],
        "extensions": [".ini"],
    } } });
    let files = [
        ("opencode.json", config.to_string()),
        ("a.ini", "a = 1\n\nb = 2\n".to_owned()),
    ];
    let repo = TestRepo::with_files(&files.each_ref().map(|(path, text)| (*path, text.as_str())));
    let team = Team::in_repo(repo, &[Host::OpenCode]);
    let other = team.repo.agent("other");
    other.edit("a.ini", "a = 1", "a=10").passed();

    let steps = [edit("a.ini", "b = 2", "b=20"), shell("maestro commit -m b")];
    team.run(Host::OpenCode, "the job", steps);

    assert_eq!(team.repo.git(&["show", "HEAD:a.ini"]), "a = 1\n\nb = 20\n");
    assert_eq!(team.repo.blame("a.ini"), ["a1 a = 10"]);
}

#[test]
fn sessions_of_one_opencode_server_are_told_apart_and_go_on_for_a_message() {
    let team = Team::new(&[Host::OpenCode]);
    let Team { repo, model } = &team;
    let log = std::fs::File::create(repo.home.join("server.log")).unwrap();
    let mut serve = repo.command("opencode");
    serve
        .args(["serve", "--port", "0"])
        .stdin(Stdio::null())
        .stdout(log);
    let _server = Running(serve.spawn().unwrap());
    let url = wait_for("the server's address", || {
        let log = repo.read_home("server.log");
        Some(log[log.find("http://")?..].split_once('\n')?.0.to_owned())
    });
    let attach = |job: &str| {
        let mut command = team.command(Host::OpenCode, job);
        command.args(["--attach", &url]).stderr(Stdio::null());
        command
    };
    let gate = Gate::default();
    model.script(
        "first job",
        [
            edit("notes.txt", "one", "1"),
            gate.step(),
            say("finished"),
            shell("touch answered"),
        ],
    );
    model.script(
        "second job",
        [
            edit("notes.txt", "five", "5"),
            shell("maestro commit -m five; maestro send a1 hello"),
        ],
    );

    let first = Running::start(&mut attach("first job"));
    gate.wait_until_reached();
    run(&mut attach("second job")).success();
    gate.open();
    first.finish();

    wait_until("the message to be answered", || {
        repo.root.join("answered").exists()
    });
    assert_contains(&model.seen("first job"), &["> hello"]);
    assert_eq!(
        repo.git(&["show", "HEAD:notes.txt"]),
        "one\ntwo\nthree\nfour\n5\n"
    );
}

fn a_plugin_that_is_broken_does_not_stop_the_host(host: Host) {
    let team = Team::new(&[host]);
    team.repo.write_home(
        "my data/maestro/plugins/maestro-worker/shims/hooks.mjs",
        "export {{",
    );

    let output = team.run(host, "the job", [shell("echo ran > out.txt")]);

    assert_eq!(team.repo.read("out.txt"), "ran\n");
    assert_contains(&output.stderr, &["Maestro protects nothing"]);
}
on_hosts!(a_plugin_that_is_broken_does_not_stop_the_host: opencode pi);

fn a_prompt_with_a_secret_is_held_back(host: Host) {
    let team = Team::new(&[host]);
    let job = format!("use ghp_{}", "a1B2".repeat(9));
    team.model.script(&job, [shell("touch ran")]);

    let output = run(&mut team.command(host, &job));

    assert_lacks(&team.model.seen(&job), &["ghp_"]);
    assert_contains(&(output.stdout + &output.stderr), &["held back"]);
}
on_hosts!(a_prompt_with_a_secret_is_held_back: copilot opencode gemini pi);

fn a_warning_reaches_the_user_and_the_skill_the_agent(host: Host) {
    let team = Team::new(&[host]);
    team.repo.configure("no_such_key = 1");

    let output = team.run(host, "the job", [shell("true")]);

    let seen = team.model.seen("the job");
    assert_contains(&seen, &["<name>maestro</name>"]);
    if host == Host::Copilot {
        assert_contains(&seen, &["no_such_key", "Tell the user so."]);
    } else {
        assert_contains(&(output.stdout + &output.stderr), &["no_such_key"]);
    }
}
on_hosts!(a_warning_reaches_the_user_and_the_skill_the_agent: copilot opencode gemini pi);
