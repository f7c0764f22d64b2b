//! What a headless host prints, as lines of JSON. The two hosts' kinds of line do not overlap.

use std::collections::HashMap;

use serde_json::Value;

#[derive(Debug, PartialEq)]
pub(crate) enum Happening {
    /// A tool, and what it is used on.
    Step(String, String),
    Progress(u8, String),
}

#[derive(Default)]
pub(crate) struct Stream {
    pub(crate) session: Option<String>,
    pub(crate) answer: String,
    pub(crate) error: Option<String>,
    pub(crate) cost: Option<f64>,
    pub(crate) steps: u64,
    /// Calls that worked, without those that only keep score.
    pub(crate) successes: usize,
    pub(crate) denials: usize,
    pub(crate) has_written: bool,
    /// By id, the calls that do real work, and whether each is an edit.
    calls: HashMap<String, bool>,
    /// Claude Code's task list: how many were created, and how many completed.
    tasks: (usize, usize),
}

/// What `maestro progress` prints. In Codex's sandbox that is its only way to the supervisor.
pub fn progress_line(percent: u8, phase: &str) -> String {
    format!("Progress: {percent}% {phase}")
}

fn share(done: usize, all: usize, phase: &str) -> Option<Happening> {
    Some(Happening::Progress(
        (done * 100).checked_div(all)?.min(100) as u8,
        phase.to_owned(),
    ))
}

