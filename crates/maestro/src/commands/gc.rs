//! `maestro gc`.

use anyhow::Result;
use maestro_core::{Context, text};
use maestro_work::LostWorkPolicy;

pub(crate) fn run(cx: &Context, lost_work: LostWorkPolicy) -> Result<()> {
    maestro_work::reap(cx)?;
    maestro_runs::prune(cx)?;
    let pruned = maestro_work::prune_store(cx, lost_work)?;

    say!(
        "Pruned {} and freed {}. {} are left, of which uncommitted work needs {}.",
        text::count(pruned.versions, "version"),
        megabytes(pruned.freed),
        megabytes(pruned.left),
        megabytes(pruned.needed)
    );
    Ok(())
}

pub(crate) fn megabytes(bytes: u64) -> String {
    format!("{:.1} MB", bytes as f64 / 1e6)
}
