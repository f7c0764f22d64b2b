//! A step as the API that Codex calls would send it.

use serde_json::{Value, json};

use super::{Step, event_stream, new_id, patch};
use crate::support::http::Response;

/// The one model with which Codex calls tools directly, and not from a script.
pub const DIRECT_MODEL: &str = "gpt-5.5";

pub fn response(step: &Step, model: &Value) -> Response {
    let id = new_id("call");
    let item = match step {
        Step::Tool("Bash", input) => {
            let input = json!({ "cmd": input["command"] });
            tool_call(&id, "exec_command", &input, model)
        }
        Step::Tool("Read", input) => {
            let input = json!({ "cmd": format!("cat {}", input["file_path"]) });
            tool_call(&id, "exec_command", &input, model)
        }
        // This fits an edit of one whole line.
        Step::Tool("Edit", input) => {
            let text = |field: &str| input[field].as_str().unwrap();
            let (path, old, new) = (text("file_path"), text("old_string"), text("new_string"));
            return response(
                &patch(&format!("*** Update File: {path}\n@@\n-{old}\n+{new}")),
                model,
            );
        }
        Step::Tool(name, input) => tool_call(&id, name, input, model),
        Step::Say(text) => {
            let content = json!([{ "type": "output_text", "text": text }]);
            json!({ "type": "message", "role": "assistant", "id": id, "content": content })
        }
        Step::Fail(_) | Step::Wait(_) | Step::RunInstead | Step::Together(_) => {
            unreachable!("not scripted for Codex")
        }
    };

    let usage = json!({ "input_tokens": 100, "output_tokens": 10, "total_tokens": 110 });
    event_stream(&[
        json!({ "type": "response.output_item.done", "item": item }),
        json!({ "type": "response.completed", "response": { "id": id, "usage": usage } }),
    ])
}

fn tool_call(id: &str, name: &str, input: &Value, model: &Value) -> Value {
    if model != DIRECT_MODEL {
        let script = format!("text(JSON.stringify(await tools.{name}({input})))");
        json!({ "type": "custom_tool_call", "call_id": id, "name": "exec", "input": script })
    } else if name == "apply_patch" {
        json!({ "type": "custom_tool_call", "call_id": id, "name": name, "input": input })
    } else {
        let arguments = input.to_string();
        json!({ "type": "function_call", "call_id": id, "name": name, "arguments": arguments })
    }
}
