//! How a list of commands is run: order, errors, timeouts, the cache and trust.

use maestro_core::ProcessId;

use super::on;
use crate::support::{Session, TestRepo, assert_contains, wait_for, wait_until};

/// A repository with four stop commands that all fail.
fn repo_with_failing_commands() -> TestRepo {
    let mut config = String::new();
    for (name, options) in [
        ("b", ""),
        ("c", "on_error = 'fail'"),
        ("d", ""),
        ("a", "on_error = 'ignore'\npriority = 200"),
    ] {
        let command = format!("echo {name} >> ~/order; exit 1");
        config += &on("stop", &command, &format!("name = '{name}'\n{options}"));
    }

    let repo = TestRepo::new();
    repo.configure(&config);
    repo
}

#[test]
fn a_list_runs_by_priority_and_follows_on_error() {
    let repo = repo_with_failing_commands();

    let answer = repo.agent("ada").stop().passed();

    assert_eq!(
        answer.for_user,
        "Maestro: the stop command `b` exited with 1\n\
         Maestro: the stop command `c` exited with 1"
    );
    assert_eq!(repo.read_home("order"), "a\nb\nc\n");
    let failures = repo.maestro(&["hooks", "failures"]).success();
    assert_eq!(failures.lines().count(), 3);
}

#[test]
fn hooks_list_shows_commands_among_the_rules() {
    let repo = repo_with_failing_commands();

    let table = repo.maestro(&["hooks", "list"]).success();

    let words: Vec<&str> = table.split_whitespace().collect();
    assert_contains(
        &words.join(" "),
        &["stop 200 a", "hooks.toml:13 100 unread_messages built in"],
    );
}

#[test]
fn hooks_test_counts_the_failures() {
    let repo = repo_with_failing_commands();

    let error = repo.maestro(&["hooks", "test", "stop"]).failure();

    assert_contains(&error, &["2 commands did not succeed"]);
}

#[test]
fn a_timeout_leaves_no_grandchild() {
    let repo = TestRepo::new();
    let command = "sh -c 'echo $$ > ~/pid; exec sleep 600' & yes";
    repo.configure(&on("user_prompt", command, "timeout = '1s'"));
    repo.write_home("pid", "");

    // On a busy machine the timeout can come before the grandchild has started.
    let mut attempts = 0;
    let pid = wait_for("a grandchild", || {
        attempts += 1;
        let ada = Session::new(&repo, &format!("ada-{attempts}"));
        ada.prompt("go").warned_user(&["was ended after 1s"]);
        repo.read_home("pid").trim().parse().ok()
    });

    let grandchild = ProcessId::of(pid);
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
    repo.set_env("MAESTRO_HOOKS__CACHE_TTL_SECONDS", 3600);
    let ada = repo.agent("ada");

    for _ in 0..2 {
        ada.read("notes.txt").silent();
        ada.propose("ls").silent();
    }
    assert_eq!(repo.read_home("ran"), "Read\nBash\nBash\n");

    repo.set_env("MAESTRO_HOOKS__CACHE_TTL_SECONDS", 0);
    ada.read("notes.txt").silent();
    assert_eq!(repo.read_home("ran"), "Read\nBash\nBash\nRead\n");
}

/// A repository whose own files have commands, as after a clone.
fn cloned_repo() -> TestRepo {
    let config = on("pre_tool", "cd 'my tools' && sh check.sh ../notes.txt", "");
    let amux = "hooks:\n  session_start:\n    - command: echo amux >> ~/ran\n";
    TestRepo::with_files(&[
        (".maestro/hooks.toml", &config),
        (".amux/hooks.yaml", amux),
        ("my tools/check.sh", "echo checked >> ~/ran"),
        ("notes.txt", ""),
    ])
}

#[test]
fn a_clones_commands_do_not_run_until_they_are_trusted() {
    let repo = cloned_repo();
    let ada = Session::new(&repo, "ada");

    ada.start("startup").warned_user(&[
        "hooks.toml: not trusted",
        "hooks.yaml: not trusted",
        "maestro trust",
    ]);
    ada.poll().silent();
    repo.maestro(&["trust"]).failure();

    assert!(!repo.home.join("ran").exists());
}

#[test]
fn trust_covers_a_commands_script_as_it_was_but_not_its_data() {
    let repo = cloned_repo();
    let ada = repo.agent("ada");
    let shown = repo.maestro(&["trust", "--yes"]).success();
    assert_contains(&shown, &["echo amux", "echo checked"]);

    repo.write("notes.txt", "data may change");
    ada.poll().silent();

    repo.write("my tools/check.sh", "echo changed >> ~/ran");
    ada.poll()
        .warned_user(&["check.sh is not trusted as it is now"]);

    assert_eq!(repo.read_home("ran"), "checked\n");
}

#[test]
fn trust_covers_scripts_of_a_project_below_a_folder_with_a_dependencys_name() {
    let mut repo = TestRepo::without_git();
    repo.root = repo.root.join("target/app");
    repo.write("check.sh", "true");
    repo.write(
        ".maestro/hooks.toml",
        super::on("pre_tool", "sh check.sh", ""),
    );
    repo.sh("git init -q; maestro trust --yes");

    repo.write("check.sh", "echo changed");

    repo.agent("ada")
        .poll()
        .warned_user(&["check.sh is not trusted as it is now"]);
}

#[test]
#[ignore = "needs python3: run by `make test-tools`"]
fn trust_covers_a_script_that_is_looked_up_by_its_name() {
    for (command, script) in [
        ("python3 -m tools.check", "tools/check.py"),
        ("python3 -Bm tools", "tools/__main__.py"),
        ("PYTHONPATH=tools python3 -m check", "tools/check.py"),
        ("PATH=$PWD/tools:$PATH check", "tools/check"),
        ("export PATH=tools:$PATH; check", "tools/check"),
        ("./bin/check", "bin/check"),
    ] {
        let _row = crate::support::row(command);
        let repo = TestRepo::new();
        repo.write_script(script, "# as approved");
        repo.write(
            ".maestro/hooks.toml",
            format!("[[on.pre_tool]]\ncommand = '{command}'\n"),
        );
        repo.maestro(&["trust", "--yes"]).success();
        let ada = repo.agent("ada");
        ada.poll().silent();

        repo.write_script(script, "# changed");

        ada.poll()
            .warned_user(&[script, "is not trusted as it is now"]);
    }
}
