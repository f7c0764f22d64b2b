//! Starting jobs: work that a hook leaves to a `maestro` process that outlives it.

use std::io::Write;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::sync::Mutex;

use super::env::Var;
use super::fs;
use super::process::{spawn, stdin_for};
use crate::error::{IoContext, Result};

/// Starts `maestro job ARGS` in `folder`, to outlive this process and its host. `input` is its
/// stdin.
///
/// The child only starts the real job and exits, because a host that times a hook out kills all
/// of that hook's descendants.
pub fn detach(folder: &Path, args: &[&str], input: &[u8]) -> Result<()> {
    let maestro = maestro_path()?;
    let mut command = Command::new(&maestro);
    command
        .arg("detach")
        .args(args)
        .current_dir(folder)
        .process_group(0);
    command
        .stdin(stdin_for(input))
        .stdout(Stdio::null())
        .stderr(Stdio::null());
    // A worker's processes are found and killed by this variable, and a job is not one of them.
    command.env_remove(Var::Out.name());

    let mut child = spawn(&mut command)?;
    if let Some(mut stdin) = child.stdin.take() {
        stdin.write_all(input).at("hand a job to", &maestro)?;
    }

    reap_later(child);
    Ok(())
}

/// A hook has no time to wait for the child, but a supervisor must not gather zombies.
fn reap_later(child: Child) {
    static CHILDREN: Mutex<Vec<Child>> = Mutex::new(Vec::new());

    if let Ok(mut children) = CHILDREN.lock() {
        children.retain_mut(|child| matches!(child.try_wait(), Ok(None)));
        children.push(child);
    }
}

/// Starts the job itself. This is the second half of [`detach`].
pub fn start_job(args: &[String]) -> Result<()> {
    // The job leads no group, so it can leave the host's session by itself.
    spawn(Command::new(maestro_path()?).arg("job").args(args))?;
    Ok(())
}

/// Leaves the session, and with it the terminal, that this process was started in.
pub fn leave_session() {
    // It fails only for a job that was started by hand, which may as well stay.
    let _ = rustix::process::setsid();
}

/// The path of the `maestro` command that was installed beside this program.
pub fn maestro_path() -> Result<PathBuf> {
    let program = std::env::current_exe().at("find", Path::new("this program"))?;
    Ok(fs::resolve(&program).with_file_name("maestro"))
}
