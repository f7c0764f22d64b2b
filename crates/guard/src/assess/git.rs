//! What a command's git operations put at stake.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use anyhow::Result;
use maestro_core::{Agent, Checkout, Mark, Stasher, fs, text};
use maestro_shell::{GitOp, Staging};
use maestro_work::{Change, Dirty, Git, Repository};

use super::Reader;
use crate::guard::{AtRisk, Scope, Stake};
use crate::places;

/// What earlier operations of the same line will have done by the time that a later one runs.
#[derive(Default)]
pub(super) struct Earlier {
    /// Stashed or committed.
    put_away: HashSet<PathBuf>,
    staged: HashSet<PathBuf>,
    /// Staging and committing that have not been looked into, because nothing has depended on them.
    unseen: Vec<(PathBuf, GitOp)>,
    pushed_stashes: usize,
    applied_stash: bool,
    deleted_branches: Vec<String>,
    /// The branch that it has switched to.
    branch: Option<String>,
}

impl Earlier {
    pub(super) fn has_put_away(&self, dirty: &Dirty) -> bool {
        self.put_away.contains(&dirty.file.absolute())
    }

    fn has_staged(&self, dirty: &Dirty) -> bool {
        self.staged.contains(&dirty.file.absolute())
    }
}

fn paths_of(files: &[AtRisk]) -> impl Iterator<Item = PathBuf> {
    files.iter().map(|file| file.dirty.file.absolute())
}

/// How much of the checkout the pathspecs take in.
fn scope(checkout: &Checkout, folder: &Path, pathspecs: &[String], bulk: bool) -> Scope {
    let place = |spec: &String| match spec.strip_prefix(":/") {
        Some(rest) => checkout.root.join(rest),
        None => fs::resolve(&folder.join(spec.trim_end_matches('*'))),
    };
    if pathspecs.iter().any(|spec| place(spec) == checkout.root) {
        return Scope::Tree;
    }
    let is_pattern = |spec: &String| {
        spec.contains(['*', '?', '[']) || spec.starts_with(':') || place(spec).is_dir()
    };
    if bulk || pathspecs.iter().any(is_pattern) {
        Scope::Many
    } else {
        Scope::Named
    }
}

/// The untracked files that `git clean` takes. Without `-d` it stays out of untracked folders.
fn cleaned(
    folder: &Path,
    pathspecs: &[String],
    folders: bool,
    except: &[String],
) -> Result<HashSet<PathBuf>> {
    let listing = Git::new(folder, ["ls-files", "-zo", "--exclude-standard"])
        .args((!folders).then_some("--directory"));
    let names = listing
        .args(except.iter().map(|pattern| format!("--exclude={pattern}")))
        .args(["--"])
        .args(pathspecs)
        .fields()?;
    Ok(names
        .iter()
        .filter(|name| !name.ends_with('/'))
        .map(|name| fs::resolve_parent(&folder.join(name)))
        .collect())
}

