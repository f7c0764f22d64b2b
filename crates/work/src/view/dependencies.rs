//! Gives a view the checkout's ignored files, without letting them lead back to others' lines.

use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};

use anyhow::Result;
use maestro_core::{Checkout, Env, IoContext, fs};
use maestro_git::status;

/// Links the checkout's ignored files and folders into the view, and returns their names.
pub(super) fn link_ignored_files(checkout: &Checkout, view: &Path) -> Result<Vec<String>> {
    let mut linked = Vec::new();
    for name in status::list_ignored(checkout)? {
        let real = checkout.root.join(&name);
        let link = view.join(&name);
        // Python's compiled files are those of the shared sources.
        if !link.parent().is_some_and(Path::is_dir)
            || fs::is_present(&link)
            || link.ends_with("__pycache__")
        {
            continue;
        }

        if real.ends_with("node_modules") && real.is_dir() {
            link_packages(&checkout.root, view, Path::new(&name))?;
        } else {
            symlink(&real, &link).at("link", &link)?;
        }
        linked.push(name);
    }
    Ok(linked)
}

/// Links each package in a folder of `node_modules`. The repository's own lead into the view.
fn link_packages(root: &Path, view: &Path, folder: &Path) -> Result<()> {
    let view_folder = view.join(folder);
    std::fs::create_dir(&view_folder).at("create", &view_folder)?;

    for real in fs::list(&root.join(folder))? {
        let name = fs::base_name(&real);
        if (name.starts_with('@') || name == ".bin") && real.is_dir() {
            link_packages(root, view, &folder.join(name))?;
            continue;
        }

        let is_installed = |path: &PathBuf| {
            path.strip_prefix(view)
                .is_ok_and(|path| path.iter().any(|part| part == "node_modules"))
        };
        let own_package = twin(&fs::resolve(&real), root, view).filter(|twin| !is_installed(twin));
        let link = view_folder.join(name);
        symlink(own_package.unwrap_or(real), &link).at("link", &link)?;
    }
    Ok(())
}

/// Returns the place in the view of a path in the checkout.
fn twin(path: &Path, root: &Path, view: &Path) -> Option<PathBuf> {
    Some(view.join(path.strip_prefix(root).ok()?))
}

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
        let packages = library.join("site-packages");
        if !packages.is_dir() {
            continue;
        }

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
