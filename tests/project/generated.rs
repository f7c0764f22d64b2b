//! Files that are generated or built.

use std::collections::HashSet;

use maestro_core::Role;
use maestro_hosts::{Hook, MARKETPLACE_FILE, marketplace, plugin_files, plugin_name};

use crate::support::{plugins, read_project_file};

#[test]
fn generated_plugin_files_match_the_table() {
    for &role in Role::ALL {
        for file in plugin_files(role) {
            let path = format!("plugins/{}/{}", plugin_name(role), file.path);
            assert_eq!(
                read_project_file(&path),
                file.content,
                "{path} has drifted; run `make install-plugins`"
            );
        }
    }
}

#[test]
fn no_two_hosts_generate_the_same_file() {
    let mut paths = HashSet::new();

    for file in plugin_files(Role::Worker) {
        let path = file.path.to_string();
        assert!(paths.insert(path), "{} is generated twice", file.path);
    }
}

#[test]
fn the_marketplace_matches_the_table() {
    assert_eq!(
        read_project_file(MARKETPLACE_FILE),
        marketplace("./plugins")
    );
}

#[test]
fn no_hook_holds_http_tls_or_argument_parsing_code() {
    const LIBRARIES: [&str; 3] = ["ureq-", "rustls-", "clap_builder-"];
    let libraries_in = |binary: &str| {
        let bytes = std::fs::read(plugins().join("maestro-worker/bin").join(binary)).unwrap();
        let mut found = LIBRARIES.to_vec();
        found.retain(|name| memchr::memmem::find(&bytes, name.as_bytes()).is_some());
        found
    };

    // This shows that a library can be found in this way.
    assert_eq!(libraries_in("maestro"), LIBRARIES);

    for hook in Hook::ALL {
        assert_eq!(libraries_in(hook.binary()), Vec::<&str>::new(), "{hook:?}");
    }
}
