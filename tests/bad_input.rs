//! A hook never breaks its host.

use std::fs::File;

use fs2::FileExt;
use maestro_hosts::Hook;
use serde_json::{Value, json};

use crate::support::{
    Session, TestRepo, assert_contains, project_root, read_project_file, row, run, run_with_input,
    shell_call, tool_call,
};

#[test]
fn bad_payloads_pass_with_a_recorded_reason() {
    let repo = TestRepo::new();
    let ada = Session::new(&repo, "ada");
    let unknown_event = ada.payload(json!({ "hook_event_name": "Novel" }));
    let payloads: [(&str, &[u8]); 7] = [
        ("empty", b""),
        ("cut short", b"{\"session_id\": \"a"),
        ("not UTF-8", b"{\"a\": \"\xff\"}"),
        ("not an object", b"[]"),
        ("a field of the wrong type", b"{\"session_id\": 7}"),
        ("an unknown event", unknown_event.as_bytes()),
        ("nested too deeply", &[b'['; 100_000]),
    ];

    for hook in Hook::ALL {
        for (name, payload) in payloads {
            let _row = row((hook, name));
            let output = run_with_input(&mut ada.hook(hook.binary()), payload);
            assert_eq!(output.success(), "");
        }
    }

    assert_eq!(
        repo.journal("fault").len(),
        Hook::ALL.len() * payloads.len()
    );
}

#[test]
fn an_unknown_tool_passes_in_silence() {
    let repo = TestRepo::new();
    let call = tool_call("Novel", json!({ "x": 1 }));

    Session::new(&repo, "ada").pre_tool(&call).silent();
}

#[test]
fn a_huge_payload_is_let_through_unparsed() {
    let repo = TestRepo::new();
    let ada = Session::new(&repo, "ada");
    let payload = vec![b' '; (64 << 20) + 1];

    assert_eq!(
        run_with_input(&mut ada.hook("pre-tool"), payload).success(),
        ""
    );

    let fault = &repo.journal("fault")[0];
    assert_eq!(fault["detail"], "pre-tool: the payload is over 64 MiB");
}

#[test]
fn every_sample_payload_is_understood() {
    let repo = TestRepo::new();
    let ada = Session::new(&repo, "ada");
    let hooks_file = read_project_file("plugins/maestro-worker/hooks/hooks.json");
    let hooks_file: Value = serde_json::from_str(&hooks_file).unwrap();
    let samples = maestro_core::fs::list(&project_root().join("tests/payloads/claude")).unwrap();

    let mut sent = 0;
    for sample in samples {
        let name = sample.file_stem().unwrap().to_str().unwrap();
        let _row = row(name);
        let event = name.split('.').next().unwrap();
        let Some(command) = hooks_file["hooks"][event][0]["hooks"][0]["command"].as_str() else {
            continue;
        };

        let script = project_root().join("scripts/payload");
        let payload = run(repo.command(script).arg(name)).success();
        let hook = command.rsplit('/').next().unwrap();
        let output = run_with_input(&mut ada.hook(hook), payload);

        assert_eq!(output.stderr, "");
        output.success();
        sent += 1;
    }
    assert_eq!(sent, 38);
}

#[test]
fn a_failing_store_lets_calls_through_and_the_user_is_told_once() {
    const CHECKSUMS: &str = "find .git/maestro -type f -exec cksum {} +";

    for (damage, cause) in [
        ("rm -r .git/maestro; touch .git/maestro", "cannot create"),
        ("echo 99 > .git/maestro/format", "upgrade maestro"),
    ] {
        let _row = row(damage);
        let repo = TestRepo::new();
        let ada = repo.agent("ada");
        let bo = repo.agent("bo");
        ada.write("new.txt", "ada\n").silent();
        repo.wait_for_sweeps();
        repo.sh(damage);
        let before = repo.sh(CHECKSUMS);

        let attempt = || bo.send_despite_faults("pre-tool", bo.write_call("new.txt", "bo"));
        attempt().warned_user(&["protection is reduced", cause]);
        attempt().silent();

        let error = repo.maestro(&["status"]).failure();
        assert_contains(&error, &[".git/maestro", cause]);
        assert_eq!(repo.sh(CHECKSUMS), before);
    }
}

#[test]
fn a_busy_store_fails_open_at_the_deadline() {
    let repo = TestRepo::new();
    let ada = repo.agent("ada");
    repo.wait_for_sweeps();
    let lock_file = File::open(repo.store_dir().join("format")).unwrap();

    FileExt::lock_exclusive(&lock_file).unwrap();
    let answer = ada.send_despite_faults("pre-tool", ada.write_call("new.txt", "x"));
    FileExt::unlock(&lock_file).unwrap();

    answer.warned_user(&["stayed locked"]);
    let fault = &repo.journal("fault")[0];
    assert_contains(fault["detail"].as_str().unwrap(), &["stayed locked"]);
    ada.write("new.txt", "x").silent();
}

#[test]
fn a_busy_store_does_not_make_the_guard_forget_whose_work_a_file_is() {
    let repo = TestRepo::new();
    let ada = repo.agent("ada");
    let bo = repo.agent("bo");
    ada.edit("notes.txt", "one", "ada").silent();
    repo.wait_for_sweeps();
    // The record is now out of date, and cannot be saved again.
    repo.sh("echo six >> notes.txt");
    let lock_file = File::open(repo.store_dir().join("format")).unwrap();
    FileExt::lock_exclusive(&lock_file).unwrap();

    let answer = bo.send_despite_faults("pre-tool", shell_call("git stash"));

    answer.denied(&["notes.txt by a1"]);
}

#[test]
fn damaged_records_are_set_aside_and_protection_resumes() {
    let repo = TestRepo::new();
    let ada = repo.agent("ada");
    let bo = repo.agent("bo");
    ada.write("new.txt", "ada\n").silent();
    repo.wait_for_sweeps();

    repo.sh("find .git/maestro -type f | while read -r file; do
                 head -c 300 /dev/urandom > \"$file\"
             done");

    let diagnosis = repo.maestro(&["doctor"]).stdout;
    assert_contains(&diagnosis, &["damaged record", "--fix"]);
    bo.write("new.txt", "bo\n").warned_user(&["set aside"]);
    ada.write("new.txt", "ada\n").denied(&["new.txt"]);

    repo.maestro(&["doctor", "--fix"]).success();
    let set_aside = repo.store_dir().join("damaged").read_dir().unwrap();
    assert!(set_aside.count() >= 4);
}
