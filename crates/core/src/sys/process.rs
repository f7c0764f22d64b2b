//! The one process runner.

use std::fs::File;
use std::io::{self, ErrorKind, Read, Write};
use std::os::fd::OwnedFd;
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Child, Command, ExitStatus, Stdio};
use std::time::{Duration, Instant};

use rustix::event::{PollFd, PollFlags, Timespec};
use rustix::process::Pid;
pub use rustix::process::Signal;

pub use super::jobs::{detach, leave_session, maestro_path, start_job};
use super::liveness::ProcessId;
pub use super::time::{poll_until, try_poll_until, wait_until};
use crate::error::{IoContext, Result};

/// The longest pause between two looks at a running command.
const TICK: Duration = Duration::from_millis(10);

/// What a command may use.
#[derive(Clone, Copy, Debug)]
pub struct Limits {
    /// With one, the command gets a process group of its own, all of which is killed on time.
    pub timeout: Option<Duration>,
    /// Bytes kept of stdout, and of stderr. The rest is read and dropped.
    pub output: usize,
}

/// How a command ended, and what it printed.
#[derive(Debug)]
pub struct Output {
    /// `None` if it timed out, or a [`Watcher`] ended it.
    pub status: Option<ExitStatus>,
    pub stdout: Vec<u8>,
    pub stderr: Vec<u8>,
}

impl Output {
    /// Whether it exited with 0.
    pub fn success(&self) -> bool {
        self.code() == Some(0)
    }

    /// Its exit code. `None` if it timed out, a [`Watcher`] ended it, or a signal killed it.
    pub fn code(&self) -> Option<i32> {
        self.status?.code()
    }
}

/// Looks at a running command: gets its pid and its stdout so far, from which it may take.
/// Returning `true` ends the command.
pub type Watcher<'a> = &'a mut dyn FnMut(u32, &mut Vec<u8>) -> bool;

/// Starts a command. An error names the program.
pub fn spawn(command: &mut Command) -> Result<Child> {
    command.spawn().at("run", Path::new(command.get_program()))
}

/// Runs a command to its end, feeding it `input`. It does not wait for children that outlive it.
pub fn run(command: &mut Command, input: &[u8], limits: Limits) -> Result<Output> {
    run_watched(command, input, limits, &mut |_, _| false)
}

/// Like [`run`], with `watch` called every 10 ms or sooner.
pub fn run_watched(
    command: &mut Command,
    input: &[u8],
    limits: Limits,
    watch: Watcher,
) -> Result<Output> {
    if limits.timeout.is_some() {
        command.process_group(0);
    }
    command
        .stdin(stdin_for(input))
        .stdout(Stdio::piped())
        .stderr(Stdio::piped());
    let mut child = spawn(command)?;

    let result = communicate(&mut child, input, limits, watch);

    let has_exited = result.as_ref().is_ok_and(|output| output.status.is_some());
    if !has_exited {
        signal_group(child.id(), Signal::KILL);
        // Reaping only: the outcome is already known.
        let _ = child.kill().and_then(|()| child.wait());
    }
    result.at("run", Path::new(command.get_program()))
}

pub(super) fn stdin_for(input: &[u8]) -> Stdio {
    if input.is_empty() {
        Stdio::null()
    } else {
        Stdio::piped()
    }
}

/// Signals every process in the group of `leader`.
pub fn signal_group(leader: u32, signal: Signal) {
    if let Some(group) = leader.try_into().ok().and_then(Pid::from_raw) {
        // An empty group is as good as a signalled one.
        let _ = rustix::process::kill_process_group(group, signal);
    }
}

/// Kills the processes that have this variable, in whichever process group they are.
pub fn kill_with_variable(name: &str, value: &Path) {
    let setting = format!("{name}={}", value.display());
    wait_until(Duration::from_secs(1), TICK, || {
        let processes = ProcessId::with_variable(&setting);
        for process in &processes {
            process.signal(Signal::KILL);
        }
        processes.is_empty()
    });
}

/// Feeds the child and collects its output, until it exits or is to be ended.
fn communicate(
    child: &mut Child,
    input: &[u8],
    limits: Limits,
    watch: Watcher,
) -> io::Result<Output> {
    let start = Instant::now();
    let mut stdin = InputPipe {
        pipe: non_blocking(child.stdin.take())?,
        unwritten: input,
    };
    let mut stdout = OutputPipe {
        pipe: non_blocking(child.stdout.take())?,
        bytes: Vec::new(),
    };
    let mut stderr = OutputPipe {
        pipe: non_blocking(child.stderr.take())?,
        bytes: Vec::new(),
    };

    loop {
        // The status comes first, so that the reads after it see all that the child wrote.
        let status = child.try_wait()?;
        stdout.read_available(limits.output);
        stderr.read_available(limits.output);

        let is_cancelled = watch(child.id(), &mut stdout.bytes);
        let is_late = limits
            .timeout
            .is_some_and(|timeout| start.elapsed() >= timeout);
        if status.is_some() || is_cancelled || is_late {
            return Ok(Output {
                status,
                stdout: stdout.bytes,
                stderr: stderr.bytes,
            });
        }

        stdin.write_available();

        let mut open_pipes = Vec::new();
        for (pipe, flags) in [
            (&stdout.pipe, PollFlags::IN),
            (&stderr.pipe, PollFlags::IN),
            (&stdin.pipe, PollFlags::OUT),
        ] {
            if let Some(pipe) = pipe {
                open_pipes.push(PollFd::new(pipe, flags));
            }
        }
        if open_pipes.is_empty() {
            wait_until(TICK, TICK, || matches!(child.try_wait(), Ok(Some(_))));
        } else {
            // An interrupted wait only makes the next round come sooner.
            let _ = rustix::event::poll(&mut open_pipes, Timespec::try_from(TICK).ok().as_ref());
        }
    }
}

fn non_blocking(pipe: Option<impl Into<OwnedFd>>) -> io::Result<Option<File>> {
    let Some(pipe) = pipe else { return Ok(None) };
    let pipe: OwnedFd = pipe.into();
    rustix::io::ioctl_fionbio(&pipe, true)?;
    Ok(Some(File::from(pipe)))
}

struct InputPipe<'a> {
    /// `None` once it is closed.
    pipe: Option<File>,
    unwritten: &'a [u8],
}

impl InputPipe<'_> {
    fn write_available(&mut self) {
        let Some(pipe) = &mut self.pipe else { return };
        match pipe.write(self.unwritten) {
            Ok(written) if written < self.unwritten.len() => {
                self.unwritten = &self.unwritten[written..];
            }
            Err(error) if error.kind() == ErrorKind::WouldBlock => {}
            // All is written, or the child has stopped reading.
            _ => self.pipe = None,
        }
    }
}

struct OutputPipe {
    /// `None` once it is closed.
    pipe: Option<File>,
    bytes: Vec<u8>,
}

impl OutputPipe {
    fn read_available(&mut self, keep: usize) {
        // Bounded, so that a child that never stops writing cannot keep us from its deadline.
        const MAX_READ: u64 = 1 << 20;

        let Some(pipe) = &mut self.pipe else { return };
        let is_closed = match pipe.take(MAX_READ).read_to_end(&mut self.bytes) {
            Ok(read) => (read as u64) < MAX_READ,
            Err(error) => error.kind() != ErrorKind::WouldBlock,
        };

        self.bytes.truncate(keep);
        if is_closed {
            self.pipe = None;
        }
    }
}