impl Reader<'_> {
    pub(super) fn git(&mut self, folder: &Path, operation: &GitOp, bulk: bool) -> Result<()> {
        let is_real = folder.is_dir() && !places::is_disposable(self.cx, folder);
        let Some(checkout) = Checkout::around(folder).filter(|_| is_real) else {
            return Ok(());
        };
        self.call.uses_git = true;
        let repository = Repository(&checkout);
        match operation {
            GitOp::Discard { paths, source } => {
                self.discard(&checkout, folder, paths, source.as_deref(), bulk)?
            }
            GitOp::Remove { paths, force } => {
                let files =
                    self.at_risk(folder, paths, |_, dirty| Ok(*force && !dirty.untracked))?;
                self.stake(Stake::Discard {
                    files,
                    scope: scope(&checkout, folder, paths, bulk),
                    verb: "remove",
                });
                repository
                    .files(folder, paths, false)?
                    .iter()
                    .for_each(|name| self.change(&checkout.root.join(name), Change::Remove));
            }
            GitOp::Clean {
                paths,
                folders,
                except,
            } => {
                self.replay_unseen()?;
                let taken = cleaned(folder, paths, *folders, except)?;
                let files = self.at_risk(folder, paths, |_, dirty| {
                    Ok(taken.contains(&dirty.file.absolute()) && !self.earlier.has_staged(dirty))
                })?;
                paths_of(&files).for_each(|path| self.change(&path, Change::Remove));
                self.stake(Stake::Discard {
                    files,
                    scope: scope(&checkout, folder, paths, bulk),
                    verb: "remove",
                });
            }
            GitOp::DropCommits { branch, to } => {
                let branch = branch.clone().or_else(|| self.earlier.branch.clone());
                let count = repository.stranded(
                    branch.as_deref(),
                    to.as_deref(),
                    &self.earlier.deleted_branches,
                )?;
                let name = branch
                    .or_else(|| checkout.branch())
                    .unwrap_or_else(|| "HEAD".to_owned());
                if count > 0 {
                    self.stake(Stake::Irreplaceable(format!(
                        "leave {} of {name} on no branch and no remote",
                        text::count(count, "commit")
                    )));
                }
                self.earlier
                    .deleted_branches
                    .extend(to.is_none().then_some(name));
            }
            GitOp::Switch { target, at_head } => self.switch(&checkout, target, *at_head)?,
            GitOp::Stash { paths, untracked } => {
                let files =
                    self.at_risk(folder, paths, |_, dirty| Ok(*untracked || !dirty.untracked))?;
                self.earlier.put_away.extend(paths_of(&files));
                self.earlier.pushed_stashes += usize::from(!files.is_empty());
                self.mark(Mark::Stashes(
                    repository.stashes()?.into_iter().next().unwrap_or_default(),
                ));
                self.stake(Stake::Hide { files, by: None });
            }
            GitOp::Autostash { setting } => {
                if self.has_company()?
                    && setting.map_or(Ok(true), |setting| repository.is_set(setting))?
                {
                    let files = self.at_risk(folder, &[], |_, dirty| Ok(!dirty.untracked))?;
                    self.stake(Stake::Hide {
                        files,
                        by: Some("autostash"),
                    });
                }
            }
            GitOp::Unstash {
                entry,
                applies,
                drops,
            } => self.unstash(&checkout, *entry, *applies, *drops)?,
            GitOp::Add { paths, untracked } if self.has_company()? => {
                let files = self.staged(folder, paths, *untracked)?;
                self.stake(Stake::Take {
                    files,
                    scope: scope(&checkout, folder, paths, bulk),
                    verb: "stage",
                });
            }
            GitOp::Commit {
                staging,
                runs_hooks,
            } if self.has_company()? && !checkout.is_midway() => {
                self.commit(&checkout, folder, staging, *runs_hooks)?
            }
            GitOp::Add { .. } | GitOp::Commit { .. } => self
                .earlier
                .unseen
                .push((folder.to_owned(), operation.clone())),
            GitOp::ForcePush {
                remote,
                branches,
                deletes,
            } => {
                let current = self
                    .earlier
                    .branch
                    .clone()
                    .or_else(|| checkout.branch())
                    .filter(|_| branches.is_empty());
                let remote = remote.as_deref().unwrap_or("origin");
                for branch in branches.iter().chain(&current) {
                    if branch == "*" || repository.is_main_branch(remote, branch)? {
                        let (verb, branch) = (
                            if *deletes { "delete" } else { "overwrite" },
                            branch.replace('*', "every branch"),
                        );
                        self.stake(Stake::Irreplaceable(format!(
                            "{verb} {branch} on {remote}, with commits that others may have pushed"
                        )));
                    }
                }
            }
            GitOp::RemoveCheckout { path, force } => {
                // Git also takes the last part of a checkout's path as its name.
                let siblings = checkout.siblings();
                let by_name = || {
                    siblings.iter().find(|other| {
                        path.file_name().is_some() && other.root.file_name() == path.file_name()
                    })
                };
                if let Some(other) = siblings
                    .iter()
                    .chain([&checkout])
                    .find(|other| other.root == *path)
                    .or_else(by_name)
                    .filter(|other| other.is_linked())
                {
                    self.evict(&other.root)?;
                    if *force {
                        self.remove_checkout(other)?;
                    }
                }
            }
        }
        Ok(())
    }

    pub(super) fn change(&mut self, path: &Path, change: Change) {
        self.target(path);
        self.hold(path, change);
    }

    /// Whether any other agent has ever been here. If none has, staging needs no look at all.
    fn has_company(&self) -> Result<bool> {
        let roster = self.cx.store.roster()?;
        Ok(roster.named > u64::from(!self.me.name.is_empty())
            || roster.present.iter().any(|id| *id != self.me.id))
    }

    fn discard(
        &mut self,
        checkout: &Checkout,
        folder: &Path,
        paths: &[String],
        source: Option<&str>,
        bulk: bool,
    ) -> Result<()> {
        self.replay_unseen()?;
        // What a merge itself has brought in goes when the merge is given up.
        let is_merged = |dirty: &Dirty| dirty.unmerged || checkout.is_midway() && !dirty.unstaged;
        let is_lost = |dirty: &Dirty| match source {
            Some(_) => !dirty.untracked || self.earlier.has_staged(dirty),
            None => dirty.unstaged && !self.earlier.has_staged(dirty),
        };
        let files = self.at_risk(folder, paths, |_, dirty| {
            Ok(is_lost(dirty) && !is_merged(dirty))
        })?;
        paths_of(&files).for_each(|path| self.change(&path, Change::Overwrite));
        // A reset to another commit moves HEAD too, and is nobody's edit.
        if let Some(source) = source.filter(|source| *source != "HEAD" && paths != [":/"]) {
            for name in Repository(checkout).differing(folder, source, paths)? {
                self.change(&checkout.root.join(name), Change::Overwrite);
            }
        }
        self.stake(Stake::Discard {
            files,
            scope: scope(checkout, folder, paths, bulk),
            verb: "discard",
        });
        Ok(())
    }

    /// Looks at the staging and committing that needed no look when it was met.
    fn replay_unseen(&mut self) -> Result<()> {
        for (folder, operation) in std::mem::take(&mut self.earlier.unseen) {
            match operation {
                GitOp::Add { paths, untracked } => drop(self.staged(&folder, &paths, untracked)?),
                GitOp::Commit { staging, .. } => drop(self.committed(&folder, &staging)?),
                _ => {}
            }
        }
        Ok(())
    }

    /// The files that `git add` takes. Later operations find them staged.
    fn staged(&mut self, folder: &Path, paths: &[String], untracked: bool) -> Result<Vec<AtRisk>> {
        let files = self.at_risk(folder, paths, |_, dirty| {
            Ok(!dirty.unmerged && (dirty.unstaged || untracked && dirty.untracked))
        })?;
        self.earlier.staged.extend(paths_of(&files));
        Ok(files)
    }

    /// The files that a commit takes. Later operations find them put away.
    fn committed(&mut self, folder: &Path, staging: &Staging) -> Result<Vec<AtRisk>> {
        let paths = if let Staging::Only(paths) = staging {
            paths.as_slice()
        } else {
            &[]
        };
        let is_whole = |dirty: &Dirty| {
            self.earlier.has_staged(dirty)
                || *staging != Staging::Index && !dirty.untracked
                || dirty.staged && !dirty.unstaged
        };
        let files = self.at_risk(folder, paths, |cx, dirty| {
            Ok(is_whole(dirty) || dirty.narrow_to_index(cx).map(|()| dirty.staged)?)
        })?;
        let whole: Vec<PathBuf> = files
            .iter()
            .filter(|file| is_whole(&file.dirty))
            .map(|file| file.dirty.file.absolute())
            .collect();
        self.earlier.put_away.extend(whole);
        Ok(files)
    }

    fn commit(
        &mut self,
        checkout: &Checkout,
        folder: &Path,
        staging: &Staging,
        runs_hooks: bool,
    ) -> Result<()> {
        let mut files = self.committed(folder, staging)?;
        // Those that this line stages have been judged already.
        files.retain(|file| !self.earlier.has_staged(&file.dirty));
        let scope = if let Staging::Only(paths) = staging {
            scope(checkout, folder, paths, false)
        } else {
            Scope::Tree
        };
        self.stake(Stake::Take {
            files,
            scope,
            verb: "commit",
        });
        if runs_hooks && let Some(tool) = Repository(checkout).stashing_hook()? {
            let files = self.at_risk(folder, &[], |_, dirty| Ok(dirty.unstaged))?;
            self.stake(Stake::Hide {
                files,
                by: Some(tool),
            });
        }
        Ok(())
    }

    fn switch(&mut self, checkout: &Checkout, target: &str, at_head: bool) -> Result<()> {
        let current = checkout.branch().unwrap_or_default();
        self.earlier.branch = Some(target.to_owned());
        if target == current || target == "HEAD" && !at_head || !self.has_company()? {
            return Ok(());
        }
        if *checkout == self.cx.checkout {
            self.mark(Mark::Leaves(current));
        }
        if !at_head {
            let files = self.at_risk(&checkout.root, &[], |_, _| Ok(true))?;
            self.stake(Stake::Switch {
                target: target.to_owned(),
                files,
            });
        }
        Ok(())
    }

    fn unstash(
        &mut self,
        checkout: &Checkout,
        entry: Option<usize>,
        applies: bool,
        drops: bool,
    ) -> Result<()> {
        let (repository, pushed) = (Repository(checkout), self.earlier.pushed_stashes);
        let was_applied = std::mem::replace(&mut self.earlier.applied_stash, applies && !drops);
        if pushed > 0 && entry.is_none_or(|entry| entry < pushed) {
            self.earlier.pushed_stashes -= usize::from(drops);
            if applies {
                self.earlier.put_away.clear();
            } else if !was_applied {
                self.stake(Stake::Irreplaceable(
                    "drop the work that it has just stashed".to_owned(),
                ));
            }
        }
        for (number, commit) in repository
            .stashes()?
            .iter()
            .enumerate()
            .filter(|(number, _)| entry.is_none_or(|entry| entry == number + pushed))
        {
            let maker = self.within(checkout, |cx| {
                Ok(cx
                    .store
                    .load::<Stasher>(commit)?
                    .map(|made| cx.store.load::<Agent>(&made.agent))
                    .transpose()?
                    .flatten())
            })?;
            match maker.filter(|maker| drops && !maker.is_kin(self.me) && maker.is_alive()) {
                Some(maker) => self.stake(Stake::Unstash {
                    number,
                    maker: Box::new(maker),
                }),
                None if !applies && !was_applied && !repository.has_applied(commit)? => {
                    self.stake(Stake::Irreplaceable(format!(
                        "drop stash@{{{number}}}, whose changes are not in the working tree"
                    )));
                }
                None => {}
            }
        }
        Ok(())
    }
}
