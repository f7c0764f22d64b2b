//! The manual says what the product does.

use std::process::Command;

use maestro_core::{Settings, fs};

use crate::support::{TestRepo, assert_contains, project_root, read_project_file, row, run};

/// The lines under a heading of `--help`.
fn section<'a>(help: &'a str, heading: &str) -> Vec<&'a str> {
    let from_heading = help.lines().skip_while(|line| *line != heading);
    from_heading
        .skip(1)
        .take_while(|line| !line.is_empty())
        .collect()
}

/// The manual's table rows for a command and its subcommands, made from their `--help`.
fn table_rows(repo: &TestRepo, command: &[&str]) -> String {
    let help = run(repo.command("maestro").args(command).arg("-h")).success();
    assert!(help.contains("Example:"), "{command:?} has no example");

    // The main help has a heading for each group of commands.
    let headings = help.lines().filter(|line| line.ends_with(':'));
    let mut subcommands = Vec::new();
    for heading in headings.filter(|line| !["Arguments:", "Options:", "Example:"].contains(line)) {
        subcommands.extend(section(&help, heading));
    }
    if subcommands.is_empty() {
        return table_row(&help);
    }

    let mut rows = String::new();
    for line in subcommands {
        let name = line.split_whitespace().next().unwrap();
        if name != "help" {
            rows += &table_rows(repo, &[command, &[name]].concat());
        }
    }
    rows
}

fn table_row(help: &str) -> String {
    let usage = help
        .lines()
        .find_map(|line| line.strip_prefix("Usage: maestro "));
    let mut usage = usage.unwrap().replace(" [OPTIONS]", "");

    // An option's line has its short form in six columns, then its long form.
    for line in section(help, "Options:") {
        let flag = line[6..].split("  ").next().unwrap();
        if flag.starts_with("--") && flag != "--help" && !usage.contains(flag) {
            usage += &format!(" [{flag}]");
        }
    }

    let usage = usage.replace(['<', '>'], "").replace('|', "\\|");
    let summary = help.lines().next().unwrap();
    format!("| `{usage}` | {summary} |\n")
}

#[test]
fn the_command_reference_matches_the_commands() {
    let rows = table_rows(&TestRepo::without_git(), &[]);
    let table = format!("| `maestro ...` | Does |\n|---|---|\n{rows}\n");

    assert!(
        read_project_file("docs/commands.md").contains(&table),
        "docs/commands.md has drifted; its table should be:\n{table}"
    );
}

#[test]
fn the_configuration_reference_has_every_key_with_its_default() {
    let config = TestRepo::without_git()
        .maestro(&["config", "--json"])
        .json();
    let mut expected = Vec::new();
    for key in Settings::KEYS {
        let default = &config["settings"][key]["value"];
        if default.is_null() {
            expected.push(format!("| `{key}` | unset"));
        } else {
            expected.push(format!("| `{key}` | `{default}`"));
        }
    }

    let mut documented = Vec::new();
    for line in read_project_file("docs/config.md").lines() {
        if line.starts_with("| `") {
            let cells: Vec<&str> = line.split(" | ").collect();
            documented.push(cells[..2].join(" | "));
        }
    }

    assert_eq!(documented, expected);
}

#[test]
fn the_hooks_page_has_every_rule_with_its_priority() {
    let list = TestRepo::new().maestro(&["hooks", "list", "--json"]).json();
    let rules = list["hooks"].as_array().unwrap();
    let page = read_project_file("docs/hooks.md");

    assert!(!rules.is_empty());
    for rule in rules {
        let name = rule["name"].as_str().unwrap();
        assert_contains(&page, &[&format!("`{name}` {}", rule["priority"])]);
    }
}

/// The lines of the README's shell examples that start with `prefix`.
fn readme_commands(prefix: &str) -> Vec<String> {
    let mut commands = Vec::new();
    let mut is_in_example = false;
    for line in read_project_file("README.md").lines() {
        if line.starts_with("```") {
            is_in_example = line == "```sh";
        } else if is_in_example && line.starts_with(prefix) {
            commands.push(line.to_owned());
        }
    }
    commands
}

#[test]
fn the_readmes_maestro_commands_work() {
    let repo = TestRepo::with_files(&[("src/cart.py", "one\n"), ("Makefile", "test:\n")]);
    repo.sh("git branch upstream; git branch -qu upstream");
    let ada = repo.agent("ada");
    let _bo = repo.agent("bo");
    ada.edit("src/cart.py", "one", "two").silent();
    repo.set_env("MAESTRO_AGENT", "a1");

    let commands = readme_commands("maestro ");

    assert!(commands.len() > 3);
    for command in commands {
        let _row = row(&command);
        repo.sh(&command);
    }
}

/// Installing, the demo and the tests have tests of their own, so nothing is run here.
#[test]
fn the_readmes_make_targets_exist() {
    let commands = readme_commands("make ");

    assert!(commands.len() > 2);
    for command in commands {
        let target = command.split(' ').nth(1).unwrap();
        let mut make = Command::new("make");
        let recipe = run(make.args(["-n", target]).current_dir(project_root())).success();
        crate::support::assert_lacks(&recipe, &["Nothing to be done"]);
    }
}

#[test]
fn every_page_is_in_the_readme() {
    let readme = read_project_file("README.md");

    for page in fs::list(&project_root().join("docs")).unwrap() {
        let link = format!("(docs/{})", page.file_name().unwrap().display());
        assert!(readme.contains(&link), "the README lacks {link}");
    }
}

#[test]
fn every_link_leads_somewhere() {
    let mut pages = fs::list(&project_root().join("docs")).unwrap();
    pages.push(project_root().join("README.md"));

    for page in pages {
        for from_link in read_project_file(&page).split("](").skip(1) {
            let link = from_link.split([')', '#']).next().unwrap();
            let exists = link.starts_with("http") || page.with_file_name(link).exists();
            assert!(exists, "{page:?} links to {link}");
        }
    }
}

#[test]
fn every_source_path_in_the_architecture_page_exists() {
    let page = read_project_file("docs/architecture.md");

    let mut checked = 0;
    for code in page.split('`').skip(1).step_by(2) {
        let is_path = code.starts_with("crates/") || code.starts_with("tests/");
        if is_path && !code.contains("NAME") {
            assert!(project_root().join(code).exists(), "{code} is gone");
            checked += 1;
        }
    }
    assert!(checked > 10);
}
