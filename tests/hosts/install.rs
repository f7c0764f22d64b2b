//! Installing, with the real Claude Code as the judge.

use std::process::Command;

use super::model::{Gate, Model, Step, shell, write};
use super::{Running, claude, connect};
use crate::support::{Ran, TestRepo, assert_has, plugins, project_root};

/// Two plain `claude` sessions collide, and the second is refused.
fn collide(repo: &TestRepo, model: &Model, meanwhile: impl FnOnce()) {
    let (gate, file) = (Gate::default(), repo.root.join("new.txt"));
    model.script(
        "first job",
        [write(file.clone(), "first\n"), Step::Wait(gate.clone())],
    );
    model.script("second job", [write(file, "second\n")]);
    let first = Running::start(&mut claude(repo, "first job", &[]));
    gate.reached();
    meanwhile();
    Ran::of(&mut claude(repo, "second job", &[]), b"").ok();
    gate.open();
    first.finish();
    assert_has(
        &model.seen("second job"),
        &["new.txt has uncommitted work by a1"],
    );
    assert_eq!(repo.get("new.txt"), "first\n");
}

#[test]
fn install_upgrade_and_uninstall_leave_the_users_settings_as_they_were() {
    let repo = TestRepo::new();
    let (model, settings) = (connect(&repo), repo.home.join(".claude/settings.json"));
    let original =
        "{ \"permissions\": { \"allow\": [\"Bash(make *)\"] },\n  \"cleanupPeriodDays\": 9 }\n";
    repo.put(&settings, original);
    assert_has(
        &repo.maestro(&["install"]).ok(),
        &["Bash(maestro status *)", "--allow-rules"],
    );
    assert!(!repo.get(&settings).contains("Bash(maestro"));
    repo.maestro(&["install", "--allow-rules"]).ok();
    let fingerprint = || {
        repo.sh("find ~/.local/share ~/.claude/settings.json ~/.claude/plugins -type f -exec ls -il {} +")
    };
    let before = fingerprint();
    repo.maestro(&["install", "--allow-rules"]).ok();
    assert_eq!(fingerprint(), before);
    model.script(
        "asking job",
        [shell("maestro status"), shell("maestro trust --yes")],
    );
    Ran::of(
        repo.command("claude")
            .args(["-p", "asking job", "--permission-mode", "default"]),
        b"",
    )
    .ok();
    assert_has(
        &model.seen("asking job"),
        &["task   asking job", "the user's decision"],
    );
    repo.sh("rm -r .git/maestro");
    collide(&repo, &model, || {
        repo.sh(
            "cd ~/.local/share/maestro/plugins/maestro-worker/bin; echo older > stop.new; mv stop.new stop",
        );
        assert_has(&repo.maestro(&["install"]).ok(), &["Laid out"]);
    });
    repo.sh("~/.local/bin/maestro uninstall");
    assert_eq!(
        (
            repo.get(&settings).as_str(),
            repo.sh(
                "ls ~/.local/bin ~/.local/share/maestro | grep -c -e plugins -e '^maestro' || true"
            )
            .as_str()
        ),
        (original, "0\n")
    );
    assert_eq!(repo.versions("new.txt").len(), 1);
}

#[test]
fn a_plugin_without_its_binaries_says_so() {
    let repo = TestRepo::new();
    let model = connect(&repo);
    repo.sh(&format!(
        "cp -R '{}' ~/plugin; rm -r ~/plugin/bin",
        plugins().join("maestro-worker").display()
    ));
    model.script("the job", []);
    Ran::of(
        claude(&repo, "the job", &[])
            .arg("--plugin-dir")
            .arg(repo.home.join("plugin")),
        b"",
    )
    .ok();
    assert_has(
        &model.seen("the job"),
        &[
            "Maestro protects nothing in this session",
            "maestro install",
        ],
    );
}

/// Each way builds a release, so `make test-install` runs this apart from the other tests.
#[test]
#[ignore = "slow: run by `make test-install`"]
fn each_way_in_works_with_the_checkout_gone() {
    // The toolchain and its caches are the machine's; all that is installed goes to the throwaway
    // home.
    let env = maestro_core::Env::capture();
    let own = |name: &str, folder: &str| {
        env.named(name).map_or_else(
            || env.path(maestro_core::Var::Home).unwrap().join(folder),
            Into::into,
        )
    };
    for script in [
        "make -C clone install",
        "cargo install --locked --git \"file://$HOME/clone\" --root ~/cargo; ~/cargo/bin/maestro install",
        "make -C clone dist; cp clone/dist/* .; rm -rf clone; sha256sum -c ./*.sha256 || shasum -c ./*.sha256; tar xf ./*.tar.gz; ./maestro-hooks-*/maestro install; rm -r maestro-hooks-*",
    ] {
        let repo = TestRepo::new();
        let model = connect(&repo);
        let copy = "mkdir ~/clone; git ls-files -zco --exclude-standard | xargs -0 ls -d 2>/dev/null | tar cf - -T - | tar xf - -C ~/clone; cd ~/clone; git init -q; git add -A; git commit -qm copy";
        Ran::of(
            repo.command("sh")
                .args(["-ec", copy])
                .current_dir(project_root()),
            b"",
        )
        .ok();
        let mut build: Command = repo.command("sh");
        build.envs(env.iter().filter(|(name, _)| {
            [
                "CARGO_HTTP",
                "CARGO_REGISTR",
                "CARGO_SOURCE",
                "RUSTUP_",
                "SSL_",
            ]
            .iter()
            .any(|start| name.starts_with(start))
                || name.to_lowercase().ends_with("_proxy")
        }));
        build
            .env("CARGO_HOME", own("CARGO_HOME", ".cargo"))
            .env("RUSTUP_HOME", own("RUSTUP_HOME", ".rustup"))
            .env("CARGO_TARGET_DIR", project_root().join("target/install"));
        // What is tested is the way in, and not the optimiser.
        build.envs(
            [("OPT_LEVEL", "0"), ("LTO", "off"), ("CODEGEN_UNITS", "16")]
                .map(|(name, value)| (format!("CARGO_PROFILE_RELEASE_{name}"), value)),
        );
        assert!(
            build
                .args(["-ec", script])
                .current_dir(&repo.home)
                .status()
                .unwrap()
                .success(),
            "{script}"
        );
        repo.sh("rm -rf ~/clone; ~/.local/bin/maestro doctor");
        collide(&repo, &model, || ());
    }
}

#[test]
fn a_setting_that_stops_the_hooks_is_named_and_uninstall_needs_no_host() {
    let repo = TestRepo::new();
    connect(&repo);
    repo.put(
        ".claude/settings.local.json",
        r#"{"enabledPlugins": {"maestro-worker@maestro": false}}"#,
    );
    assert_has(
        &repo.maestro(&["install"]).stderr,
        &["settings.local.json disables the plugin"],
    );
    assert_has(&repo.maestro(&["doctor"]).stdout, &["FAIL claude"]);
    repo.maestro(&["install", "--host", "codex"]).ok();
    repo.sh("PATH=/nowhere ~/.local/bin/maestro uninstall");
    assert_eq!(
        repo.sh("ls ~/.claude/settings.json ~/.codex/config.toml ~/.local/bin/maestro 2>/dev/null || true"),
        ""
    );
}
