//! The one process runner.

use std::fs::File;
use std::io::{self, ErrorKind, Read, Write};
use std::os::fd::OwnedFd;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, ExitStatus, Stdio};
use std::time::{Duration, Instant};

use rustix::event::{PollFd, PollFlags, Timespec};
use rustix::process::Pid;
pub use rustix::process::Signal;

use crate::{IoContext, Result};

#[derive(Clone, Copy, Debug)]
pub struct Limits {
    /// With one, the command gets a process group of its own, all of which is killed on time.
    pub timeout: Option<Duration>,
    /// Bytes kept of stdout, and of stderr. The rest is read and dropped.
    pub output: usize,
}

#[derive(Debug)]
pub struct Output {
    /// `None` if it timed out.
    pub status: Option<ExitStatus>,
    pub stdout: Vec<u8>,
    pub stderr: Vec<u8>,
}

impl Output {
    pub fn success(&self) -> bool {
        self.status.is_some_and(|status| status.success())
    }

    pub fn code(&self) -> Option<i32> {
        self.status?.code()
    }
}

/// Polls until `ready` gives a value or the time is up, pausing 50 µs at first and `longest` at most.
pub fn poll_until<T>(
    limit: Duration,
    longest: Duration,
    mut ready: impl FnMut() -> Option<T>,
) -> Option<T> {
    let (start, mut pause) = (Instant::now(), Duration::from_micros(50));
    loop {
        if let Some(value) = ready() {
            return Some(value);
        }
        std::thread::sleep(pause.min(limit.checked_sub(start.elapsed())?));
        pause = longest.min(pause * 2);
    }
}

pub fn spawn(command: &mut Command) -> Result<Child> {
    command.spawn().at("run", Path::new(command.get_program()))
}

/// Runs a command to its end, feeding it `input`. It does not wait for children that outlive it.
pub fn run(command: &mut Command, input: &[u8], limits: Limits) -> Result<Output> {
    run_watched(command, input, limits, &mut |_, _| false)
}

/// Gets a running command's pid and its stdout so far, from which it may take. `true` ends the command.
pub type Watcher<'a> = &'a mut dyn FnMut(u32, &mut Vec<u8>) -> bool;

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
    let stdin = if input.is_empty() {
        Stdio::null()
    } else {
        Stdio::piped()
    };
    let mut child = spawn(
        command
            .stdin(stdin)
            .stdout(Stdio::piped())
            .stderr(Stdio::piped()),
    )?;
    let result = exchange(&mut child, input, limits, watch);
    if !result.as_ref().is_ok_and(|output| output.status.is_some()) {
        signal_group(child.id(), Signal::KILL);
        // Reaping only: the outcome is already known.
        let _ = child.kill().and_then(|()| child.wait());
    }
    result.at("run", Path::new(command.get_program()))
}

pub fn signal_group(leader: u32, signal: Signal) {
    if let Some(group) = leader.try_into().ok().and_then(Pid::from_raw) {
        // An empty group is as good as a signalled one.
        let _ = rustix::process::kill_process_group(group, signal);
    }
}

/// Kills the processes that have this variable, in whichever process group they are.
pub fn kill_marked(name: &str, value: &Path) {
    let mark = format!("{name}={}", value.display());
    poll_until(Duration::from_secs(1), Duration::from_millis(10), || {
        let left = crate::ProcessId::with_variable(&mark);
        left.iter().for_each(|process| process.signal(Signal::KILL));
        left.is_empty().then_some(())
    });
}

fn non_blocking(pipe: Option<impl Into<OwnedFd>>) -> io::Result<Option<File>> {
    let Some(pipe) = pipe.map(Into::into) else {
        return Ok(None);
    };
    rustix::io::ioctl_fionbio(&pipe, true)?;
    Ok(Some(pipe.into()))
}

