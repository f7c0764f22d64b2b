//! Running a worker's host once.

use std::time::{Duration, Instant};

use anyhow::Result;
use maestro_core::process::{self, Limits, Signal};
use maestro_core::{Agent, Host, Logged, On, ProcessId, Stage, Worker, text};
use serde_json::json;

use crate::hosts;
use crate::stream::{Happening, Stream};
use crate::worker::Job;

/// How long a host has to end its session after SIGTERM.
const GRACE: Duration = Duration::from_secs(3);
const LOOK: Duration = Duration::from_millis(50);

pub(crate) struct Attempt {
    pub(crate) state: Stage,
    pub(crate) cause: String,
    /// The failure is the API's, and of a kind that passes.
    pub(crate) may_pass: bool,
    pub(crate) answer: String,
    pub(crate) session: Option<String>,
    pub(crate) denials: usize,
    pub(crate) has_written: bool,
}

/// `spent` is what earlier attempts have cost.
pub(crate) fn attempt(job: &Job, spent: &mut f64) -> Result<Attempt> {
    let settings = &job.cx.config.settings;
    let host = job.task.host.unwrap_or(settings.runs_host);
    let mut command = hosts::command(job, host, (settings.runs_max_cost_usd - *spent).max(0.01))?;
    let (mut stream, mut process, timeout) = (
        Stream::default(),
        None,
        Duration::from_secs(settings.runs_timeout_seconds),
    );
    let (started, mut looked) = (Instant::now(), Instant::now());
    let mut verdict: Option<(Stage, String)> = None;
    let mut signalled: Option<Instant> = None;
    let mut watch = |pid: u32, output: &mut Vec<u8>| {
        // A store that fails costs only the display of progress.
        if process.is_none() {
            process = Some(ProcessId::of(pid));
            let _ = job.update(|worker| worker.process = process);
        }
        for happening in stream.take(output) {
            let _ = match happening {
                Happening::Step(tool, detail) => {
                    job.note("step", &format!("{tool} {detail}"));
                    if verdict.is_none()
                        && job.fire(
                            On::WorkerStep,
                            json!({ "tool": tool, "detail": detail, "steps": stream.steps }),
                        )
                    {
                        verdict =
                            Some((Stage::Done, "a worker_step command finished it".to_owned()));
                    }
                    job.update(|worker| worker.steps += 1)
                }
                Happening::Progress(percent, phase) => job.update(|worker| {
                    (worker.percent, worker.phase) = (Some(percent), text::excerpt(&phase, 40))
                }),
            };
        }
        if verdict.is_none() && looked.elapsed() > LOOK {
            looked = Instant::now();
            verdict = match () {
                () if job.is_ending() => Some((Stage::Cancelled, "the run ended first".to_owned())),
                () if started.elapsed() > timeout => Some((
                    Stage::Failed,
                    format!(
                        "it ran for longer than runs.timeout_seconds ({})",
                        timeout.as_secs()
                    ),
                )),
                // Codex has no such limit of its own.
                () if host == Host::Codex && stream.steps > settings.runs_max_turns => {
                    Some((Stage::Failed, "it reached runs.max_turns".to_owned()))
                }
                () => None,
            };
        }
        verdict.is_some()
            && signalled
                .get_or_insert_with(|| {
                    process::signal_group(pid, Signal::TERM);
                    Instant::now()
                })
                .elapsed()
                > GRACE
    };
    let output = process::run_watched(
        &mut command,
        &[],
        Limits {
            timeout: Some(timeout.saturating_add(2 * GRACE)),
            output: 64 << 20,
        },
        &mut watch,
    )?;
    stream.take(&mut [output.stdout.as_slice(), b"\n"].concat());
    job.run.kill(&Worker {
        id: job.task.id.clone(),
        ..Worker::default()
    });
    if let Some(cost) = stream.cost {
        *spent += cost;
        // An answer that has been paid for is worth more than its figure.
        let _ = job.update(|worker| worker.cost_usd = Some(worker.cost_usd.unwrap_or(0.0) + cost));
    }
    // Codex's stream does not show a call that a hook denied.
    let is_denial = |entry: &maestro_core::Entry| {
        entry.event == Logged::Deny
            && entry.agent.as_ref().map(|agent| agent.as_str()) == stream.session.as_deref()
    };
    let denials = if host == Host::Codex {
        job.cx.store.entries(1, is_denial).unwrap_or_default().len()
    } else {
        stream.denials
    };
    let exit = (!output.success()).then(|| {
        format!(
            "{host} exited with {}: {}",
            output
                .code()
                .map_or("a signal".to_owned(), |code| code.to_string()),
            String::from_utf8_lossy(&output.stderr)
                .trim()
                .lines()
                .last()
                .unwrap_or_default()
        )
    });
    let may_pass =
        verdict.is_none() && stream.error.as_deref().is_some_and(crate::stream::may_pass);
    let (state, cause) = match (verdict, stream.error.take().or(exit)) {
        (Some(verdict), _) => verdict,
        (None, Some(cause)) => (Stage::Failed, cause),
        (None, None) if denials > 0 && stream.successes == 0 => (
            Stage::Failed,
            "all its tool calls were denied; see runs.allow_tools".to_owned(),
        ),
        (None, None)
            if host == Host::Codex
                && stream.session.as_ref().is_some_and(|id| {
                    job.cx
                        .store
                        .load::<Agent>(id)
                        .is_ok_and(|known| known.is_none())
                }) =>
        {
            (
                Stage::Done,
                "(Codex ran it without our hooks; see `maestro doctor`)".to_owned(),
            )
        }
        (None, None) => (Stage::Done, String::new()),
    };
    Ok(Attempt {
        state,
        cause,
        may_pass,
        answer: stream.answer,
        session: stream.session,
        denials,
        has_written: stream.has_written,
    })
}
