//! What a command's exit code and output ask for.

use maestro_core::{Dialect, On, UserCommand, text};
use serde::{Deserialize, Serialize};
use serde_json::Value;

/// How a command ended, and what it printed.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct CommandOutput {
    /// `None` if it was killed, or never ran.
    pub code: Option<i32>,
    pub timed_out: bool,
    pub stdout: String,
    pub stderr: String,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Reply {
    Continue,
    /// Adds this to the agent's context.
    Tell(String),
    /// Refuses a call or a prompt, or holds a turn open, with this reason.
    Block(String),
    /// Puts this question to the user.
    Ask(String),
    /// Ends the event's commands. At a Stop, the agent stops.
    Halt(String),
    /// Replaces the tool's input.
    Replace(Value),
    FinishWorker,
    FinishRun,
    /// It failed, and `on_error` applies.
    Failed(String),
    /// It was skipped, or asked for what the event cannot do. The user is always told.
    Unheeded(String),
}

impl Reply {
    /// Whether the commands after this one are skipped.
    pub(crate) fn ends_list(&self) -> bool {
        matches!(
            self,
            Self::Failed(_) | Self::Halt(_) | Self::Block(_) | Self::FinishWorker | Self::FinishRun
        )
    }
}

pub(crate) fn interpret(command: &UserCommand, output: &CommandOutput) -> Reply {
    let stdout = output.stdout.trim();
    let stderr = output.stderr.trim();
    let message = text::plain_lines(if stderr.is_empty() { stdout } else { stderr });

    // Commands in the other dialects can only succeed or fail.
    let can_answer = command.dialect == Dialect::Maestro;
    match output.code {
        Some(0) if can_answer => interpret_stdout(command.event, stdout),
        Some(0) => Reply::Continue,
        Some(2) if can_answer && can_block(command.event) => {
            if message.is_empty() {
                return Reply::Block(format!("`{}` refused this.", command.label()));
            }
            Reply::Block(message)
        }
        _ => Reply::Failed(describe_failure(command, output, &message)),
    }
}

fn describe_failure(command: &UserCommand, output: &CommandOutput, message: &str) -> String {
    let ending = match output.code {
        Some(code) => format!("exited with {code}"),
        None if output.timed_out => format!("was ended after {:?}", command.timeout),
        None => "was killed".to_owned(),
    };

    let last_lines = text::last_lines(message, 5);
    if last_lines.is_empty() {
        return ending;
    }
    format!("{ending}: {}", text::excerpt(last_lines, 300))
}

fn interpret_stdout(event: On, stdout: &str) -> Reply {
    let looks_like_json = stdout.starts_with('{');
    if looks_like_json && let Ok(answer) = serde_json::from_str::<Value>(stdout) {
        return match answer.get("action") {
            Some(_) => interpret_action(event, &answer),
            None => interpret_host_answer(event, &answer),
        };
    }

    // An answer may follow other output.
    let last_line = stdout.lines().last().unwrap_or_default();
    if let Ok(answer) = serde_json::from_str::<Value>(last_line)
        && answer.get("action").is_some()
    {
        return interpret_action(event, &answer);
    }

    if looks_like_json {
        return Reply::Unheeded("printed an answer that is not valid JSON".to_owned());
    }
    if matches!(event, On::SessionStart | On::UserPrompt) && !stdout.is_empty() {
        return Reply::Tell(text::plain_lines(stdout));
    }
    Reply::Continue
}

fn can_block(event: On) -> bool {
    matches!(
        event,
        On::PreTool | On::PostTool | On::UserPrompt | On::Stop | On::SubagentStop
    )
}

/// Reads an answer in our own form, `{"action": ...}`.
fn interpret_action(event: On, answer: &Value) -> Reply {
    let action = &answer["action"];
    let text_field = |name: &str| {
        let text = text::plain_lines(answer[name].as_str()?);
        if text.trim().is_empty() {
            None
        } else {
            Some(text)
        }
    };
    let reason =
        || text_field("reason").unwrap_or_else(|| "A user command halted this.".to_owned());
    let missing = |name: &str| Reply::Unheeded(format!("asked for {action} without `{name}`"));

    match (action.as_str().unwrap_or_default(), event) {
        ("continue", _) => Reply::Continue,
        ("halt", On::PreTool | On::PostTool | On::UserPrompt) => Reply::Block(reason()),
        ("halt", On::Stop | On::SubagentStop | On::WorkspaceCreate | On::WorkspaceRemove) => {
            Reply::Halt(reason())
        }
        ("replace", On::PreTool) if answer["input"].is_object() => {
            Reply::Replace(answer["input"].clone())
        }
        ("replace", On::PreTool) => missing("input"),
        ("reprompt", On::Stop | On::SubagentStop) => {
            text_field("prompt").map_or_else(|| missing("prompt"), Reply::Block)
        }
        ("reprompt", On::PostTool | On::UserPrompt | On::SessionStart | On::ContextWarning) => {
            text_field("prompt").map_or_else(|| missing("prompt"), Reply::Tell)
        }
        ("finish_worker", On::WorkerStep | On::WorkerStop) => Reply::FinishWorker,
        ("finish_run", On::WorkerStep | On::WorkerStop) => Reply::FinishRun,
        _ => {
            let action = text::excerpt(&action.to_string(), 40);
            Reply::Unheeded(format!(
                "asked for the action {action}, which {event} cannot honour"
            ))
        }
    }
}

/// Reads the answer of a script that was written for a host's own hooks. Its `allow` is not passed
/// on.
fn interpret_host_answer(event: On, answer: &Value) -> Reply {
    let specific = &answer["hookSpecificOutput"];
    let decision = specific["permissionDecision"]
        .as_str()
        .or(answer["decision"].as_str());
    let reason = specific["permissionDecisionReason"]
        .as_str()
        .or(answer["reason"].as_str());
    let reason = text::plain_lines(reason.unwrap_or("A user command refused this."));

    match decision {
        Some("deny" | "block") if can_block(event) => return Reply::Block(reason),
        Some("ask") if event == On::PreTool => return Reply::Ask(reason),
        _ => {}
    }
    if event == On::PreTool && specific["updatedInput"].is_object() {
        return Reply::Replace(specific["updatedInput"].clone());
    }
    match specific["additionalContext"].as_str() {
        Some(context) => Reply::Tell(text::plain_lines(context)),
        None => Reply::Continue,
    }
}
