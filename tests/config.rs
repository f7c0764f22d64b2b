//! Layers, trust and switches.

use serde_json::{Value, json};

use crate::support::{Session, TestRepo, assert_contains, row, run_with_input};

/// The value of `hooks.timeout_ms`, and its source.
fn timeout_setting(repo: &TestRepo) -> Value {
    repo.maestro(&["config", "--json"]).json()["settings"]["hooks.timeout_ms"].clone()
}

#[test]
fn later_layers_win_and_each_value_names_its_source() {
    let repo = TestRepo::new();
    assert_eq!(
        timeout_setting(&repo),
        json!({ "value": 10, "source": "default" })
    );

    let layers = [
        repo.home.join(".config/maos/hooks.toml"),
        repo.home.join(".config/maestro/hooks.toml"),
        repo.root.join(".maestro/hooks.toml"),
        repo.home.join("extra.toml"),
    ];
    repo.set_env("MAESTRO_CONFIG", repo.home.join("extra.toml").display());
    for (value, file) in layers.iter().enumerate() {
        repo.write(file, format!("\u{feff}[hooks]\r\ntimeout_ms = {value}\r\n"));

        let source = format!("{}:2", file.display());
        assert_eq!(
            timeout_setting(&repo),
            json!({ "value": value, "source": source })
        );
    }

    repo.set_env("MAESTRO_HOOKS__TIMEOUT_MS", 99);
    let expected = json!({ "value": 99, "source": "MAESTRO_HOOKS__TIMEOUT_MS" });
    assert_eq!(timeout_setting(&repo), expected);
}

#[test]
fn a_file_reads_the_same_in_each_encoding_that_an_editor_saves() {
    let text = "\u{feff}# café\r\n[hooks]\r\ntimeout_ms = 7\r\n";
    let little_endian = text.encode_utf16().flat_map(u16::to_le_bytes).collect();
    let big_endian = text.encode_utf16().flat_map(u16::to_be_bytes).collect();

    for (encoding, bytes) in [
        ("UTF-8", text.as_bytes().to_vec()),
        ("UTF-16LE", little_endian),
        ("UTF-16BE", big_endian),
    ] {
        let _row = row(encoding);
        let repo = TestRepo::new();
        repo.write_home(".config/maestro/hooks.toml", bytes);

        assert_eq!(timeout_setting(&repo)["value"], 7);
    }
}

#[test]
fn a_project_switches_a_guard_off_only_while_its_exact_content_is_trusted() {
    let repo = TestRepo::new();
    let ada = repo.agent("ada");
    let bo = repo.agent("bo");
    ada.write("new.txt", "ada\n").silent();
    let attempt = || bo.call_tool(&bo.write_call("new.txt", "bo\n"), || ());

    let config = "[hooks.pre_tool]\ndisabled = [\"file_lock_check\"]\n";
    repo.write(".maestro/hooks.toml", config);
    assert_contains(&attempt().for_user, &["not trusted", "maestro trust"]);
    assert_eq!(attempt().for_user, "");

    // Without a terminal, nobody can say yes.
    repo.maestro(&["trust"]).failure();
    attempt().denied(&[]);

    let shown = repo.maestro(&["trust", "--yes"]).success();
    assert_contains(&shown, &["file_lock_check"]);
    attempt().passed();

    repo.sh("echo '# changed' >> .maestro/hooks.toml");
    attempt().denied(&[]);
}

#[test]
fn a_broken_file_leaves_protection_on_and_is_reported() {
    let repo = TestRepo::new();
    let ada = repo.agent("ada");
    ada.write("new.txt", "ada\n").silent();

    repo.configure("[hooks]\nenabled = false\noops\n");

    let bo = Session::new(&repo, "bo");
    bo.start("startup")
        .warned_user(&["hooks.toml:3", "ignored"]);
    bo.write("new.txt", "bo\n").denied(&[]);
}

#[test]
fn a_misspelt_rule_gets_a_suggestion() {
    let repo = TestRepo::new();
    let ada = repo.agent("ada");

    repo.configure("[hooks.pre_tool]\ndisabled = ['file_lock_chek']\n");

    ada.poll().warned_user(&["did you mean `file_lock_check`?"]);
}

#[test]
fn a_disabled_hook_does_nothing_at_all() {
    let repo = TestRepo::new();
    let ada = Session::new(&repo, "ada");
    let payload = ada.payload(ada.write_call("new.txt", "x"));

    let output = run_with_input(ada.hook("pre-tool").env("MAESTRO_DISABLE", "1"), payload);

    assert_eq!(output.success(), "");
    assert!(!repo.store_dir().exists());
}

#[test]
fn debug_traces_each_rule() {
    let repo = TestRepo::new();
    let ada = Session::new(&repo, "ada");
    let payload = ada.payload(ada.write_call("new.txt", "x"));

    let output = run_with_input(ada.hook("pre-tool").env("MAESTRO_DEBUG", "1"), payload);

    assert_contains(&output.stderr, &["file_lock_check: pass in ", " ms"]);
}
