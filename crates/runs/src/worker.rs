//! One worker from start to end: its checkout, its attempts, and what it leaves.

use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context as _, Result, bail};
use maestro_commands::{Occasion, Reply, run_in_workspace, run_list, start_detached};
use maestro_core::process::poll_until;
use maestro_core::{
    AgentId, Author, Checkout, Context, Env, IoContext, On, Plan, Run, Stage, Task, Worker, fs,
    secrets, text,
};
use maestro_work::Repository;
use serde_json::{Value, json};

use crate::attempt::{Attempt, attempt};

/// One worker's surroundings.
pub(crate) struct Job<'a> {
    pub(crate) cx: &'a Context,
    pub(crate) run: &'a Run,
    pub(crate) task: &'a Task,
    pub(crate) plugin: &'a Path,
    /// Where its host runs.
    pub(crate) folder: PathBuf,
}

/// How the worker ended, and why, for the supervisor to record.
pub(crate) fn run(env: Env, run: &Run, plan: &Plan, task: &Task, plugin: &Path) -> (Stage, String) {
    let cx = match Context::open(env, &run.folder) {
        Ok(cx) => cx,
        Err(error) => return (Stage::Failed, error.to_string()),
    };
    let mut job = Job {
        cx: &cx,
        run,
        task,
        plugin,
        folder: run.folder.clone(),
    };
    let outcome = std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| job.work(plan)))
        .unwrap_or_else(|_| bail!("the supervisor met a bug"));
    let (state, cause) = outcome.unwrap_or_else(|error| {
        (
            if job.is_ending() {
                Stage::Cancelled
            } else {
                Stage::Failed
            },
            format!("{error:#}"),
        )
    });
    job.note(state.as_str(), &cause);
    job.fire(
        On::WorkerStop,
        json!({ "state": state, "cause": cause, "result": run.result(&task.id) }),
    );
    (state, cause)
}

fn builds_on_writers(plan: &Plan, task: &Task) -> bool {
    let mut reached: Vec<&String> = task.needs.iter().collect();
    for earlier in plan.ordered().unwrap_or_default().into_iter().rev() {
        if reached.contains(&&earlier.id) {
            if earlier.writes {
                return true;
            }
            reached.extend(&earlier.needs);
        }
    }
    false
}

