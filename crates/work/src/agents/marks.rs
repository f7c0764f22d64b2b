//! What follows from a call's marks once it is over.

use std::path::Path;

use anyhow::Result;
use maestro_core::{Agent, Call, Context, Mark, Notice, Stasher, text};

use crate::{Ending, Repository};

fn approval(folder: &Path) -> String {
    format!("approved {}", folder.display())
}

/// Whether the user has let this agent's session write in a folder above `path`.
pub fn is_approved(cx: &Context, agent: &Agent, path: &Path) -> Result<bool> {
    for folder in path.ancestors().skip(1) {
        if cx.store.was_told(agent.session(), &approval(folder))? {
            return Ok(true);
        }
    }
    Ok(false)
}

pub(crate) fn follow_up(cx: &Context, agent: &Agent, call: &Call, ending: Ending) -> Result<()> {
    let ran = ending == Ending::Reported;
    for mark in &call.marks {
        match mark {
            Mark::Stashes(top) => note_stashes(cx, agent, top)?,
            Mark::Leaves(branch) => tell_of_switch(cx, agent, branch)?,
            Mark::Approves(folder) if ran => {
                cx.store
                    .lock()?
                    .first_telling(agent.session(), &approval(folder))?;
            }
            Mark::Reads(path) if ran => {
                if let Some(file) = cx.checkout.locate(path) {
                    crate::note_read(&cx.store.lock()?, &file, &agent.id, None)?;
                }
            }
            _ => {}
        }
    }
    Ok(())
}

fn note_stashes(cx: &Context, agent: &Agent, old_top: &str) -> Result<()> {
    let stashes = Repository(&cx.checkout).stashes()?;
    let is_new = |top: &&String| {
        *top != old_top && (old_top.is_empty() || stashes.iter().any(|older| older == old_top))
    };
    if let Some(top) = stashes.first().filter(is_new) {
        let locked = cx.store.lock()?;
        if locked.load::<Stasher>(top)?.is_none() {
            locked.save(
                top,
                &Stasher {
                    agent: agent.id.clone(),
                },
            )?;
        }
    }
    Ok(())
}

fn tell_of_switch(cx: &Context, agent: &Agent, from: &str) -> Result<()> {
    let to = cx.checkout.branch().unwrap_or_default();
    if to == from {
        return Ok(());
    }
    let name = |branch: &str| {
        if branch.is_empty() {
            "a detached HEAD".to_owned()
        } else {
            text::plain(branch)
        }
    };
    let text = format!(
        "{} switched the branch of this checkout from {} to {}.",
        agent.label(),
        name(from),
        name(&to)
    );
    for other in cx
        .store
        .present()?
        .iter()
        .filter(|other| other.checkout == cx.checkout.root && !other.is_kin(agent))
    {
        cx.store
            .notify(&other.id, &Notice::Text { text: text.clone() })?;
    }
    Ok(())
}
