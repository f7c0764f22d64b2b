//! Whether a line's adds can be folded into its commit, by the way in which its commands are joined.

use maestro_shell::{GitOp, Staging};

use super::typed::Line;

/// Words that end a branch or a loop.
const CLOSERS: [&str; 6] = ["fi", "else", "elif", "done", "esac", "}"];

/// Whether an add has surely run, and worked, whenever the commit runs.
pub(super) fn always_precedes(line: &Line, add: usize, commit: usize) -> bool {
    let spans = &line.analysis.spans;
    let later = line.rewrite.operators_between(&spans[add], &spans[commit]);
    let earlier = line.rewrite.text(&(0..spans[add].start)).trim_end();

    // `if git diff --cached --quiet; then ...; else git commit` is no branch that the add is in.
    let mut depth = 0;
    for word in later
        .iter()
        .flat_map(|operator| operator.split([' ', '\t', '\n', ';']))
    {
        if ["if", "for", "while", "case", "{"].contains(&word) {
            depth += 1;
        } else if CLOSERS.contains(&word) && depth == 0 {
            return false;
        } else if CLOSERS.contains(&word) && !word.starts_with("el") {
            depth -= 1;
        }
    }

    let is_optional = later
        .first()
        .is_some_and(|operator| operator.starts_with("||"));
    if earlier.ends_with("||") || (is_optional && !names_only_existing_files(line, add)) {
        return false;
    }

    // In `make test && git add -A; git commit`, the commit runs without the add.
    let is_in_commits_chain = later
        .iter()
        .all(|operator| operator.starts_with("&&") || *operator == "|");
    !earlier.ends_with("&&") || is_in_commits_chain || follows_only_safe_steps(line, add)
}

fn names_only_existing_files(line: &Line, add: usize) -> bool {
    let (Some(git), Some(GitOp::Add { paths, .. })) = (line.git(add), line.operation(add)) else {
        return false;
    };
    paths
        .iter()
        .all(|path| path == ":/" || git.call.folder.join(path).exists())
}

/// Whether the steps that `&&` puts before this one can be expected to succeed.
fn follows_only_safe_steps(line: &Line, step: usize) -> bool {
    let first = line.analysis.checked_since[step];
    (first..step).all(|earlier| {
        let program = line.analysis.steps[earlier].words.first();
        program.is_some_and(|program| ["cd", "echo", "git", "set"].contains(&program.as_str()))
    })
}

/// Whether a later commit, such as a second try, counts on what is left in the index.
pub(super) fn is_index_used_again(line: &Line, commit: usize) -> bool {
    for step in commit + 1..line.analysis.steps.len() {
        match line.operation(step) {
            Some(GitOp::Add { .. }) => return false,
            Some(GitOp::Commit {
                staging: Staging::Index,
                ..
            }) => {
                let words = &line.analysis.steps[step].words;
                let only_rewords = words.iter().any(|word| word == "--amend")
                    && line.analysis.checked_since[step] <= commit;
                return !only_rewords;
            }
            _ => {}
        }
    }
    false
}
