//! A step as OpenAI's chat completions would send it.

use maestro_core::Host;
use serde_json::{Value, json};

use super::dialects::calls_in;
use super::{Step, event_stream, new_id};
use crate::support::http::Response;

pub fn response(host: Host, step: &Step) -> Response {
    if let Step::Say(text) = step {
        return stream(json!({ "role": "assistant", "content": text }), "stop");
    }

    let mut calls = Vec::new();
    for (index, (name, input)) in calls_in(host, step).into_iter().enumerate() {
        let function = json!({ "name": name, "arguments": input.to_string() });
        let id = new_id("call");
        calls.push(json!({ "index": index, "id": id, "type": "function", "function": function }));
    }
    stream(
        json!({ "role": "assistant", "tool_calls": calls }),
        "tool_calls",
    )
}

fn stream(delta: Value, finish_reason: &str) -> Response {
    let id = new_id("chat");
    let chunk = |delta: Value, finish_reason: Option<&str>| {
        let choice = json!({ "index": 0, "delta": delta, "finish_reason": finish_reason });
        json!({ "id": id, "object": "chat.completion.chunk", "model": "mock", "choices": [choice] })
    };

    let mut response = event_stream(&[chunk(delta, None), chunk(json!({}), Some(finish_reason))]);
    response.body += "data: [DONE]\n\n";
    response
}
