//! Puts one of a host's events to the server's own rules.

use std::time::{Duration, Instant};

use anyhow::{Result, bail};
use maestro_core::{Context, DispatchReply, Entry, EntryKind, Reporter};
use serde_json::{Value, json};

use crate::client::Client;

/// A server that fails after this long has kept the agent waiting.
const NOTICEABLE: Duration = Duration::from_millis(500);

/// Sends the event once, and waits for `timeout` at most.
pub fn dispatch(
    cx: &Context,
    reporter: &Reporter,
    event: &str,
    payload: &Value,
    timeout: Duration,
) -> Result<DispatchReply> {
    let session = reporter.session()?;
    let client = Client {
        token: Reporter::token(&cx.env, &session),
        timeout,
    };

    let mut body =
        json!({ "sessionId": session.alias.as_ref().unwrap_or(&session.session), "event": event });
    if !payload.is_null() {
        body["payload"] = payload.clone();
    }

    let start = Instant::now();
    match client.ask(&session, "/hooks/dispatch", &body) {
        Ok(answer) => {
            reporter.note_answer()?;
            Ok(read_reply(&answer))
        }
        Err(cause) if start.elapsed() >= NOTICEABLE => {
            reporter.note_stall()?;
            let detail = format!("the server's rules are skipped until it answers again: {cause}");
            cx.store
                .record(&Entry::new(EntryKind::Skip, None).detail(&detail))?;
            bail!(detail)
        }
        Err(cause) => bail!(cause),
    }
}

fn read_reply(answer: &Value) -> DispatchReply {
    let text = |name: &str| answer[name].as_str().unwrap_or_default().to_owned();
    DispatchReply {
        stdout: text("stdout"),
        block: if answer["exitCode"] == 2 {
            Some(text("reason"))
        } else {
            None
        },
    }
}
