//! A worker's own checkout.

use std::path::Path;

use anyhow::{Context as _, Result, ensure};
use maestro_commands::run_in_workspace;
use maestro_core::{Checkout, CommitId, On, Plan, RunState, Task, Worker, Workspace, text};
use maestro_git::{merge, refs};
use maestro_work::workspaces;

use super::WorkerContext;
use super::attempt::Attempt;
use super::subject::subject_for;

/// Whether the task writes, or reads what the tasks before it have written.
pub(super) fn needs_workspace(plan: &Plan, task: &Task) -> bool {
    // From the last task to the first, each is met after all those that need it. Ordering cannot
    // fail here: the supervisor has ordered the same plan already.
    let mut reached_ids = vec![&task.id];
    for earlier in plan.ordered().unwrap_or_default().into_iter().rev() {
        if !reached_ids.contains(&&earlier.id) {
            continue;
        }
        if earlier.writes {
            return true;
        }
        reached_ids.extend(&earlier.needs);
    }
    false
}

/// Makes the worker's workspace, or finds the one that an earlier try left, and moves the job
/// there.
pub(super) fn enter_workspace(job: &mut WorkerContext) -> Result<Workspace> {
    let cx = job.cx;
    let name = job.run.workspace(&job.task.id);
    workspaces::repair(cx)?;
    let workspace = match workspaces::list(cx)?
        .into_iter()
        .find(|workspace| workspace.name == name)
    {
        Some(workspace) => workspace,
        None => {
            let base = job
                .run
                .base()
                .context("this repository has no commit yet; make one first")?;
            workspaces::create(cx, &name, Some(base.as_str()), |checkout| {
                set_up(job, checkout)
            })?
        }
    };
    job.update_worker(|worker| worker.branch = Some(workspace.branch.clone()))?;

    // The worker starts in the same subfolder as the run, if that is tracked.
    let subfolder = job
        .run
        .folder
        .strip_prefix(&cx.checkout.root)
        .unwrap_or(Path::new(""));
    job.folder = workspace.path.join(subfolder).components().collect();
    if !job.folder.is_dir() {
        job.folder = workspace.path.clone();
    }
    Ok(workspace)
}

/// Merges the work of the tasks that this one needs, and runs the user's set-up.
fn set_up(job: &WorkerContext, checkout: &Checkout) -> Result<()> {
    for need in job.task.needs.iter().filter_map(|id| job.run.worker(id)) {
        let Some(revision) = revision_with_work_of(need, checkout)? else {
            continue;
        };
        let conflicts = merge::merge(
            checkout,
            &revision,
            &format!("Merge {} into {}", need.id, job.task.id),
        )?;
        ensure!(
            conflicts.is_empty(),
            "the work of {} conflicts in {}",
            text::list(&job.task.needs, 6),
            text::list(conflicts, 8)
        );
    }

    let should_stop = || job.is_run_ending();
    run_in_workspace(
        job.cx,
        On::WorkspaceCreate,
        checkout,
        &should_stop,
        |output| job.log("set-up", output),
    )
}

/// Returns the worker's branch, or its last commit if landing has removed the branch.
fn revision_with_work_of(worker: &Worker, checkout: &Checkout) -> Result<Option<String>> {
    if let Some(branch) = &worker.branch
        && refs::branch_tip(&checkout.root, branch)?.is_some()
    {
        return Ok(Some(branch.clone()));
    }
    Ok(worker.commit().map(String::from))
}

/// Whether the worker was denied a tool, and has changed no file.
pub(super) fn was_denied_all_changes(
    job: &WorkerContext,
    workspace: &Workspace,
    attempt: &Attempt,
) -> Result<bool> {
    if attempt.denied.is_empty() || attempt.has_written {
        return Ok(false);
    }
    Ok(workspaces::inventory(job.cx, workspace)?
        .uncommitted
        .is_empty())
}

/// Finds a submodule with changes or commits that exist only in the workspace.
pub(super) fn find_changed_submodule(
    job: &WorkerContext,
    workspace: &Workspace,
) -> Result<Option<String>> {
    let mut paths = workspaces::inventory(job.cx, workspace)?.uncommitted;
    paths.retain(|path| workspace.path.join(path).join(".git").exists());
    paths.extend(refs::unpushed_submodules(&Checkout::discover(
        &workspace.path,
    ))?);
    Ok(paths.into_iter().next())
}

/// Commits what the worker has left, and returns the workspace's HEAD.
pub(super) fn commit_work(
    job: &WorkerContext,
    workspace: &Workspace,
    attempt: &Attempt,
) -> Result<Option<CommitId>> {
    let state = attempt.end.state;
    let subject = subject_for(&attempt.answer, &job.task.prompt);
    let mut body = format!("By {} of the run {}", job.task.id, job.run.id());
    if state != RunState::Done {
        body += &format!(" ({state})");
    }

    workspaces::commit_work(job.cx, workspace, &format!("{subject}\n\n{body}."))?;
    refs::resolve(&workspace.path, "HEAD")
}
