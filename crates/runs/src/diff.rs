//! What a run's workers have changed.

use anyhow::Result;
use maestro_core::{CommitId, Context, Run, Worker};
use maestro_git::{Git, refs};

/// How much of a change is shown.
#[derive(Clone, Copy, PartialEq)]
pub enum DiffForm {
    Patch,
    Stat,
}

/// Returns what a worker has committed, without the work of the tasks that it needed.
pub fn diff_of_worker(cx: &Context, run: &Run, worker: &Worker, form: DiffForm) -> Result<Vec<u8>> {
    let (Some(base), Some(tip)) = (run.base(), tip_of(cx, worker)?) else {
        return Ok(Vec::new());
    };
    let plan = crate::control::load_plan(cx, &run.id())?;

    let mut own_commits = Git::new(
        &cx.checkout.root,
        ["rev-list", "--first-parent", "--no-merges"],
    )
    .args([tip.as_str(), "--not", base.as_str()]);
    let needs = plan
        .tasks
        .iter()
        .filter(|task| task.id == worker.id)
        .flat_map(|task| &task.needs);
    for need in needs.filter_map(|id| run.worker(id)) {
        own_commits = own_commits.args(need.commit().map(String::from));
    }
    let commits = own_commits.text()?;
    let (Some(last), Some(first)) = (commits.lines().next(), commits.lines().last()) else {
        return Ok(Vec::new());
    };

    let option = if form == DiffForm::Stat {
        "--stat"
    } else {
        "--binary"
    };
    Git::new(
        &cx.checkout.root,
        ["diff-tree", "-r", "-M", option, &format!("{first}^"), last],
    )
    .bytes()
}

/// The worker's branch, or its last commit if landing has removed that.
pub(crate) fn tip_of(cx: &Context, worker: &Worker) -> Result<Option<CommitId>> {
    if let Some(branch) = &worker.branch
        && let Some(tip) = refs::branch_tip(&cx.checkout.root, branch)?
    {
        return Ok(Some(tip));
    }
    Ok(worker.commit())
}
