//! Layers, trust and switches.

use serde_json::json;

use crate::support::{Ran, Session, TestRepo, assert_has};

#[test]
fn later_layers_win_and_each_value_names_its_source() {
    let repo = TestRepo::new();
    let (maos, own) = (
        repo.home.join(".config/maos/hooks.toml"),
        repo.home.join(".config/maestro/hooks.toml"),
    );
    let timeout =
        || repo.maestro(&["config", "--json"]).json()["settings"]["hooks.timeout_ms"].clone();
    assert_eq!(timeout(), json!({ "value": 10, "source": "default" }));
    repo.set("MAESTRO_CONFIG", repo.home.join("extra.toml").display());
    for (value, file) in [
        maos,
        own,
        repo.root.join(".maestro/hooks.toml"),
        repo.home.join("extra.toml"),
    ]
    .iter()
    .enumerate()
    {
        repo.put(file, format!("\u{feff}[hooks]\r\ntimeout_ms = {value}\r\n"));
        assert_eq!(
            timeout(),
            json!({ "value": value, "source": format!("{}:2", file.display()) })
        );
    }
    repo.set("MAESTRO_HOOKS__TIMEOUT_MS", 99);
    assert_eq!(
        timeout(),
        json!({ "value": 99, "source": "MAESTRO_HOOKS__TIMEOUT_MS" })
    );
}

#[test]
fn a_project_switches_a_guard_off_only_while_its_exact_content_is_trusted() {
    let repo = TestRepo::new();
    let (ada, bo) = (repo.agent("ada"), repo.agent("bo"));
    ada.write("new.txt", "ada\n").silent();
    let attempt = || bo.perform(&bo.write_call("new.txt", "bo\n"), || ());
    repo.put(
        ".maestro/hooks.toml",
        "[hooks.pre_tool]\ndisabled = [\"file_lock_check\"]\n",
    );
    assert_has(&attempt().for_user, &["not trusted", "maestro trust"]);
    assert_eq!(attempt().for_user, "");
    repo.maestro(&["trust"]).failure();
    attempt().denied(&[]);
    assert_has(
        &repo.maestro(&["trust", "--yes"]).ok(),
        &["file_lock_check"],
    );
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
    assert_has(&bo.start("startup").for_user, &["hooks.toml:3", "ignored"]);
    bo.write("new.txt", "bo\n").denied(&[]);
    repo.configure("[hooks.pre_tool]\ndisabled = ['file_lock_chek']\n");
    assert_has(&bo.look().for_user, &["did you mean `file_lock_check`?"]);
}

#[test]
fn debug_traces_each_rule_and_disable_does_nothing_at_all() {
    let repo = TestRepo::new();
    let ada = Session::new(&repo, "ada");
    let payload = ada.payload(ada.write_call("new.txt", "x"));
    assert_eq!(
        Ran::of(
            ada.hook("pre-tool").env("MAESTRO_DISABLE", "1"),
            payload.as_bytes()
        )
        .ok(),
        ""
    );
    assert!(!repo.store().exists());
    let traced = Ran::of(
        ada.hook("pre-tool").env("MAESTRO_DEBUG", "1"),
        payload.as_bytes(),
    );
    assert_has(&traced.stderr, &["file_lock_check: pass in ", " ms"]);
}
