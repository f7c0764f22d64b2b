//! The one lock: a `flock` on the permanent file that also states the format.

use std::cell::{Cell, RefCell};
use std::fs::{File, OpenOptions};
use std::io::ErrorKind;
use std::ops::Deref;
use std::os::unix::fs::{FileExt as _, MetadataExt};
use std::path::Path;
use std::time::Duration;

use fs2::FileExt;

use crate::process::poll_until;
use crate::{Error, IoContext, Result, Store, fs};

pub const FORMAT: u32 = 1;
pub(super) const NAME: &str = "format";
const DEADLINE: Duration = Duration::from_secs(2);

#[derive(Debug, Default)]
pub(super) struct LockFile {
    /// A dry store has none.
    file: Option<RefCell<File>>,
    /// Guards alive in this process. Only the outermost locks and unlocks.
    depth: Cell<u32>,
    /// Once the deadline has passed, later attempts do not wait for it again.
    timed_out: Cell<bool>,
    damage: Cell<bool>,
}

impl LockFile {
    pub(super) fn open(dir: &Path) -> Result<Self> {
        Ok(Self {
            file: Some(open_or_create(dir)?.into()),
            ..Self::default()
        })
    }

    /// Checks the format, and never locks.
    pub(super) fn unused(dir: &Path) -> Result<Self> {
        open_checked(dir).map(|_| Self::default())
    }

    pub(super) fn note_damage(&self) {
        self.damage.set(true);
    }
}

/// `None` if the file is missing or states no format.
fn open_checked(dir: &Path) -> Result<Option<File>> {
    let path = dir.join(NAME);
    // Read-only, so that a store that cannot be written can still be read.
    let Some(file) = fs::optional(File::open(&path)).at("open", &path)? else {
        return Ok(None);
    };
    let text = fs::read_at(&file, 0, 32).at("read", &path)?;
    match String::from_utf8_lossy(&text).trim().parse() {
        Ok(FORMAT) => Ok(Some(file)),
        Ok(found) if found > FORMAT => Err(Error::NewerFormat {
            path: dir.to_owned(),
            found,
        }),
        _ => Ok(None),
    }
}

fn open_or_create(dir: &Path) -> Result<File> {
    if let Some(file) = open_checked(dir)? {
        return Ok(file);
    }
    // Written in place: replacing the file would let two processes each lock their own.
    let (path, line) = (dir.join(NAME), format!("{FORMAT}\n"));
    let file = fs::open_private(&path, OpenOptions::new().write(true)).at("create", &path)?;
    file.write_all_at(line.as_bytes(), 0)
        .and_then(|()| file.set_len(line.len() as u64))
        .at("write", &path)?;
    Ok(file)
}

/// The store, held exclusively until this is dropped. Start no process while holding it.
#[derive(Debug)]
pub struct Locked<'a>(&'a Store);

impl Store {
    /// Polls, because a blocking `flock` has a far worse tail and no deadline.
    pub fn lock(&self) -> Result<Locked<'_>> {
        let lock = &self.lock;
        if let Some(file) = lock.file.as_ref().filter(|_| lock.depth.get() == 0) {
            if file.borrow().metadata().is_ok_and(|meta| meta.nlink() == 0) {
                file.replace(open_or_create(&self.dir)?);
            }
            let deadline = if lock.timed_out.get() {
                Duration::from_millis(50)
            } else {
                DEADLINE
            };
            let attempt = || match FileExt::try_lock_exclusive(&*file.borrow()) {
                Err(error)
                    if matches!(error.kind(), ErrorKind::WouldBlock | ErrorKind::Interrupted) =>
                {
                    None
                }
                outcome => Some(outcome),
            };
            let outcome = poll_until(deadline, Duration::from_millis(5), attempt);
            lock.timed_out.set(outcome.is_none());
            outcome
                .ok_or_else(|| Error::Busy(self.dir.clone()))?
                .at("lock", &self.dir)?;
        }
        lock.depth.set(lock.depth.get() + 1);
        Ok(Locked(self))
    }

    /// Whether this process has set a damaged file aside.
    pub fn found_damage(&self) -> bool {
        self.lock.damage.get()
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
        let lock = &self.0.lock;
        lock.depth.set(lock.depth.get() - 1);
        if let Some(file) = lock.file.as_ref().filter(|_| lock.depth.get() == 0) {
            // If this fails, the lock ends with the process.
            let _ = FileExt::unlock(&*file.borrow());
        }
    }
}
