//! Empty files that Claude Code's sandbox puts in the checkout while a command runs, so that it
//! cannot create files of those names. They are nobody's work.

use maestro_core::{Blob, Digest, RepoFile};

const IN_ROOT: &str = ".bashrc .bash_profile .profile .zshrc .zprofile .gitconfig .gitmodules .ripgreprc .mcp.json .idea .vscode";
const IN_CLAUDE_FOLDER: &str = "settings.json settings.local.json agents commands hooks skills workflows routines output-styles \
    launch.json loop.md scheduled_tasks.json";

/// They appear in the folder where the session runs, which need not be the checkout's root.
fn has_their_name(path: &str) -> bool {
    let mut parts = path.rsplit('/');
    let name = parts.next().unwrap_or_default();
    let names = if parts.next() == Some(".claude") {
        IN_CLAUDE_FOLDER
    } else {
        IN_ROOT
    };
    names.split(' ').any(|known| known == name)
}

/// Whether an untracked file is one. It is empty, a device inside the sandbox, or gone already.
pub(super) fn is_placeholder(file: &RepoFile) -> bool {
    has_their_name(&file.path)
        && !file
            .absolute()
            .symlink_metadata()
            .is_ok_and(|metadata| metadata.len() > 0)
}

/// Whether a saved version was one.
pub(crate) fn was_placeholder(file: &RepoFile, version: Option<&Blob>) -> bool {
    has_their_name(&file.path) && version.is_some_and(|blob| blob.object == Digest::of(b""))
}
