//! Files and folders that a command writes, moves or removes.

use std::collections::{BTreeMap, HashSet};
use std::path::{Path, PathBuf};

use anyhow::Result;
use maestro_core::{Checkout, Mark};
use maestro_shell::How;
use maestro_work::{Change, Repository, Tracked};
use walkdir::WalkDir;

use super::{FILES_HELD, Reader, change_of};
use crate::guard::{Scope, Stake};
use crate::places;

/// All that lies under a folder and is no folder; for a file, itself.
pub(super) fn files_under(path: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    let entries = WalkDir::new(path)
        .follow_root_links(false)
        .sort_by_file_name()
        .into_iter();
    let entries = entries
        .filter_entry(|entry| entry.file_name() != ".git")
        .flatten();
    entries
        .filter(|entry| !entry.file_type().is_dir())
        .map(walkdir::DirEntry::into_path)
}

fn is_folder(path: &Path) -> bool {
    path.symlink_metadata().is_ok_and(|meta| meta.is_dir())
}

fn literal(path: &Path) -> String {
    format!(":(literal){}", path.display())
}

/// The files at or under `path`, without those that git ignores inside a folder.
fn work_under(path: &Path) -> Result<Vec<PathBuf>> {
    if !is_folder(path) {
        return Ok(vec![path.to_owned()]);
    }
    Ok(
        match Checkout::around(path)
            .filter(|checkout| !path.starts_with(checkout.root.join(".git")))
        {
            Some(checkout) => {
                let names = Repository(&checkout).files(&checkout.root, &[literal(path)], true)?;
                names
                    .iter()
                    .map(|name| checkout.root.join(name))
                    .filter(|file| !is_folder(file))
                    .collect()
            }
            None => files_under(path).take(FILES_HELD + 1).collect(),
        },
    )
}

