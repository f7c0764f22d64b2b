//! The real hosts, with only the model scripted. A missing host fails these tests.

mod claude;
mod codex;
mod init;
mod install;
mod pre_commit;
mod runs;
mod terminal;
mod tools;

use std::process::{Child, Command, Stdio};

use crate::support::hosts::{WORKER, claude, connect};
use crate::support::{model, wait_for};

/// A host that runs beside the test, and does not outlive it.
struct Running(Child);

impl Running {
    fn start(command: &mut Command) -> Self {
        Self(
            command
                .stdin(Stdio::null())
                .stdout(Stdio::null())
                .spawn()
                .unwrap(),
        )
    }

    fn finish(mut self) {
        assert!(wait_for("the host to exit", || self.0.try_wait().unwrap()).success());
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        self.0.kill().and_then(|()| self.0.wait()).unwrap();
    }
}
