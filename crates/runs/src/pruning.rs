//! Forgetting old runs.

use anyhow::Result;
use maestro_core::{Context, IoContext, Plan, Run, Timestamp, fs};

const KEPT: usize = 50;

/// Removes finished runs beyond the latest few or `versions.keep_days`, unless a workspace of theirs is left.
pub fn prune(cx: &Context) -> Result<()> {
    let (runs, workspaces) = (Run::all(cx)?, maestro_work::workspaces(cx)?);
    let days = cx.config.settings.keep_days.max(1);
    for (newer, run) in runs.iter().rev().enumerate() {
        let is_old = run.ended.is_some_and(|ended| {
            newer >= KEPT || Timestamp::now().since(ended).as_secs() / 86_400 >= days
        });
        let holds_work = run.workers.iter().any(|worker| {
            workspaces
                .iter()
                .any(|workspace| workspace.name == run.workspace(&worker.id))
        });
        if is_old && !holds_work {
            maestro_work::forget_outputs(cx, &run.dir())?;
            fs::optional(std::fs::remove_dir_all(run.dir())).at("remove", &run.dir())?;
            let locked = cx.store.lock()?;
            locked
                .remove::<Run>(&run.id)
                .and_then(|()| locked.remove::<Plan>(&run.id))?;
        }
    }
    Ok(())
}
