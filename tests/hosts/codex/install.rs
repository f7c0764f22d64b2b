//! Installing, with the real Codex as the judge.

use super::setup::{CONFIG_FILE, codex, configure, trust_hooks};
use crate::support::hosts::connect;
use crate::support::model::DIRECT_MODEL;
use crate::support::{TestRepo, assert_contains, plugins, run, wait_until};

/// A table that Codex itself cannot read, and whose commands our `stop` hook runs.
const STOP_TABLE: &str = r#"
[hooks.Stop]
[[hooks.Stop.matchers]]
pattern = "*"
command = "cat >> ~/stops; echo >> ~/stops"
"#;

/// Configures Codex with the old table, and returns the configuration without that table.
fn configure_with_stop_table(repo: &TestRepo) -> String {
    let model = connect(repo);
    let stop = plugins().join("maestro-worker/bin/stop");
    let config = format!(
        "notify = [{stop:?}]\n{}",
        configure(repo, &model, DIRECT_MODEL)
    );

    repo.write_home(CONFIG_FILE, format!("{config}{STOP_TABLE}"));
    config
}

fn install(repo: &TestRepo) -> String {
    repo.maestro(&["install", "--host", "codex"]).success()
}

#[test]
fn install_moves_the_old_table_and_uninstall_leaves_the_rest_as_it_was() {
    let repo = TestRepo::new();
    let rest = configure_with_stop_table(&repo);

    let diagnosis = repo.maestro(&["doctor"]).stdout;
    assert_contains(
        &diagnosis,
        &["[hooks.Stop] table", "maestro install --host codex"],
    );

    assert_contains(
        &install(&repo),
        &["Moved [hooks.Stop]", "Hooks need review"],
    );
    assert_contains(&repo.sh("cat ~/.codex/config.toml.backup-*"), &[STOP_TABLE]);
    assert_contains(&install(&repo), &["has the plugin already"]);

    repo.maestro(&["uninstall"]).success();
    assert_eq!(repo.read_home(CONFIG_FILE), rest);
}

#[test]
fn a_moved_stop_command_survives_a_reinstall_and_runs_once() {
    let repo = TestRepo::new();
    configure_with_stop_table(&repo);
    install(&repo);
    repo.maestro(&["uninstall"]).success();
    install(&repo);
    trust_hooks(&repo);
    repo.write_home("stops", "");

    run(&mut codex(&repo, "say hello")).success();

    wait_until("the Stop command", || {
        repo.read_home("stops").ends_with('\n')
    });
    let stops = repo.read_home("stops");
    assert_eq!(stops.matches(r#""hook_event_name":"Stop""#).count(), 1);
}

#[test]
fn trust_is_left_to_the_user_and_doctor_says_when_it_is_missing() {
    let repo = TestRepo::new();
    configure(&repo, &connect(&repo), DIRECT_MODEL);
    let doctor = || repo.maestro(&["doctor"]);

    install(&repo);
    assert_contains(&doctor().stdout, &["untrusted"]);

    trust_hooks(&repo);
    assert_contains(&doctor().success(), &["its hooks are trusted"]);

    repo.sh("for stop in ~/.codex/plugins/cache/maestro/*/*/bin/stop; do echo new >> $stop; done");
    assert_contains(&doctor().stdout, &["untrusted"]);
}