impl Job<'_> {
    pub(crate) fn update(&self, change: impl FnOnce(&mut Worker)) -> Result<()> {
        Ok(Run::update(self.cx, &self.run.id, |run| {
            run.workers
                .iter_mut()
                .find(|worker| worker.id == self.task.id)
                .map_or((), change)
        })?)
    }

    /// The log is for people, and is no reason to fail a worker.
    pub(crate) fn note(&self, event: &str, detail: &str) {
        let _ = self.run.note(Some(&self.task.id), event, detail);
    }

    pub(crate) fn is_ending(&self) -> bool {
        self.cx
            .store
            .load::<Run>(&self.run.id)
            .is_ok_and(|run| run.is_none_or(|run| run.ending.is_some()))
    }

    /// Runs the user's commands, and says whether they want this worker finished.
    pub(crate) fn fire(&self, event: On, mut facts: Value) -> bool {
        let commands = self.cx.config.commands_on(event);
        if commands.is_empty() {
            return false;
        }
        let tool = facts["tool"].as_str().map(str::to_owned);
        (facts["id"], facts["out"]) = (json!(self.task.id), json!(self.run.out(&self.task.id)));
        let occasion = Occasion::new(
            self.cx,
            event,
            &Checkout::discover(&self.folder),
            None,
            json!({ "run": self.run.id, "worker": facts }),
        );
        let occasion = occasion
            .about(Vec::from_iter(tool))
            .with_variable("MAESTRO_RUN", &self.run.id)
            .with_variable("MAESTRO_WORKER", &self.task.id);
        let (detached, awaited): (Vec<_>, Vec<_>) = commands
            .into_iter()
            .partition(|command| command.is_async == Some(true));
        let reply = run_list(
            self.cx,
            &awaited,
            &occasion,
            &|| event == On::WorkerStep && self.is_ending(),
            |_, _, reply| {
                if let Reply::Failed(trouble) | Reply::Unheeded(trouble) = reply {
                    self.note("warning", trouble);
                }
            },
        );
        let mut results = Vec::from_iter(
            (!detached.is_empty())
                .then(|| start_detached(self.cx, detached, occasion, Duration::ZERO)),
        );
        if reply == Some(Reply::FinishRun) {
            results.push(
                Run::update(self.cx, &self.run.id, |run| {
                    run.ending = run.ending.or(Some(Stage::Done))
                })
                .map_err(Into::into),
            );
        }
        results
            .into_iter()
            .filter_map(Result::err)
            .for_each(|error| self.note("warning", &format!("{error:#}")));
        matches!(reply, Some(Reply::FinishWorker | Reply::FinishRun))
    }

    fn work(&mut self, plan: &Plan) -> Result<(Stage, String)> {
        let (cx, task, out) = (self.cx, self.task, self.run.out(&self.task.id));
        self.note("running", task.prompt.lines().next().unwrap_or_default());
        std::fs::create_dir_all(&out).at("create", &out)?;
        // A reader of others' changes needs a checkout that has them.
        let workspace = (task.writes || builds_on_writers(plan, task))
            .then(|| self.enter_workspace())
            .transpose()?;
        let (mut spent, mut commit) = (0.0, None);
        let mut last = attempt(self, &mut spent)?;
        for retry in 0..cx.config.settings.runs_retries {
            let pause = Duration::from_secs(1 << retry.min(6));
            if !last.may_pass {
                break;
            }
            self.note(
                "retry",
                &format!("in {}: {}", text::span(pause), last.cause),
            );
            if poll_until(pause, Duration::from_millis(100), || {
                self.is_ending().then_some(())
            })
            .is_some()
            {
                last.state = Stage::Cancelled;
                break;
            }
            last = attempt(self, &mut spent)?;
        }
        let kept = self.keep_outputs(&last);
        if let Some(workspace) = workspace.filter(|_| task.writes) {
            let state = if last.state == Stage::Done {
                String::new()
            } else {
                format!(" ({})", last.state)
            };
            let was_refused = last.denials > 0
                && maestro_work::inventory(cx, &workspace)?
                    .uncommitted
                    .is_empty();
            maestro_work::commit_workspace(
                cx,
                &workspace,
                &format!(
                    "{}\n\nBy {} of the run {}{state}.",
                    text::excerpt(task.prompt.lines().next().unwrap_or_default(), 72),
                    task.id,
                    self.run.id
                ),
            )?;
            commit = maestro_work::Git::commit(&workspace.path, "HEAD")?;
            if last.state == Stage::Done && was_refused && !last.has_written {
                return Ok((
                    Stage::Failed,
                    "it changed nothing, and was denied the tools that it asked for".to_owned(),
                ));
            }
        }
        // Without it, only a dependant that starts after a partial landing fails.
        let _ = self.update(|worker| worker.commit = commit);
        kept.map(|()| (last.state, last.cause))
    }

    /// Makes the worker's workspace, or finds the one that an earlier try left.
    fn enter_workspace(&mut self) -> Result<maestro_core::Workspace> {
        let (cx, name) = (self.cx, self.run.workspace(&self.task.id));
        let set_up = |checkout: &Checkout| {
            for need in self
                .task
                .needs
                .iter()
                .filter_map(|need| self.run.worker(need))
            {
                let exists = |branch: &&String| {
                    maestro_work::Git::commit(&checkout.root, branch)
                        .is_ok_and(|found| found.is_some())
                };
                let clashes = need
                    .branch
                    .as_ref()
                    .filter(exists)
                    .or(need.commit.as_ref())
                    .map(|branch| {
                        Repository(checkout)
                            .merge(branch, &format!("Merge {} into {}", need.id, self.task.id))
                    })
                    .transpose()?;
                if let Some(files) = clashes.filter(|files| !files.is_empty()) {
                    bail!(
                        "the work of {} conflicts in {}",
                        text::list(&self.task.needs, 6),
                        text::list(files, 8)
                    );
                }
            }
            run_in_workspace(
                cx,
                On::WorkspaceCreate,
                checkout,
                &|| self.is_ending(),
                |said| self.note("set-up", said),
            )
        };
        let workspace = match maestro_work::workspaces(cx)?
            .into_iter()
            .find(|workspace| workspace.name == name)
        {
            Some(workspace) => workspace,
            None => maestro_work::create_workspace(
                cx,
                &name,
                Some(
                    self.run
                        .base
                        .as_deref()
                        .context("this repository has no commit yet; make one first")?,
                ),
                set_up,
            )?,
        };
        self.update(|worker| worker.branch = Some(workspace.branch.clone()))?;
        let below = workspace.path.join(
            self.run
                .folder
                .strip_prefix(&cx.checkout.root)
                .unwrap_or(Path::new("")),
        );
        self.folder = if below.is_dir() {
            below.components().collect()
        } else {
            workspace.path.clone()
        };
        Ok(workspace)
    }

    /// Saves its answer, and all its outputs as versions: `git clean -x` removes them.
    fn keep_outputs(&self, last: &Attempt) -> Result<()> {
        let result = self.run.result(&self.task.id);
        if !last.answer.trim().is_empty() || last.state == Stage::Done && !result.exists() {
            // What the worker itself wrote under that name is not lost to its closing words.
            if let Some(own) = fs::read_optional(&result)?
                .filter(|own| own.trim_ascii() != last.answer.trim().as_bytes())
            {
                fs::write_atomically(&result.with_file_name("result.earlier.md"), &own, 0o644)?;
            }
            fs::write_atomically(
                &result,
                format!("{}\n", secrets::mask_evident(last.answer.trim_end())).as_bytes(),
                0o644,
            )?;
        }
        let author = last.session.as_ref().map_or(Author::Outside, |session| {
            Author::Agent(AgentId::new(session))
        });
        let entries = walkdir::WalkDir::new(self.run.out(&self.task.id))
            .into_iter()
            .flatten()
            .filter(|entry| !entry.file_type().is_dir());
        let files = entries
            .take(1000)
            .map(walkdir::DirEntry::into_path)
            .chain([self.run.folder.join(Run::HOME).join(".gitignore")]);
        files
            .filter_map(|path| self.cx.checkout.locate(&path))
            .try_for_each(|file| maestro_work::keep_output(self.cx, &file, &author))
    }
}
