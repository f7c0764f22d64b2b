//! Saved content, written once under its digest.

use std::io::Read;
use std::path::{Path, PathBuf};

use crate::{Digest, Error, Result, Store, fs};

/// In pieces: touching fresh memory for the whole file would cost more than reading it.
fn holds(path: &Path, bytes: &[u8]) -> std::io::Result<bool> {
    let (mut file, mut buffer) = (std::fs::File::open(path)?, [0; 8192]);
    for piece in bytes.chunks(buffer.len()) {
        file.read_exact(&mut buffer[..piece.len()])?;
        if buffer[..piece.len()] != *piece {
            return Ok(false);
        }
    }
    Ok(file.read(&mut buffer)? == 0)
}

impl Store {
    pub fn object_path(&self, object: &Digest) -> PathBuf {
        self.path("objects", object.as_str())
    }

    /// `object` is the digest of `bytes`.
    pub fn save_object(&self, object: &Digest, bytes: &[u8]) -> Result<()> {
        if let Some(kept) = &self.dry {
            kept.borrow_mut().insert(object.clone(), bytes.to_vec());
            return Ok(());
        }
        let path = self.object_path(object);
        if holds(&path, bytes).unwrap_or(false) {
            return Ok(());
        }
        fs::write_atomically(&path, bytes, fs::PRIVATE)
    }

    pub fn load_object(&self, object: &Digest) -> Result<Vec<u8>> {
        if let Some(bytes) = self
            .dry
            .as_ref()
            .and_then(|kept| kept.borrow().get(object).cloned())
        {
            return Ok(bytes);
        }
        let path = self.object_path(object);
        match fs::read_optional(&path)? {
            Some(bytes) if Digest::of(&bytes) == *object => Ok(bytes),
            Some(_) => self.set_aside(&path).and(Err(Error::Damaged(path))),
            None => Err(Error::Damaged(path)),
        }
    }

    pub fn objects(&self) -> Result<Vec<PathBuf>> {
        fs::list(&self.dir.join("objects"))
    }
}
