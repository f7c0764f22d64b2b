//! Commands that run in a process of their own, where no host can cut them off.

use std::time::Duration;

use anyhow::Result;
use maestro_core::{Context, Notice, On, Record, Timestamp, UserCommand, process, secrets};
use serde::{Deserialize, Serialize};

use crate::{Occasion, Reply, run_list};

#[derive(Serialize, Deserialize)]
struct Job {
    commands: Vec<UserCommand>,
    occasion: Occasion,
    /// Set if somebody waits for a [`Done`] under it.
    key: Option<String>,
}

#[derive(Serialize, Deserialize)]
struct Done {}

impl Record for Done {
    const FOLDER: &str = "answers";
}

/// Starts the commands, to run in order, and waits for `patience` at most.
pub fn start_detached(
    cx: &Context,
    commands: Vec<UserCommand>,
    occasion: Occasion,
    patience: Duration,
) -> Result<()> {
    let key = (!patience.is_zero())
        .then(|| format!("done-{}-{}", Timestamp::now().0, std::process::id()));
    process::detach(
        &cx.checkout.root,
        &["commands"],
        &serde_json::to_vec(&Job {
            commands,
            occasion,
            key: key.clone(),
        })?,
    )?;
    if let Some(key) = key {
        process::poll_until(patience, Duration::from_millis(5), || {
            cx.store.load::<Done>(&key).ok().flatten()
        });
    }
    Ok(())
}

/// What they have to say reaches the agent, or its user, at its next event.
pub fn serve(cx: &Context, input: &[u8]) -> Result<()> {
    let Job {
        commands,
        occasion,
        key,
    } = serde_json::from_slice(input)?;
    let mut notices = Vec::new();
    run_list(cx, &commands, &occasion, &|| false, |command, _, reply| {
        let masked = |text: &String| secrets::mask_evident(text);
        let too_late = || Notice::Warning {
            text: format!(
                "the {} command `{}` is async, so it cannot refuse, replace or hold anything",
                command.event,
                command.label()
            ),
        };
        notices.extend(match reply {
            Reply::Continue => None,
            Reply::Tell(text) => Some(Notice::Text { text: masked(text) }),
            Reply::Block(text) if command.event == On::PostTool => {
                Some(Notice::Text { text: masked(text) })
            }
            Reply::Failed(text) | Reply::Unheeded(text) => {
                Some(Notice::Warning { text: masked(text) })
            }
            _ => Some(too_late()),
        });
        // A command after this one may be slow.
        if let Some(agent) = occasion.agent.as_ref().filter(|_| cx.store.dir().exists()) {
            notices.retain(|notice| cx.store.notify(agent, notice).is_err());
        }
    });
    key.filter(|_| cx.store.dir().exists())
        .map_or(Ok(()), |key| Ok(cx.store.lock()?.save(key, &Done {})?))
}
