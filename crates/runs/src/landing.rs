//! Merges a run's branches, checks the result, and only then moves the user's branch.

use std::time::Duration;

use anyhow::{Context as _, Result, bail, ensure};
use maestro_commands::{CommandEvent, ShouldStop, execute, run_in_workspace};
use maestro_core::{
    Checkout, CommitId, Context, Dialect, Entry, EntryKind, On, Run, RunId, RunState, UserCommand,
    Workspace, runs, text,
};
use maestro_git::{Git, history, merge, refs, status};
use maestro_work::FastForward;
use maestro_work::workspaces::{self, UnmergedWork};
use serde_json::Value;

/// How often landing starts again because the user's branch has moved.
const MAX_ATTEMPTS: usize = 3;

/// How to land a run.
pub struct Landing<'a> {
    pub unfinished: UnfinishedWorkers,
    pub should_stop: ShouldStop<'a>,
    /// Gets warnings, and what the user's commands print.
    pub say: &'a dyn Fn(&str),
}

/// What to do if not every worker is done.
#[derive(Clone, Copy, PartialEq)]
pub enum UnfinishedWorkers {
    Refuse,
    LeaveOut,
}

pub struct LandedRun {
    pub commit: CommitId,
    pub workers: Vec<String>,
}

struct WorkerBranch {
    worker: String,
    branch: String,
}

/// Merges the branches of a run's workers, checks the result, and moves the user's branch to it.
pub fn land_run(cx: &Context, id: &RunId, landing: &Landing) -> Result<LandedRun> {
    let _lease = cx
        .store
        .wait_for_lease("land", Duration::from_secs(5))
        .context("another run is landing; try again when that is over")?;
    let run = runs::recover(cx, id)?;
    let id = run.id();
    let cx = &cx.at(&run.folder)?;
    ensure_ready(cx, &run, landing.unfinished)?;

    let branches = branches_to_land(cx, &run)?;
    ensure!(
        !branches.is_empty(),
        "{id} has nothing to land: no worker that writes is done"
    );
    let base = run
        .base()
        .context("the run's record names no commit that it started from")?;
    let head = refs::head(&cx.checkout)?.context("this branch has no commit; switch back")?;
    ensure!(
        maestro_git::history::contains(&cx.checkout, &head, &base)?,
        "{id} started from {}, which is not on this branch, so other commits would come along; \
         switch back, or cherry-pick from {}",
        base.short(),
        text::list(branches.iter().map(|part| &part.branch), 8)
    );

    let merger = Merger {
        cx,
        run: &run,
        base,
        branches: &branches,
        landing,
    };
    let commit = merger.merge_and_move().context("nothing has landed")?;
    runs::update(cx, &id, |run| run.landed = run.state == RunState::Done)?;
    let detail = format!("{id} landed as {}", commit.short());
    cx.store
        .record(&Entry::new(EntryKind::Run, None).detail(&detail))?;

    remove_workspaces(cx, &run, landing)?;
    crate::pruning::prune(cx)?;
    let workers = branches.into_iter().map(|part| part.worker).collect();
    Ok(LandedRun { commit, workers })
}

fn ensure_ready(cx: &Context, run: &Run, unfinished: UnfinishedWorkers) -> Result<()> {
    let id = run.id();
    let line = run.line();
    ensure!(
        run.state.is_over(),
        "{id} is not over: {line}; run `maestro run wait {id}` first"
    );
    ensure!(!run.landed, "{id} has landed already");
    ensure!(
        run.state == RunState::Done || unfinished == UnfinishedWorkers::LeaveOut,
        "not every worker is done: {line}; `maestro run resume {id}` runs the rest, \
         and --partial lands what is done"
    );
    merge::ensure_no_operation_in_progress(&cx.checkout)?;

    // Passing over a check that the project asks for would be worse than stopping.
    if cx.config.is_withheld("runs.check") {
        let problems: Vec<String> = cx.config.problems.iter().map(ToString::to_string).collect();
        bail!(
            "nothing has landed, because runs.check may be in a file that is not trusted \
             or not valid: {}",
            problems.join("\n")
        );
    }
    Ok(())
}

