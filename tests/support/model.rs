//! A scripted model. A conversation follows the script whose cue is in its prompt.

use std::sync::atomic::{AtomicBool, AtomicU32, Ordering};
use std::sync::{Arc, Mutex};

use serde_json::{Value, json};

use crate::support::http::{self, Request, Response};
use crate::support::wait_until;

/// Holds a script at one place until the test opens it.
#[derive(Clone, Default)]
pub struct Gate(Arc<[AtomicBool; 2]>);

impl Gate {
    pub fn reached(&self) {
        wait_until("the script to reach its gate", || {
            self.0[0].load(Ordering::SeqCst)
        });
    }

    pub fn open(&self) {
        self.0[1].store(true, Ordering::SeqCst);
    }

    fn pass(&self) {
        self.0[0].store(true, Ordering::SeqCst);
        while !self.0[1].load(Ordering::SeqCst) {
            std::thread::sleep(std::time::Duration::from_millis(10));
        }
    }
}

#[derive(Clone)]
pub enum Step {
    Tool(&'static str, Value),
    Say(String),
    /// An answer with this HTTP status.
    Fail(u16),
    /// Not a turn: it delays the next one.
    Wait(Gate),
}

pub fn write(path: std::path::PathBuf, content: &str) -> Step {
    Step::Tool("Write", json!({ "file_path": path, "content": content }))
}

pub fn shell(command: &str) -> Step {
    Step::Tool("Bash", json!({ "command": command }))
}

struct Script {
    cue: String,
    steps: Vec<Step>,
    /// The latest request's conversation.
    seen: Value,
}

pub struct Model {
    pub url: String,
    scripts: Arc<Mutex<Vec<Script>>>,
}

impl Model {
    pub fn start() -> Self {
        let (listener, url) = http::listen();
        let scripts: Arc<Mutex<Vec<Script>>> = Arc::default();
        let shared = Arc::clone(&scripts);
        http::serve(listener, move |request| answer(&shared, &request));
        Self { url, scripts }
    }

    /// After its last step a script says "done".
    pub fn script(&self, cue: &str, steps: impl IntoIterator<Item = Step>) {
        self.scripts.lock().unwrap().push(Script {
            cue: cue.to_owned(),
            steps: steps.into_iter().collect(),
            seen: Value::Null,
        });
    }

