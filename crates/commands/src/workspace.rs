//! A workspace's set-up and tear-down.

use anyhow::{Result, bail, ensure};
use maestro_core::{Checkout, Context, On};
use serde_json::Value;

use crate::event::CommandEvent;
use crate::executor::{ShouldStop, run_list};
use crate::reply::Reply;
use crate::sources::CommandList;

/// Runs the commands of a workspace event in that checkout, and passes all that they print to
/// `say`. A new workspace first gets its submodules and included files, which they may need.
pub fn run_in_workspace(
    cx: &Context,
    event: On,
    checkout: &Checkout,
    should_stop: ShouldStop,
    mut say: impl FnMut(&str),
) -> Result<()> {
    if event == On::WorkspaceCreate {
        for warning in maestro_work::workspaces::make_ready(&cx.checkout, checkout) {
            say(&format!("warning: {warning}"));
        }
    }

    let list = CommandList::with_amux_file(cx);
    for problem in cx.config.problems.iter().chain(&list.problems) {
        say(&format!("warning: {problem}"));
    }

    let event = CommandEvent::new(cx, event, checkout, None, Value::Null);
    let last_reply = run_list(
        cx,
        &list.commands,
        &event,
        should_stop,
        |_, output, reply| {
            for text in [output.stdout.trim_end(), output.stderr.trim_end()] {
                if !text.is_empty() {
                    say(text);
                }
            }
            if let Reply::Unheeded(problem) = reply {
                say(&format!("warning: {problem}"));
            }
        },
    );

    ensure!(!should_stop(), "it was interrupted");
    if let Some(Reply::Failed(cause) | Reply::Halt(cause)) = last_reply {
        bail!(cause);
    }
    Ok(())
}
