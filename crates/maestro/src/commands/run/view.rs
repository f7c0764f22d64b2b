//! Showing runs.

use std::path::PathBuf;
use std::time::Duration;

use anyhow::Result;
use indicatif::{MultiProgress, ProgressBar, ProgressStyle};
use maestro_core::{AgentId, Context, Run, Stage, Timestamp, Worker, fs, text};
use serde::Serialize;
use serde_json::{Value, json};

use crate::cli::Format;
use crate::ui::output::{bold, dim};

/// The JSON of `maestro run status`.
#[derive(Serialize)]
pub(crate) struct RunStatus {
    id: String,
    pub(crate) state: Stage,
    conductor: Option<AgentId>,
    cost_usd: f64,
    seconds: u64,
    landed: bool,
    workers: Vec<WorkerStatus>,
    #[serde(skip)]
    line: String,
}

#[derive(Serialize)]
struct WorkerStatus {
    id: String,
    state: Stage,
    out: PathBuf,
    steps: u64,
    percent: Option<u8>,
    phase: String,
    cost_usd: Option<f64>,
    seconds: u64,
    branch: Option<String>,
    cause: String,
}

impl RunStatus {
    pub(crate) fn of(run: &Run) -> Self {
        let worker = |worker: &Worker| {
            let Worker {
                id,
                state,
                steps,
                percent,
                phase,
                cost_usd,
                branch,
                cause,
                ..
            } = worker.clone();
            WorkerStatus {
                out: run.out(&id),
                id,
                state,
                steps,
                percent,
                phase,
                cost_usd,
                seconds: worker.seconds(),
                branch,
                cause,
            }
        };
        let seconds = run
            .ended
            .unwrap_or_else(Timestamp::now)
            .since(run.started)
            .as_secs();
        Self {
            id: run.id.clone(),
            state: run.state,
            conductor: run.conductor.clone(),
            cost_usd: run.cost(),
            seconds,
            landed: run.landed,
            workers: run.workers.iter().map(worker).collect(),
            line: run.line(),
        }
    }
}

fn spending(cost: Option<f64>, seconds: u64) -> String {
    cost.map(|cost| format!("${cost:.2}, ")).unwrap_or_default()
        + &text::span(Duration::from_secs(seconds))
}

impl std::fmt::Display for RunStatus {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let (state, workers) = (
            if self.landed {
                "landed"
            } else {
                self.state.as_str()
            },
            self.line.strip_prefix(&self.id).unwrap_or_default(),
        );
        write!(
            f,
            "{} {state}, {}{workers}",
            self.id,
            spending(Some(self.cost_usd), self.seconds)
        )
    }
}

pub(super) fn list(runs: &[Run], format: Format) -> Result<()> {
    let runs: Vec<RunStatus> = runs.iter().map(RunStatus::of).collect();
    match (format.json, runs.is_empty()) {
        (true, _) => say!("{}", json!({ "runs": runs })),
        (_, true) => say!("There is no run here."),
        _ => say!(
            "{}",
            runs.iter()
                .map(ToString::to_string)
                .collect::<Vec<_>>()
                .join("\n")
        ),
    }
    Ok(())
}

pub(super) fn status(run: &Run, format: Format) -> Result<()> {
    let status = RunStatus::of(run);
    if format.json {
        say!("{}", json!(status));
        return Ok(());
    }
    say!(
        "{} {}, {}",
        bold(&run.id),
        run.state,
        spending(Some(status.cost_usd), status.seconds)
    );
    for worker in &run.workers {
        let more = if worker.state == Stage::Done {
            text::path(&run.result(&worker.id))
        } else {
            text::plain(&worker.cause)
        };
        say!(
            "  {:<24} {:<12} {}",
            worker.summary(),
            spending(worker.cost_usd, worker.seconds()),
            dim(more)
        );
    }
    Ok(())
}

/// Waits for the run's end, with a bar for each worker if stderr is a terminal.
pub(super) fn follow(cx: &Context, run: &Run) -> Result<Run> {
    let (bars, style) = (
        MultiProgress::new(),
        ProgressStyle::with_template("{bar:24} {wide_msg}")?,
    );
    let bars: Vec<ProgressBar> = run
        .workers
        .iter()
        .map(|_| bars.add(ProgressBar::new(100).with_style(style.clone())))
        .collect();
    loop {
        let run = Run::find(cx, &run.id)?;
        if run.state.is_over() {
            bars.iter().for_each(ProgressBar::finish_and_clear);
            return Ok(run);
        }
        for (bar, worker) in bars.iter().zip(&run.workers) {
            bar.set_position(if worker.state == Stage::Done {
                100
            } else {
                worker.percent.unwrap_or(0).into()
            });
            bar.set_message(format!(
                "{}  {}",
                worker.summary(),
                spending(worker.cost_usd, worker.seconds())
            ));
        }
        std::thread::sleep(Duration::from_millis(25));
    }
}

pub(super) fn logs(run: &Run, worker: Option<&str>, format: Format) -> Result<()> {
    let bytes = fs::read_optional(&run.dir().join("events.jsonl"))?.unwrap_or_default();
    let events = bytes
        .split(|byte| *byte == b'\n')
        .filter_map(|line| serde_json::from_slice::<Value>(line).ok());
    for event in events.filter(|event| worker.is_none_or(|worker| event["worker"] == worker)) {
        let field = |name: &str| text::plain(event[name].as_str().unwrap_or_default());
        match format.json {
            true => say!("{event}"),
            false => say!(
                "{} {:<4} {:<9} {}",
                dim(field("time")),
                field("worker"),
                field("event"),
                field("detail")
            ),
        }
    }
    if format.json {
        Ok(())
    } else {
        status(run, format)
    }
}
