//! A workspace's set-up and tear-down.

use anyhow::{Result, bail};
use maestro_core::{Checkout, Context, On};
use serde_json::Value;

use crate::{Occasion, Reply, Stop, declared, run_list};

/// Runs the commands of a workspace event in that checkout, and gives `say` all that they print.
pub fn run_in_workspace(
    cx: &Context,
    event: On,
    checkout: &Checkout,
    stop: Stop,
    mut say: impl FnMut(&str),
) -> Result<()> {
    let (commands, problems) = declared(cx);
    cx.config
        .problems
        .iter()
        .chain(&problems)
        .for_each(|problem| say(&format!("warning: {problem}")));
    let ending = run_list(
        cx,
        &commands,
        &Occasion::new(cx, event, checkout, None, Value::Null),
        stop,
        |_, executed, reply| {
            [&executed.stdout, &executed.stderr]
                .iter()
                .map(|text| text.trim_end())
                .filter(|text| !text.is_empty())
                .for_each(&mut say);
            if let Reply::Unheeded(trouble) = reply {
                say(&format!("warning: {trouble}"));
            }
        },
    );
    match ending {
        _ if stop() => bail!("it was interrupted"),
        Some(Reply::Failed(cause) | Reply::Halt(cause)) => bail!(cause),
        _ => Ok(()),
    }
}
