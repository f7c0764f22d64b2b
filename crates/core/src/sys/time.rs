use std::time::{Duration, SystemTime, UNIX_EPOCH};

use serde::{Deserialize, Serialize};

/// Milliseconds since the Unix epoch.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Timestamp(pub u64);

impl Timestamp {
    pub fn now() -> Self {
        SystemTime::now().into()
    }

    pub fn since(self, earlier: Self) -> Duration {
        Duration::from_millis(self.0.saturating_sub(earlier.0))
    }

    /// Looks both ways, so that a clock set back cannot make something last for ever.
    pub fn is_within(self, span: Duration, other: Self) -> bool {
        u128::from(self.0.abs_diff(other.0)) < span.as_millis()
    }

    pub fn plus(self, span: Duration) -> Self {
        Self(
            self.0
                .saturating_add(span.as_millis().try_into().unwrap_or(u64::MAX)),
        )
    }

    pub fn rfc3339(self) -> String {
        const END_OF_9999: u64 = 253_402_300_799_999;
        humantime::format_rfc3339_millis(
            UNIX_EPOCH + Duration::from_millis(self.0.min(END_OF_9999)),
        )
        .to_string()
    }

    pub fn ago(self, now: Self) -> String {
        format!("{} ago", crate::text::span(now.since(self)))
    }
}

impl From<SystemTime> for Timestamp {
    fn from(time: SystemTime) -> Self {
        Self(0).plus(time.duration_since(UNIX_EPOCH).unwrap_or_default())
    }
}