fn exchange(
    child: &mut Child,
    mut input: &[u8],
    limits: Limits,
    watch: Watcher,
) -> io::Result<Output> {
    let start = Instant::now();
    let mut stdin = non_blocking(child.stdin.take())?;
    let mut pipes = [
        non_blocking(child.stdout.take())?,
        non_blocking(child.stderr.take())?,
    ];
    let mut kept = [Vec::new(), Vec::new()];
    let status = loop {
        // The status comes first, so that the reads after it see all that the child wrote.
        let status = child.try_wait()?;
        for (pipe, kept) in pipes.iter_mut().zip(&mut kept) {
            drain(pipe, kept, limits.output);
        }
        if watch(child.id(), &mut kept[0])
            || status.is_some()
            || limits
                .timeout
                .is_some_and(|timeout| start.elapsed() >= timeout)
        {
            break status;
        }
        match stdin.as_mut().map(|pipe| pipe.write(input)) {
            Some(Ok(written)) if written < input.len() => input = &input[written..],
            Some(Err(error)) if error.kind() == ErrorKind::WouldBlock => {}
            _ => stdin = None,
        }
        let readable = pipes
            .iter()
            .flatten()
            .map(|pipe| PollFd::new(pipe, PollFlags::IN));
        let mut waits: Vec<PollFd> = readable
            .chain(stdin.iter().map(|pipe| PollFd::new(pipe, PollFlags::OUT)))
            .collect();
        let pause = Duration::from_millis(10);
        if waits.is_empty() {
            poll_until(pause, pause, || child.try_wait().ok().flatten());
        } else {
            // An interrupted wait only makes the next round come sooner.
            let _ = rustix::event::poll(&mut waits, Timespec::try_from(pause).ok().as_ref());
        }
    };
    let [stdout, stderr] = kept;
    Ok(Output {
        status,
        stdout,
        stderr,
    })
}

fn drain(pipe: &mut Option<File>, kept: &mut Vec<u8>, limit: usize) {
    let Some(file) = pipe else { return };
    // Bounded, so that a child that never stops writing cannot keep us from its deadline.
    const ROUND: u64 = 1 << 20;
    let result = file.take(ROUND).read_to_end(kept);
    kept.truncate(limit);
    if result.map_or_else(
        |error| error.kind() != ErrorKind::WouldBlock,
        |read| (read as u64) < ROUND,
    ) {
        *pipe = None;
    }
}

/// Starts `maestro job ARGS` in `folder`, to outlive this process and its host. `input` is its stdin.
///
/// The child only starts the real job and exits, because a host that times a hook out kills all
/// of that hook's descendants.
pub fn detach(folder: &Path, args: &[&str], input: &[u8]) -> Result<()> {
    let mut command = Command::new(maestro_path()?);
    command
        .arg("detach")
        .args(args)
        // By this variable a worker's processes are found and ended, and a job is not one of them.
        .env_remove(crate::Var::Out.name())
        .current_dir(folder)
        .process_group(0)
        .stdout(Stdio::null())
        .stderr(Stdio::null());
    let mut child = spawn(command.stdin(if input.is_empty() {
        Stdio::null()
    } else {
        Stdio::piped()
    }))?;
    child
        .stdin
        .take()
        .map_or(Ok(()), |mut pipe| pipe.write_all(input))
        .at("hand a job to", Path::new(command.get_program()))?;
    // A hook has no time to wait for the child, but a supervisor must not gather zombies.
    static EARLIER: std::sync::Mutex<Vec<Child>> = std::sync::Mutex::new(Vec::new());
    if let Ok(mut earlier) = EARLIER.lock() {
        earlier.retain_mut(|child| matches!(child.try_wait(), Ok(None)));
        earlier.push(child);
    }
    Ok(())
}

/// The second half of [`detach`].
pub fn start_job(args: &[String]) -> Result<()> {
    // The job leads no group, so it can leave the host's session by itself.
    spawn(Command::new(maestro_path()?).arg("job").args(args)).map(drop)
}

/// Leaves the session, and with it the terminal, that this process was started in.
pub fn leave_session() {
    // It fails only for a job that was started by hand, which may as well stay.
    let _ = rustix::process::setsid();
}

/// The `maestro` command that was installed beside this program.
pub fn maestro_path() -> Result<PathBuf> {
    Ok(
        crate::fs::resolve(&std::env::current_exe().at("find", Path::new("this program"))?)
            .with_file_name("maestro"),
    )
}
