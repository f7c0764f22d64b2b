//! What users and agents read, word for word.
//!
//! After a change of wording, `INSTA_UPDATE=always cargo test snapshots::` rewrites the `.snap`
//! files beside this one. Read their diff before you commit it.

mod cli;
mod refusals;

use regex_lite::Regex;

use crate::support::{Answer, TestRepo, plugins, run};

/// What differs from run to run, and the mask for each.
const MASKS: &[(&str, &str)] = &[
    (r"ports \d+ to \d+", "ports [first] to [last]"),
    (r"\d{4}-\d\d-\d\d[T ]\d\d:\d\d:\d\d(\.\d+)?Z?", "[time]"),
    (r"\b(\d+[smh] ?)+ ago", "[age] ago"),
    (r"(allow |as |\[)[0-9a-f]{7,}\b", "$1[id]"),
    (r#""id": "[0-9a-f]{8}""#, r#""id": "[id]""#),
    (r"workspaces/[^/\s]+/", "workspaces/[repository]/"),
];

/// A record of commands and of what they printed, or of calls and of the hooks' answers.
struct Transcript<'a> {
    repo: &'a TestRepo,
    text: String,
}

impl<'a> Transcript<'a> {
    fn new(repo: &'a TestRepo) -> Self {
        Self {
            repo,
            text: String::new(),
        }
    }

    /// Runs a command line, and records its stdout, stderr and exit code.
    fn run(&mut self, command: &str) {
        let output = run(self.repo.command("bash").args(["-c", command]));

        self.text += &format!("$ {command}\n{}", output.stdout);
        for line in output.stderr.lines() {
            self.text += &format!("stderr: {line}\n");
        }
        self.text += &format!("exit {}\n\n", output.code.unwrap());
    }

    /// Records the answer to a call.
    fn answer(&mut self, call: &str, answer: Answer) {
        self.text += &format!("> {call}\n{:?}\n", answer.decision);
        for (label, text) in [
            ("reason", answer.reason),
            ("for the agent", answer.context),
            ("for the user", answer.for_user),
        ] {
            if !text.is_empty() {
                self.text += &format!("{label}: {text}\n");
            }
        }
        self.text.push('\n');
    }

    /// Compares the masked transcript with the file `NAME.snap`.
    #[track_caller]
    fn assert_snapshot(self, name: &str) {
        let mut text = self.text.replace(self.repo.home.to_str().unwrap(), "~");
        text = text.replace(plugins().to_str().unwrap(), "[plugins]");
        for (pattern, mask) in MASKS {
            text = Regex::new(pattern)
                .unwrap()
                .replace_all(&text, *mask)
                .into_owned();
        }

        let mut settings = insta::Settings::new();
        settings.set_snapshot_path(".");
        settings.set_prepend_module_to_snapshot(false);
        settings.set_omit_expression(true);
        settings.bind(|| insta::assert_snapshot!(name, text));
    }
}
