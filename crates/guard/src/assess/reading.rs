//! A command's effects in words, for `maestro explain`.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use maestro_core::{Agent, Context};
use maestro_shell::{Effect, GitOp, How};

use super::files::files_under;
use maestro_work::Machine;

#[derive(Debug, Default)]
pub struct Reading {
    pub effects: Vec<String>,
    /// The files of the checkout that it would create, change or delete, ignored ones too.
    pub writes: Vec<String>,
}

pub fn read_command(cx: &Context, agent: &Agent, cwd: &Path, command: &str) -> Reading {
    let analysis = match maestro_shell::analyse(command, cwd, &Machine(&cx.env)) {
        Ok(analysis) => analysis,
        Err(cause) => {
            return Reading {
                effects: vec![format!("cannot be read: {cause}")],
                writes: Vec::new(),
            };
        }
    };
    let root = &cx.checkout.root;
    let effects: Vec<&Effect> = analysis
        .steps
        .iter()
        .flat_map(|step| &step.effects)
        .collect();
    let mut paths: BTreeSet<PathBuf> = BTreeSet::new();
    for effect in &effects {
        match effect {
            Effect::Write(path, _) => paths.extend([path.clone()]),
            Effect::Remove(path) | Effect::MoveAway(path) if path.starts_with(root) => {
                paths.extend(files_under(path))
            }
            Effect::Remove(path) if root.starts_with(path) => paths.extend(files_under(root)),
            Effect::CopyTree(from, to) if to.starts_with(root) => {
                paths.extend(
                    files_under(from)
                        .filter_map(|file| Some(to.join(file.strip_prefix(from).ok()?))),
                );
            }
            _ => {}
        }
    }
    // Which files a git operation changes depends on the repository's state.
    let mut only_git = analysis.clone();
    only_git.steps.iter_mut().for_each(|step| {
        step.effects
            .retain(|effect| matches!(effect, Effect::Git(..) | Effect::Patch(..)))
    });
    paths.extend(super::read(cx, agent, &only_git).0.targets);

    let names = paths
        .iter()
        .filter_map(|path| path.strip_prefix(root).ok())
        .filter(|name| !name.starts_with(".git"));
    let mut writes: Vec<String> = names
        .map(|name| name.to_string_lossy().into_owned())
        .collect();
    writes.sort();
    let unknown = analysis
        .opaque
        .then(|| "may write files that it does not name".to_owned());
    Reading {
        effects: effects
            .iter()
            .map(|effect| describe(effect, root))
            .chain(unknown)
            .collect(),
        writes,
    }
}

fn describe(effect: &Effect, root: &Path) -> String {
    let name = |path: &PathBuf| {
        path.strip_prefix(root)
            .ok()
            .filter(|_| path != root)
            .unwrap_or(path)
            .display()
            .to_string()
    };
    match effect {
        Effect::Read(path) => format!("reads {}", name(path)),
        Effect::Write(path, How::Append) => format!("appends to {}", name(path)),
        Effect::Write(path, How::InPlace) => format!("edits {}", name(path)),
        Effect::Write(path, _) => format!("writes {}", name(path)),
        Effect::Remove(path) => format!("removes {}", name(path)),
        Effect::MoveAway(path) => format!("moves {}", name(path)),
        Effect::CopyTree(from, to) => format!("copies {} to {}", name(from), name(to)),
        Effect::Patch(_, files) => {
            format!("patches {}", maestro_core::text::count(files.len(), "file"))
        }
        Effect::Git(_, operation) => describe_git(operation),
        Effect::Device(path) => format!("overwrites the disk {}", path.display()),
        Effect::ForkBomb => "starts processes without end".to_owned(),
        Effect::Maestro(command) => format!("runs maestro {command}"),
    }
}

fn describe_git(operation: &GitOp) -> String {
    let list = |paths: &[String]| paths.join(" ").replace(":/", "the whole checkout");
    match operation {
        GitOp::Discard { paths, .. } => format!("discards changes in {}", list(paths)),
        GitOp::Remove { paths, .. } => format!("removes {}", list(paths)),
        GitOp::Clean { paths, .. } => format!("removes untracked files in {}", list(paths)),
        GitOp::DropCommits {
            branch,
            to: Some(to),
        } => {
            format!(
                "moves {} to {to}",
                branch.as_deref().unwrap_or("the branch")
            )
        }
        GitOp::DropCommits { branch, to: None } => {
            format!("deletes the branch {}", branch.as_deref().unwrap_or("HEAD"))
        }
        GitOp::Switch { target, .. } => format!("switches to {target}"),
        GitOp::Stash { paths, .. } => format!("stashes {}", list(paths)),
        GitOp::Autostash { .. } => "may stash the whole checkout while it runs".to_owned(),
        GitOp::Unstash { applies: true, .. } => "applies a stash".to_owned(),
        GitOp::Unstash { .. } => "drops from the stash".to_owned(),
        GitOp::Add { paths, .. } => format!("stages {}", list(paths)),
        GitOp::Commit { .. } => "commits".to_owned(),
        GitOp::ForcePush { .. } => "overwrites or deletes a remote branch".to_owned(),
        GitOp::RemoveCheckout { path, .. } => format!("removes the checkout {}", path.display()),
    }
}
