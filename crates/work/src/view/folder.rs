//! A view on disk: a folder that holds a tree, with all that a command needs to run there.

use std::path::{Path, PathBuf};

use anyhow::Result;
use maestro_core::{Checkout, Context, Digest, Error};
use maestro_git::{Mirror, TreeId, index, refs};

use super::ignored::link_ignored_files;
use super::python::python_path;

pub(crate) struct ViewFolder<'a> {
    pub(crate) mirror: Mirror<'a>,
    /// What commands that run there need in their environment.
    pub(crate) variables: Vec<(&'static str, String)>,
}

impl<'a> ViewFolder<'a> {
    /// Makes the folder in which the checkout's commits are prepared hold `tree`.
    ///
    /// The folder is kept between commits, so the caller must hold the checkout's lease.
    pub(crate) fn for_commit(cx: &'a Context, tree: &TreeId) -> Result<Self> {
        let checkout = &cx.checkout;
        let mirror = Mirror::new(checkout, commit_folder(cx)?);
        mirror.check_out(tree)?;
        let ignored = fill(checkout, &mirror)?;

        let mut variables = Vec::new();
        if let Some(path) = python_path(&cx.env, &checkout.root, mirror.root(), &ignored)? {
            variables.push(("PYTHONPATH", path));
        }
        Ok(Self { mirror, variables })
    }

    pub(crate) fn root(&self) -> &Path {
        self.mirror.root()
    }
}

fn commit_folder(cx: &Context) -> Result<PathBuf> {
    let state_dir = cx.env.state_dir().ok_or(Error::NoHome)?;
    let name = Digest::of_path(&cx.checkout.root);
    Ok(maestro_core::fs::resolve(&state_dir)
        .join("scratch")
        .join(name.as_str())
        .join("tree"))
}

/// Adds the submodules and the ignored files to a mirror, and returns the names of the latter.
fn fill(checkout: &Checkout, mirror: &Mirror) -> Result<Vec<String>> {
    for (path, commit) in index::submodules(mirror.root())? {
        let root = checkout.root.join(&path);
        let Some(submodule) = Checkout::around(&root).filter(|found| found.root == root) else {
            continue;
        };

        // A submodule that has not been updated may lack the commit.
        let Some(commit) = refs::resolve(&root, commit.as_str())?.or(refs::head(&submodule)?)
        else {
            continue;
        };
        let inner = Mirror::new(&submodule, mirror.root().join(&path));
        inner.check_out_commit(&commit)?;
        fill(&submodule, &inner)?;
    }

    let linked = link_ignored_files(checkout, mirror.root())?;
    // A link is no folder, so a pattern such as `target/` does not match it.
    mirror.ignore(&linked)?;
    Ok(linked)
}
