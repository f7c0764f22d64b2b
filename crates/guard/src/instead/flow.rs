//! Whether a line's adds can be folded into its commit, by the way in which its commands are joined.

use maestro_shell::{Condition, GitCall, GitOp, Staging, Step};

use super::harmless;
use super::typed::Line;

const RARELY_FAIL: [&str; 8] = [
    "add", "branch", "fetch", "log", "mv", "rm", "show", "status",
];

/// Whether an add can be expected to have run, and worked, whenever the commit runs.
pub(super) fn always_precedes(line: &Line, add: usize, commit: usize) -> bool {
    // `git add PATH || true` reckons with a path that is not there.
    let may_fail = line.rewrite.is_followed_by(&line.analysis.spans[add], "||");
    if may_fail && !names_only_existing_files(line, add) {
        return false;
    }

    // In `make test && git add -A; git commit`, the commit may run without the add.
    let conditions = line.analysis.conditions.only_of(add, commit);
    conditions.into_iter().all(|condition| match condition {
        Condition::Succeeded(step) => is_expected_to_succeed(&line.analysis.steps[step]),
        Condition::Other => false,
    })
}

fn names_only_existing_files(line: &Line, step: usize) -> bool {
    let Some(add) = line.add(step) else {
        return false;
    };
    let exists = |path: &String| path == ":/" || add.git.call.folder.join(path).exists();
    add.paths.iter().all(exists)
}

fn is_expected_to_succeed(step: &Step) -> bool {
    match GitCall::of(step) {
        Some(call) if call.subcommand == "diff" => !call.args.has("quiet exit-code check"),
        Some(call) => RARELY_FAIL.contains(&call.subcommand.as_str()),
        None => harmless::is_everyday_program(step),
    }
}

/// Whether a later commit, such as a second try, counts on what this one leaves in the index.
pub(super) fn is_index_used_again(line: &Line, commit: usize) -> bool {
    let leaves_files_staged = matches!(
        line.operation(commit),
        Some(GitOp::Commit {
            staging: Staging::Only(_),
            ..
        })
    );

    for step in commit + 1..line.analysis.steps.len() {
        match line.operation(step) {
            Some(GitOp::Add { .. }) if !leaves_files_staged => return false,
            Some(GitOp::Commit {
                staging: Staging::Index,
                ..
            }) => {
                let words = &line.analysis.steps[step].words;
                let only_rewords = words.iter().any(|word| word == "--amend")
                    && line.analysis.conditions.has_succeeded(commit, step);
                return leaves_files_staged || !only_rewords;
            }
            _ => {}
        }
    }
    false
}
