//! A scripted model. A conversation follows the script whose cue is in its prompt.

mod chat;
mod claude;
mod codex;
mod dialects;
mod gemini;
mod steps;

use std::sync::atomic::{AtomicU32, Ordering};
use std::sync::{Arc, Mutex};

use maestro_core::Host;
use serde_json::{Value, json};

use super::http::{self, Request, Response};

pub use codex::DIRECT_MODEL;
pub use steps::{Gate, Step, delegate, edit, patch, read, say, shell, write};

struct Script {
    cue: String,
    steps: Vec<Step>,
    /// The conversation of the latest request.
    conversation: Value,
}

#[derive(Clone)]
pub struct Model {
    pub url: String,
    scripts: Arc<Mutex<Vec<Script>>>,
}

impl Model {
    pub fn start() -> Self {
        let listener = http::listen();
        let model = Self {
            url: http::url_of(&listener),
            scripts: Arc::default(),
        };

        let shared = model.clone();
        http::serve(listener, move |request| shared.respond(&request));
        model
    }

    /// Adds a script. After its last step, the model says "done".
    pub fn script(&self, cue: &str, steps: impl IntoIterator<Item = Step>) {
        self.scripts.lock().unwrap().push(Script {
            cue: cue.to_owned(),
            steps: steps.into_iter().collect(),
            conversation: Value::Null,
        });
    }

    /// All the text that the model was last sent in one conversation.
    pub fn seen(&self, cue: &str) -> String {
        let scripts = self.scripts.lock().unwrap();
        let script = scripts.iter().find(|script| script.cue == cue).unwrap();
        strings_in(&script.conversation).join("\n")
    }

    /// The address for one of the hosts that share an API, which tells us their tools' names.
    pub fn url_for(&self, host: Host) -> String {
        format!("{}/{host}/v1", self.url)
    }

    fn respond(&self, request: &Request) -> Response {
        let first_part = request.path.split('/').nth(1).unwrap_or_default();
        let (host, key) = match first_part {
            "v1" if request.path.ends_with("/responses") => (Host::Codex, "input"),
            "v1" => (Host::Claude, "messages"),
            "v1beta" => (Host::Gemini, "contents"),
            name => match name.parse() {
                Ok(host) => (host, "messages"),
                Err(_) => return Response::json(404, json!({})),
            },
        };
        let Some(messages) = request.body[key].as_array() else {
            return Response::json(404, json!({}));
        };

        // OpenCode also asks for a title, and offers no tools for that.
        if host == Host::OpenCode && request.body["tools"].is_null() {
            return chat::response(host, &say("A title"));
        }

        let steps = self.record(request, messages);
        let turns_taken = messages.iter().filter(|message| is_turn(message)).count();
        let mut step = next_step(steps, turns_taken);
        if let Step::RunInstead = step {
            step = shell(&latest_instead(messages));
        }

        match host {
            Host::Claude => claude::response(&step),
            Host::Codex => codex::response(&step, &request.body["model"]),
            Host::Gemini => gemini::response(&step),
            Host::Copilot | Host::OpenCode | Host::Pi => chat::response(host, &step),
        }
    }

    /// Saves the conversation with its script, and returns that script's steps.
    fn record(&self, request: &Request, messages: &[Value]) -> Vec<Step> {
        let mut opening = Vec::new();
        for message in messages.iter().take_while(|message| !is_turn(message)) {
            opening.extend(strings_in(message));
        }
        // Other agents' prompts show up in our notices, so beside those a cue needs a line of its own.
        let has_cue = |text: &str, cue: &str| {
            if text.contains("Maestro: ") {
                text.lines().any(|line| line == cue)
            } else {
                text.contains(cue)
            }
        };

        for script in self.scripts.lock().unwrap().iter_mut() {
            if opening.iter().any(|text| has_cue(text, &script.cue)) {
                script.conversation = json!([
                    request.body["system"],
                    request.body["systemInstruction"],
                    messages
                ]);
                return script.steps.clone();
            }
        }
        Vec::new()
    }
}

/// Returns the line that the last message says to run, or else one that fails.
fn latest_instead(messages: &[Value]) -> String {
    let since_last_turn = messages
        .iter()
        .rev()
        .take_while(|message| !is_turn(message));
    let line = since_last_turn
        .flat_map(strings_in)
        .find_map(|text| text.split_once(super::INSTEAD));
    let line = line.map_or("false 'no refusal gave a line'", |(_, line)| line);
    line.split("\n\n<system-reminder>")
        .next()
        .unwrap()
        .to_owned()
}

/// Whether a message is one of the model's own turns.
fn is_turn(message: &Value) -> bool {
    let kind = message["type"].as_str().unwrap_or_default();
    message["role"] == "assistant" || message["role"] == "model" || kind.ends_with("_call")
}

/// Returns the step for the next turn, after waiting at any gate before it.
fn next_step(steps: Vec<Step>, turns_taken: usize) -> Step {
    let mut turn = 0;
    for step in steps {
        match step {
            Step::Wait(gate) if turn == turns_taken => gate.pass_through(),
            Step::Wait(_) => {}
            step if turn == turns_taken => return step,
            _ => turn += 1,
        }
    }
    say("done")
}

fn strings_in(value: &Value) -> Vec<&str> {
    match value {
        Value::String(text) => vec![text],
        Value::Array(items) => items.iter().flat_map(strings_in).collect(),
        Value::Object(fields) => fields.values().flat_map(strings_in).collect(),
        _ => Vec::new(),
    }
}

fn new_id(prefix: &str) -> String {
    static NEXT: AtomicU32 = AtomicU32::new(0);
    format!("{prefix}_{}", NEXT.fetch_add(1, Ordering::Relaxed))
}

/// A response of server-sent events.
fn event_stream(events: &[Value]) -> Response {
    let mut body = String::new();
    for event in events {
        if let Some(kind) = event["type"].as_str() {
            body += &format!("event: {kind}\n");
        }
        body += &format!("data: {event}\n\n");
    }

    Response {
        status: 200,
        header: "content-type: text/event-stream".to_owned(),
        body,
    }
}
