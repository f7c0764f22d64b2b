//! Each workspace's own ports.

use anyhow::Result;
use maestro_core::{Context, Digest, Listeners, Workspace};

/// The ports lie below those that Linux and macOS hand out by themselves.
const FIRST_PORT: u16 = 20_000;
const BLOCKS: u16 = 1200;
const PORTS_PER_BLOCK: u16 = 10;

/// The block that a workspace tries first. It comes from its path, so that the workspaces of two
/// repositories seldom meet.
fn preferred_block(workspace: &Workspace) -> u16 {
    let digest = Digest::of_path(&workspace.path);
    u16::from_str_radix(&digest.as_str()[..4], 16).unwrap_or(0) % BLOCKS
}

/// The first of a workspace's ten ports.
pub fn port_of(workspace: &Workspace) -> u16 {
    workspace
        .port
        .unwrap_or(FIRST_PORT + preferred_block(workspace) * PORTS_PER_BLOCK)
}

/// Saves a new workspace's record, with ports that no other has and on which nothing listens.
pub(super) fn save_with_ports(cx: &Context, workspace: &mut Workspace) -> Result<()> {
    let listeners = Listeners::read();
    let locked = cx.store.lock()?;
    let taken: Vec<u16> = locked.load_all()?.iter().map(port_of).collect();

    let start = preferred_block(workspace);
    workspace.port = (0..BLOCKS)
        .map(|offset| FIRST_PORT + (start + offset) % BLOCKS * PORTS_PER_BLOCK)
        .find(|first| {
            !taken.contains(first)
                && !(*first..first + PORTS_PER_BLOCK).any(|port| listeners.has(port))
        });
    Ok(locked.save(&workspace.name, workspace)?)
}
