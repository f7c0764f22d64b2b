//! Leases, for work that one process at a time may do, and that takes too long for the store's
//! lock.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::Store;
use crate::error::{Error, Result};
use crate::records::Record;
use crate::sys::liveness::ProcessId;
use crate::sys::time::{Timestamp, try_poll_until};

/// How long a lease lasts whose process we cannot see, in a sandbox or another container.
const UNSEEN_HOLDER_TIMEOUT: Duration = Duration::from_secs(60);

#[derive(Serialize, Deserialize)]
struct LeaseRecord {
    process: ProcessId,
    since: Timestamp,
}

impl Record for LeaseRecord {
    const FOLDER: &str = "duties";
}

impl LeaseRecord {
    fn is_held(&self) -> bool {
        self.process.is_seen_running()
            || (self.process.is_running() && self.since.is_recent(UNSEEN_HOLDER_TIMEOUT))
    }
}

/// The right to do one named piece of work. It ends when it is dropped, or its process ends.
pub struct Lease<'a> {
    store: &'a Store,
    name: String,
}

impl Store {
    /// Finds the running process that holds a lease.
    pub fn lease_holder(&self, name: &str) -> Result<Option<ProcessId>> {
        match self.load::<LeaseRecord>(name)? {
            Some(lease) if lease.is_held() => Ok(Some(lease.process)),
            _ => Ok(None),
        }
    }

    /// Takes a lease, unless another process holds it.
    pub fn try_lease(&self, name: &str) -> Result<Option<Lease<'_>>> {
        let locked = self.lock()?;
        if self.lease_holder(name)?.is_some() {
            return Ok(None);
        }

        locked.remove::<LeaseRecord>(name)?;
        locked.save(
            name,
            &LeaseRecord {
                process: ProcessId::current(),
                since: Timestamp::now(),
            },
        )?;
        Ok(Some(Lease {
            store: self,
            name: name.to_owned(),
        }))
    }

    /// Takes a lease, and waits up to `limit` for another process to give it up.
    pub fn wait_for_lease(&self, name: &str, limit: Duration) -> Result<Lease<'_>> {
        let lease = try_poll_until(limit, Duration::from_millis(20), || self.try_lease(name))?;
        lease.ok_or_else(|| Error::Busy(self.path(LeaseRecord::FOLDER, name)))
    }
}

impl Drop for Lease<'_> {
    fn drop(&mut self) {
        if self.store.exists()
            && let Ok(locked) = self.store.lock()
        {
            // If this fails, the lease ends with the process.
            let _ = locked.remove::<LeaseRecord>(&self.name);
        }
    }
}