/// Returns the branches of the workers that wrote and are done, each after those that it needs.
fn branches_to_land(cx: &Context, run: &Run) -> Result<Vec<WorkerBranch>> {
    let plan = crate::control::load_plan(cx, &run.id())?;

    let mut branches = Vec::new();
    for task in plan.ordered().map_err(anyhow::Error::msg)? {
        let Some(worker) = run.worker(&task.id) else {
            continue;
        };
        // The branch is gone if an earlier, partial landing took it.
        if task.writes
            && worker.state == RunState::Done
            && let Some(branch) = &worker.branch
            && refs::branch_tip(&cx.checkout.root, branch)?.is_some()
        {
            branches.push(WorkerBranch {
                worker: worker.id.clone(),
                branch: branch.clone(),
            });
        }
    }
    Ok(branches)
}

fn remove_workspaces(cx: &Context, run: &Run, landing: &Landing) -> Result<()> {
    for worker in &run.workers {
        let name = run.workspace(&worker.id);
        if worker.state != RunState::Done || cx.store.load::<Workspace>(&name)?.is_none() {
            continue;
        }

        let tear_down =
            |checkout: &Checkout| landing.run_commands(cx, On::WorkspaceRemove, checkout);
        match workspaces::remove(cx, &name, UnmergedWork::Refuse, tear_down) {
            Ok(remains) => {
                for process in remains.processes.iter().map(maestro_work::describe_process) {
                    (landing.say)(&format!("warning: {process} is still running from {name}"));
                }
            }
            Err(error) => (landing.say)(&format!("warning: a workspace stays: {error:#}")),
        }
    }
    Ok(())
}

impl Landing<'_> {
    fn run_commands(&self, cx: &Context, event: On, checkout: &Checkout) -> Result<()> {
        run_in_workspace(cx, event, checkout, self.should_stop, self.say)
    }
}

struct Merger<'a> {
    cx: &'a Context,
    run: &'a Run,
    base: CommitId,
    branches: &'a [WorkerBranch],
    landing: &'a Landing<'a>,
}

