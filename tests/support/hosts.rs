//! Starting the real hosts in a lab.

use std::path::PathBuf;
use std::process::Command;
use std::sync::OnceLock;

use super::model::Model;
use super::{Lab, Ran, plugins, project_root};

/// The folder with the pinned hosts, which are installed if need be.
fn installed() -> &'static PathBuf {
    static BIN: OnceLock<PathBuf> = OnceLock::new();
    BIN.get_or_init(|| {
        Ran::of(
            &mut Command::new(project_root().join("scripts/install-hosts")),
            b"",
        )
        .ok();
        project_root().join("target/hosts/bin")
    })
}

/// Aims every host that the lab starts at a new scripted model.
pub fn connect(lab: &Lab) -> Model {
    let model = Model::start();
    let path = maestro_core::Env::capture()
        .get(maestro_core::Var::Path)
        .unwrap()
        .to_owned();
    lab.set(
        "PATH",
        format!(
            "{}:{}:{path}",
            installed().display(),
            plugins().join("maestro-worker/bin").display()
        ),
    );
    lab.put(lab.home.join("tmp/.keep"), "");
    lab.set("TMPDIR", lab.home.join("tmp").display());
    lab.set("SHELL", "/bin/bash");
    lab.set("ANTHROPIC_API_KEY", "dummy-key");
    lab.set("ANTHROPIC_BASE_URL", &model.url);
    lab.set("CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC", 1);
    model
}

pub fn claude(lab: &Lab, prompt: &str, with: &[&str]) -> Command {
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

pub const WORKER: &[&str] = &["maestro-worker"];
