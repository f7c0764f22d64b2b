//! Commands from amux's own file.

use serde_json::{Value, json};

use crate::support::{TestRepo, assert_contains, row};

const FILE: &str = "\
# set-up
templates: {}
shared: &shared {timeout: 1m30s, env: {N: 1, AMUX_WORKSPACE_NAME: mine}}
hooks:
  session_stop:
  agent_start: [{command: x}]
  workspace_create:
    - <<: *shared
      name: é
      command: echo $N $AMUX_WORKSPACE_NAME $AMUX_EVENT > made
      script: unused
    - {script: my tools/more, timeout: 30, on_error: odd, other: 1}
";

fn problems_with(content: &str) -> Value {
    let repo = TestRepo::new();
    repo.write(".amux/hooks.yaml", content);
    repo.maestro(&["hooks", "list", "--json"]).json()["problems"].clone()
}

#[test]
fn the_file_reads_the_same_however_it_is_saved() {
    let from_windows = format!("\u{feff}{}", FILE.replace('\n', "\r\n"));

    for (name, content) in [("clean", FILE), ("BOM and CRLF", &from_windows)] {
        let _row = row(name);
        let repo = TestRepo::new();
        repo.write(".amux/hooks.yaml", content);
        repo.write_script("my tools/more", "echo script >> made");
        repo.maestro(&["trust", "--yes"]).success();

        let output = repo.maestro(&["workspace", "create", "w"]);

        let warning = "hooks.yaml:6: `agent_start` is now called `session_start`";
        assert_contains(&output.stderr, &[warning]);
        let made = repo.read(format!("{}/made", output.success().trim()));
        assert_eq!(made, "1 mine workspace_create\nscript\n");
    }
}

#[test]
fn a_file_without_hooks_is_no_problem() {
    for content in ["", "hooks:\n", "# none\n"] {
        let _row = row(content);
        assert_eq!(problems_with(content), json!([]));
    }
}

#[test]
fn a_mistake_is_reported_with_its_line() {
    for (entry, message) in [
        ("[", "hooks.yaml:3"),
        ("name: x", "hooks.yaml:3: this hook needs"),
    ] {
        let _row = row(entry);
        let problems = problems_with(&format!("hooks:\n  session_start:\n    - {entry}\n"));
        assert_contains(problems[0].as_str().unwrap(), &[message]);
    }
}
