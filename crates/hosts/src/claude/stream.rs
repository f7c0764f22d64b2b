//! The output of `claude -p --output-format stream-json`.

use serde_json::Value;

use crate::worker::{Activity, OpenCall, WorkerError, WorkerStream, items_of, text_of};

pub(super) fn read_line(stream: &mut WorkerStream, line: &Value) -> Vec<Activity> {
    stream.note_session(&line["session_id"]);

    let mut activities = Vec::new();
    let blocks = items_of(&line["message"]["content"]);
    match text_of(&line["type"]) {
        "assistant" => {
            for block in blocks {
                if block["type"] == "tool_use" {
                    activities.extend(read_tool_use(stream, block));
                } else if let Some(text) = block["text"].as_str() {
                    stream.answer = text.to_owned();
                }
            }
        }
        "user" => {
            for block in blocks {
                read_tool_result(stream, block);
            }
        }
        "result" => read_result(stream, line),
        _ => {}
    }
    activities
}

fn read_tool_use(stream: &mut WorkerStream, block: &Value) -> Vec<Activity> {
    let tool = text_of(&block["name"]);
    let input = &block["input"];
    let mut activities = vec![Activity::step(tool, object_of(input))];

    match tool {
        "TodoWrite" => activities.extend(todo_progress(items_of(&input["todos"]))),
        "TaskCreate" | "TaskUpdate" => {
            if tool == "TaskCreate" {
                stream.tasks_created += 1;
            }
            if input["status"] == "completed" {
                stream.tasks_completed += 1;
            }
            activities.extend(Activity::progress(
                stream.tasks_completed,
                stream.tasks_created,
                "",
            ));
        }
        _ if text_of(&input["command"]).starts_with("maestro progress") => {}
        _ => {
            let is_edit = input.get("content").is_some() || input.get("new_string").is_some();
            let call = if is_edit {
                OpenCall::Edit
            } else {
                OpenCall::Other
            };
            stream
                .open_calls
                .insert(text_of(&block["id"]).to_owned(), call);
        }
    }
    activities
}

/// What a tool call is about.
fn object_of(input: &Value) -> &str {
    let fields = ["file_path", "command", "pattern", "url"];
    fields
        .iter()
        .find_map(|field| input[field].as_str())
        .unwrap_or_default()
}

fn todo_progress(todos: &[Value]) -> Option<Activity> {
    let completed = todos
        .iter()
        .filter(|todo| todo["status"] == "completed")
        .count();
    let current = todos.iter().find(|todo| todo["status"] == "in_progress");
    let phase = current.map_or("", |todo| text_of(&todo["activeForm"]));
    Activity::progress(completed, todos.len(), phase)
}

fn read_tool_result(stream: &mut WorkerStream, block: &Value) {
    if block["is_error"] != true
        && let Some(call) = stream.open_calls.remove(text_of(&block["tool_use_id"]))
    {
        stream.successes += 1;
        if call == OpenCall::Edit {
            stream.has_written = true;
        }
    }
}

/// Reads a closing summary. Background work gives several, and the last one counts.
fn read_result(stream: &mut WorkerStream, line: &Value) {
    stream.cost_usd = line["total_cost_usd"].as_f64();
    for denial in items_of(&line["permission_denials"]) {
        let call = format!(
            "{} {}",
            text_of(&denial["tool_name"]),
            object_of(&denial["tool_input"])
        );
        stream.denied.push(maestro_core::text::excerpt(&call, 120));
    }

    let result = line["result"].as_str();
    stream.error = match text_of(&line["subtype"]) {
        "error_max_turns" => Some(WorkerError::permanent("it reached runs.max_turns")),
        "error_max_budget_usd" => Some(WorkerError::permanent("it reached runs.max_cost_usd")),
        subtype if line["is_error"] == true => Some(WorkerError::parse(result.unwrap_or(subtype))),
        _ => None,
    };

    stream.answer.clear();
    if stream.error.is_none() {
        stream.answer.push_str(result.unwrap_or_default());
    }
}
