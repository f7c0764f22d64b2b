//! Installing, with the real Claude Code as the judge.

use std::process::Command;

use maestro_core::{Env, Var};

use super::Running;
use crate::support::hosts::{claude, connect};
use crate::support::model::{Gate, Model, shell, write};
use crate::support::{TestRepo, assert_contains, assert_lacks, plugins, project_root, row, run};

const SETTINGS_FILE: &str = ".claude/settings.json";

/// A user's settings, with keys that are not sorted and a layout of their own.
const SETTINGS: &str = r#"{ "permissions": { "allow": ["Bash(make *)"] },
  "cleanupPeriodDays": 9 }
"#;

/// Asserts that of two plain `claude` sessions that write one file, the second is refused.
/// `meanwhile` runs after the first has written.
pub(super) fn assert_collision_is_refused(
    repo: &TestRepo,
    model: &Model,
    meanwhile: impl FnOnce(),
) {
    let gate = Gate::default();
    let file = repo.root.join("new.txt");
    model.script("first job", [write(&file, "first\n"), gate.step()]);
    model.script("second job", [write(&file, "second\n")]);

    let first = Running::start(&mut claude(repo, "first job", &[]));
    gate.wait_until_reached();
    meanwhile();
    run(&mut claude(repo, "second job", &[])).success();
    gate.open();
    first.finish();

    assert_contains(
        &model.seen("second job"),
        &["new.txt has uncommitted work by a1"],
    );
    assert_eq!(repo.read("new.txt"), "first\n");
}

#[test]
fn allow_rules_are_only_offered_until_they_are_asked_for() {
    let repo = TestRepo::new();
    connect(&repo);
    repo.write_home(SETTINGS_FILE, SETTINGS);

    let report = repo.maestro(&["install"]).success();

    assert_contains(&report, &["Bash(maestro status *)", "--allow-rules"]);
    assert_lacks(&repo.read_home(SETTINGS_FILE), &["Bash(maestro"]);
}

#[test]
fn allow_rules_let_an_agent_look_but_not_trust() {
    let repo = TestRepo::new();
    let model = connect(&repo);
    repo.maestro(&["install", "--allow-rules"]).success();
    model.script(
        "the job",
        [shell("maestro status"), shell("maestro trust --yes")],
    );

    let mut command = repo.command("claude");
    run(command.args(["-p", "the job", "--permission-mode", "default"])).success();

    assert_contains(
        &model.seen("the job"),
        &["task   the job", "the user's decision"],
    );
}

#[test]
fn a_second_install_changes_nothing() {
    const FILES: &str =
        "find ~/.local/share ~/.claude/settings.json ~/.claude/plugins -type f -exec ls -il {} +";
    let repo = TestRepo::new();
    connect(&repo);
    repo.maestro(&["install", "--allow-rules"]).success();
    let before = repo.sh(FILES);

    repo.maestro(&["install", "--allow-rules"]).success();

    assert_eq!(repo.sh(FILES), before);
}

#[test]
fn a_settings_file_keeps_the_order_of_its_keys() {
    let repo = TestRepo::new();
    connect(&repo);
    repo.maestro(&["install"]).success();
    let installed = repo.read_home(SETTINGS_FILE);
    let users_keys = r#"{ "model": "sonnet", "cleanupPeriodDays": 9, "#;
    repo.write_home(SETTINGS_FILE, installed.replacen('{', users_keys, 1));

    repo.maestro(&["install", "--allow-rules"]).success();

    let settings = repo.read_home(SETTINGS_FILE);
    let keys = [
        "model",
        "cleanupPeriodDays",
        "enabledPlugins",
        "permissions",
    ];
    let positions = keys.map(|key| settings.find(key).unwrap());
    assert!(positions.is_sorted(), "{settings}");
}

#[test]
fn a_settings_file_that_is_not_utf_8_is_named_and_left_alone() {
    let repo = TestRepo::new();
    connect(&repo);
    let latin_1 = b"{ \"env\": { \"NAME\": \"caf\xe9\" } }";
    repo.write_home(SETTINGS_FILE, latin_1);

    let error = repo.maestro(&["install"]).failure();

    assert_contains(&error, &[SETTINGS_FILE, "save it as UTF-8"]);
    assert_eq!(
        std::fs::read(repo.home.join(SETTINGS_FILE)).unwrap(),
        latin_1
    );
}

