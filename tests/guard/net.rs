//! The net under the guard: what is lost all the same is saved, told of, and can be brought back.

use crate::support::{Decision, TestRepo, assert_contains, assert_lacks, row, shell_call};

#[test]
fn a_persons_edit_is_saved_at_a_prompt_and_at_a_stop() {
    for event in ["prompt", "stop"] {
        let _row = row(event);
        let repo = TestRepo::new();
        let ada = repo.agent("ada");
        repo.wait_for_sweeps();

        repo.write("notes.txt", "by hand\n");
        if event == "prompt" {
            ada.prompt("go on");
        } else {
            ada.stop();
        }
        repo.wait_for_sweeps();
        repo.sh("git reset -q --hard; maestro restore");

        assert_eq!(repo.read("notes.txt"), "by hand\n");
    }
}

#[test]
fn an_agent_is_told_once_at_its_next_call_that_its_lines_have_vanished() {
    let repo = TestRepo::new();
    let ada = repo.agent("ada");
    ada.edit("notes.txt", "two", "TWO").passed();
    repo.wait_for_sweeps();

    repo.sh("git checkout -q notes.txt");

    ada.poll().notified(&["vanished from notes.txt"]);
    repo.wait_for_sweeps();
    ada.poll().silent();
}

#[test]
fn an_agent_is_told_what_its_own_script_took_but_not_what_it_stashed() {
    let repo = TestRepo::with_files(&[("tidy.sh", "git clean -qfd\n")]);
    let ada = repo.agent("ada");
    let told_after = |command| {
        ada.write("plan.md", "an hour's work\n").passed();
        let context = ada.sh(command).context;
        repo.wait_for_sweeps();
        context + &ada.poll().context
    };

    assert_eq!(told_after("git stash -qu"), "");
    repo.sh("git stash clear");
    assert_eq!(told_after("rm plan.md"), "");
    assert_contains(&told_after("sh tidy.sh"), &["vanished from plan.md"]);
}

#[test]
#[ignore = "needs python3: run by `make test-tools`"]
fn protected_lines_are_put_back_after_a_script_and_its_other_changes_stay() {
    let replacements = [
        (
            "s.replace('TWO', '2').replace('five', '5')",
            "one\nTWO\nthree\nfour\n5\n",
        ),
        ("s.replace('TWO\\n', '')", "one\nTWO\nthree\nfour\nfive\n"),
        ("s.swapcase()", "ONE\nTWO\nTHREE\nFOUR\nFIVE\n"),
    ];
    for (expression, expected) in replacements {
        let _row = row(expression);
        let repo = TestRepo::new();
        let [ada, bo] = ["ada", "bo"].map(|name| repo.agent(name));
        ada.edit("notes.txt", "two", "TWO").passed();

        let script = format!(
            "python3 - <<'EOF'\ns = open('notes.txt').read()\nopen('notes.txt', \
             'w').write({expression})\nEOF"
        );
        bo.sh(&script)
            .notified(&["protected lines of a1 in notes.txt", "back as they were"]);

        assert_eq!(repo.read("notes.txt"), expected);
        ada.output_of("maestro commit -m two");
        assert_eq!(
            repo.sh("git show HEAD:notes.txt"),
            "one\nTWO\nthree\nfour\nfive\n"
        );
    }
}

#[test]
fn the_user_is_told_when_an_agent_discards_or_commits_their_lines() {
    for (command, warning) in [
        ("git checkout notes.txt", "maestro restore notes.txt"),
        ("cp src/lib.rs notes.txt", "maestro restore notes.txt"),
        (
            "git commit -qam all",
            "a1 has committed changes of yours in notes.txt",
        ),
    ] {
        let _row = row(command);
        let repo = TestRepo::new();
        repo.sh("echo by hand >> notes.txt");
        let ada = repo.agent("ada");
        repo.wait_for_sweeps();

        ada.sh(command).warned_user(&[warning]);

        repo.maestro(&["restore"]);
        assert_contains(&repo.read("notes.txt"), &["by hand"]);
    }
}

