//! The real hosts, with only the model scripted. A missing host fails these tests.

mod claude;
mod clients;
mod codex;
mod every;
mod init;
mod install;
mod loose_edits;
mod particulars;
mod pre_commit;
mod registration;
mod runs;
#[cfg(target_os = "linux")]
mod sandbox;
mod terminal;
mod tools;
mod upstream;
mod walkthrough;
mod workflow;

use std::process::{Child, Command, Stdio};

use crate::support::wait_for;

/// A host that runs beside the test, and does not outlive it.
pub struct Running(Child);

impl Running {
    fn start(command: &mut Command) -> Self {
        command.stdin(Stdio::null()).stdout(Stdio::null());
        Self(command.spawn().unwrap())
    }

    /// Waits for the host to exit, which it must do with success.
    #[track_caller]
    fn finish(mut self) {
        let status = wait_for("the host to exit", || self.0.try_wait().unwrap());
        assert!(status.success(), "{status}");
    }

    fn kill(&mut self) {
        self.0.kill().unwrap();
        self.0.wait().unwrap();
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        self.kill();
    }
}
