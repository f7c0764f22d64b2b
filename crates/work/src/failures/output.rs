//! Reads a command's output for signs of failure, and for the places that it blames.

/// Words that a tool prints for a failure, at the start of a line.
const FAILURE_STARTS: [&str; 15] = [
    "failed to ",
    "error:",
    "error[",
    "ERROR ",
    "ERROR:",
    "FAIL ",
    "FAIL:",
    "FAIL\t",
    "FAILED",
    "--- FAIL",
    "Traceback (most recent",
    "not ok ",
    "panic:",
    "npm error",
    "\u{2716} ",
];
/// The same, anywhere in a line.
const FAILURE_PARTS: [&str; 8] = [
    ": error",
    " - error TS",
    "Error: ",
    "Error [",
    " panicked at ",
    "... FAILED",
    "[build failed]",
    "make: ***",
];

/// A file that the output names.
#[derive(Debug, PartialEq)]
pub(super) struct Mention<'a> {
    pub(super) path: &'a str,
    pub(super) line: Option<usize>,
}

/// Whether the output says that something has failed. A pipe hides the exit code.
pub(super) fn shows_failure(output: &str) -> bool {
    output.lines().any(is_failure)
}

fn is_failure(line: &str) -> bool {
    let line = line.trim_start();
    FAILURE_STARTS.iter().any(|start| line.starts_with(start))
        || FAILURE_PARTS.iter().any(|part| line.contains(part))
        || counts_failures(line)
}

/// As in `2 failed, 5 passed` and `1 failing`.
fn counts_failures(line: &str) -> bool {
    line.match_indices(" fail").any(|(offset, _)| {
        let count = line[..offset].rsplit(' ').next().unwrap_or_default();
        count.parse::<usize>().is_ok_and(|count| count > 0)
    })
}

/// Whether a trace ends in a fault of the code itself, which no caller's input can cause.
pub(super) fn shows_broken_code(output: &str) -> bool {
    [
        "SyntaxError",
        "IndentationError",
        "NameError",
        "ImportError",
        "ModuleNotFoundError",
        "ReferenceError",
        "not yet implemented",
        "NotImplementedError",
    ]
    .iter()
    .any(|name| output.contains(name))
}

/// Lists the places that the output points to, but for those of warnings and of tests that pass.
pub(super) fn find_mentions(output: &str) -> Vec<Mention<'_>> {
    let mut mentions = Vec::new();
    let mut is_in_warning = false;
    for line in output.lines() {
        // A compiler's warning goes on until the next blank line or error.
        if line.starts_with("warning") || line.contains("warnings summary") {
            is_in_warning = true;
        } else if line.trim().is_empty() || is_failure(line) {
            is_in_warning = false;
        }
        if is_in_warning || line.contains("warning:") || line.contains("Warning:") {
            continue;
        }

        for mention in mentions_in(line) {
            if mention.line.is_some() || is_failure(line) {
                mentions.push(mention);
            }
        }
    }
    mentions
}

/// Reads `a/b.rs:3`, `a/b.ts(3,1)` and `"a/b.py", line 3`.
fn mentions_in(line: &str) -> Vec<Mention<'_>> {
    let is_of_path = |c: char| c.is_alphanumeric() || "/._-@+".contains(c);
    let mut mentions = Vec::new();
    let mut rest = line;
    while let Some(start) = rest.find(is_of_path) {
        let length = rest[start..]
            .find(|c| !is_of_path(c))
            .unwrap_or(rest.len() - start);
        let path = rest[start..start + length].trim_end_matches('.');
        rest = &rest[start + length..];

        let after_path = [":", "(", "\", line "]
            .into_iter()
            .find_map(|separator| rest.strip_prefix(separator));
        let digits = after_path.and_then(|text| text.split(|c: char| !c.is_ascii_digit()).next());
        if path.contains('.') {
            mentions.push(Mention {
                path: path.trim_start_matches("./"),
                line: digits.and_then(|digits| digits.parse().ok()),
            });
        }
    }
    mentions
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn success_is_not_taken_for_failure() {
        for output in [
            "test result: ok. 3 passed; 0 failed; 0 ignored",
            "test handles_errors ... ok",
            "# pass 4\n# fail 0",
            "warning: unused variable",
        ] {
            assert!(!shows_failure(output), "{output}");
        }
    }

    #[test]
    fn a_warning_blames_nobody() {
        let output =
            "warning: unused\n --> src/a.rs:3:1\n\nerror[E0425]: not found\n --> src/b.rs:7:2\n";

        assert_eq!(
            find_mentions(output),
            [Mention {
                path: "src/b.rs",
                line: Some(7)
            }]
        );
    }
}
