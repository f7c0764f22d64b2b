//! Merging a run's branches, checking the result, and only then moving the user's branch.

use std::time::Duration;

use anyhow::{Context as _, Result, anyhow, bail, ensure};
use maestro_commands::{Occasion, Stop, execute, run_in_workspace};
use maestro_core::{Checkout, Context, Entry, Logged, On, Plan, Run, Stage, UserCommand, text};
use maestro_work::{Git, Repository};

pub struct Landed {
    pub commit: String,
    pub workers: Vec<String>,
}

/// A worker's id and its branch.
type Part = (String, String);

/// With `partial`, lands the workers that are done although others are not. `say` gets what commands print.
pub fn land(
    cx: &Context,
    id: &str,
    partial: bool,
    stop: Stop,
    say: &dyn Fn(&str),
) -> Result<Landed> {
    let _turn = cx
        .store
        .await_duty("land", Duration::from_secs(5))
        .context("another run is landing; try again when that is over")?;
    let run = Run::find(cx, id)?;
    let (id, cx) = (&run.id, &cx.at(&run.folder)?);
    ensure!(
        run.state.is_over(),
        "{id} is not over: {}; run `maestro run wait {id}` first",
        run.line()
    );
    ensure!(!run.landed, "{id} has landed already");
    ensure!(
        partial || run.state == Stage::Done,
        "not every worker is done: {}; `maestro run resume {id}` runs the rest, and --partial lands what is done",
        run.line()
    );
    Repository(&cx.checkout).ensure_not_midway()?;
    // Passing over a check that the project asks for would be worse than stopping.
    let problems: Vec<String> = cx.config.problems.iter().map(ToString::to_string).collect();
    ensure!(
        !cx.config
            .withheld
            .iter()
            .any(|key| key == "runs.check" || key == "*"),
        "nothing has landed, because runs.check cannot be told: {}",
        problems.join("\n")
    );
    let plan: Plan = cx
        .store
        .load(id)?
        .context("the run's plan is damaged or gone")?;
    let ordered = plan.ordered().map_err(|cause| anyhow!(cause))?;
    let done = ordered
        .iter()
        .filter(|task| task.writes)
        .filter_map(|task| run.worker(&task.id))
        .filter(|worker| worker.state == Stage::Done);
    let mut parts: Vec<Part> = done
        .filter_map(|worker| Some((worker.id.clone(), worker.branch.clone()?)))
        .collect();
    parts.retain(|(_, branch)| {
        Git::commit(&cx.checkout.root, branch).is_ok_and(|commit| commit.is_some())
    });
    ensure!(
        !parts.is_empty(),
        "{id} has nothing to land: no worker that writes is done"
    );
    let base = run.base.clone().unwrap_or_default();
    ensure!(
        Repository(&cx.checkout)
            .git(["merge-base", "--is-ancestor", &base, "HEAD"])
            .succeeds()?,
        "{id} started from {base:.8}, which is not on this branch, so other commits would come along; switch back, or cherry-pick from {}",
        text::list(parts.iter().map(|(_, branch)| branch), 8)
    );
    let commit = merge_and_move(cx, &run, &parts, stop, say).context("nothing has landed")?;
    Run::update(cx, id, |run| run.landed = run.state == Stage::Done)?;
    cx.store
        .record(&Entry::new(Logged::Run, None).detail(&format!("{id} landed as {commit:.8}")))?;
    let is_left = |worker: &&maestro_core::Worker| {
        cx.store
            .load::<maestro_core::Workspace>(run.workspace(&worker.id))
            .is_ok_and(|left| left.is_some())
    };
    for worker in run
        .workers
        .iter()
        .filter(|worker| worker.state == Stage::Done)
        .filter(is_left)
    {
        let tear_down =
            |checkout: &Checkout| run_in_workspace(cx, On::WorkspaceRemove, checkout, stop, say);
        if let Err(error) =
            maestro_work::remove_workspace(cx, &run.workspace(&worker.id), false, tear_down)
        {
            say(&format!("warning: a workspace stays: {error:#}"));
        }
    }
    crate::prune(cx)?;
    Ok(Landed {
        commit,
        workers: parts.into_iter().map(|(id, _)| id).collect(),
    })
}

