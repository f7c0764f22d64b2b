//! The everyday commands that may stand anywhere in a line, and make no difference to its files.

use maestro_shell::Step;

const PAGERS: [&str; 3] = ["cat", "head", "tail"];
const BUILTINS: [&str; 4] = ["cd", "echo", "set", "true"];

/// Whether a step only shows what is piped into it.
pub(super) fn is_pager(step: &Step) -> bool {
    step.effects.is_empty() && runs_one_of(step, &PAGERS)
}

/// Whether a step only prints, or sets up the shell.
pub(super) fn does_no_work(step: &Step) -> bool {
    step.effects.is_empty() && is_everyday_program(step)
}

/// The same, but its output may go to a file.
pub(super) fn is_everyday_program(step: &Step) -> bool {
    runs_one_of(step, &PAGERS) || runs_one_of(step, &BUILTINS)
}

fn runs_one_of(step: &Step, programs: &[&str]) -> bool {
    let program = step.words.first().map_or("", String::as_str);
    programs.contains(&program)
}
