//! What the system tells of its processes. Both modules have the same interface.
//!
//! On Linux we read `/proc` ourselves, since hooks look at single processes on their hot path.

#[cfg(any(test, not(target_os = "linux")))]
mod portable;
#[cfg(target_os = "linux")]
mod procfs;

#[cfg(not(target_os = "linux"))]
pub(super) use self::portable::*;
#[cfg(target_os = "linux")]
pub(super) use self::procfs::*;

/// The main facts about one process.
pub(super) struct Stat {
    pub(super) name: String,
    pub(super) has_exited: bool,
    pub(super) parent: u32,
    pub(super) group: u32,
    /// When it started, in a unit of the system's.
    pub(super) started: u64,
}

#[cfg(test)]
mod tests {
    use std::io::{BufRead, BufReader};
    use std::net::TcpListener;
    use std::os::unix::process::CommandExt;
    use std::process::{Command, Stdio};
    use std::time::Duration;

    use crate::sys::process::poll_until;

    /// Declares the same tests for each module that can run here.
    macro_rules! tests_of {
        ($system:ident) => {
            mod $system {
                use super::super::$system as system;
                use super::*;

                #[test]
                fn a_child_is_seen_as_it_was_started_and_then_as_exited() {
                    let folder = tempfile::tempdir().unwrap();
                    // macOS hides the variables of its own programs, such as `sh`.
                    let script = "console.log(); process.stdin.resume()";
                    let mut command = Command::new("node");
                    command
                        .args(["-e", script, "two words"])
                        .env("COLOUR", "red");
                    command.current_dir(&folder).process_group(0);
                    let mut child = command
                        .stdin(Stdio::piped())
                        .stdout(Stdio::piped())
                        .spawn()
                        .unwrap();
                    BufReader::new(child.stdout.take().unwrap()).lines().next();
                    let (pid, us) = (child.id(), std::process::id());

                    let stat = system::stat(pid).unwrap();
                    assert_eq!((stat.parent, stat.group, stat.has_exited), (us, pid, false));
                    assert!(!stat.name.is_empty());
                    assert!(stat.started >= system::stat(us).unwrap().started && stat.started > 0);
                    assert_eq!(system::stat(pid).unwrap().started, stat.started);
                    assert!(system::all_pids().contains(&pid));
                    assert_eq!(system::arguments(pid)[1..], ["-e", script, "two words"]);
                    assert!(system::environment(pid).contains(&"COLOUR=red".to_owned()));
                    assert_eq!(system::folder(pid), folder.path().canonicalize().ok());
                    assert!(system::program(pid).unwrap().is_file());

                    drop(child.stdin.take());
                    let has_exited = || system::stat(pid).is_none_or(|stat| stat.has_exited);
                    let limit = Duration::from_secs(60);
                    let exit = poll_until(limit, Duration::from_millis(5), || {
                        Some(()).filter(|()| has_exited())
                    });
                    assert_eq!(exit, Some(()));
                    child.wait().unwrap();
                }

                #[test]
                fn a_listening_port_is_seen_with_its_process() {
                    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
                    let port = listener.local_addr().unwrap().port();

                    let sockets = system::Sockets::read();

                    assert!(sockets.has(port));
                    assert!(sockets.ports_of(std::process::id()).contains(&port));
                    assert!(
                        !sockets
                            .ports_of(std::os::unix::process::parent_id())
                            .contains(&port)
                    );
                }
            }
        };
    }

    tests_of!(portable);
    #[cfg(target_os = "linux")]
    tests_of!(procfs);
}
