//! Starting the real hosts in a repository.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::OnceLock;

use super::model::Model;
use super::{TestRepo, plugins, project_root, run};

pub const WORKER: &[&str] = &["maestro-worker"];

/// The folder with the pinned hosts, which are installed if need be.
pub fn hosts_dir() -> &'static Path {
    static DIR: OnceLock<PathBuf> = OnceLock::new();
    DIR.get_or_init(|| {
        let installer = project_root().join("scripts/install-hosts");
        run(&mut Command::new(installer)).success();
        project_root().join("target/hosts/bin")
    })
}

/// Puts the real hosts on the repository's PATH, and points them at a new scripted model.
pub fn connect(repo: &TestRepo) -> Model {
    repo.prepend_to_path(hosts_dir());
    repo.write_home("tmp/.keep", "");
    repo.set_env("TMPDIR", repo.home.join("tmp").display());
    repo.set_env("SHELL", "/bin/bash");

    let model = Model::start();
    repo.set_env("ANTHROPIC_API_KEY", "dummy-key");
    repo.set_env("ANTHROPIC_BASE_URL", &model.url);
    repo.set_env("CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC", 1);
    model
}

/// The command for one headless Claude Code session.
pub fn claude(repo: &TestRepo, prompt: &str, plugin_names: &[&str]) -> Command {
    let mut command = repo.command("claude");
    command.args(["-p", prompt, "--permission-mode", "default"]);
    command.args(["--allowedTools", "Bash,Read,Write,Edit,Agent"]);

    for name in plugin_names {
        command.arg("--plugin-dir").arg(plugins().join(name));
    }
    command
}
