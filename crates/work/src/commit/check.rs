//! The command that must pass in the view before a commit is made.

use std::process::Command;

use anstream::adapter::strip_str;
use anyhow::{Result, ensure};
use maestro_core::process::{self, Limits};
use maestro_core::text;
use maestro_git::LOCATION_VARIABLES;

use crate::view::folder::ViewFolder;

const LINES_SHOWN: usize = 60;

/// Runs a shell command at the root of a view, and fails if that does.
pub(super) fn run_check(view: &ViewFolder, check: &str) -> Result<()> {
    let mut command = Command::new("sh");
    command
        .args(["-c", &format!("exec 2>&1\n{check}")])
        .current_dir(view.root())
        .envs(view.variables.clone());
    for name in LOCATION_VARIABLES {
        command.env_remove(name);
    }
    let output = process::run(
        &mut command,
        &[],
        Limits {
            timeout: None,
            output: usize::MAX,
        },
    )?;

    ensure!(
        output.success(),
        "the check `{}` fails with your lines alone, so nothing was committed:\n{}",
        text::plain(check),
        text::last_lines(
            &strip_str(&String::from_utf8_lossy(&output.stdout)).to_string(),
            LINES_SHOWN
        )
    );
    Ok(())
}
