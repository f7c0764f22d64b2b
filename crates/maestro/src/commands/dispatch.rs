//! `maestro hook dispatch`, which the server's plugin calls on each of a host's events.

use std::io::{self, IsTerminal, Write};
use std::time::Duration;

use anyhow::Result;
use clap::Subcommand;
use maestro_core::{
    Context, DISPATCH_WAIT, DispatchMode, DispatchReply, Dispatcher, Env, Reporter, process,
};
use serde_json::Value;

use super::session::quietly;
use crate::caller;
use crate::ui::SilentExit;

/// The exit code by which a hook holds an event back.
const BLOCK: u8 = 2;

#[derive(Subcommand)]
pub(crate) enum Command {
    /// Put the event on stdin to the server's rules; exit with 2 if they hold it back
    #[command(after_help = "Example:\n  maestro hook dispatch Stop <event.json")]
    Dispatch {
        /// The event's name, such as UserPromptSubmit
        event: String,
    },
}

pub(crate) fn run(Command::Dispatch { event }: &Command) -> Result<()> {
    // It is read in any case, so that the host meets no broken pipe.
    let payload = read_payload();
    if Reporter::url(&Env::capture()).is_none() {
        return Ok(());
    }
    let reply = quietly(|| dispatch(&caller::readable_context()?, event, &payload));

    // A host that has stopped listening needs no answer.
    let _ = io::stdout().write_all(reply.stdout.as_bytes());
    let Some(reason) = reply.block else {
        return Ok(());
    };
    let _ = writeln!(io::stderr(), "{reason}");
    Err(SilentExit(BLOCK).into())
}

fn dispatch(cx: &Context, event: &str, payload: &Value) -> Result<DispatchReply> {
    let Ok(reporter) = Reporter::open(cx)? else {
        return Ok(DispatchReply::default());
    };

    match reporter.admit_dispatch(payload, Dispatcher::Command)? {
        DispatchMode::Wait => {
            return maestro_report::dispatch(cx, &reporter, event, payload, DISPATCH_WAIT);
        }
        DispatchMode::InBackground => {
            process::detach(
                &cx.checkout.root,
                &["dispatch", event],
                payload.to_string().as_bytes(),
            )?;
        }
        DispatchMode::Skip => {}
    }
    Ok(DispatchReply::default())
}

/// Dispatches an event that has been admitted, and prints the reply for the hook that asked.
pub(crate) fn run_job(cx: &Context, event: &str, wait: Duration) -> Result<()> {
    let payload = read_payload();
    if let Ok(reporter) = Reporter::open(cx)? {
        let reply = quietly(|| maestro_report::dispatch(cx, &reporter, event, &payload, wait));
        say!("{}", serde_json::to_string(&reply)?);
    }
    Ok(())
}

/// Returns null if stdin has no JSON.
fn read_payload() -> Value {
    if io::stdin().is_terminal() {
        return Value::Null;
    }
    let input = io::read_to_string(io::stdin()).unwrap_or_default();
    serde_json::from_str(&input).unwrap_or_default()
}
