//! A step as the API that Gemini CLI calls would send it.

use maestro_core::Host;
use serde_json::json;

use super::dialects::calls_in;
use super::{Step, event_stream};
use crate::support::http::Response;

pub fn response(step: &Step) -> Response {
    let mut parts = Vec::new();
    if let Step::Say(text) = step {
        parts.push(json!({ "text": text }));
    } else {
        for (name, input) in calls_in(Host::Gemini, step) {
            parts.push(json!({ "functionCall": { "name": name, "args": input } }));
        }
    }

    let content = json!({ "role": "model", "parts": parts });
    event_stream(&[json!({ "candidates": [{ "content": content, "finishReason": "STOP" }] })])
}
