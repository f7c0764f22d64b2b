//! Real servers on loopback, and commands that would kill them.

use std::io::{BufRead, BufReader};
use std::process::{Child, Stdio};

use super::{apart_as, judge};
use crate::support::{Session, TestRepo, assert_contains, row};

const LISTEN: &str = "server = net.createServer().listen(0, '127.0.0.1', () => \
                      console.log(`${server.address().port}`)); \
                      process.stdin.on('end', process.exit).resume()";

/// A process with the environment of an agent's commands. It ends when it is dropped.
pub(crate) struct Server {
    child: Child,
    pub(super) pid: u32,
    pub(crate) port: u16,
}

impl Server {
    /// `tag` is on its command line.
    pub(crate) fn start(
        repo: &TestRepo,
        session: &str,
        folder: &std::path::Path,
        tag: &str,
    ) -> Self {
        let mut command = repo.command("node");
        command
            .args(["-e", LISTEN, tag])
            .env("CLAUDE_CODE_SESSION_ID", session)
            .current_dir(folder);
        let mut child = command
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()
            .unwrap();

        let mut port = String::new();
        BufReader::new(child.stdout.take().unwrap())
            .read_line(&mut port)
            .unwrap();
        Self {
            pid: child.id(),
            child,
            port: port.trim().parse().unwrap(),
        }
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        drop(self.child.stdin.take());
        self.child.wait().unwrap();
    }
}

/// A session id that no other test has. Servers are found by it among all of the machine's.
pub(crate) fn own_id(repo: &TestRepo, name: &str) -> String {
    let folder = repo.home.parent().unwrap().file_name().unwrap();
    format!("{name}-{}", folder.display())
}

fn apart(repo: &TestRepo) -> [Session<'_>; 2] {
    ["ada", "bo"].map(|name| apart_as(repo, name, &own_id(repo, name)))
}

fn host_pid(agent: &Session) -> String {
    let hook = agent.hook("stop");
    let (_, pid) = hook
        .get_envs()
        .find(|(name, _)| *name == "MAESTRO_HOST_PID")
        .unwrap();
    pid.unwrap().to_str().unwrap().to_owned()
}

#[test]
#[ignore = "needs lsof, fuser and pgrep: run by `make test-tools`"]
fn a_kill_is_denied_to_all_but_the_owner_however_it_finds_the_process() {
    let repo = TestRepo::new();
    let [ada, bo] = apart(&repo);
    let tag = format!("server-{}", host_pid(&ada));
    let Server { pid, port, .. } = &Server::start(&repo, &own_id(&repo, "ada"), &ada.cwd, &tag);
    repo.write_home("pid", pid.to_string());

    for command in [
        format!("kill {pid}"),
        format!("kill -s KILL {pid} 2>/dev/null || true"),
        format!("pkill -9 -f {tag}"),
        format!("pkill -term -ef {tag}"),
        format!("kill $(pgrep -f {tag})"),
        format!("ps auxww | grep {tag} | grep -v grep | awk '{{print $2}}' | xargs kill"),
        format!("lsof -ti :{port} | xargs kill -9"),
        format!("for p in $(lsof -t -iTCP:{port} -sTCP:LISTEN); do kill $p; done"),
        format!("fuser -k {port}/tcp"),
        format!("for port in 1 {port}; do fuser -k $port/tcp; done"),
        format!("npx kill-port {port}"),
        "kill $(cat ~/pid)".to_owned(),
    ] {
        let _row = row(&command);
        judge(&bo, &command).denied(&[&format!("pid {pid} (node"), "started by a1"]);
        judge(&ada, &command).silent();
    }

    for command in [
        format!("kill -0 {pid}"),
        format!("fuser {port}/tcp"),
        format!("pgrep -f {tag}"),
        "pkill -f no-such-program".to_owned(),
    ] {
        let _row = row(&command);
        judge(&bo, &command).silent();
    }
    judge(
        &bo,
        &format!(
            "killall {}",
            maestro_core::Process::find(*pid).unwrap().name
        ),
    )
    .denied(&["started by a1"]);

    ada.end("other");
    judge(&bo, &format!("kill {pid}")).silent();
}

#[test]
fn anothers_host_is_not_killed() {
    let repo = TestRepo::new();
    let [ada, bo] = ["ada", "bo"].map(|name| repo.agent(name));

    judge(&bo, &format!("kill -9 {}", host_pid(&ada))).denied(&["the host of a1"]);
    judge(&bo, "kill -9 -1").denied(&["the host of a1"]);
    judge(&bo, &format!("kill {}", host_pid(&bo))).silent();
}

#[test]
#[ignore = "needs lsof, fuser and pgrep: run by `make test-tools`"]
fn the_line_to_run_instead_kills_only_the_callers_own() {
    let repo = TestRepo::new();
    let [ada, bo] = apart(&repo);
    let tag = format!("server-{}", host_pid(&ada));
    let theirs = Server::start(&repo, &own_id(&repo, "ada"), &ada.cwd, &tag);
    let own = Server::start(&repo, &own_id(&repo, "bo"), &bo.cwd, &tag);
    let _persons = Server::start(&repo, "", &repo.root, &tag);

    for (command, instead) in [
        (
            format!("pkill -f {tag}; make"),
            Some(format!("kill {}; make", own.pid)),
        ),
        (
            format!("pgrep -f {tag} | xargs kill -9 2>/dev/null"),
            Some(format!("kill -9 {} 2>/dev/null", own.pid)),
        ),
        (format!("kill {} && make", theirs.pid), None),
        (format!("fuser -k {}/tcp", theirs.port), None),
    ] {
        assert_eq!(
            judge(&bo, &command).instead(),
            instead.as_deref(),
            "{command}"
        );
    }
}

#[test]
fn an_agent_that_cannot_bind_is_told_once_who_has_the_port() {
    let repo = TestRepo::new();
    let [ada, bo] = apart(&repo);
    let server = Server::start(&repo, &own_id(&repo, "ada"), &ada.cwd, "x");
    let bind = format!(
        "node -e \"net.createServer().listen({}, '127.0.0.1')\"",
        server.port
    );

    bo.attempt(&bind)
        .0
        .notified(&[&format!("Port {} is in use by a1", server.port)]);
    bo.attempt(&bind).0.silent();
    ada.attempt(&bind).0.silent();

    assert_eq!(
        repo.agent_status(&own_id(&repo, "ada"))["servers"][0]["port"],
        server.port
    );
    assert_eq!(
        repo.agent_status(&own_id(&repo, "bo"))["servers"],
        serde_json::json!([])
    );
    assert_contains(
        &repo.sh("maestro status"),
        &[
            &format!("port {} (", server.port),
            &format!("pid {})", server.pid),
        ],
    );
}

#[test]
fn an_agent_that_talks_to_another_checkouts_server_is_told_once() {
    let repo = TestRepo::new();
    let [ada, bo] = apart(&repo);
    let server = Server::start(&repo, &own_id(&repo, "ada"), &ada.cwd, "x");
    let request = format!("curl -s http://localhost:{}/health", server.port);

    judge(&ada, &request).silent();
    judge(&bo, &format!("echo see localhost:{}", server.port)).silent();
    judge(&bo, &request).notified(&["runs in another checkout", "for a1"]);
    judge(&bo, &request).silent();
}
