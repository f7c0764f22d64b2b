//! `maestro install`.

mod layout;

use std::path::PathBuf;

use anyhow::Result;
use clap::Args;
use maestro_core::{Env, Error, Role};
use maestro_protocol::plugin_name;

pub(crate) use self::layout::hook_binary;
use crate::output::shown;

#[derive(Args)]
pub(crate) struct Options {
    /// Put the plugins in DIR/maestro-worker and DIR/maestro-orchestrator
    #[arg(long, value_name = "DIR")]
    dir: PathBuf,
}

pub(crate) fn install(options: &Options) -> Result<()> {
    let dir = crate::caller::resolve(&options.dir)?;
    let changed = layout::lay_out(&dir)?;
    say!(
        "{} {}.",
        if changed { "Laid out both plugins in" } else { "Both plugins are up to date in" },
        shown(&dir)
    );
    Ok(())
}

/// The plugin beside the one that this program is in; else the one in the user's data folder,
/// which `lay_out` brings up to date.
pub(crate) fn plugin_dir(env: &Env, role: Role, lay_out: bool) -> Result<PathBuf> {
    let beside =
        maestro_core::process::maestro_path()?.ancestors().nth(3).map(|dir| dir.join(plugin_name(role)));
    if let Some(plugin) = beside.filter(|plugin| plugin.join("bin/pre-tool").exists()) {
        return Ok(plugin);
    }
    let dir = env.data_dir().ok_or(Error::NoHome)?.join("plugins");
    if lay_out {
        layout::lay_out(&dir)?;
    }
    Ok(dir.join(plugin_name(role)))
}
