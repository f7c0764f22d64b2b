//! `maestro release` and `maestro adopt`.

use std::path::PathBuf;

use anyhow::{Result, ensure};
use maestro_core::{Context, RepoFile, text};

use crate::caller::{self, AgentOption};

pub(crate) fn release(cx: &Context, agent: &AgentOption, paths: &[PathBuf]) -> Result<()> {
    let agent = agent.require(cx)?;
    let files = maestro_work::release(cx, &agent.id, caller::file_filter(paths)?)?;

    let name = &agent.name;
    if !files.is_empty() {
        say!(
            "{name} released {}. Others may now edit there; the lines stay {name}'s.",
            list(cx, &files)
        );
    } else if paths.is_empty() {
        say!("{name} holds nothing.");
    } else {
        say!("{name} holds nothing there.");
    }
    Ok(())
}

pub(crate) fn adopt(cx: &Context, agent: &AgentOption, from: &str) -> Result<()> {
    let agent = agent.require(cx)?;
    let former = cx.store.find_agent(from)?;
    ensure!(
        !former.is_alive(),
        "{} is still here; ask it with `maestro send {0} \"...\"`",
        former.name
    );

    // If its host died, its last call is still open.
    maestro_work::reap(cx)?;
    let files = maestro_work::transfer(cx, &former.id, &agent.id)?;

    if files.is_empty() {
        say!("{} left no uncommitted work.", former.name);
    } else {
        say!(
            "{}'s lines are now {}'s: {}.",
            former.name,
            agent.name,
            list(cx, &files)
        );
    }
    Ok(())
}

fn list(cx: &Context, files: &[RepoFile]) -> String {
    text::list(
        files.iter().map(|file| file.name_from(&cx.checkout.root)),
        20,
    )
}
