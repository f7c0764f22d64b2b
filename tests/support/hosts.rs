//! Starting the real hosts in a repo.

use std::path::PathBuf;
use std::process::Command;
use std::sync::OnceLock;

use super::model::Model;
use super::{Ran, TestRepo, plugins, project_root};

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

/// Aims every host that the repo starts at a new scripted model.
pub fn connect(repo: &TestRepo) -> Model {
    let model = Model::start();
    let path = maestro_core::Env::capture()
        .get(maestro_core::Var::Path)
        .unwrap()
        .to_owned();
    repo.set(
        "PATH",
        format!(
            "{}:{}:{path}",
            installed().display(),
            plugins().join("maestro-worker/bin").display()
        ),
    );
    repo.put(repo.home.join("tmp/.keep"), "");
    repo.set("TMPDIR", repo.home.join("tmp").display());
    repo.set("SHELL", "/bin/bash");
    repo.set("ANTHROPIC_API_KEY", "dummy-key");
    repo.set("ANTHROPIC_BASE_URL", &model.url);
    repo.set("CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC", 1);
    model
}

pub fn claude(repo: &TestRepo, prompt: &str, with: &[&str]) -> Command {
    let mut command = repo.command("claude");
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
