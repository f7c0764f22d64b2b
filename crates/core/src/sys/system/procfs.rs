//! Processes on Linux, from `/proc`.

use std::collections::HashMap;
use std::fs::File;
use std::os::unix::fs::MetadataExt;
use std::path::PathBuf;
use std::sync::LazyLock;

use super::Stat;
use crate::sys::fs;

pub(in crate::sys) fn stat(pid: u32) -> Option<Stat> {
    // One read gives the whole line. Reading to the end takes five, because the file shows no size.
    let file = File::open(format!("/proc/{pid}/stat")).ok()?;
    let bytes = fs::read_at(&file, 0, 2048).ok()?;
    let text = String::from_utf8_lossy(&bytes);

    // The name is in parentheses, and may itself hold any.
    let (_, after_pid) = text.split_once('(')?;
    let (name, after_name) = after_pid.rsplit_once(") ")?;
    let fields: Vec<&str> = after_name.split(' ').collect();
    Some(Stat {
        name: name.to_owned(),
        has_exited: matches!(*fields.first()?, "Z" | "X"),
        parent: fields.get(1)?.parse().ok()?,
        group: fields.get(2)?.parse().ok()?,
        started: fields.get(19)?.parse().ok()?,
    })
}

pub(in crate::sys) fn all_pids() -> Vec<u32> {
    let Ok(entries) = std::fs::read_dir("/proc") else {
        return Vec::new();
    };
    entries
        .flatten()
        .filter_map(|entry| entry.file_name().to_str()?.parse().ok())
        .collect()
}

pub(in crate::sys) fn own_namespace() -> u64 {
    static NAMESPACE: LazyLock<u64> = LazyLock::new(|| {
        std::fs::metadata("/proc/self/ns/pid").map_or(0, |metadata| metadata.ino())
    });
    *NAMESPACE
}

pub(in crate::sys) fn arguments(pid: u32) -> Vec<String> {
    read_list(pid, "cmdline")
}

pub(in crate::sys) fn environment(pid: u32) -> Vec<String> {
    read_list(pid, "environ")
}

/// Another user's process, or one that has gone, has an empty list.
fn read_list(pid: u32, name: &str) -> Vec<String> {
    let list = std::fs::read(format!("/proc/{pid}/{name}")).unwrap_or_default();
    String::from_utf8_lossy(&list)
        .split_terminator('\0')
        .map(str::to_owned)
        .collect()
}

pub(in crate::sys) fn folder(pid: u32) -> Option<PathBuf> {
    std::fs::read_link(format!("/proc/{pid}/cwd")).ok()
}

pub(in crate::sys) fn program(pid: u32) -> Option<PathBuf> {
    std::fs::read_link(format!("/proc/{pid}/exe")).ok()
}

pub(in crate::sys) fn open_files(pid: u32) -> Vec<PathBuf> {
    let Ok(entries) = std::fs::read_dir(format!("/proc/{pid}/fd")) else {
        return Vec::new();
    };
    entries
        .flatten()
        .filter_map(|entry| entry.path().read_link().ok())
        .collect()
}

/// The TCP sockets that are listening.
pub(in crate::sys) struct Sockets {
    /// The port of each, by the name that an open socket has.
    ports: HashMap<PathBuf, u16>,
}

impl Sockets {
    const LISTENING: &str = "0A";

    pub(in crate::sys) fn read() -> Self {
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

    pub(in crate::sys) fn has(&self, port: u16) -> bool {
        self.ports.values().any(|other| *other == port)
    }

    pub(in crate::sys) fn ports_of(&self, pid: u32) -> Vec<u16> {
        if self.ports.is_empty() {
            return Vec::new();
        }
        open_files(pid)
            .iter()
            .filter_map(|file| self.ports.get(file).copied())
            .collect()
    }
}
