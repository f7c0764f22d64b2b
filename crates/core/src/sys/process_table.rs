//! The machine's processes, and the ports on which they listen. This is not for the hot path.

use std::collections::HashMap;
use std::path::PathBuf;

use super::liveness::{ProcessId, Stat, all_pids, read_list};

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
        let stat = Stat::read(pid).filter(|stat| !stat.has_exited)?;
        Some(Self {
            id: ProcessId::of(pid),
            parent: stat.parent,
            group: stat.group,
            name: stat.name,
        })
    }

    /// Lists all that run.
    pub fn all() -> Vec<Self> {
        all_pids().into_iter().filter_map(Self::find).collect()
    }

    /// Its command line, with the program first.
    pub fn arguments(&self) -> Vec<String> {
        let list = read_list(self.id.pid, "cmdline");
        String::from_utf8_lossy(&list)
            .split_terminator('\0')
            .map(str::to_owned)
            .collect()
    }

    /// The values that these variables had when it started.
    pub fn variables(&self, names: &[&str]) -> Vec<String> {
        let list = read_list(self.id.pid, "environ");
        let mut values = Vec::new();
        for setting in String::from_utf8_lossy(&list).split('\0') {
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
        std::fs::read_link(format!("/proc/{}/cwd", self.id.pid)).ok()
    }

    /// What its open files and sockets lead to.
    pub fn open_files(&self) -> Vec<PathBuf> {
        let Ok(entries) = std::fs::read_dir(format!("/proc/{}/fd", self.id.pid)) else {
            return Vec::new();
        };
        entries
            .flatten()
            .filter_map(|entry| entry.path().read_link().ok())
            .collect()
    }
}

/// The TCP sockets that are listening.
pub struct Listeners {
    /// The port of each, by the name that an open socket has.
    ports: HashMap<PathBuf, u16>,
}

impl Listeners {
    const LISTENING: &str = "0A";

    /// Looks at the machine.
    pub fn read() -> Self {
        let mut ports = HashMap::new();
        for table in ["/proc/net/tcp", "/proc/net/tcp6"] {
            // A machine without IPv6 has no table for it.
            for line in std::fs::read_to_string(table).unwrap_or_default().lines() {
                let fields: Vec<&str> = line.split_whitespace().collect();
                if let [_, address, _, Self::LISTENING, _, _, _, _, _, inode, ..] = fields[..]
                    && let Some((_, port)) = address.split_once(':')
                    && let Ok(port) = u16::from_str_radix(port, 16)
                {
                    ports.insert(format!("socket:[{inode}]").into(), port);
                }
            }
        }
        Self { ports }
    }

    /// Whether anything listens on a port.
    pub fn has(&self, port: u16) -> bool {
        self.ports.values().any(|other| *other == port)
    }

    /// Lists the ports on which a process listens.
    pub fn ports_of(&self, process: &Process) -> Vec<u16> {
        let mut ports = Vec::new();
        if !self.ports.is_empty() {
            ports.extend(
                process
                    .open_files()
                    .iter()
                    .filter_map(|file| self.ports.get(file)),
            );
        }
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
