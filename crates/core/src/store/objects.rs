//! Saved content, written once under its digest.

use std::collections::HashSet;
use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use super::Store;
use super::pack_file::Listed;
use super::packs::StoredObject;
use crate::error::{Error, IoContext, Result};
use crate::sys::digest::Digest;
use crate::sys::fs;
use crate::sys::time::Timestamp;

const FOLDER: &str = "objects";

impl Store {
    /// The file in which an object is saved until it is packed.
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
            return self.load_packed(object)?.ok_or(Error::Damaged(path));
        };
        if Digest::of(&bytes) != *object {
            self.set_aside(&path)?;
            return Err(Error::Damaged(path));
        }
        Ok(bytes)
    }

    /// Whether an object is saved, in its own file or in a pack.
    pub fn has_object(&self, object: &Digest) -> Result<bool> {
        Ok(self.object_path(object).exists() || self.find_pack(object)?.is_some())
    }

    /// Lists the files of the objects that are not packed.
    pub fn objects(&self) -> Result<Vec<PathBuf>> {
        fs::list(&self.dir.join(FOLDER))
    }

    /// Lists all objects, loose and packed.
    pub fn stored_objects(&self) -> Result<Vec<StoredObject>> {
        Ok([self.loose_objects()?, self.packed_objects()?].concat())
    }

    /// Lists the objects that have a file of their own.
    pub fn loose_objects(&self) -> Result<Vec<StoredObject>> {
        let mut objects = Vec::new();
        for name in self.keys_in(FOLDER)? {
            let object = Digest::from_name(name);
            let path = self.object_path(&object);
            if let Some(metadata) = fs::optional(path.metadata()).at("read", &path)? {
                objects.push(StoredObject {
                    object,
                    saved: Timestamp::from(metadata.modified().at("read", &path)?),
                    size: metadata.len(),
                    is_packed: false,
                });
            }
        }
        Ok(objects)
    }

    /// Moves loose objects into packs. The caller holds the lease for pruning.
    pub fn pack_objects(&self, mut objects: Vec<StoredObject>) -> Result<()> {
        if self.is_dry() {
            return Ok(());
        }
        self.clear_unfinished_packs()?;

        objects.sort_by_key(|stored| stored.saved);
        let contents = objects
            .iter()
            .filter_map(|stored| self.load_for_pack(stored).transpose());
        self.write_packs(contents, |object| {
            fs::remove_optional(&self.object_path(object))
        })
    }

    /// Reads a loose object. `None` if it is gone or damaged.
    fn load_for_pack(&self, stored: &StoredObject) -> Result<Option<(Listed, Vec<u8>)>> {
        let content = fs::read_optional(&self.object_path(&stored.object))?;
        let Some(content) = content.filter(|content| Digest::of(content) == stored.object) else {
            return Ok(None);
        };

        let listed = Listed {
            object: stored.object.clone(),
            length: content.len() as u64,
            saved: stored.saved,
        };
        Ok(Some((listed, content)))
    }

    /// Removes objects, and what killed writers have left. The caller holds the lease for pruning.
    pub fn remove_objects(&self, objects: &HashSet<Digest>) -> Result<()> {
        if self.is_dry() {
            return Ok(());
        }

        // These go first: while packs are rewritten, a hook may save one of them again.
        for object in objects {
            fs::remove_optional(&self.object_path(object))?;
        }
        self.remove_packed(objects)?;

        for path in self.objects()? {
            fs::clear_temporary(&path);
        }
        self.clear_unfinished_packs()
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
