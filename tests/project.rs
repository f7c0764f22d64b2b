//! The repository's own shape: generated files and dependencies.

use std::process::Command;

use maestro_core::Role;
use maestro_protocol::{generated_files, plugin_name};

use crate::support::{Ran, project_root};

#[test]
fn generated_plugin_files_match_the_table() {
    for &role in Role::ALL {
        for (path, content) in generated_files(role) {
            let committed = std::fs::read_to_string(
                project_root()
                    .join("plugins")
                    .join(plugin_name(role))
                    .join(path),
            );
            assert_eq!(
                committed.unwrap_or_default(),
                content,
                "{path} has drifted; run `make install-plugins`"
            );
        }
    }
}

#[test]
fn the_marketplace_matches_the_table() {
    let expected = maestro_protocol::marketplace("./plugins");
    assert_eq!(
        std::fs::read_to_string(project_root().join(maestro_protocol::MARKETPLACE_FILE)).unwrap(),
        expected
    );
}

#[test]
fn no_hook_holds_http_tls_or_argument_parsing_code() {
    let holds = |binary: &str| {
        let bytes = std::fs::read(
            crate::support::plugins()
                .join("maestro-worker/bin")
                .join(binary),
        )
        .unwrap();
        ["ureq-", "rustls-", "clap_builder-"]
            .map(|name| memchr::memmem::find(&bytes, name.as_bytes()).is_some())
    };
    assert_eq!(holds("maestro"), [true; 3]);
    maestro_protocol::Hook::ALL
        .iter()
        .for_each(|hook| assert_eq!(holds(hook.binary()), [false; 3], "{hook:?}"));
}

#[test]
fn dependencies_point_toward_core() {
    let layer = |name: &str| match name {
        "maestro-lines" | "maestro-shell" => 0,
        "maestro-core" => 1,
        "maestro-git" | "maestro-hosts" => 2,
        "maestro-work" => 3,
        "maestro-commands" | "maestro-guard" => 4,
        "maestro-protocol" => 5,
        // Hooks share a layer with these two, so no hook can depend on them.
        "maestro-report" | "maestro-runs" => 6,
        "maestro" => 7,
        _ => 6,
    };
    let args = [
        "metadata",
        "--no-deps",
        "--offline",
        "--format-version",
        "1",
    ];
    let metadata = Ran::of(Command::new(env!("CARGO")).args(args), b"").json();
    for package in metadata["packages"].as_array().unwrap() {
        let name = package["name"].as_str().unwrap();
        for dependency in package["dependencies"].as_array().unwrap() {
            match dependency["name"].as_str().unwrap() {
                "ureq" => assert_eq!(name, "maestro-report"),
                "clap" => assert_eq!(name, "maestro"),
                ours if ours.starts_with("maestro") => {
                    assert!(layer(ours) < layer(name), "{name} depends on {ours}")
                }
                _ => {}
            }
        }
    }
}
