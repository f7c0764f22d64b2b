//! The files in a run's folder: its events, and its workers' answers.

use std::fs::OpenOptions;
use std::io::Write;

use serde_json::json;

use crate::error::{IoContext, Result};
use crate::records::{Run, RunState, Worker};
use crate::sys::time::Timestamp;
use crate::sys::{fs, text};

/// With less room than this for each worker, no answer is quoted.
const MIN_QUOTE_CHARS: usize = 80;

/// Appends to a run's `events.jsonl`.
pub fn log_event(run: &Run, worker: Option<&str>, event: &str, detail: &str) -> Result<()> {
    // A repository that has been removed must not come back as a folder of ours.
    run.folder.metadata().at("find", &run.folder)?;

    let ignore_file = run.folder.join(Run::HOME).join(".gitignore");
    if !ignore_file.exists() {
        std::fs::create_dir_all(run.dir()).at("create", &run.dir())?;
        fs::write_atomically(&ignore_file, b"*\n", 0o644)?;
    }

    let line = json!({
        "time": Timestamp::now().rfc3339(),
        "worker": worker,
        "event": event,
        "detail": text::excerpt(detail, 500),
    });
    let path = run.events_file();
    let mut file = fs::open_private(&path, OpenOptions::new().append(true)).at("write", &path)?;
    file.write_all(format!("{line}\n").as_bytes())
        .at("write", &path)
}

/// Reads a worker's final answer, made safe to show. One that cannot be read is empty.
pub fn read_answer(run: &Run, worker: &str) -> String {
    let bytes = std::fs::read(run.result(worker)).unwrap_or_default();
    text::plain_lines(&String::from_utf8_lossy(&bytes))
}

/// Says how a finished run went, and quotes up to `max_chars` of its workers' answers.
pub fn describe_results(run: &Run, max_chars: usize) -> String {
    let id = run.id();
    let mut lines = vec![format!(
        "{id} is {}, at a cost of ${:.2}.",
        run.state,
        run.cost()
    )];

    for worker in &run.workers {
        lines.push(describe_worker(run, worker));

        let quote_chars = max_chars / run.workers.len();
        if quote_chars >= MIN_QUOTE_CHARS {
            let answer = text::cut(read_answer(run, &worker.id).trim(), quote_chars);
            lines.extend(answer.lines().map(|line| format!("> {line}")));
        }
    }

    if run.state != RunState::Done {
        lines.push(format!("`maestro run resume {id}` runs what is not done."));
    } else if !run.landed && run.workers.iter().any(|worker| worker.branch.is_some()) {
        lines.push(format!(
            "`maestro run land {id}` merges the workers' changes."
        ));
    }
    lines.join("\n")
}

fn describe_worker(run: &Run, worker: &Worker) -> String {
    let cause = text::plain(&worker.cause);
    if worker.state != RunState::Done {
        return format!("{}: {cause}", worker.summary());
    }

    let result = text::path(&run.result(&worker.id));
    format!("{}: {result} {cause}", worker.summary())
        .trim_end()
        .to_owned()
}
