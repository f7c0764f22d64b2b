//! Agents' servers, and the ports that a command or its output names.

use std::cell::LazyCell;

use anyhow::Result;
use maestro_core::{Agent, AgentId, Checkout, Context, Listeners, Process, text};

use super::processes::{describe_process, find_owners, owners_of};

/// How servers and runtimes say that a port is taken, in small letters.
const PORT_IS_TAKEN: [&str; 5] = [
    "already in use",
    "eaddrinuse",
    "addrinuse",
    "is in use",
    "already allocated",
];

const LOOPBACK_NAMES: [&str; 4] = ["localhost:", "127.0.0.1:", "0.0.0.0:", "[::1]:"];

/// A process of an agent's that listens on a port.
pub struct Server {
    pub agent: AgentId,
    pub port: u16,
    pub pid: u32,
    pub program: String,
}

/// Something to tell an agent once for its topic.
pub struct PortNotice {
    pub topic: String,
    pub text: String,
}

/// Lists the servers that the living agents have started, by port.
pub fn servers(cx: &Context) -> Result<Vec<Server>> {
    let mut servers = Vec::new();
    let agents = cx.store.living()?;
    if agents.is_empty() {
        return Ok(servers);
    }

    // The system is slow to list its sockets, and often no agent has started anything.
    let listeners = LazyCell::new(Listeners::read);
    for process in Process::all() {
        for owned in find_owners(&agents, &process)
            .iter()
            .filter(|owned| !owned.is_host)
        {
            for port in listeners.ports_of(&process) {
                servers.push(Server {
                    agent: owned.owner.id.clone(),
                    port,
                    pid: process.id.pid,
                    program: process.name.clone(),
                });
            }
        }
    }

    // A server's workers share its socket.
    servers.sort_unstable_by_key(|server| (server.port, server.pid));
    servers.dedup_by_key(|server| server.port);
    Ok(servers)
}

/// Lists the numbers in a text that could be a port which a user may bind.
fn ports_in(text: &str) -> Vec<u16> {
    let numbers = text
        .split(|c: char| !c.is_ascii_digit())
        .filter_map(|digits| digits.parse().ok());
    numbers.filter(|number| *number >= 1024).collect()
}

/// Returns the ports that a command may have failed to bind. Not every program prints the port.
fn contested_ports(command: &str, output: &str) -> Vec<u16> {
    let output = output.to_ascii_lowercase();
    let mut complaints = output
        .lines()
        .filter(|line| PORT_IS_TAKEN.iter().any(|words| line.contains(words)));
    let Some(complaint) = complaints.next() else {
        return Vec::new();
    };

    let printed = ports_in(complaint);
    if printed.is_empty()
        && (complaint.contains("address already") || complaint.contains("addrinuse"))
        && !complaint.contains("mail")
    {
        return ports_in(command);
    }
    printed
}

/// Says which other agent has a port that a command could not bind.
pub fn explain_taken_port(
    cx: &Context,
    me: &Agent,
    command: &str,
    output: &str,
) -> Result<Option<PortNotice>> {
    let ports = contested_ports(command, output);
    if ports.is_empty() {
        return Ok(None);
    }

    let listeners = Listeners::read();
    for port in ports {
        for process in listeners.on(port) {
            if let Some(owned) = owners_of(cx, &process)?
                .into_iter()
                .find(|owned| !owned.is_of(me))
            {
                let free = (port..=u16::MAX)
                    .find(|other| !listeners.has(*other))
                    .unwrap_or(0);
                return Ok(Some(PortNotice {
                    topic: format!("port {port} {}", process.id.pid),
                    text: format!(
                        "Port {port} is in use by {}, with {} in {}. Leave that running, and use \
                         another port, such as {free}.",
                        owned.owner.label(),
                        describe_process(&process),
                        text::path(&owned.owner.checkout)
                    ),
                }));
            }
        }
    }
    Ok(None)
}

/// Lists the ports in addresses such as `localhost:3000`.
pub fn local_ports_in(text: &str) -> Vec<u16> {
    let mut ports = Vec::new();
    for name in LOOPBACK_NAMES {
        for rest in text.split(name).skip(1) {
            let digits = rest
                .split(|c: char| !c.is_ascii_digit())
                .next()
                .unwrap_or_default();
            ports.extend(digits.parse::<u16>());
        }
    }
    ports
}

/// Says so if a server on one of these ports runs in another checkout of the repository.
pub fn explain_foreign_server(
    cx: &Context,
    me: &Agent,
    ports: &[u16],
) -> Result<Option<PortNotice>> {
    let siblings = cx.checkout.siblings();
    if siblings.is_empty() {
        return Ok(None);
    }

    let listeners = Listeners::read();
    for &port in ports.iter().filter(|port| listeners.has(**port)) {
        // A process's folder is much cheaper to read than its sockets.
        for process in Process::all() {
            let Some(folder) = process
                .folder()
                .filter(|folder| siblings.iter().any(|other| folder.starts_with(&other.root)))
            else {
                continue;
            };
            let checkout = Checkout::discover(&folder);
            if !siblings.contains(&checkout)
                || checkout.root == me.checkout
                || !listeners.ports_of(&process).contains(&port)
            {
                continue;
            }
            let owner = owners_of(cx, &process)?.pop();
            if owner.as_ref().is_some_and(|owned| owned.is_of(me)) {
                continue;
            }

            let starter = owner.map_or(String::new(), |owned| {
                format!(", for {}", owned.owner.label())
            });
            return Ok(Some(PortNotice {
                topic: format!("server {port} {}", process.id.pid),
                text: format!(
                    "The server on port {port} runs in another checkout, {}{starter}. It does not \
                     serve your changes.",
                    text::path(&checkout.root)
                ),
            }));
        }
    }
    Ok(None)
}

#[cfg(test)]
mod tests {
    use super::{contested_ports, local_ports_in};

    #[test]
    fn a_taken_port_is_read_from_the_complaint_or_else_from_the_command() {
        for (output, ports) in [
            (
                "Error: listen EADDRINUSE: address already in use :::3000",
                vec![3000],
            ),
            ("Port 5173 is in use, trying another one...", vec![5173]),
            (
                "listen tcp 127.0.0.1:8080: bind: address already in use",
                vec![8080],
            ),
            (
                "line 1313\nOSError: [Errno 98] Address already in use",
                vec![8000],
            ),
            ("Listening on 3000", vec![]),
            ("Email already in use", vec![]),
        ] {
            assert_eq!(contested_ports("serve 8000", output), ports, "{output}");
        }
    }

    #[test]
    fn only_loopback_addresses_name_local_ports() {
        let command = "curl http://localhost:3000/a example.com:81 127.0.0.1:$PORT [::1]:90";
        assert_eq!(local_ports_in(command), [3000, 90]);
    }
}
