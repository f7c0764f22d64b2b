//! Letting a command clean up before a signal ends it.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use anyhow::Result;
use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM};

/// From now on a signal does not end this process, but makes the returned function say `true`.
pub(crate) fn catch() -> Result<impl Fn() -> bool> {
    catch_only(&[SIGINT, SIGTERM, SIGHUP])
}

pub(crate) fn catch_only(signals: &[i32]) -> Result<impl Fn() -> bool + use<>> {
    let caught = Arc::new(AtomicBool::new(false));
    for &signal in signals {
        signal_hook::flag::register(signal, Arc::clone(&caught))?;
    }
    Ok(move || caught.load(Ordering::SeqCst))
}
