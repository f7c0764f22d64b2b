//! Telling whether a process still runs, although pids are reused.

use rustix::io::Errno;
use rustix::process::{Pid, Signal};
use serde::{Deserialize, Serialize};

use super::system::{self, own_namespace};

/// One process, as distinct from a later one with the same pid.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct ProcessId {
    pub pid: u32,
    /// When it started, in a unit of the system's; 0 where the system does not tell.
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
        Self::started_at(pid, system::stat(pid).map_or(0, |stat| stat.started))
    }

    pub(super) fn started_at(pid: u32, started: u64) -> Self {
        Self {
            pid,
            started,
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
        while let Some(stat) = system::stat(pid)
            && stat.parent > 1
            && is_wrapper(pid, &stat.name)
        {
            pid = stat.parent;
        }
        Self::of(pid)
    }

    /// Finds the other processes whose environment has this `NAME=value`, where the system tells.
    pub(crate) fn with_variable(setting: &str) -> Vec<Self> {
        let has_setting = |pid: u32| {
            system::environment(pid)
                .iter()
                .any(|other| other == setting)
        };
        let mut pids = system::all_pids();
        pids.retain(|pid| *pid != std::process::id() && has_setting(*pid));
        pids.into_iter().map(Self::of).collect()
    }

    /// Whether this process descends from it. `false` where the system does not tell.
    pub fn is_ancestor(self) -> bool {
        let mut pid = std::os::unix::process::parent_id();
        while pid != self.pid {
            match system::stat(pid) {
                Some(stat) if stat.parent != pid => pid = stat.parent,
                _ => return false,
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
        system::arguments(self.pid)
            .iter()
            .any(|word| word == argument)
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
        if let Some(stat) = system::stat(self.pid) {
            // An earlier release has recorded no start on macOS.
            return !stat.has_exited
                && (stat.started == self.started
                    || (self.started == 0 && cfg!(target_os = "macos")));
        }

        // On macOS a zombie can still be signalled, but it has no group.
        let Some(pid) = self.raw() else { return false };
        !matches!(rustix::process::getpgid(Some(pid)), Err(Errno::SRCH))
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

/// Whether a process exists only to run one command for its parent.
fn is_wrapper(pid: u32, name: &str) -> bool {
    match name {
        "timeout" => true,
        "sh" | "bash" | "dash" | "zsh" => {
            let mut words = system::arguments(pid).into_iter().skip(1);
            let first_short_option = words.find(|word| !word.starts_with("--"));
            matches!(first_short_option.as_deref(), Some("-c" | "-lc"))
        }
        _ => false,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_child_that_has_exited_is_gone_before_it_is_waited_for() {
        let mut child = std::process::Command::new("true").spawn().unwrap();
        let id = ProcessId::of(child.id());

        let limit = std::time::Duration::from_secs(60);
        crate::sys::process::wait_until(limit, limit / 10_000, || !id.is_running());

        assert!(!id.is_running());
        child.wait().unwrap();
    }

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
