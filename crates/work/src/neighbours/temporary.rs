//! Who has just written which temporary file. That is kept for all repositories together.

use std::path::{Path, PathBuf};

use anyhow::Result;
use maestro_core::{Agent, AgentId, Context, Digest, Error, Record, Store, Timestamp};
use serde::{Deserialize, Serialize};

use crate::tracking::content::changed_at;

/// The latest writer of a temporary file, under the digest of its path.
#[derive(Serialize, Deserialize)]
struct TemporaryFile {
    agent: AgentId,
    /// The store that has the agent's record.
    store: PathBuf,
    /// When its call began.
    time: Timestamp,
}

impl Record for TemporaryFile {
    const FOLDER: &str = "temporary";
}

/// File times come from a coarser clock than ours.
const CLOCK_SLACK: std::time::Duration = std::time::Duration::from_millis(10);

fn user_store_dir(cx: &Context) -> Result<PathBuf> {
    Ok(cx.env.user_store_dir().ok_or(Error::NoHome)?)
}

/// Records that an agent is about to write these files.
pub fn claim_temporary_files(cx: &Context, agent: &Agent, paths: &[PathBuf]) -> Result<()> {
    if paths.is_empty() || cx.store.is_dry() {
        return Ok(());
    }

    let record = TemporaryFile {
        agent: agent.id.clone(),
        store: cx.store.dir().to_owned(),
        time: Timestamp::now(),
    };
    let store = Store::at(user_store_dir(cx)?)?;
    let locked = store.lock()?;
    for path in paths {
        locked.save(Digest::of_path(path), &record)?;
    }
    Ok(())
}

/// Finds the other living agent that has just written a temporary file.
pub fn find_temporary_owner(cx: &Context, me: &Agent, path: &Path) -> Result<Option<Agent>> {
    let Ok(metadata) = path.symlink_metadata() else {
        return Ok(None);
    };
    let written = changed_at(&metadata);

    let store = Store::dry(user_store_dir(cx)?)?;
    let Some(record) = store.load::<TemporaryFile>(Digest::of_path(path))? else {
        return Ok(None);
    };
    // If the file is older than that call, the call has not written it.
    let is_recent = record.time.is_recent(cx.config.settings.lock_timeout());
    if record.agent == me.id || !is_recent || written.plus(CLOCK_SLACK) < record.time {
        return Ok(None);
    }

    let owner: Option<Agent> = Store::dry(record.store)?.load(&record.agent)?;
    Ok(owner.filter(|owner| owner.is_alive() && !owner.is_self_parent_or_child(me)))
}
