//! Saved content, written once under its digest.

use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use super::Store;
use crate::error::{Error, Result};
use crate::sys::digest::Digest;
use crate::sys::fs;

const FOLDER: &str = "objects";

impl Store {
    /// The file in which an object is, or would be, saved.
    pub fn object_path(&self, object: &Digest) -> PathBuf {
        self.path(FOLDER, object.as_str())
    }

    /// Saves content under `object`, which must be its digest. A damaged copy is replaced.
    pub fn save_object(&self, object: &Digest, bytes: &[u8]) -> Result<()> {
        if let Some(objects) = &self.dry_objects {
            objects.borrow_mut().insert(object.clone(), bytes.to_vec());
            return Ok(());
        }

        let path = self.object_path(object);
        if has_content(&path, bytes).unwrap_or(false) {
            return Ok(());
        }
        fs::write_atomically(&path, bytes, fs::PRIVATE)
    }

    /// Reads an object. One that does not match its digest is set aside, and is an error.
    pub fn load_object(&self, object: &Digest) -> Result<Vec<u8>> {
        if let Some(objects) = &self.dry_objects
            && let Some(bytes) = objects.borrow().get(object)
        {
            return Ok(bytes.clone());
        }

        let path = self.object_path(object);
        let Some(bytes) = fs::read_optional(&path)? else {
            return Err(Error::Damaged(path));
        };
        if Digest::of(&bytes) != *object {
            self.set_aside(&path)?;
            return Err(Error::Damaged(path));
        }
        Ok(bytes)
    }

    /// Lists the files of all objects.
    pub fn objects(&self) -> Result<Vec<PathBuf>> {
        fs::list(&self.dir.join(FOLDER))
    }
}

/// Compares in pieces: touching fresh memory for the whole file would cost more than reading it.
fn has_content(path: &Path, bytes: &[u8]) -> io::Result<bool> {
    let mut file = File::open(path)?;
    let mut buffer = [0; 8192];
    for expected in bytes.chunks(buffer.len()) {
        let found = &mut buffer[..expected.len()];
        file.read_exact(found)?;
        if found != expected {
            return Ok(false);
        }
    }
    Ok(file.read(&mut buffer)? == 0)
}
