//! Forgets old runs.

use anyhow::Result;
use maestro_core::{Context, Plan, Run, Timestamp, fs, runs};
use maestro_work::workspaces;

const RUNS_KEPT: usize = 50;
const SECONDS_PER_DAY: u64 = 86_400;

/// Removes the finished runs beyond the latest few or `versions.keep_days`, unless a workspace of
/// theirs is left.
pub fn prune(cx: &Context) -> Result<()> {
    let all_runs = runs::recover_all(cx)?;
    workspaces::repair(cx)?;
    let workspaces = workspaces::list(cx)?;
    let keep_days = cx.config.settings.keep_days.max(1);

    for (newer_runs, run) in all_runs.iter().rev().enumerate() {
        let Some(ended) = run.ended else { continue };
        let age_in_days = Timestamp::now().since(ended).as_secs() / SECONDS_PER_DAY;
        let is_old = newer_runs >= RUNS_KEPT || age_in_days >= keep_days;

        let mut workspace_names = run.workers.iter().map(|worker| run.workspace(&worker.id));
        let has_workspace =
            workspace_names.any(|name| workspaces.iter().any(|workspace| workspace.name == name));
        if is_old && !has_workspace {
            remove(cx, run)?;
        }
    }
    Ok(())
}

fn remove(cx: &Context, run: &Run) -> Result<()> {
    maestro_work::forget_outputs(cx, &run.dir())?;
    fs::remove_folder(&run.dir())?;

    let locked = cx.store.lock()?;
    locked.remove::<Run>(run.id())?;
    Ok(locked.remove::<Plan>(run.id())?)
}
