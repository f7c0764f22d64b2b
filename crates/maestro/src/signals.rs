//! Lets a command clean up before a signal ends it.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use anyhow::Result;
use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM};

/// Keeps the usual signals from ending this process. The function that is returned says whether
/// one has come.
pub(crate) fn catch() -> Result<impl Fn() -> bool> {
    catch_only(&[SIGINT, SIGTERM, SIGHUP])
}

/// Like [`catch`], for these signals.
pub(crate) fn catch_only(signals: &[i32]) -> Result<impl Fn() -> bool + use<>> {
    let is_caught = Arc::new(AtomicBool::new(false));
    for &signal in signals {
        signal_hook::flag::register(signal, Arc::clone(&is_caught))?;
    }
    Ok(move || is_caught.load(Ordering::SeqCst))
}
