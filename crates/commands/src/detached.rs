//! Runs commands in a process of their own, where no host can cut them off.

use std::time::Duration;

use anyhow::Result;
use maestro_core::{Context, Notice, On, Record, Timestamp, UserCommand, process, secrets};
use serde::{Deserialize, Serialize};

use crate::event::CommandEvent;
use crate::executor::run_list;
use crate::reply::Reply;

/// What the hook passes to that process.
#[derive(Serialize, Deserialize)]
struct CommandBatch {
    commands: Vec<UserCommand>,
    #[serde(rename = "occasion")]
    event: CommandEvent,
    /// Set if the hook waits for a [`Done`] under this key.
    key: Option<String>,
}

#[derive(Serialize, Deserialize)]
struct Done {}

impl Record for Done {
    const FOLDER: &str = "answers";
}

/// Starts the commands, to run in order, and waits for their end for `max_wait` at most.
pub fn start_detached(
    cx: &Context,
    commands: Vec<UserCommand>,
    event: CommandEvent,
    max_wait: Duration,
) -> Result<()> {
    let mut batch = CommandBatch {
        commands,
        event,
        key: None,
    };
    if !max_wait.is_zero() {
        batch.key = Some(format!(
            "done-{}-{}",
            Timestamp::now().0,
            std::process::id()
        ));
    }
    process::detach(
        &cx.checkout.root,
        &["commands"],
        &serde_json::to_vec(&batch)?,
    )?;

    if let Some(key) = &batch.key {
        let is_done = || matches!(cx.store.load::<Done>(key), Ok(Some(_)));
        process::wait_until(max_wait, Duration::from_millis(5), is_done);
    }
    Ok(())
}

/// Runs a batch that [`start_detached`] has passed on. What its commands say reaches the agent, or
/// its user, at the agent's next event.
pub fn serve(cx: &Context, input: &[u8]) -> Result<()> {
    let batch: CommandBatch = serde_json::from_slice(input)?;

    // Each notice goes out at once, since a later command may be slow. One that the store does
    // not take is tried again with the next.
    let mut unsent = Vec::new();
    run_list(
        cx,
        &batch.commands,
        &batch.event,
        &|| false,
        |command, _, reply| {
            unsent.extend(notice_for(command, reply));
            if let Some(agent) = &batch.event.agent
                && cx.store.exists()
            {
                unsent.retain(|notice| cx.store.notify(agent, notice).is_err());
            }
        },
    );

    // A batch that outlives its repository must not bring the store back.
    if let Some(key) = &batch.key
        && cx.store.exists()
    {
        cx.store.lock()?.save(key, &Done {})?;
    }
    Ok(())
}

fn notice_for(command: &UserCommand, reply: &Reply) -> Option<Notice> {
    let notice = match reply {
        Reply::Continue => return None,
        Reply::Tell(text) => Notice::Text {
            text: secrets::mask_evident(text),
        },
        Reply::Block(text) if command.event == On::PostTool => Notice::Text {
            text: secrets::mask_evident(text),
        },
        Reply::Failed(text) | Reply::Unheeded(text) => Notice::Warning {
            text: secrets::mask_evident(text),
        },
        _ => Notice::Warning {
            text: format!(
                "the {} command `{}` is async, so it cannot refuse, replace or hold anything",
                command.event,
                command.label()
            ),
        },
    };
    Some(notice)
}
