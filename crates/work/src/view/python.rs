//! Leads Python's editable installs into a view.

use std::path::{Path, PathBuf};

use anyhow::Result;
use maestro_core::{Env, Var, fs};

use super::twin;

/// Returns a `PYTHONPATH` under which the view's sources come before those that are installed as
/// editable. `None` if nothing leads Python into the checkout.
pub(super) fn python_path(
    env: &Env,
    root: &Path,
    view: &Path,
    ignored: &[String],
) -> Result<Option<String>> {
    let given: Vec<PathBuf> = env
        .named("PYTHONPATH")
        .map(|path| std::env::split_paths(path).collect())
        .unwrap_or_default();

    let mut environments: Vec<PathBuf> = ignored.iter().map(|name| root.join(name)).collect();
    environments.retain(|folder| folder.join("pyvenv.cfg").is_file());
    for variable in ["VIRTUAL_ENV", "CONDA_PREFIX"] {
        environments.extend(env.named(variable).map(PathBuf::from));
    }

    // A project can also be installed for the user, or into the Python on the PATH.
    if ["pyproject.toml", "setup.py"]
        .iter()
        .any(|name| view.join(name).is_file())
    {
        if let Some(home) = env.path(Var::Home) {
            environments.push(home.join(".local"));
            environments.extend(fs::list(&home.join("Library/Python"))?);
        }
        if let Some(python) = env.find_program("python3") {
            let prefixes = python.ancestors().nth(2).into_iter();
            environments
                .extend(prefixes.flat_map(|prefix| [prefix.to_owned(), prefix.join("local")]));
        }
    }

    let mut sources = given.clone();
    for environment in environments {
        sources.extend(editable_sources(&environment)?);
    }
    sources.retain(|source| source.is_absolute());

    let mut twins: Vec<PathBuf> = sources
        .iter()
        .filter_map(|source| twin(&fs::resolve(source), root, view))
        .collect();
    if twins.is_empty() {
        return Ok(None);
    }
    twins.extend(given);
    Ok(Some(
        std::env::join_paths(twins)?.to_string_lossy().into_owned(),
    ))
}

/// Lists the folders from which a Python environment imports its editable installs.
fn editable_sources(environment: &Path) -> Result<Vec<PathBuf>> {
    let mut sources = Vec::new();
    for library in fs::list(&environment.join("lib"))? {
        if !fs::base_name(&library).starts_with("py") {
            continue;
        }
        let folders = ["site-packages", "dist-packages"].map(|name| library.join(name));
        let Some(packages) = folders.into_iter().find(|folder| folder.is_dir()) else {
            continue;
        };

        for file in fs::list(&packages)? {
            let name = fs::base_name(&file);
            let is_finder = name.starts_with("__editable__") && name.ends_with("_finder.py");
            if is_finder {
                sources.extend(mapped_sources(&fs::read_text(&file)?.unwrap_or_default()));
            } else if file.extension().is_some_and(|extension| extension == "pth") {
                sources.extend(
                    fs::read_text(&file)?
                        .unwrap_or_default()
                        .lines()
                        .map(PathBuf::from),
                );
            }
        }
    }
    Ok(sources)
}

/// Reads the line `MAPPING = {'package': '/path/package'}` of a finder that setuptools has written.
fn mapped_sources(finder: &str) -> Vec<PathBuf> {
    let mapping = finder
        .lines()
        .find(|line| line.starts_with("MAPPING"))
        .unwrap_or_default();
    let packages = mapping.split('\'').filter(|text| text.starts_with('/'));
    packages
        .filter_map(|package| Path::new(package).parent())
        .map(Path::to_owned)
        .collect()
}
