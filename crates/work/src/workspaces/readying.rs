//! Gives a new workspace what git leaves out: submodules, and the files of `.worktreeinclude`.

use std::fs::File;
use std::os::unix::fs::symlink;
use std::path::Path;

use anyhow::Result;
use maestro_core::{Checkout, CommitId, IoContext, fs, text};
use maestro_git::{Git, config, index, search};

const INCLUDE_FILE: &str = ".worktreeinclude";

/// Makes a workspace ready to run, from the checkout `source`, and returns warnings for what
/// failed.
pub fn make_ready(source: &Checkout, workspace: &Checkout) -> Vec<String> {
    let mut warnings = Vec::new();
    if let Err(error) = check_out_submodules(source, workspace, &mut warnings) {
        warnings.push(format!("its submodules are not checked out: {error:#}"));
    }
    if let Err(error) = copy_included_files(source, workspace, &mut warnings) {
        warnings.push(format!(
            "the files of {INCLUDE_FILE} are not copied: {error:#}"
        ));
    }
    warnings
}

fn copy_included_files(
    source: &Checkout,
    workspace: &Checkout,
    warnings: &mut Vec<String>,
) -> Result<()> {
    let patterns = source.root.join(INCLUDE_FILE);
    if !patterns.is_file() {
        return Ok(());
    }

    // A name that ends in a slash is another checkout.
    for name in search::ignored_files_matching(source, &patterns)? {
        let target = workspace.file(&name).absolute();
        if !name.ends_with('/')
            && !fs::is_present(&target)
            && let Err(error) = copy_file(&source.file(&name).absolute(), &target)
        {
            warnings.push(format!("{} is not copied: {error:#}", text::plain(&name)));
        }
    }
    Ok(())
}

fn copy_file(from: &Path, to: &Path) -> Result<()> {
    fs::create_parent(to)?;
    if let Ok(link) = from.read_link() {
        return Ok(symlink(link, to).at("link", to)?);
    }

    // With its time kept, a large file can later be known for a mere copy.
    let modified = from
        .metadata()
        .and_then(|metadata| metadata.modified())
        .at("read", from)?;
    std::fs::copy(from, to).at("copy", from)?;
    Ok(File::open(to)
        .and_then(|file| file.set_modified(modified))
        .at("write", to)?)
}

/// Checks out the submodules that `source` has checked out. That needs no network.
fn check_out_submodules(
    source: &Checkout,
    workspace: &Checkout,
    warnings: &mut Vec<String>,
) -> Result<()> {
    if !workspace.root.join(".gitmodules").exists() {
        return Ok(());
    }

    for (path, commit) in index::submodules(&workspace.root)? {
        let original = Checkout::discover(&source.root.join(&path));
        if original.root == source.root {
            continue;
        }

        match clone_submodule(&original, workspace, &path, &commit) {
            Ok(copy) => check_out_submodules(&original, &copy, warnings)?,
            Err(error) => warnings.push(format!(
                "the submodule {} is not checked out; run `git submodule update --init` there: \
                 {error:#}",
                text::plain(&path)
            )),
        }
    }
    Ok(())
}

fn clone_submodule(
    original: &Checkout,
    workspace: &Checkout,
    path: &str,
    commit: &CommitId,
) -> Result<Checkout> {
    let root = workspace.root.join(path);
    Git::new(
        &workspace.root,
        ["clone", "-q", "--no-checkout", "--origin=origin"],
    )
    .pathspecs([&original.root, &root])
    .untimed()
    .run()?;
    Git::new(&root, ["checkout", "-q", "--detach", commit.as_str()])
        .untimed()
        .run()?;

    // It is to know what the original knows to be safe elsewhere, and to push where that does.
    Git::new(&root, ["fetch", "-q", "origin"])
        .args([
            "+refs/remotes/origin/*:refs/remotes/origin/*",
            "+HEAD:refs/remotes/original/HEAD",
        ])
        .run()?;
    if let Some(url) = config::text(original, "remote.origin.url")? {
        Git::new(&root, ["remote", "set-url", "origin", "--", &url]).run()?;
    }

    Git::new(&workspace.root, ["submodule", "-q", "init"])
        .paths([path])
        .run()?;
    Git::new(&workspace.root, ["submodule", "-q", "absorbgitdirs"])
        .paths([path])
        .run()?;
    Ok(Checkout::discover(&root))
}
