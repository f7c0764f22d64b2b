//! A command's effects in words, for `maestro explain`.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use maestro_core::{Agent, Context, fs, text};
use maestro_shell::{Analysis, Effect, GitOp, WriteKind};
use maestro_work::Machine;

use crate::assess::{assess, files_under};

#[derive(Debug, Default)]
pub struct CommandSummary {
    pub effects: Vec<String>,
    /// The files of the checkout that it would create, change or delete, ignored ones too.
    pub writes: Vec<String>,
}

/// Says what a command would do, without running it.
pub fn summarise_command(cx: &Context, agent: &Agent, cwd: &Path, command: &str) -> CommandSummary {
    let mut summary = CommandSummary::default();
    let analysis = match maestro_shell::analyse(command, cwd, &Machine(&cx.env)) {
        Ok(analysis) => analysis,
        Err(cause) => {
            summary.effects.push(format!("cannot be read: {cause}"));
            return summary;
        }
    };

    let root = &cx.checkout.root;
    let mut paths = BTreeSet::new();
    for effect in analysis.steps.iter().flat_map(|step| &step.effects) {
        summary.effects.push(describe(effect, root));
        paths.extend(written_files(effect, root));
    }
    if analysis.opaque {
        summary
            .effects
            .push("may write files that it does not name".to_owned());
    }
    paths.extend(files_changed_by_git(cx, agent, analysis));

    for path in paths {
        if let Ok(name) = path.strip_prefix(root)
            && !name.starts_with(".git")
        {
            summary.writes.push(name.to_string_lossy().into_owned());
        }
    }
    summary.writes.sort_unstable();
    summary
}

fn written_files(effect: &Effect, root: &Path) -> Vec<PathBuf> {
    match effect {
        Effect::Write(path, _) => vec![path.clone()],
        Effect::Remove(path) | Effect::MoveAway(path) if path.starts_with(root) => {
            files_under(path).collect()
        }
        Effect::Remove(path) if root.starts_with(path) => files_under(root).collect(),
        Effect::CopyTree(from, to) if to.starts_with(root) => {
            let destination = |file: PathBuf| Some(to.join(file.strip_prefix(from).ok()?));
            files_under(from).filter_map(destination).collect()
        }
        _ => Vec::new(),
    }
}

/// Returns the files that git operations and patches change. That depends on the repository's
/// state, so they are assessed as they would be before a real call.
fn files_changed_by_git(cx: &Context, agent: &Agent, mut analysis: Analysis) -> Vec<PathBuf> {
    for step in &mut analysis.steps {
        step.effects
            .retain(|effect| matches!(effect, Effect::Git(..) | Effect::Patch(..)));
    }
    assess(cx, agent, &analysis).targets
}

fn describe(effect: &Effect, root: &Path) -> String {
    let name = |path: &Path| {
        if path == root {
            root.display().to_string()
        } else {
            fs::name_from(root, path)
        }
    };
    match effect {
        Effect::Read(path) => format!("reads {}", name(path)),
        Effect::Write(path, WriteKind::Append) => format!("appends to {}", name(path)),
        Effect::Write(path, WriteKind::InPlace) => format!("edits {}", name(path)),
        Effect::Write(path, _) => format!("writes {}", name(path)),
        Effect::Remove(path) => format!("removes {}", name(path)),
        Effect::MoveAway(path) => format!("moves {}", name(path)),
        Effect::CopyTree(from, to) => format!("copies {} to {}", name(from), name(to)),
        Effect::Patch(_, files) => format!("patches {}", text::count(files.len(), "file")),
        Effect::Git(_, operation) => describe_git(operation),
        Effect::Device(path) => format!("overwrites the disk {}", path.display()),
        Effect::Kill { .. } => "signals processes".to_owned(),
        Effect::ForkBomb => "starts processes without end".to_owned(),
        Effect::Maestro(subcommand) => format!("runs maestro {subcommand}"),
    }
}

fn describe_git(operation: &GitOp) -> String {
    let list = |paths: &[String]| paths.join(" ").replace(":/", "the whole checkout");
    match operation {
        GitOp::Discard { paths, .. } => format!("discards changes in {}", list(paths)),
        GitOp::DiscardStaged => "discards what is staged".to_owned(),
        GitOp::CleanIgnored { paths, .. } => format!("removes ignored files in {}", list(paths)),
        GitOp::CleanCheckouts { paths, .. } => format!("removes checkouts in {}", list(paths)),
        GitOp::RebaseOnto { onto, .. } => format!("rebases some commits onto {onto}"),
        GitOp::EditCommits { .. } => "may drop or squash commits".to_owned(),
        GitOp::StageObject { path } => format!("stages a given content for {path}"),
        GitOp::Remove { paths, .. } => format!("removes {}", list(paths)),
        GitOp::Untrack { paths } => format!("stops tracking {}", list(paths)),
        GitOp::Clean { paths, .. } => format!("removes untracked files in {}", list(paths)),
        GitOp::DropCommits {
            branch,
            to: Some(to),
        } => format!(
            "moves {} to {to}",
            branch.as_deref().unwrap_or("the branch")
        ),
        GitOp::DropCommits { branch, to: None } => {
            format!("deletes the branch {}", branch.as_deref().unwrap_or("HEAD"))
        }
        GitOp::Switch { target, .. } => format!("switches to {target}"),
        GitOp::Stash { paths, .. } => format!("stashes {}", list(paths)),
        GitOp::StashStaged => "stashes what is staged".to_owned(),
        GitOp::Autostash { .. } => "may stash the whole checkout while it runs".to_owned(),
        GitOp::Unstash { applies: true, .. } => "applies a stash".to_owned(),
        GitOp::Unstash { .. } => "drops from the stash".to_owned(),
        GitOp::Add { paths, .. } => format!("stages {}", list(paths)),
        GitOp::Commit { .. } => "commits".to_owned(),
        GitOp::ForcePush { .. } => "overwrites or deletes a remote branch".to_owned(),
        GitOp::RemoveCheckout { path, .. } => format!("removes the checkout {}", path.display()),
    }
}
