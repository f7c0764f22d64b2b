//! The real hosts, with only the model scripted. A missing host fails these tests.

mod model;

mod claude;
mod codex;
mod init;
mod install;
mod pre_commit;
mod runs;

use std::path::PathBuf;
use std::process::{Child, Command, Stdio};
use std::sync::OnceLock;

use self::model::Model;
use crate::support::{Lab, Ran, plugins, project_root, wait_for};

/// The folder with the pinned hosts, which are installed if need be.
pub fn installed() -> &'static PathBuf {
    static BIN: OnceLock<PathBuf> = OnceLock::new();
    BIN.get_or_init(|| {
        Ran::of(&mut Command::new(project_root().join("scripts/install-hosts")), b"").ok();
        project_root().join("target/hosts/bin")
    })
}

/// Aims every host that the lab starts at a new scripted model.
fn connect(lab: &Lab) -> Model {
    let model = Model::start();
    let path = maestro_core::Env::capture().get(maestro_core::Var::Path).unwrap().to_owned();
    lab.set(
        "PATH",
        format!("{}:{}:{path}", installed().display(), plugins().join("maestro-worker/bin").display()),
    );
    lab.put(lab.home.join("tmp/.keep"), "");
    lab.set("TMPDIR", lab.home.join("tmp").display());
    lab.set("SHELL", "/bin/bash");
    lab.set("ANTHROPIC_API_KEY", "dummy-key");
    lab.set("ANTHROPIC_BASE_URL", &model.url);
    lab.set("CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC", 1);
    model
}

fn claude(lab: &Lab, prompt: &str, with: &[&str]) -> Command {
    let mut command = lab.command("claude");
    command.args([
        "-p",
        prompt,
        "--permission-mode",
        "default",
        "--allowedTools",
        "Bash,Read,Write,Edit,Agent",
    ]);
    for plugin in with {
        command.arg("--plugin-dir").arg(plugins().join(plugin));
    }
    command
}

const WORKER: &[&str] = &["maestro-worker"];

/// A host that runs beside the test, and does not outlive it.
struct Running(Child);

impl Running {
    fn start(command: &mut Command) -> Self {
        Self(command.stdin(Stdio::null()).stdout(Stdio::null()).spawn().unwrap())
    }

    fn finish(mut self) {
        assert!(wait_for("the host to exit", || self.0.try_wait().unwrap()).success());
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        self.0.kill().and_then(|()| self.0.wait()).unwrap();
    }
}