fn allow(repo: &TestRepo, refusal: &str) {
    let (_, after) = refusal.split_once("maestro allow ").unwrap();
    repo.maestro(&["allow", &after[..8]]).success();
}

#[test]
fn an_allowance_covers_only_what_was_shown() {
    let repo = TestRepo::new();
    let [ada, bo, cy] = ["ada", "bo", "cy"].map(|name| repo.agent(name));
    let reset = || bo.pre_tool(&shell_call("git reset --hard"));
    ada.edit("notes.txt", "two", "TWO").passed();

    allow(&repo, &reset().denied(&["notes.txt"]));
    cy.edit("src/lib.rs", "a", "c").passed();
    allow(&repo, &reset().denied(&["src/lib.rs"]));

    assert_eq!(reset().decision, Decision::Pass);
    assert_eq!(reset().decision, Decision::Deny);
}

#[test]
fn an_allowance_skips_no_other_rule_and_expires() {
    let repo = TestRepo::new();
    let [ada, bo] = ["ada", "bo"].map(|name| repo.agent(name));
    let reset = || bo.pre_tool(&shell_call("git reset --hard"));
    ada.edit("notes.txt", "two", "TWO").passed();
    let refusal = reset().denied(&["notes.txt"]);

    allow(&repo, &refusal);
    repo.configure("security.deny_commands = ['git reset *']");
    reset().denied(&["deny_commands"]);

    repo.configure("");
    let store = maestro_core::Store::at(repo.store_dir()).unwrap();
    for key in store.keys::<maestro_core::Allowance>().unwrap() {
        let mut allowance: maestro_core::Allowance = store.load(&key).unwrap().unwrap();
        allowance.granted.0 -= 11 * 60 * 1000;
        store.lock().unwrap().save(&key, &allowance).unwrap();
    }
    reset().denied(&["notes.txt"]);
}

#[test]
fn an_agent_in_another_pid_namespace_is_gone_once_it_has_been_silent() {
    let repo = TestRepo::new();
    let [ada, bo] = ["ada", "bo"].map(|name| repo.agent(name));
    ada.edit("notes.txt", "two", "TWO").passed();

    // Making a real namespace needs rights that a test may not have.
    let store = maestro_core::Store::at(repo.store_dir()).unwrap();
    let mut agent: maestro_core::Agent = store.load("ada").unwrap().unwrap();
    agent.process = serde_json::from_str(r#"{"pid": 1, "started": 1, "namespace": 1}"#).unwrap();
    agent.seen = maestro_core::Timestamp::now();
    store.lock().unwrap().save("ada", &agent).unwrap();

    bo.error_of("maestro adopt a1");
    agent.seen.0 -= 24 * 60 * 60 * 1000;
    store.lock().unwrap().save("ada", &agent).unwrap();
    bo.output_of("maestro adopt a1");
    assert_lacks(&repo.blame("notes.txt").concat(), &["a1"]);
}

#[test]
fn a_file_that_has_come_back_is_not_taken_away_by_the_next_restore() {
    let repo = TestRepo::with_files(&[(".gitignore", ".env\n")]);
    repo.write(".env", "KEY=1\n");
    repo.agent("ada").sh("git clean -qfdX").passed();

    repo.sh("maestro restore .env; maestro restore --last; maestro restore");

    assert_eq!(repo.read(".env"), "KEY=1\n");
}

#[test]
fn moving_a_persons_file_loses_nothing() {
    let repo = TestRepo::new();
    repo.sh("echo by hand >> notes.txt");
    let ada = repo.agent("ada");
    repo.wait_for_sweeps();

    ada.sh("git mv notes.txt moved.txt").silent();
    repo.wait_for_sweeps();
    ada.poll().silent();
}
