//! Layers, trust and switches.

use serde_json::json;

use crate::support::{Lab, Ran, Session, assert_has};

#[test]
fn later_layers_win_and_each_value_names_its_source() {
    let lab = Lab::new();
    let (maos, own) = (
        lab.home.join(".config/maos/hooks.toml"),
        lab.home.join(".config/maestro/hooks.toml"),
    );
    let timeout =
        || lab.maestro(&["config", "--json"]).json()["settings"]["hooks.timeout_ms"].clone();
    assert_eq!(timeout(), json!({ "value": 10, "source": "default" }));
    lab.set("MAESTRO_CONFIG", lab.home.join("extra.toml").display());
    for (value, file) in [
        maos,
        own,
        lab.repo.join(".maestro/hooks.toml"),
        lab.home.join("extra.toml"),
    ]
    .iter()
    .enumerate()
    {
        lab.put(file, format!("\u{feff}[hooks]\r\ntimeout_ms = {value}\r\n"));
        assert_eq!(
            timeout(),
            json!({ "value": value, "source": format!("{}:2", file.display()) })
        );
    }
    lab.set("MAESTRO_HOOKS__TIMEOUT_MS", 99);
    assert_eq!(
        timeout(),
        json!({ "value": 99, "source": "MAESTRO_HOOKS__TIMEOUT_MS" })
    );
}

#[test]
fn a_project_switches_a_guard_off_only_while_its_exact_content_is_trusted() {
    let lab = Lab::new();
    let (ada, bo) = (lab.agent("ada"), lab.agent("bo"));
    ada.write("new.txt", "ada\n").silent();
    let attempt = || bo.perform(&bo.write_call("new.txt", "bo\n"), || ());
    lab.put(
        ".maestro/hooks.toml",
        "[hooks.pre_tool]\ndisabled = [\"file_lock_check\"]\n",
    );
    assert_has(&attempt().for_user, &["not trusted", "maestro trust"]);
    assert_eq!(attempt().for_user, "");
    lab.maestro(&["trust"]).failure();
    attempt().denied(&[]);
    assert_has(&lab.maestro(&["trust", "--yes"]).ok(), &["file_lock_check"]);
    attempt().passed();
    lab.sh("echo '# changed' >> .maestro/hooks.toml");
    attempt().denied(&[]);
}

#[test]
fn a_broken_file_leaves_protection_on_and_is_reported() {
    let lab = Lab::new();
    let ada = lab.agent("ada");
    ada.write("new.txt", "ada\n").silent();
    lab.configure("[hooks]\nenabled = false\noops\n");
    let bo = Session::new(&lab, "bo");
    assert_has(&bo.start("startup").for_user, &["hooks.toml:3", "ignored"]);
    bo.write("new.txt", "bo\n").denied(&[]);
    lab.configure("[hooks.pre_tool]\ndisabled = ['file_lock_chek']\n");
    assert_has(&bo.look().for_user, &["did you mean `file_lock_check`?"]);
}

#[test]
fn debug_traces_each_rule_and_disable_does_nothing_at_all() {
    let lab = Lab::new();
    let ada = Session::new(&lab, "ada");
    let payload = ada.payload(ada.write_call("new.txt", "x"));
    assert_eq!(
        Ran::of(
            ada.hook("pre-tool").env("MAESTRO_DISABLE", "1"),
            payload.as_bytes()
        )
        .ok(),
        ""
    );
    assert!(!lab.store().exists());
    let traced = Ran::of(
        ada.hook("pre-tool").env("MAESTRO_DEBUG", "1"),
        payload.as_bytes(),
    );
    assert_has(&traced.stderr, &["file_lock_check: pass in ", " ms"]);
}
