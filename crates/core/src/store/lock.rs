//! The one lock: a `flock` on the permanent file that also states the format.

use std::cell::{Cell, RefCell};
use std::fs::{File, OpenOptions};
use std::io::{self, ErrorKind};
use std::ops::Deref;
use std::os::unix::fs::{FileExt as _, MetadataExt};
use std::path::Path;
use std::time::{Duration, SystemTime};

use fs2::FileExt;

use super::Store;
use crate::error::{Error, IoContext, Result};
use crate::sys::fs;
use crate::sys::time::try_poll_until;

/// The number of the newest state format. Format 1 is the same without packs, and opens as it is.
pub const FORMAT: u32 = 2;

pub(super) const FILE_NAME: &str = "format";

/// Applies once [`TIMEOUT`] has passed, so that one hook does not wait for it again and again.
const SHORT_TIMEOUT: Duration = Duration::from_millis(50);

thread_local! {
    static TIMEOUT: Cell<Duration> = const { Cell::new(Duration::from_secs(2)) };
}

#[derive(Debug, Default)]
pub(super) struct LockFile {
    /// A dry store has none.
    file: Option<RefCell<File>>,
    /// Guards alive in this process. Only the outermost locks and unlocks.
    guards: Cell<u32>,
    has_timed_out: Cell<bool>,
}

impl LockFile {
    pub(super) fn open(dir: &Path) -> Result<Self> {
        let file = open_or_create(dir)?;
        Ok(Self {
            file: Some(RefCell::new(file)),
            ..Self::default()
        })
    }

    /// Checks the format, and never locks.
    pub(super) fn for_dry_store(dir: &Path) -> Result<Self> {
        open_existing(dir)?;
        Ok(Self::default())
    }

    /// Polls, because a blocking `flock` has a far worse tail and no deadline.
    fn acquire(&self, dir: &Path) -> Result<()> {
        let Some(file) = &self.file else {
            return Ok(());
        };

        let was_deleted = file
            .borrow()
            .metadata()
            .is_ok_and(|metadata| metadata.nlink() == 0);
        if was_deleted {
            file.replace(open_or_create(dir)?);
        }

        let timeout = if self.has_timed_out.get() {
            SHORT_TIMEOUT
        } else {
            TIMEOUT.get()
        };
        let locked = try_poll_until(timeout, Duration::from_millis(5), || {
            try_lock(&file.borrow())
        })
        .at("lock", dir)?;

        self.has_timed_out.set(locked.is_none());
        locked.ok_or_else(|| Error::Busy(dir.to_owned()))
    }

    fn release(&self) {
        if let Some(file) = &self.file {
            // If this fails, the lock ends with the process.
            let _ = FileExt::unlock(&*file.borrow());
        }
    }
}

/// Locks the file. `None` if another process has it.
fn try_lock(file: &File) -> io::Result<Option<()>> {
    match FileExt::try_lock_exclusive(file) {
        Ok(()) => Ok(Some(())),
        Err(error) if matches!(error.kind(), ErrorKind::WouldBlock | ErrorKind::Interrupted) => {
            Ok(None)
        }
        Err(error) => Err(error),
    }
}

/// Opens the format file. `None` if it is missing or states no format.
fn open_existing(dir: &Path) -> Result<Option<File>> {
    // Read-only, so that a store that cannot be written can still be read.
    let path = dir.join(FILE_NAME);
    let Some(file) = fs::optional(File::open(&path)).at("open", &path)? else {
        return Ok(None);
    };

    match read_format(&file).at("read", &path)? {
        Some(1..=FORMAT) => Ok(Some(file)),
        Some(found) if found > FORMAT => Err(Error::NewerFormat {
            path: dir.to_owned(),
            found,
        }),
        _ => Ok(None),
    }
}

fn read_format(file: &File) -> io::Result<Option<u32>> {
    let bytes = fs::read_at(file, 0, 32)?;
    Ok(String::from_utf8_lossy(&bytes).trim().parse().ok())
}

fn open_or_create(dir: &Path) -> Result<File> {
    if let Some(file) = open_existing(dir)? {
        return Ok(file);
    }
    write_format(dir)
}

fn write_format(dir: &Path) -> Result<File> {
    // Written in place: replacing the file would let two processes each lock their own.
    let path = dir.join(FILE_NAME);
    let line = format!("{FORMAT}\n");
    let file = fs::open_private(&path, OpenOptions::new().write(true)).at("create", &path)?;
    file.write_all_at(line.as_bytes(), 0).at("write", &path)?;
    file.set_len(line.len() as u64).at("write", &path)?;
    Ok(file)
}

/// The store, held exclusively until this is dropped. Start no process while holding it.
#[derive(Debug)]
pub struct Locked<'a>(&'a Store);

impl Store {
    /// Makes this thread wait no longer than `limit` for the lock of any store.
    pub fn limit_lock_wait(limit: Duration) {
        TIMEOUT.set(TIMEOUT.get().min(limit));
    }

    /// Takes the lock, and waits two seconds for it at most. A process may take it again.
    pub fn lock(&self) -> Result<Locked<'_>> {
        let guards = self.lock_file.guards.get();
        if guards == 0 {
            self.lock_file.acquire(&self.dir)?;
        }
        self.lock_file.guards.set(guards + 1);
        Ok(Locked(self))
    }

    /// The format that the store is in now.
    pub fn format(&self) -> Result<u32> {
        let path = self.dir.join(FILE_NAME);
        let found = File::open(&path)
            .and_then(|file| read_format(&file))
            .at("read", &path)?;
        Ok(found.unwrap_or(FORMAT))
    }

    /// Marks the store as being of the newest format, which keeps older releases out of it. They
    /// would take a packed version for a lost one.
    pub(super) fn upgrade_format(&self) -> Result<()> {
        if self.format()? == FORMAT {
            return Ok(());
        }

        let created = self.created();
        let file = write_format(&self.dir)?;
        if let Some(created) = created {
            file.set_modified(created).at("upgrade", &self.dir)?;
        }
        file.sync_all().at("upgrade", &self.dir)
    }

    /// When the store was made. That is the time of the format file, which an upgrade keeps.
    pub fn created(&self) -> Option<SystemTime> {
        self.dir.join(FILE_NAME).metadata().ok()?.modified().ok()
    }
}

impl Deref for Locked<'_> {
    type Target = Store;

    fn deref(&self) -> &Store {
        self.0
    }
}

impl Drop for Locked<'_> {
    fn drop(&mut self) {
        let lock_file = &self.0.lock_file;
        let guards = lock_file.guards.get() - 1;
        lock_file.guards.set(guards);
        if guards == 0 {
            lock_file.release();
        }
    }
}