    /// All the text that the model was last sent in one conversation.
    pub fn seen(&self, cue: &str) -> String {
        strings(
            &self
                .scripts
                .lock()
                .unwrap()
                .iter()
                .find(|script| script.cue == cue)
                .unwrap()
                .seen,
        )
        .join("\n")
    }
}

fn strings(value: &Value) -> Vec<&str> {
    match value {
        Value::String(text) => vec![text],
        Value::Array(all) => all.iter().flat_map(strings).collect(),
        Value::Object(fields) => fields.values().flat_map(strings).collect(),
        _ => Vec::new(),
    }
}

fn answer(scripts: &Mutex<Vec<Script>>, request: &Request) -> Response {
    let is_codex = request.path.ends_with("/responses");
    let reply = |step: &Step| {
        if is_codex {
            codex_reply(step, request.body["model"] != DIRECT)
        } else {
            claude_reply(step)
        }
    };
    let Some(messages) = request.body[if is_codex { "input" } else { "messages" }]
        .as_array()
        .filter(|_| request.method == "POST" && request.path.starts_with("/v1/"))
    else {
        return (404, "content-type: text/plain".into(), String::new());
    };
    let is_turn = |message: &&Value| {
        message["role"] == "assistant"
            || message["type"]
                .as_str()
                .is_some_and(|kind| kind.ends_with("_call"))
    };
    // Other agents' prompts show up in our notices, so a cue counts only outside those.
    let opening = messages
        .iter()
        .take_while(|message| !is_turn(message))
        .flat_map(strings);
    let opening: Vec<&str> = opening.filter(|text| !text.contains("Maestro: ")).collect();
    let steps = {
        let mut scripts = scripts.lock().unwrap();
        let script = scripts
            .iter_mut()
            .find(|script| opening.iter().any(|text| text.contains(&script.cue)));
        script.map_or(Vec::new(), |script| {
            script.seen = json!([request.body["system"], messages]);
            script.steps.clone()
        })
    };
    let mut turns_left = messages.iter().filter(is_turn).count();
    for step in steps {
        match step {
            Step::Wait(gate) if turns_left == 0 => gate.pass(),
            Step::Wait(_) => {}
            step if turns_left == 0 => return reply(&step),
            _ => turns_left -= 1,
        }
    }
    reply(&Step::Say("done".into()))
}

fn serial() -> u32 {
    static SERIAL: AtomicU32 = AtomicU32::new(0);
    SERIAL.fetch_add(1, Ordering::Relaxed)
}

fn stream(events: &[Value]) -> Response {
    let body = events
        .iter()
        .map(|event| {
            format!(
                "event: {}\ndata: {event}\n\n",
                event["type"].as_str().unwrap()
            )
        })
        .collect();
    (200, "content-type: text/event-stream".into(), body)
}

fn claude_reply(step: &Step) -> Response {
    let (block, delta, stop) = match step {
        Step::Tool(name, input) => (
            json!({ "type": "tool_use", "id": format!("toolu_{}", serial()), "name": name, "input": {} }),
            json!({ "type": "input_json_delta", "partial_json": input.to_string() }),
            "tool_use",
        ),
        Step::Say(text) => {
            (json!({ "type": "text", "text": "" }), json!({ "type": "text_delta", "text": text }), "end_turn")
        }
        Step::Fail(status) => return (
            *status,
            "content-type: application/json".into(),
            json!({ "type": "error", "error": { "type": "invalid_request_error", "message": "scripted" } })
                .to_string(),
        ),
        Step::Wait(_) => unreachable!("a gate is no turn"),
    };
    let usage = json!({ "input_tokens": 100, "output_tokens": 10 });
    let message = json!({ "id": format!("msg_{}", serial()), "type": "message", "role": "assistant", "model": "claude-opus-5-6", "content": [], "usage": usage });
    stream(&[
        json!({ "type": "message_start", "message": message }),
        json!({ "type": "content_block_start", "index": 0, "content_block": block }),
        json!({ "type": "content_block_delta", "index": 0, "delta": delta }),
        json!({ "type": "content_block_stop", "index": 0 }),
        json!({ "type": "message_delta", "delta": { "stop_reason": stop }, "usage": usage }),
        json!({ "type": "message_stop" }),
    ])
}

/// The one model with which Codex calls tools directly, and not from a script.
pub const DIRECT: &str = "gpt-5.5";

/// Codex's patch, from the lines between its first and its last.
pub fn patch(body: &str) -> Step {
    Step::Tool(
        "apply_patch",
        format!("*** Begin Patch\n{body}\n*** End Patch\n").into(),
    )
}

fn codex_reply(step: &Step, in_code_mode: bool) -> Response {
    let id = format!("call_{}", serial());
    let custom = |name: &str, input: Value| json!({ "type": "custom_tool_call", "call_id": id, "name": name, "input": input });
    let item = match step {
        Step::Tool(name, input) => {
            let (name, input) = if *name == "Bash" {
                ("exec_command", json!({ "cmd": input["command"] }))
            } else {
                (*name, input.clone())
            };
            match name {
                _ if in_code_mode => custom(
                    "exec",
                    format!("text(JSON.stringify(await tools.{name}({input})))").into(),
                ),
                "apply_patch" => custom(name, input),
                _ => {
                    json!({ "type": "function_call", "call_id": id, "name": name, "arguments": input.to_string() })
                }
            }
        }
        Step::Say(text) => {
            json!({ "type": "message", "role": "assistant", "id": id, "content": [{ "type": "output_text", "text": text }] })
        }
        Step::Fail(_) | Step::Wait(_) => unreachable!("not scripted for Codex"),
    };
    let usage = json!({ "input_tokens": 100, "output_tokens": 10, "total_tokens": 110 });
    stream(&[
        json!({ "type": "response.output_item.done", "item": item }),
        json!({ "type": "response.completed", "response": { "id": id, "usage": usage } }),
    ])
}
