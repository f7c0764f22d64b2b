//! What kind of place a path is.

use std::path::{Path, PathBuf};

use maestro_core::{Checkout, Config, Context, Glob, Var, fs, generated};
use maestro_hosts::{Adapter, adapters};

/// The top-level folders of the system.
const SYSTEM_FOLDERS: [&str; 19] = [
    "bin",
    "boot",
    "dev",
    "etc",
    "home",
    "lib",
    "lib64",
    "media",
    "mnt",
    "opt",
    "root",
    "sbin",
    "srv",
    "usr",
    "var",
    "Applications",
    "Library",
    "System",
    "Users",
];

/// Folders under the home folder that a tool downloads or builds again by itself.
const HOME_CACHES: [&str; 10] = [
    ".cache",
    ".cargo/registry",
    ".cargo/git",
    ".npm",
    ".pnpm-store",
    ".gradle/caches",
    ".m2/repository",
    "go/pkg",
    "Library/Caches",
    ".local/share/Trash",
];

const TEMPORARY_FOLDERS: [&str; 6] = [
    "/tmp",
    "/var/tmp",
    "/dev/shm",
    "/var/cache",
    "/var/lib/apt/lists",
    "/var/folders",
];

const SECRET_FILES: [&str; 11] = [
    ".env",
    ".netrc",
    ".pgpass",
    ".git-credentials",
    "id_rsa",
    "id_dsa",
    "id_ecdsa",
    "id_ed25519",
    ".aws/credentials",
    ".git/config",
    ".kube/config",
];
const SECRET_EXTENSIONS: [&str; 6] = ["pem", "key", "p12", "pfx", "jks", "ppk"];
const PUBLIC_EXTENSIONS: [&str; 6] = ["example", "sample", "template", "dist", "defaults", "pub"];

/// On macOS, `/etc`, `/tmp` and `/var` lead to folders in `/private`. This gives the usual name.
fn without_private(path: &Path) -> PathBuf {
    match path.strip_prefix("/private") {
        Ok(rest) => Path::new("/").join(rest),
        Err(_) => path.to_owned(),
    }
}

fn is_in_usual_temporary_folder(path: &Path) -> bool {
    let path = without_private(path);
    TEMPORARY_FOLDERS
        .iter()
        .any(|folder| path.starts_with(folder))
}

fn is_in_system_folder(path: &Path) -> bool {
    match without_private(path).iter().nth(1) {
        Some(top_folder) => SYSTEM_FOLDERS.iter().any(|name| top_folder == *name),
        None => path == Path::new("/private"),
    }
}

fn home(cx: &Context) -> Option<PathBuf> {
    cx.env.path(Var::Home).map(|home| fs::resolve(&home))
}

/// Whether the path is the home folder, or a folder above it.
pub fn contains_home(cx: &Context, path: &Path) -> bool {
    home(cx).is_some_and(|home| home.starts_with(path))
}

/// Whether the path is in this repository, or in this folder if that is no repository.
pub(crate) fn is_in_project(cx: &Context, path: &Path) -> bool {
    let here = &cx.checkout;
    if !here.is_repository() {
        // An agent that starts in the home folder does not make all of that a project.
        return path.starts_with(&here.root) && !contains_home(cx, &here.root);
    }
    path.starts_with(&here.root)
        || Checkout::around(path).is_some_and(|other| other.shares_store_with(here))
}

/// Whether the path is temporary or a cache. A project or a home folder is neither, wherever it
/// lies.
pub fn is_disposable(cx: &Context, path: &Path) -> bool {
    if is_in_project(cx, path) || cx.checkout.root.starts_with(path) || contains_home(cx, path) {
        return false;
    }
    if generated::is_in_unmistakable_folder(path) {
        return true;
    }

    let temp_dir = fs::resolve(&cx.env.temp_dir());
    if let Some(home) = home(cx)
        && home != Path::new("/")
        && let Ok(in_home) = path.strip_prefix(&home)
    {
        let is_cache = HOME_CACHES.iter().any(|cache| in_home.starts_with(cache));
        return is_cache || (path.starts_with(&temp_dir) && !home.starts_with(&temp_dir));
    }
    path.starts_with(temp_dir) || is_in_usual_temporary_folder(path)
}

