//! What a command's exit code and output ask for.

use maestro_core::{Dialect, On, UserCommand, text};
use serde_json::Value;

use crate::Executed;

#[derive(Clone, Debug, PartialEq)]
pub enum Reply {
    Continue,
    /// For the agent's context.
    Tell(String),
    /// Refuses a call or a prompt, or holds a turn open with this.
    Block(String),
    Ask(String),
    /// Ends the event's commands; at a Stop, the agent stops.
    Halt(String),
    Replace(Value),
    FinishWorker,
    FinishRun,
    /// It failed, and `on_error` applies.
    Failed(String),
    /// It was skipped, or asked for what the event cannot do. The user is always told.
    Unheeded(String),
}

pub(crate) fn reply_to(command: &UserCommand, executed: &Executed) -> Reply {
    let (event, stdout) = (command.event, executed.stdout.trim());
    let said = text::plain_lines(if executed.stderr.trim().is_empty() {
        stdout
    } else {
        executed.stderr.trim()
    });
    let answers = command.dialect == Dialect::Maestro;
    match executed.code {
        Some(0) if !answers => Reply::Continue,
        Some(0) if stdout.starts_with('{') => match serde_json::from_str(stdout) {
            Ok(json) => action(event, &json),
            Err(_) => Reply::Unheeded("printed an answer that is not valid JSON".to_owned()),
        },
        // An answer may follow other output.
        Some(0) => match last_action(stdout) {
            Some(json) => action(event, &json),
            None if matches!(event, On::SessionStart | On::UserPrompt) && !stdout.is_empty() => {
                Reply::Tell(text::plain_lines(stdout))
            }
            None => Reply::Continue,
        },
        Some(2) if answers && can_block(event) => Reply::Block(if said.is_empty() {
            format!("`{}` refused this.", command.label())
        } else {
            said
        }),
        _ => {
            let how = match executed.code {
                Some(code) => format!("exited with {code}"),
                None if executed.timed_out => format!("was ended after {:?}", command.timeout),
                None => "was killed".to_owned(),
            };
            let last = text::last_lines(&said, 5);
            Reply::Failed(if last.is_empty() {
                how
            } else {
                format!("{how}: {}", text::excerpt(last, 300))
            })
        }
    }
}

fn last_action(output: &str) -> Option<Value> {
    let json = output
        .lines()
        .last()
        .and_then(|line| serde_json::from_str::<Value>(line).ok());
    json.filter(|json| json.get("action").is_some())
}

fn can_block(event: On) -> bool {
    matches!(
        event,
        On::PreTool | On::PostTool | On::UserPrompt | On::Stop | On::SubagentStop
    )
}

fn action(event: On, json: &Value) -> Reply {
    let Some(action) = json.get("action") else {
        return hosts_answer(event, json);
    };
    let field = |name: &str| {
        json[name]
            .as_str()
            .map(text::plain_lines)
            .filter(|text| !text.trim().is_empty())
    };
    let reason = || field("reason").unwrap_or_else(|| "A user command halted this.".to_owned());
    let lacks = |name: &str| Reply::Unheeded(format!("asked for {action} without `{name}`"));
    match (action.as_str().unwrap_or_default(), event) {
        ("continue", _) => Reply::Continue,
        ("halt", On::PreTool | On::PostTool | On::UserPrompt) => Reply::Block(reason()),
        ("halt", On::Stop | On::SubagentStop | On::WorkspaceCreate | On::WorkspaceRemove) => {
            Reply::Halt(reason())
        }
        ("replace", On::PreTool) if json["input"].is_object() => {
            Reply::Replace(json["input"].clone())
        }
        ("replace", On::PreTool) => lacks("input"),
        ("reprompt", On::Stop | On::SubagentStop) => {
            field("prompt").map_or_else(|| lacks("prompt"), Reply::Block)
        }
        ("reprompt", On::PostTool | On::UserPrompt | On::SessionStart | On::ContextWarning) => {
            field("prompt").map_or_else(|| lacks("prompt"), Reply::Tell)
        }
        ("finish_worker", On::WorkerStep | On::WorkerStop) => Reply::FinishWorker,
        ("finish_run", On::WorkerStep | On::WorkerStop) => Reply::FinishRun,
        _ => Reply::Unheeded(format!(
            "asked for the action {}, which {event} cannot honour",
            text::excerpt(&action.to_string(), 40)
        )),
    }
}

/// A script that was written for a host's own hooks. Its `allow` is not passed on.
fn hosts_answer(event: On, json: &Value) -> Reply {
    let specific = &json["hookSpecificOutput"];
    let reason = specific["permissionDecisionReason"]
        .as_str()
        .or(json["reason"].as_str())
        .map_or("A user command refused this.".to_owned(), text::plain_lines);
    match specific["permissionDecision"]
        .as_str()
        .or(json["decision"].as_str())
    {
        Some("deny" | "block") if can_block(event) => Reply::Block(reason),
        Some("ask") if event == On::PreTool => Reply::Ask(reason),
        _ if event == On::PreTool && specific["updatedInput"].is_object() => {
            Reply::Replace(specific["updatedInput"].clone())
        }
        _ => specific["additionalContext"]
            .as_str()
            .map_or(Reply::Continue, |text| Reply::Tell(text::plain_lines(text))),
    }
}
