use super::*;
use crate::{Rule, Verdict};

/// A hook whose rules do what the command says.
struct Scripted;

impl Handler for Scripted {
    const HOOK: Hook = Hook::PreTool;
    const RULES: &[Rule<Self>] = &[
        Rule::standard(
            "guard",
            30,
            |_| true,
            |_, invocation| match invocation.event.command() {
                Some("panic") => panic!("a bug"),
                Some("error") => Err(anyhow!("a failure")),
                Some("harmful") => Ok(Verdict::Deny("harmful".into())),
                Some("doubtful") => Ok(Verdict::Ask("doubtful".into())),
                _ => Ok(Verdict::Pass),
            },
        ),
        Rule::standard(
            "rewrite",
            20,
            |_| true,
            |_, invocation| {
                let rest = invocation
                    .event
                    .command()
                    .and_then(|command| command.strip_prefix("become "));
                Ok(rest.map_or(Verdict::Pass, |rest| {
                    Verdict::Modify(json!({ "command": rest }))
                }))
            },
        ),
        Rule::standard(
            "last",
            10,
            |invocation| matches!(invocation.event.command(), Some("harmful" | "doubtful")),
            |_, _| Ok(Verdict::Deny("last".into())),
        ),
    ];

    fn begin(_: &mut Invocation) -> Result<Self> {
        Ok(Self)
    }
}

/// The answer to a command, and the faults that were recorded.
fn answer(command: &str, setting: (&str, &str)) -> (Value, Vec<String>) {
    let home = tempfile::tempdir().unwrap();
    let pairs = [("HOME", home.path().to_str().unwrap()), setting];
    let env: Env = pairs
        .into_iter()
        .map(|(name, value)| (name.to_owned(), value.to_owned()))
        .collect();
    let payload = json!({ "session_id": "s", "cwd": "/", "tool_name": "Bash", "tool_input": { "command": command } });
    let answer = respond::<Scripted>(&env, &Options::default(), payload.to_string().leak())
        .unwrap()
        .unwrap_or_default();
    let faults = Store::at(env.spare_store_dir().unwrap())
        .unwrap()
        .entries(9, |entry| entry.event == Logged::Fault);
    (
        answer["hookSpecificOutput"].clone(),
        faults
            .unwrap()
            .into_iter()
            .map(|entry| entry.detail)
            .collect(),
    )
}

fn reason(command: &str, setting: (&str, &str)) -> Value {
    answer(command, setting).0["permissionDecisionReason"]
        .as_str()
        .and_then(|reason| reason.lines().next())
        .into()
}

const DEFAULTS: (&str, &str) = ("UNRELATED", "");

#[test]
fn a_panic_or_an_error_decides_nothing_and_is_recorded() {
    assert_eq!(
        answer("panic", DEFAULTS),
        (Value::Null, vec!["pre-tool: panic: a bug".to_owned()])
    );
    assert_eq!(
        answer("error", DEFAULTS),
        (Value::Null, vec!["pre-tool: a failure".to_owned()])
    );
}

#[test]
fn a_deny_ends_the_chain_and_an_ask_does_not() {
    assert_eq!(reason("harmful", DEFAULTS), "Maestro: harmful");
    assert_eq!(reason("doubtful", DEFAULTS), "Maestro: last");
}

#[test]
fn every_rule_judges_a_modified_input() {
    assert_eq!(reason("become harmful", DEFAULTS), "Maestro: harmful");
    let modified = json!({ "hookEventName": "PreToolUse", "updatedInput": { "command": "ls" } });
    assert_eq!(answer("become ls", DEFAULTS).0, modified);
}

#[test]
fn settings_pick_and_order_the_rules() {
    assert_eq!(
        reason("harmful", ("MAESTRO_HOOKS__PRE_TOOL__DISABLED", "guard")),
        "Maestro: last"
    );
    assert_eq!(
        reason(
            "harmful",
            ("MAESTRO_HOOKS__PRE_TOOL__ENABLED", "['rewrite']")
        ),
        Value::Null
    );
    assert_eq!(
        reason(
            "harmful",
            (
                "MAESTRO_HOOKS__PRE_TOOL__PRIORITY_OVERRIDE",
                "{ last = 99 }"
            )
        ),
        "Maestro: last"
    );
}
