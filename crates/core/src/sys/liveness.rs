//! Telling whether a process still runs, although pids are reused.

use std::os::unix::fs::MetadataExt;
use std::sync::LazyLock;

use rustix::io::Errno;
use rustix::process::{Pid, Signal};
use serde::{Deserialize, Serialize};

/// One process, as distinct from a later one with the same pid.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct ProcessId {
    pub pid: u32,
    /// Clock ticks from boot to its start; 0 where the system does not tell.
    started: u64,
    /// The pid namespace in which `pid` means this process; 0 where there are none.
    namespace: u64,
}

/// What this process can tell of another.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Liveness {
    Running,
    Gone,
    /// It is in another pid namespace.
    OutOfSight,
}

impl ProcessId {
    /// Identifies the process that has this pid now.
    pub fn of(pid: u32) -> Self {
        Self {
            pid,
            started: Stat::read(pid).map_or(0, |stat| stat.started),
            namespace: own_namespace(),
        }
    }

    /// Identifies this process.
    pub fn current() -> Self {
        Self::of(std::process::id())
    }

    /// Finds the nearest ancestor that is more than a wrapper, such as `sh -c`, around this
    /// process.
    pub fn caller() -> Self {
        let mut pid = std::os::unix::process::parent_id();
        while let Some(stat) = Stat::read(pid)
            && stat.parent > 1
            && is_wrapper(pid, &stat.name)
        {
            pid = stat.parent;
        }
        Self::of(pid)
    }

    /// Finds the other processes whose environment has this `NAME=value`, where the system tells.
    pub(crate) fn with_variable(setting: &str) -> Vec<Self> {
        let mut pids = all_pids();
        pids.retain(|pid| *pid != std::process::id() && list_contains(*pid, "environ", setting));
        pids.into_iter().map(Self::of).collect()
    }

    /// Whether this process descends from it. `false` where the system does not tell.
    pub fn is_ancestor(self) -> bool {
        let mut pid = std::os::unix::process::parent_id();
        while pid != self.pid {
            match Stat::read(pid) {
                Some(stat) => pid = stat.parent,
                None => return false,
            }
        }
        self.is_seen_running()
    }

    /// A number that is greater for a process that started later.
    pub fn start_order(self) -> u64 {
        self.started
    }

    /// Whether its command line has this word.
    pub fn has_argument(self, argument: &str) -> bool {
        list_contains(self.pid, "cmdline", argument)
    }

    /// Looks whether it runs.
    pub fn liveness(self) -> Liveness {
        if self.namespace != own_namespace() {
            Liveness::OutOfSight
        } else if self.is_visible() {
            Liveness::Running
        } else {
            Liveness::Gone
        }
    }

    /// Whether it may still run. One that is out of sight counts.
    pub fn is_running(self) -> bool {
        self.liveness() != Liveness::Gone
    }

    /// Whether it is certain to run, as seen from this process.
    pub fn is_seen_running(self) -> bool {
        self.liveness() == Liveness::Running
    }

    fn is_visible(self) -> bool {
        if let Some(stat) = Stat::read(self.pid) {
            return !stat.has_exited && stat.started == self.started;
        }

        let Some(pid) = self.raw() else { return false };
        rustix::process::test_kill_process(pid) != Err(Errno::SRCH)
    }

    /// Signals the process, unless its pid now names another.
    pub fn signal(self, signal: Signal) {
        if let Some(pid) = self.raw()
            && self.is_visible()
        {
            // It may have exited since the check, which is what the signal is for.
            let _ = rustix::process::kill_process(pid, signal);
        }
    }

    fn raw(self) -> Option<Pid> {
        Pid::from_raw(self.pid.try_into().ok()?)
    }
}

/// The fields of `/proc/PID/stat` that we use.
pub(super) struct Stat {
    pub(super) name: String,
    pub(super) has_exited: bool,
    pub(super) parent: u32,
    pub(super) group: u32,
    started: u64,
}

impl Stat {
    pub(super) fn read(pid: u32) -> Option<Self> {
        let bytes = std::fs::read(format!("/proc/{pid}/stat")).ok()?;
        let text = String::from_utf8_lossy(&bytes);

        // The name is in parentheses, and may itself hold any.
        let (_, after_pid) = text.split_once('(')?;
        let (name, after_name) = after_pid.rsplit_once(") ")?;
        let fields: Vec<&str> = after_name.split(' ').collect();
        Some(Self {
            name: name.to_owned(),
            has_exited: matches!(*fields.first()?, "Z" | "X"),
            parent: fields.get(1)?.parse().ok()?,
            group: fields.get(2)?.parse().ok()?,
            started: fields.get(19)?.parse().ok()?,
        })
    }
}

/// Lists every process, where the system tells.
pub(super) fn all_pids() -> Vec<u32> {
    let Ok(entries) = std::fs::read_dir("/proc") else {
        return Vec::new();
    };
    entries
        .flatten()
        .filter_map(|entry| entry.file_name().to_str()?.parse().ok())
        .collect()
}

fn own_namespace() -> u64 {
    static NAMESPACE: LazyLock<u64> = LazyLock::new(|| {
        std::fs::metadata("/proc/self/ns/pid").map_or(0, |metadata| metadata.ino())
    });
    *NAMESPACE
}

/// Reads one of a process's NUL-separated lists in `/proc`.
pub(super) fn read_list(pid: u32, name: &str) -> Vec<u8> {
    std::fs::read(format!("/proc/{pid}/{name}")).unwrap_or_default()
}

fn list_contains(pid: u32, name: &str, wanted: &str) -> bool {
    read_list(pid, name)
        .split(|byte| *byte == 0)
        .any(|item| item == wanted.as_bytes())
}

/// Whether a process exists only to run one command for its parent.
fn is_wrapper(pid: u32, name: &str) -> bool {
    match name {
        "timeout" => true,
        "sh" | "bash" | "dash" | "zsh" => {
            let arguments = read_list(pid, "cmdline");
            let mut words = arguments.split(|byte| *byte == 0).skip(1);
            matches!(
                words.find(|word| !word.starts_with(b"--")),
                Some(b"-c" | b"-lc")
            )
        }
        _ => false,
    }
}

#[cfg(all(test, target_os = "linux"))]
mod tests {
    use super::*;

    #[test]
    fn a_reused_pid_is_not_the_same_process() {
        let this = ProcessId::current();
        let successor = ProcessId {
            started: this.started + 1,
            ..this
        };

        assert!(this.is_running());
        assert!(!successor.is_running());
    }
}
