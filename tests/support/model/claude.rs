//! A step as the API that Claude Code calls would send it.

use serde_json::{Value, json};

use super::{Step, event_stream, new_id};
use crate::support::http::Response;

pub fn response(step: &Step) -> Response {
    match step {
        Step::Tool(name, input) => message(
            json!({ "type": "tool_use", "id": new_id("toolu"), "name": name, "input": {} }),
            json!({ "type": "input_json_delta", "partial_json": input.to_string() }),
            "tool_use",
        ),
        Step::Say(text) => message(
            json!({ "type": "text", "text": "" }),
            json!({ "type": "text_delta", "text": text }),
            "end_turn",
        ),
        Step::Fail(status) => {
            let error = json!({ "type": "invalid_request_error", "message": "scripted" });
            Response::json(*status, json!({ "type": "error", "error": error }))
        }
        Step::Wait(_) | Step::RunInstead | Step::Together(_) => {
            unreachable!("not scripted for Claude Code")
        }
    }
}

/// A streamed message with one block.
fn message(block: Value, delta: Value, stop_reason: &str) -> Response {
    let usage = json!({ "input_tokens": 100, "output_tokens": 10 });
    let message = json!({
        "id": new_id("msg"),
        "type": "message",
        "role": "assistant",
        "model": "claude-opus-5-6",
        "content": [],
        "usage": usage,
    });

    event_stream(&[
        json!({ "type": "message_start", "message": message }),
        json!({ "type": "content_block_start", "index": 0, "content_block": block }),
        json!({ "type": "content_block_delta", "index": 0, "delta": delta }),
        json!({ "type": "content_block_stop", "index": 0 }),
        json!({ "type": "message_delta", "delta": { "stop_reason": stop_reason }, "usage": usage }),
        json!({ "type": "message_stop" }),
    ])
}
