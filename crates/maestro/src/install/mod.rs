//! `maestro install`.

mod layout;

use std::path::PathBuf;

use anyhow::Result;
use clap::Args;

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
