//! A hook never breaks its host.

use maestro_protocol::Hook;
use serde_json::json;

use crate::support::{Answer, Ran, Session, TestRepo, assert_has, project_root};

#[test]
fn bad_payloads_pass_with_a_recorded_reason() {
    let repo = TestRepo::new();
    let ada = Session::new(&repo, "ada");
    let unknown = ada.payload(json!({ "hook_event_name": "Novel" }));
    let payloads: [&[u8]; 7] = [
        b"",
        b"{\"session_id\": \"a",
        b"{\"a\": \"\xff\"}",
        b"[]",
        b"{\"session_id\": 7}",
        unknown.as_bytes(),
        &[b'['; 100_000],
    ];
    for hook in Hook::ALL {
        for payload in payloads {
            assert_eq!(Ran::of(&mut ada.hook(hook.binary()), payload).ok(), "");
        }
    }
    assert_eq!(repo.logged("fault").len(), Hook::ALL.len() * payloads.len());
    ada.pre(&Session::call("Novel", json!({ "x": 1 }))).silent();
}

#[test]
fn a_huge_payload_is_let_through_unparsed() {
    let repo = TestRepo::new();
    assert_eq!(
        Ran::of(
            &mut Session::new(&repo, "ada").hook("pre-tool"),
            &vec![b' '; (64 << 20) + 1]
        )
        .ok(),
        ""
    );
    assert_eq!(
        repo.logged("fault")[0]["detail"],
        "pre-tool: the payload is over 64 MiB"
    );
}

#[test]
fn every_sample_payload_is_understood() {
    let repo = TestRepo::new();
    let ada = Session::new(&repo, "ada");
    let table: serde_json::Value = serde_json::from_str(
        &repo.get(project_root().join("plugins/maestro-worker/hooks/hooks.json")),
    )
    .unwrap();
    let mut sent = 0;
    for sample in maestro_core::fs::list(&project_root().join("tests/payloads/claude")).unwrap() {
        let name = sample.file_stem().unwrap().to_str().unwrap();
        let payload = Ran::of(
            repo.command(project_root().join("scripts/payload"))
                .arg(name),
            b"",
        )
        .ok();
        if let Some(command) =
            table["hooks"][name.split('.').next().unwrap()][0]["hooks"][0]["command"].as_str()
        {
            let ran = Ran::of(
                &mut ada.hook(command.rsplit('/').next().unwrap()),
                payload.as_bytes(),
            );
            assert_eq!((ran.code, ran.stderr.as_str()), (Some(0), ""), "{name}");
            sent += 1;
        }
    }
    assert_eq!(sent, 38);
}

#[test]
fn a_failing_store_lets_calls_through_and_the_user_is_told_once() {
    let faults: [(&str, &str); 2] = [
        ("rm -r .git/maestro; touch .git/maestro", "cannot create"),
        ("echo 2 > .git/maestro/format", "upgrade maestro"),
    ];
    for (damage, cause) in faults {
        let repo = TestRepo::new();
        let (ada, bo) = (repo.agent("ada"), repo.agent("bo"));
        ada.write("new.txt", "ada\n").silent();
        repo.sh(damage);
        let before = repo.sh("find .git/maestro -type f -exec cksum {} +");
        let attempt = || {
            Answer::parse(
                &Ran::of(
                    &mut bo.hook("pre-tool"),
                    bo.payload(bo.write_call("new.txt", "bo")).as_bytes(),
                )
                .ok(),
            )
        };
        assert_has(
            &attempt().passed().for_user,
            &["protection is reduced", cause],
        );
        attempt().silent();
        assert_has(
            &repo.maestro(&["status"]).failure(),
            &[".git/maestro", cause],
        );
        assert_eq!(
            repo.sh("find .git/maestro -type f -exec cksum {} +"),
            before
        );
    }
}

#[test]
fn a_busy_store_fails_open_at_the_deadline() {
    let repo = TestRepo::new();
    let ada = repo.agent("ada");
    let frozen = std::fs::File::open(repo.store().join("format")).unwrap();
    fs2::FileExt::lock_exclusive(&frozen).unwrap();
    let ran = Ran::of(
        &mut ada.hook("pre-tool"),
        ada.payload(ada.write_call("new.txt", "x")).as_bytes(),
    );
    assert_has(
        &Answer::parse(&ran.ok()).passed().for_user,
        &["stayed locked"],
    );
    fs2::FileExt::unlock(&frozen).unwrap();
    assert_has(
        repo.logged("fault")[0]["detail"].as_str().unwrap(),
        &["stayed locked"],
    );
    ada.write("new.txt", "x").silent();
}

#[test]
fn damaged_records_are_set_aside_and_protection_resumes() {
    let repo = TestRepo::new();
    let (ada, bo) = (repo.agent("ada"), repo.agent("bo"));
    ada.write("new.txt", "ada\n").silent();
    repo.sh("find .git/maestro -type f | while read -r file; do head -c 300 /dev/urandom > \"$file\"; done");
    assert_has(
        &repo.maestro(&["doctor"]).stdout,
        &["damaged record", "--fix"],
    );
    assert_has(
        &bo.write("new.txt", "bo\n").passed().for_user,
        &["set aside"],
    );
    ada.write("new.txt", "ada\n").denied(&["new.txt"]);
    repo.maestro(&["doctor", "--fix"]).ok();
    assert!(repo.store().join("damaged").read_dir().unwrap().count() >= 4);
}
