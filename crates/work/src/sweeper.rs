//! The background process that runs the sweeps which hooks have asked for.

use std::time::{Duration, Instant};

use anyhow::Result;
use maestro_core::{Context, Entry, EntryKind, ProcessId, Sweeps, Timestamp, text};

use crate::collisions::check_found_changes;
use crate::tracking::sweep::sweep;
use crate::versions::prune::prune_if_due;

/// The least pause between two sweeps, in which requests pile up and become one.
const SHORTEST_PAUSE: Duration = Duration::from_millis(400);
const LONGEST_PAUSE: Duration = Duration::from_secs(5);

/// Sweeps for as long as sweeps are due, unless another process is doing that.
pub fn serve_sweeps(cx: &Context) -> Result<()> {
    while cx.store.exists() && cx.store.update(cx.checkout.checkout_id(), take_request)? {
        let start = Instant::now();
        let start_time = Timestamp::now();
        let files = text::count(sweep(cx)?, "uncommitted file");
        check_found_changes(cx, start_time)?;
        let detail = format!("{files} in {} ms", start.elapsed().as_millis());
        cx.store
            .record(&Entry::new(EntryKind::Sweep, None).detail(&detail))?;

        // In a large repository, sweeping takes a quarter of one core, unless that makes work wait
        // long.
        let pause = (3 * start.elapsed()).clamp(SHORTEST_PAUSE, LONGEST_PAUSE);
        prune_if_due(cx)?;
        std::thread::sleep(pause);
    }
    Ok(())
}

/// Makes this process the sweeper if a sweep is due and nobody else is, and returns whether it is.
fn take_request(sweeps: &mut Sweeps) -> bool {
    let me = ProcessId::current();
    if sweeps
        .sweeper
        .is_some_and(|other| other != me && other.is_seen_running())
    {
        return false;
    }
    if !sweeps.due {
        sweeps.sweeper = None;
        return false;
    }

    sweeps.sweeper = Some(me);
    sweeps.due = false;
    true
}
