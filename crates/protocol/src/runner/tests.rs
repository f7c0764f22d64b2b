use anyhow::{Result, bail};
use maestro_core::{EntryKind, Env, Store};
use maestro_hosts::{Decision, Hook};
use serde_json::{Value, json};

use super::{Options, respond};
use crate::chain::{Handler, Outcome, Request, Rule, always};

/// A hook whose rules do what the command says.
struct Scripted;

impl Handler for Scripted {
    const HOOK: Hook = Hook::PreTool;

    fn rules() -> Vec<Rule<Self>> {
        let is_refused =
            |request: &Request| matches!(request.event.command(), Some("harmful" | "doubtful"));
        vec![
            Rule::new("guard", 30, always, guard),
            Rule::new("rewrite", 20, always, rewrite),
            Rule::new("last", 10, is_refused, |_| Ok(Outcome::deny("last"))),
        ]
    }

    fn begin(_: &Request) -> Result<(Self, Outcome)> {
        Ok((Self, Outcome::pass()))
    }
}

fn guard(request: &Request) -> Result<Outcome> {
    match request.event.command() {
        Some("panic") => panic!("a bug"),
        Some("error") => bail!("a failure"),
        Some("harmful") => Ok(Outcome::deny("harmful")),
        Some("doubtful") => Ok(Outcome::decide(Decision::Ask("doubtful".into()))),
        _ => Ok(Outcome::pass()),
    }
}

fn rewrite(request: &Request) -> Result<Outcome> {
    match request.event.command().unwrap().strip_prefix("become ") {
        Some(command) => Ok(Outcome::decide(Decision::Modify(
            json!({ "command": command }),
        ))),
        None => Ok(Outcome::pass()),
    }
}

struct Response {
    answer: Value,
    faults: Vec<String>,
}

impl Response {
    fn reason(&self) -> Option<&str> {
        self.answer["permissionDecisionReason"]
            .as_str()?
            .lines()
            .next()
    }
}

fn run(command: &str, variables: &[(&str, &str)]) -> Response {
    let home = tempfile::tempdir().unwrap();
    let mut env = Env::default().with("HOME", home.path().to_str().unwrap());
    for (name, value) in variables {
        env = env.with(name, value);
    }
    let payload = json!({
        "session_id": "s",
        "cwd": "/",
        "tool_name": "Bash",
        "tool_input": { "command": command },
    });

    let answer = respond::<Scripted>(&env, &Options::default(), payload.to_string()).unwrap();

    let store = Store::at(env.user_store_dir().unwrap()).unwrap();
    let faults = store
        .entries(9, |entry| entry.event == EntryKind::Fault)
        .unwrap();
    Response {
        answer: answer.unwrap_or_default()["hookSpecificOutput"].clone(),
        faults: faults.into_iter().map(|entry| entry.detail).collect(),
    }
}

#[test]
fn a_panic_decides_nothing_and_is_recorded() {
    let response = run("panic", &[]);
    assert_eq!(response.answer, Value::Null);
    assert_eq!(response.faults, ["pre-tool: panic: a bug"]);
}

#[test]
fn an_error_decides_nothing_and_is_recorded() {
    let response = run("error", &[]);
    assert_eq!(response.answer, Value::Null);
    assert_eq!(response.faults, ["pre-tool: a failure"]);
}

#[test]
fn a_deny_ends_the_chain() {
    assert_eq!(run("harmful", &[]).reason(), Some("Maestro: harmful"));
}

#[test]
fn an_ask_does_not_end_the_chain() {
    assert_eq!(run("doubtful", &[]).reason(), Some("Maestro: last"));
}

#[test]
fn an_earlier_rule_judges_a_modified_input() {
    assert_eq!(
        run("become harmful", &[]).reason(),
        Some("Maestro: harmful")
    );
}

#[test]
fn a_modified_input_that_passes_goes_to_the_host() {
    let expected = json!({ "hookEventName": "PreToolUse", "updatedInput": { "command": "ls" } });
    assert_eq!(run("become ls", &[]).answer, expected);
}

#[test]
fn settings_pick_and_order_the_rules() {
    let rows = [
        ("DISABLED", "guard", Some("Maestro: last")),
        ("ENABLED", "['rewrite']", None),
        ("PRIORITY_OVERRIDE", "{ last = 99 }", Some("Maestro: last")),
    ];
    for (key, value, expected) in rows {
        let variable = format!("MAESTRO_HOOKS__PRE_TOOL__{key}");
        assert_eq!(
            run("harmful", &[(&variable, value)]).reason(),
            expected,
            "{key}"
        );
    }
}