impl Merger<'_> {
    /// Returns the commit that the user's branch has moved to.
    fn merge_and_move(&self) -> Result<CommitId> {
        let scratch_name = format!("land-{}", self.run.id());
        for _ in 0..MAX_ATTEMPTS {
            let head = refs::head(&self.cx.checkout)?.context("this checkout has no commit")?;
            let attempt = |scratch: &Checkout| self.try_on(&head, scratch);
            if let Some(commit) =
                workspaces::in_scratch(self.cx, &scratch_name, head.as_str(), attempt)?
            {
                return Ok(commit);
            }
        }
        bail!("the branch kept moving while the result was checked; try again")
    }

    /// Merges, checks and lands on top of `head`. Returns `None` if the branch has left `head`.
    fn try_on(&self, head: &CommitId, scratch: &Checkout) -> Result<Option<CommitId>> {
        self.merge_branches(scratch)?;
        let commit = refs::head(scratch)?.context("the merged checkout has no commit")?;
        ensure!(
            commit != *head,
            "the workers changed nothing that git tracks and this branch lacks; \
             their workspaces stay, and `maestro workspace remove` removes one"
        );

        self.run_check(head, scratch)?;
        ensure!(!(self.landing.should_stop)(), "it was interrupted");

        let FastForward::Done { not_updated } =
            maestro_work::fast_forward_checkout(self.cx, head, &commit)?
        else {
            return Ok(None);
        };
        if !not_updated.is_empty() {
            (self.landing.say)(&format!(
                "warning: the working copies of {} changed meanwhile and lack the landed lines; \
                 `git diff` shows them as removed",
                text::list(not_updated, 20)
            ));
        }
        Ok(Some(commit))
    }

    fn merge_branches(&self, scratch: &Checkout) -> Result<()> {
        for (index, WorkerBranch { worker, branch }) in self.branches.iter().enumerate() {
            let tip =
                refs::branch_tip(&scratch.root, branch)?.context("a worker's branch has gone")?;
            let subject = history::subject(scratch, &tip)?;
            let message = format!("Merge {worker} of the run {}: {subject}", self.run.id());
            let conflicts = merge::merge(scratch, branch, &message)?;
            if !conflicts.is_empty() {
                bail!(
                    "{worker} conflicts with {} in {}.\n{}",
                    self.who_changed(scratch, &self.branches[..index], &conflicts)?,
                    text::list(&conflicts, 12),
                    self.explain_resolving(scratch, worker, branch)?
                );
            }
        }
        Ok(())
    }

    /// Says how to meet the same conflict where it can be resolved, and how to go on from there.
    fn explain_resolving(&self, scratch: &Checkout, worker: &str, branch: &str) -> Result<String> {
        let id = self.run.id();
        let name = self.run.workspace(worker);
        let merged_so_far = refs::head(scratch)?.context("the merged checkout has no commit")?;

        let place = match self.cx.store.load::<Workspace>(&name)? {
            Some(workspace) => format!(
                "In its workspace {name}, run:\n  git -C {} merge",
                text::quote(&text::path(&workspace.path))
            ),
            None => format!("On its branch {branch}, run:\n  git merge"),
        };
        Ok(format!(
            "{place} {}\nResolve that and commit it, and then run `maestro run land {id}` again.",
            merged_so_far.short()
        ))
    }

    /// Names the workers among `merged` that changed these files, or else the user's branch.
    fn who_changed(
        &self,
        scratch: &Checkout,
        merged: &[WorkerBranch],
        files: &[String],
    ) -> Result<String> {
        let mut workers = Vec::new();
        for WorkerBranch { worker, branch } in merged {
            let diff = Git::new(
                &scratch.root,
                ["diff", "--quiet", self.base.as_str(), branch],
            );
            let is_unchanged = diff.paths(files).false_on_exit_1()?;
            if !is_unchanged {
                workers.push(worker);
            }
        }

        if workers.is_empty() {
            return Ok("your branch".to_owned());
        }
        Ok(text::list(workers, 8))
    }

    /// Runs `runs.check` on the merged work, between the workspace set-up and tear-down.
    fn run_check(&self, head: &CommitId, scratch: &Checkout) -> Result<()> {
        let cx = self.cx;
        let Some(check) = &cx.config.settings.runs_check else {
            return Ok(());
        };
        let command = UserCommand {
            event: On::WorkerStop,
            name: "runs.check".to_owned(),
            command: check.clone(),
            timeout: Duration::from_secs(cx.config.settings.runs_timeout_seconds),
            // In this dialect a command gets no input, and only its exit code counts.
            dialect: Dialect::Amux,
            ..UserCommand::default()
        };

        self.landing
            .run_commands(cx, On::WorkspaceCreate, scratch)?;
        let event = CommandEvent::new(cx, On::WorkerStop, scratch, None, Value::Null);
        let (output, _) = execute(cx, &command, &event, self.landing.should_stop);
        if let Err(error) = self.landing.run_commands(cx, On::WorkspaceRemove, scratch) {
            (self.landing.say)(&format!("warning: {error:#}"));
        }
        if output.code == Some(0) {
            return Ok(());
        }

        let ending = if output.timed_out {
            "timed out"
        } else {
            "failed"
        };
        let workers = text::list(self.branches.iter().map(|part| &part.worker), 12);
        let files = text::list(
            status::differing_from(&scratch.root, head.as_str(), &[])?,
            12,
        );
        let printed = output.stdout + &output.stderr;
        bail!(
            "`{check}` {ending} on the merged work of {workers}, which changes {files}:\n{}",
            text::last_lines(&printed, 30)
        )
    }
}
