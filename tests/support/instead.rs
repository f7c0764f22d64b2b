//! Every `instead` that a test meets is run, checked, and then taken back.

use std::collections::BTreeSet;

use maestro_core::Checkout;

use super::{Session, row};

/// What stands before the line in a refusal.
pub const INSTEAD: &str = "\nRun this instead:\n";

impl Session<'_> {
    /// Runs a line, which must pass, succeed, and leave every other author's lines uncommitted in
    /// the working tree. Then puts the whole home folder back as it was.
    #[track_caller]
    pub(super) fn rehearse(&self, line: &str) {
        assert!(
            !line.contains("kill "),
            "a kill is only ever put to the guard: {line}"
        );
        let _row = row(("instead", line));
        let repo = self.repo;
        repo.wait_for_sweeps();
        repo.sh("cp -a ~ ~/../saved");

        // What a merge has brought in is no agent's, and ends with that merge.
        let is_merging = Checkout::discover(&repo.root).has_operation_in_progress();
        let list_others = || {
            let mut lines = self.lines_of_others();
            lines.retain(|line| !is_merging || !line.starts_with("\"outside\""));
            lines
        };

        let others_before = list_others();
        self.output_of(line);
        assert_eq!(list_others(), others_before);

        repo.wait_for_sweeps();
        repo.sh("cd ~/..; rm -rf home; mv saved home");
    }

    /// Each line that another author has added or removed, after that author and its file.
    fn lines_of_others(&self) -> BTreeSet<String> {
        let diff = self.repo.maestro(&["diff", "--json"]).json();
        let me = self
            .fields
            .get("agent_id")
            .unwrap_or(&self.fields["session_id"]);

        let mut lines = BTreeSet::new();
        for file in diff["files"]
            .as_array()
            .unwrap()
            .iter()
            .filter(|file| file["agent"] != *me)
        {
            let changed = file["patch"]
                .as_str()
                .unwrap()
                .lines()
                .filter(|line| line.starts_with(['+', '-']));
            lines.extend(changed.map(|line| format!("{} {} {line}", file["author"], file["path"])));
        }
        lines
    }

    /// Proposes a command, which must be refused with this `instead`. Runs that, and returns its
    /// stdout.
    #[track_caller]
    pub fn follow(&self, command: &str, instead: &str) -> String {
        let answer = self.propose(command);
        assert_eq!(answer.instead(), Some(instead), "{answer:?}");
        self.output_of(instead)
    }
}