#[test]
fn an_upgrade_in_mid_session_and_an_uninstall_leave_settings_and_versions_as_they_were() {
    let repo = TestRepo::new();
    let model = connect(&repo);
    repo.write_home(SETTINGS_FILE, SETTINGS);
    repo.maestro(&["install"]).success();
    repo.maestro(&["install", "--allow-rules"]).success();

    assert_collision_is_refused(&repo, &model, || {
        repo.sh("cd ~/.local/share/maestro/plugins/maestro-worker/bin
                 echo older > stop.new; mv stop.new stop");
        assert_contains(&repo.maestro(&["install"]).success(), &["Laid out"]);
    });
    repo.sh("~/.local/bin/maestro uninstall");

    assert_eq!(repo.read_home(SETTINGS_FILE), SETTINGS);
    assert_eq!(repo.sh("ls ~/.local/bin"), "");
    assert_eq!(
        repo.sh("find ~/.local/share/maestro -type f -size +200c"),
        ""
    );
    assert_eq!(repo.versions("new.txt").len(), 1);
}

#[test]
fn a_session_that_is_open_during_an_uninstall_reports_no_hook_error() {
    let repo = TestRepo::new();
    let model = connect(&repo);
    repo.maestro(&["install"]).success();
    let gate = Gate::default();
    model.script(
        "the job",
        [gate.step(), write(repo.root.join("new.txt"), "x\n")],
    );

    let session = Running::start(&mut claude(&repo, "the job", &[]));
    gate.wait_until_reached();
    repo.maestro(&["uninstall"]).success();
    gate.open();
    session.finish();

    let transcript = repo.sh("cat ~/.claude/projects/*/*.jsonl");
    assert_contains(&transcript, &["new.txt"]);
    assert_lacks(&transcript, &["hook_non_blocking_error", "hook_error"]);
    assert_eq!(repo.read("new.txt"), "x\n");
}

#[test]
fn uninstall_takes_out_our_status_line_and_no_other() {
    for (command, is_ours) in [
        ("maestro statusline", true),
        ("~/.local/bin/maestro statusline", true),
        ("\"$HOME/my bin/maestro\" statusline", true),
        ("git branch --show-current; maestro statusline", false),
        ("other statusline", false),
    ] {
        let _row = row(command);
        let repo = TestRepo::new();
        connect(&repo);
        let line = serde_json::json!({ "type": "command", "command": command });
        let settings = format!("{{\n\t\"statusLine\": {line},\n\t\"model\": \"opus\"\n}}\n");
        repo.write_home(SETTINGS_FILE, &settings);
        repo.maestro(&["install"]).success();

        repo.maestro(&["uninstall"]).success();

        let expected = if is_ours {
            "{\n\t\"model\": \"opus\"\n}\n"
        } else {
            &settings
        };
        assert_eq!(repo.read_home(SETTINGS_FILE), expected);
    }
}

#[test]
fn a_plugin_without_its_binaries_says_so() {
    let repo = TestRepo::new();
    let model = connect(&repo);
    repo.set_env("PLUGIN", plugins().join("maestro-worker").display());
    repo.sh(r#"cp -R "$PLUGIN" ~/plugin; rm -r ~/plugin/bin"#);
    model.script("the job", []);

    let mut command = claude(&repo, "the job", &[]);
    run(command.arg("--plugin-dir").arg(repo.home.join("plugin"))).success();

    assert_contains(
        &model.seen("the job"),
        &[
            "Maestro protects nothing in this session",
            "maestro install",
        ],
    );
}

#[test]
fn a_setting_that_stops_the_hooks_is_named() {
    let repo = TestRepo::new();
    connect(&repo);
    let settings = r#"{"enabledPlugins": {"maestro-worker@maestro": false}}"#;
    repo.write(".claude/settings.local.json", settings);

    let warning = repo.maestro(&["install"]).stderr;

    assert_contains(&warning, &["settings.local.json disables the plugin"]);
    assert_contains(&repo.maestro(&["doctor"]).stdout, &["FAIL claude"]);
}

#[test]
fn uninstall_needs_no_host() {
    let repo = TestRepo::new();
    connect(&repo);
    repo.maestro(&["install"]).success();
    repo.maestro(&["install", "--host", "codex"]).success();

    repo.sh("PATH=/nowhere ~/.local/bin/maestro uninstall");

    for path in [SETTINGS_FILE, ".codex/config.toml", ".local/bin/maestro"] {
        assert!(
            repo.home.join(path).symlink_metadata().is_err(),
            "{path} is left"
        );
    }
}

/// Copies this project's files to `~/clone`, as a repository of its own.
pub(super) fn clone_this_project(repo: &TestRepo) {
    let script = "mkdir ~/clone
                  git ls-files -zco --exclude-standard | xargs -0 ls -d 2>/dev/null |
                      tar cf - -T - | tar xf - -C ~/clone
                  cd ~/clone; git init -q; git add -A; git commit -qm copy";
    let mut command = repo.command("sh");
    run(command.args(["-ec", script]).current_dir(project_root())).success();
}

/// A shell with this machine's toolchain and caches, which installs into the throwaway home.
fn build_shell(repo: &TestRepo) -> Command {
    const INHERITED: [&str; 5] = [
        "CARGO_HTTP",
        "CARGO_REGISTR",
        "CARGO_SOURCE",
        "RUSTUP_",
        "SSL_",
    ];
    let env = Env::capture();
    let real_home = env.path(Var::Home).unwrap();

    let mut shell = repo.command("sh");
    shell.current_dir(&repo.home);
    shell.env("CARGO_HOME", real_home.join(".cargo"));
    shell.env("RUSTUP_HOME", real_home.join(".rustup"));
    for (name, value) in env.iter() {
        let is_inherited = INHERITED.iter().any(|prefix| name.starts_with(prefix));
        if is_inherited || name == "CARGO_HOME" || name.to_lowercase().ends_with("_proxy") {
            shell.env(name, value);
        }
    }

    // What is tested is the way in, and not the optimiser.
    shell.env("CARGO_TARGET_DIR", project_root().join("target/install"));
    shell.env("CARGO_PROFILE_RELEASE_OPT_LEVEL", "0");
    shell.env("CARGO_PROFILE_RELEASE_LTO", "off");
    shell.env("CARGO_PROFILE_RELEASE_CODEGEN_UNITS", "16");
    shell
}

/// Each way builds a release, so `make test-install` runs this apart from the other tests.
#[test]
#[ignore = "slow: run by `make test-install`"]
fn each_way_in_works_with_the_checkout_gone() {
    const FROM_A_CLONE: &str = "make -C clone install";
    // Cargo takes what it has fetched for unchanged, and would reuse an earlier commit's build.
    const WITH_CARGO: &str = r#"
        rm -rf "$CARGO_TARGET_DIR"/release/.fingerprint/maestro*
        cargo install --locked --git "file://$HOME/clone" --root ~/cargo
        ~/cargo/bin/maestro install"#;
    const FROM_AN_ARCHIVE: &str = "
        make -C clone dist; cp clone/dist/* .; rm -rf clone
        sha256sum -c ./*.sha256 || shasum -c ./*.sha256
        tar xf ./*.tar.gz
        ./maestro-hooks-*/maestro install; rm -r maestro-hooks-*";

    const WITH_NPM: &str = "
        make -C clone dist; npm install --global --offline --prefix ~/npm clone/dist/*.tgz
        ~/npm/bin/maestro-hooks install; rm -r ~/npm";

    for script in [FROM_A_CLONE, WITH_CARGO, FROM_AN_ARCHIVE, WITH_NPM] {
        let _row = row(script);
        let repo = TestRepo::new();
        let model = connect(&repo);
        clone_this_project(&repo);

        let status = build_shell(&repo).args(["-ec", script]).status().unwrap();
        assert!(status.success());

        repo.sh("rm -rf ~/clone; ~/.local/bin/maestro doctor");
        assert_collision_is_refused(&repo, &model, || ());
    }
}
