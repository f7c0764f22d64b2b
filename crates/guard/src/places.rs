//! What kind of place a path is.

use std::path::{Path, PathBuf};

use maestro_core::{Checkout, Config, Context, Var, fs, text};

/// Folders of the system, which are judged by name whether they are there or not.
const SYSTEM: [&str; 19] = [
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

/// Under the home folder: what a tool downloads or builds again by itself.
const CACHES: [&str; 10] = [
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

const TEMPORARY: [&str; 7] = [
    "/tmp",
    "/var/tmp",
    "/dev/shm",
    "/var/cache",
    "/var/lib/apt/lists",
    "/private/tmp",
    "/private/var/folders",
];

fn home(cx: &Context) -> Option<PathBuf> {
    cx.env.path(Var::Home).map(|home| fs::resolve(&home))
}

pub(crate) fn holds_home(cx: &Context, path: &Path) -> bool {
    home(cx).is_some_and(|home| home.starts_with(path))
}

/// Whether the path is in this repository, or in this folder if that is no repository.
pub(crate) fn is_in_project(cx: &Context, path: &Path) -> bool {
    let here = &cx.checkout;
    path.starts_with(&here.root) && (here.is_repository() || !holds_home(cx, &here.root))
        || here.is_repository()
            && Checkout::around(path).is_some_and(|other| other.shares_store_with(here))
}

/// Whether it is temporary or a cache. A project or a home folder is neither, wherever it lies.
pub(crate) fn is_disposable(cx: &Context, path: &Path) -> bool {
    if is_in_project(cx, path) || cx.checkout.root.starts_with(path) || holds_home(cx, path) {
        return false;
    }
    let own_temp = fs::resolve(&cx.env.temp_dir());
    let in_home = home(cx)
        .filter(|home| home.parent().is_some())
        .and_then(|home| Some(path.strip_prefix(home).ok()?.to_owned()));
    let is_built = path.iter().any(|part| {
        ["node_modules", "__pycache__", ".pytest_cache"]
            .iter()
            .any(|name| part == *name)
    });
    is_built
        || match in_home {
            Some(rest) => {
                CACHES.iter().any(|cache| rest.starts_with(cache))
                    || path.starts_with(&own_temp) && !holds_home(cx, &own_temp)
            }
            None => {
                path.starts_with(own_temp)
                    || TEMPORARY.iter().any(|folder| path.starts_with(folder))
            }
        }
}

pub(crate) fn is_system(cx: &Context, path: &Path) -> bool {
    let in_home = home(cx).is_some_and(|home| path.starts_with(home));
    !in_home
        && path
            .iter()
            .nth(1)
            .is_some_and(|top| SYSTEM.iter().any(|name| top == *name))
}

/// Whether `security.allow_paths` covers it.
pub(crate) fn is_allowed(cx: &Context, path: &Path) -> bool {
    cx.config.settings.allow_paths.iter().any(|entry| {
        let entry = match (entry.strip_prefix("~/"), home(cx)) {
            (Some(rest), Some(home)) => home.join(rest),
            _ => cx.checkout.root.join(entry),
        };
        let pattern = fs::resolve(&entry).to_string_lossy().into_owned();
        path.ancestors()
            .any(|above| text::fits(&pattern, &above.to_string_lossy()))
    })
}

/// Whether writing there is no concern of `workspace_only`.
pub(crate) fn is_exempt(cx: &Context, path: &Path) -> bool {
    let hosts = [cx.env.claude_home(), cx.env.codex_home()];
    let is_hosts = hosts
        .iter()
        .flatten()
        .any(|folder| path.starts_with(fs::resolve(folder)))
        && !is_in_project(cx, path);
    is_hosts || is_disposable(cx, path) || is_allowed(cx, path)
}

/// Whether it is our configuration or our state.
pub(crate) fn is_ours(cx: &Context, path: &Path) -> bool {
    let is_project_file = [Config::PROJECT_FILE, ".amux/hooks.yaml"]
        .iter()
        .any(|name| path.ends_with(name));
    // Resolving costs a system call for each part, so only paths that could be ours pay for it.
    let may_be_ours = path
        .extension()
        .is_some_and(|extension| extension == "toml")
        || !path.starts_with(&cx.checkout.root);
    is_project_file
        || path.starts_with(cx.store.dir())
        || may_be_ours && {
            let in_state = cx
                .env
                .state_dir()
                .into_iter()
                .flat_map(|dir| ["trust", "store"].map(|name| dir.join(name)));
            let mut own = Config::user_files(&cx.env)
                .into_iter()
                .chain(cx.env.path(Var::Config))
                .chain(in_state);
            own.any(|own| path.starts_with(fs::resolve(&own)))
        }
}

pub(crate) fn is_sensitive(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    let last = name.rsplit('.').next().unwrap_or_default();
    if ["example", "sample", "template", "dist", "defaults", "pub"].contains(&last) {
        return false;
    }
    name == ".env"
        || name.starts_with(".env.")
        || [
            ".netrc",
            ".pgpass",
            ".git-credentials",
            "id_rsa",
            "id_dsa",
            "id_ecdsa",
            "id_ed25519",
        ]
        .contains(&&*name)
        || name.contains('.') && ["pem", "key", "p12", "pfx", "jks", "ppk"].contains(&last)
        || [".aws/credentials", ".git/config", ".kube/config"]
            .iter()
            .any(|end| path.ends_with(end))
        || path.iter().any(|part| part == ".ssh" || part == ".gnupg")
}