/// Whether the path lies in a folder for temporary files, and is no part of a project there.
pub(crate) fn is_in_temporary_folder(cx: &Context, path: &Path) -> bool {
    let is_in_folder =
        is_in_usual_temporary_folder(path) || path.starts_with(fs::resolve(&cx.env.temp_dir()));
    is_in_folder && is_disposable(cx, path)
}

pub(crate) fn is_system(cx: &Context, path: &Path) -> bool {
    if home(cx).is_some_and(|home| path.starts_with(home)) {
        return false;
    }
    is_in_system_folder(path)
}

/// Whether `security.allow_paths` covers the path.
pub(crate) fn is_allowed(cx: &Context, path: &Path) -> bool {
    for entry in &cx.config.settings.allow_paths {
        let pattern = match (entry.strip_prefix("~/"), home(cx)) {
            (Some(in_home), Some(home)) => home.join(in_home),
            _ => cx.checkout.root.join(entry),
        };
        let glob = Glob::for_text(&fs::resolve(&pattern).to_string_lossy());
        if path
            .ancestors()
            .any(|folder| glob.matches(&folder.to_string_lossy()))
        {
            return true;
        }
    }
    false
}

/// Whether writing there is no concern of `security.workspace_only`.
pub fn is_exempt(cx: &Context, path: &Path) -> bool {
    let mut host_homes = adapters().filter_map(|adapter| adapter.home(&cx.env));
    let is_in_host_home = host_homes.any(|folder| path.starts_with(fs::resolve(&folder)));
    (is_in_host_home && !is_in_project(cx, path)) || is_disposable(cx, path) || is_allowed(cx, path)
}

/// Whether the path is our own configuration or state.
pub fn is_maestro_file(cx: &Context, path: &Path) -> bool {
    let is_project_file =
        path.ends_with(Config::PROJECT_FILE) || path.ends_with(".amux/hooks.yaml");
    if is_project_file || path.starts_with(cx.store.dir()) {
        return true;
    }

    // Resolving costs a system call for each part, so only paths that could be ours pay for it.
    let is_toml = path
        .extension()
        .is_some_and(|extension| extension == "toml");
    if !is_toml && path.starts_with(&cx.checkout.root) {
        return false;
    }

    let mut our_paths = Config::user_files(&cx.env);
    our_paths.extend(cx.env.path(Var::Config));
    if let Some(state_dir) = cx.env.state_dir() {
        our_paths.extend([state_dir.join("trust"), state_dir.join("store")]);
    }
    our_paths
        .iter()
        .any(|ours| path.starts_with(fs::resolve(ours)))
}

/// Whether the file is of a kind that holds secrets.
pub fn is_sensitive(path: &Path) -> bool {
    let name = fs::base_name(path);
    let last_part = name.rsplit('.').next().unwrap_or_default();
    if PUBLIC_EXTENSIONS.contains(&last_part) {
        return false;
    }

    SECRET_FILES.iter().any(|secret| path.ends_with(secret))
        || name.starts_with(".env.")
        || (name.contains('.') && SECRET_EXTENSIONS.contains(&last_part))
        || path.iter().any(|part| part == ".ssh" || part == ".gnupg")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_macs_private_folders_are_what_their_usual_names_are() {
        for (path, is_system, is_temporary) in [
            ("/private", true, false),
            ("/private/etc/hosts", true, false),
            ("/private/var/db", true, false),
            ("/private/var/tmp/a", true, true),
            ("/private/var/folders/x/T/a", true, true),
            ("/private/tmp/a", false, true),
            ("/srv/private/tmp", true, false),
        ] {
            let path = Path::new(path);
            assert_eq!(is_in_system_folder(path), is_system, "{path:?}");
            assert_eq!(is_in_usual_temporary_folder(path), is_temporary, "{path:?}");
        }
    }

    #[test]
    fn secrets_are_told_from_their_public_counterparts() {
        let rows = [
            ("/app/.env", true),
            ("/app/.env.local", true),
            ("/app/.env.example", false),
            ("/app/tls/server.key", true),
            ("/app/src/key", false),
            ("/home/.ssh/config", true),
            ("/home/.ssh/id_rsa.pub", false),
            ("/app/config", false),
        ];
        for (path, expected) in rows {
            assert_eq!(is_sensitive(Path::new(path)), expected, "{path}");
        }
    }
}
