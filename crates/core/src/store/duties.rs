//! Work that only one process may do at a time, for longer than the store may stay locked.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::process::poll_until;
use crate::{Error, ProcessId, Record, Result, Store, Timestamp};

#[derive(Serialize, Deserialize)]
pub(super) struct Duty {
    process: ProcessId,
    since: Timestamp,
}

/// How long we believe in a process that we cannot see, in a sandbox or another container.
const UNSEEN: Duration = Duration::from_secs(60);

impl Record for Duty {
    const FOLDER: &str = "duties";
}

/// Held until it is dropped, or its process ends.
pub struct OnDuty<'a>(&'a Store, String);

impl Store {
    /// The running process that has the duty.
    pub fn on_duty(&self, name: &str) -> Result<Option<ProcessId>> {
        let is_held = |duty: &Duty| {
            duty.process.is_seen_running()
                || duty.process.is_running() && duty.since.is_within(UNSEEN, Timestamp::now())
        };
        Ok(self.load(name)?.filter(is_held).map(|duty| duty.process))
    }

    /// `None` if another process has it.
    pub fn try_duty(&self, name: &str) -> Result<Option<OnDuty<'_>>> {
        let locked = self.lock()?;
        if self.on_duty(name)?.is_some() {
            return Ok(None);
        }
        locked.remove::<Duty>(name)?;
        locked.save(
            name,
            &Duty {
                process: ProcessId::current(),
                since: Timestamp::now(),
            },
        )?;
        Ok(Some(OnDuty(self, name.to_owned())))
    }

    pub fn await_duty(&self, name: &str, limit: Duration) -> Result<OnDuty<'_>> {
        let taken = poll_until(limit, Duration::from_millis(20), || {
            self.try_duty(name).transpose()
        });
        taken.unwrap_or_else(|| Err(Error::Busy(self.path(Duty::FOLDER, name))))
    }
}

impl Drop for OnDuty<'_> {
    fn drop(&mut self) {
        // Locking would bring a deleted store back. If this fails, the duty ends with the process.
        if self.0.dir.exists() {
            let _ = self
                .0
                .lock()
                .and_then(|locked| locked.remove::<Duty>(&self.1));
        }
    }
}
