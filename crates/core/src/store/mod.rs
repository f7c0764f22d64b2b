//! State that all agents of a repository share. `docs/state.md` describes the format.
//!
//! Anyone may read at any time. Changing a record takes [`Locked`], the one lock.

mod agents;
mod duties;
mod inbox;
mod journal;
mod lock;
mod log;
mod metrics;
mod objects;
mod outbox;
mod upkeep;

use std::cell::RefCell;
use std::collections::HashMap;
use std::path::{Path, PathBuf};

use serde::Serialize;
use serde::de::DeserializeOwned;

pub use self::duties::OnDuty;
pub use self::lock::{FORMAT, Locked};
use self::log::Last;
pub use self::metrics::{Ruling, Sample, Series, Timing, Totals};
use crate::{Checkout, Digest, Entry, Env, IoContext, Logged, Result, Timestamp, fs};

/// A kind of state that is kept as one small log for each key.
pub trait Record: Serialize + DeserializeOwned {
    const FOLDER: &str;
}

#[derive(Debug)]
pub struct Store {
    dir: PathBuf,
    lock: lock::LockFile,
    /// Set in a dry store, which writes nothing. It has the objects that would have been saved.
    dry: Option<RefCell<HashMap<Digest, Vec<u8>>>>,
}

impl Store {
    /// Opens the checkout's store, creating it if need be.
    pub fn open(checkout: &Checkout, env: &Env) -> Result<Self> {
        Self::at(checkout.store_dir(env)?)
    }

    pub fn at(dir: PathBuf) -> Result<Self> {
        Ok(Self {
            lock: lock::LockFile::open(&dir)?,
            dir,
            dry: None,
        })
    }

    /// The store at `dir`, for looking only: every change is dropped.
    pub fn dry(dir: PathBuf) -> Result<Self> {
        Ok(Self {
            lock: lock::LockFile::unused(&dir)?,
            dir,
            dry: Some(RefCell::default()),
        })
    }

    /// Whether this process may change the store at `dir`, or make it. In Codex's sandbox it may not.
    pub fn is_writable(dir: &Path) -> bool {
        use std::io::ErrorKind::{PermissionDenied, ReadOnlyFilesystem};
        let opened = fs::open_private(
            &dir.join(lock::NAME),
            std::fs::OpenOptions::new().write(true),
        );
        !opened.is_err_and(|error| matches!(error.kind(), PermissionDenied | ReadOnlyFilesystem))
    }

    pub fn is_dry(&self) -> bool {
        self.dry.is_some()
    }

    /// Every write goes through here.
    fn write<T: Default>(&self, write: impl FnOnce() -> Result<T>) -> Result<T> {
        if self.is_dry() {
            Ok(T::default())
        } else {
            write()
        }
    }

    pub fn dir(&self) -> &Path {
        &self.dir
    }

    /// A key that is unfit for a file name is hashed.
    fn path(&self, folder: &str, key: &str) -> PathBuf {
        let fit = (1..=100).contains(&key.len())
            && key
                .bytes()
                .all(|c| c.is_ascii_alphanumeric() || b"-_".contains(&c));
        let folder = self.dir.join(folder);
        if fit {
            folder.join(key)
        } else {
            folder.join(Digest::of(key.as_bytes()).as_str())
        }
    }

    /// A damaged record reads as missing, and is set aside by the next [`Locked::load`].
    pub fn load<R: Record>(&self, key: impl AsRef<str>) -> Result<Option<R>> {
        Ok(log::last(&self.path(R::FOLDER, key.as_ref()))?.into_record())
    }

    /// Every record of a kind. This lists a folder, so it is not for the hot path.
    pub fn load_all<R: Record>(&self) -> Result<Vec<R>> {
        self.keys::<R>()?
            .iter()
            .filter_map(|key| self.load(key).transpose())
            .collect()
    }

    pub fn keys<R: Record>(&self) -> Result<Vec<String>> {
        let paths = fs::list(&self.dir.join(R::FOLDER))?;
        let names = paths.iter().filter_map(|path| path.file_name()?.to_str());
        Ok(names
            .filter(|name| !name.starts_with('.'))
            .map(str::to_owned)
            .collect())
    }

    /// Reads, changes and writes one record under the lock.
    pub fn update<R, T>(&self, key: impl AsRef<str>, change: impl FnOnce(&mut R) -> T) -> Result<T>
    where
        R: Record + Default + Clone + PartialEq,
    {
        self.lock()?.update(key, change)
    }

    /// Moves a damaged file to `damaged/`, where it can still be examined.
    fn set_aside(&self, path: &Path) -> Result<()> {
        let name = path
            .strip_prefix(&self.dir)
            .unwrap_or(path)
            .to_string_lossy()
            .replace('/', "-");
        let folder = self.dir.join("damaged");
        let aside = folder.join(format!("{name}-{}", Timestamp::now().0));
        self.write(|| {
            fs::create_private_dir(&folder)
                .and_then(|()| fs::optional(std::fs::rename(path, &aside)))
                .at("set aside", path)
        })?;
        self.lock.note_damage();
        self.record(&Entry::new(Logged::Fault, None).detail(&format!(
            "damaged state was set aside as {}",
            aside.display()
        )))
    }
}

impl Locked<'_> {
    pub fn load<R: Record>(&self, key: impl AsRef<str>) -> Result<Option<R>> {
        let path = self.path(R::FOLDER, key.as_ref());
        let last = log::last(&path)?;
        // Only under the lock is it certain that nobody is halfway through writing it.
        if matches!(last, Last::Damaged) {
            self.set_aside(&path)?;
        }
        Ok(last.into_record())
    }

    pub fn save<R: Record>(&self, key: impl AsRef<str>, record: &R) -> Result<()> {
        self.write(|| log::supersede(&self.path(R::FOLDER, key.as_ref()), record))
    }

    pub fn remove<R: Record>(&self, key: impl AsRef<str>) -> Result<()> {
        self.write(|| fs::remove_optional(&self.path(R::FOLDER, key.as_ref())))
    }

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
