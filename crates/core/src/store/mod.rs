//! State that all agents of a repository share. `docs/state.md` describes the format.
//!
//! Anyone may read at any time. Changing a record takes [`Locked`], the one lock. This file has the
//! records in general, and each of the others has one of the store's folders.

mod agents;
mod inbox;
mod journal;
mod leases;
mod lock;
mod log;
mod metrics;
mod objects;
mod outbox;
mod pack_file;
mod packs;
mod repair;

use std::cell::{Cell, RefCell};
use std::collections::HashMap;
use std::fs::OpenOptions;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use serde::Serialize;

pub use self::leases::Lease;
use self::lock::LockFile;
pub use self::lock::{FORMAT, Locked};
use self::log::LastRecord;
pub use self::metrics::{DecisionKind, Sample, Series, Timing, Totals};
use self::packs::PackCache;
pub use self::packs::StoredObject;
use crate::checkout::Checkout;
use crate::error::{IoContext, Result};
use crate::records::Record;
use crate::sys::digest::Digest;
use crate::sys::env::Env;
use crate::sys::fs;
use crate::sys::time::Timestamp;

/// The state of one repository, or of all folders outside any.
#[derive(Debug)]
pub struct Store {
    dir: PathBuf,
    lock_file: LockFile,
    /// Set in a dry store, which writes nothing. It has the objects that would have been saved.
    dry_objects: Option<RefCell<HashMap<Digest, Vec<u8>>>>,
    found_damage: Cell<bool>,
    pack_cache: RefCell<PackCache>,
}

impl Store {
    /// Opens the checkout's store, and creates it if need be.
    pub fn open(checkout: &Checkout, env: &Env) -> Result<Self> {
        Self::at(checkout.store_dir(env)?)
    }

    /// Opens the store in `dir`, and creates it if need be.
    pub fn at(dir: PathBuf) -> Result<Self> {
        Ok(Self {
            lock_file: LockFile::open(&dir)?,
            dir,
            dry_objects: None,
            pack_cache: RefCell::default(),
            found_damage: Cell::new(false),
        })
    }

    /// Opens the store in `dir` for a dry run: every change is dropped.
    pub fn dry(dir: PathBuf) -> Result<Self> {
        Ok(Self {
            lock_file: LockFile::for_dry_store(&dir)?,
            dir,
            dry_objects: Some(RefCell::default()),
            pack_cache: RefCell::default(),
            found_damage: Cell::new(false),
        })
    }

    /// Creates the store in `dir` if need be, and returns whether this process may write there.
    ///
    /// In a host's sandbox it may not. Any other error is left for [`Self::at`] to report.
    pub fn try_create(dir: &Path) -> bool {
        match fs::open_private(&dir.join(lock::FILE_NAME), OpenOptions::new().write(true)) {
            Ok(_) => true,
            Err(error) => !matches!(
                error.kind(),
                ErrorKind::PermissionDenied | ErrorKind::ReadOnlyFilesystem
            ),
        }
    }

    /// Whether it drops every change.
    pub fn is_dry(&self) -> bool {
        self.dry_objects.is_some()
    }

    /// Its folder.
    pub fn dir(&self) -> &Path {
        &self.dir
    }

    /// Whether its folder is still there. A job checks this, so as not to bring a deleted store
    /// back.
    pub fn exists(&self) -> bool {
        self.dir.exists()
    }

    /// Reads a record. A damaged one reads as missing, until [`Locked::load`] sets it aside.
    pub fn load<R: Record>(&self, key: impl AsRef<str>) -> Result<Option<R>> {
        let path = self.path(R::FOLDER, key.as_ref());
        Ok(log::read_last(&path)?.into_record())
    }

    /// Reads every record of a kind. This lists a folder, so it is not for the hot path.
    pub fn load_all<R: Record>(&self) -> Result<Vec<R>> {
        self.load_many(self.keys::<R>()?)
    }

    /// Reads those of the records that exist.
    pub fn load_many<R: Record>(
        &self,
        keys: impl IntoIterator<Item = impl AsRef<str>>,
    ) -> Result<Vec<R>> {
        let mut records = Vec::new();
        for key in keys {
            records.extend(self.load(key)?);
        }
        Ok(records)
    }

    /// Lists the keys of every record of a kind.
    pub fn keys<R: Record>(&self) -> Result<Vec<String>> {
        self.keys_in(R::FOLDER)
    }

    /// When a record was last saved, if it exists.
    pub fn saved_at<R: Record>(&self, key: &str) -> Result<Option<Timestamp>> {
        let path = self.path(R::FOLDER, key);
        fs::optional(fs::modified(&path)).at("read", &path)
    }

    fn keys_in(&self, folder: &str) -> Result<Vec<String>> {
        let mut keys = Vec::new();
        for path in fs::list(&self.dir.join(folder))? {
            let name = fs::base_name(&path);
            let is_temporary = name.starts_with('.');
            if !is_temporary {
                keys.push(name);
            }
        }
        Ok(keys)
    }

    /// Takes the lock for one [`Locked::update`].
    pub fn update<R, T>(&self, key: impl AsRef<str>, change: impl FnOnce(&mut R) -> T) -> Result<T>
    where
        R: Record + Default + Clone + PartialEq,
    {
        self.lock()?.update(key, change)
    }

    /// The file for a key. A key that is unfit for a file name is hashed.
    fn path(&self, folder: &str, key: &str) -> PathBuf {
        let is_safe = |byte: u8| byte.is_ascii_alphanumeric() || b"-_".contains(&byte);
        let folder = self.dir.join(folder);
        if (1..=100).contains(&key.len()) && key.bytes().all(is_safe) {
            folder.join(key)
        } else {
            folder.join(Digest::of(key.as_bytes()).as_str())
        }
    }

    /// Appends to a log, and returns its new size.
    fn append(&self, path: &Path, record: &impl Serialize) -> Result<u64> {
        if self.is_dry() {
            Ok(0)
        } else {
            log::append(path, record)
        }
    }

    fn remove_file(&self, path: &Path) -> Result<()> {
        if self.is_dry() {
            Ok(())
        } else {
            fs::remove_optional(path)
        }
    }
}

impl Locked<'_> {
    /// Reads a record, and sets it aside if it is damaged.
    pub fn load<R: Record>(&self, key: impl AsRef<str>) -> Result<Option<R>> {
        let path = self.path(R::FOLDER, key.as_ref());
        let last = log::read_last(&path)?;

        // Only under the lock is it certain that nobody is halfway through writing it.
        if matches!(last, LastRecord::Damaged) {
            self.set_aside(&path)?;
        }
        Ok(last.into_record())
    }

    /// Writes a record.
    pub fn save<R: Record>(&self, key: impl AsRef<str>, record: &R) -> Result<()> {
        if self.is_dry() {
            return Ok(());
        }
        log::replace_last(&self.path(R::FOLDER, key.as_ref()), record)
    }

    /// Removes a record, if it exists.
    pub fn remove<R: Record>(&self, key: impl AsRef<str>) -> Result<()> {
        self.remove_file(&self.path(R::FOLDER, key.as_ref()))
    }

    /// Reads a record, or takes its default, and writes it if `change` changes it.
    pub fn update<R, T>(&self, key: impl AsRef<str>, change: impl FnOnce(&mut R) -> T) -> Result<T>
    where
        R: Record + Default + Clone + PartialEq,
    {
        let before: R = self.load(&key)?.unwrap_or_default();
        let mut record = before.clone();
        let result = change(&mut record);

        if record != before {
            self.save(key, &record)?;
        }
        Ok(result)
    }
}