fn merge_and_move(
    cx: &Context,
    run: &Run,
    parts: &[Part],
    stop: Stop,
    say: &dyn Fn(&str),
) -> Result<String> {
    for _ in 0..3 {
        let head =
            Git::commit(&cx.checkout.root, "HEAD")?.context("this checkout has no commit")?;
        let landed = maestro_work::in_scratch_workspace(
            cx,
            &format!("land-{}", run.id),
            &head,
            |scratch| {
                merge_all(run, parts, scratch)?;
                let commit = Git::commit(&scratch.root, "HEAD")?.unwrap_or_default();
                ensure!(
                    commit != head,
                    "the workers changed nothing that git tracks and this branch lacks; their workspaces stay, and `maestro workspace remove` removes one"
                );
                check(cx, parts, scratch, stop, say)?;
                ensure!(!stop(), "it was interrupted");
                let behind = maestro_work::fast_forward(cx, &head, &commit)?;
                if let Some(files) = behind.as_ref().filter(|files| !files.is_empty()) {
                    say(&format!(
                        "warning: the working copies of {} changed meanwhile and lack the landed lines; `git diff` shows them as removed",
                        text::list(files, 20)
                    ));
                }
                Ok(behind.map(|_| commit))
            },
        )?;
        if let Some(commit) = landed {
            return Ok(commit);
        }
    }
    bail!("the branch kept moving while the result was checked; try again")
}

fn merge_all(run: &Run, parts: &[Part], scratch: &Checkout) -> Result<()> {
    for (index, (worker, branch)) in parts.iter().enumerate() {
        let files =
            Repository(scratch).merge(branch, &format!("Merge {worker} of the run {}", run.id))?;
        if !files.is_empty() {
            let base = run.base.as_deref().unwrap_or("HEAD");
            let has_changed = |(_, other): &&Part| {
                Repository(scratch)
                    .git(["diff", "--quiet", base, other])
                    .paths(&files)
                    .succeeds()
                    .is_ok_and(|same| !same)
            };
            let others = text::list(
                parts[..index].iter().filter(has_changed).map(|(id, _)| id),
                8,
            );
            let others = if others.is_empty() {
                "your branch".to_owned()
            } else {
                others
            };
            bail!(
                "{worker} conflicts with {others} in {}; resolve that on the branch {branch}, in its workspace, and land again",
                text::list(files, 12)
            );
        }
    }
    Ok(())
}

fn check(
    cx: &Context,
    parts: &[Part],
    scratch: &Checkout,
    stop: Stop,
    say: &dyn Fn(&str),
) -> Result<()> {
    let Some(check) = &cx.config.settings.runs_check else {
        return Ok(());
    };
    run_in_workspace(cx, On::WorkspaceCreate, scratch, stop, say)?;
    let timeout = Duration::from_secs(cx.config.settings.runs_timeout_seconds);
    let command = UserCommand {
        event: On::WorkerStop,
        name: "runs.check".to_owned(),
        command: check.clone(),
        timeout,
        dialect: maestro_core::Dialect::Amux,
        ..UserCommand::default()
    };
    let (executed, _) = execute(
        cx,
        &command,
        &Occasion::new(cx, On::WorkerStop, scratch, None, serde_json::Value::Null),
        stop,
    );
    if let Err(error) = run_in_workspace(cx, On::WorkspaceRemove, scratch, stop, say) {
        say(&format!("warning: {error:#}"));
    }
    if executed.code != Some(0) {
        let changed = Repository(scratch).differing(
            &scratch.root,
            &Git::commit(&cx.checkout.root, "HEAD")?.unwrap_or_default(),
            &[],
        )?;
        let said = executed.stdout + &executed.stderr;

        bail!(
            "`{check}` {} on the merged work of {}, which changes {}:\n{}",
            if executed.timed_out {
                "timed out"
            } else {
                "failed"
            },
            text::list(parts.iter().map(|(id, _)| id), 12),
            text::list(changed, 12),
            text::last_lines(&said, 30)
        );
    }
    Ok(())
}