impl Reader<'_> {
    pub(super) fn write_file(&mut self, path: &Path, how: &How) -> Result<()> {
        self.target(path);
        self.hold(path, change_of(how));
        let is_log = path
            .extension()
            .is_some_and(|extension| extension == "log" || extension == "out");
        let is_loose = || {
            !places::is_in_project(self.cx, path)
                && Checkout::around(path).is_none()
                && !places::is_exempt(self.cx, path)
        };
        if matches!(how, How::Content(_) | How::Output)
            && !is_log
            && is_loose()
            && self.is_precious(path)?
        {
            self.stake(Stake::Irreplaceable(format!(
                "overwrite {}, which is outside any repository",
                path.display()
            )));
        }
        Ok(())
    }

    pub(super) fn move_away(&mut self, path: &Path) -> Result<()> {
        self.target(path);
        work_under(path)?
            .iter()
            .for_each(|file| self.hold(file, Change::Remove));
        Ok(())
    }

    pub(super) fn copy_tree(&mut self, from: &Path, to: &Path) -> Result<()> {
        self.target(to);
        if !places::is_disposable(self.cx, to) {
            for file in work_under(from)? {
                self.hold(
                    &to.join(file.strip_prefix(from).unwrap_or(&file)),
                    Change::Overwrite,
                );
            }
        }
        Ok(())
    }

    /// Whether there is something at `path` that the caller did not make itself.
    fn is_precious(&self, path: &Path) -> Result<bool> {
        let has_content = |file: &PathBuf| {
            file.symlink_metadata()
                .is_ok_and(|meta| meta.is_file() && meta.len() > 0)
        };
        for file in files_under(path)
            .filter(has_content)
            .filter_map(|file| self.cx.checkout.locate(&file))
        {
            if !Tracked::open(self.cx, file).is_ok_and(|tracked| tracked.was_made_by(&self.me.id)) {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// Judges one step's removals together.
    pub(super) fn remove(&mut self, paths: &[PathBuf], bulk: bool) -> Result<()> {
        let cx = self.cx;
        let under_root = paths.iter().filter(|path| {
            path.parent()
                .is_some_and(|parent| parent.parent().is_none())
        });
        if paths.iter().any(|path| path.parent().is_none()) || bulk && under_root.count() > 3 {
            self.stake(Stake::Catastrophe(
                "remove everything on this machine".to_owned(),
            ));
            return Ok(());
        }
        let mut by_checkout: BTreeMap<PathBuf, Vec<&PathBuf>> = BTreeMap::new();
        for path in paths {
            self.target(path);
            if places::is_disposable(cx, path)
                || places::is_allowed(cx, path) && !places::is_in_project(cx, path)
            {
                continue;
            }
            let around = if is_folder(path) {
                Checkout::around(path)
            } else {
                path.parent().and_then(Checkout::around)
            };
            match around {
                _ if places::holds_home(cx, path) => {
                    self.stake(Stake::Irreplaceable("remove the home folder".to_owned()))
                }
                Some(checkout) if checkout.root == *path => self.remove_checkout(&checkout)?,
                Some(checkout) if path.starts_with(checkout.root.join(".git")) => {
                    self.remove_from_git(&checkout, path)?
                }
                Some(checkout) => by_checkout.entry(checkout.root).or_default().push(path),
                None => self.remove_loose(path, bulk)?,
            }
            if is_folder(path) {
                self.evict(path)?;
            }
        }
        by_checkout
            .iter()
            .try_for_each(|(root, paths)| self.remove_work(root, paths, bulk))
    }

    fn remove_work(&mut self, root: &Path, paths: &[&PathBuf], bulk: bool) -> Result<()> {
        let present: HashSet<&Path> = paths
            .iter()
            .map(|path| path.as_path())
            .filter(|path| path.symlink_metadata().is_ok())
            .collect();
        let is_few = paths.len() <= FILES_HELD;
        if !present.is_empty() {
            // With too many names for one command line, ask about all and pick.
            let pathspecs: Vec<String> = present
                .iter()
                .filter(|_| is_few)
                .map(|path| literal(path))
                .collect();
            let files = self.at_risk(root, &pathspecs, |_, dirty| {
                Ok(!dirty.deleted
                    && dirty
                        .file
                        .absolute()
                        .ancestors()
                        .any(|above| present.contains(above)))
            })?;
            let scope = if bulk || present.iter().any(|path| is_folder(path)) {
                Scope::Many
            } else {
                Scope::Named
            };
            self.stake(Stake::Discard {
                files,
                scope,
                verb: "remove",
            });
        }
        if !is_few {
            self.mark(Mark::Opaque);
            return Ok(());
        }
        for path in paths {
            work_under(path)?
                .iter()
                .for_each(|file| self.hold(file, Change::Remove));
        }
        Ok(())
    }

    /// Notes the other agents that live in a checkout at or under `folder`.
    pub(super) fn evict(&mut self, folder: &Path) -> Result<()> {
        let mut residents = self.cx.store.present()?;
        residents.retain(|agent| {
            agent.checkout.starts_with(folder) && !agent.is_kin(self.me) && agent.is_alive()
        });
        if !residents.is_empty() {
            self.stake(Stake::Evict {
                folder: folder.to_owned(),
                residents,
            });
        }
        Ok(())
    }

    pub(super) fn remove_checkout(&mut self, checkout: &Checkout) -> Result<()> {
        let files = self.at_risk(&checkout.root, &[], |_, _| Ok(true))?;
        let is_ours = checkout.root == self.cx.checkout.project_root();
        if is_ours
            || checkout
                .common_dir()
                .is_some_and(|dir| dir.starts_with(&checkout.root))
                && Repository(checkout).has_unpushed()?
        {
            self.stake(Stake::Irreplaceable(format!(
                "remove the repository {}, with its history",
                checkout.root.display()
            )));
        }
        self.stake(Stake::Discard {
            files,
            scope: Scope::Tree,
            verb: "remove",
        });
        Ok(())
    }

    fn remove_from_git(&mut self, checkout: &Checkout, path: &Path) -> Result<()> {
        let git = checkout.root.join(".git");
        let is_vital = path == git
            || ["objects", "refs", "HEAD", "packed-refs", "modules"]
                .iter()
                .any(|part| path.starts_with(git.join(part)));
        let is_lock = path
            .extension()
            .is_some_and(|extension| extension == "lock");
        if is_vital
            && !is_lock
            && (checkout.shares_store_with(&self.cx.checkout)
                || Repository(checkout).has_unpushed()?)
        {
            self.stake(Stake::Irreplaceable(format!(
                "remove the history of the repository {}",
                checkout.root.display()
            )));
        }
        Ok(())
    }

    /// A path that is in no repository.
    fn remove_loose(&mut self, path: &Path, bulk: bool) -> Result<()> {
        let cx = self.cx;
        let in_project = places::is_in_project(cx, path) && path != cx.checkout.root;
        let is_built = [
            "target",
            "build",
            "dist",
            "node_modules",
            "__pycache__",
            ".venv",
        ]
        .iter()
        .any(|name| path.ends_with(name));
        if in_project && is_built {
            return Ok(());
        }
        let is_system = places::is_system(cx, path) && !in_project;
        if cx.checkout.root.starts_with(path)
            || is_system && path.symlink_metadata().is_err()
            || (!in_project || bulk || is_folder(path)) && self.is_precious(path)?
        {
            self.stake(Stake::Irreplaceable(format!(
                "remove {}, which has no copy in git",
                path.display()
            )));
        }
        if !is_system {
            files_under(path)
                .take(FILES_HELD)
                .for_each(|file| self.hold(&file, Change::Remove));
        }
        Ok(())
    }
}
