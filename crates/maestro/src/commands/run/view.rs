//! Shows runs.

use std::fmt;
use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Result, ensure};
use indicatif::{MultiProgress, ProgressBar, ProgressStyle};
use maestro_core::{AgentId, Context, Run, RunId, RunState, Timestamp, Worker, fs, runs, text};
use maestro_runs::DiffForm;
use serde::Serialize;
use serde_json::{Value, json};

use crate::commands::history::print_content;
use crate::ui::Format;
use crate::ui::columns::pad;
use crate::ui::style::{bold, dim, warning};

/// The JSON of `maestro run status`.
#[derive(Serialize)]
pub(crate) struct RunStatus {
    id: RunId,
    pub(crate) state: RunState,
    conductor: Option<AgentId>,
    cost_usd: f64,
    seconds: u64,
    landed: bool,
    workers: Vec<WorkerStatus>,
    #[serde(skip)]
    workers_summary: String,
}

#[derive(Serialize)]
struct WorkerStatus {
    id: String,
    state: RunState,
    out: PathBuf,
    steps: u64,
    percent: Option<u8>,
    phase: String,
    cost_usd: Option<f64>,
    seconds: u64,
    branch: Option<String>,
    cause: String,
    denied: Vec<String>,
}

impl RunStatus {
    pub(crate) fn of(run: &Run) -> Self {
        Self {
            id: run.id(),
            state: run.state,
            conductor: run.conductor.clone(),
            cost_usd: run.cost(),
            seconds: run
                .ended
                .unwrap_or_else(Timestamp::now)
                .since(run.started)
                .as_secs(),
            landed: run.landed,
            workers: run
                .workers
                .iter()
                .map(|worker| WorkerStatus::of(run, worker))
                .collect(),
            workers_summary: run.workers_summary(),
        }
    }
}

impl WorkerStatus {
    fn of(run: &Run, worker: &Worker) -> Self {
        Self {
            id: worker.id.clone(),
            state: worker.state,
            out: run.out(&worker.id),
            steps: worker.steps,
            percent: worker.percent,
            phase: worker.phase.clone(),
            cost_usd: worker.cost_usd,
            seconds: worker.seconds(),
            branch: worker.branch.clone(),
            cause: worker.cause.clone(),
            denied: worker.denied.clone(),
        }
    }
}

impl fmt::Display for RunStatus {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let state = if self.landed {
            "landed"
        } else {
            self.state.as_str()
        };
        let spent = cost_and_time(Some(self.cost_usd), self.seconds);
        write!(f, "{} {state}, {spent} — {}", self.id, self.workers_summary)
    }
}

fn cost_and_time(cost_usd: Option<f64>, seconds: u64) -> String {
    let time = text::span(Duration::from_secs(seconds));
    match cost_usd {
        Some(cost) => format!("${cost:.2}, {time}"),
        None => time,
    }
}

pub(super) fn print_list(runs: &[Run], format: Format) -> Result<()> {
    let statuses: Vec<RunStatus> = runs.iter().map(RunStatus::of).collect();
    if format.json {
        say!("{}", json!({ "runs": statuses }));
        return Ok(());
    }

    if statuses.is_empty() {
        say!("There is no run here.");
    }
    for status in statuses {
        say!("{status}");
    }
    Ok(())
}

pub(super) fn print_status(run: &Run, format: Format) -> Result<()> {
    let status = RunStatus::of(run);
    if format.json {
        say!("{}", json!(status));
        return Ok(());
    }

    say!(
        "{} {}, {}",
        bold(&status.id),
        run.state,
        cost_and_time(Some(status.cost_usd), status.seconds)
    );
    for worker in &run.workers {
        let spent = cost_and_time(worker.cost_usd, worker.seconds());
        let detail = if worker.state == RunState::Done {
            text::path(&run.result(&worker.id))
        } else {
            text::plain(&worker.cause)
        };
        say!(
            "  {} {} {}",
            pad(&worker.summary(), 24),
            pad(&spent, 12),
            dim(detail)
        );
        for call in &worker.denied {
            say!("    {} {}", warning("denied"), text::plain(call));
        }
    }
    Ok(())
}

/// Waits for the run's end, with a bar for each worker if stderr is a terminal.
pub(super) fn wait_with_progress_bars(cx: &Context, run: &Run) -> Result<Run> {
    let display = MultiProgress::new();
    let style = ProgressStyle::with_template("{bar:24} {wide_msg}")?;
    let new_bar = |_: &Worker| display.add(ProgressBar::new(100).with_style(style.clone()));
    let bars: Vec<ProgressBar> = run.workers.iter().map(new_bar).collect();

    let mut run = run.clone();
    while !run.state.is_over() {
        for (bar, worker) in bars.iter().zip(&run.workers) {
            let percent = if worker.state == RunState::Done {
                100
            } else {
                worker.percent.unwrap_or(0)
            };
            let spent = cost_and_time(worker.cost_usd, worker.seconds());
            bar.set_position(percent.into());
            bar.set_message(format!("{}  {spent}", worker.summary()));
        }
        std::thread::sleep(Duration::from_millis(25));
        run = runs::recover(cx, &run.id())?;
    }

    for bar in bars {
        bar.finish_and_clear();
    }
    Ok(run)
}

/// Prints each worker's changes, or only one's, as a patch that `git apply` takes.
pub(super) fn print_diffs(
    cx: &Context,
    run: &Run,
    only: Option<&str>,
    form: DiffForm,
) -> Result<()> {
    ensure_has_worker(run, only)?;

    let mut has_changes = false;
    for worker in run
        .workers
        .iter()
        .filter(|worker| only.is_none_or(|id| worker.id == id))
    {
        let diff = maestro_runs::diff_of_worker(cx, run, worker, form)?;
        if !diff.is_empty() {
            say!("{}", bold(format!("# {}", worker.summary())));
            print_content(&diff)?;
            has_changes = true;
        }
    }
    if !has_changes {
        crate::ui::note("There are no changes. A worker's changes show here once it has ended.");
    }
    Ok(())
}

fn ensure_has_worker(run: &Run, worker: Option<&str>) -> Result<()> {
    if let Some(id) = worker {
        ensure!(
            run.worker(id).is_some(),
            "{} has no worker `{}`; `maestro run status {}` lists them",
            run.id(),
            text::plain(id),
            run.id()
        );
    }
    Ok(())
}

/// Prints the run's event log, or only one worker's part of it.
pub(super) fn print_events(run: &Run, worker: Option<&str>, format: Format) -> Result<()> {
    ensure_has_worker(run, worker)?;

    let log = fs::read_optional(&run.events_file())?.unwrap_or_default();
    for line in log.split(|byte| *byte == b'\n') {
        // The last line may still be being written.
        let Ok(event) = serde_json::from_slice::<Value>(line) else {
            continue;
        };
        if worker.is_some_and(|worker| event["worker"] != worker) {
            continue;
        }

        if format.json {
            say!("{event}");
        } else {
            let field = |name: &str| text::plain(event[name].as_str().unwrap_or_default());
            say!(
                "{} {} {} {}",
                dim(field("time")),
                pad(&field("worker"), 4),
                pad(&field("event"), 9),
                field("detail")
            );
        }
    }

    if !format.json {
        print_status(run, format)?;
    }
    Ok(())
}
