//! The variables that keep a command in a view from using, or changing, the shared checkout.

use std::path::{Path, PathBuf};

use anyhow::Result;
use maestro_core::{Env, Var};

use super::python::python_path;
use super::twin;

pub(super) fn variables_for(
    env: &Env,
    root: &Path,
    view: &Path,
    ignored: &[String],
) -> Result<Vec<(&'static str, String)>> {
    let mut variables = Vec::new();
    if let Some(path) = python_path(env, root, view, ignored)? {
        variables.push(("PYTHONPATH", path));
    }

    let folders: Vec<PathBuf> =
        std::env::split_paths(env.get(Var::Path).unwrap_or_default()).collect();
    if folders.iter().any(|folder| folder.starts_with(root)) {
        // The real folders stay behind their twins, for programs that a view has not built.
        let twins = folders.iter().filter_map(|folder| twin(folder, root, view));
        let path = std::env::join_paths(twins.chain(folders.clone()))?;
        variables.push(("PATH", path.to_string_lossy().into_owned()));
    }

    if let Some(environment) = env
        .named("VIRTUAL_ENV")
        .and_then(|folder| twin(Path::new(folder), root, view))
    {
        variables.push(("VIRTUAL_ENV", environment.to_string_lossy().into_owned()));
    }

    // In a build folder that views share, Cargo would take one's output for another's.
    if view.join("Cargo.toml").is_file() || env.named("CARGO_TARGET_DIR").is_some() {
        variables.push((
            "CARGO_TARGET_DIR",
            view.join("target").to_string_lossy().into_owned(),
        ));
    }

    // These would install the view's packages into the dependencies that all share.
    if view.join("pyproject.toml").is_file() {
        variables.push(("UV_NO_SYNC", "1".to_owned()));
    }
    if view.join("pnpm-lock.yaml").is_file() {
        variables.push(("pnpm_config_verify_deps_before_run", "false".to_owned()));
    }
    Ok(variables)
}
