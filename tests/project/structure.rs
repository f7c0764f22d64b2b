//! The rules of `docs/architecture.md` about what may use what.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::process::Command;

use maestro_core::Host;
use regex_lite::Regex;
use serde_json::Value;
use walkdir::WalkDir;

use crate::support::{read_project_file, run};

fn packages() -> Vec<Value> {
    let mut cargo = Command::new(env!("CARGO"));
    cargo.args([
        "metadata",
        "--no-deps",
        "--offline",
        "--format-version",
        "1",
    ]);
    run(&mut cargo).json()["packages"]
        .as_array()
        .unwrap()
        .clone()
}

/// A crate may depend only on crates of a lower layer.
fn layer(name: &str) -> u32 {
    match name {
        "maestro-lines" | "maestro-shell" => 0,
        "maestro-core" => 1,
        "maestro-git" | "maestro-hosts" => 2,
        "maestro-work" => 3,
        "maestro-commands" | "maestro-guard" => 4,
        "maestro-protocol" => 5,
        "maestro" => 7,
        // The hooks share a layer with `report` and `runs`, so no hook can depend on those.
        _ => 6,
    }
}

#[test]
fn dependencies_point_one_way() {
    for package in packages() {
        let name = package["name"].as_str().unwrap();
        for dependency in package["dependencies"].as_array().unwrap() {
            match dependency["name"].as_str().unwrap() {
                "ureq" => assert_eq!(name, "maestro-report"),
                "clap" => assert_eq!(name, "maestro"),
                ours if ours.starts_with("maestro") => {
                    assert!(layer(ours) < layer(name), "{name} depends on {ours}");
                }
                _ => {}
            }
        }
    }
}

/// One source file of a crate.
struct Source {
    package: String,
    /// Its path below `src`.
    path: PathBuf,
    /// Its code, without its unit tests.
    code: String,
}

impl Source {
    /// The top-level module that the file belongs to.
    fn module(&self) -> String {
        let first = Path::new(self.path.iter().next().unwrap());
        first.file_stem().unwrap().to_str().unwrap().to_owned()
    }
}

/// Every crate's source files, but for tests and what is kept for earlier releases.
fn sources() -> Vec<Source> {
    let mut sources = Vec::new();
    for package in packages() {
        let manifest = Path::new(package["manifest_path"].as_str().unwrap());
        let src = manifest.with_file_name("src");

        for entry in WalkDir::new(&src) {
            let path = entry.unwrap().into_path();
            if path.is_dir() || path.ends_with("released.rs") || path.ends_with("tests.rs") {
                continue;
            }

            let text = read_project_file(&path);
            sources.push(Source {
                package: package["name"].as_str().unwrap().to_owned(),
                path: path.strip_prefix(&src).unwrap().to_owned(),
                code: text
                    .split("#[cfg(test)]\nmod tests {")
                    .next()
                    .unwrap()
                    .to_owned(),
            });
        }
    }
    sources
}

/// For each top-level module, those that it imports from.
type Imports = BTreeMap<String, BTreeSet<String>>;

/// Returns the modules that are in an import cycle, or import from one.
fn modules_in_cycles(mut imports: Imports) -> Imports {
    loop {
        let remaining: BTreeSet<String> = imports.keys().cloned().collect();
        imports.retain(|_, imported| !imported.is_disjoint(&remaining));
        if imports.len() == remaining.len() {
            return imports;
        }
    }
}

#[test]
fn no_crates_folders_import_each_other_in_a_cycle() {
    // `crate::a` and `crate::{a, b}`.
    let import = Regex::new(r"\bcrate::(?:(\w+)|\{([^}]*))").unwrap();

    let mut imports = Imports::new();
    for source in sources() {
        let module = format!("{}::{}", source.package, source.module());
        for found in import.captures_iter(&source.code) {
            let names = found.get(1).or(found.get(2)).unwrap().as_str();
            let imported = imports.entry(module.clone()).or_default();
            for name in names.split(',') {
                imported.insert(format!("{}::{}", source.package, name.trim()));
            }
            imported.remove(&module);
        }
    }

    assert!(imports["maestro-work::commit"].contains("maestro-work::tracking"));
    assert_eq!(modules_in_cycles(imports), Imports::new());
}

/// An import through the crate's root would hide a cycle from the test above.
#[test]
fn a_module_imports_from_other_modules_and_not_from_its_crates_root() {
    let through_root = Regex::new(r"\bcrate::(\{[^}]*)?\b[A-Z]").unwrap();

    for source in sources() {
        let place = format!("{} {:?}", source.package, source.path);
        assert!(!through_root.is_match(&source.code), "{place}");
    }
}

#[test]
fn only_the_hosts_crate_asks_which_host_it_is() {
    for source in sources() {
        let defines_hosts = source.package == "maestro-core" && source.module() == "host";
        if source.package == "maestro-hosts" || defines_hosts {
            continue;
        }

        for host in Host::ALL {
            let variant = format!("Host::{host:?}");
            let place = format!("{} {:?}", source.package, source.path);
            assert!(!source.code.contains(&variant), "{place} names {variant}");
        }
    }
}
