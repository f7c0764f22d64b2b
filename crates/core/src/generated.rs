//! The one list of what tools make again by themselves: build output, caches and dependencies.
//!
//! Any other ignored file may be the only copy of something.

use std::path::Path;

const BUILD_OUTPUTS: [&str; 30] = [
    "target",
    "build",
    "_build",
    "dist",
    "out",
    "obj",
    "coverage",
    "htmlcov",
    "__pycache__",
    ".cache",
    ".coverage",
    ".DS_Store",
    ".eslintcache",
    ".gradle",
    ".hypothesis",
    ".mypy_cache",
    ".next",
    ".nox",
    ".nuxt",
    ".parcel-cache",
    ".pytest_cache",
    ".ruff_cache",
    ".svelte-kit",
    ".tox",
    ".turbo",
    ".vite",
    ".vite-temp",
    "DerivedData",
    "playwright-report",
    "test-results",
];
const BUILD_EXTENSIONS: [&str; 6] = ["a", "class", "log", "o", "pyc", "tsbuildinfo"];

const DEPENDENCIES: [&str; 7] = [
    "node_modules",
    ".venv",
    "venv",
    "vendor",
    "bower_components",
    "Pods",
    ".pnpm-store",
];

/// Folders that are generated wherever they lie, ignored or not.
const UNMISTAKABLE: [&str; 3] = ["node_modules", "__pycache__", ".pytest_cache"];

/// Outside git, nothing is ignored. There only these names count as well.
const USUAL: [&str; 4] = ["target", "build", "dist", ".venv"];

/// Whether a folder of a project without git is generated.
pub fn is_generated_without_git(path: &Path) -> bool {
    USUAL
        .iter()
        .chain(&UNMISTAKABLE)
        .any(|name| path.ends_with(name))
}

/// Whether a build or a test has made this ignored file or folder.
pub fn is_build_output(path: &Path) -> bool {
    let extension = path.extension().unwrap_or_default();
    BUILD_OUTPUTS.iter().any(|name| path.ends_with(name))
        || BUILD_EXTENSIONS.iter().any(|known| extension == *known)
        || path.join("CACHEDIR.TAG").is_file()
        || path.join("CMakeCache.txt").is_file()
}

/// Whether a build or a package manager makes this ignored file or folder again.
pub fn is_generated(path: &Path) -> bool {
    DEPENDENCIES.iter().any(|name| path.ends_with(name))
        || path
            .extension()
            .is_some_and(|extension| extension == "egg-info")
        || is_build_output(path)
        || path.join("pyvenv.cfg").is_file()
}

/// Whether a path lies in a folder whose name alone shows that it is generated.
pub fn is_in_unmistakable_folder(path: &Path) -> bool {
    path.iter()
        .any(|part| UNMISTAKABLE.iter().any(|name| part == *name))
}
