//! The machine's processes, and the ports on which they listen. This is not for the hot path.

use std::path::PathBuf;

use super::liveness::ProcessId;
use super::system::{self, Sockets};

/// A process as it was when we looked.
#[derive(Clone, Debug)]
pub struct Process {
    pub id: ProcessId,
    pub parent: u32,
    pub group: u32,
    /// Its program's name, which the system may have shortened.
    pub name: String,
}

impl Process {
    /// `None` if no process with this pid runs.
    pub fn find(pid: u32) -> Option<Self> {
        let stat = system::stat(pid).filter(|stat| !stat.has_exited)?;
        Some(Self {
            id: ProcessId::started_at(pid, stat.started),
            parent: stat.parent,
            group: stat.group,
            name: stat.name,
        })
    }

    /// Lists all that run.
    pub fn all() -> Vec<Self> {
        system::all_pids()
            .into_iter()
            .filter_map(Self::find)
            .collect()
    }

    /// Lists the children of a process, their children, and so on.
    pub fn descendants_of(ancestor: ProcessId) -> Vec<Self> {
        let mut others = Self::all();
        let mut descendants = Vec::new();
        let mut parents = vec![ancestor.pid];
        while let Some(parent) = parents.pop() {
            for child in others.extract_if(.., |process| process.parent == parent) {
                parents.push(child.id.pid);
                descendants.push(child);
            }
        }
        descendants
    }

    /// Its command line, with the program first.
    pub fn arguments(&self) -> Vec<String> {
        system::arguments(self.id.pid)
    }

    /// The values that these variables had when it started.
    pub fn variables(&self, names: &[&str]) -> Vec<String> {
        let mut values = Vec::new();
        for setting in system::environment(self.id.pid) {
            if let Some((name, value)) = setting.split_once('=')
                && names.contains(&name)
            {
                values.push(value.to_owned());
            }
        }
        values
    }

    /// Its working folder, if we may know that.
    pub fn folder(&self) -> Option<PathBuf> {
        system::folder(self.id.pid)
    }

    /// The file of its program, if we may know that.
    pub fn program(&self) -> Option<PathBuf> {
        system::program(self.id.pid)
    }

    /// What its open files and sockets lead to.
    pub fn open_files(&self) -> Vec<PathBuf> {
        system::open_files(self.id.pid)
    }
}

/// The TCP sockets that are listening.
pub struct Listeners(Sockets);

impl Listeners {
    /// Looks at the machine.
    pub fn read() -> Self {
        Self(Sockets::read())
    }

    /// Whether anything listens on a port.
    pub fn has(&self, port: u16) -> bool {
        self.0.has(port)
    }

    /// Lists the ports on which a process listens.
    pub fn ports_of(&self, process: &Process) -> Vec<u16> {
        let mut ports = self.0.ports_of(process.id.pid);
        ports.sort_unstable();
        ports.dedup();
        ports
    }

    /// Lists the processes that listen on a port.
    pub fn on(&self, port: u16) -> Vec<Process> {
        if !self.has(port) {
            return Vec::new();
        }
        let mut processes = Process::all();
        processes.retain(|process| self.ports_of(process).contains(&port));
        processes
    }
}
