//! Processes on macOS, from the crates `sysinfo` and `listeners`. Those work on Linux too, so the
//! tests of this module run there as well.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use listeners::{Protocol, SocketState};
use sysinfo::{
    Pid, Process, ProcessRefreshKind, ProcessStatus, ProcessesToUpdate, System, UpdateKind,
};

use super::Stat;

fn main_facts() -> ProcessRefreshKind {
    ProcessRefreshKind::nothing().without_tasks()
}

/// Looks up some facts of one process.
fn look_up<T>(
    pid: u32,
    facts: ProcessRefreshKind,
    read: impl Fn(&Process) -> Option<T>,
) -> Option<T> {
    let pid = Pid::from_u32(pid);
    let mut system = System::new();
    system.refresh_processes_specifics(ProcessesToUpdate::Some(&[pid]), false, facts);
    read(system.process(pid)?)
}

fn texts(words: &[OsString]) -> Vec<String> {
    words
        .iter()
        .map(|word| word.to_string_lossy().into_owned())
        .collect()
}

fn group_of(pid: u32) -> Option<u32> {
    let pid = rustix::process::Pid::from_raw(pid.try_into().ok()?)?;
    let group = rustix::process::getpgid(Some(pid)).ok()?;
    group.as_raw_pid().try_into().ok()
}

pub(in crate::sys) fn stat(pid: u32) -> Option<Stat> {
    look_up(pid, main_facts(), |process| {
        Some(Stat {
            name: process.name().to_string_lossy().into_owned(),
            has_exited: matches!(
                process.status(),
                ProcessStatus::Zombie | ProcessStatus::Dead
            ),
            parent: process.parent().map_or(0, Pid::as_u32),
            group: group_of(pid).unwrap_or(0),
            started: process.start_time(),
        })
    })
}

pub(in crate::sys) fn all_pids() -> Vec<u32> {
    let mut system = System::new();
    system.refresh_processes_specifics(ProcessesToUpdate::All, false, main_facts());
    system.processes().keys().map(|pid| pid.as_u32()).collect()
}

/// macOS has no pid namespaces.
#[cfg(not(target_os = "linux"))]
pub(in crate::sys) fn own_namespace() -> u64 {
    0
}

pub(in crate::sys) fn arguments(pid: u32) -> Vec<String> {
    let facts = main_facts().with_cmd(UpdateKind::Always);
    look_up(pid, facts, |process| Some(texts(process.cmd()))).unwrap_or_default()
}

pub(in crate::sys) fn environment(pid: u32) -> Vec<String> {
    let facts = main_facts().with_environ(UpdateKind::Always);
    look_up(pid, facts, |process| Some(texts(process.environ()))).unwrap_or_default()
}

pub(in crate::sys) fn folder(pid: u32) -> Option<PathBuf> {
    let facts = main_facts().with_cwd(UpdateKind::Always);
    look_up(pid, facts, |process| process.cwd().map(Path::to_owned))
}

pub(in crate::sys) fn program(pid: u32) -> Option<PathBuf> {
    let facts = main_facts().with_exe(UpdateKind::Always);
    look_up(pid, facts, |process| process.exe().map(Path::to_owned))
}

/// Neither crate names open files, and every Mac has `lsof`.
#[cfg(not(target_os = "linux"))]
pub(in crate::sys) fn open_files(pid: u32) -> Vec<PathBuf> {
    use crate::sys::process::{self, Limits};

    let mut lsof = std::process::Command::new("/usr/sbin/lsof");
    lsof.args(["-n", "-P", "-Fn", "-p", &pid.to_string()]);
    let limits = Limits {
        timeout: Some(std::time::Duration::from_secs(2)),
        output: 1 << 20,
    };
    let Ok(output) = process::run(&mut lsof, &[], limits) else {
        return Vec::new();
    };

    String::from_utf8_lossy(&output.stdout)
        .lines()
        .filter_map(|line| line.strip_prefix('n').map(PathBuf::from))
        .collect()
}

/// The TCP sockets that are listening, of the processes that we may look at.
pub(in crate::sys) struct Sockets {
    /// Each as its process and its port.
    sockets: Vec<(u32, u16)>,
}

impl Sockets {
    pub(in crate::sys) fn read() -> Self {
        // If the system does not tell, we have nothing to say of any port.
        let mut sockets = Vec::new();
        for socket in listeners::get_all().unwrap_or_default() {
            if socket.protocol == Protocol::TCP && socket.state == SocketState::Listen {
                sockets.push((socket.process.pid, socket.socket.port()));
            }
        }
        Self { sockets }
    }

    pub(in crate::sys) fn has(&self, port: u16) -> bool {
        self.sockets.iter().any(|(_, other)| *other == port)
    }

    pub(in crate::sys) fn ports_of(&self, pid: u32) -> Vec<u16> {
        let own = self.sockets.iter().filter(|(owner, _)| *owner == pid);
        own.map(|(_, port)| *port).collect()
    }
}
