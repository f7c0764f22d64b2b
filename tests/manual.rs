//! The manual says what the product does.

use maestro_core::Settings;
use serde_json::Value;

use crate::support::{Ran, TestRepo, project_root};

fn page(name: &str) -> String {
    std::fs::read_to_string(project_root().join(name)).unwrap()
}

/// The lines under a heading of `--help`.
fn listed<'a>(help: &'a str, heading: &str) -> impl Iterator<Item = &'a str> {
    help.split_once(heading)
        .map_or("", |(_, rest)| rest)
        .lines()
        .skip(1)
        .take_while(|line| !line.is_empty())
}

/// A table row for each command, from its `--help`.
fn rows(repo: &TestRepo, path: &[&str]) -> String {
    let help = repo.maestro(&[path, &["-h"]].concat()).ok();
    assert!(help.contains("Example:"), "{path:?} has no example");
    let commands: Vec<&str> = listed(&help, "Commands:")
        .filter_map(|line| line.split_whitespace().next())
        .filter(|name| *name != "help")
        .collect();
    if !commands.is_empty() {
        return commands
            .iter()
            .map(|name| rows(repo, &[path, &[name]].concat()))
            .collect();
    }
    let usage = help
        .lines()
        .find_map(|line| line.strip_prefix("Usage: maestro "))
        .unwrap()
        .replace(" [OPTIONS]", "");
    let flags = listed(&help, "Options:")
        .filter_map(|line| line.get(6..)?.split("  ").next())
        .filter(|flag| flag.starts_with("--") && *flag != "--help" && !usage.contains(flag));
    let line = usage.clone() + &flags.map(|flag| format!(" [{flag}]")).collect::<String>();
    format!(
        "| `{}` | {} |\n",
        line.replace(['<', '>'], "").replace('|', "\\|"),
        help.lines().next().unwrap()
    )
}

#[test]
fn the_command_reference_matches_the_commands() {
    let table = format!(
        "| `maestro ...` | Does |\n|---|---|\n{}\n",
        rows(&TestRepo::bare(), &[])
    );
    assert!(
        page("docs/commands.md").contains(&table),
        "docs/commands.md has drifted; its table should be:\n{table}"
    );
}

#[test]
fn the_configuration_reference_has_every_key_with_its_default() {
    let (settings, page) = (
        TestRepo::bare().maestro(&["config", "--json"]).json()["settings"].clone(),
        page("docs/config.md"),
    );
    let default = |key: &str| {
        if settings[key]["value"].is_null() {
            "unset".to_owned()
        } else {
            format!("`{}`", settings[key]["value"])
        }
    };
    let documented: Vec<String> = page
        .lines()
        .filter(|line| line.starts_with("| `"))
        .map(|line| line.split(" | ").take(2).collect::<Vec<_>>().join(" | "))
        .collect();
    assert_eq!(
        documented,
        Settings::KEYS
            .iter()
            .map(|key| format!("| `{key}` | {}", default(key)))
            .collect::<Vec<_>>()
    );
}

#[test]
fn the_hooks_page_has_every_rule_with_its_priority() {
    let (listed, page) = (
        TestRepo::new().maestro(&["hooks", "list", "--json"]).json(),
        page("docs/hooks.md"),
    );
    let rules: Vec<&Value> = listed["hooks"].as_array().unwrap().iter().collect();
    let missing: Vec<_> = rules
        .iter()
        .filter(|rule| {
            !page.contains(&format!(
                "`{}` {}",
                rule["name"].as_str().unwrap(),
                rule["priority"]
            ))
        })
        .collect();
    assert!(!rules.is_empty() && missing.is_empty(), "{missing:?}");
}

#[test]
fn the_readmes_commands_work() {
    let repo = TestRepo::with(&[("src/cart.py", "one\n")]);
    let (ada, _bo) = (repo.agent("ada"), repo.agent("bo"));
    ada.edit("src/cart.py", "one", "two").silent();
    repo.set("MAESTRO_AGENT", "a1");
    let readme = page("README.md");
    let lines: Vec<&str> = readme
        .split("```sh\n")
        .skip(1)
        .flat_map(|block| block.split("```").next().unwrap().lines())
        .collect();
    let (ours, targets): (Vec<&str>, Vec<&str>) = (
        lines
            .iter()
            .copied()
            .filter(|line| line.starts_with("maestro "))
            .collect(),
        lines
            .iter()
            .filter_map(|line| line.strip_prefix("make ")?.split(' ').next())
            .collect(),
    );
    assert!(ours.len() > 3 && targets.len() > 2);
    // Installing, the demo and the tests have tests of their own.
    ours.iter().for_each(|line| drop(repo.sh(line)));
    Ran::of(
        std::process::Command::new("make")
            .arg("-n")
            .args(targets)
            .current_dir(project_root()),
        b"",
    )
    .ok();
}

#[test]
fn every_page_is_in_the_readme_and_every_link_leads_somewhere() {
    let pages = maestro_core::fs::list(&project_root().join("docs")).unwrap();
    for path in pages.iter().chain([&project_root().join("README.md")]) {
        assert!(
            path.ends_with("README.md")
                || page("README.md")
                    .contains(&format!("(docs/{})", path.file_name().unwrap().display())),
            "{path:?}"
        );
        for link in std::fs::read_to_string(path)
            .unwrap()
            .split("](")
            .skip(1)
            .filter_map(|rest| rest.split([')', '#']).next())
        {
            assert!(
                link.starts_with("http") || path.with_file_name(link).exists(),
                "{path:?}: {link}"
            );
        }
    }
}
