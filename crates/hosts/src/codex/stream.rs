//! The output of `codex exec --json`.

use serde_json::Value;

use super::PATCH_TOOL;
use crate::worker::{Activity, WorkerError, WorkerStream, items_of, parse_progress_line, text_of};

pub(super) fn read_line(stream: &mut WorkerStream, line: &Value) -> Vec<Activity> {
    stream.note_session(&line["thread_id"]);

    let item = &line["item"];
    match text_of(&line["type"]) {
        "item.started" | "item.updated" | "item.completed" if item["type"] == "todo_list" => {
            let todos = items_of(&item["items"]);
            let completed = todos
                .iter()
                .filter(|todo| todo["completed"] == true)
                .count();
            Vec::from_iter(Activity::progress(completed, todos.len(), ""))
        }
        "item.completed" => read_completed_item(stream, item),
        "turn.failed" => {
            stream.error = Some(WorkerError::parse(text_of(&line["error"]["message"])));
            Vec::new()
        }
        _ => Vec::new(),
    }
}

fn read_completed_item(stream: &mut WorkerStream, item: &Value) -> Vec<Activity> {
    let has_succeeded = item["status"] == "completed";
    match text_of(&item["type"]) {
        "command_execution" => {
            let step = Activity::step("Bash", text_of(&item["command"]));
            if let Some(progress) = reported_progress(item) {
                return vec![step, progress];
            }
            if has_succeeded {
                stream.successes += 1;
            }
            vec![step]
        }
        "file_change" => {
            if has_succeeded {
                stream.successes += 1;
                stream.has_written = true;
            }
            vec![Activity::step(
                PATCH_TOOL,
                text_of(&item["changes"][0]["path"]),
            )]
        }
        "agent_message" => {
            if let Some(text) = item["text"].as_str() {
                stream.answer = text.to_owned();
            }
            Vec::new()
        }
        _ => Vec::new(),
    }
}

/// What a `maestro progress` printed, which in the sandbox cannot write to the store.
fn reported_progress(command: &Value) -> Option<Activity> {
    if !text_of(&command["command"]).contains("maestro progress") {
        return None;
    }
    text_of(&command["aggregated_output"])
        .lines()
        .rev()
        .find_map(parse_progress_line)
}
