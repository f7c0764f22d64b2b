//! `install`, `doctor` and `uninstall` for the hosts in which we write files ourselves.

use maestro_core::Host;
use serde_json::Value;

use super::clients::on_hosts;
use crate::support::hosts::connect;
use crate::support::{TestRepo, assert_contains, assert_lacks, find_item, run};

const USERS_FILES: [(&str, &str); 4] = [
    (
        ".copilot/settings.json",
        "\u{feff}{\r\n  // mine\r\n  \"theme\": \"dark\",\r\n}\r\n",
    ),
    (".gemini/settings.json", "{ \"theme\": \"dark\" }"),
    (".config/opencode/plugins/mine.js", "// mine"),
    (".pi/agent/extensions/mine.js", "// mine"),
];

fn finding(repo: &TestRepo, host: Host) -> Value {
    let report = repo.maestro(&["doctor", "--json"]).stdout;
    let report: Value = serde_json::from_str(&report).unwrap();
    find_item(&report["checks"], "name", host.as_str())
}

fn doctor_follows_an_install_and_an_uninstall_leaves_all_as_it_was(host: Host) {
    const FILES: &str = "cd; find .copilot .gemini .config .pi -type f -exec cksum {} + | sort";
    let repo = TestRepo::new();
    connect(&repo);
    for (path, content) in USERS_FILES {
        repo.write_home(path, content);
    }
    let before = repo.sh(FILES);
    let install = ["install", "--host", host.as_str()];
    assert_eq!(finding(&repo, host)["level"], "warn");

    assert_contains(&repo.maestro(&install).success(), &["now loads"]);
    assert_contains(
        &repo.maestro(&install).success(),
        &["has the plugin already"],
    );
    assert_eq!(finding(&repo, host)["level"], "ok");
    repo.sh("rm ~/.local/share/maestro/plugins/maestro-worker/bin/pre-tool");
    assert_eq!(finding(&repo, host)["level"], "fail");
    repo.maestro(&["uninstall", "--host", host.as_str()])
        .success();

    assert_eq!(repo.sh(FILES), before);
}
on_hosts!(doctor_follows_an_install_and_an_uninstall_leaves_all_as_it_was: copilot opencode gemini pi);

#[test]
fn a_plain_install_names_the_hosts_that_are_left() {
    let repo = TestRepo::new();
    connect(&repo);
    repo.maestro(&["install", "--host", "pi"]).success();

    let report = repo.maestro(&["install"]).success();

    assert_contains(
        &report,
        &[
            "--host codex",
            "--host copilot",
            "--host opencode",
            "--host gemini",
        ],
    );
    assert_lacks(&report, &["--host pi", "--host claude"]);
}

#[test]
fn a_file_of_the_users_with_our_name_is_left_alone() {
    let repo = TestRepo::new();
    connect(&repo);
    repo.write_home(".pi/agent/extensions/maestro.js", "// mine");

    let error = repo.maestro(&["install", "--host", "pi"]).failure();
    repo.maestro(&["uninstall"]).success();

    assert_contains(&error, &["maestro.js is not ours"]);
    assert_eq!(repo.read_home(".pi/agent/extensions/maestro.js"), "// mine");
}

#[test]
fn doctor_notices_that_gemini_has_disabled_the_extension() {
    let team = super::clients::Team::new(&[Host::Gemini]);

    run(team
        .repo
        .command("gemini")
        .args(["extensions", "disable", "maestro-worker"]))
    .success();

    let finding = finding(&team.repo, Host::Gemini);
    assert_contains(
        finding["finding"].as_str().unwrap(),
        &["disables the plugin"],
    );
}
