//! Telling whether a process still runs, although pids are reused.

use rustix::io::Errno;
use rustix::process::{Pid, Signal};
use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct ProcessId {
    pub pid: u32,
    /// Clock ticks from boot to its start; 0 where the system does not tell.
    started: u64,
    /// The pid namespace in which `pid` means this process; 0 where there are none.
    namespace: u64,
}

struct Stat {
    name: String,
    exited: bool,
    parent: u32,
    started: u64,
}

fn stat(pid: u32) -> Option<Stat> {
    let bytes = std::fs::read(format!("/proc/{pid}/stat")).ok()?;
    let text = String::from_utf8_lossy(&bytes);
    let (name, rest) = text.split_once('(')?.1.rsplit_once(") ")?;
    let fields: Vec<&str> = rest.split(' ').collect();
    Some(Stat {
        name: name.to_owned(),
        exited: matches!(*fields.first()?, "Z" | "X"),
        parent: fields.get(1)?.parse().ok()?,
        started: fields.get(19)?.parse().ok()?,
    })
}

fn namespace() -> u64 {
    std::fs::metadata("/proc/self/ns/pid")
        .map_or(0, |meta| std::os::unix::fs::MetadataExt::ino(&meta))
}

/// Whether a process exists only to run one command for its parent.
fn is_wrapper(pid: u32, name: &str) -> bool {
    let runs_one_command = || {
        let line = std::fs::read(format!("/proc/{pid}/cmdline")).unwrap_or_default();
        matches!(line.split(|byte| *byte == 0).nth(1), Some(b"-c" | b"-lc"))
    };
    name == "timeout" || matches!(name, "sh" | "bash" | "dash" | "zsh") && runs_one_command()
}

impl ProcessId {
    pub fn of(pid: u32) -> Self {
        Self {
            pid,
            started: stat(pid).map_or(0, |stat| stat.started),
            namespace: namespace(),
        }
    }

    pub fn current() -> Self {
        Self::of(std::process::id())
    }

    /// The nearest ancestor that is more than a wrapper around this process.
    pub fn caller() -> Self {
        let mut pid = std::os::unix::process::parent_id();
        while let Some(wrapper) =
            stat(pid).filter(|stat| stat.parent > 1 && is_wrapper(pid, &stat.name))
        {
            pid = wrapper.parent;
        }
        Self::of(pid)
    }

    /// The processes whose environment has this `NAME=value`; none where the system does not tell.
    pub(crate) fn with_variable(setting: &str) -> Vec<Self> {
        let pids = std::fs::read_dir("/proc")
            .into_iter()
            .flatten()
            .flatten()
            .filter_map(|entry| entry.file_name().to_str()?.parse::<u32>().ok());
        let has = |pid: &u32| {
            std::fs::read(format!("/proc/{pid}/environ")).is_ok_and(|all| {
                all.split(|byte| *byte == 0)
                    .any(|one| one == setting.as_bytes())
            })
        };
        pids.filter(|pid| *pid != std::process::id())
            .filter(has)
            .map(Self::of)
            .collect()
    }

    /// Whether it is Codex's daemon, in which all sessions have the first terminal's environment.
    pub(crate) fn is_shared_daemon(self) -> bool {
        self.has_argument("app-server")
    }

    pub fn has_argument(self, argument: &str) -> bool {
        let line = std::fs::read(format!("/proc/{}/cmdline", self.pid)).unwrap_or_default();
        line.split(|byte| *byte == 0)
            .any(|word| word == argument.as_bytes())
    }

    /// A process in another namespace cannot be seen from here, and counts as running.
    pub fn is_running(self) -> bool {
        self.is_visible() || self.namespace != namespace()
    }

    /// Whether it is certain to run, from where this process looks.
    pub fn is_seen_running(self) -> bool {
        self.namespace == namespace() && self.is_visible()
    }

    fn is_visible(self) -> bool {
        match stat(self.pid) {
            Some(stat) => !stat.exited && stat.started == self.started,
            None => self
                .raw()
                .is_some_and(|pid| rustix::process::test_kill_process(pid) != Err(Errno::SRCH)),
        }
    }

    /// Signals the process, unless its pid now names another.
    pub fn signal(self, signal: Signal) {
        if let Some(pid) = self.raw().filter(|_| self.is_visible()) {
            // It may have exited since the check, which is what the signal is for.
            let _ = rustix::process::kill_process(pid, signal);
        }
    }

    fn raw(self) -> Option<Pid> {
        Pid::from_raw(self.pid.try_into().ok()?)
    }
}

#[cfg(all(test, target_os = "linux"))]
mod tests {
    use super::*;

    #[test]
    fn a_reused_pid_is_not_the_same_process() {
        let this = ProcessId::current();
        assert!(this.is_running());
        assert!(
            !ProcessId {
                started: this.started + 1,
                ..this
            }
            .is_running()
        );
    }
}
