//! Points in time, and waiting for a condition.

use std::time::{Duration, Instant, SystemTime, UNIX_EPOCH};

use serde::{Deserialize, Serialize};

use super::text;

/// Milliseconds since the Unix epoch.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Timestamp(pub u64);

impl Timestamp {
    pub fn now() -> Self {
        SystemTime::now().into()
    }

    /// The time that has passed since `earlier`. Zero if that is later.
    pub fn since(self, earlier: Self) -> Duration {
        Duration::from_millis(self.0.saturating_sub(earlier.0))
    }

    /// Whether the two times are less than `span` apart.
    ///
    /// It looks both ways, so that a clock that is set back cannot make something last for ever.
    pub fn is_within(self, span: Duration, other: Self) -> bool {
        u128::from(self.0.abs_diff(other.0)) < span.as_millis()
    }

    /// Whether it is less than `span` away from now.
    pub fn is_recent(self, span: Duration) -> bool {
        self.is_within(span, Self::now())
    }

    /// The time that is `span` later.
    pub fn plus(self, span: Duration) -> Self {
        let milliseconds = span.as_millis().try_into().unwrap_or(u64::MAX);
        Self(self.0.saturating_add(milliseconds))
    }

    /// The time that is `span` earlier.
    pub fn minus(self, span: Duration) -> Self {
        let milliseconds = span.as_millis().try_into().unwrap_or(u64::MAX);
        Self(self.0.saturating_sub(milliseconds))
    }

    /// Formats it as `2026-01-31T12:00:00.000Z`.
    pub fn rfc3339(self) -> String {
        const END_OF_YEAR_9999: u64 = 253_402_300_799_999;

        let time = UNIX_EPOCH + Duration::from_millis(self.0.min(END_OF_YEAR_9999));
        humantime::format_rfc3339_millis(time).to_string()
    }

    /// Formats it as `5m ago`.
    pub fn ago(self, now: Self) -> String {
        format!("{} ago", text::span(now.since(self)))
    }
}

impl From<SystemTime> for Timestamp {
    fn from(time: SystemTime) -> Self {
        Self(0).plus(time.duration_since(UNIX_EPOCH).unwrap_or_default())
    }
}

/// Calls `ready` until it gives a value, or `limit` has passed.
///
/// The pause between two calls starts at 50 µs and doubles up to `longest_pause`.
pub fn poll_until<T>(
    limit: Duration,
    longest_pause: Duration,
    mut ready: impl FnMut() -> Option<T>,
) -> Option<T> {
    let start = Instant::now();
    let mut pause = Duration::from_micros(50);
    loop {
        if let Some(value) = ready() {
            return Some(value);
        }

        let time_left = limit.checked_sub(start.elapsed())?;
        std::thread::sleep(pause.min(time_left));
        pause = longest_pause.min(pause * 2);
    }
}

/// Like [`poll_until`], but ends at the first error.
pub fn try_poll_until<T, E>(
    limit: Duration,
    longest_pause: Duration,
    mut ready: impl FnMut() -> Result<Option<T>, E>,
) -> Result<Option<T>, E> {
    poll_until(limit, longest_pause, || ready().transpose()).transpose()
}

/// Like [`poll_until`], for a plain condition. Returns whether it came true in time.
pub fn wait_until(
    limit: Duration,
    longest_pause: Duration,
    mut is_ready: impl FnMut() -> bool,
) -> bool {
    poll_until(limit, longest_pause, || {
        if is_ready() { Some(()) } else { None }
    })
    .is_some()
}