/// Whether an error is one that a later try may not meet.
pub(crate) fn may_pass(error: &str) -> bool {
    let error = error.to_lowercase();
    let status = error
        .split(|c: char| !c.is_ascii_alphanumeric())
        .find_map(|word| {
            word.parse::<u16>()
                .ok()
                .filter(|status| (400..600).contains(status))
        });
    let signs = [
        "overloaded",
        "high demand",
        "rate limit",
        "connection",
        "unable to connect",
        "timed out",
        "disconnected",
    ];
    status.map_or_else(
        || signs.iter().any(|sign| error.contains(sign)),
        |status| matches!(status, 408 | 429 | 500..),
    )
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

fn items(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

impl Stream {
    /// Takes the whole lines out of `output`.
    pub(crate) fn take(&mut self, output: &mut Vec<u8>) -> Vec<Happening> {
        let whole = output
            .iter()
            .rposition(|byte| *byte == b'\n')
            .map_or(0, |at| at + 1);
        let lines: Vec<Value> = output[..whole]
            .split(|byte| *byte == b'\n')
            .filter_map(|line| serde_json::from_slice(line).ok())
            .collect();
        output.drain(..whole);
        let happenings: Vec<Happening> = lines.iter().flat_map(|line| self.read(line)).collect();
        self.steps += happenings
            .iter()
            .filter(|happening| matches!(happening, Happening::Step(..)))
            .count() as u64;
        happenings
    }

    fn read(&mut self, line: &Value) -> Vec<Happening> {
        self.session = self.session.take().or_else(|| {
            line["session_id"]
                .as_str()
                .or(line["thread_id"].as_str())
                .map(str::to_owned)
        });
        let blocks = items(&line["message"]["content"]);
        match text(&line["type"]) {
            "assistant" => return blocks.iter().flat_map(|block| self.block(block)).collect(),
            "item.started" | "item.updated" | "item.completed" => {
                return self.item(&line["item"], line["type"] == "item.completed");
            }
            "user" => {
                for is_edit in blocks
                    .iter()
                    .filter(|block| block["is_error"] != true)
                    .filter_map(|block| self.calls.remove(text(&block["tool_use_id"])))
                {
                    (self.successes, self.has_written) =
                        (self.successes + 1, self.has_written || is_edit);
                }
            }
            // Background work gives several; the last counts.
            "result" => {
                (self.cost, self.denials) = (
                    line["total_cost_usd"].as_f64(),
                    self.denials + items(&line["permission_denials"]).len(),
                );
                self.error = match text(&line["subtype"]) {
                    "error_max_turns" => Some("it reached runs.max_turns".to_owned()),
                    "error_max_budget_usd" => Some("it reached runs.max_cost_usd".to_owned()),
                    subtype => (line["is_error"] == true)
                        .then(|| line["result"].as_str().unwrap_or(subtype).to_owned()),
                };
                self.answer = line["result"]
                    .as_str()
                    .filter(|_| self.error.is_none())
                    .unwrap_or_default()
                    .to_owned();
            }
            "turn.failed" => self.error = Some(text(&line["error"]["message"]).to_owned()),
            _ => {}
        }
        Vec::new()
    }

    /// One block of a Claude Code message.
    fn block(&mut self, block: &Value) -> Vec<Happening> {
        let (tool, input) = (text(&block["name"]), &block["input"]);
        if block["type"] != "tool_use" {
            self.answer = block["text"].as_str().unwrap_or(&self.answer).to_owned();
            return Vec::new();
        }
        let todos = items(&input["todos"]);
        let progress = match tool {
            "TodoWrite" => {
                let current = todos
                    .iter()
                    .find(|todo| todo["status"] == "in_progress")
                    .map_or("", |todo| text(&todo["activeForm"]));
                share(
                    todos
                        .iter()
                        .filter(|todo| todo["status"] == "completed")
                        .count(),
                    todos.len(),
                    current,
                )
            }
            "TaskCreate" | "TaskUpdate" => {
                self.tasks = (
                    self.tasks.0 + usize::from(tool == "TaskCreate"),
                    self.tasks.1 + usize::from(input["status"] == "completed"),
                );
                share(self.tasks.1, self.tasks.0, "")
            }
            _ if text(&input["command"]).starts_with("maestro progress") => None,
            _ => self
                .calls
                .insert(
                    text(&block["id"]).to_owned(),
                    input.get("content").or(input.get("new_string")).is_some(),
                )
                .and(None),
        };
        let detail = ["file_path", "command", "pattern"]
            .iter()
            .find_map(|field| input[field].as_str())
            .unwrap_or_default();
        [Happening::Step(
            tool.to_owned(),
            detail.lines().next().unwrap_or_default().to_owned(),
        )]
        .into_iter()
        .chain(progress)
        .collect()
    }

    /// One of Codex's items.
    fn item(&mut self, item: &Value, is_complete: bool) -> Vec<Happening> {
        let step = match text(&item["type"]) {
            "todo_list" => {
                return Vec::from_iter(share(
                    items(&item["items"])
                        .iter()
                        .filter(|todo| todo["completed"] == true)
                        .count(),
                    items(&item["items"]).len(),
                    "",
                ));
            }
            _ if !is_complete => return Vec::new(),
            "command_execution" => Happening::Step(
                "Bash".to_owned(),
                text(&item["command"])
                    .lines()
                    .next()
                    .unwrap_or_default()
                    .to_owned(),
            ),
            "file_change" => Happening::Step(
                "apply_patch".to_owned(),
                text(&item["changes"][0]["path"]).to_owned(),
            ),
            kind => {
                self.answer = item["text"]
                    .as_str()
                    .filter(|_| kind == "agent_message")
                    .unwrap_or(&self.answer)
                    .to_owned();
                return Vec::new();
            }
        };
        let said = text(&item["aggregated_output"])
            .lines()
            .rev()
            .find_map(|line| line.strip_prefix("Progress: ")?.split_once('%'));
        let progress = said
            .filter(|_| text(&item["command"]).contains("maestro progress"))
            .and_then(|(percent, phase)| {
                Some(Happening::Progress(
                    percent.parse().ok()?,
                    phase.trim().to_owned(),
                ))
            });
        let has_worked = item["status"] == "completed" && progress.is_none();
        (self.successes, self.has_written) = (
            self.successes + usize::from(has_worked),
            self.has_written || has_worked && item["type"] == "file_change",
        );
        [step].into_iter().chain(progress).collect()
    }
}
