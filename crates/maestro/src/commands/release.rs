//! `maestro release` and `maestro adopt`.

use std::path::PathBuf;

use anyhow::Result;
use maestro_core::{Context, text};

use crate::caller::{self, Acting};

pub(crate) fn release(cx: &Context, acting: &Acting, paths: &[PathBuf]) -> Result<()> {
    let agent = acting.require(cx)?;
    let files = maestro_work::release(cx, &agent.id, caller::selector(paths)?)?;
    if files.is_empty() {
        say!(
            "{} holds nothing{}.",
            agent.name,
            if paths.is_empty() { "" } else { " there" }
        );
    } else {
        let names = text::list(
            files.iter().map(|file| file.name_from(&cx.checkout.root)),
            20,
        );
        say!(
            "{} released {names}. Others may now edit there; the lines stay {0}'s.",
            agent.name
        );
    }
    Ok(())
}

pub(crate) fn adopt(cx: &Context, acting: &Acting, from: &str) -> Result<()> {
    let (agent, from) = (acting.require(cx)?, cx.store.find_agent(from)?);
    anyhow::ensure!(
        !from.is_alive(),
        "{} is still here; ask it with `maestro send {0} \"...\"`",
        from.name
    );
    maestro_work::reap(cx)?;
    let files = maestro_work::transfer(cx, &from.id, &agent.id)?;
    match files.is_empty() {
        true => say!("{} left no uncommitted work.", from.name),
        false => say!(
            "{}'s lines are now {}'s: {}.",
            from.name,
            agent.name,
            text::list(
                files.iter().map(|file| file.name_from(&cx.checkout.root)),
                20
            )
        ),
    }
    Ok(())
}
